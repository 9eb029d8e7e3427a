/*
 * Every program of hooks.bpf.c, and those for files, sockets and error output. It is an object of
 * its own so that a trace without them does not pay for loading them.
 */
#include "hooks.bpf.c"
#include "output.h"

static __always_inline struct touch *touch_slot(__u32 slot)
{
    return bpf_map_lookup_elem(&touches, &slot);
}

/* Unlike the tracepoints of single calls, these also see 32-bit ones. */

SEC("raw_tp/sys_enter")
int touch_enter(struct bpf_raw_tracepoint_args *context)
{
    const struct touch_call *call = touch_call_find(context->args[1]);
    struct touch *touch;

    if (call && call_may_destroy(call) && (touch = touch_slot(0))) {
        touch_read(touch, call);
        file_call_entered(touch);
    }
    return 0;
}

static __always_inline int call_left(struct bpf_raw_tracepoint_args *context, bool sees_output)
{
    int number = syscall_number(registers_current()), result = context->args[1];
    const struct touch_call *call;
    struct writer *writer;
    struct touch *touch;
    __u32 kind;
    int pid;

    if (result < 0 && syscall_may_be_exec(number) && shared.touch_exit_sees_execs)
        exec_report_result(result, 1);
    if (!(call = touch_call_find(number)) || !(pid = scope_test_current()) ||
        pid == shared.own_pid || !(touch = touch_slot(1)))
        return 0;
    touch_read(touch, call);
    touch->facts.pid = pid;
    touch->facts.result = result;
    /* The plugin keeps state for the process from now on, and needs its exit to free that. */
    if (!(pid_bits(pid) & PID_REPORTED))
        pid_update(pid, 0, PID_REPORTED);
    if (touch->call.kind == TOUCH_CALL_SOCKETCALL)
        socketcall_unpack(touch);

    kind = touch->call.kind;
    /* A connect that a signal ends has contacted its peer all the same. */
    if (result <= -ERESTARTSYS && result >= -ERESTART_RESTARTBLOCK) {
        if (kind != TOUCH_CALL_CONNECT)
            return 0;
        touch->facts.result = -EINTR;
    }
    if (kind <= TOUCH_CALL_LIST)
        mounts_update(pid, SLOT_TOUCH);
    if (kind >= TOUCH_CALL_OPEN && kind <= TOUCH_CALL_EXEC_CHECK)
        file_call_left(touch);
    else if (kind == TOUCH_CALL_LIST)
        list_call_left(touch);
    else if (kind == TOUCH_CALL_CONNECT || kind == TOUCH_CALL_BIND)
        address_report(touch, touch->arguments[2], touch->arguments[3]);
    else if (sees_output && kind >= TOUCH_CALL_SENDTO && kind <= TOUCH_CALL_SENDMMSG)
        send_call_left(touch);
    else if (sees_output && (kind == TOUCH_CALL_DUP || kind == TOUCH_CALL_FCNTL))
        dup_call_left(touch);
    else if (kind == TOUCH_CALL_IO_URING && result >= 0 && (writer = touch_begin()))
        touch_end(writer, touch, LOST_FILES);
    if (sees_output && (shared.want_stdout || shared.want_stderr) && kind >= TOUCH_CALL_SENDTO &&
        kind <= TOUCH_CALL_TRANSFER && kind != TOUCH_CALL_SENDMMSG)
        write_call_left(touch);
    return 0;
}

SEC("raw_tp/inet_sock_set_state")
int on_socket_state(struct bpf_raw_tracepoint_args *context)
{
    if ((int)context->args[1] == TCP_SYN_SENT)
        outcome_report(context->args[0], context->args[2]);
    return 0;
}

SEC("raw_tp/sys_exit")
int touch_exit(struct bpf_raw_tracepoint_args *context)
{
    return call_left(context, true);
}

/* The same without datagrams and error output, which leaves the kernel less to verify. */
SEC("raw_tp/sys_exit")
int file_exit(struct bpf_raw_tracepoint_args *context)
{
    return call_left(context, false);
}
