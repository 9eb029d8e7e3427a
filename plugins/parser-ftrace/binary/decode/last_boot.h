/*
 * A buffer that outlived a reboot has the addresses of the earlier boot, while kallsyms has this
 * one's. The file last_boot_info says where the kernel and each module lay then.
 */
#ifndef FTRACE_BINARY_DECODE_LAST_BOOT_H
#define FTRACE_BINARY_DECODE_LAST_BOOT_H

#include "base/span.h"

#include <tracewire/sdk/base/array.h>

struct boot_part {
    char name[64]; /* of a module; "" for the kernel */
    uint64_t then; /* where it started */
    uint64_t now;  /* where a module starts, or 0 if that is unknown */
    uint64_t size;
};

/* All zeros is a trace of the current boot. */
struct last_boot {
    char *instance; /* the one that is from the earlier boot; "" for the top one */
    TW_ARRAY(struct boot_part) parts;
    bool has_delta; /* Linux 6.12 to 6.14 give only how far the kernel has moved */
    uint64_t delta;
};

/* Takes an instance's last_boot_info, and then /proc/modules. Returns 0 or -ENOMEM. */
int last_boot_parse(struct last_boot *boot, struct span instance, struct span text);
void last_boot_parse_modules(struct last_boot *boot, struct span text);
void last_boot_finish(struct last_boot *boot);

/* Where that address is now, given where the symbol _text is; 0 if that cannot be known. */
uint64_t last_boot_translate(const struct last_boot *boot, uint64_t address, uint64_t kernel_now);

#endif
