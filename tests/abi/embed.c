/* A program that embeds the library, as one written against the first release would. */
#include <tracewire/pipeline.h>

#include <stdio.h>

static int print_exec(void *host, const struct tw_message *message)
{
    const char *filename;

    if (!tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_EXEC) ||
        tw_value_bytes(tw_message_get(message, TW_FIELD_FILENAME), &filename, NULL) != TW_OK)
        return 0;
    return tw_output_printf(tw_sink_output(host), "%s%s\n", tw_host_option_string(host, "prefix"),
                            filename);
}

static const struct tw_option options[] = {
    TW_OPTION(STRING, "prefix", "TEXT", "", "What each line starts with."),
};

static const struct tw_plugin names = {
    TW_PLUGIN_HEAD(SINK), .name = "names",   .summary = "Prints each program.",
    .options = options,   .option_count = 1, .write = print_exec,
};

static int assemble(struct tw_pipeline *pipeline, char **command)
{
    struct tw_host *sink;

    if (tw_pipeline_add_builtin(pipeline, &names) < 0 ||
        !tw_pipeline_add(pipeline, TW_ROLE_BACKEND, "ptrace", NULL) ||
        !(sink = tw_pipeline_add(pipeline, TW_ROLE_SINK, "names", "-")) ||
        tw_pipeline_set_option(sink, "prefix", "ran ") < 0 ||
        tw_pipeline_set(pipeline, "filter.only", TW_EVENT_EXEC) < 0)
        return -1;
    return tw_pipeline_set_command(pipeline, (const char *const *)command);
}

int main(int argc, char **argv)
{
    struct tw_pipeline *pipeline = argc > 1 ? tw_pipeline_create() : NULL;
    int status = TW_EXIT_FAILURE;

    if (!pipeline)
        return status;
    if (assemble(pipeline, argv + 1) < 0)
        fprintf(stderr, "%s\n", tw_pipeline_error(pipeline));
    else
        status = tw_pipeline_run(pipeline);
    tw_pipeline_destroy(pipeline);
    return status;
}
