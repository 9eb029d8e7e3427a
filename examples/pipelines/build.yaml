# One trace, three outputs: lines as it goes, a recording, and a timeline.
#   tracewire run build.yaml -- make
version: 1
sources:
  - backend: ptrace
redact: ["@secrets"]
sinks:
  - sink: log
    options: {successful-only: true, env: none, fds: none}
  - sink: json
    output: build.jsonl.zst
  - sink: perfetto
    output: build.pftrace
