#include "assemble.h"

#include "repeats.h"
#include "sample_source.h"
#include "usage_error.h"

#include <stdio.h>
#include <string.h>

#define MAX_HOSTS 257

struct assembly {
    struct tw_pipeline *pipeline;
    const struct arguments *arguments;
    struct tw_host *hosts[MAX_HOSTS]; /* the sink, the sources, and then the transforms */
    size_t count;
    struct repeats repeats;
};

static int add_host(struct assembly *assembly, uint32_t role, const char *name, const char *path)
{
    if (assembly->count == MAX_HOSTS)
        return usage_error("more than %d sources", MAX_HOSTS - 1);
    assembly->hosts[assembly->count] = tw_pipeline_add(assembly->pipeline, role, name, path);
    return assembly->hosts[assembly->count++] ? 0 : pipeline_error(assembly->pipeline);
}

static int add_inputs(struct assembly *assembly)
{
    const struct arguments *arguments = assembly->arguments;
    const char *parser = arguments_value(arguments, FLAG_PARSER), *input;
    int status = 0;

    if (parser && !arguments_have(arguments, FLAG_INPUT))
        return usage_error("--parser needs an input: give -i PATH");
    for (int index = 0; !status && arguments_find(arguments, FLAG_INPUT, &index, &input);)
        status = add_host(assembly, TW_ROLE_PARSER, parser, input);
    return status;
}

static int add_transforms(struct assembly *assembly)
{
    const char *name;
    int status = 0;

    for (int index = 0;
         !status && arguments_find(assembly->arguments, FLAG_TRANSFORM, &index, &name);)
        status = add_host(assembly, TW_ROLE_TRANSFORM, name, NULL);
    return status;
}

static int add_hosts(struct assembly *assembly)
{
    const struct arguments *arguments = assembly->arguments;
    const char *backend = arguments_value(arguments, FLAG_BACKEND);
    int status = add_host(assembly, TW_ROLE_SINK, arguments->sink->name,
                          arguments_value(arguments, FLAG_OUTPUT));

    if (!status && (backend || arguments->command))
        status = add_host(assembly, TW_ROLE_BACKEND, arguments_backend(arguments, arguments->sink),
                          NULL);
    return status ? status : add_inputs(assembly);
}

static int apply_own_flag(struct assembly *assembly, const struct argument *argument)
{
    struct tw_pipeline *pipeline = assembly->pipeline;
    const struct flag *flag = argument->flag;
    int result = 0;

    if (!flag->value_name != !argument->value)
        return flag->value_name
                   ? usage_error("%s needs a value: %s", argument->word, flag->value_name)
                   : usage_error("--%s takes no value", flag->name);
    repeats_note_flag(&assembly->repeats, flag, argument->value);
    if (flag->id == FLAG_SINK_SETTING)
        result = tw_pipeline_set_sink(assembly->hosts[0], flag->setting, argument->value);
    else if (flag->setting)
        result =
            tw_pipeline_set(pipeline, flag->setting, argument->value ? argument->value : "true");
    else if (flag->id == FLAG_REDACT_SECRETS)
        result = tw_pipeline_set(pipeline, "redact", "@secrets");
    return result < 0 ? pipeline_error(pipeline) : 0;
}

/* The first installed source plugin that has the option. This loads them all, so it comes last. */
static const struct tw_plugin *find_owner(struct tw_pipeline *pipeline, const char *word,
                                          uint32_t required_flags)
{
    for (uint32_t role = TW_ROLE_BACKEND; role <= TW_ROLE_PARSER; role++) {
        const char *name;

        for (size_t i = 0; (name = tw_pipeline_plugin_name(pipeline, role, i)); i++) {
            const struct tw_plugin *plugin = tw_pipeline_find_plugin(pipeline, role, name);
            struct option_flag flag;

            if (plugin && (plugin->flags & required_flags) == required_flags &&
                option_flag_find(plugin, word, &flag))
                return plugin;
        }
    }
    return NULL;
}

static bool is_in_use(const struct assembly *assembly, const char *name)
{
    for (size_t i = 0; i < assembly->count; i++) {
        if (strcmp(tw_host_plugin(assembly->hosts[i])->name, name) == 0)
            return true;
    }
    return false;
}

