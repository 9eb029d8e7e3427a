"""The ptrace backend, recording everything as JSON, beside tracexec and strace."""

import os
import shutil
import subprocess
from pathlib import Path

import harness
from harness import ROOT, TRACEWIRE, Command

CORES = len(os.sched_getaffinity(0))
STRACE = "strace -f --seccomp-bpf -v -s99999 -e trace=execve,execveat"
TRACEXEC = "tracexec collect --format json-stream --no-foreground"

CONFIGURE_AC = """
AC_INIT([bench], [1])
AC_PROG_CC
AC_CHECK_HEADERS([fcntl.h limits.h poll.h sys/mman.h sys/socket.h no/such.h])
AC_CHECK_FUNCS([memmem mmap pipe2 strndup strlcpy no_such_function])
AC_CHECK_SIZEOF([long])
AC_OUTPUT
"""


def compare(title: str, workload: Command, work: Path, rounds: int) -> None:
    output = work / "trace"
    contenders: dict[str, Command] = {
        "untraced": workload,
        "tracewire": [TRACEWIRE, "json", "-o", output, "--", *workload],
        "the stops alone": [work / "bare_stops", *workload],
        "tracexec": [*TRACEXEC.split(), "-o", output, "--", *workload],
        "strace": [*STRACE.split(), "-o", output, "--", *workload],
    }
    results = harness.interleave(
        contenders, rounds, cwd=work, before=lambda: output.unlink(missing_ok=True)
    )
    harness.report(f"ptrace: {title}", results, "untraced")
    if not results["tracexec"].problem:
        share = results["tracewire"].added_share(results["untraced"], results["tracexec"])
        print(f"\ntracewire adds {share:.0%} of the time that tracexec adds.")


def start_up(rounds: int) -> None:
    contenders: dict[str, Command] = {
        "untraced": ["true"],
        "tracewire log": [TRACEWIRE, "log", "--", "true"],
        "tracexec log": ["tracexec", "log", "--no-foreground", "--", "true"],
        "strace": [*STRACE.split(), "true"],
    }
    harness.report(
        "ptrace: tracing `true`", harness.interleave(contenders, 10 * rounds), "untraced"
    )


def saturation(storm: Path) -> None:
    """One thread serves every stop, so its CPU time for a spawn bounds the rate on any machine."""
    count = 2000
    # With this many workers no processor is idle, so the tracer does not poll.
    script = f'"$0" {count} {4 * CORES} && cat /proc/$PPID/task/*/schedstat'
    rows = []
    for sink in "json", "log":
        command: Command = [TRACEWIRE, sink, "-o", os.devnull, "--", "sh", "-c", script, storm]
        lines = subprocess.check_output(command, env=harness.ENV, text=True).splitlines()
        each_ns = max(int(line.split()[0]) for line in lines) / count
        rows.append([sink, f"{each_ns / 1000:.0f} µs", f"{1e9 / each_ns:,.0f}"])
    header = ["sink", "the tracer thread's CPU for a spawn", "spawns a second that saturate it"]
    harness.table("ptrace: saturation", header, rows)


def configure(work: Path, rounds: int) -> None:
    if not shutil.which("autoconf"):
        print("\nptrace: a configure script: not run: autoconf is not installed")
        return
    (work / "configure.ac").write_text(CONFIGURE_AC)
    subprocess.run(["autoconf"], cwd=work, check=True)
    compare("a configure script", [work / "configure"], work, rounds)


def main(work: Path, rounds: int) -> None:
    storm = harness.compile_c(ROOT / "bench" / "storm.c", work)
    threads = harness.compile_c(ROOT / "bench" / "threads.c", work, "-pthread")
    harness.compile_c(ROOT / "bench" / "bare_stops.c", work)
    start_up(rounds)
    compare("2,000 serial spawns", [storm, "2000"], work, rounds)
    compare(f"2,000 spawns from {CORES} workers", [storm, "2000", str(CORES)], work, rounds)
    saturation(storm)
    copy = ["dd", "if=/dev/zero", "of=/dev/null", "bs=1", "count=1000000"]
    compare("dd bs=1, two million system calls", copy, work, rounds)
    compare("2,000 short threads", [threads, "2000"], work, rounds)
    configure(work, rounds)


if __name__ == "__main__":
    harness.run(main)
