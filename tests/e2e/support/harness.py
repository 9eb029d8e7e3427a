"""Runs the built tracewire as a user would. TRACEWIRE_BUILD names the build folder."""

import json
import os
import resource
import shutil
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("TRACEWIRE_BUILD", ROOT / "build")).resolve()
TRACEWIRE = BUILD / "cli" / "tracewire"
TEST_PLUGINS = BUILD / "tests" / "plugins"
SHARED = ROOT.parent / "shared"
CORPORA = ROOT / "corpora"

# Commands get this and nothing of the caller's, so that no secret reaches a test's output.
ENV = {"PATH": "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin", "LC_ALL": "C.UTF-8"}
ENV |= {name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")}

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


def needs_tool(name):
    missing = shutil.which(name, path=ENV["PATH"]) is None
    return pytest.mark.skipif(missing, reason=f"needs {name}")


def tracewire(*args, status=0, env=None, program=TRACEWIRE, **options):
    """Runs tracewire and checks its exit status, unless that is None. Output is bytes."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    options.setdefault("stdout", subprocess.PIPE)
    options.setdefault("stderr", subprocess.PIPE)
    options.setdefault("timeout", 120)
    done = subprocess.run([program, *args], env=ENV | (env or {}), **options)
    if status is not None:
        assert done.returncode == status, done.stderr
    return done


def small_machine():
    """A preexec_fn: 96 MiB of memory and five seconds of CPU. Sanitizers cannot run so."""
    # RLIMIT_AS would also count the 64 MiB that malloc reserves for a thread, and may never use.
    resource.setrlimit(resource.RLIMIT_DATA, (96 << 20, 96 << 20))
    resource.setrlimit(resource.RLIMIT_CPU, (5, 5))


def wait_until(condition, explain="a condition"):
    """Returns the condition's first true value. `explain` is what it is, or says why it failed."""
    deadline = time.monotonic() + 240
    while not (value := condition()):
        assert time.monotonic() < deadline, explain() if callable(explain) else f"no {explain}"
        time.sleep(0.01)
    return value


def parse_records(data):
    return [json.loads(line) for line in data.splitlines()]


def record(folder, *args, **options):
    """The records of `tracewire json -o FILE ARGS...`."""
    path = Path(folder) / "recording.jsonl"
    tracewire("json", "-o", path, *args, **options)
    return parse_records(path.read_bytes())


def of_type(records, record_type):
    return [r for r in records if r["type"] == record_type]


def events(records, kind):
    return [r for r in of_type(records, "event") if r["kind"] == kind]


def updates(records, update):
    return [r for r in of_type(records, "state") if r["update"] == update]
