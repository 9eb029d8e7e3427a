"""Reading a million sched and syscall events, beside trace-cmd report. It needs root."""

import mmap
import os
import re
import shutil
import struct
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import harness
from harness import TRACEWIRE, Command

MILLION = 1_000_000
EVENTS = "sched:sched_switch sched:sched_wak* sched:sched_process_* raw_syscalls:*"
EVENTS_PER_ROUND = 16  # of chatter.c
BYTES_PER_EVENT = 64
PEER = "trace-cmd report"
TRACEFS = "/sys/kernel/tracing"


@contextmanager
def private_instance() -> Iterator[Path]:
    """A tracefs instance, seen through a mount namespace of its own."""
    script = f"mountpoint -q {TRACEFS} || mount -t tracefs none {TRACEFS}; echo; exec cat"
    command = ["unshare", "--mount", "sh", "-ec", script]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout
        holder.stdout.readline()
        instance = Path(f"/proc/{holder.pid}/root{TRACEFS}/instances/bench-{os.getpid()}")
        instance.mkdir()
        try:
            yield instance
        finally:
            instance.rmdir()


def run_traced(instance: Path, chatter: Path, events: int) -> int:
    """Fills the instance from our own processes alone, and returns the number of events."""
    cpus = sorted(os.sched_getaffinity(0))[:2]
    share = events // len(cpus)
    for cpu in cpus:
        size = share * BYTES_PER_EVENT // 1024
        (instance / f"per_cpu/cpu{cpu}/buffer_size_kb").write_text(str(size))
    available = (instance / "../../available_events").read_text().split()
    chosen = [name for name in available if any(map(Path(name).match, EVENTS.split()))]
    pairs = [f"taskset -c {cpu} {chatter} {share // EVENTS_PER_ROUND} &" for cpu in cpus]
    script = f"""
        echo 1 > options/event-fork; echo $$ > set_event_pid
        for event in {" ".join(chosen)}; do echo $event >> set_event; done
        {" ".join(pairs)} wait; echo 0 > tracing_on"""
    subprocess.run(["sh", "-ec", script], cwd=instance, env=harness.ENV, check=True)
    stats = "".join(path.read_text() for path in instance.glob("per_cpu/*/stats"))
    return sum(map(int, re.findall(r"^entries: (\d+)", stats, re.MULTILINE)))


def sized(layout: str, path: Path) -> bytes:
    content = path.read_bytes()
    return struct.pack(layout, len(content)) + content


def dat_header(instance: Path) -> bytes:
    """All that trace-cmd itself would save: every format, and the kernel's symbols."""

    def formats(system: Path) -> bytes:
        files = sorted(system.glob("*/format"))
        return struct.pack("I", len(files)) + b"".join(sized("Q", path) for path in files)

    top = instance.parents[1]
    systems = [
        path for path in (top / "events").iterdir() if path.is_dir() and path.name != "ftrace"
    ]
    parts = [b"\x17\x08Dtracing6\0"]
    parts += [struct.pack("=BBI", sys.byteorder == "big", struct.calcsize("l"), mmap.PAGESIZE)]
    for name in ("header_page", "header_event"):
        parts += [name.encode() + b"\0", sized("Q", instance / "events" / name)]
    parts += [formats(top / "events/ftrace"), struct.pack("I", len(systems))]
    parts += [system.name.encode() + b"\0" + formats(system) for system in systems]
    parts += [sized("I", Path("/proc/kallsyms")), sized("I", top / "printk_formats")]
    return b"".join([*parts, sized("Q", top / "saved_cmdlines")])


def write_dat(instance: Path, path: Path) -> None:
    """Writes version 6. `trace-cmd extract` would reset the machine's top-level tracing as well."""
    cpus = len(list(instance.glob("per_cpu/cpu*")))
    header = dat_header(instance) + struct.pack("I", cpus) + b"options  \0\0\0flyrecord\0"
    with open(path, "wb") as file:
        file.seek(((len(header) + 16 * cpus) // mmap.PAGESIZE + 1) * mmap.PAGESIZE)
        for cpu in range(cpus):
            start = file.tell()
            with open(instance / f"per_cpu/cpu{cpu}/trace_pipe_raw", "rb", buffering=0) as pages:
                os.set_blocking(pages.fileno(), False)
                while page := pages.read(mmap.PAGESIZE):
                    file.write(page)
            header += struct.pack("QQ", start, file.tell() - start)
        file.seek(0)
        file.write(header)


def record(folder: Path, chatter: Path, events: int, with_text: bool) -> int:
    """Writes trace.dat and perhaps the kernel's text of the same events, with its formats."""
    folder.mkdir()
    with private_instance() as instance:
        count = run_traced(instance, chatter, events)
        if with_text:
            with open(instance / "trace", "rb") as text, open(folder / "trace", "wb") as copy:
                shutil.copyfileobj(text, copy)
            for name in (instance / "set_event").read_text().replace(":", "/").split():
                (folder / "events" / name).mkdir(parents=True)
                content = (instance / "events" / name / "format").read_bytes()
                (folder / "events" / name / "format").write_bytes(content)
        write_dat(instance, folder / "plain.dat")
    convert: Command = [
        "trace-cmd",
        "convert",
        "-i",
        folder / "plain.dat",
        "-o",
        folder / "trace.dat",
    ]
    # It mounts tracefs, and leaves it mounted.
    subprocess.run(
        ["unshare", "--mount", *convert, "--compression", "zstd"], check=True, capture_output=True
    )
    (folder / "plain.dat").unlink()
    return count


def readers(folder: Path, with_text: bool) -> dict[str, Command]:
    commands: dict[str, Command] = {
        PEER: ["unshare", "--mount", "trace-cmd", "report", folder / "trace.dat"]
    }
    for source in ["trace.dat", "trace"] if with_text else ["trace.dat"]:
        for sink in ("log", "json"):
            commands[f"tracewire {sink} -i {source}"] = [TRACEWIRE, sink, "-i", folder / source]
    return commands


def main(work: Path, rounds: int) -> None:
    if os.geteuid() != 0 or not shutil.which("trace-cmd"):
        print("\nKernel traces: not run, as this needs root and trace-cmd.")
        return
    chatter = harness.compile_c(Path(__file__).with_name("chatter.c"), work)
    count = record(work / "small", chatter, MILLION, with_text=True)
    small = readers(work / "small", with_text=True)
    results = harness.interleave(small, rounds)
    rows = [
        [name, f"not run: {result.problem}", "", "", "", ""]
        if result.problem
        else [
            name,
            harness.seconds(result.median),
            f"±{result.spread:.0%}",
            harness.seconds(min(result.cpu)),
            f"{count / result.median:,.0f}",
            f"{results[PEER].ratio(result):.1f}",
        ]
        for name, result in results.items()
    ]
    header = ["", "median", "spread", "least CPU", "events a second", "times as fast"]
    harness.table(f"Reading {count:,} kernel events", header, rows)

    large_count = record(work / "large", chatter, 10 * MILLION, with_text=False)
    rows = [
        [name, f"{harness.peak_mib(small[name]):.1f}", f"{harness.peak_mib(command):.1f}"]
        for name, command in readers(work / "large", with_text=False).items()
    ]
    harness.table("Peak memory in MiB", ["", f"{count:,} events", f"{large_count:,} events"], rows)


if __name__ == "__main__":
    harness.run(main)
