/* The flags: the command's own, and those that plugins' options make. */
#ifndef CLI_FLAGS_H
#define CLI_FLAGS_H

#include <tracewire/pipeline.h>
#include <tracewire/sdk/base/array.h>

#include <stdbool.h>

enum flag_id {
    FLAG_SETTING,      /* passed on to the pipeline, where it replaces an earlier value */
    FLAG_SWITCH,       /* the same, with the value true */
    FLAG_ITEM,         /* the same, but it adds to a list */
    FLAG_EXPRESSION,   /* likewise, but a sink's option of the same name comes first */
    FLAG_TRANSFORM,    /* a sink's option of the same name comes first here too */
    FLAG_SINK_SETTING, /* passed on to the sink's host, unless the sink has such an option */
    FLAG_FILTER,
    FLAG_OUTPUT,
    FLAG_INPUT,
    FLAG_PARSER,
    FLAG_BACKEND,
    FLAG_REDACT_SECRETS,
    FLAG_PLUGIN_DIR,
    FLAG_PRINT_PIPELINE,
    FLAG_HELP,
    FLAG_VERSION,
};

struct flag {
    enum flag_id id;
    char letter; /* 0 for none */
    const char *name;
    const char *value_name; /* NULL if it takes no value */
    const char *setting;
    const char *help;
};

/* It ends with a row that has no name. */
extern const struct flag own_flags[];

/* Every role, and its name. */
#define FOR_EACH_ROLE(role)                                                                        \
    for (uint32_t role = TW_ROLE_BACKEND; (role) <= TW_ROLE_TRANSFORM; (role)++)
const char *role_word(uint32_t role);

/* The command's own flag that a word is, or NULL. `value` is what is attached to it, or NULL. */
const struct flag *flag_find(const char *word, const char **value);

/* A word that is a plugin's option: --KEY, --NAME.KEY or --ROLE-NAME.KEY, and each with no-KEY. */
struct option_flag {
    const struct tw_option *option;
    char key[128];     /* as tw_pipeline_set_option takes it */
    const char *value; /* what is attached, or NULL */
};

bool option_flag_find(const struct tw_plugin *plugin, const char *word, struct option_flag *flag);

/* Whether the next word is its value. */
bool option_flag_needs_value(const struct option_flag *flag);

#endif
