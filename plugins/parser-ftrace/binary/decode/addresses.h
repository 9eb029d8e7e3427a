/* What kernel addresses stand for: functions from kallsyms, or strings from printk_formats. */
#ifndef FTRACE_BINARY_DECODE_ADDRESSES_H
#define FTRACE_BINARY_DECODE_ADDRESSES_H

#include "binary/decode/last_boot.h"

#include <tracewire/sdk/base/array.h>
#include <tracewire/sdk/base/buffer.h>

struct address_name {
    uint64_t address;
    const char *name;
};

enum address_table { TABLE_SYMBOLS, TABLE_STRINGS, ADDRESS_TABLES };

/* Starts zeroed, but for the first two. Each table is read when it is first needed. */
struct addresses {
    char *(*read)(void *context, enum address_table table); /* its text, to be freed, or NULL */
    void *context;
    struct address_list {
        bool is_read;
        char *text;
        TW_ARRAY(struct address_name) names; /* rising */
    } tables[ADDRESS_TABLES];
    struct last_boot last_boot;
    bool in_last_boot;     /* the addresses that are asked for are that boot's */
    uint64_t kernel_start; /* the symbol _text; 0 if there is none */
    int error;             /* -ENOMEM if a table is incomplete */
};

void addresses_finish(struct addresses *addresses);

struct place {
    const char *name; /* NULL if the address has none */
    uint64_t offset;
};

/* The function that holds the address, or the string that starts at it. */
struct place addresses_find(struct addresses *addresses, enum address_table table,
                            uint64_t address);

/* Adds the name and, with `with_offset`, how far past it the address is: "vfs_read+0x1c". */
void place_print(struct tw_buffer *out, struct place place, bool with_offset);

#endif
