/* What kernel addresses stand for: functions from kallsyms, or strings from printk_formats. */
#ifndef FTRACE_BINARY_ADDRESSES_H
#define FTRACE_BINARY_ADDRESSES_H

#include <tracewire/sdk/base/buffer.h>

struct address_name {
    uint64_t address;
    const char *name;
};

/* All zeros is an empty table. */
struct addresses {
    char *text;
    struct address_name *names; /* rising */
    size_t count;
};

/* Each takes over the file's text, which may be NULL, and returns 0 or -ENOMEM. */
int addresses_parse_symbols(struct addresses *table, char *text);
int addresses_parse_strings(struct addresses *table, char *text);
void addresses_finish(struct addresses *table);

/* The function that holds the address, and the string that starts at it; or NULL. */
const struct address_name *addresses_find_symbol(const struct addresses *table, uint64_t address);
const struct address_name *addresses_find_string(const struct addresses *table, uint64_t address);

/* Adds the name and, with `with_offset`, how far past it the address is: "vfs_read+0x1c". */
void address_name_print(struct tw_buffer *out, const struct address_name *found, uint64_t address,
                        bool with_offset);

#endif
