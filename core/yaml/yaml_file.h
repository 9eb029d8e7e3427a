/* Reading a YAML file as one document of a safe size. */
#ifndef TW_YAML_FILE_H
#define TW_YAML_FILE_H

#include "support/error.h"

#include <yaml.h>

#define YAML_BINARY_TAG "tag:yaml.org,2002:binary"

/* On success the document has a root, and is the caller's to delete. "-" is standard input. */
int yaml_file_read(const char *path, yaml_document_t *document, struct error *error);

struct place yaml_file_place(const char *path, yaml_mark_t mark);

#endif
