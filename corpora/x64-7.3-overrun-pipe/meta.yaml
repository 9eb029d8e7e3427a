origin: "own capture, host, private tracefs instance"
kernel: "7.3.0-fc-v793"
arch: "x86_64"
endian: "little"
long_size: 8
how: "8 KB buffer overrun; trace, then trace_pipe of the same events (LOST lines)"
tracer: "nop"
clock: "local"
events: 384
lost: 3194
