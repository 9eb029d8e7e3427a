/* The outputs that differ, and the first causes behind them. */
#ifndef DIFF_UNREPRODUCIBLE_H
#define DIFF_UNREPRODUCIBLE_H

#include "changes/changes.h"
#include "contents/excerpt.h"

/* Paths are texts, and are those of the second run. */
struct first_cause {
    uint32_t nodes[SIDES];   /* the step: for cc1 or ld, the compiler that ran it */
    uint32_t writers[SIDES]; /* of the content that differs */
    uint32_t hashes[SIDES];
    uint32_t path;         /* the name under which the step left the difference */
    uint32_t first_path;   /* the same in the first run; 0 if the file is gone */
    uint32_t written_path; /* the name under which it was written, perhaps a temporary one */
    uint32_t feeder;       /* the exec at the head of the pipeline that the writer read; or 0 */
    struct evidence evidence;
    bool is_in_arguments;       /* the evidence is, and not in kept contents */
    const char *folders[SIDES]; /* that keep the contents; NULL if either is not kept */
    struct tw_buffer excerpts[SIDES];
    uint32_t first_reached, reached_count; /* in `reached` */
    bool reached_more;                     /* than were looked for */
};

/* All zeros is empty. */
struct unreproducible {
    TW_ARRAY(struct first_cause) causes;
    TW_ARRAY(uint32_t) reached;
    TW_ARRAY(uint32_t) different; /* all the outputs that differ */
    uint32_t equal;               /* how many do not */
    uint32_t unhashed;            /* inputs and outputs of both runs that lack a hash in either */
    uint32_t not_kept;            /* causes whose contents the folders do not have */
};

/* Returns 0 or -ENOMEM; call finish either way. */
int unreproducible_find(struct unreproducible *found, struct runs *runs,
                        const struct changes *changes, struct excerpts *excerpts);
void unreproducible_finish(struct unreproducible *found);

#endif
