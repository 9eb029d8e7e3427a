/* Passes the record of a file, socket or write call on to touches.h. */
#ifndef EBPF_TOUCH_EVENTS_H
#define EBPF_TOUCH_EVENTS_H

#include "decode/assembler.h"
#include "touches.h"

#include <tracewire/sdk/base/idmap.h>

/* Room for the strings of one path of a call. */
struct name_buffers {
    struct tw_buffer name, base, real;
};

/* All zeros is a new one. */
struct touch_decoder {
    struct name_buffers names[2];
    struct tw_buffer root;
    struct tw_idmap mounts; /* by pid, for those in another mount namespace */
};

void touch_decoder_finish(struct touch_decoder *decoder);

/* Keeps those of a RECORD_MOUNTS until the process is forgotten. Returns 0 or -ENOMEM. */
int touch_decoder_take_mounts(struct touch_decoder *decoder, struct items *items);
const struct mounts *touch_decoder_mounts(const struct touch_decoder *decoder, pid_t pid);
void touch_decoder_forget(struct touch_decoder *decoder, pid_t pid);

/* Takes the items of a RECORD_TOUCH or RECORD_OUTPUT, and returns its pid. */
pid_t touch_decoder_decode(struct touch_decoder *decoder, struct touches *touches,
                           struct items *items);

#endif
