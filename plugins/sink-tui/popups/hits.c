/* The processes that are held at breakpoints. A popup's subject is the pid that it asks about. */
#include "popups/popups.h"

/* NULL after saying so, if it has gone meanwhile. */
static struct entry *subject_hit(struct tui *tui)
{
    const struct popup *popup = popup_top(&tui->popups);
    struct entry *hit = popup ? entries_find(&tui->control.hits, popup->subject) : NULL;

    if (!hit)
        tui_notice(tui, STYLE_WARNING, "That process is no longer held");
    return hit;
}

static void accept_command(struct tui *tui, const char *command)
{
    struct entry *hit = subject_hit(tui);

    if (hit && *command && control_set_command(tui, hit, command) == 0)
        control_detach(tui, hit, false);
}

static const struct prompt_type command_prompt = {
    .label = "Run",
    .help = "The process is detached and left stopped. {{PID}} stands for its pid.",
    .accept = accept_command,
};

static size_t hits_count(const struct tui *tui, const struct popup *popup)
{
    (void)popup;
    return tui->control.hits.list.count;
}

static void hits_write_line(struct tui *tui, const struct popup *popup, size_t index,
                            struct tw_buffer *out)
{
    const struct entry *hit = entries_at(&tui->control.hits, index);

    (void)popup;
    markup_printf(out, STYLE_PAUSED, "%d", (int)hit->key);
    markup_word(out, STYLE_TEXT, " at #", tw_message_get(hit->message, TW_FIELD_BREAKPOINT));
    markup_prose(out, STYLE_TEXT, " ", tw_message_get(hit->message, TW_FIELD_STOP));
    markup_word(out, STYLE_PROGRAM, " ", tw_message_get(hit->message, TW_FIELD_FILENAME));
}

static void hits_act(struct tui *tui, struct popup *popup, enum action action)
{
    struct entry *hit = entries_at(&tui->control.hits, popup->selected);

    if (!hit)
        return;
    if (action == ACTION_RESUME) {
        control_resume(tui, hit);
    } else if (action == ACTION_DETACH && control_set_command(tui, hit, NULL) == 0) {
        control_detach(tui, hit, false);
    } else if (action == ACTION_DEBUG) {
        popup->subject = hit->key;
        prompt_open(tui, &command_prompt, tw_host_option_string(tui->host, "debugger"));
    }
}

void hits_open(struct tui *tui)
{
    static const struct hint hints[] = {
        {ACTION_CLOSE, "Close"},
        {ACTION_RESUME, "Resume"},
        {ACTION_DETACH, "Detach"},
        {ACTION_DEBUG, "Detach stopped and run a command"},
        {0},
    };
    static const struct popup_type type = {
        .context = CONTEXT_HITS,
        .title = "Hits",
        .width = 100,
        .hints = hints,
        .count = hits_count,
        .write_line = hits_write_line,
        .empty = "No process is held",
        .act = hits_act,
    };

    popup_open(&tui->popups, &type, 0);
}

static void warning_write(struct tui *tui, struct popup *popup, struct tw_buffer *out)
{
    (void)tui;
    tw_buffer_add(out, popup->data.data, popup->data.length);
}

static void warning_act(struct tui *tui, struct popup *popup, enum action action)
{
    struct entry *hit;

    (void)popup;
    if (action != ACTION_CONFIRM)
        return;
    hit = subject_hit(tui);
    if (hit)
        control_detach(tui, hit, true);
    popup_close(&tui->popups);
}

void hits_warn(struct tui *tui, const struct tw_message *refusal)
{
    static const struct hint hints[] = {
        {ACTION_CLOSE, "Keep it held"}, {ACTION_CONFIRM, "Detach anyway"}, {0}};
    static const struct popup_type type = {
        .context = CONTEXT_CONFIRM,
        .title = "Detach?",
        .width = 70,
        .hints = hints,
        .write = warning_write,
        .act = warning_act,
    };
    struct popup *popup = popup_open(&tui->popups, &type, 0);
    int32_t pid = NO_PID;

    tui->prompt.type = NULL;
    tw_message_pid(refusal, &pid);
    popup->subject = pid;
    markup_prose(&popup->data, STYLE_WARNING, "", tw_message_get(refusal, TW_FIELD_MESSAGE));
}
