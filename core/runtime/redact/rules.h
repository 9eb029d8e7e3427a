/* All that redaction knows of names, tools and issuers. To support another, add a row and a test.
 */
#ifndef TW_REDACT_RULES_H
#define TW_REDACT_RULES_H

#include "runtime/redact/slice.h"

#include <stdint.h>

enum rule_kind {
    /* The words of names, in lower case. */
    RULE_NAME_PART,     /* a secret, also at the end of a longer word, as in PGPASSWORD */
    RULE_NAME_WORD,     /* a secret only as a whole word, since AUTHOR and BYPASS are none */
    RULE_DOUBTFUL_WORD, /* a secret only if the value looks like one */
    RULE_PUBLIC_WORD,   /* makes a doubtful word harmless, as in PUBLIC_KEY */
    RULE_ABOUT_WORD,    /* as the last word, the value only describes a secret: TOKEN_TYPE */
    RULE_AMOUNT_WORD,   /* a number is then no secret: MAX_TOKENS */
    RULE_SWITCH_WORD,   /* as the first word, the flag takes no value: --no-password */
    RULE_DOMAIN_WORD,   /* ends a host's name, under which Bundler keeps that host's login */

    /* Values, in lower case. */
    RULE_SETTING,     /* never a secret */
    RULE_EXTENSION,   /* of a file's name, which is no secret either */
    RULE_PLACEHOLDER, /* a password so common that it is not looked for elsewhere */
    RULE_SCHEME,      /* stands between a header's name and its secret */

    /* What gives a secret away anywhere in a text. */
    RULE_TOKEN,  /* its own prefix, and then `count` or more letters, digits or `bytes` */
    RULE_URL,    /* the rest of an address that starts so, if it has `count` bytes or more */
    RULE_PHRASE, /* the quoted text after it; `bytes` stands for a space in the words */
    RULE_READER, /* a word of a command that reads a secret: what a script echoes into it */

    /* The arguments of `programs`, after one of `subcommands` if there are any. */
    RULE_FLAG,        /* its value, or what follows `bytes` in that; with `count`, only once */
    RULE_JOINED_FLAG, /* the same, but never the next word */
    RULE_OPERAND, /* operand number `count`, or with 0 one after a host; `bytes` as for a flag */
};

struct rule {
    enum rule_kind kind;
    uint8_t count;
    const char *words; /* single spaces separate them */
    const char *programs, *subcommands, *bytes;
};

/* It ends in a rule without words. The rules of one kind stand together, in the order of kinds. */
extern const struct rule redaction_rules[];

/* The first rule of that kind or a later one. */
const struct rule *rules_from(enum rule_kind kind);

/* Whether a rule of that kind has the word, in any case. */
bool rules_have(enum rule_kind kind, struct slice word);

#endif
