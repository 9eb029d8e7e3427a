"""What the tests of summary, why, compdb, diff, fds and deps share."""

import json
from pathlib import Path

from harness import tracewire
from recordings import END, HEADER, as_lines, event, exec_event, exit_update, source

MS = 1_000_000


class Run:
    """A made-up recording, for exact times and for what no live process does on demand."""

    def __init__(self, first_pid=100, **start):
        self.records = [source(**({"cwd": "/work", "env": [], "fds": []} | start))]
        self.last_id, self.next_pid = 0, first_pid
        self.execs = {}
        self.now = 0

    def add(self, make, *args, at=None, **fields):
        self.last_id += 1
        self.now = self.now + 1 if at is None else at
        self.records.append(make(self.last_id, *args, time_ns=self.now * MS, **fields))

    def fork(self, parent, at=None):
        pid, self.next_pid = self.next_pid, self.next_pid + 1
        if parent:
            self.add(event, "new-child", pid=pid, ppid=parent, at=at)
        else:
            self.add(event, "tracee-spawn", pid=pid, at=at)
        self.execs[pid] = {"spawn": self.execs.get(parent, {}).get("id")}
        self.execs[pid]["id"] = self.execs[pid]["spawn"]
        return pid

    def exec(self, pid, command, at=None, **fields):
        argv = command.split() if isinstance(command, str) else command
        state = self.execs[pid]
        link = {"become": state["id"]} if state.get("own") else {"spawn": state["spawn"]}
        usual = {"filename": f"/bin/{argv[0]}", "argv": argv, "cwd": "/work", "env": [], "fds": []}
        self.add(exec_event, pid, at=at, **link, **(usual | fields))
        if not fields.get("result"):
            state.update(id=self.last_id, own=True)

    def start(self, parent, command, at=None, **fields):
        pid = self.fork(parent, at)
        self.exec(pid, command, self.now, **fields)
        return pid

    def exit(self, pid, code=0, at=None, cpu=0, rss=1, signal=None, **usage):
        self.now = self.now + 1 if at is None else at
        usage |= {"user_ns": cpu * MS, "system_ns": 0, "max_rss_kb": rss}
        how = {"signal": signal} if signal else {"exit_code": code}
        self.records.append(exit_update(pid, [], time_ns=self.now * MS, usage=usage, **how))

    def file(self, pid, op, name, **fields):
        by = self.execs[pid]["id"]
        self.add(event, "file", pid=pid, by=by, op=op, path=f"/work/{name}", at=self.now, **fields)

    def step(self, parent, command, code=0, **fields):
        self.exit(self.start(parent, command, **fields), code)

    def save(self, path):
        Path(path).write_bytes(as_lines([HEADER, *self.records, END]))
        return path

    def text(self, sink, *args, **options):
        data = as_lines([HEADER, *self.records, END])
        return tracewire(sink, "-i", "-", *args, input=data, **options).stdout.decode()

    def answer(self, sink, *args):
        return json.loads(self.text(sink, "--format", "json", *args))


def live(folder, sink, *args, **options):
    """The JSON answer of a sink whose arguments end in `-- COMMAND...`."""
    path = folder / "answer.json"
    tracewire(sink, "--format", "json", "-o", path, *args, cwd=folder, **options)
    return json.loads(path.read_bytes())


def write(folder, files):
    """Creates files, executable if they start with #!."""
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(0o755 if text.startswith("#!") else 0o644)


def names(execs):
    return [item["name"] for item in execs]
