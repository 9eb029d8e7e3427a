#include "sys/response_files.h"

#include "proc_fields.h"
#include "task_path.h"

#include <tracewire/names.h>

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_FILES  256
#define MAX_GROUPS 1024
#define BLANKS     " \t\n\r\f\v"

struct capture {
    struct tw_builder *builder;
    int task;
    size_t budget;
    char *paths[MAX_FILES];
    size_t count;
    const char *cut; /* why paths were left out */
};

static void add_path(struct capture *capture, const char *path, size_t length)
{
    if (length == 0 || length >= PATH_MAX)
        return;
    for (size_t i = 0; i < capture->count; i++)
        if (strncmp(capture->paths[i], path, length) == 0 && !capture->paths[i][length])
            return;
    if (capture->count == MAX_FILES)
        capture->cut = "over 256 files";
    else if ((capture->paths[capture->count] = strndup(path, length)))
        capture->count++;
    else
        capture->cut = field_reason(-ENOMEM);
}

/* Takes @PATH, and the -Wl,@PATH by which a compiler driver hands one to its linker. */
static void scan_argument(struct capture *capture, const char *argument)
{
    if (argument[0] == '@')
        add_path(capture, argument + 1, strlen(argument + 1));
    else if (argument[0] == '-' && argument[1] == 'W' && argument[2] && argument[3] == ',')
        for (const char *at = argument; (at = strstr(at, ",@")); at += 2)
            add_path(capture, at + 2, strcspn(at + 2, ","));
}

/* Splits the text in place as GCC does: at blanks, outside quotes, and not after a backslash. */
static void scan_content(struct capture *capture, char *text)
{
    while (*(text += strspn(text, BLANKS))) {
        char *word = text;
        char *end = text;
        for (char quote = 0; *text && (quote || !strchr(BLANKS, *text)); text++) {
            if (*text == '\\' && text[1])
                *end++ = *++text;
            else if (*text == quote)
                quote = 0;
            else if (!quote && (*text == '"' || *text == '\''))
                quote = *text;
            else
                *end++ = *text;
        }
        text += *text != '\0';
        *end = '\0';
        scan_argument(capture, word);
    }
}

static ssize_t read_start(int found, char *content, size_t size)
{
    int fd = task_path_open(found);
    if (fd < 0)
        return fd;
    ssize_t length = size ? read(fd, content, size) : 0;
    if (length < 0)
        length = -errno;
    close(fd);
    return length;
}

static void build_content(struct capture *capture, int found, size_t file_size)
{
    size_t size = file_size < capture->budget ? file_size : capture->budget;
    char *content = malloc(size + 1);
    ssize_t length = content ? read_start(found, content, size) : -ENOMEM;
    if (length < 0) {
        field_build_error(capture->builder, TW_FIELD_CONTENT, (int)length);
    } else {
        tw_build_bytes(capture->builder, TW_FIELD_CONTENT, content, (size_t)length);
        if ((size_t)length < file_size)
            tw_build_mark(capture->builder, TW_PARTIAL,
                          size < file_size ? "over response-file-limit" : "changed while read");
        capture->budget -= (size_t)length;
        content[length] = '\0';
        scan_content(capture, content);
    }
    free(content);
}

static void build_file(struct capture *capture, const char *path)
{
    struct stat status;
    int found = task_path_find(capture->task, AT_FDCWD, path, &status);
    tw_build_map(capture->builder, NULL);
    tw_build_string(capture->builder, TW_FIELD_PATH, path);
    if (found < 0)
        field_build_error(capture->builder, TW_FIELD_CONTENT, found);
    else if (!S_ISREG(status.st_mode)) /* reading a pipe would take the program's input away */
        tw_build_error(capture->builder, TW_FIELD_CONTENT, "not a regular file");
    else
        build_content(capture, found, (size_t)status.st_size);
    tw_build_close(capture->builder);
    if (found >= 0)
        close(found);
}

/* Who a thread is to the file system. */
struct identity {
    uid_t uid;
    gid_t gid;
    int group_count;
    gid_t groups[MAX_GROUPS];
};

/* Reads up to `room` numbers from a line of a status file. Returns their count. */
static int read_ids(const char *line, unsigned *ids, int room)
{
    int count = 0;
    while (line && count < room && *line >= '0' && *line <= '9') {
        char *end;
        ids[count++] = (unsigned)strtoul(line, &end, 10);
        line = end + strspn(end, " \t");
    }
    return count;
}

static int identity_read(struct identity *identity, struct procfs *procfs, int task)
{
    unsigned uids[4], gids[4];
    if (procfs_read(procfs, task, "status") < 0 ||
        read_ids(procfs_field(procfs, "Uid"), uids, 4) < 4 ||
        read_ids(procfs_field(procfs, "Gid"), gids, 4) < 4)
        return -EPERM;
    identity->uid = uids[3];
    identity->gid = gids[3];
    identity->group_count = read_ids(procfs_field(procfs, "Groups"), identity->groups, MAX_GROUPS);
    return 0;
}

/* For this thread alone, hence the raw call: the C library's setgroups changes them all. */
static int identity_assume(const struct identity *identity)
{
    bool has_groups = syscall(SYS_setgroups, identity->group_count, identity->groups) == 0;
    setfsgid(identity->gid);
    setfsuid(identity->uid);
    bool has_ids = (gid_t)setfsgid(-1) == identity->gid && (uid_t)setfsuid(-1) == identity->uid;
    return has_groups && has_ids ? 0 : -EPERM;
}

static void build_files(struct capture *capture)
{
    tw_build_list(capture->builder, TW_FIELD_RESPONSE_FILES);
    for (size_t i = 0; i < capture->count; i++)
        build_file(capture, capture->paths[i]);
    tw_build_close(capture->builder);
    if (capture->cut)
        tw_build_mark(capture->builder, TW_PARTIAL, capture->cut);
}

/* A user's command must not get root to copy @/etc/shadow into a recording that the user owns. */
static void build_files_as_task(struct capture *capture, struct procfs *procfs)
{
    struct identity theirs, ours = {.uid = geteuid(), .gid = getegid()};
    ours.group_count = getgroups(MAX_GROUPS, ours.groups);
    if (ours.group_count < 0 || identity_read(&theirs, procfs, capture->task) < 0) {
        field_build_error(capture->builder, TW_FIELD_RESPONSE_FILES, -EPERM);
        return;
    }
    bool differs = theirs.uid != ours.uid;
    if (!differs || identity_assume(&theirs) == 0)
        build_files(capture);
    else
        field_build_error(capture->builder, TW_FIELD_RESPONSE_FILES, -EPERM);
    if (differs)
        identity_assume(&ours);
}

void response_files_build(struct tw_builder *builder, struct procfs *procfs, int task,
                          const struct tw_value *argv, size_t limit)
{
    struct capture capture = {.builder = builder, .task = task, .budget = limit};
    const struct tw_value *item = tw_value_first(argv);
    while (item && (item = tw_value_next(item))) {
        const char *argument;
        if (tw_value_bytes(item, &argument, NULL) == TW_OK)
            scan_argument(&capture, argument);
    }
    if (capture.count == 0 && !capture.cut)
        return;
    if (geteuid() == 0)
        build_files_as_task(&capture, procfs);
    else
        build_files(&capture);
    for (size_t i = 0; i < capture.count; i++)
        free(capture.paths[i]);
}
