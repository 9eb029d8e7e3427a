"""--files in both backends beside buildprof, on a build of many small C files; and its memory."""

import os
import statistics
import tempfile
from pathlib import Path

import harness
import turns
from harness import ROOT, TRACEWIRE, Command

SOURCES = 60
FUNCTIONS = 1, 10  # of one line each, in every file
HEADERS = ["stdio.h", "stdlib.h", "string.h", "errno.h", "unistd.h", "sys/stat.h", "project.h"]
INCLUDE_FOLDERS = 8  # a header of the system is looked for in each of these first
OPENS_PER_PROGRAM = 1000


def write_project(folder: Path, sources: int, functions: int) -> None:
    for number in range(INCLUDE_FOLDERS):
        (folder / f"include{number}").mkdir(parents=True)
    (folder / "include0" / "project.h").write_text("#define SCALE 3\n")
    includes = "".join(f"#include <{name}>\n" for name in HEADERS)
    for number in range(sources):
        body = "".join(
            f"size_t f{number}_{n}(const char *text) {{ return SCALE * strlen(text) + {n}; }}\n"
            for n in range(functions)
        )
        (folder / f"f{number}.c").write_text(includes + body)
    (folder / "Makefile").write_text(
        "CFLAGS = -O1 $(addprefix -I,$(wildcard include*))\n"
        "all.a: $(patsubst %.c,%.o,$(wildcard *.c))\n\tar rc $@ $^\n"
    )


def build(work: Path, rounds: int, sources: int, functions: int, *only: str) -> None:
    project, output = Path(tempfile.mkdtemp(dir=work)), work / "trace"
    write_project(project, sources, functions)
    bare_stops = harness.compile_c(ROOT / "bench" / "bare_stops.c", work, "-DALSO_AT=SYS_openat")
    make: Command = ["make", "-s", "-j2", "CC=gcc", "-C", project]

    def clean() -> None:
        for path in [output, *project.glob("*.[oa]")]:
            path.unlink(missing_ok=True)
        harness.settle()

    def record(*options: str) -> Command:
        return [TRACEWIRE, "json", "-o", output, *options, "--", *make]

    contenders: dict[str, Command] = {
        "untraced": make,
        "ptrace": record(),
        "ptrace --files": record("--files"),
        "ptrace --probes": record("--probes"),
        "the stops alone": [bare_stops, *make],
        "eBPF --files": record("--backend", "ebpf", "--files"),
        "eBPF's start-up alone": [*record("--backend", "ebpf", "--files")[: -len(make)], "true"],
        "buildprof": ["buildprof", "--no-open", "-o", output, "--", *make],
    }
    if only:
        contenders = {name: contenders[name] for name in ("untraced", *only)}
    results = harness.interleave(contenders, rounds, cwd=work, before=clean)
    title = f"files: {sources} C files, functions in each: {functions}, make -j2, {rounds} rounds"
    harness.report(title, results, "untraced")
    if "buildprof" in results and not results["buildprof"].problem:
        rows = [
            [name, f"{results[name].added_share(results['untraced'], results['buildprof']):.2f}"]
            for name in ("ptrace --files", "ptrace --probes", "the stops alone", "eBPF --files")
            if name in results and not results[name].problem
        ]
        harness.table("files: added time", ["", "× buildprof's"], rows)


def ebpf_in_turns(work: Path, rounds: int, sources: int) -> list[str]:
    """A steadier figure, but too low: the hooks also look at the untraced build's calls."""
    plain, traced = work / f"plain{sources}", work / f"traced{sources}"
    make: Command = ["make", "-s", "-j2", "CC=gcc", "-C"]
    record: Command = [TRACEWIRE, "json", "-o", traced / "trace", "--backend", "ebpf", "--files"]
    ratios = []
    for project in plain, traced:
        write_project(project, sources, min(FUNCTIONS))
    for _ in range(rounds):
        try:
            base, ours = turns.time_in_turns([[*make, plain], [*record, "--", *make, traced]])
        except harness.WontRun as problem:
            return [str(sources), f"not run: {problem}", ""]
        ratios.append(ours / base)
        for path in [traced / "trace", *plain.glob("*.[oa]"), *traced.glob("*.[oa]")]:
            path.unlink()
    extremes = f"{min(ratios):.3f} to {max(ratios):.3f}"
    return [str(sources), f"{statistics.median(ratios):.3f}", extremes]


def memory(work: Path) -> None:
    opens = harness.compile_c(ROOT / "bench" / "opens.c", work)
    rows = []
    for backend in "ptrace", "ebpf":
        record: Command = [TRACEWIRE, "json", "-o", os.devnull, "--backend", backend, "--files"]
        peaks = []
        for programs, each in (100, OPENS_PER_PROGRAM), (1000, OPENS_PER_PROGRAM), (1, 1_000_000):
            try:
                peak = harness.peak_mib([*record, "--", opens, str(programs), str(each)], work)
                peaks.append(f"{peak:.1f} MiB")
            except harness.WontRun as problem:
                peaks.append(f"not run: {problem}")
        rows.append([backend, *peaks])
    header = ["", "100,000 events", "a million", "a million from one program"]
    harness.table("files: peak memory", header, rows)


def main(work: Path, rounds: int) -> None:
    for functions in FUNCTIONS:
        build(work, rounds, SOURCES, functions)
        build(work, rounds, 10 * SOURCES, functions, "ptrace --files", "buildprof")
        # What eBPF adds is close to the noise of a round.
        build(work, 15 * rounds, SOURCES, functions, "eBPF --files")
        build(work, 3 * rounds, 10 * SOURCES, functions, "eBPF --files")
    rows = [ebpf_in_turns(work, rounds, sources) for sources in (SOURCES, 10 * SOURCES)]
    harness.table("files: eBPF, in turns", ["C files", "× untraced", "lowest and highest"], rows)
    memory(work)


if __name__ == "__main__":
    harness.run(main)
