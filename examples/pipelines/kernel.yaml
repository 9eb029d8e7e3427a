# A build's programs and its scheduling on one timeline. It needs root.
#   sudo tracewire run kernel.yaml -- make
version: 1
sources:
  - backend: ebpf
  - backend: ftrace
    options: {events: ["sched:sched_switch", "sched:sched_waking"]}
sinks:
  - sink: perfetto
    output: kernel.pftrace
