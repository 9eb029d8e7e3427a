/* A sink for ABI 1.0 that holds the core to its promise of one thread. */
#include <tracewire/plugin.h>

#include <stdlib.h>
#include <unistd.h>

static int check_thread(void *instance)
{
    (void)instance;
    if (gettid() != getpid())
        abort();
    return 0;
}

static int one_create(struct tw_host *host, void **instance)
{
    *instance = host;
    return check_thread(host);
}

static void one_destroy(void *instance)
{
    check_thread(instance);
}

static int one_write(void *instance, const struct tw_message *message)
{
    uint64_t count = 1;

    tw_value_uint(tw_message_get(message, TW_FIELD_COUNT), &count);
    tw_output_printf(tw_sink_output(instance), "%s %llu\n", tw_message_kind(message),
                     (unsigned long long)count);
    return check_thread(instance);
}

const struct tw_plugin *tw_plugin_entry(uint32_t index)
{
    static const struct tw_plugin plugin = {
        TW_PLUGIN_HEAD(SINK),  .name = "one-thread", .create = one_create,  .destroy = one_destroy,
        .start = check_thread, .write = one_write,   .flush = check_thread, .finish = check_thread,
    };

    return index == 0 ? &plugin : NULL;
}
