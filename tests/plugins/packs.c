/* A sink that takes packs. For each trace event it prints its id, how it came, and its name. */
#include <tracewire/sdk/kernel/trace_event.h>

#include <inttypes.h>

static int packs_create(struct tw_host *host, void **instance)
{
    *instance = host;
    return tw_sink_need(host, TW_NEED_PACKS);
}

static int packs_write(void *instance, const struct tw_message *message)
{
    struct tw_trace_events events = tw_trace_events_of(message);

    for (uint64_t id = tw_message_id(message); tw_trace_events_next(&events); id++)
        tw_output_printf(tw_sink_output(instance), "%" PRIu64 " %s %s\n", id,
                         events.current.packed ? "packed" : "plain", events.current.name);
    return 0;
}

const struct tw_plugin *tw_plugin_entry(uint32_t index)
{
    static const struct tw_plugin plugin = {
        TW_PLUGIN_HEAD(SINK),   .flags = TW_SINK_ANY_THREAD,
        .name = "packs",        .summary = "Show which trace events came in packs.",
        .create = packs_create, .write = packs_write,
    };

    return index == 0 ? &plugin : NULL;
}
