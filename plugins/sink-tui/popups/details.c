/* The details of one row, and the tabs that compare an exec with the start or with its parent. */
#include "popups/popups.h"
#include "state/row_text.h"

#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/exec/collected.h>
#include <tracewire/sdk/exec/fd_diff.h>
#include <tracewire/sdk/text/describe.h>

#include <inttypes.h>

enum tab { TAB_INFO, TAB_ENV, TAB_FDS, TAB_FILES, TAB_ERRORS, TAB_COUNT };

static bool is_exec(const struct tui *tui, row_number number)
{
    const struct row *row = store_row(&tui->store, number);

    return row && row->kind == ROW_EXEC;
}

/* The last two tabs exist only in a trace that recorded something for them. */
static int count_tabs(const struct tui *tui, row_number number)
{
    const struct row *row = store_row(&tui->store, number);
    const struct tw_message *begin = tui_source_begin(tui, row->source);

    return row->last_touch || (begin && tw_collected_bits(begin)) ? TAB_COUNT : TAB_FILES;
}

static void write_env(struct tui *tui, const struct tw_value *before, const struct tw_value *env,
                      struct tw_buffer *out)
{
    const struct tw_env_diff *diff = &tui->env_diff;

    if (before && tw_env_diff_compute(&tui->env_diff, before, env) < 0) {
        out->failed = true;
        return;
    }
    for (size_t i = 0; before && i < diff->count; i++) {
        row_text_env_change(&diff->changes[i], "  \t", out);
        if (diff->changes[i].before && diff->changes[i].after)
            markup_word(out, STYLE_DIM, "\n   was \t", diff->changes[i].before);
        tw_buffer_add_char(out, '\n');
    }
    if (before && diff->incomplete)
        markup_add(out, STYLE_WARNING, "  Part of an environment is unknown: there may be more\n");
    else if (before && !diff->count)
        markup_add(out, STYLE_DIM, "  None\n");
    markup_printf(out, STYLE_TITLE, "\nAll %zu, as passed", tw_value_count(env));
    markup_state(out, " ", env);
    for (const struct tw_value *entry = tw_value_first(env); entry; entry = tw_value_next(entry))
        markup_word(out, STYLE_TEXT, "\n  \t", entry);
}

static void write_fd(const struct tw_value *entry, enum style style, const char *mark,
                     struct tw_buffer *out)
{
    static const char *const numbers[] = {TW_FIELD_OFFSET, TW_FIELD_INODE, TW_FIELD_MOUNT_ID};
    uint64_t number;

    markup_printf(out, style, "%s%3" PRId64 " \t", mark, tw_fd_number(entry));
    markup_word(out, style, "",
                tw_value_type(entry) == TW_TYPE_MAP ? tw_value_get(entry, TW_FIELD_PATH) : entry);
    if (tw_value_uint(tw_value_get(entry, TW_FIELD_FLAGS), &number) == TW_OK)
        markup_printf(out, STYLE_DIM, "  %s", tw_describe_open_flags(number).text);
    for (size_t i = 0; i < TW_COUNT_OF(numbers); i++) {
        if (tw_value_uint(tw_value_get(entry, numbers[i]), &number) == TW_OK)
            markup_printf(out, STYLE_DIM, " %s=%" PRIu64, numbers[i], number);
    }
    tw_buffer_add_char(out, '\n');
}

static void write_fds(const struct tw_value *before, const struct tw_value *fds,
                      struct tw_buffer *out)
{
    struct tw_fd_diff diff = tw_fd_diff_start(before, fds);
    struct tw_fd_change change;
    size_t count = 0;

    for (; before && tw_fd_diff_next(&diff, &change); count++) {
        if (!change.after)
            write_fd(change.before, STYLE_REMOVED, "  -", out);
        else if (!change.before)
            write_fd(change.after, STYLE_ADDED, "  +", out);
        else
            write_fd(change.after, STYLE_CHANGED, "  ~", out);
    }
    if (before && !count)
        markup_add(out, STYLE_DIM, "  None\n");
    markup_printf(out, STYLE_TITLE, "\nAll %zu that it inherits", tw_value_count(fds));
    markup_state(out, " ", fds);
    tw_buffer_add_char(out, '\n');
    for (const struct tw_value *entry = tw_value_first(fds); entry; entry = tw_value_next(entry))
        write_fd(entry, STYLE_TEXT, "   ", out);
}

