#include "brief_line.h"

#include "exec_line.h"
#include "other_line.h"

#include <tracewire/names.h>
#include <tracewire/sdk/base/words.h>
#include <tracewire/sdk/exec/exec_name.h>
#include <tracewire/sdk/text/describe.h>
#include <tracewire/sdk/text/text.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#define DOTS        "..."
#define DOTS_WIDTH  (sizeof(DOTS) - 1)
#define PATH_WIDTH  28 /* in a command that does not fit, a longer path loses its folders */
#define INDENT_STEP 2

/* Options whose value is the next word, and says little about what this one run does. */
#define SETTINGS                                                                                   \
    "-D -I -L -U -W -C -A -m -x -z -j -MF -MQ -MT -include -isystem -imultiarch -dumpbase "        \
    "-dumpbase-ext -dumpdir -plugin --plugin -dynamic-linker"

/* The words of a command after the program, and the one among them that names its work. */
struct command {
    const struct tw_value *argv;
    const struct tw_value *subject;
    struct tw_exec_name name;
};

size_t brief_line_terminal_width(void)
{
    const char *columns = getenv("COLUMNS");
    long width = columns ? strtol(columns, NULL, 10) : 0;
    struct winsize size;

    for (int fd = STDOUT_FILENO; width <= 0 && fd <= STDERR_FILENO; fd++)
        width = ioctl(fd, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
    return width > 0 ? (size_t)MIN(MAX(width, BRIEF_MIN_WIDTH), UINT16_MAX) : 80;
}

static const char *text_of(const struct tw_value *word)
{
    const char *text;

    return tw_value_text(word, &text, NULL) <= TW_REDACTED ? text : "";
}

static size_t fit(const struct tw_buffer *text, size_t limit, size_t *width)
{
    return tw_text_fit(text->data, text->length, limit, width);
}

static size_t width_of(const struct tw_buffer *text)
{
    size_t width;

    fit(text, UINT16_MAX + 1, &width);
    return width;
}

/* Cuts the text to that many columns, with dots at its end if it was wider. */
static void cut(struct tw_buffer *text, size_t width)
{
    size_t used;

    if (fit(text, width, &used) == text->length)
        return;
    text->length = fit(text, width - MIN(width, DOTS_WIDTH), &used);
    tw_buffer_add(text, DOTS, MIN(width, DOTS_WIDTH));
}

static void command_init(struct command *command, const struct tw_message *exec)
{
    const struct tw_exec_name *name = &command->name;

    *command = (struct command){.argv = tw_message_get(exec, TW_FIELD_ARGV)};
    tw_exec_name_init(&command->name, exec);
    if (name->length == name->program_length)
        return;
    for (const struct tw_value *previous = tw_value_first(command->argv), *word;
         !command->subject && (word = tw_value_next(previous)); previous = word) {
        if (strcmp(tw_word_basename(text_of(word)), name->text + name->program_length + 1) == 0 &&
            !tw_word_is_in(text_of(previous), SETTINGS))
            command->subject = word;
    }
}

/* Adds a word. In the short form a long path loses its folders, and a script its line breaks. */
static void add_word(struct tw_buffer *out, const struct tw_value *word, bool is_short)
{
    const char *text = text_of(word), *base = tw_word_basename(text);
    size_t start;

    tw_buffer_add_char(out, ' ');
    start = out->length;
    if (is_short && strpbrk(text, " \t\n")) {
        tw_buffer_add_char(out, '\'');
        while (*(text += strspn(text, " \t\n"))) {
            size_t length = strcspn(text, " \t\n");

            tw_buffer_add(out, " ", out->length > start + 1);
            tw_text_escape(out, text, length);
            text += length;
        }
        tw_buffer_add_char(out, '\'');
    } else if (is_short && strlen(text) > PATH_WIDTH && base - text > (ptrdiff_t)DOTS_WIDTH + 1 &&
               !strpbrk(text, "=;*^$\\|:")) {
        bool follows_dots =
            start > DOTS_WIDTH + 1 && !out->failed &&
            memcmp(out->data + start - DOTS_WIDTH - 2, " " DOTS, DOTS_WIDTH + 1) == 0;

        out->length -= follows_dots;
        tw_buffer_add_string(out, follows_dots ? "/" : DOTS "/");
        tw_text_quote(out, base, strlen(base));
    } else {
        tw_describe_value(out, word);
        return;
    }
    tw_describe_flaw(out, word);
}

/* Whether a word is an option, a variable or a system library, which a long command can lose. */
static bool is_setting(const char *previous, const char *word)
{
    bool is_option = word[0] == '-';

    if (!is_option && tw_word_is_in(previous, SETTINGS))
        return true;
    if (tw_word_starts_with(word, "/usr/lib") && tw_word_is_in(tw_word_extension(word), "o a so"))
        return true;
    if (!is_option)
        return word[strcspn(word, "= ")] == '=' ? !tw_word_is_in(previous, "-c -ec -e")
                                                : tw_word_is_in(tw_word_extension(word), "d Tpo");
    return strlen(word) > 2 || tw_word_is_in(word, SETTINGS " -g");
}

static void add_gap(struct tw_buffer *out, bool *is_in_gap)
{
    if (!*is_in_gap)
        tw_buffer_add_string(out, " " DOTS);
    *is_in_gap = true;
}

/* Adds the words that are no settings, as far as they fit, and always keeps room for the subject.
 */
static void add_essentials(struct tw_buffer *out, const struct command *command, size_t width)
{
    const char *previous = "";
    bool is_in_gap = false, is_full = false;
    size_t reserved = 0;

    if (command->subject) {
        add_word(out, command->subject, true);
        reserved = width_of(out) + 2 * (DOTS_WIDTH + 1);
        out->length = 0;
    }
    for (const struct tw_value *word = tw_value_next(tw_value_first(command->argv));
         word && (reserved || !is_full); previous = text_of(word), word = tw_value_next(word)) {
        size_t start = out->length;

        if (word == command->subject) {
            reserved = 0;
        } else if (is_full || is_setting(previous, text_of(word))) {
            add_gap(out, &is_in_gap);
            continue;
        }
        add_word(out, word, true);
        is_full = width_of(out) + MAX(reserved, tw_value_next(word) ? DOTS_WIDTH + 1 : 0) > width;
        /* A word is cut only if it is long, or all that there is. */
        if (is_full && word != command->subject &&
            (reserved || (start > 0 && out->length - start < PATH_WIDTH))) {
            out->length = start;
            add_gap(out, &is_in_gap);
        } else {
            is_in_gap = false;
            if (is_full && tw_value_next(word))
                add_gap(out, &is_in_gap);
        }
    }
}

static void add_arguments(struct tw_buffer *out, const struct command *command, size_t width)
{
    const struct tw_value *word = tw_value_next(tw_value_first(command->argv));
    struct tw_buffer essentials = {0};

    for (; word && out->length <= 4 * width; word = tw_value_next(word))
        add_word(out, word, strchr(text_of(word), '\n'));
    if (width_of(out) > width) {
        add_essentials(&essentials, command, width);
        /* Where only settings are left, their start says more than dots alone. */
        if (essentials.length > DOTS_WIDTH + 1 || essentials.failed) {
            tw_buffer_finish(out);
            *out = essentials;
        } else {
            tw_buffer_finish(&essentials);
        }
    }
    if (command->argv && tw_value_state(command->argv) != TW_OK) {
        tw_buffer_add_char(out, ' ');
        tw_describe_state(out, command->argv);
    }
}

/* How it ended, unless that was with status 0. Returns whether it is a failure. */
static bool describe_end(char *text, size_t size, const struct brief_line *brief)
{
    const struct tw_message *end = brief->end;
    int64_t number;

    text[0] = '\0';
    if (exec_failed(brief->exec)) {
        tw_value_int(tw_message_get(brief->exec, TW_FIELD_RESULT), &number);
        snprintf(text, size, "%.20s", tw_describe_errno(number).text);
        return true;
    }
    if (!end)
        snprintf(text, size, "%s", brief->is_repeat ? "continued" : "running");
    else if (tw_message_class(end) == TW_CLASS_EVENT)
        snprintf(text, size, "became #%" PRIu64, tw_message_id(end));
    else if (tw_message_is(end, TW_CLASS_STATE, TW_STATE_DETACHED))
        snprintf(text, size, "detached");
    else if (tw_value_int(tw_message_get(end, TW_FIELD_SIGNAL), &number) == TW_OK)
        snprintf(text, size, "%.20s", tw_describe_signal(number).text);
    else if (tw_value_int(tw_message_get(end, TW_FIELD_EXIT_CODE), &number) != TW_OK)
        snprintf(text, size, "ended");
    else if (number != 0)
        snprintf(text, size, "exit %" PRId64, number);
    return end && exit_is_failure(end);
}

static struct tw_description describe_time(const struct brief_line *brief)
{
    int64_t start_ns, end_ns, duration_ns;

    if (!brief->end || !tw_message_is(brief->end, TW_CLASS_STATE, TW_STATE_EXIT) ||
        exec_failed(brief->exec) || tw_message_time(brief->exec, &start_ns) != TW_OK ||
        tw_message_time(brief->end, &end_ns) != TW_OK ||
        __builtin_sub_overflow(end_ns, start_ns, &duration_ns))
        return (struct tw_description){""};
    return tw_describe_duration(duration_ns);
}

/* The time, the indent and the id. The indent stops at a quarter of the line. */
static void add_head(struct tw_buffer *out, const struct brief_line *brief, size_t width)
{
    size_t shown = MIN(brief->depth, width / 4 / INDENT_STEP);

    tw_buffer_add_string(out, brief->time);
    tw_buffer_add_repeated(out, ' ', shown * INDENT_STEP);
    if (shown < brief->depth)
        tw_buffer_printf(out, "+%zu ", brief->depth - shown);
    tw_buffer_printf(out, "#%" PRIu64 " ", tw_message_id(brief->exec));
    if (brief->parent_id)
        tw_buffer_printf(out, "(from #%" PRIu64 ") ", brief->parent_id);
}

/* Moves as much of a part to the line as there is room for. */
static void move_part(struct line *line, const char *style, struct tw_buffer *part, size_t *room)
{
    cut(part, *room);
    *room -= MIN(*room, width_of(part));
    line_add(line, style, tw_buffer_string(part));
    line->text.failed |= part->failed;
    tw_buffer_clear(part);
}

void brief_line_add(struct line *line, const struct brief_line *brief, size_t width)
{
    char ending[32], status[64];
    bool failed = describe_end(ending, sizeof(ending), brief);

    if (brief->folded)
        snprintf(status, sizeof(status), "+%" PRIu32 " folded%s%s", brief->folded,
                 *ending ? ", " : "", ending);
    else
        snprintf(status, sizeof(status), "%s", ending);

    struct tw_description duration = describe_time(brief);
    size_t tail = (*status ? strlen(status) + 1 : 0) +
                  (*duration.text ? MAX(strlen(duration.text), strlen("12.3 ms")) + 1 : 0);
    size_t room = width - MIN(width, tail + 1);
    struct tw_buffer part = {0};
    struct command command;

    command_init(&command, brief->exec);
    add_head(&part, brief, width);
    move_part(line, STYLE_FAINT, &part, &room);
    tw_text_escape(&part, command.name.text,
                   brief->is_repeat ? command.name.length : command.name.program_length);
    move_part(line,
              failed             ? STYLE_NAME STYLE_BAD
              : brief->is_repeat ? STYLE_FAINT
                                 : STYLE_NAME,
              &part, &room);
    if (!brief->is_repeat)
        add_arguments(&part, &command, room);
    move_part(line, "", &part, &room);
    tw_buffer_finish(&part);

    tw_buffer_add_repeated(&line->text, ' ', tail ? room + 1 : 0);
    line_style(line, failed ? STYLE_BAD : STYLE_FAINT);
    if (*status)
        tw_buffer_printf(&line->text, " %s", status);
    if (*duration.text)
        tw_buffer_printf(&line->text, " %7s", duration.text);
    line_style(line, STYLE_PLAIN);
    tw_buffer_add_char(&line->text, '\n');
}
