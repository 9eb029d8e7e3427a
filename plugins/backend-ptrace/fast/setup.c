#include "fast/setup.h"

#include "control/detach.h"
#include "fast/logs.h"
#include "sys/memory.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* A setup, and one more site, each cost about as much as that many opens do. */
#define OPENS_BEFORE_SETUP 12
#define OPENS_BEFORE_PATCH 3
#define WIDE_GAP           (64U << 20)
#define MOST_LOGS          128
#define SETTLED_SECONDS    2 /* the longest tick of a file system's clock */

static const char log_name[16] = "tracewire";

bool setup_could_log(const struct pending_touch *pending, int result)
{
    return pending->kind == TOUCH_CALL_OPEN && pending->call.abi == &arch_abis[0] &&
           !(pending->flags & STUB_WRITE_FLAGS) && (result >= 0 || result == -ENOENT);
}

/* NULL if it is of no known form. With a prefix, x86-64 would load another register. */
static const struct open_code *find_code(struct tracer *tracer, const struct thread *thread,
                                         uint64_t call)
{
    char bytes[32];
    const char *end = bytes + sizeof bytes;
    memory_begin(tracer->memory, thread->tid, -EBADF);
    int error =
        memory_read(tracer->memory, call + ARCH_CALL_SIZE - sizeof bytes, bytes, sizeof bytes);
    memory_end(tracer->memory);
    for (const struct open_code *code = arch_open_codes; !error && code->bytes; code++)
        if (memcmp(end - code->length, code->bytes, code->length) == 0 &&
            *(end - code->length - 1) != 0x41)
            return code;
    return NULL;
}

/*
 * Returns where a log can go, or 0 unless the site is in the shared GNU C library, which neither
 * checks nor changes its own code. The kernel maps downwards from a wide gap above the libraries,
 * so there the log takes no address that the program would have had.
 */
static uint64_t find_room(struct tracer *tracer, const struct thread *thread, uint64_t site)
{
    int file = procfs_open_file(tracer_file(tracer, thread, TASK_FOLDER), "maps");
    FILE *maps = file < 0 ? NULL : fdopen(file, "r");
    if (!maps) {
        procfs_close_task(file);
        return 0;
    }
    uint64_t room = 0, previous_end = 0;
    bool is_in_library = false;
    char *line = NULL, *at;
    for (size_t size = 0; !room && getline(&line, &size, maps) > 0;) {
        uint64_t start = strtoull(line, &at, 16), end = strtoull(at + 1, &at, 16);
        if (is_in_library && start - previous_end >= WIDE_GAP)
            room = previous_end;
        if (start < site && site < end)
            is_in_library = strncmp(at, " r-xp", 5) == 0 &&
                            (strstr(at, "/libc.so.6") || strstr(at, "/ld-linux-"));
        previous_end = end;
    }
    free(line);
    fclose(maps);
    return room;
}

static void add_site(const struct thread *thread, struct open_log *log, struct open_site added)
{
    uint64_t site = added.call;
    uint64_t stub = log->code + (uint64_t)log->site_count * STUB_SIZE,
             shared = log->code + STUB_MAPPING;
    unsigned char code[STUB_SIZE], jump[ARCH_JUMP_SIZE];
    memcpy(code, stub_code, sizeof code);
    memcpy(code + stub_layout.log_address, &shared, sizeof shared);
    memcpy(code + stub_layout.entry, open_code_load(added.code), ARCH_JUMP_SIZE);
    if (log->site_count == LOG_MOST_SITES ||
        !arch_make_jump(code + stub_layout.jump_to_call, stub + stub_layout.jump_to_call, site) ||
        !arch_make_jump(code + stub_layout.jump_past_call, stub + stub_layout.jump_past_call,
                        site + ARCH_CALL_SIZE) ||
        !arch_make_jump(jump, site - ARCH_JUMP_SIZE, stub + stub_layout.entry) ||
        memory_patch(thread->tid, stub, code, sizeof code) < 0 ||
        memory_patch(thread->tid, site - ARCH_JUMP_SIZE, jump, sizeof jump) < 0)
        thread->process->may_get_log = false;
    else
        log->sites[log->site_count++] = added;
}

