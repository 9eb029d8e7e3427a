"""Converts up to 100,000 execs to Perfetto: memory stays flat, and time grows linearly."""

import json
import subprocess
import sys
from pathlib import Path

import harness

SIZES = (12_500, 25_000, 50_000, 100_000)
LIMIT_MIB = 64
JOBS = 16


def write_build(path: Path, template: list[dict[str, object]], count: int) -> None:
    """A parallel build made from one real exec, in which every job has arguments of its own."""
    header, source, real = template
    with path.open("w") as out:

        def put(record: dict[str, object]) -> None:
            out.write(json.dumps(record, separators=(",", ":")) + "\n")

        put(header)
        put(source)
        for job in range(1, count + JOBS + 1):
            if 1 < (done := job - JOBS) <= count:
                ending = {"pid": done, "time_ns": job * 1000, "ids": [done], "exit_code": 0}
                put({"type": "state", "source": 0, "update": "exit"} | ending)
            if job <= count:
                name = f"src/module{job // 100}/unit{job}"
                argv = ["cc", "-O2", "-c", f"{name}.c", "-o", f"{name}.o", f"-MF{name}.d"]
                parent = {"link": "spawn", "id": 1} if job > 1 else None
                place = {"id": job, "pid": job, "tid": job, "time_ns": job * 1000}
                put(real | place | {"filename": "/usr/bin/cc", "argv": argv, "parent": parent})
        put({"type": "end", "exit_status": 0, "lost": 0})


def record_template() -> list[dict[str, object]]:
    command: harness.Command = [harness.TRACEWIRE, "json", "-o", "-", "--", "/bin/true"]
    lines = subprocess.check_output(command, env=harness.ENV).splitlines()
    records = [json.loads(line) for line in lines]
    return [r for r in records if r["type"] in ("header", "source") or r.get("kind") == "exec"]


def main(work: Path, rounds: int) -> None:
    template = record_template()
    commands: dict[str, harness.Command] = {}
    for size in SIZES:
        write_build(work / f"{size}.jsonl", template, size)
        files = ["-i", f"{size}.jsonl", "-o", f"{size}.pftrace"]
        commands[str(size)] = [harness.TRACEWIRE, "perfetto", *files]
    largest = f"{SIZES[-1]}.jsonl"
    peer: dict[str, harness.Command] = {"jq": ["jq", "empty", largest]}
    results = harness.interleave(commands | peer, rounds, work)

    rows, peaks = [], []
    for size in SIZES:
        result = results[str(size)]
        peaks.append(harness.peak_mib(commands[str(size)], work))
        growth = result.ratio(results[str(SIZES[0])]) * SIZES[0] / size
        written = (work / f"{size}.pftrace").stat().st_size / size
        timing = [harness.seconds(result.median), f"±{result.spread:.0%}", f"{growth:.2f}"]
        rows.append([f"{size:,}", *timing, f"{peaks[-1]:.1f} MiB", f"{written:.0f}"])
    header = ["execs", "median", "spread", "time an exec, × first", "peak", "bytes an exec"]
    harness.table("A recording to Perfetto", header, rows)
    beside = {"jq empty": results["jq"], "tracewire perfetto": results[str(SIZES[-1])]}
    harness.report(f"{SIZES[-1]:,} execs, beside only parsing them", beside, "jq empty")
    if max(peaks) >= LIMIT_MIB:
        sys.exit(f"the peak is over {LIMIT_MIB} MiB")


if __name__ == "__main__":
    harness.run(main)
