/*
 * A value is looked for whole. A key, and the base64 or hexadecimal of any value, is also cut into
 * pieces, each of which gives away the word that it stands in. That finds a key that was split into
 * lines or encoded together with other text.
 */
#include "runtime/redact/known_values.h"

#include "runtime/redact/encodings.h"
#include "runtime/redact/rules.h"
#include "runtime/redact/secret_value.h"

#include <tracewire/sdk/base/hash.h>

#define MIN_LENGTH          4
#define MIN_LENGTH_ANYWHERE 8 /* a shorter value counts only as a word of its own */
#define MAX_INDEXED         63
#define PIECE_LENGTH        16
#define PIECE               UINT64_MAX /* in the index, in place of a value's id */
#define MAX_LENGTH          16384

/* At either limit, a quarter of it stays of the first values, and half of the latest. */
#define MAX_VALUES 16384
#define MAX_SIZE   (2 << 20)

static uint32_t start_of(const char *text)
{
    uint32_t start;

    _Static_assert(sizeof(start) == MIN_LENGTH, "every value must be as long as its start");
    memcpy(&start, text, sizeof(start));
    return start;
}

static uint32_t start_bit(uint32_t start)
{
    return start * 0x9e3779b1U >> (32 - KNOWN_START_BITS);
}

static struct slice value_of(const struct known_values *known, uint32_t id)
{
    size_t length;
    const char *value = tw_intern_get(&known->values, id, &length);

    return (struct slice){value, value + length};
}

static struct slice slice_of(struct tw_buffer *buffer)
{
    const char *text = tw_buffer_string(buffer);

    return (struct slice){text, text + (buffer->failed ? 0 : buffer->length)};
}

static void add_to_index(struct known_values *known, struct slice text, uint64_t entry)
{
    uint32_t start = start_of(text.start), bit = start_bit(start);
    uint64_t hash = tw_hash_bytes(text.start, slice_length(text));
    uint64_t lengths = tw_idmap_get(&known->lengths, start) | 1ULL << slice_length(text);

    known->starts[bit / 8] |= 1 << bit % 8;
    known->failed |= tw_idmap_put(&known->lengths, start, lengths) < 0;
    if (entry != PIECE || !tw_idmap_get(&known->index, hash))
        known->failed |= tw_idmap_put(&known->index, hash, entry) < 0;
}

static void add_pieces(struct known_values *known, struct slice text)
{
    if (slice_length(text) < MIN_LENGTH_ANYWHERE)
        return;
    for (const char *at = text.start; text.end - at > PIECE_LENGTH; at += PIECE_LENGTH)
        add_to_index(known, (struct slice){at, at + PIECE_LENGTH}, PIECE);
    add_to_index(known, slice_tail(text, PIECE_LENGTH), PIECE);
}

/* Returns the value's id, or 0 without memory. One that would turn up by chance is not indexed. */
static uint32_t insert(struct known_values *known, struct slice value, bool is_derived)
{
    uint32_t id = tw_intern_add(&known->values, value.start, slice_length(value));

    if (id && id <= known->details.count)
        return id;
    if (!id || TW_ARRAY_ADD(&known->details, (struct known_value){0, is_derived}) < 0) {
        known->failed = true;
        return 0;
    }
    known->size += slice_length(value);
    known->changes++;
    if (slice_length(value) < MIN_LENGTH || value_is_harmless(value) ||
        rules_have(RULE_PLACEHOLDER, value))
        return id;
    known->has_words |= slice_has(value, " ");
    add_to_index(known, slice_head(value, MAX_INDEXED), id);
    if (slice_length(value) > PIECE_LENGTH && value_looks_random(value))
        add_pieces(known, value);
    return id;
}

/* The lines of a key, the keys in a JSON document, and the password of "user:password". */
static void add_parts(struct known_values *known, struct slice value)
{
    struct slice password = slice_from(value, slice_find(value, ":"));

    password.start += password.start < password.end;
    if (value_looks_generated(password) && !slice_has(password, BLANKS "\"/"))
        insert(known, password, true);
    while ((value.start = slice_find(value, TOKEN_BYTES)) < value.end) {
        struct slice part = slice_until(value, slice_skip(value, TOKEN_BYTES));

        if (value_looks_random(part))
            insert(known, part, true);
        value.start = part.end;
        value.start += slice_starts_with(value, "\\n") ? 2 : 0;
    }
}

static void add_forms(struct known_values *known, struct slice value)
{
    struct tw_buffer text = {0};

    add_parts(known, value);
    for (size_t form = 0; encode_escaped(&text, value, form); form++, text.length = 0)
        insert(known, slice_of(&text), true);
    if (slice_length(value) >= MIN_LENGTH_ANYWHERE && !rules_have(RULE_PLACEHOLDER, value)) {
        for (size_t form = 0; encode_wholly(&text, value, form); form++, text.length = 0)
            add_pieces(known, slice_of(&text));
        if (decode_printable(&text, value)) {
            insert(known, slice_of(&text), true);
            add_parts(known, slice_of(&text));
        }
    }
    known->failed |= text.failed;
    tw_buffer_finish(&text);
}

static uint32_t add_with_forms(struct known_values *known, struct slice value)
{
    uint32_t count = known->values.count, id = insert(known, value, false);

    if (id && (id > count || known->details.items[id - 1].is_derived)) {
        known->details.items[id - 1].is_derived = false;
        add_forms(known, value);
    }
    return id;
}

