#include "touch_state.h"

#include <tracewire/sdk/base/hash.h>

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
    for (int i = 0; i < STREAM_NONE; i++) {
        tw_buffer_finish(&program->outputs[i].head);
        tw_buffer_finish(&program->outputs[i].tail);
    }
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
    touches_send(touches, tw_build_finish(touches->builder));
}

int touches_send(struct touches *touches, struct tw_message *message)
{
    return touches->hashes ? hashes_send(touches->hashes, message)
                           : tw_source_send(touches->host, message);
}

static bool is_collected(const struct touches *touches, const char *kind)
{
    for (const struct tw_collectable *row = tw_collectables(); kind && row->name; row++) {
        if (strcmp(row->name, kind) == 0)
            return touches->collected & row->bit;
    }
    return true;
}

void touches_skipped(struct touches *touches, pid_t pid, int64_t time_ns, const char *kind,
                     const char *cause, const char *message)
{
    uint64_t key = tw_hash_add(tw_hash_bytes(message, strlen(message)),
                               kind ? tw_hash_bytes(kind, strlen(kind)) : 0);
    struct program *program;

    if (!is_collected(touches, kind) || !(program = program_of(touches, pid)) ||
        tw_idmap_get(&program->reported, key))
        return;
    touch_remember(&program->reported, key, 1);
    tw_build_begin(touches->builder, TW_CLASS_EVENT, TW_EVENT_WARNING);
    tw_build_time(touches->builder, time_ns);
    if (pid)
        tw_build_pid(touches->builder, pid);
    tw_build_string(touches->builder, TW_FIELD_MESSAGE, message);
    tw_build_string(touches->builder, TW_FIELD_HIDDEN_BY, cause);
    if (kind)
        tw_build_string(touches->builder, TW_FIELD_LOST_KIND, kind);
    touch_send(touches);
}
