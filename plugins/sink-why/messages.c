#include "messages.h"

#include <tracewire/sdk/text/text.h>

#include <inttypes.h>

#define LINE_LIMIT 240

void messages_finish(struct messages *messages)
{
    const struct tw_message *event;

    for (size_t cursor = 0; (event = tw_idmap_next_ptr(&messages->events, &cursor, NULL));)
        tw_message_unref(event);
    tw_idmap_finish(&messages->events);
}

int messages_add(struct messages *messages, const struct tw_exec_tree *tree,
                 const struct tw_message *event)
{
    uint64_t by = 0;

    tw_value_uint(tw_message_get(event, TW_FIELD_BY), &by);

    uint32_t node = tw_exec_tree_find(tree, by);
    if (!node || tw_idmap_get(&messages->events, node))
        return 0;
    if (tw_idmap_put_ptr(&messages->events, node, (void *)event) < 0)
        return -ENOMEM;
    tw_message_ref(event);
    return 0;
}

void messages_drop(struct messages *messages, uint32_t node)
{
    tw_message_unref(tw_idmap_remove_ptr(&messages->events, node));
}

static const struct tw_value *value_of(const struct messages *messages, uint32_t node)
{
    const struct tw_message *event = tw_idmap_get_ptr(&messages->events, node);

    return event ? tw_message_get(event, TW_FIELD_TEXT) : NULL;
}

const char *messages_text(const struct messages *messages, const struct tw_exec_tree *tree,
                          uint32_t node)
{
    const char *text = NULL;

    if (node && tw_exec_tree_source(tree, node)->collected & TW_COLLECTED_STDERR)
        text = "";
    tw_value_bytes(value_of(messages, node), &text, NULL);
    return text;
}

/* Compilers colour their messages, and the codes for that would only be noise once escaped. */
static void print_line(struct tw_report *report, const char *line, size_t length)
{
    const char *end = line + length - (length > 0 && line[length - 1] == '\r');
    size_t room = report->top == UINT32_MAX ? SIZE_MAX : LINE_LIMIT;

    tw_report_say(report, TW_STYLE_FAINT, "  | ");
    while (line < end && room > 0) {
        size_t codes =
            line[0] == '\033' && line[1] == '[' ? 2 + strspn(line + 2, "0123456789;") : 0;
        const char *next = memchr(line + 1, '\033', end - line - 1);
        size_t plain = (next ? next : end) - line;

        if (codes && (line[codes] == 'm' || line[codes] == 'K')) {
            line += codes + 1;
            continue;
        }
        plain = plain < room ? plain : room;
        tw_text_escape(&report->out, line, plain);
        line += plain;
        room -= plain;
    }
    tw_buffer_add_string(&report->out, line < end ? "...\n" : "\n");
}

static const char *next_line(const char *line, const char *end)
{
    const char *newline = memchr(line, '\n', end - line);

    return newline ? newline + 1 : end;
}

static bool is_blank(const char *line, const char *next)
{
    return line + strspn(line, " \t\r\n") >= next;
}

void messages_print(const struct messages *messages, struct tw_report *report, uint32_t node,
                    uint32_t lines)
{
    const struct tw_value *value = value_of(messages, node);
    const char *text = "";
    size_t length = 0;
    uint32_t count = 0, first = UINT32_MAX, number = 0;

    if (report->json) {
        tw_json_write_value(&report->out, "message", value);
        return;
    }
    tw_value_bytes(value, &text, &length);

    const char *end = text + length;
    for (const char *line = text, *next; line < end; line = next) {
        next = next_line(line, end);
        /* One line more, for "In function" and the like. */
        if (first == UINT32_MAX &&
            (memmem(line, next - line, "rror:", 5) || memmem(line, next - line, "error[", 6) ||
             memmem(line, next - line, "Error at", 8)))
            first = count - (count > 0 && lines > 3);
        count += !is_blank(line, next);
    }
    if (count <= lines || first > count - lines)
        first = count <= lines ? 0 : count - lines;
    for (const char *line = text, *next; line < end; line = next) {
        next = next_line(line, end);
        if (!is_blank(line, next) && number++ >= first && number - first <= lines)
            print_line(report, line, next - line - (next[-1] == '\n'));
    }
    if (count > lines)
        tw_report_say(report, TW_STYLE_FAINT, "  ... and %" PRIu32 " more of its lines\n",
                      count - lines);
    if (tw_value_state(value) == TW_REDACTED)
        tw_report_say(report, TW_STYLE_WARNING, "  <redacted>\n");
}
