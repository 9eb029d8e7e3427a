"""The terminal interface with a million events: memory, keys, searches, and CPU while idle."""

import fcntl
import json
import os
import re
import select
import signal
import statistics
import struct
import subprocess
import termios
import threading
import time
from pathlib import Path

import harness

EVENTS = int(os.environ.get("TUI_EVENTS", 1_000_000))
IDLE_SECONDS = 3
PIPE_SIZE = 1 << 20

# What to type beforehand, the key that is timed, and what to type afterwards.
KEYS = {
    "down": ("\033[H", "j", ""),
    "page down": ("\033[H", "\033[6~", ""),
    "end": ("\033[H", "\033[F", ""),
    "details": ("", "v", "q"),
    "backtrace": ("", "t", "q"),
    "show environment": ("", "e", "e"),
    "next failure, at the far end": ("\033[H", "x", ""),
    "tree": ("", "r", "r"),
    "fold the root": ("r\033[H", " ", " r"),
    "narrow to the matches": ("/cc1\r", "m", "/\003"),
}

# What to type at the prompt beforehand, the query, and how many rows match.
SEARCHES = {
    "literal, no match": ("", "no-such-text", 0),
    "literal, every row": ("", "/usr/", EVENTS),
    "regex": ("\033r", r"unit\d*7\.(c|s)\b.*-o", sum(n % 10 == 7 for n in range(EVENTS + 1))),
    "expression (no target)": ("\033e", "program == cc && pid > 2", EVENTS // 2 - 1),
}


def write_trace(path: Path) -> None:
    """A build: make runs compilers, which run cc1. Every command and environment is new."""
    env = [f"{name}={value}" for name, value in harness.ENV.items()]
    flags = ["-O2", "-g", "-Wall", *(f"-I/home/user/project/include/part{i}" for i in range(8))]
    fds = [{"fd": fd, "path": "/dev/pts/0", "flags": 2, "offset": 0, "inode": 3} for fd in range(3)]
    same = json.dumps({"cwd": "/home/user/project", "cred": {"uid": 1000}, "fds": fds})[1:-1]
    variables, options = json.dumps(env)[1:-1], json.dumps(flags)[1:-1]
    with path.open("w", buffering=PIPE_SIZE) as out:
        fcntl.fcntl(out, fcntl.F_SETPIPE_SZ, PIPE_SIZE)
        print(json.dumps({"type": "source", "source": 0, "env": env}), file=out)
        for n in range(1, EVENTS + 1):
            program = "/usr/libexec/gcc/cc1" if n % 2 else "/usr/bin/cc"
            parent = f'{{"link":"spawn","id":{n - 1 if n % 2 else 1}}}' if n > 1 else "null"
            head = f'"source":0,"pid":{n},"time_ns":{n * 1000}'
            out.write(
                f'{{"type":"event","kind":"exec","id":{n},{head},"result":0,"comm":"make",'
                f'"filename":"{program}","argv":["{program}",{options},"src/unit{n}.c","-o",'
                f'"out/unit{n}.o"],"env":[{variables},"JOB={n}"],{same},"parent":{parent}}}\n'
                f'{{"type":"state","update":"exit",{head},"ids":[{n}],'
                f'"exit_code":{int(n == EVENTS)},"usage":{{"user_ns":{n},"system_ns":{n}}}}}\n'
            )
        print('{"type":"end"}', file=out)


class Session:
    """A program on a pseudo-terminal of 200 by 50."""

    def __init__(self, command: harness.Command) -> None:
        argv = ["setsid", "--ctty", *harness.resolve(command)]
        self.master, slave = os.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 50, 200, 0, 0))
        env = harness.ENV | {"TERM": "xterm-256color"}
        self.child = subprocess.Popen(argv, env=env, stdin=slave, stdout=slave, stderr=slave)
        os.close(slave)
        self.proc = Path(f"/proc/{self.child.pid}")
        self.output = bytearray()

    def close(self) -> None:
        self.child.kill()
        self.child.wait()
        os.close(self.master)

    def read(self, timeout: float) -> bool:
        ready = bool(select.select([self.master], [], [], timeout)[0])
        if ready:
            self.output += os.read(self.master, 1 << 16)
        return ready

    def type(self, keys: str) -> float:
        """Seconds until the last output, after which the program is asleep."""
        start = last = time.perf_counter()
        os.write(self.master, keys.encode())
        # One quiet look is not enough: it may be asleep until its next frame is due.
        quiet = 0
        while quiet < 2:
            if self.read(0.1):
                last, quiet = time.perf_counter(), 0
            else:
                quiet = quiet + 1 if ") S " in (self.proc / "stat").read_text() else 0
        return last - start

    def measure(self, keys: str, result: harness.Result) -> None:
        before = self.cpu_ns()
        result.wall.append(self.type(keys))
        result.cpu.append((self.cpu_ns() - before) / 1e9)

    def screen(self) -> str:
        """Its text, from a full redraw."""
        self.output.clear()
        self.child.send_signal(signal.SIGWINCH)
        self.type("")
        return re.sub(r"\033(\[[0-9;?]*[@-~]|\(B)", "", self.output.decode())

    def cpu_ns(self) -> int:
        return sum(int(path.read_text().split()[0]) for path in self.proc.glob("task/*/schedstat"))

    def idle_cpu(self) -> str:
        before, end = self.cpu_ns(), time.monotonic() + IDLE_SECONDS
        while (left := end - time.monotonic()) > 0:
            self.read(left)
        return f"{(self.cpu_ns() - before) / 1e6 / IDLE_SECONDS:.2f} ms a second"

    def peak_mib(self) -> float:
        return int((self.proc / "status").read_text().split("VmHWM:")[1].split()[0]) / 1024


