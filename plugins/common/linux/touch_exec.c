/* The files that an exec touches without opening them: those that it loads, inherits or misses. */
#include "task_path.h"
#include "touch_state.h"

#include <tracewire/sdk/base/clock.h>
#include <tracewire/sdk/base/hash.h>

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

struct exec_files {
    struct touches *touches;
    int task;
    struct file_touch touch; /* all but the path */
    const char *cwd;
    int64_t wall_ns;     /* when the exec was reported, on the clock of modification times */
    char real[PATH_MAX]; /* of the last file that was found */
};

static const char *text_of(const struct tw_value *value)
{
    const char *text = NULL;

    return tw_value_bytes(value, &text, NULL) == TW_OK ? text : NULL;
}

static int64_t number_of(const struct tw_value *value, int64_t otherwise)
{
    tw_value_int(value, &otherwise);
    return otherwise;
}

static const char *read_link(int folder, const char *name, char out[PATH_MAX])
{
    ssize_t length = readlinkat(folder, name, out, PATH_MAX - 1);

    out[length > 0 ? length : 0] = '\0';
    return length > 0 ? out : NULL;
}

/* Reads an ELF file's PT_INTERP into `out`, which stays empty for a static program. */
static void read_loader(int fd, char out[PATH_MAX])
{
    Elf *elf = elf_version(EV_CURRENT) == EV_NONE ? NULL : elf_begin(fd, ELF_C_READ, NULL);
    GElf_Phdr segment;

    for (int i = 0; !*out && gelf_getphdr(elf, i, &segment); i++) {
        ssize_t length =
            segment.p_type == PT_INTERP ? pread(fd, out, PATH_MAX - 1, (off_t)segment.p_offset) : 0;

        out[length > 0 ? length : 0] = '\0';
    }
    elf_end(elf);
}

/* The dynamic loader that a program names; "" if it has none, or cannot be read. */
static const char *loader_of(struct touches *touches, int found, const struct stat *status)
{
    uint64_t key = tw_hash_add(tw_hash_add(status->st_dev, status->st_ino),
                               (uint64_t)tw_clock_from_timespec(status->st_ctim));
    uint64_t known = tw_idmap_get(&touches->loader_by_file, key);
    int fd = known || !S_ISREG(status->st_mode) ? -1 : task_path_open(found);

    if (fd >= 0) {
        char loader[PATH_MAX];

        loader[0] = '\0';
        read_loader(fd, loader);
        close(fd);
        known = 1 + (uint64_t)tw_intern_add(&touches->loaders, loader, strlen(loader));
        touch_remember(&touches->loader_by_file, key, known);
    }
    return known ? tw_intern_get(&touches->loaders, (uint32_t)known - 1, NULL) : "";
}

/* As task_path_find. */
static int find(struct exec_files *files, const struct file_name *name, struct stat *status)
{
    struct tw_buffer *path = &files->touches->scratch;
    int found;

    tw_buffer_clear(path);
    if (*name->name != '/' && name->base &&
        (files->task == TOUCHES_OWN_ROOT || name->base != files->cwd))
        tw_buffer_printf(path, "%s%s", name->base, *name->name ? "/" : "");
    tw_buffer_add_string(path, name->name);
    if (files->task != TOUCHES_OWN_ROOT)
        return task_path_find(files->task, AT_FDCWD, tw_buffer_string(path), status);
    /* These would lead to tracewire's own files. */
    if (*tw_buffer_string(path) != '/' || strncmp(path->data, "/proc/", 6) == 0 ||
        strncmp(path->data, "/dev/fd/", 8) == 0)
        return -ENOENT;
    found = open(path->data, O_PATH | O_CLOEXEC);
    if (found >= 0 && fstat(found, status) < 0) {
        close(found);
        return -EIO;
    }
    return found;
}

/* Reports a file that the exec loaded, and returns the loader that this names in its turn. */
static const char *report_loaded(struct exec_files *files, struct file_name name)
{
    struct stat status;
    int found = find(files, &name, &status);
    const char *loader = "";
    char link[32];

    if (found >= 0) {
        snprintf(link, sizeof(link), "/proc/self/fd/%d", found);
        name.real = read_link(AT_FDCWD, link, files->real);
        name.mtime_ns = tw_clock_from_timespec(status.st_mtim);
        /* A backend that does not hold the process may come after the file was replaced. */
        if (tw_clock_from_timespec(status.st_ctim) <= files->wall_ns)
            name.before = FILE_PRESENT;
        loader = loader_of(files->touches, found, &status);
        close(found);
    } else {
        snprintf(files->real, sizeof(files->real), "%s", name.real ? name.real : "");
    }
    files->touch.path = name;
    touch_loaded(files->touches, &files->touch);
    return loader;
}

/* The filename as passed, with the folder that it starts from if that is known. */
static struct file_name passed_name(const struct exec_files *files, const struct tw_message *exec)
{
    struct file_name name = {.name = text_of(tw_message_get(exec, TW_FIELD_FILENAME))};
    int64_t dirfd = number_of(tw_message_get(exec, TW_FIELD_DIRFD), AT_FDCWD);

