/*
 * What --hashes adds to a backend's messages, which all pass through here: the hash of each file
 * that was read, and a `content` event for each that was written. Only the source's thread may call
 * these. docs/reference/contents.md describes the events.
 */
#ifndef HASHES_HASHES_H
#define HASHES_HASHES_H

#include <tracewire/plugin.h>

#include <stdbool.h>
#include <sys/stat.h>
#include <sys/types.h>

#define HASHES_OPTION_KEEP "keep-content"

/* Rows for a backend's option table. */
#define HASHES_OPTIONS                                                                             \
    TW_OPTION(BOOL, "hashes", NULL, NULL,                                                          \
              "Record files as --files does, with the SHA-256 of what is read and written."),      \
        TW_OPTION(STRING, HASHES_OPTION_KEEP, "DIR", NULL,                                         \
                  "Record hashes, and store what is written in DIR, for diff --content."),         \
        TW_OPTION(SIZE, "keep-content-limit", "SIZE", "1G",                                        \
                  "Store at most this much in that folder, and a quarter of it for one file.")

enum hashes_timing {
    HASHES_IN_STEP, /* a file changes only after all earlier events have been sent */
    HASHES_BEHIND,  /* programs do not wait for the backend, which calls hashes_caught_up */
};

struct hashes;

/* Returns 0, or a negative errno after tw_host_fail. Call destroy either way; it takes NULL. */
int hashes_create(struct tw_host *host, enum hashes_timing timing, struct hashes **result);
void hashes_destroy(struct hashes *hashes);

/* Use it in place of tw_source_send, for every message that must keep its place. */
int hashes_send(struct hashes *hashes, struct tw_message *message);

/* The same for a file event. A read gets no hash unless its file is still as `opened`, if given. */
int hashes_send_file(struct hashes *hashes, struct tw_message *message, const struct stat *opened);

/* A call is about to empty, remove or replace the file with that real path. */
void hashes_before_replace(struct hashes *hashes, const char *real);

/* Reports what a process has written. Call it before sending its exit. */
void hashes_exit(struct hashes *hashes, pid_t pid, int64_t time_ns);

/* The end of a batch of events. `is_current` says that none is left waiting in the kernel. */
void hashes_caught_up(struct hashes *hashes, bool is_current);

/* Call it at the end of the trace. */
void hashes_flush(struct hashes *hashes, int64_t time_ns);

#endif
