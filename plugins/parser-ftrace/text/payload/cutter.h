/* Finds a named event's format, and the best way to cut its payload. */
#ifndef FTRACE_TEXT_PAYLOAD_CUTTER_H
#define FTRACE_TEXT_PAYLOAD_CUTTER_H

#include "format/format_set.h"
#include "text/payload/template_cut.h"

#define CUTTER_REWRITES 7

enum cut_fit {
    FIT_TEMPLATE, /* one accounts for the whole payload */
    FIT_PAIRS,    /* none does, but it is all keys and values */
    FIT_PARTLY,   /* some text belongs to no key */
};

/* Each is NULL if there is none. They are made when their event is first seen. */
struct event_templates {
    bool ready;
    bool is_probe;
    bool warned; /* for the caller's use */
    struct line_template *printed;
    struct line_template *raw;
    struct line_template *rewrites[CUTTER_REWRITES];
};

struct cutter {
    const struct format_set *formats;
    struct event_templates *templates; /* by format index, and then those for no format */
    struct event_templates *used;      /* by the latest cut */
    struct cut cut;
    struct tw_buffer payload; /* a probe's, if that had to be changed */
};

int cutter_init(struct cutter *cutter, const struct format_set *formats);
void cutter_finish(struct cutter *cutter);

/* Fills `cut` and `used`, and returns an enum cut_fit or -ENOMEM. */
int cutter_cut(struct cutter *cutter, struct span name, struct span payload);

#endif
