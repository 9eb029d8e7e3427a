# Answers from the recording that build.yaml made, in one pass over it.
#   tracewire run reports.yaml
version: 1
sources:
  - parser: json
    input: build.jsonl.zst
sinks:
  - sink: summary
  - sink: compdb
    output: compile_commands.json
  - sink: fds
    output: leaks.txt
