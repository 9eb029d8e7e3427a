#include "arguments.h"

#include <string.h>

void arguments_split(struct arguments *arguments, int argc, char **argv)
{
    *arguments = (struct arguments){.words = argv + (argc > 0)};
    if (argc > 1 && argv[1][0] != '-')
        arguments->verb = *arguments->words++;
    while (arguments->words[arguments->count] &&
           strcmp(arguments->words[arguments->count], "--") != 0)
        arguments->count++;
    if (arguments->words[arguments->count])
        arguments->command = arguments->words + arguments->count + 1;
}

const char *arguments_take(struct arguments *arguments, const char *flag)
{
    for (int i = 0; i + 1 < arguments->count; i++) {
        const char *value = arguments->words[i + 1];

        if (strcmp(arguments->words[i], flag) == 0) {
            arguments->count -= 2;
            memmove(arguments->words + i, arguments->words + i + 2,
                    (arguments->count - i) * sizeof(char *));
            return value;
        }
    }
    return NULL;
}

bool arguments_next(const struct arguments *arguments, int *index, struct argument *argument)
{
    if (*index >= arguments->count)
        return false;
    argument->word = arguments->words[(*index)++];
    argument->flag = flag_find(argument->word, &argument->value);
    if (argument->flag &&
        ((argument->flag->id == FLAG_EXPRESSION || argument->flag->id == FLAG_SINK_SETTING) ||
         argument->flag->id == FLAG_TRANSFORM) &&
        arguments->sink &&
        option_flag_find(arguments->sink, argument->word, &(struct option_flag){0}))
        argument->flag = NULL;
    if (argument->flag && argument->flag->value_name && !argument->value &&
        *index < arguments->count)
        argument->value = arguments->words[(*index)++];
    return true;
}

bool arguments_find(const struct arguments *arguments, enum flag_id id, int *index,
                    const char **value)
{
    struct argument argument;
    struct option_flag option;

    while (arguments_next(arguments, index, &argument)) {
        if (argument.flag && argument.flag->id == id &&
            (argument.value || !argument.flag->value_name)) {
            *value = argument.value;
            return true;
        }
        if (!argument.flag && arguments->sink &&
            option_flag_find(arguments->sink, argument.word, &option))
            *index += option_flag_needs_value(&option);
    }
    return false;
}

bool arguments_have(const struct arguments *arguments, enum flag_id id)
{
    const char *value;
    int index = 0;

    return arguments_find(arguments, id, &index, &value);
}

const char *arguments_value(const struct arguments *arguments, enum flag_id id)
{
    const char *last = NULL, *value;

    for (int index = 0; arguments_find(arguments, id, &index, &value);)
        last = value;
    return last;
}

const char *arguments_backend(const struct arguments *arguments, const struct tw_plugin *sink)
{
    const char *named = arguments_value(arguments, FLAG_BACKEND);

    if (named)
        return named;
    return sink && sink->default_backend ? sink->default_backend : "ptrace";
}
