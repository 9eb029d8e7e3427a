"""Traces the programs of tests/programs, with each backend and as each kind of user."""

import contextlib
import functools
import json
import os
import shutil
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
from harness import BUILD, ENV, events, parse_records, updates, wait_until

PROGRAMS = BUILD / "tests" / "programs"
IS_ROOT = os.geteuid() == 0
USER = 65534 if IS_ROOT else os.geteuid()
AS_USER = {"user": USER, "group": USER, "extra_groups": []} if IS_ROOT else {}
PATIENCE = 240


def state_of(pid):
    """The letter that /proc gives; None once the process has ended."""
    try:
        state = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b") ")[2][:1].decode()
    except (FileNotFoundError, ProcessLookupError):
        return None
    return None if state in "ZX" else state


def children_of(pid):
    return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def raw(value):
    """The bytes of a string or a list of strings in a record, which must be whole."""
    if isinstance(value, list):
        return [raw(item) for item in value]
    return value.encode() if isinstance(value, str) else bytes.fromhex(value["$hex"])


def whole_lines(path):
    return path.read_bytes().rpartition(b"\n")[0] if path.exists() else b""


class Trace:
    """One run of tracewire, which may still be going."""

    def __init__(self, process, folder):
        self.process = process
        self.folder = folder
        self.stdout = self.stderr = None

    def finish(self, status=0, **options):
        self.stdout, self.stderr = self.process.communicate(timeout=PATIENCE, **options)
        assert status is None or self.process.returncode == status, self.stderr
        return self

    @property
    def records(self):
        return parse_records(whole_lines(self.folder / "recording.jsonl"))

    @property
    def execs(self):
        return events(self.records, "exec")

    @property
    def exits(self):
        return updates(self.records, "exit")

    @property
    def warnings(self):
        return [event["message"] for event in events(self.records, "warning")]

    @property
    def ledger(self):
        return [json.loads(line) for line in whole_lines(self.folder / "ledger").splitlines()]

    def notes(self, key):
        return [line[key] for line in self.ledger if key in line]

    def exec_named(self, name):
        (found,) = (
            e for e in self.execs if isinstance(e["argv"], list) and e["argv"][:1] == [name]
        )
        return found

    def await_updates(self, update, count=1):
        def enough():
            found = updates(self.records, update)
            return found if len(found) >= count else None

        return wait_until(enough, update)

    def assert_matches_ledger(self):
        """Every exec after the command's own is reported exactly as the program wrote it down."""
        passed = []
        for line in self.ledger:
            if "filename" in line:
                strings = {key: list(map(bytes.fromhex, line[key])) for key in ("argv", "env")}
                filename = bytes.fromhex(line["filename"])
                passed.append(line | strings | {"filename": filename, "result": 0})
            elif "result" in line:
                passed[-1]["result"] = line["result"]
        reported = [
            {key: e[key] for key in ("pid", "tid", "result")}
            | {key: raw(e[key]) for key in ("filename", "argv", "env")}
            for e in self.execs[1:]
        ]
        assert passed
        assert reported == passed

    def assert_consistent(self):
        """Each process is announced, linked and ended once, and each exec is settled once."""
        records = self.records
        alive = {events(records, "tracee-spawn")[0]["pid"]: []}
        for record in records:
            if record.get("kind") == "new-child":
                assert record["pid"] not in alive and record["ppid"] in alive, record
                alive[record["pid"]] = []
            elif record.get("kind") == "exec":
                alive[record["pid"]].append(record["id"])
            elif record.get("update") == "exit":
                assert record["ids"] == alive.pop(record["pid"])
        assert not alive
        assert all(e["parent"] for e in events(records, "exec")[1:])
        assert records[-1]["type"] == "end" and records[-1]["lost"] == 0


@dataclass(frozen=True)
class Setup:
    backend: str
    root: bool  # whether tracewire itself runs as root
    options: tuple = ()
    around: tuple = ()  # a command that runs tracewire


SETUPS = {
    "ptrace-root": Setup("ptrace", True),
    "ptrace-user": Setup("ptrace", False),
    "ptrace-unfiltered": Setup("ptrace", False, ("--seccomp", "off")),
    "ebpf-root": Setup("ebpf", True),
    "ebpf-for-user": Setup("ebpf", True, ("-u", "nobody")),
}
OTHER_SETUPS = {
    "ptrace-for-user": Setup("ptrace", True, ("-u", "nobody")),
    "ebpf-network": Setup("ebpf", True, ("--network",)),  # execs come from other programs then
}


@functools.cache
def why_unusable(program, backend):
    command = [program, "json", "-o", os.devnull, "--backend", backend, "--", "true"]
    done = subprocess.run(command, env=ENV, capture_output=True, text=True, timeout=PATIENCE)
    return done.stderr.strip() if done.returncode == 125 else None


class Tracer:
    def __init__(self, setup, prefix, folder):
        self.setup = setup
        self.tracewire = prefix / "bin" / "tracewire"
        self.folder = folder
        self.command_is_root = setup.root and "-u" not in setup.options
        self.started = []
        if setup.root and not IS_ROOT:
            pytest.skip("needs root")
        if setup.backend != "ptrace" and (why := why_unusable(self.tracewire, setup.backend)):
            pytest.skip(why)

    def program(self, name):
        """A copy that any user can run."""
        if not (PROGRAMS / name).exists():
            pytest.skip(f"{name} cannot be built here")
        if not (self.folder / name).exists():
            shutil.copy(PROGRAMS / name, self.folder)
            (self.folder / name).chmod(0o755)
        return str(self.folder / name)

    def case(self, *words):
        return [self.program("exec-cases"), str(self.folder / "ledger"), *map(str, words)]

    def command_line(self, command, options=(), sink=("json", "-o", "recording.jsonl")):
        backend = ["--backend", self.setup.backend, *self.setup.options]
        return [*self.setup.around, str(self.tracewire), *sink, *backend, *options, "--", *command]

    def launch(self, argv, env=None, **popen):
        """Starts any command as this setup's user, in a process group of its own."""
        for name in ("recording.jsonl", "ledger"):
            (self.folder / name).unlink(missing_ok=True)
        streams = {"stdin": subprocess.DEVNULL, "stdout": -1, "stderr": -1}
        group = {} if popen.get("start_new_session") else {"process_group": 0}
        popen = streams | group | ({} if self.setup.root else AS_USER) | popen
        self.started.append(subprocess.Popen(argv, cwd=self.folder, env=ENV | (env or {}), **popen))
        return Trace(self.started[-1], self.folder)

    def start(self, command, options=(), around=(), **popen):
        return self.launch([*around, *self.command_line(command, options)], **popen)

    def run(self, command, options=(), status=0, **popen):
        return self.start(command, options, **popen).finish(status)

    def run_case(self, *words, **options):
        return self.run(self.case(*words), **options)

    def script(self, name, text):
        (self.folder / name).write_bytes(text.encode())
        (self.folder / name).chmod(0o755)
        return f"./{name}"

    def close(self):
        for process in self.started:
            if process.poll() is None:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
            with process:
                pass


def tracer_fixture(*names):
    """A fixture that gives a Tracer for each of those setups, or for all of SETUPS."""

    @pytest.fixture(params=names or list(SETUPS))
    def fixture(request, installed, open_dir):
        setup = (SETUPS | OTHER_SETUPS)[request.param]
        with contextlib.closing(Tracer(setup, installed, open_dir)) as tracer:
            yield tracer

    return fixture
