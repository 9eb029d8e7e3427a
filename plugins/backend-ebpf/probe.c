#include "probe.h"

#include "cgroup.h"
#include "object.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

__attribute__((format(printf, 2, 0))) static int libbpf_print(enum libbpf_print_level level,
                                                              const char *format, va_list arguments)
{
    return level == LIBBPF_DEBUG ? 0 : vfprintf(stderr, format, arguments);
}

static int probe_map_fd(const struct probe *probe, const char *name)
{
    return bpf_object__find_map_fd_by_name(probe->object, name);
}

static void *probe_mmap(const struct probe *probe, const char *name, size_t size)
{
    void *memory =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, probe_map_fd(probe, name), 0);

    return memory == MAP_FAILED ? NULL : memory;
}

static int probe_load(struct probe *probe, const struct settings *settings,
                      const struct kernel_features *features, struct tw_host *host)
{
    struct bpf_object_open_opts options = {
        .sz = sizeof options,
        .object_name = "tracewire",
        /* Otherwise libbpf also searches every module, which is slow and needs CAP_SYS_ADMIN. */
        .btf_custom_path = BTF_PATH,
    };
    probe->object = bpf_object__open_mem(object_bytes, object_size, &options);
    if (!probe->object)
        return tw_host_fail(host, -errno, "cannot open the eBPF programs: %s", strerror(errno));

    struct bpf_program *program;
    bpf_object__for_each_program(program, probe->object)
        bpf_program__set_autoload(program, strcmp(bpf_program__name(program), "adopt_view") == 0);
    int error = hooks_choose(&probe->hooks, probe->object, features, settings->hooks);
    if (error)
        return tw_host_fail(host, error, "%s hooks are not available here (%s): use --hooks auto",
                            syscall_hooks_name(probe->hooks.family), strerror(-error));

    error = bpf_map__set_max_entries(bpf_object__find_map_by_name(probe->object, "ring"),
                                     settings->ring_size);
    if (!error)
        error = bpf_object__load(probe->object);
    if (error == -ENOMEM || error == -EMFILE)
        return tw_host_fail(host, error, "cannot load the eBPF programs: %s", strerror(-error));
    if (error)
        return tw_host_fail(host, error,
                            "the kernel refuses the eBPF programs (%s): they need Linux 6.1 or "
                            "later, not locked down; --verbose says more, and --backend ptrace "
                            "needs neither",
                            strerror(-error));
    return 0;
}

static int probe_configure(struct probe *probe, const struct settings *settings,
                           struct tw_host *host)
{
    probe->ring_fd = probe_map_fd(probe, "ring");
    probe->shared = probe_mmap(probe, ".bss", sizeof *probe->shared);
    probe->pids = probe_mmap(probe, "pids", sizeof *probe->pids);
    if (!probe->shared || !probe->pids)
        return tw_host_fail(host, -errno, "cannot map the eBPF state: %s", strerror(errno));

    probe->shared->everyone = settings->everyone;
    probe->shared->by_uid = settings->by_uid;
    probe->shared->uid = settings->uid;
    probe->shared->wake_bytes = settings->ring_size / 16;

    struct bpf_test_run_opts run = {.sz = sizeof run};
    int error = bpf_prog_test_run_opts(
        bpf_program__fd(bpf_object__find_program_by_name(probe->object, "adopt_view")), &run);
    if (error)
        return tw_host_fail(host, error, "cannot run an eBPF program: %s", strerror(-error));
    if (!probe->shared->pid_namespace)
        return tw_host_fail(host, -EPERM, "eBPF may not read this kernel: use --backend ptrace");
    return 0;
}

static int probe_narrow_to_cgroup(struct probe *probe, const char *path, struct tw_host *host)
{
    int fd = cgroup_open(path);
    int error = fd;
    if (fd >= 0) {
        uint32_t key = 0;
        error = bpf_map_update_elem(probe_map_fd(probe, "cgroup"), &key, &fd, BPF_ANY);
        close(fd);
    }
    if (error)
        return tw_host_fail(host, error, "--cgroup %s: %s", path,
                            error == -EMEDIUMTYPE ? "not a cgroup in the unified (v2) hierarchy"
                                                  : strerror(-error));
    probe->shared->by_cgroup = true;
    return 0;
}

static int probe_attach(struct probe *probe, struct tw_host *host)
{
    const char *failed;
    int error = hooks_attach(&probe->hooks, &failed);

    if (error)
        return tw_host_fail(host, error,
                            "cannot attach the eBPF program %s (%s): try --no-failures, or "
                            "--backend ptrace",
                            failed, strerror(-error));
    return 0;
}

int probe_open(struct probe *probe, const struct settings *settings, struct tw_host *host)
{
    libbpf_set_print(settings->verbose ? libbpf_print : NULL);

    struct kernel_features features = {0};
    int error = kernel_features_read(&features, host);
    if (!error)
        error = probe_load(probe, settings, &features, host);
    if (!error)
        error = probe_configure(probe, settings, host);
    if (!error && settings->cgroup)
        error = probe_narrow_to_cgroup(probe, settings->cgroup, host);
    if (!error)
        error = probe_attach(probe, host);
    if (error)
        probe_close(probe);
    else if (settings->verbose)
        fprintf(stderr, "tracewire: ebpf: syscall hooks: %s; sched_prepare_exec: %s\n",
                syscall_hooks_name(probe->hooks.family), features.has_prepare_exec ? "yes" : "no");
    return error;
}

void probe_close(struct probe *probe)
{
    hooks_finish(&probe->hooks);
    if (probe->shared)
        munmap((void *)probe->shared, sizeof *probe->shared);
    if (probe->pids)
        munmap(probe->pids, sizeof *probe->pids);
    bpf_object__close(probe->object);
    *probe = (struct probe){0};
}

void probe_follow(struct probe *probe, pid_t pid)
{
    volatile struct shared *shared = probe->shared;
    /* If a filter applies, its exit is owed only once it has passed it. */
    uint64_t bits = PID_FOLLOWED | (shared->by_uid || shared->by_cgroup ? 0 : PID_REPORTED);

    __atomic_fetch_add(&shared->followed, 1, __ATOMIC_SEQ_CST);
    __atomic_fetch_or(&probe->pids->words[pid / PIDS_PER_WORD], bits << PID_SHIFT(pid),
                      __ATOMIC_SEQ_CST);
}

pid_t probe_next_pid(const struct probe *probe, pid_t after, uint64_t bits)
{
    for (pid_t pid = after + 1; pid < PID_LIMIT;) {
        uint64_t rest = __atomic_load_n(&probe->pids->words[pid / PIDS_PER_WORD], __ATOMIC_RELAXED);
        rest >>= PID_SHIFT(pid);
        if (rest & bits)
            return pid;
        pid += rest ? 1 : PIDS_PER_WORD - pid % PIDS_PER_WORD;
    }
    return 0;
}

uint64_t probe_take_pid(struct probe *probe, pid_t pid, uint64_t bits)
{
    uint64_t old = __atomic_fetch_and(&probe->pids->words[pid / PIDS_PER_WORD],
                                      ~(bits << PID_SHIFT(pid)), __ATOMIC_SEQ_CST);
    uint64_t taken = old >> PID_SHIFT(pid) & bits;

    if (taken & PID_FOLLOWED)
        __atomic_fetch_sub(&probe->shared->followed, 1, __ATOMIC_SEQ_CST);
    return taken;
}
