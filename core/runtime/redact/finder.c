#include "runtime/redact/finder.h"

#include "runtime/redact/rules.h"
#include "runtime/redact/secret_value.h"

#include <tracewire/sdk/base/hash.h>
#include <tracewire/value.h>

#include <fnmatch.h>

void finder_note(struct finder *finder, struct slice secret)
{
    finder->known.failed |= TW_ARRAY_ADD(&finder->secrets, secret) < 0;
}

static struct slice without_scheme(struct slice value)
{
    struct slice scheme = slice_until(value, slice_find(slice_head(value, 16), " "));
    struct slice rest = slice_from(value, scheme.end);

    rest.start = slice_skip(rest, " ");
    return rest.start > scheme.end && rules_have(RULE_SCHEME, scheme) ? rest : value;
}

void finder_hide(struct finder *finder, struct slice secret)
{
    secret = without_scheme(secret);
    secret.start += slice_starts_with(secret, "pass:") ? strlen("pass:") : 0;
    if (slice_is_in(secret, TW_REDACTED_MARK))
        return;
    finder_note(finder, secret);
    /* A misreading must not spread to each later use of an everyday word. */
    if (!value_is_reference(secret) &&
        (!finder->is_unsure || value_looks_generated(secret) ||
         (slice_length(secret) >= 12 && !slice_has(secret, BLANKS "._#("))))
        known_values_add(&finder->known, secret, slice_head(secret, 0));
}

bool finder_has_pattern_for(const struct finder *finder, struct slice name)
{
    char text[MAX_NAME + 1];
    size_t dashes = slice_length(name) > 2 && *name.start == '-' ? 2 : 0;

    if (!finder->patterns.count || name.start >= name.end)
        return false;
    name = slice_tail(name, MAX_NAME);
    *(char *)mempcpy(text, name.start, slice_length(name)) = '\0';
    for (size_t i = 0; i < finder->patterns.count; i++) {
        for (size_t skipped = 0; skipped <= dashes; skipped++) {
            if (fnmatch(finder->patterns.items[i], text + skipped, 0) == 0)
                return true;
        }
    }
    return false;
}

enum name_kind finder_name_kind(struct finder *finder, struct slice name)
{
    uint64_t hash = tw_hash_bytes(name.start, slice_length(name)) | 1;

    if (finder_has_pattern_for(finder, name))
        return NAME_SECRET;
    if (!finder->finds_usual || slice_length(name) < 2 || finder_recalls(finder, hash))
        return NAME_HARMLESS;

    enum name_kind kind = name_kind(name);
    if (kind == NAME_HARMLESS)
        finder_memorize(finder, hash);
    return kind;
}

bool finder_is_secret(struct finder *finder, struct slice name, struct slice value)
{
    if (finder_has_pattern_for(finder, name))
        return true;
    if (slice_length(value) > 1 && *value.start == '"' && value.end[-1] == '"')
        value = (struct slice){value.start + 1, value.end - 1};
    return finder_name_kind(finder, name) != NAME_HARMLESS &&
           name_holds_secret(name, without_scheme(slice_head(value, MAX_JUDGED)));
}

void finder_finish(struct finder *finder)
{
    strings_finish(&finder->patterns);
    known_values_finish(&finder->known);
    TW_ARRAY_FINISH(&finder->secrets);
}
