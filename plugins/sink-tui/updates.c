#include "updates.h"

#include "base/field.h"
#include "popups/popups.h"
#include "state/panes.h"

#include <errno.h>

static int take_hit(struct tui *tui, int32_t pid, const struct tw_message *update)
{
    const char *command = tw_host_option_string(tui->host, "on-hit");
    struct entry *hit = entries_put(&tui->control.hits, pid, update);

    if (!hit)
        return -ENOMEM;
    if (tui->quitting)
        control_resume(tui, hit);
    else if (command && control_set_command(tui, hit, command) == 0)
        control_detach(tui, hit, false);
    return 0;
}

static void take_refusal(struct tui *tui, struct entry *hit, const struct tw_message *refusal)
{
    const char *kind = tw_message_kind(refusal);

    if (strcmp(kind, TW_REQUEST_TERMINATE TW_STATE_ERROR_SUFFIX) == 0) {
        quit_without_backend(tui);
        return;
    }
    if (hit)
        hit->answered = false;
    if (hit && tui->quitting && strcmp(kind, TW_REQUEST_DETACH TW_STATE_ERROR_SUFFIX) == 0)
        control_resume(tui, hit);
    else if (hit && field_bool(refusal, TW_FIELD_NEEDS_FORCE, false))
        hits_warn(tui, refusal);
    else if (!tui->quitting)
        tui_notice(tui, STYLE_FAILURE, "Refused: %s", field_string(refusal, TW_FIELD_MESSAGE));
    if (strcmp(kind, TW_REQUEST_SET_BREAKPOINT TW_STATE_ERROR_SUFFIX) == 0)
        breakpoints_retry(tui);
}

int updates_take(struct tui *tui, const struct tw_message *update)
{
    struct control *control = &tui->control;
    const char *kind = tw_message_kind(update), *suffix = strrchr(kind, '-');
    int64_t number = field_int(update, TW_FIELD_BREAKPOINT, -1);
    struct entry *hit;
    int32_t pid = NO_PID;

    if (tw_message_source(update) != control->source)
        return 0;
    tw_message_pid(update, &pid);
    hit = entries_find(&control->hits, pid);
    if (strcmp(kind, TW_STATE_DETACHED) == 0 && hit && hit->command && !tui->quitting)
        panes_run(tui, hit->command, &hit->pidfd);
    if (strcmp(kind, TW_STATE_EXIT) == 0 || strcmp(kind, TW_STATE_RESUMED) == 0 ||
        strcmp(kind, TW_STATE_DETACHED) == 0)
        entries_remove(&control->hits, hit);
    else if (strcmp(kind, TW_STATE_BREAKPOINT_HIT) == 0)
        return take_hit(tui, pid, update);
    else if (strcmp(kind, TW_STATE_BREAKPOINT_SET) == 0)
        return entries_put(&control->breakpoints, number, update) ? 0 : -ENOMEM;
    else if (strcmp(kind, TW_STATE_BREAKPOINT_REMOVED) == 0)
        entries_remove(&control->breakpoints, entries_find(&control->breakpoints, number));
    else if (suffix && strcmp(suffix, TW_STATE_ERROR_SUFFIX) == 0)
        take_refusal(tui, hit, update);
    return 0;
}
