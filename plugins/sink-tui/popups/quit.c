/* Quitting while the command runs. The interface stays until the trace has ended. */
#include "popups/popups.h"
#include "state/panes.h"

#include <tracewire/sdk/text/describe.h>

#include <signal.h>

void quit_without_backend(struct tui *tui)
{
    if (tui->quit_signal)
        tw_sink_end_trace(tui->host, tui->quit_signal);
}

static void send_signal(struct tui *tui, int signal_number)
{
    tui->quit_signal = signal_number;
    if (control_terminate(tui, signal_number) < 0)
        quit_without_backend(tui);
}

static void quit_write(struct tui *tui, struct popup *popup, struct tw_buffer *out)
{
    (void)popup;
    markup_add(out, STYLE_TEXT, "Waiting for the command to end.");
    if (tui->quit_signal)
        tw_buffer_printf(out, " It was sent %s.", tw_describe_signal(tui->quit_signal).text);
}

static void quit_act(struct tui *tui, struct popup *popup, enum action action)
{
    (void)popup;
    if (action == ACTION_TERMINATE || action == ACTION_KILL) {
        send_signal(tui, action == ACTION_KILL ? SIGKILL : SIGTERM);
    } else if (action == ACTION_CLOSE) {
        tui->quitting = false;
        tw_sink_linger(tui->host, true);
    }
}

void quit_begin(struct tui *tui)
{
    static const struct hint hints[] = {
        {ACTION_CLOSE, "Stay"}, {ACTION_TERMINATE, "Terminate"}, {ACTION_KILL, "Kill"}, {0}};
    static const struct popup_type type = {
        .context = CONTEXT_QUIT,
        .title = "Quitting",
        .width = 60,
        .hints = hints,
        .write = quit_write,
        .act = quit_act,
    };
    const char *choice = tw_host_option_string(tui->host, "on-quit");

    tui->quitting = true;
    tui->quit_signal = 0;
    tw_sink_linger(tui->host, false);
    if (tui->trace_ended)
        return;
    if (!tui->has_command) {
        tw_sink_end_trace(tui->host, 0);
        return;
    }
    /* The signal goes first, so that a held program does not get to run. */
    if (strcmp(choice, "wait") != 0)
        send_signal(tui, strcmp(choice, "kill") == 0 ? SIGKILL : SIGTERM);
    panes_close_commands(tui);
    for (uint32_t i = 0; i < tui->control.hits.list.count; i++)
        control_resume(tui, entries_at(&tui->control.hits, i));
    popup_open(&tui->popups, &type, 0);
}
