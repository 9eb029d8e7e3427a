/* The command line, split into its parts. */
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include "flags.h"

struct arguments {
    const char *verb; /* the first word, if it is no flag */
    char **words;     /* the rest, up to -- */
    int count;
    char **command; /* after --; NULL if there is no -- */
    const struct tw_plugin
        *sink; /* once known, so that its options' values are not taken for flags */
};

void arguments_split(struct arguments *arguments, int argc, char **argv);

/* Removes a flag and the word after it, and returns that word; NULL if either is missing. */
const char *arguments_take(struct arguments *arguments, const char *flag);

/* One word, with its value if it is one of the command's own flags. */
struct argument {
    const char *word;
    const struct flag *flag; /* NULL for any other word */
    const char *value;       /* NULL if it is missing */
};

/* Reads the word at `index`, and moves past it and the value of an own flag. False at the end. */
bool arguments_next(const struct arguments *arguments, int *index, struct argument *argument);

/* Finds the next use of an own flag, from `index` on. */
bool arguments_find(const struct arguments *arguments, enum flag_id id, int *index,
                    const char **value);

bool arguments_have(const struct arguments *arguments, enum flag_id id);

/* The value of a flag's last use, or NULL. */
const char *arguments_value(const struct arguments *arguments, enum flag_id id);

/* The backend that --backend names, or else the usual one for that sink. */
const char *arguments_backend(const struct arguments *arguments, const struct tw_plugin *sink);

#endif
