/* Tells the programs which system calls touch files, sockets or error output. */
#ifndef EBPF_TOUCH_TABLE_H
#define EBPF_TOUCH_TABLE_H

#include "bpf/records.h"

/* Fills in the calls that those TW_COLLECTED_* bits need, by their numbers in each ABI. */
void touch_table_fill(struct shared *shared, unsigned collected);

#endif
