origin: "own capture, host, private tracefs instance"
kernel: "7.3.0-fc-v793"
arch: "x86_64"
endian: "little"
long_size: 8
how: "options/stacktrace=1: each event is followed by a multi-line kernel_stack record"
tracer: "nop"
clock: "local"
events: 4
text_lines: 16
note: "events counts ring-buffer records; text_lines counts lines of trace that do not start with #"
by_event: {"kernel_stack": 2, "sched_process_exec": 1, "sched_process_fork": 1}
has: ["stacks"]
