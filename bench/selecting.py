"""Keeps about 1% of a million kernel events with --where, beside trace-cmd report -F."""

import os
import shutil
import subprocess
from pathlib import Path

import ftrace
import harness
from harness import TRACEWIRE, Command

PEER = "trace-cmd report -F"


def lines_of(command: Command, word: str) -> int:
    text = subprocess.run(command, env=harness.ENV, check=True, capture_output=True).stdout
    return text.count(word.encode())


def main(work: Path, rounds: int) -> None:
    if os.geteuid() != 0 or not shutil.which("trace-cmd"):
        print("\nSelecting kernel events: not run, as this needs root and trace-cmd.")
        return
    chatter = harness.compile_c(Path(__file__).with_name("chatter.c"), work)
    count = ftrace.record(work / "trace", chatter, ftrace.MILLION, with_text=False)
    dat = work / "trace" / "trace.dat"
    test = "ret & 0x8000000000000000"  # trace-cmd compares without a sign, so ret < 0 never holds
    commands: dict[str, Command] = {
        "tracewire log --where": [
            *(TRACEWIRE, "log", "-i", dat),
            *("--where", f"name == sys_exit && fields.{test}"),
        ],
        "tracewire log": [TRACEWIRE, "log", "-i", dat],
        # It mounts tracefs, and leaves it mounted.
        PEER: ["unshare", "--mount", "trace-cmd", "report", "-F", f"sys_exit: {test}", dat],
    }
    kept = lines_of(commands["tracewire log --where"], " sys_exit:")
    if kept != lines_of(commands[PEER], " sys_exit:"):
        raise SystemExit("tracewire and trace-cmd kept different events")
    title = f"Keeping {kept:,} of {count:,} kernel events"
    harness.report(title, harness.interleave(commands, rounds), "tracewire log --where")


if __name__ == "__main__":
    harness.run(main)
