/* The command's one line about a mistake. Each of these prints it, and returns 125. */
#ifndef CLI_USAGE_ERROR_H
#define CLI_USAGE_ERROR_H

#include <tracewire/pipeline.h>

int usage_error(const char *format, ...) __attribute__((format(printf, 1, 2)));
int pipeline_error(const struct tw_pipeline *pipeline);

#endif