/* Has the thread go back to its system call instruction, and make that call. */
static void make_call(struct thread *thread, int step, long number, const uint64_t arguments[6])
{
    struct user_regs_struct registers = thread->setup.registers;
    for (unsigned i = 0; i < 6; i++)
        *arch_argument(&registers, i) = arguments[i];
    *arch_number(&registers) = (uint64_t)number;
    *arch_program_counter(&registers) = thread->setup.site.call;
    arch_set_registers(thread->tid, &registers);
    thread->setup.step = step;
}

static bool can_afford_log(struct tracer *tracer, const struct thread *thread)
{
    unsigned count = 0;
    for (const struct open_log *log = tracer->tasks.logs; log; log = log->next)
        count++;
    /* Unlike prlimit, this needs no capability for another user's process. */
    return count < MOST_LOGS &&
           procfs_read(&tracer->procfs, tracer_file(tracer, thread, TASK_FOLDER), "limits") > 0 &&
           strstr(tracer->procfs.text, "Max address space         unlimited");
}

void setup_count_open(struct tracer *tracer, struct thread *thread)
{
    struct process *process = thread->process;
    struct log_setup *setup = &thread->setup;
    struct open_log *log = process->log;
    if (!process->may_get_log ||
        ++process->stopped_opens % (log ? OPENS_BEFORE_PATCH : OPENS_BEFORE_SETUP) ||
        !process_suits_log(process) || tracer_sees_every_call(tracer, thread) ||
        (log ? log->retired || log->users > 1 : !can_afford_log(tracer, thread)) ||
        !arch_get_registers(thread->tid, &setup->registers))
        return;
    setup->site.call = *arch_program_counter(&setup->registers) - ARCH_CALL_SIZE;
    setup->site.code = find_code(tracer, thread, setup->site.call);
    if (!setup->site.code)
        return;
    setup->code = find_room(tracer, thread, setup->site.call);
    if (!setup->code) {
        process->may_get_log = false;
    } else if (log) {
        add_site(thread, log, setup->site);
    } else {
        thread_hold_signals(thread);
        make_call(thread, SETUP_MAP_CODE, SYS_mmap,
                  (uint64_t[6]){setup->code, STUB_MAPPING, PROT_READ | PROT_EXEC,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, UINT64_MAX});
    }
}

static void share_log(struct tracer *tracer, struct thread *thread)
{
    struct process *process = thread->process;
    char link[24];
    snprintf(link, sizeof link, "fd/%d", thread->setup.fd);
    int fd = openat(tracer_file(tracer, thread, TASK_FOLDER), link, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return;
    process->log = open_log_create(&tracer->tasks.logs, fd);
    close(fd);
    if (!process->log)
        return;
    process->log->owner = process;
    process->log->code = thread->setup.code;
    /* A logged file is hashed later, so it has to be old enough for its times to show a change. */
    process->log->shared->too_new = tracer->settings.collected & TW_COLLECTED_CONTENT
                                        ? time(NULL) - SETTLED_SECONDS
                                        : INT64_MAX;
    tracer_tick_by(tracer, tracer->now + LOG_REPORT_INTERVAL);
}

static void finish(struct thread *thread)
{
    struct open_log *log = thread->process->log;
    if (log)
        add_site(thread, log, thread->setup.site);
    else
        thread->process->may_get_log = false;
    arch_set_registers(thread->tid, &thread->setup.registers);
    thread_release_signals(thread);
    thread->setup.step = SETUP_NONE;
}

void setup_continue(struct tracer *tracer, struct thread *thread, int64_t result)
{
    struct log_setup *setup = &thread->setup;
    uint64_t shared = setup->code + STUB_MAPPING;
    if (setup->step == SETUP_MAP_CODE && (uint64_t)result == setup->code &&
        memory_patch(thread->tid, setup->code, log_name, sizeof log_name) == 0) {
        make_call(thread, SETUP_CREATE, SYS_memfd_create, (uint64_t[6]){setup->code, MFD_CLOEXEC});
    } else if (setup->step == SETUP_CREATE && result >= 0) {
        setup->fd = (int)result;
        make_call(thread, SETUP_MAP_LOG, SYS_mmap,
                  (uint64_t[6]){shared, STUB_MAPPING, PROT_READ | PROT_WRITE,
                                MAP_SHARED | MAP_FIXED_NOREPLACE, (uint64_t)result});
    } else if (setup->step == SETUP_MAP_LOG) {
        if ((uint64_t)result == shared)
            share_log(tracer, thread);
        make_call(thread, SETUP_CLOSE, SYS_close, (uint64_t[6]){(uint64_t)setup->fd});
    } else {
        finish(thread);
    }
}
