/* Builds the exec event from an exec's items. */
#ifndef EBPF_EXEC_EVENT_H
#define EBPF_EXEC_EVENT_H

#include "decode/assembler.h"
#include "procfs.h"

#include <tracewire/message.h>

struct exec_decoder {
    struct tw_builder *builder;
    struct tw_builder *draft; /* for interpreters that may not be used */
    struct tw_buffer cwd;
    struct tw_buffer
        root; /* of the last exec that did not share tracewire's, if files are wanted */
    struct tw_buffer path;
    int own_task; /* tracewire's folder in /proc, through which scripts are read */
    bool wants_interpreters;
};

/* Returns 0 or -ENOMEM. Finish follows either way. */
int exec_decoder_init(struct exec_decoder *decoder, struct procfs *procfs);
void exec_decoder_finish(struct exec_decoder *decoder);

/* Returns what tw_build_finish does, and the exec's facts. */
struct tw_message *exec_decoder_decode(struct exec_decoder *decoder, struct items *items,
                                       struct exec_facts *facts);

#endif
