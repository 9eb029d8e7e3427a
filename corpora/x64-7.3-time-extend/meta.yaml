origin: "own capture, host, private tracefs instance"
kernel: "7.3.0-fc-v793"
arch: "x86_64"
endian: "little"
long_size: 8
how: "gaps of 0.2 s and 1.5 s (over 2^27 ns) on one CPU"
tracer: "nop"
clock: "local"
events: 13
by_event: {"sched_process_exec": 7, "sched_process_exit": 6}
raw_has: {"time_extend": 2}
