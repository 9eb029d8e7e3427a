origin: "own capture, host, private tracefs instance"
kernel: "7.3.0-fc-v793"
arch: "x86_64"
endian: "little"
long_size: 8
how: "trace_clock=x86-tsc"
tracer: "nop"
clock: "x86-tsc"
events: 55
by_event: {"sched_process_exec": 5, "sched_process_exit": 5, "sched_process_fork": 5, "sched_switch": 25, "sched_wakeup": 10, "sched_wakeup_new": 5}
