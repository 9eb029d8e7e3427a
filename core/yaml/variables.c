#include "yaml/variables.h"

#include <errno.h>
#include <stdlib.h>

#define MAX_DEPTH  8
#define MAX_LENGTH (1 << 20)
#define NAME_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

struct expansion {
    const char *at;
    struct error *error;
    int depth; /* of defaults */
};

/* In both of these, `out` is NULL inside a default that is not used. */
static int expand_text(struct expansion *expansion, struct tw_buffer *out);

static int expand_variable(struct expansion *expansion, struct tw_buffer *out)
{
    const char *start = expansion->at, *value;
    size_t length = strspn(start + 2, NAME_BYTES);
    bool has_default = strncmp(start + 2 + length, ":-", 2) == 0;
    char *name = strndup(start + 2, length);
    int result = 0;

    if (!name)
        return error_no_memory(expansion->error);
    value = getenv(name);
    free(name);
    expansion->at += 2 + length;
    if (has_default) {
        expansion->at += 2;
        if (++expansion->depth > MAX_DEPTH)
            return error_set(expansion->error, -EINVAL, "defaults are nested more than %d deep",
                             MAX_DEPTH);
        result = expand_text(expansion, value && *value ? NULL : out);
        expansion->depth--;
    }
    if (!result && (!length || *expansion->at++ != '}'))
        return error_set(expansion->error, -EINVAL,
                         "'%.40s' is neither ${NAME} nor ${NAME:-default}; $${ gives a plain ${",
                         start);
    if (out && !value && !has_default)
        return error_set(expansion->error, -EINVAL,
                         "the variable %.*s is not set; set it, or write ${%.*s:-default}",
                         (int)length, start + 2, (int)length, start + 2);
    if (out && value)
        tw_buffer_add_string(out, value);
    return result;
}

/* Stops at the end, or at the brace that closes a default. */
static int expand_text(struct expansion *expansion, struct tw_buffer *out)
{
    int result = 0;

    while (!result && *expansion->at && (*expansion->at != '}' || !expansion->depth)) {
        bool is_escape = strncmp(expansion->at, "$${", 3) == 0;

        if (out && out->length > MAX_LENGTH)
            return error_set(expansion->error, -EINVAL,
                             "with its variables, this value is over the limit of 1 MiB");
        if (strncmp(expansion->at, "${", 2) == 0) {
            result = expand_variable(expansion, out);
            continue;
        }
        if (out)
            tw_buffer_add(out, expansion->at + is_escape, is_escape ? 2 : 1);
        expansion->at += is_escape ? 3 : 1;
    }
    return result;
}

int variables_expand(struct tw_buffer *out, const char *text, struct error *error)
{
    return expand_text(&(struct expansion){.at = text, .error = error}, out);
}