static int explain_unknown_flag(struct assembly *assembly, const char *word)
{
    const struct tw_plugin *owner = find_owner(assembly->pipeline, word, 0);
    int length = (int)strcspn(word, "=");
    const char *names[512] = {0}, *nearest;
    size_t count = 0;
    char name[128];

    snprintf(name, sizeof(name), "%.*s", (int)strcspn(word + 2, ".="), word + 2);
    if (word[1] == '-' && word[2 + strlen(name)] == '.' && !is_in_use(assembly, name) &&
        tw_pipeline_find_plugin(assembly->pipeline, TW_ROLE_TRANSFORM, name))
        return usage_error("%.*s is for a transform that is not in use; give --transform %s",
                           length, word, name);
    if (owner)
        return usage_error("%.*s is an option of the %s %s, which is not in use; give %s%s", length,
                           word, owner->name, role_word(owner->role),
                           owner->role == TW_ROLE_BACKEND ? "--backend " : "-i PATH",
                           owner->role == TW_ROLE_BACKEND ? owner->name : "");
    for (const struct flag *flag = own_flags; flag->name; flag++)
        names[count++] = flag->name;
    for (size_t i = 0; i < assembly->count; i++) {
        const struct tw_plugin *plugin = tw_host_plugin(assembly->hosts[i]);

        for (size_t j = 0; j < plugin->option_count && count + 1 < TW_COUNT_OF(names); j++)
            names[count++] = plugin->options[j].name;
    }
    snprintf(name, sizeof(name), "%.*s", length, word);
    nearest = tw_nearest_name(name + strspn(name, "-"), names);
    if (nearest)
        return usage_error("unknown option '%s'; did you mean '--%s'?", name, nearest);
    return usage_error("unknown option '%s'; see 'tracewire %s --help'", name,
                       assembly->arguments->sink->name);
}

static const struct tw_plugin *plugin_with_flag(const struct assembly *assembly, const char *word)
{
    struct option_flag flag;

    for (size_t i = 0; i < assembly->count; i++) {
        if (option_flag_find(tw_host_plugin(assembly->hosts[i]), word, &flag))
            return tw_host_plugin(assembly->hosts[i]);
    }
    return NULL;
}

/* Gives the option to the first plugin that has it, in each of that plugin's instances. */
static int apply_plugin_flag(struct assembly *assembly, const char *word, int *index)
{
    const struct tw_plugin *plugin = plugin_with_flag(assembly, word);
    struct option_flag flag;

    if (!plugin) {
        plugin = find_owner(assembly->pipeline, word, TW_SOURCE_COMPANION);
        if (!plugin)
            return explain_unknown_flag(assembly, word);
        if (add_host(assembly, plugin->role, plugin->name, NULL))
            return TW_EXIT_FAILURE;
    }
    option_flag_find(plugin, word, &flag);
    if (option_flag_needs_value(&flag)) {
        if (*index == assembly->arguments->count)
            return usage_error("%s needs a value", word);
        flag.value = assembly->arguments->words[(*index)++];
    }
    repeats_note_option(&assembly->repeats, &flag);
    for (size_t i = 0; i < assembly->count; i++) {
        if (tw_host_plugin(assembly->hosts[i]) == plugin &&
            tw_pipeline_set_option(assembly->hosts[i], flag.key, flag.value ? flag.value : "true") <
                0)
            return pipeline_error(assembly->pipeline);
    }
    return 0;
}

static int apply_command(struct tw_pipeline *pipeline, const struct arguments *arguments)
{
    if (!arguments->command)
        return 0;
    if (!*arguments->command)
        return usage_error("the command is missing after --");
    if (tw_pipeline_set_command(pipeline, (const char *const *)arguments->command) < 0)
        return pipeline_error(pipeline);
    return 0;
}

static bool is_flag(const char *word)
{
    return word[0] == '-' && word[1];
}

static int apply_flags(struct assembly *assembly)
{
    struct argument argument;
    int status = 0;

    for (int index = 0; !status && arguments_next(assembly->arguments, &index, &argument);) {
        if (argument.flag)
            status = apply_own_flag(assembly, &argument);
        else if (is_flag(argument.word))
            status = apply_plugin_flag(assembly, argument.word, &index);
        else
            status = usage_error("unexpected '%s'; a command goes after --, and a file after -i",
                                 argument.word);
    }
    TW_ARRAY_FINISH(&assembly->repeats.uses);
    return status;
}

