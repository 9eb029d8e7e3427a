# A kernel investigation: who slept uninterruptibly, which system calls failed, and a timeline.
#   sudo tracewire run investigate.yaml -- make
#   FROM=2s TO=3s tracewire run investigate.yaml -i trace.dat
version: 1
expand: true
sources:
  - backend: ptrace
  - backend: ftrace
    options: {events: ["sched:sched_switch", "sched:sched_waking", "raw_syscalls:sys_exit"]}
sinks:
  - sink: log
    output: blocked.txt
    filter:
      where:
        - name == sched_switch && fields.prev_state == D
        - &window time >= ${FROM:-0s} && time < ${TO:-24h}
  - sink: log
    output: failed-calls.txt
    filter:
      where: [name == sys_exit && fields.ret < 0 && fields.ret >= -4095, *window]
  - sink: perfetto
    output: timeline.pftrace
