/*
 * Sends messages in order, and holds back a hash that only later events can confirm. A backend that
 * runs behind the programs may hash a file that has been written again within one tick of the clock
 * of file times. Only the event of that write shows it.
 */
#ifndef HASHES_OUTBOX_H
#define HASHES_OUTBOX_H

#include <tracewire/plugin.h>
#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/base/idmap.h>

struct held_message {
    struct tw_message *message;
    struct tw_message *if_changed; /* NULL for a message that only waits its turn */
    uint64_t file;
};

struct outbox {
    struct tw_host *host;
    TW_ARRAY(struct held_message) held;
    struct tw_idmap changes; /* by file: how many messages were held at its last change */
    bool lost_track;         /* memory ran out */
};

void outbox_finish(struct outbox *outbox);

/* These take the messages over, as tw_source_send does. `file` is a hash of the path. */
int outbox_send(struct outbox *outbox, struct tw_message *message);
int outbox_hold(struct outbox *outbox, struct held_message held);

void outbox_note_change(struct outbox *outbox, uint64_t file);

/* Sends all that is held. `is_current` says that every change until now has been noted. */
void outbox_flush(struct outbox *outbox, bool is_current);

#endif
