origin: "own capture, QEMU 7.2 TCG guest, Debian kernel, busybox"
kernel: "6.1.0-50-686"
arch: "i686"
endian: "little"
long_size: 4
how: "raw_syscalls, syscalls and kmalloc, 32-bit, with a 0.3 s gap"
tracer: "nop"
clock: "local"
events: 164
by_event: {"kmalloc": 26, "sys_enter": 64, "sys_enter_openat": 3, "sys_enter_write": 2, "sys_exit": 64, "sys_exit_openat": 3, "sys_exit_write": 2}
raw_has: {"time_extend": 1}
has: ["syscalls"]
