#include "touch_state.h"

#include <stdlib.h>

/* With the table at most half full, this keeps it to 8 MiB. */
#define REMEMBERED_LIMIT 250000

struct program *program_of(struct touches *touches, pid_t pid)
{
    struct program *program = tw_idmap_get_ptr(&touches->programs, (uint32_t)pid);

    if (program)
        return program;
    program = calloc(1, sizeof(*program));
    if (!program || tw_idmap_put_ptr(&touches->programs, (uint32_t)pid, program) < 0) {
        free(program);
        tw_source_send(touches->host, NULL);
        return NULL;
    }
    program->pid = pid;
    program->process_count = 1;
    return program;
}

void program_leave(struct program *program)
{
    if (!program || --program->process_count)
        return;
    tw_idmap_finish(&program->reported);
    tw_idmap_finish(&program->opened);
    tw_buffer_finish(&program->stderr_head);
    tw_buffer_finish(&program->stderr_tail);
    free(program);
}

void touch_remember(struct tw_idmap *table, uint64_t key, uint64_t value)
{
    if (table->count >= REMEMBERED_LIMIT)
        tw_idmap_finish(table);
    tw_idmap_put(table, key, value);
}

void touch_begin(struct touches *touches, const char *kind, pid_t pid, int64_t time_ns)
{
    tw_build_begin(touches->builder, TW_CLASS_EVENT, kind);
    tw_build_time(touches->builder, time_ns);
    tw_build_pid(touches->builder, pid);
    tw_build_int(touches->builder, TW_FIELD_BY, 0);
}

void touch_send(struct touches *touches)
{
    tw_source_send(touches->host, tw_build_finish(touches->builder));
}

void touch_warn_hidden(struct touches *touches, pid_t pid, int64_t time_ns, const char *cause,
                       const char *message)
{
    tw_build_begin(touches->builder, TW_CLASS_EVENT, TW_EVENT_WARNING);
    tw_build_time(touches->builder, time_ns);
    tw_build_pid(touches->builder, pid);
    tw_build_string(touches->builder, TW_FIELD_MESSAGE, message);
    tw_build_string(touches->builder, TW_FIELD_HIDDEN_BY, cause);
    touch_send(touches);
}
