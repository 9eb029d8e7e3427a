#include "roles.h"

#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/base/words.h>

/* The first that matches counts. A * stands for any start or any end. */
static const struct {
    const char *pattern;
    enum delay_role role;
} roles[] = {
    {"sched_switch", DELAY_SWITCH},
    {"sys_enter*", DELAY_CALL_ENTRY},
    {"sys_exit*", DELAY_CALL_EXIT},
    {"sched_waking", DELAY_WAKING},
    {"sched_wakeup", DELAY_WAKEUP},
    {"sched_wakeup_new", DELAY_WAKEUP_NEW},
    {"sched_migrate_task", DELAY_MIGRATION},
    {"sched_stat_runtime", DELAY_OWN_EVENT},
    {"sched_process_fork", DELAY_OWN_EVENT},
    {"sched_process_exec", DELAY_OWN_EVENT},
    {"sched_process_exit", DELAY_OWN_EVENT},
    {"funcgraph_*", DELAY_FUNCTION},
    {"kernel_stack", DELAY_STACK},
    {"block_bio_queue", DELAY_IO_QUEUED},
    {"block_getrq", DELAY_IO_QUEUED},
    {"block_rq_insert", DELAY_IO_QUEUED},
    {"block_rq_issue", DELAY_IO_ISSUED},
    {"block_rq_complete", DELAY_IO_DONE},
    {"hrtimer_expire_entry", DELAY_TIMER_FIRED},
    {"timer_expire_entry", DELAY_TIMER_FIRED},
    {"timerlat", DELAY_SAMPLE},
    {"osnoise", DELAY_SAMPLE},
    {"hwlat", DELAY_SAMPLE},
    {"*_entry", DELAY_ENTRY},
    {"*_exit", DELAY_EXIT},
};

static bool matches(const char *name, const char *pattern)
{
    if (*pattern == '*')
        return strrchr(name, '_') && tw_word_is(strrchr(name, '_'), pattern + 1);
    while (*pattern && *name == *pattern)
        name++, pattern++;
    return *pattern == '*' || *name == *pattern;
}

enum delay_role delay_role_of(const char *name)
{
    for (size_t i = 0; i < TW_COUNT_OF(roles); i++) {
        if (matches(name, roles[i].pattern))
            return roles[i].role;
    }
    return DELAY_NO_ROLE;
}
