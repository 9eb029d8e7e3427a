#include "syscall/syscalls.h"

#include <sys/utsname.h>

/* Only a damaged trace has more different numbers than this. */
#define MAX_REMEMBERED 65536
#define NO_NAME        UINT64_MAX

#define TASK_IN_EXEC 0x1U
#define TASK_IS_I386 0x2U

enum { X86_64_EXECVE = 59, X86_64_EXECVEAT = 322, I386_EXECVE = 11, I386_EXECVEAT = 358 };

void syscalls_state_machine(struct syscalls *syscalls, struct span machine)
{
    if (!syscalls->is_stated) {
        syscalls->possible = abi_of_machine(machine);
        syscalls->is_stated = syscalls->possible != 0;
    }
}

void syscalls_state_this_machine(struct syscalls *syscalls)
{
    struct utsname names;

    if (uname(&names) == 0)
        syscalls_state_machine(syscalls, span_of_string(names.machine));
}

/* The size of the kernel's long, by the format of a system call's number; 0 if there is none. */
static uint32_t formats_long_size(const struct format_set *formats)
{
    const struct event_format *format = format_set_find(formats, span_of_string("sys_exit"), NULL);

    if (!format)
        format = format_set_find(formats, span_of_string("sys_enter"), NULL);
    return format && format->field_count > 0 ? format->fields[0].size : 0;
}

void syscalls_init(struct syscalls *syscalls, struct tw_host *host,
                   const struct format_set *formats, abi_set possible)
{
    const char *chosen = tw_source_input(host) ? tw_host_option_string(host, OPTION_ARCH) : NULL;
    uint32_t long_size = formats_long_size(formats);

    /* `uname` in a 32-bit personality does not name the kernel's machine. */
    if (chosen || (long_size == 8 && !(syscalls->possible & ~abi_of_long_size(4))))
        syscalls->is_stated = false;
    if (chosen)
        syscalls_state_machine(syscalls, span_of_string(chosen));
    for (size_t i = 0; !syscalls->is_stated && i < formats->all.count; i++) {
        syscalls->possible = abi_of_system(formats->all.items[i]->system, long_size);
        syscalls->is_stated = syscalls->possible != 0;
    }
    if (!syscalls->is_stated)
        syscalls->possible = possible & abi_of_long_size(long_size);
}

void syscalls_finish(struct syscalls *syscalls)
{
    tw_idmap_finish(&syscalls->seen);
    tw_idmap_finish(&syscalls->by_call);
    tw_intern_finish(&syscalls->names);
    tw_idmap_finish(&syscalls->tasks);
}

bool syscalls_undecided(const struct syscalls *syscalls)
{
    return (syscalls->possible & (syscalls->possible - 1)) != 0;
}

/* Those of the set that can give the call's result. Only its sign matters, so it is remembered. */
static abi_set syscalls_admitting(struct syscalls *syscalls, abi_set set,
                                  const struct syscall *call)
{
    if (!call->is_exit || call->result < 0 || call->number < 0 || call->number > INT32_MAX)
        return set;
    uint64_t key = (uint64_t)call->number << 1 | (call->result > 0);
    uint64_t admitting = tw_idmap_get(&syscalls->seen, key);

    if (admitting == 0) {
        admitting = UINT64_C(1) << 32 | abi_admitting(ABI_ANY, call->number, call->result);
        if (syscalls->seen.count < MAX_REMEMBERED)
            tw_idmap_put(&syscalls->seen, key, admitting); /* or else it is worked out again */
    }
    return set & (abi_set)admitting;
}

void syscalls_learn(struct syscalls *syscalls, const struct syscall *call)
{
    if (syscalls_undecided(syscalls))
        syscalls->possible = syscalls_admitting(syscalls, syscalls->possible, call);
}

static uint64_t task_state(const struct syscalls *syscalls, int32_t pid)
{
    return syscalls->tasks.count > 0 ? tw_idmap_get(&syscalls->tasks, (uint32_t)pid) : 0;
}

/* On x86_64, an exec that succeeds returns under the number that execve has for the new program. */
int syscalls_follow(struct syscalls *syscalls, const struct syscall *call)
{
    syscalls_learn(syscalls, call);
    if (syscalls->possible != ABI_X86_64)
        return 0;
    uint64_t before = task_state(syscalls, call->pid);
    uint64_t after = before & TASK_IS_I386;
    int64_t number = call->number;

    if (call->is_exit && (before & TASK_IN_EXEC) && call->result == 0)
        after = number == I386_EXECVE ? TASK_IS_I386 : 0;
    else if (!call->is_exit && (after ? number == I386_EXECVE || number == I386_EXECVEAT
                                      : number == X86_64_EXECVE || number == X86_64_EXECVEAT))
        after |= TASK_IN_EXEC;
    return after == before ? 0 : tw_idmap_put(&syscalls->tasks, (uint32_t)call->pid, after);
}

int syscalls_follow_fork(struct syscalls *syscalls, int32_t parent, int32_t child)
{
    if (syscalls->tasks.count == 0)
        return 0;
    return tw_idmap_put(&syscalls->tasks, (uint32_t)child,
                        task_state(syscalls, parent) & TASK_IS_I386);
}

struct span syscalls_name(struct syscalls *syscalls, const struct syscall *call)
{
    abi_set set = task_state(syscalls, call->pid) & TASK_IS_I386 ? ABI_I386 : syscalls->possible;
    size_t length;

    if (call->number < 0 || call->number > INT32_MAX)
        return (struct span){0};
    uint64_t key = tw_idmap_key(set, (uint32_t)call->number);
    uint64_t id = tw_idmap_get(&syscalls->by_call, key);

    if (id == 0 && syscalls->by_call.count < MAX_REMEMBERED) {
        char *name = abi_call_name(set, call->number);

        id = name ? tw_intern_add(&syscalls->names, name, strlen(name)) : NO_NAME;
        tw_idmap_put(&syscalls->by_call, key, id); /* or else it is looked up again */
        free(name);
    }
    if (id == 0 || id == NO_NAME || !syscalls_admitting(syscalls, set, call)) {
        syscalls->left_unnamed |= set == 0 || syscalls_undecided(syscalls);
        return (struct span){0};
    }
    const char *name = tw_intern_get(&syscalls->names, (uint32_t)id, &length);

    return span_of(name, length);
}
