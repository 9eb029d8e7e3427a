/* Finds the rows that match a pattern, a slice at a time, so that keys are answered meanwhile. */
#ifndef TUI_SEARCH_H
#define TUI_SEARCH_H

#include "model/store.h"

/*
 * A literal query also matches as an expression if it is one and compares something. One that is
 * "#" and a number finds only the event with that id.
 */
enum search_mode { SEARCH_LITERAL, SEARCH_REGEX, SEARCH_EXPRESSION };

/* All zeros is no search. */
struct search {
    enum search_mode mode;
    bool match_case;
    struct tw_buffer query;
    char problem[288]; /* why the query is no regex or no expression, or "" */
    struct tw_pattern *pattern;
    struct tw_expression *expression;
    bool wants_clock_time; /* the expression has time_ns */
    uint64_t id;
    unsigned parts;     /* a bit for each part that is searched */
    row_number scanned; /* the next row to look at */
    uint64_t undecided; /* rows on which the regex gave up */
    TW_ARRAY(row_number) matches;
    uint32_t start; /* the matches before this one were evicted */
    struct tw_buffer text;
};

void search_finish(struct search *search);

static inline bool search_is_active(const struct search *search)
{
    return search->pattern || search->expression || search->id;
}

/* Starts again with the present query and flags, in those parts. An empty query ends the search. */
void search_restart(struct search *search, unsigned parts);

/* Looks at more rows, for a few milliseconds at most. Returns 0 or -ENOMEM. */
int search_advance(struct search *search, const struct store *store);

/* Whether some rows have not been looked at yet. */
bool search_is_busy(const struct search *search, const struct store *store);

/* How many matches there are up to and including a row, and match number `rank` (0 if none). */
size_t search_rank(const struct search *search, row_number number);
row_number search_match(const struct search *search, size_t rank);

static inline size_t search_count(const struct search *search)
{
    return search->matches.count - search->start;
}

/* Appends markup to `out`, with what matches in it restyled. */
void search_highlight(struct search *search, const struct tw_buffer *markup, struct tw_buffer *out);

#endif
