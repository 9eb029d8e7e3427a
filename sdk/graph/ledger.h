/* Enters files, their versions and their accesses in the lists of a struct tw_accesses. */
#ifndef TRACEWIRE_SDK_LEDGER_H
#define TRACEWIRE_SDK_LEDGER_H

#include <tracewire/sdk/graph/accesses.h>

/* One file event on its way in. */
struct arrival {
    struct tw_accesses *accesses;
    struct tw_exec_tree *tree;
    const struct tw_message *message;
    struct tw_access access; /* all that its accesses have in common */
};

/* Adds the file if it is new, and its folders, which a rename may move. 0 without memory. */
uint32_t tw_ledger_need_file(struct arrival *arrival, uint32_t path);

int tw_ledger_add(struct tw_accesses *accesses, struct tw_access access, enum tw_access_op op);

/* `version` says where the content came from. */
int tw_ledger_add_write(struct tw_accesses *accesses, struct tw_access access,
                        struct tw_version version);

/* `op` is what happens to the old name. */
int tw_ledger_move(struct tw_accesses *accesses, struct tw_access from, struct tw_access to,
                   enum tw_access_op op);

/* The file with that text as its path; 0 if there is none. */
uint32_t tw_ledger_file(const struct tw_accesses *accesses, uint32_t path);

/* The version that is in a file now; 0 if it is gone or from before the trace. */
static inline uint32_t tw_ledger_content(const struct tw_accesses *accesses, uint32_t file)
{
    return accesses->files.items[file].is_gone ? 0 : accesses->files.items[file].version;
}

#endif
