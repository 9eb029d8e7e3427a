origin: "own capture, corpora/record"
kernel: "7.3.0-fc-v793"
arch: "x86_64"
endian: "little"
long_size: 8
how: "threads.c: a thread ends, one forks, one execs, and a leader ends before its thread"
tracer: "nop"
clock: "local"
events: 14
has: ["threads"]
