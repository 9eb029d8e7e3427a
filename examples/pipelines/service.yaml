# Every exec on this machine, for 30 days or up to 5 GiB. To run it as a service:
#   sudo install -D -m 644 service.yaml /etc/tracewire/execs.yaml
#   sudo systemctl enable --now tracewire@execs
version: 1
heartbeat: 60s
sources:
  - backend: ebpf
    options: {system-wide: true}
sinks:
  - sink: json
    output: execs.jsonl.zst
    rotate: {every: 1d, keep-for: 30d, size: 100M, keep: 50}
    on-error: exit
