/* A backend and a parser with the faults that `plugins --test` should find. */
#include <signal.h>
#include <string.h>

#include <tracewire/plugin.h>

static const struct tw_option options[] = {
    TW_OPTION(CHOICE, "fault", "type|pid|argv", "type", "What to get wrong."),
};

static int backend_run(void *instance)
{
    const char *fault = tw_host_option_string(instance, "fault");
    struct tw_builder *builder = tw_builder_create();

    tw_build_begin(builder, TW_CLASS_EVENT, TW_EVENT_EXEC);
    if (strcmp(fault, "pid") != 0)
        tw_build_pid(builder, tw_source_command_pid(instance));
    if (strcmp(fault, "type") == 0)
        tw_build_string(builder, TW_FIELD_ARGV, "sh -c");
    tw_source_send(instance, tw_build_finish(builder));
    tw_builder_destroy(builder);
    tw_source_flush(instance);
    return 0;
}

/* It dies of an input that does not end in a newline. */
static int parser_run(void *instance)
{
    const char *data;
    int64_t length = tw_input_peek(tw_source_input(instance), 4096, &data);

    return length > 0 && data[length - 1] != '\n' ? raise(SIGKILL) : 0;
}

const struct tw_plugin *tw_plugin_entry(uint32_t index)
{
    static const struct tw_plugin plugins[] = {
        {TW_PLUGIN_HEAD(BACKEND), .name = "faulty", .options = options, .option_count = 1,
         .run = backend_run},
        {TW_PLUGIN_HEAD(PARSER), .name = "faulty", .run = parser_run},
    };

    return index < 2 ? &plugins[index] : NULL;
}
