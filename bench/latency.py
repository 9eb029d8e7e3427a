"""latency and stats on a trace.dat, beside trace-cmd's profile; memory at ten times the size."""

import os
import shutil
from pathlib import Path

import ftrace
import harness
from harness import TRACEWIRE, Command

PEER = "trace-cmd report --profile"


def contenders(folder: Path) -> dict[str, Command]:
    trace = folder / "trace.dat"
    return {
        PEER: ["trace-cmd", "report", "--profile", trace],
        "tracewire latency": [TRACEWIRE, "latency", "-i", trace],
        "tracewire stats --by name,cpu": [TRACEWIRE, "stats", "--by", "name,cpu", "-i", trace],
        "tracewire summary": [TRACEWIRE, "summary", "-i", trace],
    }


def main(work: Path, rounds: int) -> None:
    if os.geteuid() != 0 or not shutil.which("trace-cmd"):
        print("\nLatency: not run, as this needs root and trace-cmd.")
        return
    chatter = harness.compile_c(Path(ftrace.__file__).with_name("chatter.c"), work)
    count = ftrace.record(work / "small", chatter, ftrace.MILLION, with_text=False)
    small = contenders(work / "small")
    harness.report(f"Answers from {count:,} kernel events", harness.interleave(small, rounds), PEER)

    large_count = ftrace.record(work / "large", chatter, 10 * ftrace.MILLION, with_text=False)
    rows = [
        [name, f"{harness.peak_mib(small[name]):.1f}", f"{harness.peak_mib(command):.1f}"]
        for name, command in contenders(work / "large").items()
    ]
    harness.table("Peak memory in MiB", ["", f"{count:,} events", f"{large_count:,} events"], rows)


if __name__ == "__main__":
    harness.run(main)
