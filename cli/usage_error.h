/* The command's own lines on standard error. */
#ifndef CLI_USAGE_ERROR_H
#define CLI_USAGE_ERROR_H

#include <tracewire/pipeline.h>

void usage_warning(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Each prints a mistake, and returns the exit status for it. */
int usage_error(const char *format, ...) __attribute__((format(printf, 1, 2)));
int pipeline_error(const struct tw_pipeline *pipeline);

#endif
