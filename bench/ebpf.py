"""The eBPF backend beside libbpf-tools' execsnoop. It needs root."""

import contextlib
import json
import os
import signal
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import harness
from harness import ENV, TRACEWIRE, Command, Result, WontRun

# The workloads run as this user, which nothing else does, and execsnoop watches only that.
UID = 2_000_000_000 + os.getpid()
FLOOD = 100_000

# Times "$@" from inside the trace, so that a tracer's start and end are left out.
STOPWATCH = ["bash", "-c", 'start=$EPOCHREALTIME; "$@" >&2 && echo $start $EPOCHREALTIME', "-"]
AS_USER = ["setpriv", f"--reuid={UID}"]


def tracewire(work: Path, *options: str) -> Command:
    return [TRACEWIRE, "json", "-o", work / "trace.jsonl", "--backend", "ebpf", *options, "--"]


@contextlib.contextmanager
def execsnoop(work: Path) -> Iterator[None]:
    """Keeps it attached. It records far less: no environment, descriptors, forks or exits."""
    output = work / "execsnoop.txt"
    command = harness.resolve(["execsnoop", "--fails", "--uid", str(UID)])
    # It needs tracefs, which is mounted for it alone.
    mount = 'mountpoint -q "$0" || mount -t tracefs none "$0"; exec stdbuf -oL "$@"'
    private = ["unshare", "--mount", "sh", "-c", mount, "/sys/kernel/tracing"]
    with (
        output.open("wb") as file,
        subprocess.Popen([*private, *command], stdout=file, stderr=file) as peer,
    ):
        try:
            while b"PCOMM" not in output.read_bytes():
                if peer.poll() is not None:
                    raise WontRun(output.read_text().strip().rpartition("\n")[2][:100])
                time.sleep(0.01)
            yield
        finally:
            peer.send_signal(signal.SIGINT)


def time_inside(tracer: Command, workload: Command) -> float:
    command = harness.resolve([*tracer, *AS_USER, *STOPWATCH, *workload])
    done = subprocess.run(command, env=ENV, cwd="/", capture_output=True, text=True)
    if done.returncode != 0:
        raise WontRun(done.stderr.strip().rpartition("\n")[2][:100])
    start, end = map(float, done.stdout.split())
    return end - start


def compare(title: str, workload: Command, work: Path, rounds: int) -> None:
    tracers: dict[str, Command] = {
        "untraced": [],
        "tracewire": tracewire(work),
        "tracewire --no-failures": tracewire(work, "--no-failures"),
        "execsnoop": [],
    }
    results = {name: Result() for name in tracers}
    names = list(tracers)
    for number in range(rounds):
        shift = number % len(names)
        for name in names[shift:] + names[:shift]:
            harness.settle()
            try:
                with execsnoop(work) if name == "execsnoop" else contextlib.nullcontext():
                    results[name].wall.append(time_inside(tracers[name], workload))
            except WontRun as problem:
                results[name].problem = str(problem)

    def row(result: Result) -> list[str]:
        if result.problem:
            return ["", "", f"not run: {result.problem}"]
        ratio = result.ratio(results["untraced"])
        return [harness.seconds(result.median), f"±{result.spread:.0%}", f"{ratio:.2f}"]

    rows = ([name, *row(result)] for name, result in results.items())
    harness.table(title, ["", "median", "spread", "× untraced"], rows)


def start_up(work: Path, rounds: int) -> None:
    rows = []
    for options in (), ("--no-failures",):
        starts, wholes = [], []
        for _ in range(rounds):
            harness.settle()
            launch = time.monotonic_ns()
            wholes.append(harness.time_once([*tracewire(work, *options), "true"])[0])
            records = map(json.loads, (work / "trace.jsonl").read_bytes().splitlines())
            first = next(record for record in records if record.get("kind") == "exec")
            starts.append((first["time_ns"] - launch) / 1e9)
        medians = (harness.seconds(statistics.median(times)) for times in (starts, wholes))
        rows.append([" ".join(["tracewire", *options]), *medians])
    harness.table("eBPF: tracing `true`", ["", "until it runs", "until the end"], rows)


def flood(storm: Path, work: Path) -> None:
    workers = 2 * len(os.sched_getaffinity(0))
    peak = harness.peak_mib([*tracewire(work), storm, str(FLOOD), str(workers)])
    seen, last = 0, b""
    with (work / "trace.jsonl").open("rb") as recording:
        for last in recording:
            seen += b'"filename":"/bin/true"' in last
    # The ring is mapped twice over, so the peak counts it twice.
    row = [seen, json.loads(last)["lost"], f"{peak:.1f} MiB"]
    title = f"eBPF: {FLOOD:,} execs from {workers} workers"
    harness.table(title, ["seen", "lost", "peak memory, with the ring"], [row])


def main(work: Path, rounds: int) -> None:
    try:
        harness.time_once([*tracewire(work), "true"])
    except WontRun as problem:
        print(f"\neBPF: not run: {problem}")
        return
    work.chmod(0o755)
    storm = harness.compile_c(harness.ROOT / "bench" / "storm.c", work)
    storm.chmod(0o755)
    start_up(work, rounds)
    compare("eBPF: 2,000 serial spawns, without start-up", [storm, "2000"], work, rounds)
    copy = ["dd", "if=/dev/zero", "of=/dev/null", "bs=1", "count=3000000"]
    compare("eBPF: dd bs=1, without start-up", copy, work, rounds)
    flood(storm, work)


if __name__ == "__main__":
    harness.run(main)
