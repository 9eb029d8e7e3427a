"""Asks for one hour out of thirty days of pieces, beside reading that hour's pieces alone."""

import itertools
import json
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import harness
from harness import TRACEWIRE, Command

START = 1772323200  # 2026-03-01T00:00Z
SECOND = 10**9
HOURS = 30 * 24
ASKED = 17 * 24 + 14
RANGE = ["--since", "2026-03-18T14:00Z", "--before", "2026-03-18T15:00Z"]
PEER = "that hour alone"


def sample_exec(work: Path) -> str:
    """The records of a real exec and its exit, with fields for the id and the time."""
    command: Command = [TRACEWIRE, "json", "-o", "-", "--filter", "exec", "--", "/bin/true"]
    lines = subprocess.check_output(command, env=harness.ENV, cwd=work).splitlines()
    records = [r for r in map(json.loads, lines) if r["type"] in ("event", "state")]
    records[0] |= {"id": "ID", "time_ns": "TIME"}
    records[1] |= {"ids": ["ID"], "time_ns": "TIME"}
    text = "".join(json.dumps(record) + "\n" for record in records).replace("%", "%%")
    return text.replace('"ID"', "%(id)d").replace('"TIME"', "%(time)d")


def recording(template: str, hours: range, each_hour: int) -> Iterator[str]:
    """To save time, hours that are far from the one asked for have 60 execs."""
    yield '{"type":"header","schema":1}\n'
    yield f'{{"type":"source","clock":"monotonic","wall_offset_ns":{START * SECOND}}}\n'
    ids = itertools.count(1)
    for hour in hours:
        count = each_hour if abs(hour - ASKED) <= 2 else 60
        for number in range(count):
            yield template % {
                "id": next(ids),
                "time": (hour * count + number) * 3600 * SECOND // count,
            }
    yield '{"type":"end","exit_status":0,"lost":0}\n'


def write_trail(folder: Path, template: str, each_hour: int, minutes: int) -> None:
    """A run for each three days."""
    folder.mkdir()
    command: Command = [TRACEWIRE, "json", "-i", "-", "-o", folder / "execs.jsonl.zst"]
    for first in range(0, HOURS, 72):
        with subprocess.Popen(
            [*command, f"--rotate-every={minutes}m"],
            env=harness.ENV | {"TZ": "UTC"},
            stdin=subprocess.PIPE,
            text=True,
        ) as writer:
            assert writer.stdin
            writer.stdin.writelines(recording(template, range(first, first + 72), each_hour))


def main(work: Path, rounds: int) -> None:
    rows = []
    for each_hour, minutes in (360, 60), (7200, 60), (7200, 10):
        trail, hour = work / "trail", work / "hour"
        write_trail(trail, sample_exec(work), each_hour, minutes)
        pieces = sorted(trail.iterdir())
        asked = pieces[ASKED * 60 // minutes :][: 60 // minutes]
        hour.mkdir()
        for piece in asked:
            shutil.copy(piece, hour)
        commands: dict[str, Command] = {
            PEER: [TRACEWIRE, "log", "-i", hour],
            "range": [TRACEWIRE, "log", "-i", trail, *RANGE],
        }
        results = harness.interleave(commands, rounds)
        ours, peer = results["range"], results[PEER]
        times = [harness.seconds(ours.median), harness.seconds(peer.median)]
        ratios = [f"{ours.ratio(peer):.2f}", f"{min(ours.cpu) / min(peer.cpu):.2f}"]
        one_piece: Command = [TRACEWIRE, "log", "-i", asked[0]]
        memory = [f"{harness.peak_mib(c):.1f}" for c in (commands["range"], one_piece)]
        rows.append([f"{each_hour}", f"{len(pieces)}", *times, *ratios, *memory])
        shutil.rmtree(trail)
        shutil.rmtree(hour)
    header = [
        "execs an hour",
        "pieces",
        "range",
        PEER,
        "ratio",
        "by CPU",
        "MiB",
        "MiB for one piece",
    ]
    harness.table("One hour out of thirty days", header, rows)


if __name__ == "__main__":
    harness.run(main)
