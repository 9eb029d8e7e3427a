version: 1
until: root-exit
user: "0"
cwd: /
color: never
redact: ["*TOKEN*", "@secrets"]
channel: {limit: 8M}
sources:
  - backend: a
    command: [make, -j8, !!binary "/wo=", "a\tb", ""]
    options: &options {no-flag: yes, count: -3, size: 4K, text: x, mode: off, list: [a, b], map: {k: v}}
  - parser: a
    input: /dev/null
    options: *options
filter: {include: [new-child], exclude: "in`o,exec"}
sinks:
  - sink: a
    output: "-"
    filter:
      only: all
