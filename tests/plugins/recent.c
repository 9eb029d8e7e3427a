/* Plugins that use what ABI 1.1 added. The variable FLAW makes the sink ask for too much. */
#include <tracewire/plugin.h>

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define MAX_WATCHES 400

struct sink {
    struct tw_host *host;
    int fds[MAX_WATCHES];
    int watches, unready, ticks;
};

static int sink_create(struct tw_host *host, void **instance)
{
    struct sink *sink = *instance = calloc(1, sizeof(*sink));

    if (!sink)
        return -ENOMEM;
    sink->host = host;
    for (; sink->watches < tw_host_option_int(host, "watches"); sink->watches++) {
        sink->fds[sink->watches] = eventfd(1, EFD_CLOEXEC);
        sink->unready += tw_sink_watch(host, sink->fds[sink->watches], POLLIN) == 0;
    }
    sink->ticks = (int)tw_host_option_int(host, "ticks");
    tw_sink_wake_after(host, sink->ticks ? 1 : -1);
    tw_sink_linger(host, sink->ticks || sink->unready);
    if (tw_host_option_int(host, "end"))
        tw_sink_end_trace(host, 0);
    return tw_sink_need(host, "tick");
}

static void sink_destroy(void *instance)
{
    struct sink *sink = instance;

    while (sink->watches)
        close(sink->fds[--sink->watches]);
    free(sink);
}

static int sink_prepare(void *instance)
{
    struct tw_host *host = ((struct sink *)instance)->host;
    int result = tw_sink_set_command_env(host, "TERM", "made-up");

    return result ? result : tw_sink_set_command_env(host, "UNWANTED", NULL);
}

static int sink_write(void *instance, const struct tw_message *message)
{
    struct tw_host *host = ((struct sink *)instance)->host;

    while (tw_host_option_int(host, "hang"))
        pause();
    if (tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_END) && tw_host_option_int(host, "tell"))
        tw_sink_notice(host, TW_EVENT_WARNING, "minor=%d offers=%d,%d output=%d \033[2J",
                       tw_host_query(host, TW_QUERY_ABI_MINOR), tw_core_offers(TW_FEATURE_USER),
                       tw_core_offers("use"), tw_sink_output(host) != NULL);
    return 0;
}

static int sink_ready(void *instance, int fd, int events)
{
    struct sink *sink = instance;

    (void)events;
    if (--sink->unready == 0) {
        tw_sink_notice(sink->host, TW_EVENT_INFO, "%d were ready", sink->watches);
        tw_sink_linger(sink->host, 0);
    }
    return tw_sink_watch(sink->host, fd, 0);
}

static int sink_timer(void *instance)
{
    struct sink *sink = instance;

    tw_sink_notice(sink->host, TW_EVENT_INFO, "tick");
    tw_sink_linger(sink->host, --sink->ticks);
    tw_sink_wake_after(sink->host, sink->ticks ? 1 : -1);
    return 0;
}

static int backend_run(void *instance)
{
    uint32_t uid = 0;
    const char *user = tw_source_user(instance, &uid, NULL);

    tw_source_notice(instance, TW_EVENT_INFO, 0, "user=%s,%u needed=%d,%d", user ? user : "", uid,
                     tw_source_needed(instance, "tick"), tw_source_needed(instance, "tock"));
    tw_source_flush(instance);
    while (!tw_source_next_request(instance) && !tw_source_stopping(instance))
        poll(NULL, 0, -1);
    return tw_source_notice(instance, TW_EVENT_INFO, 0, "reason=%d euid=%u",
                            tw_source_stop_reason(instance), geteuid());
}

static int parser_start(void *instance)
{
    const char *path = tw_host_option_string(instance, "reads");

    return path ? tw_source_reads(instance, path) : 0;
}

/* Sends the content of the folder's file "inner". */
static int parser_run(void *instance)
{
    struct tw_input *inner;
    const char *data = "";
    int result = tw_source_open(instance, "inner", &inner);
    int64_t length = result ? result : tw_input_peek(inner, 100, &data);

    if (length > 0)
        tw_source_notice(instance, TW_EVENT_INFO, 0, "%s: %.*s", tw_input_path(inner), (int)length,
                         data);
    tw_source_close(instance, inner);
    return length < 0 ? (int)length : 0;
}

static int has_flaw(const char *name)
{
    const char *flaw = getenv("FLAW");

    return flaw && strcmp(flaw, name) == 0;
}

/* Its structs are longer than this release's, as a later one's would be. */
static const struct tw_plugin *describe_sink(void)
{
    static struct {
        struct tw_option option;
        const char *more;
    } options[] = {
        {TW_OPTION(INT, "watches", "N", NULL, "Wait for that many descriptors."), NULL},
        {TW_OPTION(INT, "ticks", "N", NULL, "Wait for the timer that often."), NULL},
        {TW_OPTION(BOOL, "end", NULL, NULL, "End the trace from create."), NULL},
        {TW_OPTION(BOOL, "tell", NULL, NULL, "Say what the core offers."), NULL},
        {TW_OPTION(BOOL, "hang", NULL, NULL, "Never return from write."), NULL},
    };
    static struct {
        struct tw_plugin plugin;
        const char *more;
    } later = {
        {TW_PLUGIN_HEAD(SINK), .name = "recent", .options = &options[0].option, .option_count = 5,
         .create = sink_create, .destroy = sink_destroy, .prepare = sink_prepare,
         .write = sink_write, .ready = sink_ready, .timer = sink_timer},
        NULL,
    };

    options[0].option.size = sizeof(*options);
    options[1].more = has_flaw("option") ? "more" : NULL;
    later.more = has_flaw("member") ? "more" : NULL;
    later.plugin.size = sizeof(later);
    later.plugin.flags = TW_SINK_NO_OUTPUT | TW_SINK_ANY_THREAD | (has_flaw("flag") ? 1U << 30 : 0);
    later.plugin.needs = has_flaw("needs") ? TW_FEATURE_USER ", time-travel"
                                           : TW_FEATURE_SINK_TIMER "," TW_FEATURE_NO_OUTPUT;
    return &later.plugin;
}

const struct tw_plugin *tw_plugin_entry(uint32_t index)
{
    static const struct tw_option reads = TW_OPTION(STRING, "reads", "PATH", NULL, "Declare it.");
    static const struct tw_plugin sources[] = {
        {TW_PLUGIN_HEAD(BACKEND), .name = "recent", .run = backend_run},
        {TW_PLUGIN_HEAD(PARSER), .name = "recent", .options = &reads, .option_count = 1,
         .start = parser_start, .run = parser_run},
    };

    return index < 2 ? &sources[index] : index == 2 ? describe_sink() : NULL;
}
