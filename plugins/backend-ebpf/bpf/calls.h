/*
 * Execs under way. The new stack holds nearly all that was passed; this keeps the rest, from the
 * last hook that can see it until the exec succeeds, fails or is killed.
 */
#ifndef EBPF_BPF_CALLS_H
#define EBPF_BPF_CALLS_H

#include "syscall.h"
#include "writer.h"

#define ARG_PIECE_SIZE 128

/* Keyed by task address, since an exec can change the thread's id. */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, 8192);
    __uint(key_size, sizeof(__u64));
    __uint(value_size, sizeof(struct call_facts));
} calls SEC(".maps");

struct arg_key {
    __u64 task;
    __u64 index;
};

struct arg_piece {
    __u16 length;
    __u8 state;
    char bytes[ARG_PIECE_SIZE + 1];
};

/* argv[0], in pieces so that a long one is whole and a short one is cheap. */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, 8192);
    __uint(key_size, sizeof(struct arg_key));
    __uint(value_size, sizeof(struct arg_piece));
} first_args SEC(".maps");

static __always_inline struct call_facts *call_find(void)
{
    __u64 task = bpf_get_current_task();

    return bpf_map_lookup_elem(&calls, &task);
}

static long first_arg_forget_step(__u32 index, void *unused)
{
    struct arg_key key = {bpf_get_current_task(), index};

    bpf_map_delete_elem(&first_args, &key);
    return LOOP_CONTINUE;
}

__noinline int call_forget(void)
{
    __u64 task = bpf_get_current_task();
    struct call_facts *call = call_find();

    if (!call)
        return 0;
    bpf_loop(call->first_arg_pieces, first_arg_forget_step, NULL, 0);
    bpf_map_delete_elem(&calls, &task);
    return 0;
}

static long first_arg_save_step(__u32 index, __u64 *string)
{
    struct arg_key key = {bpf_get_current_task(), index};
    struct arg_piece piece = {0};
    long length = user_string_read(piece.bytes, ARG_PIECE_SIZE, *string + index * ARG_PIECE_SIZE);

    if (length < 0)
        return LOOP_BREAK;
    piece.length = length;
    piece.state = length == ARG_PIECE_SIZE ? ITEM_CONTINUES : ITEM_WHOLE;
    if (bpf_map_update_elem(&first_args, &key, &piece, BPF_ANY))
        return LOOP_BREAK;
    return length == ARG_PIECE_SIZE ? LOOP_CONTINUE : LOOP_BREAK;
}

static long first_arg_put_step(__u32 index, struct writer **context)
{
    struct arg_key key = {bpf_get_current_task(), index};
    struct arg_piece *piece = bpf_map_lookup_elem(&first_args, &key);
    struct writer *writer = *context;
    struct item_head *item = item_begin(writer);

    if (!piece) {
        item_end(writer, item, ITEM_FIRST_ARG, ITEM_FAULT, 0);
        return LOOP_BREAK;
    }
    bpf_probe_read_kernel(item + 1, ARG_PIECE_SIZE, piece->bytes);
    item_end(writer, item, ITEM_FIRST_ARG, piece->state, piece->length);
    return piece->state == ITEM_CONTINUES ? LOOP_CONTINUE : LOOP_BREAK;
}

__noinline int first_arg_put(struct writer *writer)
{
    struct writer *context;

    if (!writer)
        return 0;
    context = writer;
    bpf_loop(LOOP_LIMIT, first_arg_put_step, &context, 0);
    return 0;
}

struct count {
    __u64 vector;
    __u64 pointer_size;
    __s64 error;
};

static long count_step(__u32 index, struct count *count)
{
    __u64 pointer;

    count->error = user_pointer_read(&pointer, count->vector + index * count->pointer_size,
                                     count->pointer_size);
    return pointer ? LOOP_CONTINUE : LOOP_BREAK;
}

/* All that the registers and the task say. */
static __always_inline void call_describe(struct call_facts *call, const struct syscall *syscall)
{
    struct task_struct *task = task_current();

    call->time_ns = clock_now();
    call->image = KERNEL_READ(task, self_exec_id);
    call->known = CALL_KNOWN | (syscall->kind == SYSCALL_EXECVEAT ? CALL_EXECVEAT : 0);
    call->tid = task_tid(task);
    call->dirfd = syscall->dirfd;
    call->flags = syscall->flags;
    bpf_get_current_comm(call->comm, sizeof call->comm);
}

/* How much of argv to keep: the kernel gives an empty one an element, and rewrites a script's. */
enum call_depth { CALL_NO_MEMORY, CALL_BINARY, CALL_MAYBE_SCRIPT };

/* The kernel's limit on arguments allows no more pointers than this. */
#define ARGC_LIMIT (1 << 20)

/* How many strings a vector has, but less than `limit`; -1 if it cannot be read. */
__noinline int vector_count(__u64 vector, __u32 pointer_size, __u32 limit)
{
    struct count count = {.vector = vector, .pointer_size = pointer_size};
    int steps = vector ? bpf_loop(limit, count_step, &count, 0) : 1;

    return count.error ? -1 : steps - 1;
}

/* `envc` is the size of the environment, or -1 to have it counted. */
__noinline int call_save(__u32 depth, int envc)
{
    __u64 task = bpf_get_current_task();
    struct call_facts call = {0};
    struct syscall syscall = {0};
    __u64 first;
    int argc = -1;

    /* A helper that the kernel starts makes no syscall, and its registers are empty. */
    if (syscall_read(&syscall) == SYSCALL_OTHER)
        depth = CALL_NO_MEMORY;
    call_forget();
    call_describe(&call, &syscall);
    if (depth != CALL_NO_MEMORY) {
        argc =
            vector_count(syscall.argv, syscall.pointer_size, depth == CALL_BINARY ? 2 : ARGC_LIMIT);
        if (envc < 0)
            envc = vector_count(syscall.envp, syscall.pointer_size, ARGC_LIMIT);
    }
    call.argc = argc;
    call.envc = envc;
    call.known |= (argc >= 0 ? CALL_COUNTED : 0) | (envc >= 0 ? CALL_ENV_COUNTED : 0) |
                  (depth == CALL_BINARY ? CALL_OF_BINARY : 0);
    if (depth == CALL_MAYBE_SCRIPT && argc != 0 &&
        !user_pointer_read(&first, syscall.argv, syscall.pointer_size) && first)
        call.first_arg_pieces =
            bpf_loop(MAX_ARG_STRLEN / ARG_PIECE_SIZE, first_arg_save_step, &first, 0);
    if (bpf_map_update_elem(&calls, &task, &call, BPF_ANY))
        bpf_loop(call.first_arg_pieces, first_arg_forget_step, NULL, 0);
    return 0;
}

#endif
