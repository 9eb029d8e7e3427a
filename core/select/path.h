/* Paths: reading one, and finding what it names in a message. */
#ifndef TW_PATH_H
#define TW_PATH_H

#include "select/operand.h"
#include "select/scanner.h"
#include "support/strings.h"

/* What a path's first key means, in the order of path_root_names. */
enum path_root {
    ROOT_TYPE,
    ROOT_SOURCE,
    ROOT_ID,
    ROOT_KIND,
    ROOT_TIME_NS,
    ROOT_PID,
    ROOT_PARENT,
    ROOT_PROGRAM,
    ROOT_TIME,
    ROOT_ENV,
    ROOT_FIELDS,
    ROOT_OTHER,
};

/* Ends in NULL. */
extern const char *const path_root_names[];

struct tw_path {
    char *name; /* the keys, joined by dots */
    struct strings keys;
    enum path_root root;
};

/* Reads the path that starts at the scanner's place. Finish is safe after a failure too. */
int path_init(struct tw_path *path, struct scanner *scanner);
void path_finish(struct tw_path *path);

/* Calls `visit` as tw_path_visit does, and returns its first result other than 0. */
typedef int operand_visitor(const void *context, const struct operand *operand);
int path_walk(const struct tw_path *path, const struct tw_message *message, operand_visitor *visit,
              const void *context);

/* Whether a source has to collect that field of its messages for the path to be found. */
bool path_reads_field(const struct tw_path *path, const char *field);

#endif
