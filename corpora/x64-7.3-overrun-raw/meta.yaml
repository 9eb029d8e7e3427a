origin: "own capture, host, private tracefs instance"
kernel: "7.3.0-fc-v793"
arch: "x86_64"
endian: "little"
long_size: 8
how: "8 KB buffer overrun; raw pages carry the missed-events flag"
tracer: "nop"
clock: "local"
events: 384
lost: 3194
by_event: {"sys_enter": 193, "sys_exit": 191}
raw_has: {"commit_high_bits": 2, "missed_flag": 2, "missed_count_stored": 2}
