origin: "own capture, host, private tracefs instance"
kernel: "7.3.0-fc-v793"
arch: "x86_64"
endian: "little"
long_size: 8
how: "trace_marker: systrace B/E/C, free text, two lines, 300 bytes"
tracer: "nop"
clock: "local"
events: 11
text_lines: 12
note: "events counts ring-buffer records; text_lines counts lines of trace that do not start with #"
by_event: {"print": 10, "sched_process_exec": 1}
raw_has: {"long_record": 1}
has: ["markers"]
