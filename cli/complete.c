#include "complete.h"

#include "assemble.h"
#include "help_row.h"

#include <stdio.h>
#include <string.h>

#define MAX_PLUGINS 64

struct completion {
    struct tw_pipeline *pipeline;
    struct arguments arguments; /* before the word */
    const char *word;
    const struct tw_plugin *plugins[MAX_PLUGINS]; /* whose options apply */
    size_t count;
};

/* Offers the text after the first `kept` bytes of the word. */
static void offer(const struct completion *completion, size_t kept, const char *text, size_t length,
                  const char *help)
{
    size_t typed = strlen(completion->word + kept);

    if (typed <= length && strncmp(completion->word + kept, text, typed) == 0)
        printf("%.*s%.*s\t%s\n", (int)kept, completion->word, (int)length, text, help);
}

static void offer_word(const struct completion *completion, const char *text, const char *help)
{
    offer(completion, 0, text, strlen(text), help);
}

static void offer_choices(const struct completion *completion, size_t kept, const char *choices)
{
    for (size_t length; *choices; choices += length + (choices[length] == '|')) {
        length = strcspn(choices, "|");
        offer(completion, kept, choices, length, "");
    }
}

static void offer_plugins(const struct completion *completion, size_t kept, uint32_t role)
{
    const char *name;

    for (size_t i = 0; (name = tw_pipeline_plugin_name(completion->pipeline, role, i)); i++) {
        const struct tw_plugin *plugin = tw_pipeline_find_plugin(completion->pipeline, role, name);

        if (plugin)
            offer(completion, kept, name, strlen(name), plugin->summary);
    }
}

static void offer_value(const struct completion *completion, size_t kept, const char *value_name)
{
    const char *comma = strrchr(completion->word, ',');

    if (!value_name)
        return;
    if (strcmp(value_name, "KINDS") == 0)
        offer_choices(completion, comma ? (size_t)(comma + 1 - completion->word) : kept,
                      "info|warning|error|new-child|exec|tracee-spawn|tracee-exit|file|network|"
                      "stderr|stdout|waiting|trace-event|all");
    else if (strchr(value_name, '|'))
        offer_choices(completion, kept, value_name);
    else if (strcmp(value_name, "PATH") == 0 || strcmp(value_name, "FILE") == 0)
        puts(":files");
    else if (strcmp(value_name, "DIR") == 0)
        puts(":dirs");
    else if (strcmp(value_name, "USER") == 0)
        puts(":users");
}

/* Offers the values of a flag, if it takes one. */
static bool offer_flag_value(const struct completion *completion, const char *word, size_t kept)
{
    const char *value;
    const struct flag *flag = flag_find(word, &value);
    struct option_flag option;

    if (flag && flag->value_name && (kept || !value)) {
        if (flag->id == FLAG_BACKEND || flag->id == FLAG_PARSER)
            offer_plugins(completion, kept,
                          flag->id == FLAG_PARSER ? TW_ROLE_PARSER : TW_ROLE_BACKEND);
        else if (flag->id == FLAG_TRANSFORM)
            offer_plugins(completion, kept, TW_ROLE_TRANSFORM);
        else
            offer_value(completion, kept, flag->value_name);
        return true;
    }
    for (size_t i = 0; i < completion->count; i++) {
        if (option_flag_find(completion->plugins[i], word, &option) &&
            (kept || option_flag_needs_value(&option))) {
            offer_value(completion, kept, option.option->value_name);
            return true;
        }
    }
    return false;
}

static void offer_flags(const struct completion *completion)
{
    char text[256];

    for (size_t i = 0; i < completion->count; i++) {
        for (size_t j = 0; j < completion->plugins[i]->option_count; j++) {
            const struct tw_option *option = &completion->plugins[i]->options[j];

            help_row_spell_option(option, text, sizeof(text));
            if (completion->plugins[i]->role == TW_ROLE_TRANSFORM)
                snprintf(text, sizeof(text), "--%s.%s", completion->plugins[i]->name, option->name);
            offer(completion, 0, text, strcspn(text, " "), option->help);
        }
    }
    for (const struct flag *flag = own_flags; flag->name; flag++) {
        snprintf(text, sizeof(text), "--%s", flag->name);
        offer_word(completion, text, flag->help);
    }
}

