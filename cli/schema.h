/* tracewire plugins --schema: a JSON Schema of pipeline files, from the installed plugins' tables.
 */
#ifndef CLI_SCHEMA_H
#define CLI_SCHEMA_H

#include <tracewire/pipeline.h>

/* Returns the exit status. */
int schema_print(struct tw_pipeline *pipeline);

#endif
