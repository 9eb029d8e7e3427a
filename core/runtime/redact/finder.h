/* Finds the secrets in a text by what stands around them: a name, a flag, a header or a URL. */
#ifndef TW_FINDER_H
#define TW_FINDER_H

#include "runtime/redact/known_values.h"
#include "support/strings.h"

struct finder {
    struct strings patterns;   /* globs for names */
    bool finds_usual;          /* the ready-made set of names, flags and forms was asked for */
    struct known_values known; /* gains each secret that is found */
    int error;                 /* -ENOMEM, once a secret could not be remembered */

    /* The same few variables and names come in every exec, so those that hide nothing are noted. */
    struct tw_intern harmless_variables, harmless_names;

    const char *first; /* the start of the first secret in the current text, or NULL */
};

/* What the words of a command line so far say about the next one. All zeros is its start. */
struct command_line {
    struct span previous, before_previous;
    const struct password_flag *password_flag;
    bool has_cargo;
};

/* Each of these moves `first` back to any secret that it finds, and remembers every one. */
void finder_scan_text(struct finder *finder, struct span text);
void finder_scan_variable(struct finder *finder, struct span entry); /* includes its text */
void finder_scan_word(struct finder *finder, struct command_line *line, struct span word);
void finder_scan_member(struct finder *finder, struct span key, struct span value, bool by_glob);

void finder_finish(struct finder *finder);

#endif