static void gather_plugins(struct completion *completion)
{
    const struct arguments *arguments = &completion->arguments;
    const char *backend = arguments_value(arguments, FLAG_BACKEND), *name;
    const char *sink = arguments->verb ? arguments->verb : DEFAULT_SINK;
    bool reads = arguments_have(arguments, FLAG_INPUT);

    completion->plugins[0] = tw_pipeline_find_plugin(completion->pipeline, TW_ROLE_SINK, sink);
    if (!completion->plugins[0])
        return;
    completion->count = 1;
    for (int index = 0; completion->count < MAX_PLUGINS &&
                        arguments_find(arguments, FLAG_TRANSFORM, &index, &name);) {
        completion->plugins[completion->count] =
            tw_pipeline_find_plugin(completion->pipeline, TW_ROLE_TRANSFORM, name);
        completion->count += completion->plugins[completion->count] != NULL;
    }
    for (uint32_t role = TW_ROLE_BACKEND; role <= TW_ROLE_PARSER; role++) {
        if (role == TW_ROLE_PARSER ? !reads : reads && !backend)
            continue;
        for (size_t i = 0; (name = tw_pipeline_plugin_name(completion->pipeline, role, i)); i++) {
            const struct tw_plugin *plugin =
                tw_pipeline_find_plugin(completion->pipeline, role, name);

            if (plugin && completion->count < MAX_PLUGINS &&
                (role == TW_ROLE_PARSER || (plugin->flags & TW_SOURCE_COMPANION) ||
                 strcmp(name, arguments_backend(arguments, completion->plugins[0])) == 0))
                completion->plugins[completion->count++] = plugin;
        }
    }
}

static void offer_operands(const struct completion *completion, bool is_first)
{
    const char *verb = completion->arguments.verb ? completion->arguments.verb : "";

    if (is_first) {
        offer_plugins(completion, 0, TW_ROLE_SINK);
        offer_word(completion, "run", "Run a pipeline file.");
        offer_word(completion, "check", "Validate a pipeline file.");
        offer_word(completion, "plugins", "List the plugins, or one's options.");
    } else if (strcmp(verb, "plugins") == 0) {
        FOR_EACH_ROLE (role)
            offer_plugins(completion, 0, role);
    } else if (strcmp(verb, "run") == 0 || strcmp(verb, "check") == 0) {
        puts(":files");
    } else {
        offer_flags(completion);
    }
}

static void offer_plugins_flags(const struct completion *completion)
{
    offer_word(completion, "--test", "Put a plugin to the test.");
    offer_word(completion, "--schema", "Print a JSON Schema of pipeline files.");
}

void complete_print(struct tw_pipeline *pipeline, int count, char **words)
{
    struct completion completion = {.pipeline = pipeline, .word = count > 1 ? words[--count] : ""};
    const char *equals = strchr(completion.word, '='), *folder;

    words[count] = NULL;
    arguments_split(&completion.arguments, count, words);
    if (completion.arguments.command) {
        puts(":command");
        return;
    }
    for (int index = 0; arguments_find(&completion.arguments, FLAG_PLUGIN_DIR, &index, &folder);)
        tw_pipeline_add_plugin_dir(pipeline, folder);
    gather_plugins(&completion);
    if (count > 1 && offer_flag_value(&completion, words[count - 1], 0))
        return;
    if (completion.word[0] != '-')
        offer_operands(&completion, count == 1);
    else if (equals)
        offer_flag_value(&completion, completion.word, equals + 1 - completion.word);
    else if (completion.arguments.verb && strcmp(completion.arguments.verb, "plugins") == 0)
        offer_plugins_flags(&completion);
    else
        offer_flags(&completion);
}