    if (dirfd == AT_FDCWD)
        name.base = files->cwd;
    for (const struct tw_value *fd = tw_value_first(tw_message_get(exec, TW_FIELD_FDS)); fd;
         fd = tw_value_next(fd)) {
        if (number_of(tw_value_get(fd, TW_FIELD_FD), -1) == dirfd)
            name.base = text_of(tw_value_get(fd, TW_FIELD_PATH));
    }
    if (name.name && *name.name != '/' && (!name.base || strncmp(name.base, "/memfd:", 7) == 0))
        name.name = NULL;
    return name;
}

static struct file_name interpreter_name(const struct exec_files *files,
                                         const struct tw_value *item)
{
    return (struct file_name){.name = text_of(tw_value_get(item, TW_FIELD_PATH)),
                              .base = files->cwd};
}

static void report_all_loaded(struct exec_files *files, const struct tw_message *exec)
{
    const struct tw_value *next = tw_value_first(tw_message_get(exec, TW_FIELD_INTERPRETERS));
    const char *exe = text_of(tw_message_get(exec, TW_FIELD_EXE)), *loader = "";
    struct file_name name = passed_name(files, exec);

    if (exe && strncmp(exe, "/memfd:", 7) == 0)
        exe = NULL;
    for (; next; name = interpreter_name(files, next), next = tw_value_next(next)) {
        if (name.name)
            report_loaded(files, name);
    }
    name.real = exe;
    files->touch.path = name;
    if (name.name)
        loader = report_loaded(files, name);
    else if (tw_value_state(tw_message_get(exec, TW_FIELD_EXE)) == TW_ERROR)
        touch_loaded(files->touches, &files->touch);
    /* It differs under binfmt_misc, and when the descriptor of an execveat has been closed. */
    if (exe && strcmp(exe, files->real) != 0) {
        size_t root = files->touch.root ? strlen(files->touch.root) : 0;

        if (!root || strncmp(exe, files->touch.root, root) == 0)
            loader = report_loaded(files, (struct file_name){.name = exe + root});
    }
    if (*loader)
        report_loaded(files, (struct file_name){.name = loader, .base = files->cwd});
}

/* ENOENT is about the last interpreter of a script, and about the loader of a program that exists.
 */
static void report_missing(struct exec_files *files, const struct tw_message *exec, int result)
{
    struct file_name name = passed_name(files, exec);
    struct stat status;
    int found;

    for (const struct tw_value *next = tw_value_first(tw_message_get(exec, TW_FIELD_INTERPRETERS));
         next; next = tw_value_next(next))
        name = interpreter_name(files, next);
    if (name.name && *name.name && name.name[strlen(name.name) - 1] == '/')
        return; /* no program has such a name, and a file may have the rest of it */
    found = name.name ? find(files, &name, &status) : -1;
    if (found >= 0) {
        const char *loader = loader_of(files->touches, found, &status);

        if (*loader && tw_clock_from_timespec(status.st_ctim) <= files->wall_ns)
            name = (struct file_name){.name = loader, .base = files->cwd};
        close(found);
    }
    files->touch.path = name;
    touches_call(files->touches, &(struct file_call){TOUCH_CALL_OPEN, .result = result},
                 &files->touch);
}

static void report_inherited(struct exec_files *files, const struct tw_message *exec,
                             const struct program *previous)
{
    files->touch.root = NULL; /* a descriptor's path includes it */
    for (const struct tw_value *fd = tw_value_first(tw_message_get(exec, TW_FIELD_FDS)); fd;
         fd = tw_value_next(fd)) {
        files->touch.path = (struct file_name){.name = text_of(tw_value_get(fd, TW_FIELD_PATH))};
        if (files->touch.path.name)
            touch_inherited(files->touches, previous, &files->touch,
                            (int)number_of(tw_value_get(fd, TW_FIELD_FD), 0),
                            (int)number_of(tw_value_get(fd, TW_FIELD_FLAGS), O_RDWR));
    }
}

void touch_exec_files(struct touches *touches, const struct tw_message *exec,
                      const struct program *previous, int task, const char *root,
                      const struct mounts *mounts)
{
    int64_t result = number_of(tw_message_get(exec, TW_FIELD_RESULT), -EINVAL);
    struct exec_files files = {.touches = touches,
                               .task = task,
                               .touch = {.root = root && root[1] ? root : NULL, .mounts = mounts}};

    tw_message_pid(exec, &files.touch.pid);
    tw_message_time(exec, &files.touch.time_ns);
    files.wall_ns = tw_clock_wall_offset() + files.touch.time_ns;
    files.cwd = text_of(tw_message_get(exec, TW_FIELD_CWD));
    if (result == -ENOENT || result == -ENOTDIR)
        report_missing(&files, exec, (int)result);
    if (touch_call_outcome(TOUCH_CALL_OPEN, (int)result) == TOUCH_DENIED) {
        files.touch.path = passed_name(&files, exec);
        touches_call(touches, &(struct file_call){TOUCH_CALL_OPEN, .result = (int)result},
                     &files.touch);
    }
    if (result == 0)
        report_all_loaded(&files, exec);
    if (previous)
        report_inherited(&files, exec, previous);
}
