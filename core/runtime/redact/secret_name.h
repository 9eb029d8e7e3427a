/* Tells API_TOKEN=abc, which holds a secret, from MAX_TOKEN_LEN=64, which only speaks of one. */
#ifndef TW_SECRET_NAME_H
#define TW_SECRET_NAME_H

#include "runtime/redact/slice.h"

/* Only the last this many bytes of a name count. */
#define MAX_NAME 255

enum name_kind {
    NAME_HARMLESS,
    NAME_DOUBTFUL, /* STRIPE_KEY: the value decides */
    NAME_MENTIONS, /* TOKEN_GITHUB, or TOKEN_EOF */
    NAME_SECRET,   /* GITHUB_TOKEN */
};

/* Judges a variable, flag, header or key. */
enum name_kind name_kind(struct slice name);

/* Whether that name and value probably are a secret. */
bool name_holds_secret(struct slice name, struct slice value);

/* Whether a flag, such as --no-password or --password-stdin, takes no value. */
bool name_is_switch(struct slice name);

bool name_is_host(struct slice name);

#endif
