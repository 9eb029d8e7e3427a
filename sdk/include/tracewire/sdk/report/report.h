/*
 * The frame of a report: a sink that gathers the trace into an exec tree, and at the end answers
 * in text, in Markdown or with one JSON object. The frame adds the caveats, which tell the reader
 * when the trace had gaps that could make the answer wrong.
 */
#ifndef TRACEWIRE_SDK_REPORT_H
#define TRACEWIRE_SDK_REPORT_H

#include <tracewire/plugin.h>
#include <tracewire/sdk/base/buffer.h>
#include <tracewire/sdk/exec/exec_tree.h>
#include <tracewire/sdk/text/describe.h>
#include <tracewire/sdk/text/json_writer.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The events that an exec tree needs. Use it as the descriptor's default_filter. */
#define TW_REPORT_FILTER "warning,error,exec,new-child,tracee-spawn"

/* Begin a report's descriptor with this, and add its name, options, create and finish. */
#define TW_REPORT_HEAD                                                                             \
    TW_PLUGIN_HEAD(SINK), .default_filter = TW_REPORT_FILTER, .destroy = tw_report_destroy,        \
                          .write = tw_report_write

/* Rows for an option table. A report that has the first must answer in text and in JSON. */
#define TW_REPORT_OPTION_FORMAT                                                                    \
    TW_OPTION(CHOICE, "format", "text|markdown|json", "text",                                      \
              "Answer for a terminal, for a CI job's summary, or as one JSON object.")
#define TW_REPORT_OPTION_TOP                                                                       \
    TW_OPTION(                                                                                     \
        INT, "top", "N", NULL,                                                                     \
        "Show at most N rows of each list, or all with 0; by default 10 in text, all in JSON.")

/* Styles for tw_report_say. Each is the parameter of a terminal's "ESC [ ... m" sequence. */
#define TW_STYLE_PLAIN   ""
#define TW_STYLE_STRONG  "1"
#define TW_STYLE_FAINT   "2"
#define TW_STYLE_REMOVED "31"
#define TW_STYLE_ADDED   "32"
#define TW_STYLE_WARNING "33"

/* What a trace may lack some of, so that not seeing a thing is no proof that it did not happen. */
#define TW_HOLE_EXECS   0x1U
#define TW_HOLE_DETAILS 0x2U /* the fields of execs that the report keeps */
#define TW_HOLE_FILES   0x4U
#define TW_HOLE_NETWORK 0x8U
#define TW_HOLE_OUTPUT  0x10U
#define TW_HOLE_ANY     (~0U)

/* What a gate concludes. Return it from finish, and the status is 0, 1 or 125. */
enum tw_verdict {
    TW_VERDICT_PASS = 0,
    TW_VERDICT_FAIL = 1,
    TW_VERDICT_UNKNOWN = TW_FINISH_UNKNOWN
};

/* A report's instance is this struct, or a larger one that has this as its first member. */
struct tw_report {
    struct tw_host *host;
    struct tw_exec_tree tree;
    struct tw_buffer out;
    struct tw_buffer caveats; /* sentences, each with a NUL after it */
    uint32_t top;
    unsigned holes;                    /* TW_HOLE_*; all are known once the report has begun */
    uint32_t trail_starts, trail_gaps; /* runs of an audit trail, and times between them */
    bool timed_out;
    bool json;
    bool markdown;
    bool color;
    bool has_layout; /* `out` has headings, tables or blocks that are yet to be laid out */
};

/* Call it from create. It makes a zeroed instance of `size` bytes. `keep` has TW_EXEC_KEEP_*. */
int tw_report_create(struct tw_host *host, size_t size, unsigned keep, void **instance);

/* Use these two as the descriptor's destroy and write. */
void tw_report_destroy(void *instance);
int tw_report_write(void *instance, const struct tw_message *message);

/*
 * The same create and write for a report that keeps figures of its own. Its tree stays empty, so
 * its memory does not grow with the trace, but it still gets the caveats.
 */
int tw_report_create_streaming(struct tw_host *host, size_t size, void **instance);
int tw_report_write_gaps(void *instance, const struct tw_message *message);

/* Return this from write if memory ran out. The report then gives no answer. */
int tw_report_out_of_memory(struct tw_report *report);

/*
 * Call these in finish, before and after you add your answer to `out`. `error` is -ENOMEM if memory
 * ran out in between. tw_report_end writes `out` to the sink's output, while tw_report_complete
 * leaves that to the caller.
 */
