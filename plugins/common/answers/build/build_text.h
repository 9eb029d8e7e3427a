/* The text of the build files that one run of make or ninja read, for what no graph can tell. */
#ifndef ANSWERS_BUILD_TEXT_H
#define ANSWERS_BUILD_TEXT_H

#include <tracewire/sdk/base/buffer.h>
#include <tracewire/sdk/base/intern.h>

enum generator { GENERATOR_NONE, GENERATOR_CMAKE, GENERATOR_MESON, GENERATOR_AUTOMAKE };

/* All zeros is empty. */
struct build_text {
    struct tw_intern words; /* outside recipes and comments: names of variables and of files */
    struct tw_intern globs; /* the last parts of what $(wildcard) or $(shell) may look for */
    enum generator generator;
    bool has_shell; /* reading it may run a command */
    bool has_pool;  /* ninja runs some of its jobs one at a time */
    bool failed;
};

void build_text_finish(struct build_text *text);

/* A file that cannot be read adds nothing. */
void build_text_add_file(struct build_text *text, const char *path, bool is_make);

static inline bool build_text_mentions(const struct build_text *text, const char *word,
                                       size_t length)
{
    return tw_intern_find(&text->words, word, length) != 0;
}

/* Whether a wildcard may find the file with that absolute path. */
bool build_text_may_glob(const struct build_text *text, const char *path);

#endif
