origin: "own capture, corpora/record"
kernel: "7.3.0-fc-v793"
arch: "x86_64"
endian: "little"
long_size: 8
how: "a full buffer with overwrite off: only per_cpu/*/stats shows the loss"
tracer: "nop"
clock: "local"
events: 290
lost: 560
