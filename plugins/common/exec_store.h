/*
 * The values of an exec tree. Equal values get equal numbers, so a million execs with one
 * environment hold it once, and comparing two is comparing integers. 0 is "not collected".
 */
#ifndef COMMON_EXEC_STORE_H
#define COMMON_EXEC_STORE_H

#include <tracewire/value.h>

#include "array.h"
#include "buffer.h"
#include "intern.h"

/* All zeros is an empty store. */
struct exec_store {
    struct intern texts;
    struct intern lists;
    ARRAY(uint32_t) items; /* the list that is being made */
    struct buffer word;
    bool out_of_memory; /* set by any call that adds, which then returns 0 */
};

/* A list of texts. */
struct exec_list {
    const uint32_t *items;
    uint32_t count;
    int state; /* TW_OK if it and all its items are; else the worst TW_* among them */
};

struct exec_fd {
    uint64_t inode; /* 0 if unknown */
    uint32_t mount_id;
    uint32_t path;
    int32_t fd;
    int32_t flags; /* -1 if unknown */
};

struct exec_fds {
    const void *items; /* read them with exec_fds_get */
    uint32_t count;
    int state;
};

void exec_store_finish(struct exec_store *store);

/* Add a text, from a value in any state or from bytes without a NUL. */
uint32_t exec_store_add_value(struct exec_store *store, const struct tw_value *value);
uint32_t exec_store_add_text(struct exec_store *store, const char *text, size_t length);

uint32_t exec_store_add_list(struct exec_store *store, const struct tw_value *list);
uint32_t exec_store_add_fds(struct exec_store *store, const struct tw_value *fds);

/* Adds a copy of the list `argv` in which each @file among `response_files` is its arguments. */
uint32_t exec_store_add_expanded(struct exec_store *store, uint32_t argv,
                                 const struct tw_value *response_files);

/* What there is of a text; "" if nothing. */
static inline const char *exec_store_text(const struct exec_store *store, uint32_t text)
{
    return intern_get(&store->texts, text, NULL);
}

/* TW_OK, TW_PARTIAL, TW_REDACTED, TW_ERROR or TW_ABSENT. */
int exec_store_state(const struct exec_store *store, uint32_t text);

struct exec_list exec_store_list(const struct exec_store *store, uint32_t list);
struct exec_fds exec_store_fds(const struct exec_store *store, uint32_t fds);
struct exec_fd exec_fds_get(struct exec_fds fds, uint32_t index);

/* The entry "NAME=value" that getenv would find in the list; 0 if there is none. */
uint32_t exec_store_getenv(const struct exec_store *store, uint32_t env, const char *name);

#endif
