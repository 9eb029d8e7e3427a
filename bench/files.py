"""--files beside buildprof: on many small C files, real projects and threads; and its memory.

TRACEWIRE_OTHER may name another build's command, such as a release, to be timed beside this one.
"""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import harness
from harness import ROOT, TRACEWIRE, Command
from trial.projects import debian

SOURCES = 60
HEADERS = ["stdio.h", "stdlib.h", "string.h", "errno.h", "unistd.h", "sys/stat.h", "project.h"]
INCLUDE_FOLDERS = 8  # a header of the system is looked for in each of these first
OPENS_PER_PROGRAM = 1000

# By Debian package: what is done once beforehand, and what is timed, in an empty folder of it.
PROJECTS = {
    "libuv1": (":", "cmake .. -GNinja -DBUILD_TESTING=off && ninja -j2"),
    "jansson": (":", "cmake .. -DJANSSON_BUILD_DOCS=off && make -j2"),
    "libyaml": ("autoreconf -fi", "../configure && make -j2"),
}
# By tool: its sources, numbered from 0 to 99, and its command.
THREADED = {
    "tsc": ("m{0}.ts", "export const x{0}: number = {0};", "tsc --outDir . ../*.ts"),
    "javac": ("C{0}.java", "class C{0} {{ int x = {0}; }}", "javac -d . ../*.java"),
    "go": (
        "f{0}.go",
        'package p\nimport "sort"\nvar X{0} = sort.Ints',
        "GOCACHE=$PWD/cache go build ../*.go",
    ),
}


def write_project(folder: Path, sources: int) -> None:
    for number in range(INCLUDE_FOLDERS):
        (folder / f"include{number}").mkdir(parents=True)
    (folder / "include0" / "project.h").write_text("#define SCALE 3\n")
    includes = "".join(f"#include <{name}>\n" for name in HEADERS)
    for number in range(sources):
        body = f"size_t f{number}(const char *text) {{ return SCALE * strlen(text); }}\n"
        (folder / f"f{number}.c").write_text(includes + body)
    (folder / "Makefile").write_text(
        "CFLAGS = -O1 $(addprefix -I,$(wildcard include*))\n"
        "all.a: $(patsubst %.c,%.o,$(wildcard *.c))\n\tar rc $@ $^\n"
    )


def compare(
    title: str, command: Command, output: Path, rounds: int, clean: Callable[[], None], *only: str
) -> None:
    def before() -> None:
        output.unlink(missing_ok=True)
        clean()
        harness.settle()

    def record(*options: str, program: str | Path = TRACEWIRE) -> Command:
        return [program, "json", "-o", output, *options, "--", *command]

    contenders: dict[str, Command] = {
        "untraced": command,
        "ptrace": record(),
        "ptrace --files": record("--files"),
        "ptrace --files --fast-opens off": record("--files", "--fast-opens", "off"),
        "ptrace --probes": record("--probes"),
        "eBPF --files": record("--backend", "ebpf", "--files"),
        "eBPF's start-up alone": [*record("--backend", "ebpf", "--files")[: -len(command)], "true"],
        "buildprof": ["buildprof", "--no-open", "-o", output, "--", *command],
    }
    if only:
        contenders = {name: contenders[name] for name in ("untraced", *only)}
    if "TRACEWIRE_OTHER" in os.environ and "ptrace --files" in contenders:
        contenders["the other's --files"] = record("--files", program=os.environ["TRACEWIRE_OTHER"])
    results = harness.interleave(contenders, rounds, cwd=output.parent, before=before)
    harness.report(f"files: {title}, {rounds} rounds", results, "untraced")
    if "buildprof" in results and not results["buildprof"].problem:
        rows = [
            [name, f"{result.added_share(results['untraced'], results['buildprof']):.2f}"]
            for name, result in results.items()
            if " --" in name and not result.problem
        ]
        harness.table("files: added time", ["", "× buildprof's"], rows)


def build(work: Path, rounds: int, sources: int, *only: str) -> None:
    project = Path(tempfile.mkdtemp(dir=work))
    write_project(project, sources)

    def clean() -> None:
        for path in project.glob("*.[oa]"):
            path.unlink()

    title = f"{sources} C files, make -j2"
    make: Command = ["make", "-s", "-j2", "CC=gcc", "-C", project]
    compare(title, make, work / "trace", rounds, clean, *only)


def build_afresh(title: str, top: Path, line: str, work: Path, rounds: int) -> None:
    def clean() -> None:
        shutil.rmtree(top / "timed", ignore_errors=True)
        (top / "timed").mkdir()

    # The harness's own PATH lacks toolchains that are installed elsewhere.
    script = f'PATH="$PATH:$1" && cd "$0/timed" && {line}'
    command: Command = ["sh", "-c", script, top, os.environ["PATH"]]
    compare(title, command, work / "trace", rounds, clean, "ptrace --files", "buildprof")


def real_projects(work: Path, rounds: int) -> None:
    for package, (prepare, line) in PROJECTS.items():
        try:
            top = debian(package)(Path(tempfile.mkdtemp(dir=work)))
            subprocess.run(prepare, shell=True, cwd=top, check=True, capture_output=True)
        except (OSError, subprocess.CalledProcessError) as problem:
            print(f"\n{package} was not run: {problem}")
            continue
        build_afresh(f"{package}, with its configuration", top, line, work, rounds)


def threads(work: Path, rounds: int) -> None:
    for tool, (name, text, line) in THREADED.items():
        top = Path(tempfile.mkdtemp(dir=work))
        for number in range(100):
            (top / name.format(number)).write_text(text.format(number) + "\n")
        build_afresh(f"{tool} on 100 small files", top, line, work, rounds)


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
    build(work, rounds, SOURCES)
    build(work, min(rounds, 3), 10 * SOURCES, "ptrace --files", "eBPF --files", "buildprof")
    real_projects(work, rounds)
    threads(work, rounds)
    memory(work)


if __name__ == "__main__":
    harness.run(main)
