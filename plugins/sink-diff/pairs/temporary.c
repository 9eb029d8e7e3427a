#include "pairs/temporary.h"

#include <tracewire/sdk/base/hash.h>
#include <tracewire/sdk/base/words.h>

#define HEX_DIGITS "0123456789abcdef"

#define MIN_RANDOM 6  /* as mkstemp makes them */
#define MAX_RANDOM 16 /* in a template */
#define MAX_PREFIX 4  /* so many bytes before the random part identify a template */

/* The prefix is what `end` ends, back to a slash or the start of an argument within `word`. */
static uint64_t template_key(const char *word, const char *end, size_t random)
{
    const char *start = end;

    while (start > word && end - start < MAX_PREFIX && !strchr("/= '\"", start[-1]))
        start--;
    return start == end ? 0 : tw_hash_add(tw_hash_bytes(start, end - start), random);
}

int templates_learn(struct templates *templates, const struct tw_exec_tree *tree, uint32_t index)
{
    const struct tw_exec_node *node = tw_exec_tree_node(tree, index);
    struct tw_exec_list args = tw_exec_tree_list(tree, node->args);

    if (strcmp(tw_exec_tree_text(tree, node->program), "mktemp") != 0)
        return 0;
    for (uint32_t i = 1; i < args.count; i++) {
        const char *template = tw_exec_tree_text(tree, args.items[i]);
        const char *xs = strstr(tw_word_basename(template), "XXX");
        uint64_t key = xs ? template_key(template, xs, strspn(xs, "X")) : 0;

        if (key && tw_idmap_put(&templates->known, key, 1) < 0)
            return -ENOMEM;
    }
    return 0;
}

static bool follows(const char *word, const char *at, const char *prefix)
{
    size_t length = strlen(prefix);

    return (size_t)(at - word) >= length && memcmp(at - length, prefix, length) == 0;
}

static bool is_in_temporary_folder(const char *word, const char *at)
{
    while (at > word && !strchr("/= ", at[-1]))
        at--;
    return follows(word, at, "tmp/");
}

size_t temporary_suffix(const struct templates *templates, const char *word, const char *run,
                        size_t length)
{
    const char *after = run + length;
    bool is_hex = strspn(run, HEX_DIGITS) >= length;

    /* GCC's; Clang's; Python's; mktemp's default; CMake's; make's. */
    if (length == 8 && tw_word_starts_with(run, "cc") && follows(word, run, "tmp/"))
        return 6;
    if (length == 6 && is_hex && follows(word, run, "-") && *after == '.' &&
        is_in_temporary_folder(word, run))
        return 6;
    if (length == 11 && tw_word_starts_with(run, "tmp") &&
        (follows(word, run, "tmp/") || follows(word, run, "meson-private/")))
        return 8;
    if ((length == 10 && follows(word, run, "tmp.")) ||
        (length == 5 && is_hex && follows(word, run, "cmTC_")) ||
        (length == 6 && follows(word, run, "TryCompile-")))
        return length;
    if (tw_word_starts_with(run, "GMfifo"))
        return length - strlen("GMfifo");

    for (size_t random = 3; templates->known.count && random <= length && random <= MAX_RANDOM;
         random++) {
        if (tw_idmap_get(&templates->known, template_key(word, after - random, random)))
            return random;
    }
    return 0;
}

size_t temporary_name(const char *word, const char *name, size_t *random)
{
    size_t length = 0, digits = 0;

    while (is_letter_or_digit(name[length]) || name[length] == '_' || name[length] == '-')
        length++;
    while (digits < length && is_digit(name[length - 1 - digits]))
        digits++;
    /* Go ends its names with a random 32-bit number. */
    if (digits >= 4 && digits <= 10 &&
        (tw_word_starts_with(name, "go-") || tw_word_starts_with(name, "cgo-") ||
         (digits >= 7 && follows(word, name, "tmp/"))))
        *random = digits;
    /* Python's tempfile, as pip and others use it. */
    else if ((tw_word_starts_with(name, "pip-") && length > 13 && name[length - 9] == '-') ||
             (tw_word_starts_with(name, "tmp") && length == 11 && follows(word, name, "tmp/")) ||
             (tw_word_starts_with(name, "tmp-") && length == 12 && follows(word, name, "/.")))
        *random = 8;
    /* rustc's own folders, beside its outputs. */
    else if ((tw_word_starts_with(name, "rustc") || tw_word_starts_with(name, "rmeta")) &&
             length == 11 && name[length] == '/' && !strchr("-_", name[5]))
        *random = 6;
    else
        return 0;
    return length;
}

/* People write words and number them; they seldom change between cases and digits twice. */
bool temporary_looks_random(const char *text, size_t length)
{
    int changes = 0, last = -1;

    for (size_t i = 0; i < length; i++) {
        int kind = is_digit(text[i]) ? 0 : text[i] >= 'a' ? 1 : 2;

        changes += last >= 0 && kind != last;
        last = kind;
    }
    return changes >= 2;
}

static bool is_name_byte(char c)
{
    return is_letter_or_digit(c) || c == '_';
}

/* Whether the path around that place speaks of being temporary. */
static bool is_in_temporary_path(const char *word, size_t at)
{
    size_t start = at, end = at + strcspn(word + at, " \n");

    while (start > 0 && word[start - 1] != ' ')
        start--;
    for (; start + 3 <= end; start++) {
        if (strncasecmp(word + start, "tmp", 3) == 0 || strncasecmp(word + start, "temp", 4) == 0)
            return true;
    }
    return false;
}

bool temporary_are_alike(const char *a, const char *b)
{
    for (size_t at = 0; a[at] || b[at];) {
        size_t length = 0, different = 0;

        for (; is_name_byte(a[at + length]) && is_name_byte(b[at + length]); length++)
            different += a[at + length] != b[at + length];
        if (length == 0 && a[at] != b[at])
            return false;
        if (different > 0 &&
            (length < MIN_RANDOM || different < MIN_RANDOM - 2 || !is_in_temporary_path(a, at) ||
             !(temporary_looks_random(a + at, length) || temporary_looks_random(b + at, length))))
            return false;
        at += length ? length : 1;
    }
    return true;
}
