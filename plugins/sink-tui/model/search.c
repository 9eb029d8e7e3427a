/* PCRE2 serves literal searches too: its compiled code outruns regexec and strcasestr alike. */
#include "model/search.h"

#include <tracewire/sdk/base/clock.h>

#include <ctype.h>
#include <stdio.h>

#define PCRE2_CODE_UNIT_WIDTH 8

#include <errno.h>
#include <pcre2.h>
#include <stdlib.h>
#include <string.h>

#include "screen/markup.h"

#define SLICE_NS        (8 * TW_MILLISECOND)
#define BYTES_PER_CHECK 16384  /* between looks at the clock */
#define BACKTRACK_LIMIT 500000 /* so that no row takes more than some milliseconds */
#define HIGHLIGHT_LIMIT 256

struct pattern {
    pcre2_code *code;
    pcre2_match_data *data;
    pcre2_match_context *context;
};

static void drop_query(struct search *search)
{
    tw_expression_destroy(search->expression);
    search->expression = NULL;
    search->id = 0;
    if (!search->pattern)
        return;
    pcre2_match_context_free(search->pattern->context);
    pcre2_match_data_free(search->pattern->data);
    pcre2_code_free(search->pattern->code);
    free(search->pattern);
    search->pattern = NULL;
}

void search_finish(struct search *search)
{
    drop_query(search);
    tw_buffer_finish(&search->query);
    tw_buffer_finish(&search->text);
    TW_ARRAY_FINISH(&search->matches);
}

/* Returns 0 or PCRE2's error. */
static int compile(struct search *search)
{
    bool is_regex = search->mode == SEARCH_REGEX;
    uint32_t flags = PCRE2_UTF | (is_regex ? PCRE2_MULTILINE : PCRE2_LITERAL) |
                     (search->match_case ? 0 : PCRE2_CASELESS);
    struct pattern *pattern = search->pattern = calloc(1, sizeof(*pattern));
    PCRE2_SIZE offset;
    int error;

    if (!pattern)
        return PCRE2_ERROR_NOMEMORY;
    pattern->code =
        pcre2_compile((PCRE2_SPTR)search->query.data, search->query.length,
                      flags | (is_regex ? PCRE2_NEVER_BACKSLASH_C : 0), &error, &offset, NULL);
    if (!pattern->code)
        return error;
    /* Where executable memory is refused, the interpreter does the same work. */
    pcre2_jit_compile(pattern->code, PCRE2_JIT_COMPLETE);
    pattern->data = pcre2_match_data_create(1, NULL);
    pattern->context = pcre2_match_context_create(NULL);
    if (!pattern->data || !pattern->context)
        return PCRE2_ERROR_NOMEMORY;
    return pcre2_set_match_limit(pattern->context, BACKTRACK_LIMIT);
}

static bool has_word(const char *text, const char *word)
{
    for (const char *at = text; (at = strstr(at, word)); at++) {
        char after = at[strlen(word)];

        if ((at == text || strchr(" !(&|", at[-1])) && !isalnum((unsigned char)after) &&
            after != '_')
            return true;
    }
    return false;
}

/* A rebuilt message has one time, so it can answer for `time` or for `time_ns`, but not for both.
 */
static void compile_expression(struct search *search, const char *query)
{
    struct tw_syntax_error error;

    search->wants_clock_time = has_word(query, "time_ns");
    if (search->wants_clock_time && has_word(query, "time")) {
        snprintf(search->problem, sizeof(search->problem), "use time or time_ns, not both");
        return;
    }
    search->expression = tw_expression_create(query, &error);
    if (!search->expression && search->mode == SEARCH_EXPRESSION)
        snprintf(search->problem, sizeof(search->problem), "at %u: %s", error.offset + 1,
                 error.message);
}

void search_restart(struct search *search, unsigned parts)
{
    const char *query = tw_buffer_string(&search->query);
    int error;

    drop_query(search);
    search->parts = parts;
    search->scanned = search->undecided = search->start = search->matches.count = 0;
    search->problem[0] = '\0';
    if (query[0] == '#' && query[1 + strspn(query + 1, "0123456789")] == '\0')
        search->id = strtoull(query + 1, NULL, 10);
    if (!*query || search->id)
        return;
    if (search->mode == SEARCH_EXPRESSION ||
        (search->mode == SEARCH_LITERAL && strpbrk(query, "=<>~")))
        compile_expression(search, query);
    error = search->mode == SEARCH_EXPRESSION ? 0 : compile(search);
    if (error) {
        pcre2_get_error_message(error, (PCRE2_UCHAR *)search->problem, sizeof(search->problem));
        drop_query(search);
    }
}

