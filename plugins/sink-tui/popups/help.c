#include "popups/popups.h"

#include <tracewire/sdk/base/array.h>

#define KEYS_WIDTH 21
#define HELP_WIDTH 42

static const struct {
    enum style style;
    const char *sample, *meaning;
} legend[] = {
    {STYLE_RUNNING, "running", "The process is alive"},
    {STYLE_SUCCESS, "exit 0", "It exited with success"},
    {STYLE_FAILURE, "exit 1", "It exited with that code"},
    {STYLE_FAILURE, "SIGSEGV", "It was killed by that signal"},
    {STYLE_WARNING, "ENOENT", "The exec found no such file"},
    {STYLE_FAILURE, "EACCES", "The exec failed with that error"},
    {STYLE_PAUSED, "paused", "It is held at a breakpoint"},
    {STYLE_DIM, "detached", "It is no longer traced"},
    {STYLE_DIM, "ended", "It ended, and the source does not say how"},
    {STYLE_DIM, "unknown", "The trace ended before it did"},
    {STYLE_PARTIAL, "<partial>", "Only some of a value was recovered"},
    {STYLE_UNREADABLE, "<unreadable>", "A value could not be read"},
    {STYLE_CHANGED, "+A=1 ~B=2 -C", "A variable was added, changed or removed"},
    {STYLE_TITLE, "S, B", "In a backtrace: spawned by the line above, or what it became"},
};

static void write_action(struct tui *tui, enum action action, struct tw_buffer *out)
{
    const uint32_t *keys = tui->keymap.keys[action];
    char label[KEY_LABEL_SIZE];
    int width = 0;

    markup_style(out, STYLE_KEY);
    for (size_t i = 0; i < KEYS_PER_ACTION && keys[i]; i++) {
        tw_buffer_printf(out, "%s ", key_label(keys[i], label));
        width += (int)strlen(label) + 1;
    }
    tw_buffer_add_repeated(out, ' ', width < KEYS_WIDTH ? KEYS_WIDTH - width : 0);
    markup_printf(out, STYLE_TEXT, "\t%-*s", HELP_WIDTH, action_help(action));
    markup_printf(out, STYLE_DIM, "%s\n", action_name(action));
}

static void help_write(struct tui *tui, struct popup *popup, struct tw_buffer *out)
{
    (void)popup;
    markup_add(out, STYLE_TITLE, "Legend\n");
    for (size_t i = 0; i < TW_COUNT_OF(legend); i++) {
        markup_add(out, legend[i].style, legend[i].sample);
        markup_printf(out, STYLE_TEXT, "%*s\t%s\n", KEYS_WIDTH - (int)strlen(legend[i].sample), "",
                      legend[i].meaning);
    }
    markup_add(out, STYLE_TITLE, "\nKeys");
    markup_add(out, STYLE_DIM, " (type letters in lower case; the last word is for --keys)\n");
    for (enum action action = ACTION_NONE + 1; action < ACTION_COUNT; action++)
        write_action(tui, action, out);
}

void help_open(struct tui *tui)
{
    static const struct hint hints[] = {
        {ACTION_CLOSE, "Close"}, {ACTION_DOWN, "Scroll"}, {ACTION_PAGE_DOWN, "Page"}, {0}};
    static const struct popup_type type = {.context = CONTEXT_POPUP,
                                           .title = "Help",
                                           .width = 90,
                                           .hints = hints,
                                           .write = help_write};

    popup_open(&tui->popups, &type, 0);
}
