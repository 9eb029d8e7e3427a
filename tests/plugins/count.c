/* A sink that counts how often each program was run, written against ABI 1 without the SDK. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <tracewire/plugin.h>

struct program {
    char name[48];
    long runs;
};

struct counter {
    struct tw_host *host;
    struct program *programs; /* the most frequent first */
    size_t count;
};

static int count_create(struct tw_host *host, void **instance)
{
    struct counter *counter = *instance = calloc(1, sizeof(*counter));

    if (!counter)
        return -ENOMEM;
    counter->host = host;
    return 0;
}

static void count_destroy(void *instance)
{
    free(((struct counter *)instance)->programs);
    free(instance);
}

static int count_write(void *instance, const struct tw_message *message)
{
    struct counter *counter = instance;
    struct program program = {"", 0}, *programs = counter->programs;
    const char *path = "(unknown)";
    int64_t result;
    size_t i;

    if (!tw_message_is(message, TW_CLASS_EVENT, TW_EVENT_EXEC) ||
        tw_value_int(tw_message_get(message, TW_FIELD_RESULT), &result) != TW_OK || result != 0)
        return 0;
    if (tw_value_state(tw_message_get(message, TW_FIELD_FILENAME)) == TW_OK)
        tw_value_bytes(tw_message_get(message, TW_FIELD_FILENAME), &path, NULL);
    path = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    for (i = 0; path[i] && i + 1 < sizeof(program.name); i++) /* traced text may hold any byte */
        program.name[i] = path[i] >= ' ' && path[i] <= '~' ? path[i] : '?';

    for (i = 0; i < counter->count && strcmp(programs[i].name, program.name) != 0;)
        i++;
    if (i < counter->count)
        program = programs[i];
    else if ((programs = realloc(programs, (i + 1) * sizeof(program))))
        *counter = (struct counter){counter->host, programs, i + 1};
    else
        return -ENOMEM;
    for (program.runs++; i > 0 && programs[i - 1].runs < program.runs; i--)
        programs[i] = programs[i - 1];
    programs[i] = program;
    return 0;
}

static int count_finish(void *instance)
{
    const struct counter *counter = instance;
    int64_t top = tw_host_option_int(counter->host, "top");

    for (size_t i = 0; i < counter->count && (int64_t)i < top; i++)
        tw_output_printf(tw_sink_output(counter->host), "%7ld  %s\n", counter->programs[i].runs,
                         counter->programs[i].name);
    return 0;
}

const struct tw_plugin *tw_plugin_entry(uint32_t index)
{
    static const struct tw_option options[] = {TW_OPTION(INT, "top", "N", "10", "List this many.")};
    static const struct tw_plugin plugin = {
        TW_PLUGIN_HEAD(SINK),
        .name = "count",
        .summary = "Count how often each program was run.",
        .options = options,
        .option_count = 1,
        .create = count_create,
        .destroy = count_destroy,
        .write = count_write,
        .finish = count_finish,
    };

    return index == 0 ? &plugin : NULL;
}