int assemble_from_flags(struct tw_pipeline *pipeline, const struct arguments *arguments)
{
    struct assembly assembly = {.pipeline = pipeline, .arguments = arguments};
    size_t transforms;

    if (add_hosts(&assembly))
        return TW_EXIT_FAILURE;
    transforms = assembly.count;
    if (add_transforms(&assembly))
        return TW_EXIT_FAILURE;
    transforms = assembly.count - transforms;
    if (apply_flags(&assembly))
        return TW_EXIT_FAILURE;
    if (assembly.count == 1 + transforms)
        return usage_error("nothing to trace: give a command after --, or a file with -i");
    return apply_command(pipeline, arguments);
}

int assemble_for_test(struct tw_pipeline *pipeline, const struct arguments *arguments,
                      const struct tw_plugin *tested, const char *input)
{
    struct assembly assembly = {.pipeline = pipeline, .arguments = arguments};
    const struct tw_plugin *sink = arguments->sink;
    const char *output = arguments_value(arguments, FLAG_OUTPUT);

    /* Samples must not replace a real file, or reach a terminal as binary. */
    if (!output && (sink->default_output || (sink->flags & TW_SINK_BINARY_OUTPUT)))
        output = "/dev/null";
    if (tw_pipeline_add_builtin(pipeline, &sample_source) < 0 ||
        (!arguments_value(arguments, FLAG_FILTER) &&
         tw_pipeline_set(pipeline, "filter.only", "all") < 0))
        return pipeline_error(pipeline);
    if (add_host(&assembly, TW_ROLE_SINK, sink->name, output) ||
        (tested != sink && add_host(&assembly, tested->role, tested->name, input)))
        return TW_EXIT_FAILURE;
    for (int i = 0; i < 2 && tested->role > TW_ROLE_PARSER; i++) {
        if (add_host(&assembly, TW_ROLE_BACKEND, sample_source.name, NULL))
            return TW_EXIT_FAILURE;
    }
    return add_transforms(&assembly) || apply_flags(&assembly) ? TW_EXIT_FAILURE
                                                               : apply_command(pipeline, arguments);
}

/* Whether the flag sets what only the file can. */
static bool is_for_the_file(const struct argument *argument)
{
    return argument->flag
               ? argument->flag->id == FLAG_OUTPUT || argument->flag->id == FLAG_SINK_SETTING ||
                     argument->flag->id == FLAG_BACKEND
               : is_flag(argument->word);
}

/* Whether the word is an option of a transform that the command line adds. */
static bool is_for_a_transform(const struct assembly *assembly, const char *word,
                               struct option_flag *flag)
{
    const char *name;

    for (int index = 0; arguments_find(assembly->arguments, FLAG_TRANSFORM, &index, &name);) {
        const struct tw_plugin *plugin =
            tw_pipeline_find_plugin(assembly->pipeline, TW_ROLE_TRANSFORM, name);

        if (plugin && option_flag_find(plugin, word, flag))
            return true;
    }
    return false;
}

static int load_file(struct assembly *assembly)
{
    const struct arguments *arguments = assembly->arguments;
    struct argument argument;
    struct option_flag option;
    const char *path = NULL;

    for (int index = 0; arguments_next(arguments, &index, &argument);) {
        if (!argument.flag && is_for_a_transform(assembly, argument.word, &option)) {
            index += option_flag_needs_value(&option);
            continue;
        }
        if (is_for_the_file(&argument))
            return usage_error("'%s' is no option of '%s': sources and sinks are set in the file",
                               argument.word, arguments->verb);
        if (!argument.flag && path)
            return usage_error("unexpected '%s'; a command goes after --", argument.word);
        if (!argument.flag)
            path = argument.word;
    }
    if (!path)
        return usage_error("'%s' needs a pipeline file", arguments->verb);
    if (add_inputs(assembly))
        return TW_EXIT_FAILURE;
    if ((assembly->count ? tw_pipeline_load_sinks : tw_pipeline_load)(assembly->pipeline, path) < 0)
        return pipeline_error(assembly->pipeline);
    return add_transforms(assembly);
}

int assemble_from_file(struct tw_pipeline *pipeline, const struct arguments *arguments)
{
    struct assembly assembly = {.pipeline = pipeline, .arguments = arguments};
    struct argument argument;
    int status = load_file(&assembly);

    for (int index = 0; !status && arguments_next(arguments, &index, &argument);) {
        if (argument.flag)
            status = apply_own_flag(&assembly, &argument);
        else if (is_flag(argument.word))
            status = apply_plugin_flag(&assembly, argument.word, &index);
    }
    TW_ARRAY_FINISH(&assembly.repeats.uses);
    return status ? status : apply_command(pipeline, arguments);
}
