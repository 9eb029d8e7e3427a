/* The list of breakpoints. The popup's subject is the number of the one that is being typed. */
#include "base/field.h"
#include "popups/popups.h"

#include <inttypes.h>

static const struct popup_type breakpoints_type;

/* NULL unless it is the top one. */
static struct popup *open_list(struct tui *tui)
{
    return popup_top_type(&tui->popups) == &breakpoints_type ? popup_top(&tui->popups) : NULL;
}

static bool is_enabled(const struct entry *breakpoint)
{
    return !breakpoint || field_bool(breakpoint->message, TW_FIELD_ENABLED, true);
}

static void accept_spec(struct tui *tui, const char *spec)
{
    const struct popup *popup = open_list(tui);

    if (popup)
        control_set_breakpoint(tui, popup->subject, spec,
                               is_enabled(entries_find(&tui->control.breakpoints, popup->subject)));
}

static const struct prompt_type spec_prompt = {
    .label = "Breakpoint",
    .help = "{sysenter|sysexit}:{in-filename|exact-filename|argv-regex}:PATTERN",
    .accept = accept_spec,
};

void breakpoints_retry(struct tui *tui)
{
    if (open_list(tui) && !tui->prompt.type && tui->prompt.text.length)
        prompt_open(tui, &spec_prompt, NULL);
}

static size_t breakpoints_count(const struct tui *tui, const struct popup *popup)
{
    (void)popup;
    return tui->control.breakpoints.list.count;
}

static void breakpoints_write_line(struct tui *tui, const struct popup *popup, size_t index,
                                   struct tw_buffer *out)
{
    const struct entry *breakpoint = entries_at(&tui->control.breakpoints, index);
    bool enabled = is_enabled(breakpoint);

    (void)popup;
    markup_printf(out, STYLE_TITLE, "#%-3" PRId64, breakpoint->key);
    markup_add(out, enabled ? STYLE_SUCCESS : STYLE_DIM, enabled ? "enabled " : "disabled");
    markup_prose(out, STYLE_TEXT, " ", tw_message_get(breakpoint->message, TW_FIELD_SPEC));
}

static void breakpoints_act(struct tui *tui, struct popup *popup, enum action action)
{
    const struct entry *breakpoint = entries_at(&tui->control.breakpoints, popup->selected);
    const char *spec = breakpoint ? field_string(breakpoint->message, TW_FIELD_SPEC) : NULL;

    if (action == ACTION_ADD) {
        popup->subject = -1;
        prompt_open(tui, &spec_prompt, "sysexit:in-filename:");
    } else if (breakpoint && action == ACTION_EDIT) {
        popup->subject = breakpoint->key;
        prompt_open(tui, &spec_prompt, spec);
    } else if (breakpoint && action == ACTION_TOGGLE) {
        control_set_breakpoint(tui, breakpoint->key, spec, !is_enabled(breakpoint));
    } else if (breakpoint && action == ACTION_DELETE) {
        control_remove_breakpoint(tui, breakpoint->key);
    }
}

static const struct hint hints[] = {
    {ACTION_CLOSE, "Close"},   {ACTION_ADD, "Add"},
    {ACTION_EDIT, "Edit"},     {ACTION_TOGGLE, "Disable or enable"},
    {ACTION_DELETE, "Delete"}, {0},
};

static const struct popup_type breakpoints_type = {
    .context = CONTEXT_BREAKPOINTS,
    .title = "Breakpoints",
    .width = 100,
    .hints = hints,
    .count = breakpoints_count,
    .write_line = breakpoints_write_line,
    .empty = "There are no breakpoints",
    .act = breakpoints_act,
};

void breakpoints_open(struct tui *tui)
{
    if (tui->has_command)
        popup_open(&tui->popups, &breakpoints_type, 0);
    else
        tui_notice(tui, STYLE_WARNING, "Breakpoints need a command that is traced with ptrace");
}
