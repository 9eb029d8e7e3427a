origin: "own capture, host, private tracefs instance"
kernel: "7.3.0-fc-v793"
arch: "x86_64"
endian: "little"
long_size: 8
how: "options/latency-format=1"
tracer: "nop"
clock: "local"
events: 60
by_event: {"sched_process_exec": 5, "sched_process_exit": 5, "sched_process_fork": 5, "sched_switch": 28, "sched_wakeup": 12, "sched_wakeup_new": 5}