void tw_report_begin(struct tw_report *report, const char *name);
int tw_report_complete(struct tw_report *report, int error);
int tw_report_end(struct tw_report *report, int error);

/* Adds a caveat such as "2 execs" followed by `rest`. It adds nothing if the count is 0. */
void tw_report_caveat(struct tw_report *report, uint64_t count, const char *noun, const char *rest);

/* Adds a caveat with traced text, such as a path, which is quoted, in the middle. */
void tw_report_caveat_about(struct tw_report *report, const char *before, const char *traced,
                            const char *after);

/* The caveat for execs whose response files are not in the trace. */
void tw_report_unread_response_files(struct tw_report *report, uint32_t execs);

/*
 * Gives a gate's verdict: fail if it `found` something, and else unknown if it `is_unsure`, as when
 * the trace has a hole that could hide a finding, or if a process outlived the trace. In JSON it
 * adds the member verdict. In text it adds "Failed: ", "Unknown: " or "Passed: ", for you to go on
 * from.
 */
enum tw_verdict tw_report_verdict(struct tw_report *report, bool found, bool is_unsure);

/* How many of that many rows to show. */
static inline uint32_t tw_report_limit(const struct tw_report *report, uint32_t count)
{
    return count < report->top ? count : report->top;
}

/*
 * Text. Write it once, with these functions, and the frame lays it out for a terminal or as
 * Markdown. In Markdown each line is a paragraph, or a list's item if it is indented.
 */

/* A line that heads a section, after an empty one unless it comes first. Never pass traced text. */
void tw_report_heading(struct tw_report *report, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/*
 * Starts a table. `columns` has their titles with tabs between them, each after a '>' if the column
 * is aligned to the right, and spaces at its start indent the table. Titles may be empty. Write
 * each row as a line with a tab between its cells. A line without a tab is a remark, and is not
 * aligned.
 */
void tw_report_table(struct tw_report *report, const char *columns);

/* Starts lines that keep their spacing, such as a command to copy, error output or a drawing. */
void tw_report_block(struct tw_report *report);

/* Ends a table or a block, after the newline of its last line. */
void tw_report_close(struct tw_report *report);

/* Adds traced bytes: escaped, or as a shell word. In Markdown they are code. */
void tw_report_traced(struct tw_report *report, const char *data, size_t length);
void tw_report_quoted(struct tw_report *report, const char *data, size_t length);

/* Sets the style of what follows, if there is colour. */
void tw_report_style(struct tw_report *report, const char *style);

/* Adds your own words in that style. They are not escaped, so never pass traced text. */
void tw_report_say(struct tw_report *report, const char *style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* "1 exec" or "2 execs". */
void tw_report_count(struct tw_report *report, uint64_t count, const char *noun);

/* A line for the rows that tw_report_limit left out, if there are any. */
void tw_report_more(struct tw_report *report, int indent, uint32_t count);

/* Shortens a long chain: returns `step`, or prints how many are left out and returns a later one.
 */
uint32_t tw_report_skip_middle(struct tw_report *report, uint32_t step, uint32_t length);

/* A text of the store as it is, or as a shell word cut to about `limit` bytes (0 for no limit). */
void tw_report_text(struct tw_report *report, uint32_t text);
void tw_report_word(struct tw_report *report, uint32_t text, size_t limit);

/* A list of the store as a command line. */
void tw_report_words(struct tw_report *report, uint32_t list, size_t limit);

/* "#12 cc1 deflate.c". */
void tw_report_exec(struct tw_report *report, uint32_t node);

/* "exited with 1", "was killed by SIGSEGV" or "could not be run (ENOENT)". */
void tw_report_outcome(struct tw_report *report, uint32_t node,
                       const struct tw_exec_process *process);

/* JSON. A text or list that was not collected adds nothing, and node 0 is null. */
void tw_report_json_text(struct tw_report *report, const char *key, uint32_t text);
void tw_report_json_list(struct tw_report *report, const char *key, uint32_t list);

/* An exec's id, pid, program and name: as members of the open object, or as an object. */
void tw_report_json_exec_members(struct tw_report *report, uint32_t node);
void tw_report_json_exec(struct tw_report *report, const char *key, uint32_t node);

/* The member error, exit_code or signal, if one is known. */
void tw_report_json_outcome(struct tw_report *report, uint32_t node,
                            const struct tw_exec_process *process);

#ifdef __cplusplus
}
#endif

#endif
