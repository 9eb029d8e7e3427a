#include "folding.h"

#include <tracewire/names.h>
#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/exec/tools.h>

static const char *name_in(const struct tw_value *word)
{
    const char *text;

    return tw_value_bytes(word, &text, NULL) == TW_OK ? tw_word_basename(text) : "";
}

/* As `install` is in `libtool --mode=install install`, where it does the work. */
static bool is_named_by(const char *program, const struct tw_message *exec)
{
    const struct tw_value *word = exec ? tw_value_first(tw_message_get(exec, TW_FIELD_ARGV)) : NULL;

    while (word && strcmp(name_in(word), program) != 0)
        word = tw_value_next(word);
    return word;
}

struct folding folding_of(const struct tw_message *exec, struct folding parent,
                          const struct tw_message *parent_exec)
{
    const char *program = name_in(tw_message_get(exec, TW_FIELD_FILENAME)), *script = program;
    struct folding folding = {.script = parent.script};

    if (tw_tool_is(program, TW_TOOL_SHELL))
        script = name_in(tw_value_next(tw_value_first(tw_message_get(exec, TW_FIELD_ARGV))));
    if (tw_word_is_in(script, "configure config.status"))
        return (struct folding){SCRIPT_CONFIGURE, .is_script = true};
    if (parent.script != SCRIPT_CONFIGURE && tw_tool_is(script, TW_TOOL_HELPER))
        return (struct folding){SCRIPT_HELPER, .is_script = true};
    if (!parent.script)
        return folding;
    /* A trial of the compiler keeps the driver's line, which has the outcome. */
    folding.is_compiler = parent.script == SCRIPT_CONFIGURE &&
                          (parent.is_compiler || tw_tool_is(program, TW_TOOL_COMPILER));
    folding.is_minor = parent.is_compiler ||
                       (tw_tool_is(program, TW_TOOL_UTILITY) && !is_named_by(program, parent_exec));
    folding.may_fail = parent.script == SCRIPT_CONFIGURE ||
                       tw_word_is_in(program, "cmp diff expr grep egrep fgrep test");
    return folding;
}

bool folding_hides(struct folding folding, const struct tw_message *end)
{
    int64_t status;

    return folding.is_minor &&
           tw_value_int(tw_message_get(end, TW_FIELD_EXIT_CODE), &status) == TW_OK &&
           (status == 0 || folding.may_fail);
}
