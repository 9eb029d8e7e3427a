/* What part each file from before the trace played in an artifact, or in the whole run. */
#ifndef SBOM_USES_H
#define SBOM_USES_H

#include "roles.h"

struct use {
    uint32_t file;
    uint32_t path; /* under which it was opened */
    enum role role;
};

/* All zeros is empty. */
struct uses {
    TW_ARRAY(struct use) list; /* each once */
    uint32_t cache_hits;       /* outputs that came from a compiler cache */
};

/* `artifact` is a file, or 0 for all outputs. Returns 0 or -ENOMEM; free `list` either way. */
int uses_find(struct uses *uses, const struct tw_file_report *files, uint32_t artifact);

#endif
