#include "model/search.h"

#include <tracewire/sdk/base/clock.h>

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "screen/markup.h"

#define SLICE_NS        (8 * TW_MILLISECOND)
#define BYTES_PER_CHECK 16384 /* between looks at the clock */
#define HIGHLIGHT_LIMIT 256

static void drop_query(struct search *search)
{
    tw_expression_destroy(search->expression);
    search->expression = NULL;
    search->id = 0;
    tw_pattern_destroy(search->pattern);
    search->pattern = NULL;
}

void search_finish(struct search *search)
{
    drop_query(search);
    tw_buffer_finish(&search->query);
    tw_buffer_finish(&search->text);
    TW_ARRAY_FINISH(&search->matches);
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
    struct tw_syntax_error error;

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
    if (search->mode == SEARCH_EXPRESSION)
        return;
    search->pattern = tw_pattern_create(
        query,
        TW_PATTERN_LINES | (search->mode == SEARCH_REGEX ? 0 : TW_PATTERN_LITERAL) |
            (search->match_case ? 0 : TW_PATTERN_ANY_CASE),
        &error);
    if (!search->pattern) {
        snprintf(search->problem, sizeof(search->problem), "%s", error.message);
        drop_query(search);
    }
}

/* As tw_pattern_find, in search->text, which is valid UTF-8 since it was escaped. */
static int match_text(const struct search *search, size_t range[2])
{
    if (search->text.failed)
        return -ENOMEM;
    if (!search->pattern || !search->text.length)
        return 0;
    return tw_pattern_find(search->pattern, search->text.data, search->text.length, range);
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
    int result = row->has_id && row->id == search->id;

    *cost += 1;
    if (search->pattern) {
        collect_text(search, store, number);
        result = match_text(search, NULL);
        *cost += result < 0 ? BYTES_PER_CHECK : search->text.length;
    }
    if (search->expression && result <= 0) {
        const struct tw_message *message = search->wants_clock_time
                                               ? store_message(store, number)
                                               : store_message_since_start(store, number);

        result = !message ? -ENOMEM : tw_expression_test(search->expression, message) ? 1 : result;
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
        if (result == -ENOMEM || (result > 0 && add_match(search, search->scanned) < 0))
            return -ENOMEM;
        search->undecided += result < 0;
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
    size_t range[2] = {0};

    tw_buffer_clear(&search->text);
    if (search->pattern)
        markup_strip(markup, &search->text);
    for (int count = 0; count < HIGHLIGHT_LIMIT && match_text(search, range) > 0; count++) {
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
