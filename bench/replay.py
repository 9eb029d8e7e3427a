"""Reads three sorts of recording with tracewire summary, beside jq empty."""

import subprocess
from pathlib import Path

import harness
import reports
from harness import TRACEWIRE, Command

PEER = "jq empty"
LEAST_BYTES = 50 << 20


def record(path: Path, *arguments: str | Path) -> None:
    """Records a command, and joins copies of the recording until it is large."""
    command: Command = [TRACEWIRE, "json", "--show-secrets", "-o", path, *arguments]
    subprocess.run(command, env=harness.ENV, cwd=path.parent, check=True, capture_output=True)
    data = path.read_bytes()
    path.write_bytes(data * (LEAST_BYTES // len(data) + 1))


def libraries(recording: Path, work: Path, rounds: int) -> None:
    source = harness.ROOT / "bench" / "json_readers.cc"
    program = harness.compile_c(source, work, "-lsimdjson", "-lyajl", "-ljansson", "-lstdc++")
    commands: dict[str, Command] = {
        name: [program, name, recording] for name in ("simdjson", "yajl", "jansson")
    }
    harness.report("Parsing alone", harness.interleave(commands, rounds), "simdjson")


def write_recordings(work: Path, *wrapper: str) -> list[str]:
    """Gives their names. `wrapper` comes before each traced command."""
    names = ["execs with 60 variables", "compiles with --files", "made-up small execs"]
    spawns = "for i in $(seq 1000); do /bin/true $i; done"
    compiles = "for i in $(seq 20); do cc -c -o $i.o $0/examples/project/main.c; done"
    record(work / names[0], "--", *wrapper, "sh", "-c", spawns)
    record(work / names[1], "--files", "--", *wrapper, "sh", "-c", compiles, harness.ROOT)
    reports.write_build(work / names[2], 60_000, backwards=False)
    return names


def main(work: Path, rounds: int) -> None:
    rows = []
    for name in write_recordings(work):
        commands: dict[str, Command] = {
            PEER: ["jq", "empty", work / name],
            "summary": [TRACEWIRE, "summary", "-i", work / name],
        }
        results = harness.interleave(commands, rounds)
        ours, peer = results["summary"], results[PEER]
        if problem := ours.problem or peer.problem:
            rows.append([name, "", f"not run: {problem}", "", "", "", ""])
            continue
        size = f"{(work / name).stat().st_size >> 20}"
        times = [harness.seconds(t) for t in (ours.median, peer.median)]
        ratios = [f"{peer.ratio(ours):.1f}", f"{min(peer.cpu) / min(ours.cpu):.1f}"]
        rows.append([name, size, times[0], f"±{ours.spread:.0%}", times[1], *ratios])
    header = ["", "MiB", "summary", "spread", PEER, "times as fast", "by least CPU"]
    harness.table("Replaying a recording", header, rows)
    libraries(work / "compiles with --files", work, rounds)


if __name__ == "__main__":
    harness.run(main)
