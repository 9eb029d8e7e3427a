/* Makes a capture of trace-cmd's trace.dat, in versions 6 and 7. */
#ifndef FTRACE_BINARY_DAT_DAT_H
#define FTRACE_BINARY_DAT_DAT_H

#include "binary/capture/capture.h"

#define DAT_MAGIC      "\027\010Dtracing"
#define DAT_MAGIC_SIZE (sizeof(DAT_MAGIC) - 1)

/* It owns nothing, and must last while the capture is read. */
struct dat {
    struct capture *capture;
    int fd;
    uint64_t size;
    int version;
    bool big_endian;
    uint32_t page_size;
    uint32_t cpu_count;
    uint64_t data_size; /* of all the buffers so far */
    int error;          /* a failure that is not the file's fault */

    /* Where each table is: its length in version 6, its section in version 7. 0 for none. */
    uint64_t tables[ADDRESS_TABLES];
};

bool dat_has_magic(int fd);

/* Reads all but the pages. Damage is noted in the capture, which gets every buffer that is sound.
 */
int dat_init(struct dat *dat, struct capture *capture, int fd);

#endif
