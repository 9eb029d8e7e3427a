#include "failures.h"

#include "exec_line.h"

#include <tracewire/names.h>
#include <tracewire/sdk/exec/tools.h>

#include <errno.h>

static void finish_map(struct tw_idmap *map)
{
    const struct tw_message *message;

    for (size_t cursor = 0; (message = tw_idmap_next_ptr(map, &cursor, NULL));)
        tw_message_unref(message);
    tw_idmap_finish(map);
}

void failures_finish(struct failures *failures)
{
    finish_map(&failures->attempts);
    finish_map(&failures->outputs);
}

static uint64_t process_of(const struct tw_message *message)
{
    int32_t pid = -1;

    tw_message_pid(message, &pid);
    return tw_idmap_key(tw_message_source(message), (uint32_t)pid);
}

static bool found_no_file(const struct tw_message *exec)
{
    int64_t result = 0;

    tw_value_int(tw_message_get(exec, TW_FIELD_RESULT), &result);
    return tw_exec_found_no_file(result);
}

int failures_add(struct failures *failures, const struct tw_message *event)
{
    bool is_exec = tw_message_is(event, TW_CLASS_EVENT, TW_EVENT_EXEC);
    struct tw_idmap *map = is_exec ? &failures->attempts : &failures->outputs;
    const struct tw_message *kept = tw_idmap_get_ptr(map, process_of(event));

    /* Standard output stands in for the error output of a program that has none. */
    if (kept && tw_message_is(event, TW_CLASS_EVENT, TW_EVENT_STDOUT))
        return 0;
    if (is_exec && !exec_failed(event)) {
        struct failure earlier = failures_take(failures, event);

        failure_finish(&earlier);
        return 0;
    }
    /* In a search of PATH, the one file that was there but would not run is the cause. */
    if (is_exec && kept && found_no_file(event) && !found_no_file(kept))
        return 0;
    if (tw_idmap_put_ptr(map, process_of(event), (void *)event) < 0)
        return -ENOMEM;
    tw_message_ref(event);
    tw_message_unref(kept);
    return 0;
}

struct failure failures_take(struct failures *failures, const struct tw_message *message)
{
    return (struct failure){
        .attempt = tw_idmap_remove_ptr(&failures->attempts, process_of(message)),
        .output = tw_idmap_remove_ptr(&failures->outputs, process_of(message)),
    };
}

void failure_finish(struct failure *failure)
{
    tw_message_unref(failure->attempt);
    tw_message_unref(failure->output);
}
