/* Finds why an output was made again, and why its inputs were in turn, back to the first causes. */
#ifndef WHY_REBUILD_H
#define WHY_REBUILD_H

#include <tracewire/sdk/report/file_report.h>

/* Those with a name in brackets have that as the link's `about`. */
enum reason {
    REASON_CHANGED,          /* it is newer, and the run did not write it */
    REASON_FUTURE,           /* the same, but its time is later than the run */
    REASON_FOLDER,           /* the same, but it is a folder */
    REASON_NEWER,            /* the links below it say why */
    REASON_ABSENT,           /* it did not exist */
    REASON_REMOVED,          /* no input was newer, but another step had removed it */
    REASON_FORCED,           /* make was given -B */
    REASON_ALWAYS,           /* (its target) is phony, or has a bare double-colon rule */
    REASON_PHONY_INPUT,      /* (a prerequisite) is phony */
    REASON_ABSENT_INPUT,     /* (a prerequisite) does not exist */
    REASON_NEVER_MADE,       /* (an output) of its rule is not made by the command */
    REASON_ABSENT_OUTPUT,    /* (another output) of its rule did not exist */
    REASON_COMMAND,          /* its command is not the one that made it before */
    REASON_ABSENT_WATCH,     /* (a file) that cargo was told to watch does not exist */
    REASON_WATCHED_VARIABLE, /* cargo was told to watch (a variable), and nothing else explains it
                              */
    REASON_UNKNOWN,          /* the trace does not give its old time */
    REASON_NO_INPUT,         /* no input was newer */
};

/* One file in the explanation. Paths are texts of the tree. */
struct link {
    int64_t mtime_ns; /* when it was looked at */
    int64_t feeds_ns; /* the time that it was newer than */
    uint32_t path;
    uint32_t file;       /* 0 if the trace did not touch it */
    uint32_t feeds;      /* the path that it was newer than; 0 for one that was asked about */
    uint32_t depth;      /* 0 for one that was asked about */
    uint32_t step;       /* the exec to name as its maker; 0 if the run did not write it */
    uint32_t input;      /* with REASON_NEWER: the first such input, which may be listed earlier */
    uint32_t about;      /* a path or a name */
    uint32_t remover;    /* with REASON_REMOVED */
    uint32_t build_file; /* with REASON_NO_INPUT: a makefile that was newer; 0 if none was */
    enum reason reason;
    bool is_probable;
};

struct rebuild {
    TW_ARRAY(struct link) links; /* each file once, followed by its own inputs */
    struct tw_idmap by_path;     /* the number of its link, from 1 */
    uint32_t without_rules;      /* those that make or ninja made, and whose rule is not known */
};

/* Fills a rebuild that is all zeros, for files that the run wrote. Returns 0 or -ENOMEM. */
int rebuild_explain(struct rebuild *rebuild, struct tw_file_report *files, const uint32_t *outputs,
                    uint32_t count);
void rebuild_finish(struct rebuild *rebuild);

#endif
