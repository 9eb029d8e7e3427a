/*
 * Every way to touch a file. Each case runs in the folder "w", which the test has filled: the files
 * a, b and d/inner, and the symbolic links to-a, to-d and dangling.
 */
#include "exec_cases.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/io_uring.h>
#include <linux/openat2.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static void open_and_close(int folder, const char *path, int flags)
{
    int fd = openat(folder, path, flags, 0666);
    MUST(fd >= 0 && close(fd) == 0);
}

static void open_fails(const char *path, int flags, int error)
{
    MUST(open(path, flags, 0666) < 0 && errno == error);
}

static void read_file(const char *path)
{
    open_and_close(AT_FDCWD, path, O_RDONLY);
}

static int open_folder(const char *path)
{
    int fd = open(path, O_RDONLY | O_DIRECTORY);
    MUST(fd >= 0);
    return fd;
}

static void enter(void)
{
    MUST(chdir("w") == 0);
}

static int opens(char **arguments)
{
    (void)arguments;
    enter();
    read_file("a");
    read_file("./a"); /* a repeat */
    open_and_close(AT_FDCWD, "b", O_RDWR);
    open_and_close(AT_FDCWD, "new", O_WRONLY | O_CREAT | O_EXCL);
    open_and_close(AT_FDCWD, "d/inner", O_RDWR | O_TRUNC);
    MUST(close(creat("made", 0666)) == 0);
    MUST(truncate("a", 0) == 0);
    read_file("a"); /* no repeat, since it has changed */
    struct open_how how = {.flags = O_RDONLY};
    MUST(syscall(SYS_openat2, AT_FDCWD, "new", &how, sizeof how) >= 0);
    how.resolve = RESOLVE_IN_ROOT;
    MUST(syscall(SYS_openat2, open_folder("d"), "/inner", &how, sizeof how) >= 0);
    open_and_close(AT_FDCWD, "made", O_PATH);
    return 0;
}

static int failures(char **arguments)
{
    (void)arguments;
    enter();
    open_fails("first/x.h", O_RDONLY, ENOENT);
    open_fails("d/x.h", O_RDONLY, ENOENT);
    open_fails("d/x.h", O_RDONLY, ENOENT);
    open_fails("a/x.h", O_RDONLY, ENOTDIR);
    open_fails("dangling", O_RDONLY, ENOENT);
    open_fails("none/new", O_WRONLY | O_CREAT, ENOENT);
    MUST(unlink("gone") < 0 && rename("lost", "b") < 0);

    /* Of these, only the mkdir and a refusal are events. */
    open_fails("a", O_WRONLY | O_CREAT | O_EXCL, EEXIST);
    open_fails("d", O_WRONLY, EISDIR);
    open_fails("to-a", O_RDONLY | O_NOFOLLOW, ELOOP);
    open_fails("", O_RDONLY, ENOENT);
    MUST(syscall(SYS_openat, AT_FDCWD, 16, O_RDONLY) < 0 && errno == EFAULT);
    MUST(openat(999, "a", O_RDONLY) < 0 && errno == EBADF);
    MUST(mkdir("d", 0777) < 0 && rmdir("d") < 0);
    MUST(chmod("b", 0) == 0);
    if (geteuid() != 0)
        open_fails("b", O_RDONLY, EACCES);
    MUST(setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, 3}) == 0);
    open_fails("a", O_RDONLY, EMFILE);
    return 0;
}

static int names(char **arguments)
{
    (void)arguments;
    enter();
    int d = open_folder("d");
    MUST(mkdir("e", 0777) == 0 && mkfifoat(d, "fifo", 0666) == 0);
    MUST(link("a", "hard") == 0 && symlinkat("../b", d, "soft") == 0);
    MUST(renameat(d, "inner", AT_FDCWD, "e/moved") == 0);
    MUST(rename("e", "f") == 0);
    MUST(renameat2(AT_FDCWD, "a", AT_FDCWD, "b", RENAME_EXCHANGE) == 0);
    MUST(rename("hard", "a") == 0);
    MUST(unlink("to-a") == 0 && unlink("f/moved") == 0 && rmdir("f") == 0);
    DIR *listing = fdopendir(d);
    MUST(listing != NULL);
    while (readdir(listing))
        continue;
    return closedir(listing);
}

static int unnamed(char **arguments)
{
    (void)arguments;
    enter();
    char path[32];
    open_and_close(AT_FDCWD, "d", O_TMPFILE | O_WRONLY);
    snprintf(path, sizeof path, "/proc/self/fd/%d", open("d", O_TMPFILE | O_RDWR, 0666));
    return linkat(AT_FDCWD, path, AT_FDCWD, "named", AT_SYMLINK_FOLLOW);
}

static int symbolic_links(char **arguments)
{
    (void)arguments;
    enter();
    char path[32];
    read_file("to-a");
    read_file("to-d/inner");
    open_and_close(AT_FDCWD, "dangling", O_WRONLY | O_CREAT);
    /* The tracer has no such descriptor, so it must not look this one up for itself. */
    MUST(dup2(open("b", O_PATH), 200) == 200);
    snprintf(path, sizeof path, "/proc/self/fd/%d", 200);
    MUST(symlink(path, "own") == 0);
    read_file("own");
    return 0;
}

