/* Chooses the cheapest hooks that the kernel allows, and attaches them. */
#ifndef EBPF_HOOKS_H
#define EBPF_HOOKS_H

#include "load/object.h"

#define HOOK_LIMIT 20

struct hook {
    struct bpf_program *program;
    int event;        /* the perf event that it is attached to; -1 if it has a link instead */
    bool is_optional; /* the trace is whole without it, and only some fields are less exact */
    bool sees_touches;
    struct bpf_link *link;
};

struct hooks {
    struct hook list[HOOK_LIMIT];
    size_t count;
    enum syscall_hooks family;
};

/* Marks the programs to load. A family that was asked for can fail. */
int hooks_choose(struct hooks *hooks, struct bpf_object *object,
                 const struct kernel_features *features, const struct settings *settings);

/* Returns 0, or a negative errno and the program that could not be attached. */
int hooks_attach(struct hooks *hooks, const char **failed);

/*
 * How often the kernel skipped a program because it was already running on that CPU: one of those
 * that see touches, or one of those that see forks, execs and exits.
 */
uint64_t hooks_count_skipped(const struct hooks *hooks, bool of_touches);

/* Detaches them all. It takes hooks that are all zeros. */
void hooks_finish(struct hooks *hooks);

#endif
