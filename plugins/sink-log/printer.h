/* Decides which messages get a line, and puts each line together. */
#ifndef SINK_LOG_PRINTER_H
#define SINK_LOG_PRINTER_H

#include "ancestry.h"
#include "exec_line.h"
#include "selection.h"
#include "sources.h"
#include "table.h"

struct printer_settings {
    struct exec_style exec;
    enum time_format time_format;
    unsigned reproduce_flags;
    bool show_time;
    bool show_exits;
    bool show_cmdline;
    bool show_fatal;
    bool successful_only;
    bool indent;
    bool as_table;
};

struct printer {
    struct printer_settings settings;
    struct selection selection;
    struct sources sources;
    struct ancestry ancestry;
    struct table table;
    bool needs_nanoseconds;
    struct line line; /* what is ready to be written; the caller empties it */
};

/* Adds the message to `line`, or to `table` if the settings ask for one. Returns 0 or -ENOMEM. */
int printer_add(struct printer *printer, const struct tw_message *message);

#endif