static void *read_in_own_folder(void *unused)
{
    MUST(unshare(CLONE_FS) == 0 && chdir("d") == 0);
    open_fails("in-thread", O_RDONLY, ENOENT);
    return unused;
}

static int folders(char **arguments)
{
    (void)arguments;
    enter();
    int top = open_folder("."), d = open_folder("to-d");
    open_and_close(d, "inner", O_RDONLY);
    MUST(fchdir(d) == 0);
    read_file("..//./a");
    MUST(renameat(top, "d", top, "e") == 0);
    open_fails("after", O_RDONLY, ENOENT);
    MUST(fchdir(top) == 0 && rename("e", "d") == 0);
    pthread_t thread;
    MUST(pthread_create(&thread, NULL, read_in_own_folder, NULL) == 0);
    MUST(pthread_join(thread, NULL) == 0);
    read_file("b");
    return 0;
}

static int odd_paths(char **arguments)
{
    (void)arguments;
    enter();
    open_and_close(AT_FDCWD, "\xff\n\x1b[2J (deleted)", O_WRONLY | O_CREAT);

    /* This one ends where its mapping does. */
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MUST(pages != MAP_FAILED && munmap(pages + page, page) == 0);
    read_file(memcpy(pages + page - 2, "a", 2));

    char path[3002] = "";
    for (size_t i = 0; i < 3000; i++)
        path[i] = i % 100 == 99 ? '/' : 'x';
    path[3000] = 'y';
    open_fails(path, O_RDONLY, ENOENT);
    return 0;
}

static int in_chroot(char **arguments)
{
    (void)arguments;
    enter();
    MUST(symlink("/inner", "d/absolute") == 0 && chroot("d") == 0 && chdir("/") == 0);
    read_file("/../inner");
    open_and_close(AT_FDCWD, "absolute", O_WRONLY);
    open_fails("/bin/sh", O_RDONLY, ENOENT);
    return 0;
}

static int in_mount_namespace(char **arguments)
{
    (void)arguments;
    enter();
    MUST(unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0);
    MUST(mount("none", "d", "tmpfs", 0, NULL) == 0);
    open_fails("d/inner", O_RDONLY, ENOENT);
    open_and_close(AT_FDCWD, "d/private", O_WRONLY | O_CREAT);
    read_file("d/private");
    return 0;
}

static int after_setuid(char **arguments)
{
    (void)arguments;
    enter();
    read_file("a");
    MUST(chown("b", 0, 0) == 0 && chmod("b", 0600) == 0 && seteuid(65534) == 0);
    open_fails("b", O_RDONLY, EACCES);
    return 0;
}

static int by_handle(char **arguments)
{
    (void)arguments;
    enter();
    struct file_handle *handle = malloc(sizeof *handle + MAX_HANDLE_SZ);
    int mount_id;
    MUST(handle != NULL);
    handle->handle_bytes = MAX_HANDLE_SZ;
    bool supported = name_to_handle_at(AT_FDCWD, "a", handle, &mount_id, 0) == 0;
    MUST(!supported || open_by_handle_at(AT_FDCWD, handle, O_RDONLY) >= 0);
    free(handle);
    return supported ? 0 : UNSUPPORTED;
}

static int probes(char **arguments)
{
    (void)arguments;
    enter();
    struct stat status;
    struct statx extended;
    MUST(stat("a", &status) == 0 && stat("no", &status) < 0);
    MUST(lstat("dangling", &status) == 0);
    MUST(access("b", R_OK) == 0 && access("nor", F_OK) < 0);
    MUST(statx(AT_FDCWD, "to-d/inner", 0, STATX_MTIME, &extended) == 0);
    MUST(fstat(open("to-a", O_RDONLY), &status) == 0);
    return 0;
}

/* awaited COUNT: a child tries to open each file until it is there. */
static int awaited(char **arguments)
{
    enter();
    for (long i = strtol(arguments[0], NULL, 10); i > 0; i--) {
        char name[32];
        snprintf(name, sizeof name, "n%ld", i);
        open_and_close(AT_FDCWD, "next", O_WRONLY | O_CREAT);
        pid_t pid = fork();
        if (pid == 0) {
            while (open(name, O_RDONLY) < 0)
                continue;
            _exit(0);
        }
        usleep((unsigned)(i * 37 % 500));
        MUST(rename("next", name) == 0 && reap(pid) == 0);
    }
    return 0;
}

static int ring(char **arguments)
{
    (void)arguments;
    return syscall(SYS_io_uring_setup, 1, &(struct io_uring_params){0}) < 0 ? UNSUPPORTED : 0;
}

const struct exec_case file_cases[] = {
    {"opens", opens},
    {"failed-opens", failures},
    {"names", names},
    {"unnamed", unnamed},
    {"symbolic-links", symbolic_links},
    {"folders", folders},
    {"odd-paths", odd_paths},
    {"chroot", in_chroot},
    {"mount-namespace", in_mount_namespace},
    {"after-setuid", after_setuid},
    {"by-handle", by_handle},
    {"probes", probes},
    {"awaited", awaited},
    {"io-uring", ring},
    {0},
};
