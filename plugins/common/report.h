/*
 * What the sinks that answer a question have in common: they gather a trace into an exec tree, and
 * at the end print text or one JSON object, which says if the trace had gaps.
 */
#ifndef COMMON_REPORT_H
#define COMMON_REPORT_H

#include <tracewire/plugin.h>

#include "buffer.h"
#include "describe.h"
#include "exec_tree.h"
#include "json_writer.h"

#define REPORT_FILTER "warning,error,exec,new-child,tracee-spawn"

/* Rows for an option table. Every report has the first. */
#define REPORT_OPTION_FORMAT                                                                       \
    TW_OPTION(CHOICE, "format", "text|json", "text", "Answer for people, or as one JSON object.")
#define REPORT_OPTION_TOP                                                                          \
    TW_OPTION(                                                                                     \
        INT, "top", "N", NULL,                                                                     \
        "Show at most N rows of each list, or all with 0; by default 10 in text, all in JSON.")

/* Parameters of the terminal's Select Graphic Rendition. */
#define STYLE_PLAIN   ""
#define STYLE_STRONG  "1"
#define STYLE_FAINT   "2"
#define STYLE_REMOVED "31"
#define STYLE_ADDED   "32"
#define STYLE_WARNING "33"

/* The first member of such a sink's instance. */
struct report {
    struct tw_host *host;
    struct exec_tree tree;
    struct buffer out;
    struct buffer caveats; /* sentences, each with a NUL after it */
    uint32_t top;
    bool json;
    bool color;
};

/* From create: makes an instance of `size` bytes, otherwise all zeros. `keep` is EXEC_KEEP_*. */
int report_create(struct tw_host *host, size_t size, unsigned keep, void **instance);

/* Callbacks for the descriptor. */
void report_destroy(void *instance);
int report_write(void *instance, const struct tw_message *message);

/*
 * Bracket the answer, in finish. `ok` is false if memory ran out in between. report_end writes
 * `out` to the sink's output, while report_complete leaves that to the caller.
 */
void report_begin(struct report *report, const char *name);
int report_complete(struct report *report, bool ok);
int report_end(struct report *report, bool ok);

/* Unless the count is 0, adds a reason to doubt the answer: "2 execs" and the rest of it. */
void report_caveat(struct report *report, uint64_t count, const char *noun, const char *rest);

/* The caveat for execs whose response files are not in the trace. */
void report_unread_response_files(struct report *report, uint32_t execs);

/* How many of that many rows to show. */
static inline uint32_t report_limit(const struct report *report, uint32_t count)
{
    return count < report->top ? count : report->top;
}

/* Text. All of it is safe on a terminal. */

/* Sets the style of what follows, if there is colour. */
void report_style(struct report *report, const char *style);

/* The program's own words, in that style. */
void report_say(struct report *report, const char *style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* "1 exec" or "2 execs". */
void report_count(struct report *report, uint64_t count, const char *noun);

/* A line for the rows that report_limit left out, if there are any. */
void report_more(struct report *report, int indent, uint32_t count);

/* The step of a chain to show in place of `step`: a later one, after a line that says so. */
uint32_t report_skip_middle(struct report *report, uint32_t step, uint32_t length);

/* A text of the store as it is, or as a shell word cut to about `limit` bytes (0 for no limit). */
void report_text(struct report *report, uint32_t text);
void report_word(struct report *report, uint32_t text, size_t limit);

/* A list of the store as a command line. */
void report_words(struct report *report, uint32_t list, size_t limit);

/* "#12 cc1 deflate.c". */
void report_exec(struct report *report, uint32_t node);

/* "exited with 1", "was killed by SIGSEGV" or "could not be run (ENOENT)". */
void report_outcome(struct report *report, uint32_t node, const struct exec_process *process);

/* JSON. A text or list that was not collected adds nothing, and node 0 is null. */
void report_json_text(struct report *report, const char *key, uint32_t text);
void report_json_list(struct report *report, const char *key, uint32_t list);

/* An exec's id, pid, program and name: as members of the open object, or as an object. */
void report_json_exec_members(struct report *report, uint32_t node);
void report_json_exec(struct report *report, const char *key, uint32_t node);

/* The member error, exit_code or signal, if one is known. */
void report_json_outcome(struct report *report, uint32_t node, const struct exec_process *process);

#endif
