/* Decides which messages get a line, and puts each line together. */
#ifndef SINK_LOG_PRINTER_H
#define SINK_LOG_PRINTER_H

#include "ancestry.h"
#include "brief_tree.h"
#include "exec_line.h"
#include "failures.h"
#include "graph.h"
#include "name_picker.h"
#include "sources.h"
#include "table.h"

struct printer_settings {
    struct exec_style exec;
    enum time_format time_format;
    unsigned reproduce_flags;
    int64_t min_duration_ns;
    size_t width; /* of a brief line */
    bool show_time;
    bool show_ids;
    bool show_exits;
    bool show_heartbeats;
    bool show_cmdline;
    bool show_fatal;
    bool successful_only;
    bool indent;
    bool as_table;
    bool raw; /* numbers in place of their labels */
    bool as_graph;
    bool brief;
    bool unfold;
    bool failed_only;
};

struct printer {
    struct printer_settings settings;
    struct name_picker picker;
    struct sources sources;
    struct ancestry ancestry;
    struct table table;
    struct graph graph;
    struct brief_tree tree;
    struct failures failures;
    bool shows_exec_ids;
    bool needs_nanoseconds;
    struct line scratch;
    struct line line; /* what is ready to be written; the caller empties it */
};

/* `patterns` and the result are those of name_picker_init. Call finish either way. */
int printer_init(struct printer *printer, const struct printer_settings *settings,
                 const struct tw_value *patterns);
void printer_finish(struct printer *printer);

/* Whether its settings need no more of a trace event than a pack has. */
bool printer_takes_packs(const struct printer *printer);

/* Adds the message to `line`, or to the table, tree or graph that holds it back. 0 or -ENOMEM. */
int printer_add(struct printer *printer, const struct tw_message *message);

#endif
