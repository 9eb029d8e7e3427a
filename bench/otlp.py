"""The otlp sink behind system-wide eBPF, with a real Collector on loopback. It needs root."""

import contextlib
import json
import os
import re
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import harness
from harness import ENV, ROOT, TRACEWIRE, Command, WontRun

# The workloads run as this user, which nothing else does, and only that user is traced.
UID = 2_000_000_000 + os.getpid()
SCOPE = ["--backend", "ebpf", "--system-wide", "--uid", str(UID)]
FLOOD = int(os.environ.get("FLOOD", "100000"))
OUTAGE_SECONDS = int(os.environ.get("OUTAGE_SECONDS", "60"))


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


@contextlib.contextmanager
def collector(port: int, output: Path) -> Iterator[int]:
    folder = ROOT / "tests" / "collector"
    program = subprocess.check_output([folder / "build"], text=True).strip()
    command = [program, "--config", f"file:{folder / 'config.yaml'}"]
    env = {"PORT": str(port), "OUTPUT": str(output)}
    output.unlink(missing_ok=True)
    with subprocess.Popen(command, env=env, stderr=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.05)
            yield process.pid
        finally:
            process.terminate()


@dataclass
class Cost:
    cpu: float = 0
    peak_mib: float = 0
    errors: str = ""


@contextlib.contextmanager
def agent(*sink: str | Path) -> Iterator[Cost]:
    """Runs tracewire around the block. The cost is filled in at its end."""
    cost = Cost()
    command: Command = [TRACEWIRE, *sink, *SCOPE]
    with subprocess.Popen(command, env=ENV, stderr=subprocess.PIPE, text=True) as process:
        try:
            while not any("bpf_link" in str(fd) for fd in descriptors(process.pid)):
                if process.poll() is not None:
                    raise WontRun(process.communicate()[1].strip()[:100])
                time.sleep(0.05)
            time.sleep(1)
            start = cpu_seconds(process.pid)
            yield cost
            time.sleep(1.5)
            cost.cpu = cpu_seconds(process.pid) - start
            status = Path(f"/proc/{process.pid}/status").read_text()
            cost.peak_mib = int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024
        finally:
            process.send_signal(signal.SIGTERM)
            cost.errors = process.communicate()[1]


def descriptors(pid: int) -> list[Path]:
    with contextlib.suppress(OSError):
        return [fd.readlink() for fd in Path(f"/proc/{pid}/fd").iterdir()]
    return []


def run_as_user(*command: str | Path) -> float:
    start = time.perf_counter()
    subprocess.run(command, env=ENV, cwd="/", user=UID, check=True)
    return time.perf_counter() - start


def received(output: Path) -> tuple[int, int, int]:
    """The execs of /bin/true that arrived, how many of them twice, and the loss that was told."""
    ids, lost = [], 0
    with output.open("rb") as requests:
        for request in requests:
            for record in json.loads(request)["resourceLogs"][0]["scopeLogs"][0]["logRecords"]:
                values = {pair["key"]: pair["value"] for pair in record["attributes"]}
                lost += int(values.get("tracewire.loss.count", {}).get("intValue", 0))
                if record["body"]["stringValue"] == "/bin/true":
                    ids.append(values["tracewire.id"]["intValue"])
    return len(ids), len(ids) - len(set(ids)), lost


def flood(storm: Path, work: Path) -> None:
    port, output, workers = free_port(), work / "collected", str(len(os.sched_getaffinity(0)))
    with (
        collector(port, output) as pid,
        agent("otlp", f"--endpoint=http://127.0.0.1:{port}") as cost,
    ):
        run_as_user(storm, str(FLOOD), workers)
        collector_cpu = cpu_seconds(pid)
    cpu = [f"{seconds / FLOOD * 1e6:.0f} µs" for seconds in (cost.cpu, collector_cpu)]
    header = ["arrived", "doubled", "lost", "peak memory", "CPU an exec", "the Collector's"]
    row = [*received(output), f"{cost.peak_mib:.1f} MiB", *cpu]
    harness.table(f"OTLP: {FLOOD:,} execs as log records", header, [row])


