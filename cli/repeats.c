#include "repeats.h"

#include "usage_error.h"

/* Uses of a map's flag clash only if the first `key_length` bytes of their values agree. */
static void note(struct repeats *repeats, struct flag_use use, const char *name, size_t key_length)
{
    for (uint32_t i = 0; i < repeats->uses.count; i++) {
        struct flag_use *earlier = &repeats->uses.items[i];

        if (earlier->flag != use.flag || strncmp(earlier->value, use.value, key_length) != 0)
            continue;
        if (strcmp(earlier->value, use.value) != 0 && key_length)
            usage_warning("--%s sets '%.*s' twice; the last value counts", name,
                          (int)key_length - 1, use.value);
        else if (strcmp(earlier->value, use.value) != 0)
            usage_warning("--%s takes one value; the last, '%s', counts and '%s' does not", name,
                          use.value, earlier->value);
        *earlier = use;
        return;
    }
    (void)TW_ARRAY_ADD(&repeats->uses, use);
}

void repeats_note_flag(struct repeats *repeats, const struct flag *flag, const char *value)
{
    if (flag->id == FLAG_SETTING || flag->id == FLAG_SINK_SETTING || flag->id == FLAG_OUTPUT ||
        flag->id == FLAG_PARSER || flag->id == FLAG_BACKEND)
        note(repeats, (struct flag_use){flag, value}, flag->name, 0);
}

void repeats_note_option(struct repeats *repeats, const struct option_flag *flag)
{
    const struct tw_option *option = flag->option;
    const char *implied = strcmp(flag->key, option->name) == 0 ? "true" : "false";
    struct flag_use use = {option, flag->value ? flag->value : implied};

    if (option->type != TW_OPTION_LIST)
        note(repeats, use, option->name,
             option->type == TW_OPTION_MAP ? strcspn(use.value, "=") + 1 : 0);
}
