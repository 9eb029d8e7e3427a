/* sink-tui: the options, and the callbacks through which the core's loop drives the interface. */
#include "base/shell.h"
#include "frame.h"
#include "input.h"
#include "list/list.h"
#include "messages.h"
#include "state/panes.h"

#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/base/clock.h>

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>

#define FRAME_NS         (33 * TW_MILLISECOND)
#define SCROLLBACK_LIMIT 10000000

static const struct tw_option options[] = {
    TW_OPTION(BOOL, "tty", NULL, "true",
              "Give the command a terminal pane; without one, its standard streams are /dev/null."),
    TW_OPTION(CHOICE, "layout", "auto|stacked|side-by-side", "auto",
              "Where the terminal goes; auto puts it beside the list from 200 columns up."),
    TW_OPTION(CHOICE, "focus", "terminal|events", "terminal", "The pane that gets keys at first."),
    TW_OPTION(BOOL, "follow", NULL, "true", "Keep the newest event selected."),
    TW_OPTION(BOOL, "tree", NULL, NULL, "Show the events as a tree."),
    TW_OPTION(BOOL, "show-ids", NULL, NULL, "Show each event's id, by which the reports name it."),
    TW_OPTION(BOOL, "show-time", NULL, NULL, "Show the time of each event."),
    TW_OPTION(BOOL, "show-cwd", NULL, NULL, "Show each exec's working directory."),
    TW_OPTION(BOOL, "show-env", NULL, NULL, "Show how each exec's environment has changed."),
    TW_OPTION(INT, "max-events", "N", "1000000", "Keep this many events, the newest; 0 keeps all."),
    TW_OPTION(INT, "scrollback", "LINES", "10000", "How far a terminal pane scrolls back."),
    TW_OPTION(CHOICE, "on-quit", "wait|terminate|kill", "wait",
              "What quitting does to a command that is still running."),
    TW_OPTION(STRING, "on-hit", "COMMAND", NULL,
              "At each breakpoint hit, detach the process stopped and run this in a new pane, with "
              "{{PID}} replaced."),
    TW_OPTION(STRING, "debugger", "COMMAND", "gdb -p {{PID}}",
              "The command that the list of hits offers to run."),
    TW_OPTION(STRING, "clipboard", "COMMAND", NULL,
              "Copy into this command's input, such as wl-copy, and not through OSC 52."),
    TW_OPTION(BOOL, "mouse", NULL, "true", "Take the wheel and clicks."),
    TW_OPTION(MAP, "keys", "ACTION=KEYS", NULL,
              "Bind an action to keys, such as 'quit=x ctrl+q'; F1 lists the actions."),
    TW_OPTION(MAP, "theme", "STYLE=LOOK", NULL, "Change a style, such as 'program=bold blue'."),
};

static void tui_destroy(void *instance)
{
    struct tui *tui = instance;

    panes_finish(tui);
    control_finish(&tui->control);
    popup_close_all(&tui->popups);
    search_finish(&tui->search);
    store_finish(&tui->store);
    screen_finish(&tui->screen);
    for (uint32_t i = 0; i < tui->sources.count; i++)
        tw_message_unref(tui->sources.items[i].begin);
    TW_ARRAY_FINISH(&tui->sources);
    for (enum part part = 0; part < PART_COUNT; part++)
        tw_buffer_finish(&tui->parts[part]);
    tw_buffer_finish(&tui->line);
    tw_buffer_finish(&tui->piece);
    tw_buffer_finish(&tui->notice);
    tw_buffer_finish(&tui->outcome);
    tw_buffer_finish(&tui->prompt.text);
    tw_env_diff_finish(&tui->env_diff);
    if (tui->locale)
        freelocale(tui->locale);
    free(tui);
}

static int read_options(struct tui *tui)
{
    struct tw_host *host = tui->host;
    const char *layout = tw_host_option_string(host, "layout");
    int64_t limit = tw_host_option_int(host, "max-events");
    int64_t scrollback = tw_host_option_int(host, "scrollback");
    int error;

    if (limit < 0)
        return tw_host_fail_option(host, "max-events", "must not be negative");
    if (scrollback < 0 || scrollback > SCROLLBACK_LIMIT)
        return tw_host_fail_option(host, "scrollback", "must be from 0 to %d", SCROLLBACK_LIMIT);
    tui->panes.automatic = strcmp(layout, "auto") == 0;
    tui->panes.stacked = strcmp(layout, "stacked") == 0;
    tui->view.follow = tw_host_option_int(host, "follow");
    tui->view.tree = tw_host_option_int(host, "tree");
    tui->columns.ids = tw_host_option_int(host, "show-ids");
    tui->columns.time = tw_host_option_int(host, "show-time");
    tui->columns.cwd = tw_host_option_int(host, "show-cwd");
    tui->columns.env = tw_host_option_int(host, "show-env");
    tui->screen.mouse = tw_host_option_int(host, "mouse");
    error = keymap_init(&tui->keymap, host);
    if (!error)
        error = theme_init(&tui->screen.theme, host);
    if (!error && store_init(&tui->store, limit) < 0)
        error = tw_host_fail(host, -ENOMEM, "out of memory");
    return error;
}

static int tui_create(struct tw_host *host, void **instance)
{
    struct tui *tui = calloc(1, sizeof(*tui));
    int error;

    if (!tui)
        return tw_host_fail(host, -ENOMEM, "out of memory");
    tui->host = host;
    tui->screen.fd = tui->panes.slave = -1;
    tui->panes.list_percent = 60;
    tui->view.store = &tui->store;
    tui->view.search = &tui->search;
    error = read_options(tui);
    if (error)
        tui_destroy(tui);
    else
        *instance = tui;
    return error;
}

