/* The files that were used, each with its package or with the reason why it has none. */
#ifndef SBOM_BILL_H
#define SBOM_BILL_H

#include "databases/owners.h"
#include "uses.h"

enum origin {
    ORIGIN_PACKAGE,
    ORIGIN_SOURCE,   /* no package has it, and it is in the project */
    ORIGIN_UNOWNED,  /* no package has it */
    ORIGIN_MODIFIED, /* it is not what its package installed */
    ORIGIN_REPLACED, /* the file that is there now is another, so its package is not known */
    ORIGIN_COUNT,
};

struct bill_file {
    const char *path;
    const char *sha256; /* "" if it is not known */
    const char *purl;   /* "" if it has no package */
    const struct package *package;
    enum role role;
    enum origin origin;
};

struct bill_package {
    const struct package *package;
    const struct bill_file *files;
    uint32_t file_count;
    enum role role;
};

/* All zeros is empty. */
struct bill {
    struct owners owners;
    const char *artifact, *artifact_sha256; /* the first is NULL for the whole run */
    TW_ARRAY(struct bill_file) files;       /* by purl, and then by path */
    TW_ARRAY(struct bill_package) packages; /* by purl */
};

/* Adds caveats to the report. Returns 0 or a negative errno; call finish either way. */
int bill_make(struct bill *bill, struct tw_file_report *files, uint32_t artifact);
void bill_finish(struct bill *bill);

/* Each adds the answer to the report's `out`. */
void bill_print_text(struct tw_file_report *files, const struct bill *bill);
void bill_print_json(struct tw_report *report, const struct bill *bill);
void bill_print_cyclonedx(struct tw_file_report *files, const struct bill *bill);

extern const char *const role_names[ROLE_COUNT];
extern const char *const origin_names[ORIGIN_COUNT];

#endif
