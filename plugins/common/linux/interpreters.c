#include "interpreters.h"

#include "proc_fields.h"
#include "task_path.h"

#include <tracewire/names.h>

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define HEAD_SIZE 256 /* how much of a script the kernel looks at */
#define MAX_CHAIN 6   /* it gives up with ELOOP by then */

struct shebang {
    char head[HEAD_SIZE + 1];
    const char *path;
    const char *arg; /* NULL if there is none */
};

/* The first word is the interpreter, and the rest of the line is one argument. */
static bool shebang_parse(struct shebang *shebang)
{
    char *head = shebang->head;
    if (head[0] != '#' || head[1] != '!')
        return false;
    char *path = head + 2 + strspn(head + 2, " \t");
    char *path_end = path + strcspn(path, " \t\n");
    /* An argument may be cut short, but not the path. */
    if (path_end == path || path_end == head + HEAD_SIZE)
        return false;

    char *end = path_end + strcspn(path_end, "\n");
    if (end == head + HEAD_SIZE)
        end--;
    while (end > path_end && (end[-1] == ' ' || end[-1] == '\t'))
        end--;
    *end = '\0';
    shebang->path = path;
    shebang->arg = end > path_end ? path_end + strspn(path_end, " \t") : NULL;
    *path_end = '\0';
    return true;
}

/* Returns 1 for a script, 0 for the end of the chain, or a negative errno. */
static int shebang_read(struct shebang *shebang, int task, int dirfd, const char *path)
{
    if (task < 0)
        return task;
    if (!*path && dirfd == AT_FDCWD)
        return 0;
    struct stat status;
    int found = task_path_find(task, dirfd, path, &status);
    if (found == -ENOENT || found == -ENOTDIR || found == -ELOOP || found == -ENAMETOOLONG)
        return 0;
    if (found < 0)
        return found;
    bool runnable = S_ISREG(status.st_mode) && (status.st_mode & 0111);
    int fd = runnable ? task_path_open(found) : -1;
    close(found);
    if (fd < 0)
        return runnable ? fd : 0;

    memset(shebang->head, 0, sizeof shebang->head);
    int error = read(fd, shebang->head, HEAD_SIZE) < 0 ? -errno : 0;
    close(fd);
    return error ? error : shebang_parse(shebang);
}

void interpreters_build(struct tw_builder *builder, int task, int dirfd, const char *filename)
{
    struct shebang shebangs[2]; /* each is read through the path in the one before */
    int outcome = shebang_read(&shebangs[0], task, dirfd, filename);
    if (outcome < 0) {
        field_build_error(builder, TW_FIELD_INTERPRETERS, outcome);
        return;
    }
    tw_build_list(builder, TW_FIELD_INTERPRETERS);
    for (int i = 0; outcome > 0 && i < MAX_CHAIN; i++) {
        const struct shebang *shebang = &shebangs[i % 2];
        tw_build_map(builder, NULL);
        tw_build_string(builder, TW_FIELD_PATH, shebang->path);
        if (shebang->arg)
            tw_build_string(builder, TW_FIELD_ARG, shebang->arg);
        tw_build_close(builder);
        outcome = shebang_read(&shebangs[(i + 1) % 2], task, AT_FDCWD, shebang->path);
    }
    tw_build_close(builder);
    if (outcome < 0)
        tw_build_mark(builder, TW_PARTIAL, field_reason(outcome));
}
