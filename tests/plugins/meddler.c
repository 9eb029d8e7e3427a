/* A transform that misbehaves, in the way that its option names, at the exec of /bin/echo. */
#include <tracewire/plugin.h>

#include <errno.h>
#include <string.h>

static int meddle(void *host, const struct tw_message *message,
                  const struct tw_message **replacement)
{
    const char *way = tw_host_option_string(host, "way"), *filename = "";
    struct tw_builder *builder;

    if (strcmp(way, "drop-all") == 0)
        return TW_DROP;
    tw_value_bytes(tw_message_get(message, TW_FIELD_FILENAME), &filename, NULL);
    if (strcmp(filename, "/bin/echo") != 0)
        return TW_PASS;
    if (strcmp(way, "fail") == 0)
        return tw_host_fail(host, -EIO, "it broke");
    builder = tw_builder_create();
    tw_build_begin(builder, TW_CLASS_EVENT, TW_EVENT_EXEC);
    *replacement = tw_build_finish(builder);
    tw_builder_destroy(builder);
    return TW_PASS;
}

const struct tw_plugin *tw_plugin_entry(uint32_t index)
{
    static const struct tw_option options[] = {
        TW_OPTION(CHOICE, "way", "fail|forge|drop-all", "fail", "What to do."),
    };
    static const struct tw_plugin plugin = {
        TW_PLUGIN_HEAD(TRANSFORM), .name = "meddler",   .options = options,
        .option_count = 1,         .transform = meddle,
    };

    return index == 0 ? &plugin : NULL;
}
