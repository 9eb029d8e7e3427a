#include "events/exec_context.h"

#include "command_events.h"
#include "interpreters.h"
#include "proc_fields.h"
#include "sys/response_files.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

const char *exec_filename(const struct pending_exec *exec)
{
    const char *filename;
    int state = tw_value_bytes(tw_message_get(exec->passed, TW_FIELD_FILENAME), &filename, NULL);
    return state == TW_OK ? filename : NULL;
}

static void build_login(struct tw_builder *builder, struct procfs *procfs, int task)
{
    ssize_t length = procfs_read(procfs, task, "loginuid");
    int64_t loginuid = length > 0 ? strtoll(procfs->text, NULL, 10) : -1;
    if (length < 0 && length != -ENOENT) /* a kernel without auditing has no such file */
        field_build_error(builder, TW_FIELD_LOGINUID, (int)length);

    length = procfs_read(procfs, task, "stat");
    if (length <= 0) {
        field_build_error(builder, TW_FIELD_TTY, length ? (int)length : -ENODATA);
        return;
    }
    const char *word = procfs_stat_field(procfs->text, PROCFS_STAT_TTY);
    backend_build_login(builder, loginuid, word ? (uint32_t)strtol(word, NULL, 10) : 0);
}

/* Returns whether there was such a field to take. */
static bool take(struct tw_builder *builder, const struct tw_message *earlier, const char *key)
{
    const struct tw_value *field = earlier ? tw_message_get(earlier, key) : NULL;
    if (field)
        tw_build_copy(builder, key, field);
    return field != NULL;
}

void exec_context_capture(struct tracer *tracer, struct thread *thread, int dirfd,
                          const struct tw_message *earlier)
{
    struct tw_builder *builder = tracer->builder;
    struct pending_exec *exec = &thread->exec;
    const char *filename = exec_filename(exec);
    int task = tracer_file(tracer, thread, TASK_FOLDER);
    tw_build_begin(builder, TW_CLASS_EVENT, TW_EVENT_EXEC);
    if (tracer->wanted.cwd && !take(builder, earlier, TW_FIELD_CWD))
        proc_build_link(builder, TW_FIELD_CWD, task, "cwd");
    if (tracer->wanted.interpreters && filename)
        interpreters_build(builder, task, dirfd, filename);
    else if (tracer->wanted.interpreters)
        tw_build_error(builder, TW_FIELD_INTERPRETERS,
                       tw_value_reason(tw_message_get(exec->passed, TW_FIELD_FILENAME)));
    if (tracer->wanted.fds && !take(builder, earlier, TW_FIELD_FDS))
        proc_build_child_fds(builder, &tracer->procfs, task, thread->tid);
    if (tracer->wanted.cgroup && !take(builder, earlier, TW_FIELD_CGROUP))
        proc_build_cgroup(builder, &tracer->procfs, task);
    take(builder, earlier, TW_FIELD_LOGINUID);
    if (tracer->wanted.login && !take(builder, earlier, TW_FIELD_TTY))
        build_login(builder, &tracer->procfs, task);
    if (tracer->settings.response_limit)
        response_files_build(builder, &tracer->procfs, task,
                             tw_message_get(exec->passed, TW_FIELD_ARGV),
                             tracer->settings.response_limit);
    tw_message_unref(exec->context);
    exec->context = tw_build_finish(builder);
    if (!exec->context)
        tracer_out_of_memory(tracer);
}

/*
 * An exec clears the close-on-exec flags first and then closes their descriptors, lowest first. One
 * that is read in between looks inherited, but there is always a gap in the numbers below it.
 */
bool exec_context_is_torn(struct tracer *tracer, const struct thread *thread)
{
    const struct tw_value *fds = tw_message_get(thread->exec.context, TW_FIELD_FDS);
    int64_t gapless = 0, fd = 0;
    for (const struct tw_value *item = tw_value_first(fds); item; item = tw_value_next(item)) {
        char name[32];
        tw_value_int(tw_value_get(item, TW_FIELD_FD), &fd);
        if (fd == gapless++)
            continue;
        snprintf(name, sizeof name, "fdinfo/%d", (int)fd);
        if (faccessat(tracer_file(tracer, thread, TASK_FOLDER), name, F_OK, AT_EACCESS) < 0)
            return true;
    }
    return false;
}
