# A CI job: the cause of a failure goes to the job's log, and the rest to its artifacts.
#   tracewire run ci.yaml -- make
#   tracewire run ci.yaml -i build.jsonl.zst    the same, from a recording
version: 1
expand: true
sources:
  - backend: ptrace
redact: ["@secrets"]
sinks:
  - sink: why
  - sink: json
    output: ${ARTIFACTS:-.}/job-${CI_JOB_ID:-local}.jsonl.zst
  - sink: summary
    output: ${ARTIFACTS:-.}/summary.txt
  - sink: log
    output: ${ARTIFACTS:-.}/downloads.txt
    filter:
      only: [exec, network]
      under: program =~ "^(curl|wget|pip3?|npm)$" || program == git && argv =~ "^(clone|fetch)$"
    options: {env: none, fds: none}
