/* The events of the syscalls system, which the kernel prints without their print fmt. */
#ifndef FTRACE_TEXT_PAYLOAD_SYSCALL_LINE_H
#define FTRACE_TEXT_PAYLOAD_SYSCALL_LINE_H

#include "text/payload/cut.h"

/* Cuts the inside of "sys_read(fd: 3, buf: 0x10, count: 5)". The format may be NULL. */
void syscall_cut_enter(const struct event_format *format, struct span arguments, struct cut *cut);

/* Cuts what follows "sys_read -> ". */
void syscall_cut_exit(const struct event_format *format, struct span result, struct cut *cut);

#endif
