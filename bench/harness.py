"""What every benchmark shares: interleaved runs, medians with their spread, ratios and tables.

A benchmark is a module with `main(work: Path, rounds: int) -> None` that ends in
`if __name__ == "__main__": harness.run(main)`. TRACEWIRE_BUILD names the build folder.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("TRACEWIRE_BUILD", ROOT / "build")).resolve()
TRACEWIRE = BUILD / "cli" / "tracewire"
GNU_TIME = "/usr/bin/time"

# Sixty variables, about what a desktop session has, and none of the caller's.
ENV = {"PATH": "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin", "LC_ALL": "C.UTF-8"}
ENV |= {f"VARIABLE_{i:02}": f"/some/typical/value/of/variable/{i}" for i in range(58)}

Command = Sequence[str | Path]


@dataclass
class Result:
    """One contender's runs. With `problem` set it is missing or would not run."""

    wall: list[float] = field(default_factory=list)
    cpu: list[float] = field(default_factory=list)
    problem: str | None = None

    @property
    def median(self) -> float:
        return statistics.median(self.wall)

    @property
    def spread(self) -> float:
        """Half the distance between the quartiles, as a share of the median."""
        if len(self.wall) < 2:
            return 0.0
        low, _, high = statistics.quantiles(self.wall, n=4, method="inclusive")
        return (high - low) / 2 / self.median

    def ratio(self, other: "Result") -> float:
        """The median of each round's ratio, which cancels the machine's drift."""
        return statistics.median(a / b for a, b in zip(self.wall, other.wall, strict=True))

    def added_share(self, untraced: "Result", peer: "Result") -> float:
        """The time that this tracer adds as a share of what the peer adds: the rounds' median."""
        rounds = zip(self.wall, untraced.wall, peer.wall, strict=True)
        return statistics.median((ours - base) / (theirs - base) for ours, base, theirs in rounds)


class WontRun(Exception):
    """A command is missing, or failed."""


def resolve(command: Command) -> list[str]:
    program = shutil.which(command[0]) or shutil.which(command[0], path=ENV["PATH"])
    if program is None:
        raise WontRun(f"{command[0]} is not installed")
    return [str(program), *map(str, command[1:])]


def time_once(command: Command, cwd: Path | None = None) -> tuple[float, float]:
    """Seconds of wall time and of CPU. Its output is thrown away."""
    argv = resolve(command)
    null = subprocess.DEVNULL
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        child = subprocess.Popen(argv, cwd=cwd, env=ENV, stdin=null, stdout=null, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode != 0:
            errors.seek(0)
            lines = errors.read().decode(errors="replace").strip().splitlines() or [""]
            raise WontRun(f"exit status {child.returncode}: {lines[-1].strip()[:100]}")
    return wall, usage.ru_utime + usage.ru_stime


def peak_mib(command: Command, cwd: Path | None = None) -> float:
    """Peak resident memory. GNU time is the parent, as a child inherits Python's larger peak."""
    with tempfile.NamedTemporaryFile("r") as figure:
        time_once([GNU_TIME, "-f", "%M", "-o", figure.name, *resolve(command)], cwd)
        return int(figure.read().split()[-1]) / 1024


def settle() -> None:
    """Waits for the kernel to remove the last tracer's hooks, which would delay the next one."""
    time.sleep(0.4)


def interleave(
    contenders: Mapping[str, Command],
    rounds: int,
    cwd: Path | None = None,
    before: Callable[[], object] | None = None,
) -> dict[str, Result]:
    """Runs each once a round, in a rotating order, after one round of warm-up."""
    results = {name: Result() for name in contenders}
    names = list(contenders)
    for number in range(rounds + 1):
        shift = number % len(names)
        for name in names[shift:] + names[:shift]:
            result = results[name]
            if result.problem:
                continue
            if before:
                before()
            try:
                wall, cpu = time_once(contenders[name], cwd)
            except WontRun as problem:
                result.problem = str(problem)
                continue
            if number:
                result.wall.append(wall)
                result.cpu.append(cpu)
    return results


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints a Markdown table that also lines up as text."""
    cells = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(len(row[i]) for row in cells) for i in range(len(header))]
    cells.insert(1, ["-" * width for width in widths])
    print(f"\n### {title}\n")
    for row in cells:
        print("| " + " | ".join(c.ljust(w) for c, w in zip(row, widths, strict=True)) + " |")
    print(end="", flush=True)


def seconds(value: float) -> str:
    return f"{value * 1000:.1f} ms" if value < 0.1 else f"{value:.3f} s"


def report(title: str, results: Mapping[str, Result], baseline: str) -> None:
    """Prints each contender's median, spread, CPU time, and time as a multiple of the baseline."""
    base = results[baseline]
    rows = []
    for name, result in results.items():
        if result.problem:
            rows.append([name, "", "", "", f"not run: {result.problem}"])
            continue
        ratio = "" if base.problem else f"{result.ratio(base):.2f}"
        cpu = seconds(statistics.median(result.cpu))
        rows.append([name, seconds(result.median), f"±{result.spread:.0%}", cpu, ratio])
    table(title, ["", "median", "spread", "CPU", f"× {baseline}"], rows)


def compile_c(source: Path, work: Path, *flags: str) -> Path:
    """Builds a workload from one C file."""
    program = work / source.stem
    command: Command = ["cc", "-O2", "-D_GNU_SOURCE", "-o", program, source, *flags]
    subprocess.run(command, check=True)
    return program


def run(main: Callable[[Path, int], None]) -> None:
    parser = argparse.ArgumentParser(description=main.__globals__["__doc__"])
    parser.add_argument("--rounds", type=int, default=9, help="timed runs of each contender")
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory(prefix="tracewire-bench-") as work:
        main(Path(work), rounds)
