#include "load/kernel_features.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

static const char *const exec_functions[EXEC_FUNCTION_COUNT] = {
#ifdef __x86_64__
    "__x64_sys_execve",
    "__x64_sys_execveat",
    "__ia32_compat_sys_execve",
    "__ia32_compat_sys_execveat",
#else
    "__arm64_sys_execve",
    "__arm64_sys_execveat",
    "__arm64_compat_sys_execve",
    "__arm64_compat_sys_execveat",
#endif
};

/* Loads a program that does nothing. Returns a descriptor or a negative errno. */
static int program_load_empty(enum bpf_prog_type type, struct bpf_prog_load_opts *options)
{
    static const struct bpf_insn instructions[] = {
        {.code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0},
        {.code = BPF_JMP | BPF_EXIT},
    };

    return bpf_prog_load(type, NULL, "Dual MIT/GPL", instructions, 2, options);
}

static bool process_has_capability(int capability)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct data[_LINUX_CAPABILITY_U32S_3] = {0};

    return syscall(SYS_capget, &header, data) == 0 &&
           (data[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability));
}

static int privilege_check(struct tw_host *host)
{
    int fd = program_load_empty(BPF_PROG_TYPE_RAW_TRACEPOINT, NULL);
    if (fd >= 0) {
        close(fd);
        return 0;
    }
    if (fd != -EPERM && fd != -EACCES)
        return tw_host_fail(host, fd,
                            "this kernel loads no eBPF tracing programs (%s): use one built with "
                            "CONFIG_BPF_EVENTS, or --backend ptrace",
                            strerror(-fd));
    if (process_has_capability(CAP_SYS_ADMIN) ||
        (process_has_capability(CAP_BPF) && process_has_capability(CAP_PERFMON)))
        return tw_host_fail(host, fd,
                            "eBPF is refused here, as in a container or a user namespace: run "
                            "tracewire on the host, or use --backend ptrace");
    return tw_host_fail(host, fd,
                        "eBPF needs root, or CAP_BPF and CAP_PERFMON: run tracewire with sudo "
                        "(-u USER runs the command as you), or use --backend ptrace");
}

/* How many arguments a tracepoint passes; -1 if there is none of that name. */
static int tracepoint_count_arguments(const struct btf *btf, const char *type_name)
{
    int id = btf__find_by_name_kind(btf, type_name, BTF_KIND_TYPEDEF);
    if (id < 0)
        return -1;

    const struct btf_type *pointer = btf__type_by_id(btf, btf__type_by_id(btf, id)->type);
    const struct btf_type *function = pointer ? btf__type_by_id(btf, pointer->type) : NULL;
    return function ? btf_vlen(function) - 1 : -1;
}

static int features_find(struct kernel_features *features, struct tw_host *host)
{
    const struct btf *btf = features->types;
    if (btf__find_by_name_kind(btf, "bpf_loop", BTF_KIND_FUNC) < 0) {
        struct utsname system = {0};
        uname(&system);
        return tw_host_fail(host, -ENOSYS,
                            "Linux %s is too old for the eBPF backend: use 6.1 or later, or "
                            "--backend ptrace",
                            system.release);
    }
    features->has_prepare_exec =
        tracepoint_count_arguments(btf, "btf_trace_sched_prepare_exec") > 0;
    /* It gained its second argument in the release that moved it earlier. */
    features->exit_sees_memory =
        tracepoint_count_arguments(btf, "btf_trace_sched_process_exit") > 1;
    features->has_kprobes = access("/sys/bus/event_source/devices/kprobe/type", R_OK) == 0;
    for (int i = 0; i < EXEC_FUNCTION_COUNT; i++) {
        int id = btf__find_by_name_kind(btf, exec_functions[i], BTF_KIND_FUNC);
        features->exec_functions[i] = id > 0 ? exec_functions[i] : NULL;
        if (i == 0)
            features->execve_type_id = id;
    }
    return 0;
}

/* From Linux 6.16 the file can be mapped, which spares a copy of its megabytes. */
static struct btf *types_read(void)
{
    int fd = open(BTF_PATH, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;

    struct stat status = {0};
    fstat(fd, &status);
    void *bytes = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    if (bytes == MAP_FAILED)
        return btf__parse_raw(BTF_PATH);

    struct btf *types = btf__new(bytes, status.st_size);
    munmap(bytes, status.st_size);
    return types;
}

int kernel_features_read(struct kernel_features *features, struct tw_host *host)
{
    int error = privilege_check(host);
    if (error)
        return error;

    features->types = types_read();
    if (!features->types) {
        error = -errno;
        return tw_host_fail(host, error,
                            "cannot read the kernel's BTF in " BTF_PATH " (%s): mount /sys, use a "
                            "kernel built with CONFIG_DEBUG_INFO_BTF, or use --backend ptrace",
                            strerror(-error));
    }
    return features_find(features, host);
}

void kernel_features_finish(struct kernel_features *features)
{
    btf__free(features->types);
    features->types = NULL;
}

int kernel_features_try_fentry(const struct kernel_features *features)
{
    if (!features->exec_functions[0] || !features->exec_functions[1])
        return -ENOENT;

    struct bpf_prog_load_opts options = {
        .sz = sizeof options,
        .expected_attach_type = BPF_TRACE_FEXIT,
        .attach_btf_id = features->execve_type_id,
    };
    int program = program_load_empty(BPF_PROG_TYPE_TRACING, &options);
    if (program < 0)
        return program;
    int link = bpf_raw_tracepoint_open(NULL, program);
    close(program);
    if (link < 0)
        return link;
    close(link);
    return 0;
}
