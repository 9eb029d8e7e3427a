/* Passes the record of a file, socket or write call on to sdk/linux/touches.h. */
#ifndef EBPF_TOUCH_EVENTS_H
#define EBPF_TOUCH_EVENTS_H

#include "decode/assembler.h"
#include "touches.h"

/* Room for the strings of one path of a call. */
struct name_buffers {
    struct tw_buffer name, base, real;
};

/* All zeros is a new one. */
struct touch_decoder {
    struct name_buffers names[2];
    struct tw_buffer root;
    struct tw_buffer scratch;
};

void touch_decoder_finish(struct touch_decoder *decoder);

/* Takes the items of a RECORD_TOUCH, and returns its pid. */
pid_t touch_decoder_decode(struct touch_decoder *decoder, struct touches *touches,
                           struct items *items);

#endif
