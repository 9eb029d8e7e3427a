origin: "own capture, host, private tracefs instance"
kernel: "7.3.0-fc-v793"
arch: "x86_64"
endian: "little"
long_size: 8
how: "fork/exec/exit/sched of a small shell script; trace.OPTION is the same buffer printed with that option"
tracer: "nop"
clock: "local"
events: 58
by_event: {"sched_process_exec": 5, "sched_process_exit": 5, "sched_process_fork": 5, "sched_switch": 27, "sched_wakeup": 11, "sched_wakeup_new": 5}
