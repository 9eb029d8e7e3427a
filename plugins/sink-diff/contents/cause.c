#include "contents/cause.h"

#include <tracewire/sdk/base/hash.h>
#include <tracewire/sdk/base/utf8.h>
#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/exec/exec_env.h>

#include <endian.h>
#include <fnmatch.h>

#define MAX_WORDS 256 /* of those that only one side has, so many are looked at */
#define WORD_SIZE 128

#define DAY   INT64_C(86400)
#define YEARS (2 * 366 * DAY) /* a test of reproducibility may set the clock far ahead */

#define DIGITS "0123456789"

struct comparison {
    struct runs *runs;
    const uint32_t *nodes;
    const struct bytes *texts;
    struct evidence *evidence;
    size_t first_difference;
    size_t own_words[SIDES]
                    [MAX_WORDS]; /* the offsets of words that the other side has less often */
    size_t own_count[SIDES], word_count;
    bool is_reordered; /* the words that both have */
    struct tw_exec_env_delta delta;
};

typedef bool word_test(const struct comparison *comparison, enum side side, const char *word);

/* Moves `at` to the next word, and returns its length; 0 at the end. */
static size_t next_word(struct bytes text, size_t *at)
{
    size_t length = 0;

    while (*at < text.length && !is_word_byte(text.data[*at]))
        ++*at;
    while (is_word_byte(text.data[*at + length]))
        length++;
    return length;
}

/* Each entry of the table has how often the first side has a word, and the second. */
static int sort_out_words(struct comparison *comparison)
{
    struct tw_idmap counts = {0};
    uint64_t sequences[SIDES] = {0};
    int error = 0;

    for (int pass = 0; pass < 2 * SIDES; pass++) {
        enum side side = pass % SIDES;
        struct bytes text = comparison->texts[side];

        for (size_t at = 0, length; error == 0 && (length = next_word(text, &at)); at += length) {
            uint64_t word = tw_hash_bytes(text.data + at, length);
            uint64_t both = tw_idmap_get(&counts, word);
            const uint32_t times[SIDES] = {both >> 32, (uint32_t)both};

            if (pass < SIDES)
                error = tw_idmap_put(&counts, word, both + tw_idmap_key(!side, side));
            else if (times[side] == times[!side])
                sequences[side] = tw_hash_add(sequences[side], word);
            else if (times[side] > times[!side] && comparison->own_count[side]++ < MAX_WORDS)
                comparison->own_words[side][comparison->own_count[side] - 1] = at;
            comparison->word_count += pass == 0;
        }
    }
    comparison->is_reordered = sequences[FIRST] != sequences[SECOND];
    tw_idmap_finish(&counts);
    return error;
}

/* Whether each side has a word of its own that passes the test. */
static bool both_have_word(struct comparison *comparison, word_test *test)
{
    size_t offsets[SIDES] = {SIZE_MAX, SIZE_MAX};

    for (int side = 0; side < SIDES; side++) {
        for (size_t i = 0;
             i < comparison->own_count[side] && i < MAX_WORDS && offsets[side] == SIZE_MAX; i++) {
            size_t at = comparison->own_words[side][i];
            size_t length = next_word(comparison->texts[side], &at);
            char word[WORD_SIZE] = "";

            memcpy(word, comparison->texts[side].data + at,
                   length < WORD_SIZE ? length : WORD_SIZE - 1);
            if (test(comparison, side, word))
                offsets[side] = at;
        }
        if (offsets[side] == SIZE_MAX)
            return false;
    }
    memcpy(comparison->evidence->offsets, offsets, sizeof(offsets));
    return true;
}

/* How often the text has the value. One of a few bytes counts only as a whole word. */
static size_t count_in(struct bytes text, const char *value, size_t *first)
{
    size_t length = strlen(value), count = 0;
    const char *end = text.data + text.length;

    for (const char *at = text.data; length && (at = memmem(at, end - at, value, length));
         at += length) {
        if (length > 3 || ((at == text.data || !is_word_byte(at[-1])) && !is_word_byte(at[length])))
            *first = count++ ? *first : (size_t)(at - text.data);
    }
    return count;
}

/* Whether each side has its own of two values, and the other does not have it as well. */
static bool have_own_values(struct comparison *comparison, const char *first, const char *second)
{
    const char *values[SIDES] = {first, second};
    size_t offsets[SIDES] = {comparison->first_difference, comparison->first_difference},
           unused = 0;
    bool is_own = false;

    for (int side = 0; side < SIDES && strcmp(first, second) != 0; side++) {
        size_t own = count_in(comparison->texts[side], values[side], &offsets[side]);

        if (!own && *values[side])
            return false;
        is_own |= own > count_in(comparison->texts[!side], values[side], &unused);
    }
    if (is_own)
        memcpy(comparison->evidence->offsets, offsets, sizeof(offsets));
    return is_own;
}

