/* A sink that writes a line for each call and each message, and misbehaves on request. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <tracewire/plugin.h>

struct probe {
    struct tw_host *host;
    int64_t seen;
};

static const struct tw_option options[] = {
    TW_OPTION(CHOICE, "fail-in", "create|start|write|finish", NULL, "Fail in that callback."),
    TW_OPTION(STRING, "stall-until", "PATH", NULL, "Take no message until that file exists."),
    TW_OPTION(STRING, "journal", "PATH", NULL, "Append each callback's name there."),
    TW_OPTION(BOOL, "verdict", NULL, NULL, "End with a verdict."),
    TW_OPTION(BOOL, "request", NULL, NULL, "Ask each source to resume pid 1."),
    TW_OPTION(BOOL, "lines", NULL, "true", "Write a line for each message."),
    TW_OPTION(INT, "count", "N", "7", "The flood backend has this option too."),
    TW_OPTION(SIZE, "size", "SIZE", "1K", "A size."),
    TW_OPTION(LIST, "list", "TEXT", NULL, "A list."),
    TW_OPTION(MAP, "map", "KEY=VALUE", NULL, "A map."),
};

static int enter(struct tw_host *host, const char *callback)
{
    const char *journal = tw_host_option_string(host, "journal");
    const char *failing = tw_host_option_string(host, "fail-in");
    FILE *file = journal && callback[0] != 'w' ? fopen(journal, "ae") : NULL;

    if (file) {
        fprintf(file, "%s\n", callback);
        fclose(file);
    }
    if (failing && failing[0] == callback[0])
        return tw_host_fail(host, -EIO, "the probe fails in %s", callback);
    return 0;
}

static int probe_create(struct tw_host *host, void **instance)
{
    int result = enter(host, "create");
    struct probe *probe = result ? NULL : calloc(1, sizeof(*probe));

    if (!probe)
        return result ? result : -ENOMEM;
    probe->host = host;
    *instance = probe;
    return 0;
}

static void probe_destroy(void *instance)
{
    enter(((struct probe *)instance)->host, "destroy");
    free(instance);
}

static void print_items(struct tw_host *host, const char *name)
{
    const char *text;

    for (const struct tw_value *item = tw_value_first(tw_host_option(host, name));
         tw_value_bytes(item, &text, NULL) == TW_OK; item = tw_value_next(item))
        tw_output_printf(tw_sink_output(host), " %s[%s]=%s", name, tw_value_key(item, NULL), text);
}

static int probe_start(void *instance)
{
    struct tw_host *host = ((struct probe *)instance)->host;

    tw_output_printf(tw_sink_output(host), "options count=%" PRId64 " size=%" PRId64 " color=%d",
                     tw_host_option_int(host, "count"), tw_host_option_int(host, "size"),
                     tw_host_query(host, TW_QUERY_COLOR));
    print_items(host, "list");
    print_items(host, "map");
    tw_output_write(tw_sink_output(host), "\n", 1);
    return enter(host, "start");
}

static void send_request(struct tw_host *host, uint32_t source)
{
    struct tw_builder *builder = tw_builder_create();

    tw_build_begin(builder, TW_CLASS_REQUEST, TW_REQUEST_RESUME);
    tw_build_pid(builder, 1);
    tw_output_printf(tw_sink_output(host), "requested %" PRId64 "\n",
                     tw_sink_request(host, source, tw_build_finish(builder)));
    tw_builder_destroy(builder);
}

static int probe_write(void *instance, const struct tw_message *message)
{
    struct probe *probe = instance;
    const char *gate = tw_host_option_string(probe->host, "stall-until");

    while (gate && !probe->seen && access(gate, F_OK) < 0)
        usleep(10000);
    probe->seen++;
    if (tw_host_option_int(probe->host, "lines"))
        tw_output_printf(tw_sink_output(probe->host), "%d %s %" PRIu32 " %" PRIu64 "\n",
                         tw_message_class(message), tw_message_kind(message),
                         tw_message_source(message), tw_message_id(message));
    if (tw_host_option_int(probe->host, "request") &&
        tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_SOURCE))
        send_request(probe->host, tw_message_source(message));
    return enter(probe->host, "write");
}

static int probe_finish(void *instance)
{
    struct probe *probe = instance;
    int result = enter(probe->host, "finish");

    tw_output_printf(tw_sink_output(probe->host), "finished after %" PRId64 "\n", probe->seen);
    return result ? result : (int)tw_host_option_int(probe->host, "verdict");
}

const struct tw_plugin *tw_plugin_entry(uint32_t index)
{
    static const struct tw_plugin plugin = {
        TW_PLUGIN_HEAD(SINK),
        .name = "probe",
        .summary = "Write down what the core does.",
        .options = options,
        .option_count = sizeof(options) / sizeof(*options),
        .create = probe_create,
        .destroy = probe_destroy,
        .start = probe_start,
        .write = probe_write,
        .finish = probe_finish,
    };

    return index == 0 ? &plugin : NULL;
}
