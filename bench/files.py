"""--files in both backends beside buildprof, on a build of many small C files; and its memory."""

import os
import tempfile
from pathlib import Path

import harness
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
    memory(work)


if __name__ == "__main__":
    harness.run(main)
