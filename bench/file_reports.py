"""Asks each question of 10,000 steps with a million file events, and of a tenth of that."""

import json
import statistics
from pathlib import Path

import harness

SIZES = (1_000, 10_000)
BASELINE = "log"
QUESTIONS = {
    BASELINE: ["log"],
    "summary": ["summary"],
    "why --file": ["why", "--file", "*.h"],
    "why --rebuilt": ["why", "--rebuilt", "app"],
    "deps": ["deps", "--format", "json"],
    "deps as dot": ["deps", "--format", "dot"],
    "deps --check": ["deps", "--check"],
    "diff": ["diff"],
}
HEADERS = 49  # that each step reads, each after one miss


def headers_of(step: int, steps: int) -> list[str]:
    return [f"include/h{(step * 7 + i * 31) % steps}.h" for i in range(HEADERS)]


def write_project(work: Path, steps: int) -> None:
    """A made-up recording, and the makefile that would have made it."""
    (work / "include").mkdir(exist_ok=True)
    (work / "out").mkdir(exist_ok=True)
    objects = [f"out/{step}.o" for step in range(steps)]
    with (work / "Makefile").open("w") as out:
        out.write(f"app: {' '.join(objects)} ; ld -o app\n")
        for step, name in enumerate(objects):
            (work / f"include/h{step}.h").touch()
            out.write(f"{name}: {' '.join(headers_of(step, steps))} ; cc -o {name}\n")

    with (work / "a.jsonl").open("w") as out:
        count = 0

        def put(record: dict[str, object]) -> int:
            nonlocal count
            count += 1
            out.write(json.dumps(record | {"source": 0, "time_ns": count * 1000}) + "\n")
            return count

        def start(parent: int, *argv: str) -> int:
            link = {"link": "spawn", "id": parent} if parent else None
            return put(
                {"type": "event", "kind": "exec", "id": count + 1, "pid": count + 1, "result": 0}
                | {"parent": link, "filename": f"/usr/bin/{argv[0]}", "argv": argv}
                | {"cwd": str(work), "env": ["PATH=/usr/bin:/bin"]}
            )

        def touch(by: int, op: str, name: str) -> None:
            times = {} if op == "missing" else {"mtime_ns": 1 if op == "write" else 2}
            event = {"type": "event", "kind": "file", "id": count + 1, "pid": by, "by": by}
            put(event | {"op": op, "path": f"{work}/{name}"} | times)

        def end(pid: int) -> None:
            put({"type": "state", "update": "exit", "pid": pid, "ids": [pid], "exit_code": 0})

        put({"type": "source", "plugin": "ptrace", "cwd": str(work), "collected": ["file"]})
        make = start(0, "make")
        for step, name in enumerate(objects):
            job = start(make, "cc", "-o", name)
            for header in headers_of(step, steps):
                touch(job, "missing", f"src/{step // 20}/{header}")
                touch(job, "read", header)
            touch(job, "write", name)
            end(job)
        link = start(make, "ld", "-o", "app")
        for name in objects:
            touch(link, "read", name)
        touch(link, "write", "app")
        end(link)
        end(make)
        out.write('{"type":"end","exit_status":0,"lost":0}\n')


def measure(work: Path, steps: int, rounds: int) -> list[list[str]]:
    write_project(work, steps)
    commands: dict[str, harness.Command] = {}
    for name, question in QUESTIONS.items():
        inputs = ["-i", "a.jsonl"] * (2 if name == "diff" else 1)
        commands[name] = [harness.TRACEWIRE, *question, *inputs, "-o", "/dev/null"]

    results = harness.interleave(commands, rounds, cwd=work)
    rows: list[list[str]] = []
    for name, result in results.items():
        if result.problem:
            rows.append([name, f"{steps:,}", "", "", "", f"not run: {result.problem}"])
            continue
        cpu_us = statistics.median(result.cpu) / (steps * 100) * 1e6
        rows.append(
            [name, f"{steps:,}", harness.seconds(result.median), f"{cpu_us:.1f} µs"]
            + [f"{harness.peak_mib(commands[name], work):.0f} MiB"]
            + [f"{result.ratio(results[BASELINE]):.2f}"]
        )
    return rows


def main(work: Path, rounds: int) -> None:
    rows = [row for steps in SIZES for row in measure(work.resolve(), steps, min(rounds, 3))]
    harness.table(
        "Questions about files, with 100 file events for each step (diff reads two recordings)",
        ["", "steps", "median", "CPU per event", "peak memory", f"× {BASELINE}"],
        sorted(rows, key=lambda row: list(QUESTIONS).index(row[0])),
    )


if __name__ == "__main__":
    harness.run(main)