static bool shows_path(struct comparison *comparison)
{
    const struct tw_exec_tree *tree = comparison->runs->tree;
    const char *roots[SIDES], *folders[SIDES];

    for (int side = 0; side < SIDES; side++) {
        roots[side] = comparison->runs->normalizer.sides[side].root;
        folders[side] =
            tw_exec_tree_text(tree, tw_exec_tree_node(tree, comparison->nodes[side])->cwd);
    }
    return have_own_values(comparison, roots[FIRST], roots[SECOND]) ||
           have_own_values(comparison, folders[FIRST], folders[SECOND]);
}

/* Finds a differing variable that the texts hold, or else one whose name is among `names`. */
static bool shows_variable(struct comparison *comparison, const char *names)
{
    const struct tw_exec_tree *tree = comparison->runs->tree;

    for (uint32_t i = 0; i < comparison->delta.changes.count; i++) {
        struct tw_exec_env_change change = comparison->delta.changes.items[i];
        uint32_t entry = change.after ? change.after : change.before;
        const char *text = tw_exec_tree_text(tree, entry);
        char name[32] = "";

        if (tw_exec_env_name_length(text) < sizeof(name))
            memcpy(name, text, tw_exec_env_name_length(text));
        if (names ? tw_word_is_in(name, names)
                  : !tw_word_is_in(name, "SHLVL _ MAKEFLAGS MFLAGS COLLECT_GCC_OPTIONS") &&
                        have_own_values(comparison,
                                        tw_exec_env_value(tw_exec_tree_text(tree, change.before)),
                                        tw_exec_env_value(tw_exec_tree_text(tree, change.after)))) {
            comparison->evidence->variable = entry;
            return true;
        }
    }
    return false;
}

static bool is_near_run(const struct comparison *comparison, enum side side, int64_t second,
                        int64_t margin)
{
    return second > comparison->runs->normalizer.sides[side].first_second - margin &&
           second < comparison->runs->normalizer.sides[side].last_second + margin;
}

static bool is_time(const struct comparison *comparison, enum side side, const char *word)
{
    static const char *const shapes[] = {
        "*[0-2][0-9]:[0-5][0-9]*",
        "*20[0-9][0-9][-/.][01][0-9][-/.][0-3][0-9]*",
        "*[0-3][0-9][-/.][0-3][0-9][-/.]20[0-9][0-9]*",
    };
    char head[16] = "";

    for (size_t i = 0; i < TW_COUNT_OF(shapes); i++) {
        if (fnmatch(shapes[i], word, 0) == 0)
            return true;
    }
    if (tw_word_is_in(
            word, "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec Mon Tue Wed Thu Fri Sat Sun"))
        return true;
    for (size_t digits; (digits = strspn(word += strcspn(word, DIGITS), DIGITS)); word += digits) {
        memcpy(head, word, digits < 10 ? digits : 10);
        /* Seconds since 1970, perhaps with their fraction; tar's, in octal; and 20270131120000. */
        if ((digits >= 10 && digits % 3 == 1 &&
             is_near_run(comparison, side, strtoll(head, NULL, 10), YEARS)) ||
            (digits == 11 && is_near_run(comparison, side, strtoll(word, NULL, 8), YEARS)) ||
            ((digits == 8 || digits == 12 || digits == 14) &&
             fnmatch("20[2-9][0-9][01][0-9][0-3][0-9]*", word, 0) == 0))
            return true;
    }
    return false;
}

/* Four bytes of seconds, as in gzip and .pyc files, or the time in the header of a ZIP member. */
static bool shows_binary_time(const struct comparison *comparison)
{
    const struct bytes *texts = comparison->texts;
    size_t at = comparison->first_difference;

    for (size_t back = 0; back < 4 && back <= at; back++) {
        int little = 0, big = 0;

        if (at - back >= 10 && memcmp(texts[FIRST].data + at - back - 10, "PK\3\4", 4) == 0)
            return true;
        for (int side = 0; side < SIDES && at - back + 4 <= texts[side].length; side++) {
            uint32_t number;

            memcpy(&number, texts[side].data + at - back, sizeof(number));
            little += is_near_run(comparison, side, le32toh(number), 30 * DAY);
            big += is_near_run(comparison, side, be32toh(number), 30 * DAY);
        }
        if (little == SIDES || big == SIDES)
            return true;
    }
    return false;
}

static bool is_pid(const struct comparison *comparison, enum side side, const char *word)
{
    for (size_t digits; (digits = strspn(word += strcspn(word, DIGITS), DIGITS)); word += digits) {
        if (digits > 1 && digits < 8 && !is_letter_or_digit(word[digits]) &&
            normalizer_has_pid(&comparison->runs->normalizer, side, strtoul(word, NULL, 10)))
            return true;
    }
    return false;
}

