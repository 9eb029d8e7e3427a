# Every exec on this machine, in at most 14 compressed files. To run it as a service:
#   sudo install -D -m 644 service.yaml /etc/tracewire/execs.yaml
#   sudo systemctl enable --now tracewire@execs
version: 1
redact: ["@secrets"]
sources:
  - backend: ebpf
    options: {system-wide: true}
sinks:
  - sink: json
    output: execs.jsonl.zst
    rotate: {size: 100M, keep: 14}
    on-error: exit
