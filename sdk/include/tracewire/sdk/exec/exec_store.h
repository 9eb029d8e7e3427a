/*
 * Holds the texts and lists of an exec tree, and gives each a number. Equal values get the same
 * number, so a million execs can share one copy of an environment, and you compare two values by
 * comparing their numbers. The number 0 means "not collected".
 */
#ifndef TRACEWIRE_SDK_EXEC_STORE_H
#define TRACEWIRE_SDK_EXEC_STORE_H

#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/base/buffer.h>
#include <tracewire/sdk/base/intern.h>
#include <tracewire/value.h>

#ifdef __cplusplus
extern "C" {
#endif

/* All zeros is an empty store. */
struct tw_exec_store {
    struct tw_intern texts;
    struct tw_intern lists;
    TW_ARRAY(uint32_t) items; /* the list that is being made */
    struct tw_buffer word;
    bool out_of_memory; /* set by any call that adds, which then returns 0 */
};

/* A list of texts. */
struct tw_exec_list {
    const uint32_t *items;
    uint32_t count;
    int state; /* TW_OK if it and all its items are; else the worst TW_* among them */
};

struct tw_exec_fd {
    uint64_t inode; /* 0 if unknown */
    uint32_t mount_id;
    uint32_t path;
    int32_t fd;
    int32_t flags; /* -1 if unknown */
};

struct tw_exec_fds {
    const void *items; /* read them with tw_exec_fds_get */
    uint32_t count;
    int state;
};

void tw_exec_store_finish(struct tw_exec_store *store);

/* Add a text, from a value in any state or from bytes without a NUL. */
uint32_t tw_exec_store_add_value(struct tw_exec_store *store, const struct tw_value *value);
uint32_t tw_exec_store_add_text(struct tw_exec_store *store, const char *text, size_t length);

uint32_t tw_exec_store_add_list(struct tw_exec_store *store, const struct tw_value *list);
uint32_t tw_exec_store_add_fds(struct tw_exec_store *store, const struct tw_value *fds);

/* Adds a copy of the list `argv` in which each @file among `response_files` is its arguments. */
uint32_t tw_exec_store_add_expanded(struct tw_exec_store *store, uint32_t argv,
                                    const struct tw_value *response_files);

/* What there is of a text; "" if nothing. */
static inline const char *tw_exec_store_text(const struct tw_exec_store *store, uint32_t text)
{
    return tw_intern_get(&store->texts, text, NULL);
}

/* TW_OK, TW_PARTIAL, TW_REDACTED, TW_ERROR or TW_ABSENT. */
int tw_exec_store_state(const struct tw_exec_store *store, uint32_t text);

struct tw_exec_list tw_exec_store_list(const struct tw_exec_store *store, uint32_t list);
struct tw_exec_fds tw_exec_store_fds(const struct tw_exec_store *store, uint32_t fds);
struct tw_exec_fd tw_exec_fds_get(struct tw_exec_fds fds, uint32_t index);

/* The entry "NAME=value" that getenv would find in the list; 0 if there is none. */
uint32_t tw_exec_store_getenv(const struct tw_exec_store *store, uint32_t env, const char *name);

#ifdef __cplusplus
}
#endif

#endif
