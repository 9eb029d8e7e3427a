origin: "own capture, QEMU 7.2 TCG guest, Debian kernel, busybox"
kernel: "6.1.0-50-s390x"
arch: "s390x"
endian: "big"
long_size: 8
how: "fork/exec/exit/sched, raw_syscalls, a marker and a 0.3 s gap, big-endian"
tracer: "nop"
clock: "local"
events: 266
by_event: {"print": 1, "sched_process_exec": 3, "sched_process_exit": 3, "sched_process_fork": 3, "sched_switch": 56, "sched_wakeup": 29, "sched_wakeup_new": 3, "sys_enter": 84, "sys_exit": 84}
raw_has: {"time_extend": 2}
