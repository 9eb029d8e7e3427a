origin: "own capture, QEMU 7.2 TCG guest, Debian kernel, busybox"
kernel: "6.1.0-50-amd64"
arch: "x86_64"
endian: "little"
long_size: 8
how: "function_graph of vfs_read and vfs_write, depth 5, with events and a marker; trace.OPTION is the same buffer printed with that option"
tracer: "function_graph"
clock: "global"
events: 317
text_lines: 418
note: "events counts ring-buffer records; text_lines counts lines of trace that do not start with #"
by_event: {"funcgraph_entry": 134, "funcgraph_exit": 133, "print": 1, "sched_process_exec": 2, "sched_switch": 47}
graph_note: "one record per function entry and per exit; a leaf line stands for two records"
