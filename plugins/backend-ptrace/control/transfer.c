#include "control/transfer.h"

#include "control/attach.h"

#include <sys/ptrace.h>
#include <sys/uio.h>

/*
 * Yama lets a tracer seize only its descendants. No ancestor can leave an orphan during the move,
 * since it has to pass its exit stop first, and that takes the lock.
 */
static bool descends_from_root(const struct tracer *tracer, const struct process *process)
{
    while (process->pid != tracer->root.pid) {
        const struct process *parent = tasks_process(&tracer->tasks, process->ppid);
        if (!parent || parent->serial > process->serial || parent->leader_exited ||
            parent->departure != STAYING)
            return false;
        process = parent;
    }
    return !tracer->root.ended;
}

static bool may_move(const struct tracer *tracer, const struct thread *thread)
{
    const struct process *process = thread->process;
    bool is_alone = thread->tid == process->pid && !thread->next && !thread->previous;
    return is_alone && process->pid != tracer->root.pid && process->departure == STAYING &&
           !process->checks && !process->has_own_filter && !thread->entry_seen &&
           thread->transfer.stage == TRANSFER_NONE && descends_from_root(tracer, process);
}

/* Reading a task's memory takes the same permission as seizing it. */
static bool is_native_and_readable(pid_t tid)
{
    struct __ptrace_syscall_info info = {0};
    char byte;
    ptrace(PTRACE_GET_SYSCALL_INFO, tid, sizeof info, &info);
    struct iovec local = {&byte, 1}, remote = {(void *)info.stack_pointer, 1};
    return info.op == PTRACE_SYSCALL_INFO_SECCOMP && info.arch == arch_abis[0].audit_arch &&
           process_vm_readv(tid, &local, 1, &remote, 1, 0) == 1;
}

bool transfer_release(struct tracer *tracer, struct thread *thread)
{
    struct transfer *transfer = &thread->transfer;
    uint64_t all = UINT64_MAX;
    /* Once a thread is at a stop, these calls fail only if it has been killed. */
    if (!may_move(tracer, thread) || !is_native_and_readable(thread->tid) ||
        ptrace(PTRACE_GETSIGMASK, thread->tid, sizeof transfer->mask, &transfer->mask) < 0 ||
        !arch_park(thread->tid, &transfer->registers) ||
        ptrace(PTRACE_SETSIGMASK, thread->tid, sizeof all, &all) < 0 ||
        ptrace(PTRACE_DETACH, thread->tid, 0, 0) < 0)
        return false;
    transfer->stage = TRANSFER_PARKED;
    return true;
}

int transfer_seize(const struct tracer *tracer, pid_t tid)
{
    int error = attach_thread(tracer, tid);
    if (!error)
        ptrace(PTRACE_INTERRUPT, tid, 0, 0);
    return error;
}

/* On aarch64, a handler that ran before the call was made again would turn it into an EINTR. */
void transfer_restore(struct thread *thread, bool unblock)
{
    struct transfer *transfer = &thread->transfer;
    if (transfer->stage == TRANSFER_PARKED) {
        arch_unpark(thread->tid, &transfer->registers);
        transfer->stage = TRANSFER_MASKED;
    }
    if (transfer->stage == TRANSFER_MASKED && unblock) {
        ptrace(PTRACE_SETSIGMASK, thread->tid, sizeof transfer->mask, &transfer->mask);
        transfer->stage = TRANSFER_NONE;
    }
}