def beside_json(storm: Path, work: Path, rounds: int) -> None:
    port, workers, count = free_port(), str(len(os.sched_getaffinity(0))), str(FLOOD // 20)
    sinks: dict[str, Command] = {
        "json": ["json", "-o", work / "trace.jsonl"],
        "otlp": ["otlp", f"--endpoint=http://127.0.0.1:{port}"],
    }
    results = {name: harness.Result() for name in sinks}
    with collector(port, work / "collected"):
        for number in range(rounds):
            for name in sorted(sinks, reverse=number % 2 == 1):
                with agent(*sinks[name]) as cost:
                    results[name].wall.append(run_as_user(storm, count, workers))
                results[name].cpu.append(cost.cpu)
    harness.report(f"OTLP: a storm of {count} execs, and tracewire's CPU time", results, "json")


def outage(work: Path) -> None:
    """Two agents watch the same execs. One's queue is too small for them."""
    ports = {"16M": free_port(), "256K": free_port()}
    with contextlib.ExitStack() as collectors, contextlib.ExitStack() as agents:
        for limit, port in ports.items():
            flags = [f"--endpoint=http://127.0.0.1:{port}", "--queue-limit", limit]
            agents.enter_context(agent("otlp", *flags))
        start = time.monotonic()
        for number in range(100 * OUTAGE_SECONDS):
            time.sleep(max(0, start + number / 100 - time.monotonic()))
            run_as_user("/bin/true")
        for limit, port in ports.items():
            collectors.enter_context(collector(port, work / limit))
    rows = [[limit, 100 * OUTAGE_SECONDS, *received(work / limit)] for limit in ports]
    title = f"OTLP: 100 execs a second, with the Collector down for {OUTAGE_SECONDS} s"
    harness.table(title, ["queue", "execs", "arrived", "doubled", "told as lost"], rows)


def bytes_sent(*args: str | Path) -> int:
    """What the sink sends for a recording, headers included, to a server that only counts."""
    total = 0

    def serve(server: socket.socket) -> None:
        nonlocal total
        with server.accept()[0] as client, client.makefile("rb") as stream:
            while head := b"".join(iter(lambda: stream.readline() or b"\r\n", b"\r\n")):
                length = int(re.findall(rb"(?i)content-length: (\d+)", head)[0])
                total += len(head) + len(stream.read(length))
                client.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")

    with socket.create_server(("127.0.0.1", 0)) as server:
        thread = threading.Thread(target=serve, args=[server], daemon=True)
        thread.start()
        endpoint = f"http://127.0.0.1:{server.getsockname()[1]}"
        harness.time_once([TRACEWIRE, "otlp", "--endpoint", endpoint, *args])
        thread.join()
    return total


def sizes(work: Path) -> None:
    """A real build's command lines are much longer than those of a storm."""
    recording, build = work / "build.jsonl", work / "build"
    script = (
        'meson setup "$0" "$1" --buildtype plain -Dtests=disabled && ninja -C "$0" cli/tracewire'
    )
    harness.time_once(
        [TRACEWIRE, "json", "-o", recording, "--", "env", "CC=gcc", "sh", "-c", script, build, ROOT]
    )
    execs = recording.read_bytes().count(b'"kind":"exec"')
    rows = []
    for flags in ["--signal=logs"], ["--signal=traces"], ["--signal=logs", "--send-env"]:
        plain, packed = (
            bytes_sent(*flags, "--compression", way, "-i", recording) for way in ("none", "gzip")
        )
        rows.append([" ".join(flags), plain // execs, packed // execs])
    title = f"OTLP: bytes for each of the {execs} execs that build tracewire's core"
    harness.table(title, ["", "protobuf", "with gzip"], rows)


def main(work: Path, rounds: int) -> None:
    work.chmod(0o755)
    storm = harness.compile_c(ROOT / "bench" / "storm.c", work)
    storm.chmod(0o755)
    try:
        sizes(work)
        flood(storm, work)
        beside_json(storm, work, rounds)
        outage(work)
    except WontRun as problem:
        print(f"\nOTLP: not run: {problem}")


if __name__ == "__main__":
    harness.run(main)
