/* The words in which a program told of its failure. */
#include "why.h"

#include <tracewire/sdk/base/utf8.h>

#include <inttypes.h>

#define LINE_LIMIT 240

/* Compilers colour their messages, and the codes for that would only be noise once escaped. */
static void print_line(struct tw_report *report, const char *line, size_t length)
{
    const char *end = line + length - (length > 0 && line[length - 1] == '\r');
    size_t room = report->top == UINT32_MAX ? SIZE_MAX : LINE_LIMIT;

    tw_report_say(report, TW_STYLE_FAINT, report->markdown ? "" : "  | ");
    while (line < end && room > 0) {
        size_t codes =
            line[0] == '\033' && line[1] == '[' ? 2 + strspn(line + 2, "0123456789;") : 0;
        const char *next = memchr(line + 1, '\033', end - line - 1);
        size_t plain = (next ? next : end) - line;

        if (codes && (line[codes] == 'm' || line[codes] == 'K')) {
            line += codes + 1;
            continue;
        }

        size_t shown = tw_text_cut(line, plain, room);
        tw_report_traced(report, line, shown);
        line += shown;
        room = shown < plain ? 0 : room - shown;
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

static uint32_t count_lines(const char *line, const char *end)
{
    uint32_t count = 0;

    for (const char *next; line < end; line = next) {
        next = next_line(line, end);
        count += !is_blank(line, next);
    }
    return count;
}

static void print_lines(struct tw_report *report, const char *text, size_t length, uint32_t lines)
{
    const char *end = text + length, *error = tw_words_find_error(text);
    uint32_t count = count_lines(text, end), number = 0;
    uint32_t first = error ? count_lines(text, error) : UINT32_MAX;

    if (count == 0)
        return;
    /* One line more, for "In function" and the like. */
    first -= first > 0 && lines > 3;
    if (count <= lines || first > count - lines)
        first = count <= lines ? 0 : count - lines;
    tw_report_block(report);
    for (const char *line = text, *next; line < end; line = next) {
        next = next_line(line, end);
        if (!is_blank(line, next) && number++ >= first && number - first <= lines)
            print_line(report, line, next - line - (next[-1] == '\n'));
    }
    tw_report_close(report);
    if (count > lines)
        tw_report_say(report, TW_STYLE_FAINT, "  ... and %" PRIu32 " more of its lines\n",
                      count - lines);
}

void print_message(struct why *why, uint32_t node, uint32_t lines)
{
    struct tw_report *report = &why->files.report;
    struct tw_words words = tw_evidence_words(&why->evidence, &report->tree, node);
    const char *text = "";
    size_t length = 0;

    if (!report->json) {
        tw_value_text(words.value, &text, &length);
        print_lines(report, text, length, lines);
        return;
    }
    tw_json_write_value(&report->out, "message", words.value);
    if (words.is_stdout)
        tw_json_write_bool(&report->out, "message_is_stdout", true);
}
