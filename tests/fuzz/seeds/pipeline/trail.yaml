since: "2026-03-01T14:30:05,5+01:00"
before: yesterday 9:00
heartbeat: 1m30s
time-limit: 1.5h
show-secrets: true
sources: [{backend: a}]
sinks: [{sink: a, rotate: {every: 1d, keep-for: 30d}}]
