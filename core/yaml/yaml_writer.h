/* Writes one YAML map through libyaml's emitter. A failure is kept, and told at the finish. */
#ifndef TW_YAML_WRITER_H
#define TW_YAML_WRITER_H

#include <tracewire/sdk/base/buffer.h>

#include <stdbool.h>
#include <yaml.h>

struct yaml_writer {
    yaml_emitter_t emitter;
    bool failed;
};

enum yaml_writer_shape {
    YAML_WRITER_MAP,
    YAML_WRITER_ONE_LINE_MAP,
    YAML_WRITER_LIST,
    YAML_WRITER_ONE_LINE_LIST
};

/* Opens the document's map. Finish closes it, and returns 0 or -ENOMEM. */
void yaml_writer_init(struct yaml_writer *writer, struct tw_buffer *out);
int yaml_writer_finish(struct yaml_writer *writer);

/* The key is NULL for an item of a list. */
void yaml_writer_open(struct yaml_writer *writer, const char *key, enum yaml_writer_shape shape);
void yaml_writer_close_map(struct yaml_writer *writer);
void yaml_writer_close_list(struct yaml_writer *writer);

/* A key or a value that every reader takes for these same bytes. */
void yaml_writer_string(struct yaml_writer *writer, const char *text);

/* A number or a boolean. */
void yaml_writer_plain(struct yaml_writer *writer, const char *text);

#endif
