origin: "own capture, QEMU 7.2 TCG guest, Debian kernel, busybox"
kernel: "6.1.0-50-amd64"
arch: "x86_64"
endian: "little"
long_size: 8
how: "function tracer, filtered to vfs_* ksys_* do_sys* *execve*, with exec events"
tracer: "function"
clock: "local"
events: 14
by_event: {"function": 13, "sched_process_exec": 1}
