/* What the searches for secrets share: the names to hide, and what they have found. */
#ifndef TW_FINDER_H
#define TW_FINDER_H

#include "runtime/redact/known_values.h"
#include "runtime/redact/secret_name.h"
#include "support/strings.h"

/* A value is judged by this much of it, which keeps the work linear in the length of a text. */
#define MAX_JUDGED 512

#define MEMO_SIZE     8192
#define SPECIAL_SLOTS 8192
#define MARKER_BITS   15

struct finder {
    struct strings patterns;   /* globs for names */
    bool finds_usual;          /* the rules apply too */
    struct known_values known; /* gains each secret that is found */

    bool is_unsure; /* the text may be a sentence or source code, which is easily misread */
    TW_ARRAY(struct slice) secrets; /* in any order, and they may overlap */

    uint64_t memo[MEMO_SIZE];             /* the hashes of some texts that need no second look */
    bool marker_starts[1 << MARKER_BITS]; /* by the first bytes of a token, address or phrase */
    bool special_words[SPECIAL_SLOTS];    /* by the hash of a program's name or the like */
};

static inline bool finder_recalls(const struct finder *finder, uint64_t hash)
{
    return finder->memo[hash % MEMO_SIZE] == hash;
}

static inline void finder_memorize(struct finder *finder, uint64_t hash)
{
    finder->memo[hash % MEMO_SIZE] = hash;
}

/* Notes where a secret stands. */
void finder_note(struct finder *finder, struct slice secret);

/* Notes and remembers a secret, without any "Bearer " before it. */
void finder_hide(struct finder *finder, struct slice secret);

/* Whether a pattern matches NAME, or -NAME, -DNAME or --NAME. */
bool finder_has_pattern_for(const struct finder *finder, struct slice name);

/* These ask the patterns, and then the rules. */
enum name_kind finder_name_kind(struct finder *finder, struct slice name);
bool finder_is_secret(struct finder *finder, struct slice name, struct slice value);

void finder_finish(struct finder *finder);

#endif
