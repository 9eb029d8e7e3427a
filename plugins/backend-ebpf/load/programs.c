#include "load/programs.h"

#include "load/cgroup.h"
#include "load/touch_table.h"

#include <tracewire/sdk/exec/collected.h>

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

static void *programs_mmap(const struct programs *programs, const char *name, size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED,
                        object_map_fd(&programs->object, name), 0);

    return memory == MAP_FAILED ? NULL : memory;
}

static struct bpf_program *view_program(const struct programs *programs)
{
    return bpf_object__find_program_by_name(programs->object.bpf, "adopt_view");
}

static int programs_load(struct programs *programs, const struct settings *settings,
                         const struct kernel_features *features, struct tw_host *host)
{
    int error = hooks_choose(&programs->hooks, programs->object.bpf, features, settings);
    if (error)
        return tw_host_fail(host, error, "%s hooks are not available here (%s): use --hooks auto",
                            syscall_hooks_name(programs->hooks.family), strerror(-error));
    bpf_program__set_autoload(view_program(programs), true);
    return object_load(&programs->object, host);
}

static int programs_configure(struct programs *programs, const struct settings *settings,
                              struct tw_host *host)
{
    programs->ring_fd = object_map_fd(&programs->object, "ring");
    programs->shared = programs_mmap(programs, ".bss", sizeof *programs->shared);
    programs->pids = programs_mmap(programs, "pids", sizeof *programs->pids);
    programs->output_gaps_fd = object_map_fd(&programs->object, "output_gaps");
    if (!programs->shared || !programs->pids)
        return tw_host_fail(host, -errno, "cannot map the eBPF state: %s", strerror(errno));

    programs->shared->everyone = settings->everyone;
    programs->shared->want_fds =
        tw_source_wants_field(host, TW_FIELD_FDS) || (settings->collected & TW_COLLECTED_FILE);
    programs->shared->by_uid = settings->by_uid;
    programs->shared->uid = settings->uid;
    programs->shared->wake_bytes = settings->ring_size / 16;

    struct bpf_test_run_opts run = {.sz = sizeof run};
    int error = bpf_prog_test_run_opts(bpf_program__fd(view_program(programs)), &run);
    if (error)
        return tw_host_fail(host, error, "cannot run an eBPF program: %s", strerror(-error));
    if (!programs->shared->pid_namespace)
        return tw_host_fail(host, -EPERM, "eBPF may not read this kernel: use --backend ptrace");
    return 0;
}

static void programs_configure_touches(struct programs *programs, const struct settings *settings)
{
    volatile struct shared *shared = programs->shared;

    shared->touch_bytes = settings->ring_size / 2;
    shared->want_datagrams = (settings->collected & TW_COLLECTED_NETWORK) != 0;
    shared->touch_exit_sees_execs = programs->hooks.family == HOOKS_RAW;
    shared->want_files = (settings->collected & TW_COLLECTED_FILE) != 0;
    shared->want_stdout = (settings->collected & TW_COLLECTED_STDOUT) != 0;
    shared->want_stderr = (settings->collected & TW_COLLECTED_STDERR) != 0;
    touch_table_fill((struct shared *)shared, settings->collected);
}

static int programs_narrow_to_cgroup(struct programs *programs, const char *path,
                                     struct tw_host *host)
{
    int fd = cgroup_open(path);
    int error = fd;
    if (fd >= 0) {
        uint32_t key = 0;
        error = bpf_map_update_elem(object_map_fd(&programs->object, "cgroup"), &key, &fd, BPF_ANY);
        close(fd);
    }
    if (error)
        return tw_host_fail(host, error, "--cgroup %s: %s", path,
                            error == -EMEDIUMTYPE ? "not a cgroup in the unified (v2) hierarchy"
                                                  : strerror(-error));
    programs->shared->by_cgroup = true;
    return 0;
}

static int programs_attach(struct programs *programs, struct tw_host *host)
{
    const char *failed;
    int error = hooks_attach(&programs->hooks, &failed);

    if (error)
        return tw_host_fail(host, error,
                            "cannot attach the eBPF program %s (%s): try --no-failures, or "
                            "--backend ptrace",
                            failed, strerror(-error));
    return 0;
}

int programs_init(struct programs *programs, const struct settings *settings, struct tw_host *host)
{
    libbpf_set_print(settings->verbose ? libbpf_print : NULL);

    struct kernel_features features = {0};
    int error = object_open(&programs->object, settings, &features, host);
    if (!error)
        error = programs_load(programs, settings, &features, host);
    if (!error)
        error = programs_configure(programs, settings, host);
    if (!error && settings->collected)
        programs_configure_touches(programs, settings);
    if (!error && settings->cgroup)
        error = programs_narrow_to_cgroup(programs, settings->cgroup, host);
    if (!error)
        error = programs_attach(programs, host);
    if (error)
        programs_finish(programs);
    else if (settings->verbose)
        fprintf(stderr, "tracewire: ebpf: syscall hooks: %s; sched_prepare_exec: %s\n",
                syscall_hooks_name(programs->hooks.family),
                features.has_prepare_exec ? "yes" : "no");
    return error;
}

void programs_finish(struct programs *programs)
{
    hooks_finish(&programs->hooks);
    if (programs->shared)
        munmap((void *)programs->shared, sizeof *programs->shared);
    if (programs->pids)
        munmap(programs->pids, sizeof *programs->pids);
    object_finish(&programs->object);
    *programs = (struct programs){0};
}

void programs_follow(struct programs *programs, pid_t pid)
{
    volatile struct shared *shared = programs->shared;
    /* If a filter applies, its exit is owed only once it has passed it. */
    uint64_t bits = PID_FOLLOWED | (shared->by_uid || shared->by_cgroup ? 0 : PID_REPORTED);

    __atomic_fetch_add(&shared->followed, 1, __ATOMIC_SEQ_CST);
    __atomic_fetch_or(&programs->pids->words[pid / PIDS_PER_WORD], bits << PID_SHIFT(pid),
                      __ATOMIC_SEQ_CST);
}

pid_t programs_next_pid(const struct programs *programs, pid_t after, uint64_t bits)
{
    for (pid_t pid = after + 1; pid < PID_LIMIT;) {
        uint64_t rest =
            __atomic_load_n(&programs->pids->words[pid / PIDS_PER_WORD], __ATOMIC_RELAXED);
        rest >>= PID_SHIFT(pid);
        if (rest & bits)
            return pid;
        pid += rest ? 1 : PIDS_PER_WORD - pid % PIDS_PER_WORD;
    }
    return 0;
}

uint64_t programs_take_pid(struct programs *programs, pid_t pid, uint64_t bits)
{
    uint64_t old = __atomic_fetch_and(&programs->pids->words[pid / PIDS_PER_WORD],
                                      ~(bits << PID_SHIFT(pid)), __ATOMIC_SEQ_CST);
    uint64_t taken = old >> PID_SHIFT(pid) & bits;

    if (taken & PID_FOLLOWED)
        __atomic_fetch_sub(&programs->shared->followed, 1, __ATOMIC_SEQ_CST);
    return taken;
}

uint64_t programs_take_output_gap(struct programs *programs, pid_t pid, bool is_error)
{
    uint32_t key = GAP_KEY(pid, is_error);
    uint64_t length = 0;

    if (programs->shared->lost[is_error ? LOST_STDERR : LOST_STDOUT])
        bpf_map_lookup_and_delete_elem(programs->output_gaps_fd, &key, &length);
    return length;
}
