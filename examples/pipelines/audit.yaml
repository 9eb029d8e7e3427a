# An audit trail of the whole machine, and a short log of what ran with raised privileges.
#   sudo AUDIT_DIR=/var/log/tracewire tracewire run audit.yaml
version: 1
expand: true
sources:
  - backend: ebpf
    options: {system-wide: true}
heartbeat: 60s
sinks:
  - sink: json
    output: ${AUDIT_DIR:-.}/audit.jsonl.zst
    rotate: {every: 1d}
  - sink: log
    output: ${AUDIT_DIR:-.}/privileged.log
    rotate: {every: 1d}
    filter:
      only: exec
      where: result == 0
      under: cred.euid == 0 && cred.uid != 0
    options: {show-time: true, time-format: iso, env: none, fds: none}
