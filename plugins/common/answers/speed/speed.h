/* All that is worked out about the speed of a run, for the reports that show it. */
#ifndef ANSWERS_SPEED_H
#define ANSWERS_SPEED_H

#include "answers/build/critical_path.h"
#include "answers/speed/findings.h"

#define SPEED_KEEPS (TW_EXEC_KEEP_CWD | TW_EXEC_KEEP_ENV)

/* All zeros is empty. */
struct speed {
    struct tw_steps steps;
    struct plan plan;
    struct tw_critical_path path; /* these two stay empty without file events */
    struct findings findings;
};

/*
 * Call it once the report has begun. The tree must keep SPEED_KEEPS. With `asks_tools`, every make
 * and ninja is asked for its order, and not only those that the trace leaves in doubt. Returns 0 or
 * -ENOMEM.
 */
int speed_analyse(struct speed *speed, struct tw_file_report *files, bool asks_tools);
void speed_finish(struct speed *speed);

#endif
