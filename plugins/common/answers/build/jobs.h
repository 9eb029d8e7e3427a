/* Finds the target that each command of make or ninja was for. */
#ifndef ANSWERS_JOBS_H
#define ANSWERS_JOBS_H

#include "answers/build/builds.h"

/* Fills in `jobs` for the tool's children, and adds to the graph what they show. */
void jobs_find(struct builds *builds, struct build *build);

#endif
