#include "syscall/syscalls.h"

#include <sys/utsname.h>

/* Only a damaged trace has more different numbers than this. */
#define MAX_REMEMBERED 8192

#define TASK_IN_EXEC 0x1U
#define TASK_IS_I386 0x2U

enum { X86_64_EXECVE = 59, X86_64_EXECVEAT = 322, I386_EXECVE = 11, I386_EXECVEAT = 358 };

/* What the tables say about one number. */
struct call_facts {
    int64_t number;
    abi_set admitting[2]; /* a result of zero, and a positive one */
    abi_set named_for;
    struct span name; /* absent if that set has none for it */
};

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
    size_t cursor = 0;

    for (struct call_facts *facts;
         (facts = tw_idmap_next_ptr(&syscalls->by_number, &cursor, NULL));)
        free(facts);
    tw_intern_finish(&syscalls->names);
    tw_idmap_finish(&syscalls->by_number);
    tw_idmap_finish(&syscalls->tasks);
}

bool syscalls_undecided(const struct syscalls *syscalls)
{
    return (syscalls->possible & (syscalls->possible - 1)) != 0;
}

__attribute__((noinline)) static struct call_facts *facts_find_or_create(struct syscalls *syscalls,
                                                                         int64_t number)
{
    struct call_facts *facts = tw_idmap_get_ptr(&syscalls->by_number, number);

    if (facts || syscalls->by_number.count >= MAX_REMEMBERED)
        return facts;
    facts = calloc(1, sizeof(*facts));
    if (!facts || tw_idmap_put_ptr(&syscalls->by_number, number, facts) < 0) {
        free(facts);
        return NULL;
    }
    facts->number = number;
    for (int result = 0; result <= 1; result++)
        facts->admitting[result] = abi_admitting(ABI_ANY, number, result);
    return facts;
}

/* NULL for a number that is none, or without memory. The call then has no name. */
static inline struct call_facts *facts_of(struct syscalls *syscalls, int64_t number)
{
    if (number < 0 || number > INT32_MAX)
        return NULL;
    struct call_facts **recent = &syscalls->recent[number % RECENT_CALLS];

    if (!*recent || (*recent)->number != number)
        *recent = facts_find_or_create(syscalls, number);
    return *recent;
}

static abi_set facts_admitting(const struct call_facts *facts, const struct syscall *call)
{
    return facts && call->is_exit && call->result >= 0 ? facts->admitting[call->result > 0]
                                                       : ABI_ANY;
}

void syscalls_learn(struct syscalls *syscalls, const struct syscall *call)
{
    if (syscalls_undecided(syscalls))
        syscalls->possible &= facts_admitting(facts_of(syscalls, call->number), call);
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

__attribute__((noinline)) static void facts_name(struct syscalls *syscalls,
                                                 struct call_facts *facts, abi_set set)
{
    char *name = abi_call_name(set, facts->number);
    uint32_t id = name ? tw_intern_add(&syscalls->names, name, strlen(name)) : 0;

    facts->named_for = set;
    facts->name = id ? span_of_string(tw_intern_get(&syscalls->names, id, NULL)) : (struct span){0};
    free(name);
}

struct span syscalls_name(struct syscalls *syscalls, const struct syscall *call)
{
    abi_set set = task_state(syscalls, call->pid) & TASK_IS_I386 ? ABI_I386 : syscalls->possible;
    struct call_facts *facts = facts_of(syscalls, call->number);

    if (!facts)
        return (struct span){0};
    if (facts->named_for != set)
        facts_name(syscalls, facts, set);
    if (facts->name.at && (facts_admitting(facts, call) & set))
        return facts->name;
    syscalls->left_unnamed |= set == 0 || syscalls_undecided(syscalls);
    return (struct span){0};
}
