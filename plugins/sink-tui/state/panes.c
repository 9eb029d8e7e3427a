#include "state/panes.h"

#include "base/shell.h"
#include "screen/pen.h"

#include <tracewire/sdk/text/text.h>

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define SIDE_BY_SIDE_WIDTH 200 /* from which on the automatic layout does not stack */
#define PERCENT_STEP       10
#define ENDED_LIMIT        32 /* terminals that are kept to be read after their commands have ended */
#define SMALLEST_PANE      4

static int share(int total, int percent)
{
    int size = total * percent / 100;

    if (size < SMALLEST_PANE)
        return SMALLEST_PANE;
    return size > total - SMALLEST_PANE ? total - SMALLEST_PANE : size;
}

/* The terminal's rectangle is worked out even without one, to be ready for it. */
void panes_arrange(struct tui *tui)
{
    struct panes *panes = &tui->panes;
    bool fits = panes_fit(&tui->screen);
    struct rect all = {0, 0, (fits ? tui->screen.height : MIN_HEIGHT) - FOOTER_HEIGHT,
                       fits ? tui->screen.width : MIN_WIDTH};

    tui->dirty = true;
    if (!fits && panes->list.height)
        return;
    if (panes->automatic)
        panes->stacked = all.width < SIDE_BY_SIDE_WIDTH;
    panes->list = panes->terminal = all;
    if (panes->stacked) {
        panes->terminal.y = panes->list.height = share(all.height, panes->list_percent);
        panes->terminal.height -= panes->list.height;
    } else {
        panes->terminal.x = panes->list.width = share(all.width, panes->list_percent);
        panes->terminal.width -= panes->list.width;
    }
    if (!panes->terminals)
        panes->list = all;
    tui->view.height = rect_inside(panes->list).height;
    for (struct terminal *terminal = panes->terminals; terminal; terminal = terminal->next)
        terminal_resize(terminal, rect_inside(panes->terminal));
}

/* NULL with errno set. */
static struct terminal *add_terminal(struct tui *tui, const char *title)
{
    struct panes *panes = &tui->panes;
    struct terminal **link = &panes->terminals;

    while (*link)
        link = &(*link)->next;
    *link = terminal_create(rect_inside(panes->terminal),
                            tw_host_option_int(tui->host, "scrollback"), &tui->screen.modes);
    if (!*link)
        return NULL;
    tw_text_escape(&(*link)->title, title, strlen(title));
    if (!panes->shown)
        panes->shown = *link;
    panes_arrange(tui);
    return *link;
}

static void remove_terminal(struct tui *tui, struct terminal *terminal)
{
    struct panes *panes = &tui->panes;
    struct terminal **link = &panes->terminals;

    while (*link != terminal)
        link = &(*link)->next;
    *link = terminal->next;
    if (panes->shown == terminal) {
        panes->shown = terminal->next ? terminal->next : panes->terminals;
        panes->terminal_focused = false;
    }
    shell_continue(&terminal->target);
    shell_reap(&terminal->child);
    tw_sink_watch(tui->host, terminal->fd, 0);
    terminal_destroy(terminal);
    panes_arrange(tui);
}

