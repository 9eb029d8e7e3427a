/* What the running kernel offers. It is asked, since versions say little where features are
 * backported. */
#ifndef EBPF_KERNEL_FEATURES_H
#define EBPF_KERNEL_FEATURES_H

#include <tracewire/plugin.h>

#include <bpf/btf.h>
#include <stdbool.h>

#define BTF_PATH "/sys/kernel/btf/vmlinux"

enum { EXEC_FUNCTION_COUNT = 4 };

struct kernel_features {
    struct btf *types;
    bool has_prepare_exec;
    bool exit_sees_memory;
    bool has_kprobes;
    /* The syscalls' functions: execve, execveat, and their 32-bit forms. NULL for one it lacks. */
    const char *exec_functions[EXEC_FUNCTION_COUNT];
    int execve_type_id;
};

/* Fails, with the cause and the cure, if the backend cannot work here. Finish frees `types`. */
int kernel_features_read(struct kernel_features *features, struct tw_host *host);
void kernel_features_finish(struct kernel_features *features);

/* 0 if an fexit program can be attached to execve; else a negative errno. */
int kernel_features_try_fentry(const struct kernel_features *features);

#endif