/* A long number, in any base up to that of the names that mktemp makes. */
static bool is_noise(const struct comparison *comparison, enum side side, const char *word)
{
    (void)comparison, (void)side;
    for (size_t length; *word; word += length + (word[length] != 0)) {
        for (length = 0; is_letter_or_digit(word[length]);)
            length++;
        if ((length >= 3 && strspn(word, DIGITS) == length) ||
            (length >= 6 && (strspn(word, DIGITS "abcdefABCDEF") == length ||
                             temporary_looks_random(word, length))))
            return true;
    }
    return false;
}

/* For texts of one length: whether they have the same bytes, and how many differ in a row. */
static bool is_shuffled(const struct bytes texts[SIDES], size_t *longest, size_t *different)
{
    int64_t balance[256] = {0};
    size_t run = 0;

    for (size_t i = 0; texts[FIRST].length == texts[SECOND].length && i < texts[FIRST].length;
         i++) {
        unsigned char first = texts[FIRST].data[i], second = texts[SECOND].data[i];

        balance[first]++;
        balance[second]--;
        run = first == second ? 0 : run + 1;
        *different += first != second;
        *longest = run > *longest ? run : *longest;
    }
    return *different >= 4 && memcmp(balance, (int64_t[256]){0}, sizeof(balance)) == 0;
}

/* The more that a sign says, the earlier it is asked for. */
static enum cause decide(struct comparison *comparison)
{
    const struct bytes *texts = comparison->texts;
    const char *const *hosts = comparison->runs->hosts;
    size_t longest = 0, different = 0, own = comparison->own_count[SECOND];

    if (shows_path(comparison))
        return CAUSE_PATH;
    if (have_own_values(comparison, hosts[FIRST], hosts[SECOND]))
        return CAUSE_HOST;
    if (both_have_word(comparison, is_time) || shows_binary_time(comparison))
        return shows_variable(comparison, "TZ SOURCE_DATE_EPOCH") ? CAUSE_ENVIRONMENT : CAUSE_TIME;
    if (both_have_word(comparison, is_pid))
        return CAUSE_PID;
    if (shows_variable(comparison, NULL))
        return tw_word_starts_with(
                   tw_exec_tree_text(comparison->runs->tree, comparison->evidence->variable),
                   "HOSTNAME=")
                   ? CAUSE_HOST
                   : CAUSE_ENVIRONMENT;
    if (is_shuffled(texts, &longest, &different) ||
        (comparison->is_reordered && own <= comparison->word_count / 10))
        return shows_variable(comparison, "LC_ALL LC_COLLATE LANG") ? CAUSE_ENVIRONMENT
                                                                    : CAUSE_ORDER;
    /* Compressed data differs all over whatever the cause, but its header stays. */
    if ((memchr(texts[FIRST].data, 0, texts[FIRST].length) ||
         !tw_text_is_utf8(texts[FIRST].data, texts[FIRST].length)))
        return (longest >= 4 && different <= 64) || (longest && comparison->first_difference < 2)
                   ? CAUSE_RANDOM
                   : CAUSE_UNKNOWN;
    return both_have_word(comparison, is_noise) ? CAUSE_RANDOM : CAUSE_UNKNOWN;
}

int cause_find(struct runs *runs, const uint32_t nodes[SIDES], const struct bytes texts[SIDES],
               struct evidence *evidence)
{
    struct comparison comparison = {runs, nodes, texts, .evidence = evidence};
    const struct tw_exec_tree *tree = runs->tree;
    size_t at = 0;

    while (at < texts[FIRST].length && at < texts[SECOND].length &&
           texts[FIRST].data[at] == texts[SECOND].data[at])
        at++;
    comparison.first_difference = at;
    *evidence = (struct evidence){.offsets = {at, at}};

    int error = sort_out_words(&comparison);
    if (error == 0)
        error = tw_exec_env_compare(&comparison.delta, &tree->store,
                                    tw_exec_tree_node(tree, nodes[FIRST])->env,
                                    tw_exec_tree_node(tree, nodes[SECOND])->env);
    if (error == 0)
        evidence->cause = decide(&comparison);
    TW_ARRAY_FINISH(&comparison.delta.changes);
    return error;
}

enum cause cause_of_program(const char *program)
{
    static const char *const programs[CAUSE_COUNT] = {
        [CAUSE_TIME] = "date",
        [CAUSE_PATH] = "pwd",
        [CAUSE_HOST] = "hostname uname",
        [CAUSE_ENVIRONMENT] = "env printenv whoami id",
        [CAUSE_RANDOM] = "uuidgen mcookie",
    };

    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        if (programs[cause] && tw_word_is_in(program, programs[cause]))
            return cause;
    }
    return CAUSE_UNKNOWN;
}
