#include "fast/leave.h"

#include "control/detach.h"
#include "sys/memory.h"
#include "touch/touch_call.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

static bool is_fault(const struct thread *thread, int event, int signal_number)
{
    siginfo_t info;
    return !event &&
           (signal_number == SIGSEGV || signal_number == SIGBUS || signal_number == SIGILL) &&
           ptrace(PTRACE_GETSIGINFO, thread->tid, 0, &info) == 0 && info.si_code > 0;
}

/* The program has unmapped or protected the stub or its log. */
static void restore_sites(const struct thread *thread, struct open_log *log)
{
    open_log_retire(log);
    for (unsigned i = 0; i < log->site_count; i++)
        memory_patch(thread->tid, log->sites[i].call - ARCH_JUMP_SIZE,
                     open_code_load(log->sites[i].code), ARCH_JUMP_SIZE);
}

static void report_call(struct tracer *tracer, struct thread *thread, int result)
{
    struct call call;
    calls_decode(&tracer->calls, &call, arch_abis[0].audit_arch, SYS_openat,
                 thread->process->log->shared->saved);
    touch_enter(tracer, thread, &call);
    if (thread->touch)
        touch_return(tracer, thread, result);
}

static void move_out(struct tracer *tracer, struct thread *thread,
                     struct user_regs_struct *registers, struct open_site site, unsigned offset)
{
    struct shared_log *shared = thread->process->log->shared;
    int64_t result = offset < stub_layout.kept ? (int64_t)*arch_result(registers) : shared->result;
    for (unsigned i = 0; offset >= stub_layout.saved && i < STUB_SAVED_COUNT; i++)
        *arch_argument(registers, i) = shared->saved[i];
    *arch_number(registers) = SYS_openat;
    *arch_program_counter(registers) = site.call;
    if (site.code->loads_folder)
        *arch_argument(registers, 0) = (uint32_t)AT_FDCWD;
    if (offset >= stub_layout.returned) {
        *arch_result(registers) = (uint64_t)result;
        *arch_program_counter(registers) += ARCH_CALL_SIZE;
    }
    if (offset >= stub_layout.returned && offset < stub_layout.logged)
        report_call(tracer, thread, (int)result);
    if (offset >= stub_layout.saved)
        shared->calling = 0;
    arch_set_registers(thread->tid, registers);
}

bool leave_stub(struct tracer *tracer, struct thread *thread, int event, int signal_number)
{
    struct open_log *log = thread->process->log;
    struct user_regs_struct registers;
    if (!log || event == PTRACE_EVENT_EXEC || !arch_get_registers(thread->tid, &registers))
        return false;
    if (log->owner == thread->process)
        log->shared->used = log->taken = 0;
    uint64_t place = *arch_program_counter(&registers) - log->code;
    if (place >= (uint64_t)log->site_count * STUB_SIZE)
        return false;

    unsigned offset = place % STUB_SIZE;
    bool faulted = is_fault(thread, event, signal_number);
    if (faulted)
        restore_sites(thread, log);
    move_out(tracer, thread, &registers, log->sites[place / STUB_SIZE], offset);
    if (event == PTRACE_EVENT_SECCOMP)
        arch_fail_call(thread->tid, (int)*arch_result(&registers));
    /*
     * aarch64 rewinds an interrupted call before this stop, and can make that EINTR only where the
     * thread was. The signal therefore waits until it can interrupt the C library's own call.
     */
    if (!event && offset == stub_layout.call)
        thread_hold_signals(thread);
    return faulted || event == PTRACE_EVENT_SECCOMP;
}
