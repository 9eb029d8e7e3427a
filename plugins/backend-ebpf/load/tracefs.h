/* The syscall tracepoints, whose ids only tracefs tells. */
#ifndef EBPF_TRACEFS_H
#define EBPF_TRACEFS_H

/*
 * Opens the root of tracefs. Where it is not mounted, the mount made for this is attached nowhere
 * and ends with the descriptor. Returns that or a negative errno.
 */
int tracefs_open(void);

/* Opens a perf event for a tracepoint such as "sys_exit_execve"; a descriptor or negative errno. */
int tracefs_open_syscall_event(int tracefs, const char *name);

/* Runs a BPF program at the event until that is closed. Returns 0 or a negative errno. */
int tracefs_event_attach(int event, int program);

/* Closes it without waiting for the kernel to take the tracepoint down. */
void tracefs_event_close(int event);

#endif
