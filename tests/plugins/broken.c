/* A sink that is broken, or from the future, in the way that the variable FLAW names. */
#include <stdlib.h>
#include <string.h>

#include <tracewire/plugin.h>

/* The structs as a later release might have them. */
struct later_option {
    struct tw_option option;
    const char *more;
};

struct later_plugin {
    struct tw_plugin plugin;
    const char *more;
};

static int broken_write(void *instance, const struct tw_message *message)
{
    if (tw_message_is(message, TW_CLASS_STREAM, TW_STREAM_END))
        tw_output_printf(tw_sink_output(instance), "%s\n",
                         tw_host_option_string(instance, "second"));
    return 0;
}

static int has_flaw(const char *name)
{
    const char *flaw = getenv("FLAW");

    return flaw && strcmp(flaw, name) == 0;
}

const struct tw_plugin *tw_plugin_entry(uint32_t index)
{
    static struct later_option options[] = {
        {TW_OPTION(INT, "first", "N", "1", ""), "more"},
        {TW_OPTION(STRING, "second", "TEXT", "two", ""), "more"},
    };
    static struct later_plugin later = {
        {TW_PLUGIN_HEAD(SINK), .name = "broken", .options = &options[0].option, .option_count = 2,
         .write = broken_write},
        "more",
    };
    struct tw_plugin *plugin = &later.plugin;

    plugin->size = has_flaw("short") ? offsetof(struct tw_plugin, write) : sizeof(later);
    options[0].option.size = has_flaw("short-option") ? 8 : sizeof(*options);
    if (has_flaw("abi"))
        plugin->abi = TW_ABI_VERSION + 1;
    if (has_flaw("name"))
        plugin->name = "other";
    if (has_flaw("role") || has_flaw("endless"))
        plugin->role = TW_ROLE_PARSER;
    if (has_flaw("no-write"))
        plugin->write = NULL;
    if (has_flaw("filter"))
        plugin->default_filter = "nonsense";
    if (has_flaw("default"))
        options[0].option.default_value = "one";
    if (has_flaw("type"))
        options[1].option.type = 99;
    if (has_flaw("twice"))
        options[1].option.name = "first";
    return has_flaw("endless") || (index == 0 && !has_flaw("empty")) ? plugin : NULL;
}
