#include "runtime/control/time_limit.h"

#include "runtime/control/mailbox.h"

#include <tracewire/sdk/base/clock.h>

#include <glob.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ANSWER_PATIENCE      (2 * TW_SECOND)
#define TERMINATION_PATIENCE (3 * TW_SECOND)

void time_limit_start(struct run *run)
{
    run_lock(run);
    if (run->pipeline->time_limit)
        run->supervisor.time_limit.next_step = tw_clock_now() + run->pipeline->time_limit;
    run_wake_supervisor(run);
    run_unlock(run);
}

/* Posts a request to each backend that has those flags, and returns whether any has. */
static bool ask_backends(struct run *run, uint32_t flags, const char *kind, int signal_number)
{
    struct tw_builder *builder = tw_builder_create();
    bool asked = false;

    for (size_t i = 0; builder && i < run->source_count; i++) {
        struct source *source = &run->sources[i];
        struct tw_message *request;

        if (source->returned || (source->host->plugin->flags & flags) != flags)
            continue;
        tw_build_begin(builder, TW_CLASS_REQUEST, kind);
        if (signal_number)
            tw_build_int(builder, TW_FIELD_SIGNAL, signal_number);
        request = tw_build_finish(builder);
        if (request && mailbox_post(source, request) > 0) {
            source->awaited_answer = run->last_request;
            asked = true;
        } else {
            tw_message_unref(request);
        }
    }
    tw_builder_destroy(builder);
    return asked;
}

/* A pidfd still names its process when that has lost its parent, and never names a later one. */
static void gather_descendants(struct time_limit *limit, pid_t pid)
{
    int fd = (int)syscall(SYS_pidfd_open, pid, 0);
    char pattern[64], *word = NULL;
    size_t size = 0;
    glob_t lists;

    if (fd < 0)
        return;
    if (TW_ARRAY_ADD(&limit->processes, fd) < 0)
        close(fd);
    snprintf(pattern, sizeof(pattern), "/proc/%d/task/*/children", pid);
    if (glob(pattern, GLOB_NOSORT, NULL, &lists) != 0)
        return;
    for (size_t i = 0; i < lists.gl_pathc; i++) {
        FILE *children = fopen(lists.gl_pathv[i], "re");

        while (children && getdelim(&word, &size, ' ', children) > 0)
            gather_descendants(limit, (pid_t)strtol(word, NULL, 10));
        if (children)
            fclose(children);
    }
    free(word);
    globfree(&lists);
}

/* A backend that holds the processes knows them all, even those whose parents have ended. */
static void signal_command(struct run *run, int signal_number)
{
    struct time_limit *limit = &run->supervisor.time_limit;
    bool asked =
        run->command.pid && ask_backends(run, TW_SOURCE_HOLDS_TRACEES | TW_SOURCE_TAKES_REQUESTS,
                                         TW_REQUEST_TERMINATE, signal_number);

    if (!asked && run_has_live_command(run))
        gather_descendants(limit, run->command.pid);
    for (uint32_t i = 0; i < limit->processes.count; i++)
        syscall(SYS_pidfd_send_signal, limit->processes.items[i], signal_number, NULL, 0);
    if (run_has_live_command(run) &&
        (signal_number == SIGKILL || (!asked && !limit->processes.count)))
        kill(run->command.pid, signal_number);
}

static bool awaits_answer(const struct run *run)
{
    for (size_t i = 0; i < run->source_count; i++) {
        if (run->sources[i].awaited_answer && !run->sources[i].returned)
            return true;
    }
    return false;
}

static bool is_tracing(const struct run *run)
{
    for (size_t i = 0; i < run->source_count; i++) {
        if (source_is_backend(&run->sources[i]) && !run->sources[i].returned &&
            !run->sources[i].stopping)
            return true;
    }
    return run_has_live_command(run);
}

int64_t time_limit_review(struct run *run, int64_t now)
{
    struct time_limit *limit = &run->supervisor.time_limit;
    bool is_answered = limit->step == LIMIT_ASKED && !awaits_answer(run);

    if (!limit->next_step || (now < limit->next_step && !is_answered))
        return limit->next_step ? limit->next_step : TW_NEVER;
    if (limit->step == LIMIT_WAITS && is_tracing(run)) {
        run->timed_out = true;
        run->cut_short = true;
        limit->step = LIMIT_ASKED;
        limit->next_step = now;
        if (ask_backends(run, TW_SOURCE_TAKES_REQUESTS, TW_REQUEST_WAITING, 0))
            limit->next_step += ANSWER_PATIENCE;
    } else if (limit->step == LIMIT_ASKED) {
        limit->step = LIMIT_TERMINATED;
        limit->next_step = now + (run->command.pid ? TERMINATION_PATIENCE : 0);
        signal_command(run, SIGTERM);
    } else if (limit->step == LIMIT_TERMINATED) {
        limit->step = LIMIT_KILLED;
        signal_command(run, SIGKILL);
        run_begin_ending(run, TW_STOP_SIGNAL, SIGTERM);
        limit->next_step = run->command.pid ? now + TERMINATION_PATIENCE : 0;
        run->supervisor.grace_end = run->command.pid ? now + TW_SECOND : now;
    } else {
        run_insist(run);
        limit->next_step = 0;
    }
    return now;
}

bool time_limit_takes_answer(struct source *source, const struct tw_message *update)
{
    struct run *run = source->run;
    int64_t request = 0;
    bool is_own;

    if (!run->timed_out ||
        tw_value_int(tw_message_get(update, TW_FIELD_REQUEST), &request) != TW_OK)
        return false;
    run_lock(run);
    is_own = request == source->awaited_answer;
    if (is_own) {
        source->awaited_answer = 0;
        run_wake_supervisor(run);
    }
    run_unlock(run);
    return is_own;
}

void time_limit_finish(struct time_limit *limit)
{
    for (uint32_t i = 0; i < limit->processes.count; i++)
        close(limit->processes.items[i]);
    TW_ARRAY_FINISH(&limit->processes);
}
