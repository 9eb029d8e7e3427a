/* The menu of what can be copied from a row, and the way to the clipboard. */
#include "base/shell.h"
#include "popups/popups.h"
#include "state/row_text.h"

#include <tracewire/sdk/base/base64.h>
#include <tracewire/sdk/exec/reproduce.h>
#include <tracewire/sdk/text/describe.h>

#include <errno.h>

#define FIRST_ITEM ACTION_COPY_COMMAND
#define ITEM_COUNT (ACTION_COPY_ROW - FIRST_ITEM + 1)

static int send_to_terminal(struct tui *tui, const struct tw_buffer *text)
{
    struct tw_buffer *sequence = &tui->piece;

    tw_buffer_clear(sequence);
    tw_buffer_add_string(sequence, "\033]52;c;");
    tw_base64_encode(sequence, text->data, text->length);
    tw_buffer_add_char(sequence, '\a');
    if (sequence->failed)
        return -ENOMEM;
    screen_send(&tui->screen, sequence->data, sequence->length);
    return 0;
}

static int send_to_clipboard(struct tui *tui, const struct tw_buffer *text)
{
    const char *command = tw_host_option_string(tui->host, "clipboard");

    if (text->failed)
        return -ENOMEM;
    if (!command)
        return send_to_terminal(tui, text);
    shell_reap(&tui->copier);
    return shell_run_with_input(command, text, &tui->copier);
}

static void add_list(const struct tw_value *list, const char *separator, struct tw_buffer *out)
{
    const struct tw_value *first = tw_value_first(list);

    for (const struct tw_value *item = first; item; item = tw_value_next(item))
        markup_word(out, STYLE_TEXT, item == first ? "" : separator, item);
    markup_state(out, first ? separator : "", list);
}

static void add_env_diff(struct tui *tui, const struct row *row, const struct tw_value *env,
                         struct tw_buffer *out)
{
    const struct tw_value *start = tui_source_field(tui, row->source, TW_FIELD_ENV);

    out->failed |= tw_env_diff_compute(&tui->env_diff, start, env) < 0;
    for (size_t i = 0; i < tui->env_diff.count && !out->failed; i++)
        row_text_env_change(&tui->env_diff.changes[i], i ? "\n" : "", out);
    markup_state(out, out->length ? "\n" : "", env);
}

static void add_row(struct tui *tui, row_number number, struct tw_buffer *out)
{
    const struct row *row = store_row(&tui->store, number);

    row_text_head(tui, number, out);
    for (enum part part = 0; part < PART_COUNT; part++) {
        if (row_text_parts(tui) & 1U << part && row->parts[part]) {
            store_markup(&tui->store, number, part, out);
            tw_buffer_add_string(out, part == PART_COMMAND ? "" : " ");
        }
    }
}

static void add_item(struct tui *tui, row_number number, const struct tw_message *message,
                     enum action item, struct tw_buffer *out)
{
    const struct row *row = store_row(&tui->store, number);
    const struct tw_message *source = tui_source_begin(tui, row->source);

    switch (item) {
    case ACTION_COPY_COMMAND:
        tw_reproduce_exec(out, message, source, 0);
        break;
    case ACTION_COPY_COMMAND_ENV:
        tw_reproduce_exec(out, message, source, TW_REPRODUCE_WHOLE_ENV);
        break;
    case ACTION_COPY_COMMAND_STDIO:
        tw_reproduce_exec(out, message, source, TW_REPRODUCE_STDIO);
        break;
    case ACTION_COPY_ARGV:
        add_list(tw_message_get(message, TW_FIELD_ARGV), " ", out);
        break;
    case ACTION_COPY_ENV:
        add_list(tw_message_get(message, TW_FIELD_ENV), "\n", out);
        break;
    case ACTION_COPY_ENV_DIFF:
        add_env_diff(tui, row, tw_message_get(message, TW_FIELD_ENV), out);
        break;
    case ACTION_COPY_FILENAME:
        markup_word(out, STYLE_TEXT, "", tw_message_get(message, TW_FIELD_FILENAME));
        break;
    case ACTION_COPY_RESULT:
        row_text_result(row, out);
        break;
    default:
        add_row(tui, number, out);
    }
}

static void copy_item(struct tui *tui, row_number number, enum action item)
{
    const struct tw_message *message = store_message(&tui->store, number);
    struct tw_buffer *text = &tui->line;
    int error;

    if (!message) {
        tui_notice(tui, STYLE_WARNING, "This event has been evicted");
        return;
    }
    tw_buffer_clear(&tui->piece);
    tw_buffer_clear(text);
    add_item(tui, number, message, item, &tui->piece);
    tw_message_unref(message);
    markup_strip(&tui->piece, text);
    if (!text->length && !text->failed) {
        tui_notice(tui, STYLE_WARNING, "%s is empty: nothing was copied", action_help(item));
        return;
    }
    error = send_to_clipboard(tui, text);
    if (error)
        tui_notice(tui, STYLE_FAILURE, "Cannot copy: %s", strerror(-error));
    else
        tui_notice(tui, STYLE_SUCCESS, "Copied: %s, %s", action_help(item),
                   tw_describe_size(text->length).text);
}

static size_t copy_count(const struct tui *tui, const struct popup *popup)
{
    (void)tui;
    (void)popup;
    return ITEM_COUNT;
}

static void copy_write_line(struct tui *tui, const struct popup *popup, size_t index,
                            struct tw_buffer *out)
{
    (void)popup;
    tui_add_key(tui, out, FIRST_ITEM + index, "  ");
    tw_buffer_add_string(out, action_help(FIRST_ITEM + index));
}

static void copy_act(struct tui *tui, struct popup *popup, enum action action)
{
    if (action == ACTION_ACCEPT)
        action = FIRST_ITEM + popup->selected;
    if (action < FIRST_ITEM || action >= FIRST_ITEM + ITEM_COUNT)
        return;
    copy_item(tui, popup->row, action);
    popup_close(&tui->popups);
}

void copy_open(struct tui *tui, row_number number)
{
    static const struct hint hints[] = {{ACTION_CLOSE, "Close"}, {ACTION_ACCEPT, "Copy"}, {0}};
    static const struct popup_type type = {
        .context = CONTEXT_COPY,
        .title = "Copy",
        .width = 44,
        .hints = hints,
        .count = copy_count,
        .write_line = copy_write_line,
        .act = copy_act,
    };
    const struct row *row = store_row(&tui->store, number);

    if (row && row->kind == ROW_EXEC)
        popup_open(&tui->popups, &type, number);
    else
        copy_item(tui, number, ACTION_COPY_ROW);
}
