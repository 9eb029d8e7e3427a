/* The events of the syscalls system, which the kernel prints without their print fmt. */
#ifndef FTRACE_TEXT_PAYLOAD_SYSCALL_LINE_H
#define FTRACE_TEXT_PAYLOAD_SYSCALL_LINE_H

#include "text/payload/cut.h"

/* Cuts the inside of "sys_read(fd: 3, buf: 0x10, count: 5)". The format may be NULL. */
void syscall_cut_enter(const struct event_format *format, struct span arguments, struct cut *cut);

/* Cuts what follows "sys_read -> ". */
void syscall_cut_exit(const struct event_format *format, struct span result, struct cut *cut);

/* Reads the payload of sys_enter, "NR 0 (3, ...)", or of sys_exit, "NR 0 = 5", less its pid. */
bool syscall_parse_raw(struct span payload, struct syscall *call);

/* Learns from every sys_exit in the lines which table their numbers belong to. */
void syscall_look_ahead(struct syscalls *syscalls, struct span lines);

#endif
