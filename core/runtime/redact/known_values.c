#include "runtime/redact/known_values.h"

#include "runtime/redact/secret_name.h"

#include <errno.h>

#define MIN_LENGTH 4
/* A shorter value counts only as a word of its own. */
#define MIN_LENGTH_ANYWHERE 8
/* All that follows the start of a secret is hidden, so its start is enough to know it by. */
#define MAX_LENGTH 63

/* At the limit, the first and the latest values stay. The first are from the starting environment.
 */
#define MAX_VALUES  16384
#define KEPT_FIRST  1024
#define KEPT_LATEST 8192

static uint64_t key_at(const char *text)
{
    uint32_t key;

    _Static_assert(sizeof(key) == MIN_LENGTH, "every value must be as long as its key");
    memcpy(&key, text, sizeof(key));
    return key;
}

static int insert(struct known_values *known, const char *value, size_t length)
{
    uint64_t lengths = tw_idmap_get(&known->lengths, key_at(value));

    if (!tw_intern_add(&known->values, value, length))
        return -ENOMEM;
    known->starts[(unsigned char)*value] = true;
    return tw_idmap_put(&known->lengths, key_at(value), lengths | 1ULL << length);
}

static int forget_some(struct known_values *known)
{
    struct known_values kept = {0};

    for (uint32_t id = 1; id <= known->values.count; id++) {
        size_t length;
        const char *value = tw_intern_get(&known->values, id, &length);

        if ((id <= KEPT_FIRST || id > known->values.count - KEPT_LATEST) &&
            insert(&kept, value, length) < 0) {
            known_values_finish(&kept);
            return -ENOMEM;
        }
    }
    known_values_finish(known);
    *known = kept;
    return 0;
}

/* A base64 secret may start with a slash too, but it has capitals and digits, and is long. */
static bool is_path(struct span value)
{
    return *value.start == '/' &&
           !(span_length(value) >= 20 && span_has_only(value, LETTERS DIGITS "/+=") &&
             span_has(value, CAPITAL) && span_has(value, DIGITS));
}

int known_values_add(struct known_values *known, struct span value)
{
    size_t length = span_length(value);

    if (length < MIN_LENGTH || is_path(value) || value_is_boolean(value))
        return 0;
    if (known->values.count >= MAX_VALUES && forget_some(known) < 0)
        return -ENOMEM;
    return insert(known, value.start, length < MAX_LENGTH ? length : MAX_LENGTH);
}

/* A plain word or number, such as "root", is also no secret as a part of a path or a name. */
static bool stands_alone(struct span text, struct span copy)
{
    bool is_plain = span_has_only(copy, LETTERS) || span_has_only(copy, DIGITS);
    const char *joiners = is_plain ? LETTERS DIGITS "/._-" : LETTERS DIGITS;

    return (copy.start == text.start || !is_one_of(copy.start[-1], joiners) ||
            (copy.start == text.start + 2 && *text.start == '-' && !is_plain)) &&
           (copy.end == text.end || !is_one_of(*copy.end, joiners));
}

static bool starts_a_value(const struct known_values *known, struct span text)
{
    for (uint32_t id = 1; id <= known->values.count; id++) {
        size_t length;
        const char *value = tw_intern_get(&known->values, id, &length);

        if (length > span_length(text) && memcmp(value, text.start, span_length(text)) == 0)
            return true;
    }
    return false;
}

const char *known_values_find(const struct known_values *known, struct span text, bool is_cut)
{
    for (const char *at = text.start; known->values.count && text.end - at >= MIN_LENGTH; at++) {
        uint64_t lengths =
            known->starts[(unsigned char)*at] ? tw_idmap_get(&known->lengths, key_at(at)) : 0;

        for (; lengths; lengths &= lengths - 1) {
            int length = __builtin_ctzll(lengths);

            if (length > text.end - at) {
                if (is_cut && starts_a_value(known, (struct span){at, text.end}))
                    return at;
                break;
            }
            if (tw_intern_find(&known->values, at, length) &&
                (length >= MIN_LENGTH_ANYWHERE ||
                 stands_alone(text, (struct span){at, at + length})))
                return at;
        }
    }
    return NULL;
}

void known_values_finish(struct known_values *known)
{
    tw_intern_finish(&known->values);
    tw_idmap_finish(&known->lengths);
    *known = (struct known_values){0};
}
