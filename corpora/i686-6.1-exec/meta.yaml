origin: "own capture, QEMU 7.2 TCG guest, Debian kernel, busybox"
kernel: "6.1.0-50-686"
arch: "i686"
endian: "little"
long_size: 4
how: "fork/exec/exit/sched of a small shell script, 32-bit"
tracer: "nop"
clock: "local"
events: 111
by_event: {"sched_process_exec": 5, "sched_process_exit": 5, "sched_process_fork": 5, "sched_switch": 63, "sched_wakeup": 28, "sched_wakeup_new": 5}
