/* What the core offers a sink. */
#include "runtime/control/report.h"
#include "runtime/control/supervisor.h"

#include <tracewire/sdk/base/clock.h>

#include <stdio.h>
#include <unistd.h>

static bool is_terminal(const struct sink *sink)
{
    return sink->has_output ? isatty(sink->output.file.fd)
                            : (sink->host->plugin->flags & TW_SINK_OWNS_TERMINAL) != 0;
}

static bool uses_color(const struct sink *sink)
{
    const char *no_color = getenv("NO_COLOR"), *term = getenv("TERM");
    enum color color = sink->host->pipeline->color;

    if (color != COLOR_AUTO)
        return color == COLOR_ALWAYS;
    return !(no_color && *no_color) && !(term && strcmp(term, "dumb") == 0) && is_terminal(sink);
}

const char *tw_sink_selection(const struct tw_host *host)
{
    return host->selection.data;
}

int tw_host_query(const struct tw_host *host, int question)
{
    const struct tw_pipeline *pipeline = host->pipeline;

    switch (question) {
    case TW_QUERY_HAS_COMMAND:
        return pipeline->command.count > 0;
    case TW_QUERY_UNTIL_ROOT_EXIT:
        return pipeline->until_root_exit;
    case TW_QUERY_SOURCE_COUNT:
        return (int)pipeline->sources.count;
    case TW_QUERY_COLOR:
        return host->sink && uses_color(host->sink);
    case TW_QUERY_HAS_CONTROLLER:
        return host->source ? host->source->run->has_controller : pipeline_has_controller(pipeline);
    case TW_QUERY_SHARES_STDERR:
        return host->sink && host->sink->shares_stderr;
    case TW_QUERY_ABI_MINOR:
        return TW_ABI_MINOR;
    case TW_QUERY_MAY_PACK:
        return pipeline_may_pack(pipeline);
    case TW_QUERY_HIDES_SECRETS:
        return pipeline_hides_secrets(pipeline);
    default:
        return -EINVAL;
    }
}

struct tw_output *tw_sink_output(struct tw_host *host)
{
    return host->sink && host->sink->has_output ? &host->sink->output : NULL;
}

/* The instance for a later piece of a rotated output only repeats what the first one said. */
static bool sources_have_asked(const struct tw_host *host)
{
    return host->sink && host->sink->run->released;
}

int tw_sink_skip_field(struct tw_host *host, const char *field)
{
    return sources_have_asked(host) ? 0 : strings_append(&host->skipped_fields, field);
}

int tw_sink_need(struct tw_host *host, const char *kind)
{
    return sources_have_asked(host) ? 0 : strings_append(&host->needed_kinds, kind);
}

void tw_sink_notice(struct tw_host *host, const char *kind, const char *format, ...)
{
    bool plain = strcmp(kind, TW_EVENT_INFO) == 0;
    struct error text = {0}, line = {0};
    va_list arguments;

    va_start(arguments, format);
    error_set_list(&text, 0, format, arguments);
    va_end(arguments);
    error_set(&line, 0, "%s%s%s", plain ? "" : kind, plain ? "" : ": ", text.text);
    if (host->sink)
        report_line(host->sink->run, "%s", line.text);
    else
        fprintf(stderr, "tracewire: %s\n", line.text);
}

int tw_sink_set_command_env(struct tw_host *host, const char *name, const char *value)
{
    char *entry;
    int result;

    if (!*name || strchr(name, '='))
        return -EINVAL;
    if (host->sink && host->sink->run->command.pid)
        return -EBUSY;
    if (asprintf(&entry, "%s%s%s", name, value ? "=" : "", value ? value : "") < 0)
        return -ENOMEM;
    result = strings_append(&host->pipeline->command_env, entry);
    free(entry);
    return result;
}

int tw_sink_lend_terminal(struct tw_host *host, int fd)
{
    struct command *command = host->sink ? &host->sink->run->command : NULL;

    if (!command || command->pid || command->terminal >= 0) {
        close(fd);
        return -EBUSY;
    }
    command->terminal = fd;
    return 0;
}

int tw_sink_watch(struct tw_host *host, int fd, int events)
{
    struct sink_schedule *schedule = &host->schedule;
    size_t i = 0;

    while (i < schedule->watches.count && schedule->watches.items[i].fd != fd)
        i++;
    if (i == schedule->watches.count && TW_ARRAY_ADD(&schedule->watches, (struct pollfd){0}) < 0)
        return -ENOMEM;
    schedule->watches.items[i] = (struct pollfd){.fd = fd, .events = (short)events};
    if (!events)
        schedule->watches.items[i] = schedule->watches.items[--schedule->watches.count];
    return 0;
}

void tw_sink_wake_after(struct tw_host *host, int milliseconds)
{
    host->schedule.wake_time =
        milliseconds < 0 ? 0 : tw_clock_now() + milliseconds * TW_MILLISECOND;
}

void tw_sink_linger(struct tw_host *host, int linger)
{
    host->schedule.lingers = linger;
}

void tw_sink_end_trace(struct tw_host *host, int signal_number)
{
    if (host->sink && host->sink->run->released) {
        supervisor_end_trace(host->sink->run, signal_number);
    } else {
        host->schedule.ends_trace = true;
        host->schedule.end_signal = signal_number;
    }
}
