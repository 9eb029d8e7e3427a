/* Redacts any lines as arguments, variables and text, and checks that only prefixes remain. */
#include "fuzz.h"

#include <stdlib.h>
#include <string.h>

static void add_lines(struct tw_builder *builder, const char *key, const char *at, const char *end)
{
    tw_build_list(builder, key);
    for (const char *stop; at < end; at = stop + 1) {
        stop = memchr(at, '\n', end - at);
        stop = stop ? stop : end - 1;
        tw_build_bytes(builder, NULL, at, stop - at + (*stop != '\n'));
    }
    tw_build_close(builder);
}

static void check_prefixes(const struct tw_value *before, const struct tw_value *after)
{
    const char *whole, *shown;
    size_t length, kept;

    if (tw_value_count(before) != tw_value_count(after))
        abort();
    if (tw_value_bytes(before, &whole, &length) < TW_ERROR &&
        (tw_value_bytes(after, &shown, &kept) >= TW_ERROR || kept > length ||
         memcmp(whole, shown, kept) != 0 ||
         (kept < length && tw_value_state(after) != TW_REDACTED)))
        abort();
    for (before = tw_value_first(before), after = tw_value_first(after); before;
         before = tw_value_next(before), after = tw_value_next(after))
        check_prefixes(before, after);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct tw_redactor *redactor = tw_redactor_create();
    struct tw_builder *builder = tw_builder_create();
    const struct tw_message *message, *redacted;

    tw_redactor_add(redactor, TW_REDACT_SECRETS);
    tw_redactor_add(redactor, "MY_*");
    tw_build_begin(builder, TW_CLASS_EVENT, TW_EVENT_EXEC);
    add_lines(builder, TW_FIELD_ARGV, (const char *)data, (const char *)data + size);
    add_lines(builder, TW_FIELD_ENV, (const char *)data, (const char *)data + size);
    tw_build_bytes(builder, TW_FIELD_CONTENT, data, size);
    tw_build_mark(builder, TW_PARTIAL, NULL);
    message = tw_build_finish(builder);
    redacted = tw_redactor_apply(redactor, message);
    check_prefixes(tw_message_fields(message), tw_message_fields(redacted));
    tw_message_unref(message);
    tw_message_unref(redacted);
    tw_builder_destroy(builder);
    tw_redactor_destroy(redactor);
    return 0;
}