static void forget_some(struct known_values *known)
{
    struct known_values old = *known;
    size_t size = 0;

    *known = (struct known_values){.changes = old.changes, .failed = old.failed};
    for (uint32_t id = 1; id <= old.details.count; id++) {
        struct known_value details = old.details.items[id - 1];
        bool is_first = id <= MAX_VALUES / 4 && size <= MAX_SIZE / 4;
        bool is_latest = old.details.count - id < MAX_VALUES / 2 && old.size - size <= MAX_SIZE / 2;
        const char *name = tw_intern_get(&old.variables, details.variable, NULL);

        size += slice_length(value_of(&old, id));
        if (!details.is_derived && (is_first || is_latest))
            known_values_add(known, value_of(&old, id), (struct slice){name, strchrnul(name, '#')});
    }
    known_values_finish(&old);
}

static uint32_t add_variable(struct known_values *known, struct slice name)
{
    uint32_t id = tw_intern_add(&known->variables, name.start, slice_length(name));
    uint64_t count = tw_idmap_get(&known->value_counts, id) + 1;
    struct tw_buffer numbered = {0};

    known->failed |= tw_idmap_put(&known->value_counts, id, count) < 0;
    if (count > 1) {
        tw_buffer_add(&numbered, name.start, slice_length(name));
        tw_buffer_add_char(&numbered, '#');
        tw_buffer_add_uint(&numbered, count);
        id = numbered.failed ? 0 : tw_intern_add(&known->variables, numbered.data, numbered.length);
        tw_buffer_finish(&numbered);
    }
    known->failed |= !id;
    known->changes++;
    return id;
}

void known_values_add(struct known_values *known, struct slice value, struct slice variable)
{
    if (known->failed)
        return;
    if (known->values.count >= MAX_VALUES || known->size >= MAX_SIZE)
        forget_some(known);

    uint32_t id = add_with_forms(known, slice_head(value, MAX_LENGTH));
    if (id && variable.start < variable.end && !known->details.items[id - 1].variable)
        known->details.items[id - 1].variable = add_variable(known, variable);
}

const char *known_values_variable(const struct known_values *known, struct slice value)
{
    uint32_t id =
        tw_intern_find(&known->values, value.start, slice_length(slice_head(value, MAX_LENGTH)));

    return tw_intern_get(&known->variables, id ? known->details.items[id - 1].variable : 0, NULL);
}

/* A plain word or number is no secret as a part of a path or a name. */
static bool is_copy(struct slice text, struct slice copy)
{
    bool is_plain =
        slice_length(copy) < 12 && (slice_has_only(copy, SMALL) || slice_has_only(copy, DIGITS));
    const char *joiners = is_plain ? LETTERS DIGITS "/._-" : LETTERS DIGITS;
    struct slice before = slice_until(text, copy.start), after = slice_from(text, copy.end);
    bool follows_flag = slice_length(before) == 2 && *text.start == '-' && !is_plain;

    if (slice_length(copy) >= MIN_LENGTH_ANYWHERE && !is_plain)
        return true;
    /* A full stop ends a sentence too. */
    after.start += slice_starts_with(after, ".");
    return (follows_flag || !slice_ends_with_any(before, joiners)) &&
           !slice_starts_with_any(after, joiners);
}

static bool starts_a_value(const struct known_values *known, struct slice text)
{
    for (uint32_t id = 1; id <= known->values.count; id++) {
        struct slice value = value_of(known, id);

        if (slice_length(value) > slice_length(text) &&
            memcmp(value.start, text.start, slice_length(text)) == 0)
            return true;
    }
    return false;
}

/* Where the longest value that starts at `at` ends, or NULL. `piece` tells if a piece starts there.
 */
static const char *match(const struct known_values *known, struct slice text, const char *at,
                         bool is_cut, bool *piece)
{
    uint64_t lengths = tw_idmap_get(&known->lengths, start_of(at));
    size_t left = text.end - at;

    if (is_cut && left < MAX_INDEXED && lengths >> left > 1 &&
        starts_a_value(known, slice_from(text, at)))
        return text.end;
    for (size_t length; lengths; lengths ^= 1ULL << length) {
        length = 63 - __builtin_clzll(lengths);

        uint64_t id = length <= left ? tw_idmap_get(&known->index, tw_hash_bytes(at, length)) : 0;
        *piece |= id == PIECE;
        if (!id || id == PIECE)
            continue;

        struct slice value = slice_head(value_of(known, id), is_cut ? left : SIZE_MAX);
        if (slice_length(value) <= left && memcmp(at, value.start, slice_length(value)) == 0 &&
            is_copy(text, (struct slice){at, at + slice_length(value)}))
            return at + slice_length(value);
    }
    return NULL;
}

struct slice known_values_find(const struct known_values *known, struct slice text,
                               const char *from, bool is_cut)
{
    for (const char *at = from; known->index.count && text.end - at >= MIN_LENGTH; at++) {
        uint32_t bit = start_bit(start_of(at));
        bool piece = false;

        if (!(known->starts[bit / 8] >> bit % 8 & 1))
            continue;

        const char *end = match(known, text, at, is_cut, &piece);
        if (end)
            return (struct slice){at, end};
        if (piece)
            return (struct slice){slice_skip_back((struct slice){from, at}, LETTERS DIGITS "+/_-"),
                                  slice_skip(slice_from(text, at), TOKEN_BYTES)};
    }
    return (struct slice){text.end, text.end};
}

void known_values_finish(struct known_values *known)
{
    tw_intern_finish(&known->values);
    tw_intern_finish(&known->variables);
    TW_ARRAY_FINISH(&known->details);
    tw_idmap_finish(&known->value_counts);
    tw_idmap_finish(&known->index);
    tw_idmap_finish(&known->lengths);
}