static int open_command_terminal(struct tui *tui)
{
    struct panes *panes = &tui->panes;
    struct terminal *terminal = add_terminal(tui, "Terminal");

    panes->slave = terminal ? terminal_open_slave(terminal) : -1;
    panes->terminal_focused = strcmp(tw_host_option_string(tui->host, "focus"), "terminal") == 0;
    return panes->slave < 0 ? -1 : fcntl(panes->slave, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

int panes_prepare(struct tui *tui)
{
    int fd;

    panes_arrange(tui);
    if (!tui->has_command)
        return 0;
    if (tw_host_option_int(tui->host, "tty"))
        fd = open_command_terminal(tui);
    else
        fd = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return tw_host_fail(tui->host, -errno, "cannot make a terminal for the command: %s",
                            strerror(errno));
    if (tw_sink_lend_terminal(tui->host, fd) < 0)
        return tw_host_fail(tui->host, -EBUSY, "another sink has given the command a terminal");
    if (tui->panes.terminals && tw_sink_set_command_env(tui->host, "TERM", TERMINAL_TYPE) < 0)
        return tw_host_fail(tui->host, -ENOMEM, "out of memory");
    return 0;
}

void panes_close_commands(struct tui *tui)
{
    for (struct terminal *terminal = tui->panes.terminals, *next; terminal; terminal = next) {
        next = terminal->next;
        if (terminal->child)
            remove_terminal(tui, terminal);
    }
}

void panes_finish(struct tui *tui)
{
    struct panes *panes = &tui->panes;

    while (panes->terminals) {
        struct terminal *terminal = panes->terminals;

        panes->terminals = terminal->next;
        shell_continue(&terminal->target);
        terminal_destroy(terminal);
    }
    if (panes->slave >= 0)
        close(panes->slave);
    panes->slave = -1;
    panes->shown = NULL;
}

static void limit_ended(struct tui *tui)
{
    struct terminal *oldest = NULL;
    int count = 0;

    for (struct terminal *at = tui->panes.terminals; at; at = at->next) {
        if (at->ended && count++ == 0)
            oldest = at;
    }
    if (count > ENDED_LIMIT)
        remove_terminal(tui, oldest);
}

/* Keys that are meant for one debugger must not end up in the next. */
static bool is_typing_to_command(const struct tui *tui)
{
    const struct terminal *shown = tui->panes.shown;

    return tui_context(tui) == CONTEXT_TERMINAL && shown->child && !shown->ended;
}

void panes_run(struct tui *tui, const char *command, int *pidfd)
{
    struct terminal *terminal = add_terminal(tui, command);
    int error = terminal ? shell_run_on_terminal(command, terminal->fd, &terminal->child) : -errno;

    if (!terminal || error) {
        tui_notice(tui, STYLE_FAILURE, "Cannot run %s: %s", command, strerror(-error));
        if (terminal)
            remove_terminal(tui, terminal);
        return;
    }
    terminal->target = *pidfd;
    *pidfd = -1;
    limit_ended(tui);
    if (is_typing_to_command(tui))
        return;
    tui->prompt.type = NULL;
    popup_close_all(&tui->popups);
    tui->panes.shown = terminal;
    tui->panes.terminal_focused = true;
}

int panes_watch(struct tui *tui)
{
    int error = 0;

    for (struct terminal *at = tui->panes.terminals; at && !error; at = at->next)
        error = tw_sink_watch(tui->host, at->fd, terminal_events(at));
    return error;
}

void panes_ready(struct tui *tui, int fd)
{
    for (struct terminal *terminal = tui->panes.terminals; terminal; terminal = terminal->next) {
        if (terminal->fd != fd)
            continue;
        terminal_pump(terminal);
        if (terminal->ended)
            shell_continue(&terminal->target);
        tui->dirty |= terminal == tui->panes.shown;
    }
}

void panes_trace_ended(struct tui *tui)
{
    if (tui->panes.shown && !tui->panes.shown->child)
        tui->panes.terminal_focused = false;
}

static void send_switch_key(struct tui *tui)
{
    uint32_t code = tui->keymap.keys[ACTION_SWITCH_PANE][0];

    if (code)
        terminal_send_code(tui->panes.shown, code);
}

bool panes_act(struct tui *tui, enum action action)
{
    struct panes *panes = &tui->panes;
    struct terminal *shown = panes->shown;

    if (!shown)
        return false;
    if (action == ACTION_SWITCH_PANE) {
        panes->terminal_focused = !panes->terminal_focused;
    } else if (action == ACTION_SEND_SWITCH_KEY) {
        send_switch_key(tui);
    } else if (action == ACTION_LAYOUT) {
        panes->automatic = false;
        panes->stacked = !panes->stacked;
    } else if (action == ACTION_GROW) {
        panes->list_percent += panes->list_percent < 100 - PERCENT_STEP ? PERCENT_STEP : 0;
    } else if (action == ACTION_SHRINK) {
        panes->list_percent -= panes->list_percent > PERCENT_STEP ? PERCENT_STEP : 0;
    } else if (action == ACTION_NEXT_TERMINAL) {
        panes->shown = shown->next ? shown->next : panes->terminals;
    } else if (action == ACTION_SCROLL_BACK || action == ACTION_SCROLL_FORWARD) {
        terminal_scroll(shown, action == ACTION_SCROLL_BACK ? shown->height : -shown->height);
    } else {
        return false;
    }
    panes_arrange(tui);
    return true;
}

void panes_key(struct tui *tui, const struct key *key)
{
    if (tui->panes.shown->ended)
        remove_terminal(tui, tui->panes.shown);
    else
        terminal_send_key(tui->panes.shown, key);
}

void panes_draw_terminal(struct tui *tui)
{
    const struct panes *panes = &tui->panes;
    const struct terminal *shown = panes->shown;
    struct tw_buffer *line = &tui->line;
    int count = 0, place = 0;

    pen_box(&tui->screen, panes->terminal, panes->terminal_focused ? STYLE_FOCUS : STYLE_BORDER);
    tw_buffer_clear(line);
    for (const struct terminal *terminal = panes->terminals; terminal; terminal = terminal->next) {
        count++;
        place = terminal == shown ? count : place;
    }
    if (count > 1)
        markup_printf(line, STYLE_TEXT, "%d of %d: ", place, count);
    markup_style(line, panes->terminal_focused ? STYLE_FOCUS : STYLE_TITLE);
    tw_buffer_add(line, shown->title.data, shown->title.length);
    pen_caption(&tui->screen, panes->terminal, 0, false, line);
    tw_buffer_clear(line);
    if (shown->scrolled)
        markup_printf(line, STYLE_WARNING, "%zu lines back", shown->scrolled);
    else if (shown->ended)
        markup_add(line, STYLE_WARNING, "ended: a key closes it");
    pen_caption(&tui->screen, panes->terminal, panes->terminal.height - 1, true, line);
    terminal_draw(shown, &tui->screen, rect_inside(panes->terminal),
                  tui_context(tui) == CONTEXT_TERMINAL);
}
