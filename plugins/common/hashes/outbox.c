#include "hashes/outbox.h"

void outbox_finish(struct outbox *outbox)
{
    for (uint32_t i = 0; i < outbox->held.count; i++) {
        tw_message_unref(outbox->held.items[i].message);
        tw_message_unref(outbox->held.items[i].if_changed);
    }
    TW_ARRAY_FINISH(&outbox->held);
    tw_idmap_finish(&outbox->changes);
}

static int release(struct outbox *outbox, struct held_message held, bool is_confirmed)
{
    bool sends_first = is_confirmed || !held.if_changed;

    tw_message_unref(sends_first ? held.if_changed : held.message);
    return tw_source_send(outbox->host, sends_first ? held.message : held.if_changed);
}

void outbox_flush(struct outbox *outbox, bool is_current)
{
    for (uint32_t i = 0; i < outbox->held.count; i++) {
        struct held_message held = outbox->held.items[i];

        release(outbox, held,
                is_current && !outbox->lost_track &&
                    tw_idmap_get(&outbox->changes, held.file) <= i);
    }
    outbox->held.count = 0;
    outbox->lost_track = false;
    tw_idmap_finish(&outbox->changes);
}

int outbox_hold(struct outbox *outbox, struct held_message held)
{
    if (TW_ARRAY_ADD(&outbox->held, held) == 0)
        return 0;
    outbox_flush(outbox, false);
    return release(outbox, held, false);
}

int outbox_send(struct outbox *outbox, struct tw_message *message)
{
    return outbox->held.count ? outbox_hold(outbox, (struct held_message){.message = message})
                              : tw_source_send(outbox->host, message);
}

void outbox_note_change(struct outbox *outbox, uint64_t file)
{
    outbox->lost_track |= tw_idmap_put(&outbox->changes, file, outbox->held.count) < 0;
}