/* The user's locale, or else the nearest that exists: over ssh, theirs is often not installed. */
static locale_t open_locale(void)
{
    locale_t locale = newlocale(LC_CTYPE_MASK, "", NULL);

    locale = locale ? locale : newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    return locale ? locale : newlocale(LC_CTYPE_MASK, "C", NULL);
}

static int tui_prepare(void *instance)
{
    struct tui *tui = instance;
    int error;

    tui->has_command = tw_host_query(tui->host, TW_QUERY_HAS_COMMAND) > 0;
    tui->locale = open_locale();
    if (!tui->locale)
        return tw_host_fail(tui->host, -errno, "cannot start: %s", strerror(errno));
    error = screen_init(&tui->screen, tui->host);
    return error ? error : panes_prepare(tui);
}

/* ncurses and wcwidth get the user's locale, without its being set for other plugins. */
static int with_locale(struct tui *tui, int (*work)(struct tui *tui))
{
    locale_t before = uselocale(tui->locale);
    int result = work(tui);

    uselocale(before);
    return result;
}

/* With nothing to do the timer is off, so that an idle interface is never woken. */
static void set_timer(struct tui *tui)
{
    int64_t wake_ns = tui->dirty              ? tui->drawn_ns + FRAME_NS
                      : tui->watched.is_shown ? tui->watched.stale_ns
                                              : TW_NEVER;
    int64_t now_ns = tw_clock_now();

    if (tui->typed_length && tui->typed_ns + ESCAPE_PATIENCE_NS < wake_ns)
        wake_ns = tui->typed_ns + ESCAPE_PATIENCE_NS;
    if (search_is_busy(&tui->search, &tui->store))
        wake_ns = 1;
    if (wake_ns == TW_NEVER)
        tw_sink_wake_after(tui->host, -1);
    else
        tw_sink_wake_after(tui->host,
                           wake_ns > now_ns ? (int)((wake_ns - now_ns) / TW_MILLISECOND + 1) : 0);
}

/* Does what is due. A key is answered at once, and anything else at the frame rate. */
static int catch_up(struct tui *tui)
{
    input_expire(tui, tw_clock_now());
    tui->dirty |= search_is_busy(&tui->search, &tui->store);
    if (list_advance_search(tui) < 0 || panes_watch(tui) < 0)
        return tw_host_fail(tui->host, -ENOMEM, "out of memory");
    tui->dirty |= tui->watched.is_shown && tw_clock_now() >= tui->watched.stale_ns;
    if (tui->dirty && tw_clock_now() - tui->drawn_ns >= FRAME_NS) {
        tui->watched.is_shown = false;
        frame_draw(tui);
        tui->dirty = false;
        tui->drawn_ns = tw_clock_now();
    }
    set_timer(tui);
    return 0;
}

static int take_terminal(struct tui *tui)
{
    int error = screen_start(&tui->screen, tui->host);

    if (!error) {
        panes_arrange(tui);
        frame_draw(tui);
    }
    return error;
}

static int retake_terminal(struct tui *tui)
{
    screen_reset(&tui->screen);
    panes_arrange(tui);
    return 0;
}

static int tui_start(void *instance)
{
    struct tui *tui = instance;

    if (tw_sink_watch(tui->host, tui->screen.fd, POLLIN) < 0 || panes_watch(tui) < 0)
        return tw_host_fail(tui->host, -ENOMEM, "out of memory");
    tw_sink_linger(tui->host, true);
    return with_locale(tui, take_terminal);
}

static int tui_finish(void *instance)
{
    struct tui *tui = instance;

    screen_stop(&tui->screen);
    control_finish(&tui->control);
    panes_finish(tui);
    shell_reap(&tui->copier);
    return 0;
}

static int tui_write(void *instance, const struct tw_message *message)
{
    struct tui *tui = instance;

    if (messages_take(tui, message) < 0)
        return tw_host_fail(tui->host, -ENOMEM, "out of memory; try a lower --max-events");
    return 0;
}

static int tui_flush(void *instance)
{
    return with_locale(instance, catch_up);
}

static int tui_ready(void *instance, int fd, int events)
{
    struct tui *tui = instance;
    int error = 0;

    (void)events;
    if (fd == tui->screen.fd)
        error = input_read(tui);
    else
        panes_ready(tui, fd);
    return error ? error : tui_flush(tui);
}

static int tui_signal(void *instance, int signal_number)
{
    if (signal_number == SIGWINCH || signal_number == SIGCONT)
        with_locale(instance, retake_terminal);
    return tui_flush(instance);
}

const struct tw_plugin *tw_plugin_entry(uint32_t index)
{
    static const struct tw_plugin plugin = {
        TW_PLUGIN_HEAD(SINK),
        .flags = TW_SINK_OWNS_TERMINAL | TW_SINK_SHOWS_NOTICES | TW_SINK_CONTROLS,
        .name = "tui",
        .summary = "Browse a trace in the terminal, and stop programs at their exec.",
        .options = options,
        .option_count = TW_COUNT_OF(options),
        .create = tui_create,
        .destroy = tui_destroy,
        .prepare = tui_prepare,
        .start = tui_start,
        .finish = tui_finish,
        .write = tui_write,
        .flush = tui_flush,
        .timer = tui_flush,
        .ready = tui_ready,
        .signal = tui_signal,
    };

    return index == 0 ? &plugin : NULL;
}
