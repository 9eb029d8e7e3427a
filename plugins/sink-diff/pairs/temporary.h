/* Recognises the random parts of temporary names. */
#ifndef DIFF_TEMPORARY_H
#define DIFF_TEMPORARY_H

#include <tracewire/sdk/exec/exec_tree.h>

/* The templates that a trace gave to mktemp. All zeros is empty; finish with tw_idmap_finish. */
struct templates {
    struct tw_idmap known; /* by the end of the prefix and the number of Xs */
};

/* Learns from an exec, if it is mktemp. Returns 0 or -ENOMEM. */
int templates_learn(struct templates *templates, const struct tw_exec_tree *tree, uint32_t index);

/*
 * `run` is a whole run of letters and digits within `word`. Returns how many of its last bytes are
 * the random part of a temporary name, going by the patterns of common tools and by the templates.
 */
size_t temporary_suffix(const struct templates *templates, const char *word, const char *run,
                        size_t length);

/*
 * For names whose random part has no fixed length or may have an underscore. `name` starts a part
 * of a path. Returns the length of that part, and of its random end in `random`; 0 if it has none.
 */
size_t temporary_name(const char *word, const char *name, size_t *random);

bool temporary_looks_random(const char *text, size_t length);

/* Whether two words differ only in what look like the random parts of names that no pattern has. */
bool temporary_are_alike(const char *a, const char *b);

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool is_letter_or_digit(char c)
{
    return is_digit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

#endif
