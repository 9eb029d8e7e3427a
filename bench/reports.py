"""Asks each question of up to a million execs: the time for one exec should stay level."""

import json
import statistics
from pathlib import Path
from typing import TextIO

import harness

SIZES = (62_500, 250_000, 1_000_000)
BASELINE = "log"
QUESTIONS = {
    BASELINE: ["log"],
    "summary": ["summary"],
    "why": ["why"],
    "why --env": ["why", "--env", "PASS"],
    "why --arg": ["why", "--arg", "-O2"],
    "compdb": ["compdb", "--no-merge"],
    "fds": ["fds"],
    "diff": ["diff"],
}
ENV = [f"{name}={value}" for name, value in list(harness.ENV.items())[:8]]
LEAK = [{"fd": 3, "path": "/no/build/log", "flags": 1, "inode": 7, "mount_id": 1}]


class Recording:
    """Writes a made-up trace, in which a process's pid is also the id of its exec."""

    def __init__(self, out: TextIO) -> None:
        self.out = out
        self.execs = 0
        self.time_ns = 0

    def put(self, record: dict[str, object]) -> None:
        self.time_ns += 1000
        record |= {"source": 0, "time_ns": self.time_ns}
        self.out.write(json.dumps(record, separators=(",", ":")) + "\n")

    def start(self, parent: int, *argv: str) -> int:
        self.execs += 1
        self.put(
            {"type": "event", "kind": "exec", "id": self.execs, "pid": self.execs, "result": 0}
            | {"parent": {"link": "spawn", "id": parent} if parent else None}
            | {"filename": f"/usr/bin/{argv[0]}", "argv": argv, "cwd": "/no/build"}
            | {"env": [*ENV, f"PASS={argv[0]}"], "fds": LEAK if parent else []}
        )
        return self.execs

    def end(self, pid: int, code: int = 0) -> None:
        usage = {"user_ns": 900, "system_ns": 100, "max_rss_kb": 1000}
        ending = {"pid": pid, "ids": [pid], "exit_code": code, "usage": usage}
        self.put({"type": "state", "update": "exit", **ending})


def write_build(path: Path, execs: int, backwards: bool) -> None:
    """One make with a compile for every three execs, the last of which fails."""
    with path.open("w") as out:
        trace = Recording(out)
        make = trace.start(0, "make")
        for job in sorted(range(execs // 3), reverse=backwards):
            name, code = f"src/module{job // 100}/unit_{job:x}x", int(job == execs // 3 - 1)
            temporary = f"/tmp/cc{'ba'[backwards]}{job:05x}.s"
            driver = trace.start(make, "gcc", "-O2", "-c", f"{name}.c", "-o", f"{name}.o")
            trace.end(trace.start(driver, "cc1", "-O2", f"{name}.c", "-o", temporary))
            trace.end(trace.start(driver, "as", "-o", f"{name}.o", temporary), code)
            trace.end(driver, code)
        trace.end(make, 2)
        out.write('{"type":"end","exit_status":2,"lost":0}\n')


def measure(work: Path, size: int, rounds: int) -> list[list[str]]:
    write_build(work / "a.jsonl", size, backwards=False)
    write_build(work / "b.jsonl", size, backwards=True)
    commands: dict[str, harness.Command] = {}
    for name, question in QUESTIONS.items():
        inputs = ["-i", "a.jsonl", "-i", "b.jsonl"] if name == "diff" else ["-i", "a.jsonl"]
        commands[name] = [harness.TRACEWIRE, *question, *inputs, "-o", "/dev/null"]

    results = harness.interleave(commands, rounds, cwd=work)
    rows: list[list[str]] = []
    for name, result in results.items():
        if result.problem:
            rows.append([name, f"{size:,}", "", "", "", "", f"not run: {result.problem}"])
            continue
        cpu_us = statistics.median(result.cpu) / size * 1e6
        rows.append(
            [name, f"{size:,}", harness.seconds(result.median), f"±{result.spread:.0%}"]
            + [f"{cpu_us:.1f} µs", f"{harness.peak_mib(commands[name], work):.0f} MiB"]
            + [f"{result.ratio(results[BASELINE]):.2f}"]
        )
    return rows


def main(work: Path, rounds: int) -> None:
    rows = [row for size in SIZES for row in measure(work, size, min(rounds, 3))]
    harness.table(
        "Questions about a recording (diff reads two)",
        ["", "execs", "median", "spread", "CPU per exec", "peak memory", f"× {BASELINE}"],
        sorted(rows, key=lambda row: list(QUESTIONS).index(row[0])),
    )


if __name__ == "__main__":
    harness.run(main)