static void write_comparison(struct tui *tui, const struct popup *popup,
                             const struct tw_message *exec, struct tw_buffer *out)
{
    const struct row *row = store_row(&tui->store, popup->row);
    const char *key = popup->tab == TAB_ENV ? TW_FIELD_ENV : TW_FIELD_FDS;
    const struct tw_message *parent = store_message(&tui->store, row->parent);
    const struct tw_value *after = tw_message_get(exec, key);
    const struct tw_value *before = tui_source_field(tui, row->source, key);

    if (popup->against_parent)
        before = parent ? tw_message_get(parent, key) : NULL;
    markup_printf(out, STYLE_TITLE, "Changes since %s\n",
                  popup->against_parent ? "the parent exec" : "the start of the trace");
    if (tw_value_type(before) != TW_TYPE_LIST) {
        markup_add(out, STYLE_WARNING, "  There is nothing to compare with\n");
        before = NULL;
    }
    if (tw_value_type(after) != TW_TYPE_LIST)
        markup_word(out, STYLE_TEXT, "  ", after);
    else if (popup->tab == TAB_ENV)
        write_env(tui, before, after, out);
    else
        write_fds(before, after, out);
    tw_message_unref(parent);
}

static void details_write(struct tui *tui, struct popup *popup, struct tw_buffer *out)
{
    const struct tw_message *message = store_message(&tui->store, popup->row);

    if (!store_row(&tui->store, popup->row))
        markup_add(out, STYLE_WARNING, "This event has been evicted");
    else if (!message)
        out->failed = true;
    else if (popup->tab == TAB_INFO)
        details_write_info(tui, popup->row, message, out);
    else if (popup->tab == TAB_FILES)
        details_write_files(tui, popup->row, out);
    else if (popup->tab == TAB_ERRORS)
        details_write_errors(tui, popup->row, out);
    else
        write_comparison(tui, popup, message, out);
    tw_message_unref(message);
}

static void details_write_title(struct tui *tui, const struct popup *popup, struct tw_buffer *out)
{
    static const char *const names[TAB_COUNT] = {"Info", "Environment", "Descriptors", "Files",
                                                 "Error output"};

    for (int tab = 0; is_exec(tui, popup->row) && tab < count_tabs(tui, popup->row); tab++) {
        markup_add(out, STYLE_TEXT, " ");
        if (tab == popup->tab)
            markup_printf(out, STYLE_SELECTED, "[%s]", names[tab]);
        else
            markup_printf(out, STYLE_TEXT, " %s ", names[tab]);
    }
}

static void details_act(struct tui *tui, struct popup *popup, enum action action)
{
    bool next = action == ACTION_NEXT_TAB || action == ACTION_RIGHT;
    bool previous = action == ACTION_PREVIOUS_TAB || action == ACTION_LEFT;

    if (action == ACTION_COPY)
        copy_open(tui, popup->row);
    if (!is_exec(tui, popup->row))
        return;
    if (next || previous) {
        int count = count_tabs(tui, popup->row);

        popup->tab = (popup->tab + (next ? 1 : count - 1)) % count;
    } else if (action == ACTION_BASELINE) {
        popup->against_parent = !popup->against_parent;
        popup->tab = popup->tab == TAB_FDS ? TAB_FDS : TAB_ENV;
    } else if (action == ACTION_PARENT && tui_select_parent(tui, popup->row) == 0) {
        popup->row = tui->view.selected;
    } else {
        return;
    }
    popup->top = 0;
}

void details_open(struct tui *tui, row_number number)
{
    static const struct hint exec_hints[] = {
        {ACTION_CLOSE, "Close"},   {ACTION_NEXT_TAB, "Next tab"},
        {ACTION_PARENT, "Parent"}, {ACTION_BASELINE, "Diff against parent or start"},
        {ACTION_COPY, "Copy"},     {0},
    };
    static const struct hint other_hints[] = {{ACTION_CLOSE, "Close"}, {ACTION_COPY, "Copy"}, {0}};
    static const struct popup_type exec_type = {
        .context = CONTEXT_DETAILS,
        .title = "Details",
        .tall = true,
        .hints = exec_hints,
        .write = details_write,
        .write_title = details_write_title,
        .act = details_act,
    };
    static const struct popup_type other_type = {
        .context = CONTEXT_DETAILS,
        .title = "Details",
        .hints = other_hints,
        .write = details_write,
        .act = details_act,
    };

    popup_open(&tui->popups, is_exec(tui, number) ? &exec_type : &other_type, number);
}
