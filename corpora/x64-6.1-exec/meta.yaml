origin: "own capture, QEMU 7.2 TCG guest, Debian kernel, busybox"
kernel: "6.1.0-50-amd64"
arch: "x86_64"
endian: "little"
long_size: 8
how: "fork/exec/exit/sched of a small shell script"
tracer: "nop"
clock: "local"
events: 155
by_event: {"sched_process_exec": 5, "sched_process_exit": 5, "sched_process_fork": 5, "sched_switch": 92, "sched_wakeup": 43, "sched_wakeup_new": 5}
