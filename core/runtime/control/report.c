#include "runtime/control/report.h"

#include "runtime/control/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define MAX_ECHOES 20

static bool terminal_is_busy(const struct run *run)
{
    for (size_t i = 0; i < run->sink_count; i++) {
        if (run->sinks[i].working && (run->sinks[i].host->plugin->flags & TW_SINK_OWNS_TERMINAL))
            return true;
    }
    return false;
}

static void print_line(struct run *run, const char *text)
{
    struct sink_thread *thread = sink_thread_current();
    char line[ERROR_SIZE + sizeof("tracewire: \n")];
    int length = snprintf(line, sizeof(line), "tracewire: %s\n", text);
    struct stall unwatched = {0};

    if (thread == &run->consumer)
        progress_erase(run);
    /* What a sink has written there so far comes first. */
    for (size_t i = 0; thread && i < thread->sinks.count; i++) {
        if (thread->sinks.items[i]->shares_stderr && thread->sinks.items[i]->has_output)
            output_flush(&thread->sinks.items[i]->output);
    }
    stall_write(thread ? &thread->stall : &unwatched, STDERR_FILENO, line, length);
}

static void print_held_lines(struct run *run)
{
    struct strings lines;

    run_lock(run);
    lines = run->held_lines;
    run->held_lines = (struct strings){0};
    run_unlock(run);
    for (size_t i = 0; i < lines.count; i++)
        print_line(run, lines.items[i]);
    strings_finish(&lines);
}

void report_line(struct run *run, const char *format, ...)
{
    struct error line = {0};
    va_list arguments;
    bool is_held;

    va_start(arguments, format);
    error_set_list(&line, 0, format, arguments);
    va_end(arguments);
    run_lock(run);
    is_held = terminal_is_busy(run) && strings_append(&run->held_lines, line.text) == 0;
    run_unlock(run);
    if (is_held)
        return;
    print_held_lines(run);
    print_line(run, line.text);
}

void report_failure(struct run *run, const char *text)
{
    run->failed = true;
    report_line(run, "%s", text);
}

void report_plan_echo(struct run *run)
{
    run->echoed_kinds = filter_resolve(&run->pipeline->filter, KIND_DEFAULT);
    run->echoed_kinds &= KIND_WARNING | KIND_ERROR;
    run->echoes_loss = true;
    for (size_t i = 0; i < run->sink_count; i++) {
        const struct sink *sink = &run->sinks[i];

        if ((sink->host->plugin->flags & (TW_SINK_SHOWS_NOTICES | TW_SINK_NO_OUTPUT)) ==
                TW_SINK_SHOWS_NOTICES &&
            (!sink->has_output || !sink->output.file.path || sink->shares_stderr)) {
            run->echoed_kinds = 0;
            run->echoes_loss = false;
        }
    }
}

void report_echo(struct run *run, const struct tw_message *notice)
{
    const char *text = "(no text)";
    int state = tw_value_bytes(tw_message_get(notice, TW_FIELD_MESSAGE), &text, NULL);

    if (++run->echo_count <= MAX_ECHOES)
        report_line(run, "%s: %s%s", notice->kind, text, state == TW_REDACTED ? "<redacted>" : "");
    if (run->echo_count <= MAX_ECHOES && state == TW_REDACTED)
        report_hidden(run);
}

void report_hidden(struct run *run)
{
    if (run->has_hidden && !atomic_exchange(&run->told_hidden, true))
        report_line(run, "what looks like a secret is hidden; --show-secrets shows it");
}

void report_finish(struct run *run)
{
    print_held_lines(run);
    if (run->timed_out && run->command.pid)
        report_line(run, "the time limit was reached, so the command was ended");
    if (run->echo_count > MAX_ECHOES)
        report_line(run, "warning: %" PRIu64 " more warnings and errors are not shown here",
                    run->echo_count - MAX_ECHOES);
    if (run->echoes_loss && run->loss.count)
        report_line(run, "warning: %s%" PRIu64 " records were lost",
                    run->loss.is_partial ? "more than " : "", run->loss.count);
    else if (run->echoes_loss && run->loss.is_partial)
        report_line(run, "warning: an unknown number of records were lost");
}
