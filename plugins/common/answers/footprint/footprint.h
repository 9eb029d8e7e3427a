/* What a run read, made and contacted, in the lists that the report shows. */
#ifndef ANSWERS_FOOTPRINT_H
#define ANSWERS_FOOTPRINT_H

#include <tracewire/sdk/report/file_report.h>

enum role {
    ROLE_INPUT,
    ROLE_LISTED,
    ROLE_OUTPUT,
    ROLE_REMOVED,
    ROLE_TEMPORARY,
    ROLE_REFUSED,
    ROLE_COUNT
};

/* A file in one of its roles. One that was read and then rewritten has two. */
struct entry {
    const char *path;
    uint32_t node; /* the first exec to read it, or the last to write or remove it */
    uint8_t role;
    uint8_t place; /* a tw_place */
    bool is_folder;
    bool is_writing; /* for ROLE_REFUSED: the program wanted to change it */
    bool is_forbidden;
    bool is_known;        /* it is forbidden, but the baseline has it */
    uint32_t fingerprint; /* a text, if it is forbidden */
};

/* One op on one address. The texts are in the exec tree's store. */
struct peer {
    uint32_t name; /* "ADDRESS:PORT", or the path of a Unix socket */
    uint32_t op;
    uint32_t address; /* 0 for a Unix socket */
    uint32_t node;    /* the first exec to do it */
    int32_t port;
    int32_t result; /* the best of any attempt */
    bool is_bind;
    bool is_forbidden;
    bool is_known;
    uint32_t fingerprint;
};

/* All zeros is empty. */
struct footprint {
    TW_ARRAY(struct entry) entries; /* by role, place and path */
    TW_ARRAY(struct peer) peers;    /* in the order of their first use */
    struct tw_idmap peer_by_key;
    struct tw_buffer name;
    uint32_t forbidden, known; /* entries and peers; the first leaves out the second */
    uint32_t unreadable_peers;
    bool has_network; /* whether network events were recorded */
};

void footprint_finish(struct footprint *footprint);

/* Takes a network event, and ignores any other message. Returns 0 or -ENOMEM. */
int footprint_add_peer(struct footprint *footprint, struct tw_exec_tree *tree,
                       const struct tw_message *message);

/* Fills in the entries, once the report has begun. Returns 0 or -ENOMEM. */
int footprint_add_files(struct footprint *footprint, const struct tw_file_report *report);

/* Whether a forbidden entry or peer fails the gate. */
#define IS_NEW_FINDING(item) ((item)->is_forbidden && !(item)->is_known)

/* What follows the home folder in a path; NULL if the path is not below it. */
const char *below_home(const struct tw_places *places, const char *path);

/* Whether any build does the like, such as reading the system's files. */
bool entry_is_routine(const struct entry *entry);

/* The C library tries the sockets of services that most machines lack. */
static inline bool peer_was_never_there(const struct peer *peer)
{
    return !peer->address && peer->result == -ENOENT;
}

/* The name of a role's list in JSON. */
const char *role_key(enum role role);

#endif
