/* A tracefs instance of our own, which is removed however tracewire ends. */
#ifndef FTRACE_RECORD_INSTANCE_H
#define FTRACE_RECORD_INSTANCE_H

#include <tracewire/plugin.h>

/* A descriptor that is not open is negative. */
struct instance {
    struct tw_host *host;
    int root;   /* of tracefs */
    int parent; /* instances/ */
    int dir;
    int remover;
    char name[48];
};

#define INSTANCE_NONE(of_host)                                                                     \
    ((struct instance){.host = (of_host), .root = -1, .parent = -1, .dir = -1, .remover = -1})

/* Only while there is one thread. Call instance_finish after a failure too. */
int instance_init(struct instance *instance);

/* Writes one of its files. Reports its error, as does instance_init. */
int instance_set(const struct instance *instance, const char *file, const char *text);

/* Close its files first. Does nothing the second time. */
void instance_finish(struct instance *instance);

#endif
