"""latency and stats on a trace.dat, beside trace-cmd's profile, and at ten times the size."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import ftrace
import harness
from harness import TRACEWIRE, Command

PEER = "trace-cmd report --profile"
LARGE_ROUNDS = 3  # the peer takes half a minute for each


def contenders(folder: Path) -> dict[str, Command]:
    trace = folder / "trace.dat"
    return {
        # It mounts tracefs, and leaves it mounted.
        PEER: ["unshare", "--mount", "trace-cmd", "report", "--profile", trace],
        "tracewire latency": [TRACEWIRE, "latency", "-i", trace],
        "tracewire latency --why": [TRACEWIRE, "latency", "--why", "chatter", "-i", trace],
        "tracewire stats --by name,cpu": [TRACEWIRE, "stats", "--by", "name,cpu", "-i", trace],
        "tracewire summary": [TRACEWIRE, "summary", "-i", trace],
        "tracewire, keeping no event": [TRACEWIRE, "log", "--filter=warning", "-i", trace],
    }


def check_agreement(commands: dict[str, Command]) -> None:
    profile = subprocess.check_output(commands[PEER], text=True)
    told = re.findall(r"sys_enter:\d+ \((\d+)\) Total: (\d+)", profile)
    answer = subprocess.check_output([*commands["tracewire latency"], "--format=json", "--top=0"])
    rows = json.loads(answer)["syscalls"]
    for column, key in enumerate(["count", "total_ns"]):
        if sum(int(pair[column]) for pair in told) != sum(row[key] for row in rows):
            raise SystemExit(f"tracewire and trace-cmd differ in the {key} of system calls")


def main(work: Path, rounds: int) -> None:
    if os.geteuid() != 0 or not shutil.which("trace-cmd"):
        print("\nLatency: not run, as this needs root and trace-cmd.")
        return
    chatter = harness.compile_c(Path(ftrace.__file__).with_name("chatter.c"), work)
    count = ftrace.record(work / "small", chatter, ftrace.MILLION, with_text=False)
    small = contenders(work / "small")
    check_agreement(small)
    harness.report(f"Answers from {count:,} kernel events", harness.interleave(small, rounds), PEER)

    large_count = ftrace.record(work / "large", chatter, 10 * ftrace.MILLION, with_text=False)
    large = contenders(work / "large")
    results = harness.interleave(large, min(rounds, LARGE_ROUNDS))
    harness.report(f"Answers from {large_count:,} kernel events", results, PEER)
    rows = [
        [name, f"{harness.peak_mib(small[name]):.1f}", f"{harness.peak_mib(command):.1f}"]
        for name, command in large.items()
    ]
    harness.table("Peak memory in MiB", ["", f"{count:,} events", f"{large_count:,} events"], rows)


if __name__ == "__main__":
    harness.run(main)
