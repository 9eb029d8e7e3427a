/* The plugin's options, checked. */
#ifndef EBPF_SETTINGS_H
#define EBPF_SETTINGS_H

#include <tracewire/plugin.h>

#include <stdbool.h>
#include <sys/types.h>

/* The families of syscall hooks, cheapest first. */
enum syscall_hooks { HOOKS_AUTO, HOOKS_FENTRY, HOOKS_TRACEPOINT, HOOKS_RAW, HOOKS_NONE };

struct settings {
    bool everyone; /* or else only the command or `pid`, and their descendants */
    bool by_uid;
    uid_t uid;
    const char *cgroup; /* NULL for any */
    pid_t pid;          /* 0 for none */
    enum syscall_hooks hooks;
    uint32_t ring_size;
    unsigned collected; /* TW_COLLECTED_* */
    bool verbose;
};

int settings_read(struct settings *settings, struct tw_host *host);

/* The option's word for it. */
const char *syscall_hooks_name(enum syscall_hooks hooks);

#endif