/* Matches search->text, which is valid UTF-8 since it was escaped. Not negative for a match. */
static int match_text(const struct search *search, size_t from, uint32_t flags)
{
    const struct pattern *pattern = search->pattern;

    if (!pattern || !search->text.length || search->text.failed)
        return PCRE2_ERROR_NOMATCH;
    return pcre2_match(pattern->code, (PCRE2_SPTR)search->text.data, search->text.length, from,
                       flags | PCRE2_NO_UTF_CHECK, pattern->data, pattern->context);
}

/* The pid and each part get a line, so that ^ and $ anchor to the command. */
static void collect_text(struct search *search, const struct store *store, row_number number)
{
    int32_t pid = store_row(store, number)->pid;

    tw_buffer_clear(&search->text);
    if (pid != NO_PID)
        tw_buffer_add_int(&search->text, pid);
    for (enum part part = 0; part < PART_COUNT; part++) {
        if (search->parts & 1U << part) {
            tw_buffer_add_char(&search->text, '\n');
            store_text(store, number, part, &search->text);
        }
    }
}

static int add_match(struct search *search, row_number number)
{
    if (search->start > search->matches.count / 2) {
        search->matches.count -= search->start;
        memmove(search->matches.items, search->matches.items + search->start,
                search->matches.count * sizeof(number));
        search->start = 0;
    }
    return TW_ARRAY_ADD(&search->matches, number);
}

bool search_is_busy(const struct search *search, const struct store *store)
{
    return search_is_active(search) && search->scanned < store->end;
}

/* Returns what match_text does. `cost` grows by about the bytes that it looked at. */
static int match_row(struct search *search, const struct store *store, row_number number,
                     size_t *cost)
{
    const struct row *row = store_row(store, number);
    int result = row->has_id && row->id == search->id ? 0 : PCRE2_ERROR_NOMATCH;

    *cost += 1;
    if (search->pattern) {
        collect_text(search, store, number);
        result = search->text.failed ? PCRE2_ERROR_NOMEMORY : match_text(search, 0, 0);
        *cost += result < PCRE2_ERROR_NOMATCH ? BYTES_PER_CHECK : search->text.length;
    }
    if (search->expression && result < 0) {
        const struct tw_message *message = search->wants_clock_time
                                               ? store_message(store, number)
                                               : store_message_since_start(store, number);

        result = !message                                          ? PCRE2_ERROR_NOMEMORY
                 : tw_expression_test(search->expression, message) ? 0
                                                                   : result;
        tw_message_unref(message);
        *cost += BYTES_PER_CHECK / 16;
    }
    return result;
}

int search_advance(struct search *search, const struct store *store)
{
    int64_t deadline = tw_clock_now() + SLICE_NS;
    size_t bytes = 0;

    search->start += search_rank(search, store->first - 1);
    if (search->scanned < store->first)
        search->scanned = store->first;
    for (; search_is_busy(search, store); search->scanned++) {
        int result;

        if (bytes >= BYTES_PER_CHECK) {
            if (tw_clock_now() > deadline)
                break;
            bytes = 0;
        }
        result = match_row(search, store, search->scanned, &bytes);
        if (result == PCRE2_ERROR_NOMEMORY ||
            (result >= 0 && add_match(search, search->scanned) < 0))
            return -ENOMEM;
        search->undecided += result < PCRE2_ERROR_NOMATCH;
    }
    return 0;
}

size_t search_rank(const struct search *search, row_number number)
{
    size_t low = search->start, high = search->matches.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (search->matches.items[middle] <= number)
            low = middle + 1;
        else
            high = middle;
    }
    return low - search->start;
}

row_number search_match(const struct search *search, size_t rank)
{
    return rank && rank <= search_count(search) ? search->matches.items[search->start + rank - 1]
                                                : 0;
}

void search_highlight(struct search *search, const struct tw_buffer *markup, struct tw_buffer *out)
{
    enum style style = STYLE_TEXT;
    size_t at = 0, plain = 0; /* the same place in the markup and in its text */

    tw_buffer_clear(&search->text);
    if (search->pattern)
        markup_strip(markup, &search->text);
    for (int count = 0; count < HIGHLIGHT_LIMIT && match_text(search, plain, PCRE2_NOTEMPTY) >= 0;
         count++) {
        const PCRE2_SIZE *range = pcre2_get_ovector_pointer(search->pattern->data);

        for (; plain < range[1]; at++) {
            if (markup->data[at] == MARKUP_TAG) {
                style = markup_tag_style(markup->data + at++);
                if (plain <= range[0])
                    markup_style(out, style);
                continue;
            }
            if (plain++ == range[0])
                markup_style(out, STYLE_MATCH);
            tw_buffer_add_char(out, markup->data[at]);
        }
        markup_style(out, style);
    }
    if (at < markup->length)
        tw_buffer_add(out, markup->data + at, markup->length - at);
}