def report(title: str, results: dict[str, harness.Result]) -> None:
    rows = [
        [name, *map(harness.seconds, (each.median, max(each.wall), statistics.median(each.cpu)))]
        for name, each in results.items()
    ]
    harness.table(title, ["", "median", "worst", "CPU"], rows)


def time_keys(session: Session, rounds: int) -> None:
    results = {name: harness.Result() for name in KEYS}
    for _ in range(rounds):
        for name, (before, key, after) in KEYS.items():
            session.type(before)
            session.measure(key, results[name])
            session.type(after)
    report("A key, until the screen is drawn (target 50 ms)", results)


def time_searches(session: Session, rounds: int) -> None:
    results = {name: harness.Result() for name in SEARCHES}
    for _ in range(rounds):
        for name, (mode, query, count) in SEARCHES.items():
            session.type(f"/{mode}")
            session.measure(query, results[name])
            if not re.search(rf"[\d-]/{count}\b(?! so far)", session.screen()):
                raise SystemExit(f"{query} did not find {count} rows")
            session.type(f"{mode}\003")
    report("A search of every row (target 1 s)", results)


def idle_beside(command: harness.Command) -> str:
    try:
        session = Session([*command, "--", "sleep", "60"])
    except harness.WontRun as problem:
        return f"not run: {problem}"
    try:
        session.idle_cpu()
        return session.idle_cpu()
    finally:
        session.close()


def main(work: Path, rounds: int) -> None:
    trace = work / "trace.jsonl"
    os.mkfifo(trace)
    writer = threading.Thread(target=write_trace, args=[trace], daemon=True)
    writer.start()
    session = Session([harness.TRACEWIRE, "tui", "-i", trace])
    try:
        while writer.is_alive() or "end of trace" not in session.screen():
            session.read(0.2)
        loading = harness.seconds(session.cpu_ns() / 1e9)
        time_keys(session, rounds)
        time_searches(session, rounds)
        rows = [
            ["peak memory (target 400 MiB)", f"{session.peak_mib():.0f} MiB"],
            ["CPU to store them, without parsing", loading],
            ["CPU while idle", session.idle_cpu()],
        ]
    finally:
        session.close()
    harness.table(f"With {EVENTS:,} execs", ["", "tracewire"], rows)
    peers = {"tracewire": harness.TRACEWIRE, "tracexec": "tracexec"}
    rows = [[name, idle_beside([str(program), "tui"])] for name, program in peers.items()]
    harness.table("Idle, while the command sleeps", ["", "CPU"], rows)


if __name__ == "__main__":
    harness.run(main)
