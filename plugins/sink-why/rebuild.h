/* Finds the inputs that were newer than an output, and theirs in turn, back to what changed. */
#ifndef WHY_REBUILD_H
#define WHY_REBUILD_H

#include <tracewire/sdk/report/file_report.h>

enum reason {
    REASON_CHANGED,  /* the run did not write it, so it is a first cause */
    REASON_NEWER,    /* the links below it say why */
    REASON_ABSENT,   /* it did not exist */
    REASON_REMOVED,  /* no input was newer, but another step had removed it */
    REASON_UNKNOWN,  /* the trace does not give its old time */
    REASON_NO_INPUT, /* no input was newer */
};

/* One file in the explanation. */
struct link {
    int64_t mtime_ns; /* when it was read */
    uint32_t file;
    uint32_t feeds;      /* the file that it was newer than; 0 for one that was asked about */
    uint32_t depth;      /* 0 for one that was asked about */
    uint32_t step;       /* the exec to name as its maker; 0 if the run did not write it */
    uint32_t remover;    /* with REASON_REMOVED */
    uint32_t build_file; /* with REASON_NO_INPUT: a makefile that was newer; 0 if none was */
    enum reason reason;
};

struct rebuild {
    TW_ARRAY(struct link) links; /* each file once, followed by its own inputs */
};

/* Fills a rebuild that is all zeros, for files that the run wrote. Returns 0 or -ENOMEM. */
int rebuild_explain(struct rebuild *rebuild, const struct tw_file_report *files,
                    const uint32_t *outputs, uint32_t count);

#endif
