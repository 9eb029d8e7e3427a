origin: "own capture, host, private tracefs instance"
kernel: "7.3.0-fc-v793"
arch: "x86_64"
endian: "little"
long_size: 8
how: "subshells renamed through /proc/self/comm to awkward names"
tracer: "nop"
clock: "local"
events: 181
by_event: {"print": 7, "sched_process_exec": 7, "sched_process_exit": 14, "sched_process_fork": 14, "sched_switch": 81, "sched_wakeup": 30, "sched_wakeup_new": 14, "task_rename": 14}
has: ["odd_comms"]
