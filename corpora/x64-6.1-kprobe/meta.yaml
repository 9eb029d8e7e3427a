origin: "own capture, QEMU 7.2 TCG guest, Debian kernel, busybox"
kernel: "6.1.0-50-amd64"
arch: "x86_64"
endian: "little"
long_size: 8
how: "a kprobe and a kretprobe with string and array arguments"
tracer: "nop"
clock: "local"
events: 6
by_event: {"open": 3, "open_ret": 3}
has: ["kprobes"]
