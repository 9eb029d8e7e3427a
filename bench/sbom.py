"""Contents: what --hashes adds to a build, and sbom and diff on a million file events."""

import hashlib
import json
import shutil
import subprocess
from pathlib import Path

import harness
from harness import TRACEWIRE, Command
from trial.projects import debian

READS_PER_COMPILE = 200


def write_recording(path: Path, events: int, salt: str) -> None:
    """A build in which every object differs with the salt, and all are linked into one program."""
    headers = sorted(p for p in Path("/usr/include").glob("*/*.h") if p.resolve() == p)[:2000]
    hashes = [hashlib.sha256(header.read_bytes()).hexdigest() for header in headers]
    with path.open("w") as out:
        count = 0

        def add(kind: str, pid: int, **fields: object) -> int:
            nonlocal count
            count += 1
            head = {"type": "event", "source": 0, "id": count, "kind": kind, "time_ns": count}
            print(json.dumps(head | {"pid": pid} | fields), file=out)
            return count

        def start(pid: int, *argv: str) -> int:
            parent = {"link": "spawn", "id": 1} if count else None
            usual = {"filename": f"/usr/bin/{argv[0]}", "cwd": "/work", "env": [], "fds": []}
            return add("exec", pid, parent=parent, result=0, argv=argv, **usual)

        def touch(pid: int, by: int, op: str, name: str, content: str) -> None:
            add("file", pid, by=by, op=op, path=name, sha256=content)

        def hash_of(text: str) -> str:
            return hashlib.sha256(text.encode()).hexdigest()

        print(json.dumps({"type": "header", "schema": 1, "version": "1.1.0"}), file=out)
        source = {"type": "source", "source": 0, "plugin": "ptrace", "clock": "monotonic"}
        print(json.dumps(source | {"cwd": "/work", "collected": ["file", "content"]}), file=out)
        start(1, "make")
        objects = [f"/work/{n}.o" for n in range(events // READS_PER_COMPILE)]
        for pid, name in enumerate(objects, 2):
            by = start(pid, "cc", "-c", "-o", name)
            touch(pid, by, "read", name[:-1] + "c", hash_of(name))
            for n in range(pid, pid + READS_PER_COMPILE - 4):
                touch(pid, by, "read", str(headers[n % len(headers)]), hashes[n % len(headers)])
            for op in "write", "content":
                touch(pid, by, op, name, hash_of(name + salt))
        pid = len(objects) + 2
        by = start(pid, "ld")
        for name in objects:
            touch(pid, by, "read", name, hash_of(name + salt))
        for op in "write", "content":
            touch(pid, by, op, "/work/program", hash_of(salt))
        print(json.dumps({"type": "end", "lost": 0}), file=out)


def compare_reports(work: Path, events: int, rounds: int) -> None:
    for salt in "12":
        write_recording(work / salt, events, salt)
    diff = f"{TRACEWIRE} diff -i 1 -i 2 --format json; test $? = 1"
    contenders: dict[str, Command] = {
        "replay alone": [TRACEWIRE, "log", "-i", "1", "--filter", "warning"],
        "sbom": [TRACEWIRE, "sbom", "-i", "1"],
        "diff of two": ["sh", "-c", diff],
    }
    title = f"{events:,} file events"
    harness.report(title, harness.interleave(contenders, rounds, work), "replay alone")
    peaks = (
        [name, f"{harness.peak_mib(command, work):.0f}"] for name, command in contenders.items()
    )
    harness.table(f"Memory for {title}", ["", "MiB"], peaks)


def compare_builds(work: Path, rounds: int) -> None:
    (work / "source").mkdir()
    top = debian("libuv1")(work / "source")
    configure = ["cmake", "-Bout", "-GNinja", "-DBUILD_TESTING=off"]
    subprocess.run(configure, cwd=top, check=True, capture_output=True)

    def clean() -> None:
        subprocess.run(["ninja", "-Cout", "clean"], cwd=top, check=True, capture_output=True)
        shutil.rmtree(work / "kept", ignore_errors=True)
        harness.settle()

    for backend in "ptrace", "ebpf":
        record: Command = [TRACEWIRE, "json", "-o", work / "build.jsonl", "--backend", backend]
        contenders: dict[str, Command] = {
            flag.partition("=")[0]: [*record, flag, "--", "ninja", "-Cout", "-j2"]
            for flag in ("--files", "--hashes", f"--keep-content={work}/kept")
        }
        results = harness.interleave(contenders, rounds, top, clean)
        harness.report(f"libuv under {backend}", results, "--files")


def compare_sizes(work: Path) -> None:
    rows = []
    for size in "100M", "1G":
        script = f"truncate -s {size} large && head -c1 large"
        command: Command = [TRACEWIRE, "json", "-o", "-", "--hashes", "--", "sh", "-c", script]
        rows.append([size, f"{harness.peak_mib(command, work):.0f}"])
    harness.table("Memory for hashing one file", ["size", "MiB"], rows)


def main(work: Path, rounds: int) -> None:
    compare_builds(work, rounds)
    compare_sizes(work)
    for events in 100_000, 1_000_000:
        compare_reports(work, events, min(rounds, 3))


if __name__ == "__main__":
    harness.run(main)
