"""One list of calls, failing ones included, gives the right events, alike under both backends."""

import contextlib
import os
import sys

from harness import events
from tracing import SETUPS, Tracer

PYTHON = os.path.realpath(sys.executable)

# Each row runs in a new folder, which has these. Root has given up overriding permissions.
PRELUDE = """if True:
    import ctypes, sys
    from os import *
    libc = ctypes.CDLL(None)
    def furnish():
        for name in "d", "locked", "shut":
            mkdir(name)
        for name in "a", "b", "secret", "d/inner", "locked/kept", "shut/unseen":
            close(open(name, O_WRONLY | O_CREAT))
            utime(name, (1, 1))
        for name, target in ("to-a", "a"), ("to-locked", "locked"), ("dangling", "nowhere"):
            symlink(target, name)
        for name, mode in ("secret", 0), ("locked", 0o555), ("shut", 0):
            chmod(name, mode)
        path.exists("new")  # which puts the name in the kernel's cache, where eBPF looks
    top = getcwd()
    for number, call in enumerate(sys.argv[1:]):
        mkdir(f"{top}/{number}")
        chdir(f"{top}/{number}")
        furnish()
        path.exists(f"/begin-row/{number}")
        try:
            eval(call)
        except OSError:
            pass
        path.exists(f"/end-row/{number}")
"""
NO_OVERRIDE = ["setpriv", "--inh-caps=-all", "--bounding-set=-dac_override,-dac_read_search"]

CALLS = {
    'open("a", O_RDONLY)': ["read a"],
    'open("a", O_RDWR)': ["read a", "write a"],
    'open("to-a", O_WRONLY | O_TRUNC)': ["write to-a =a"],
    'open("no", O_RDONLY)': ["missing no"],
    'open("no", O_RDWR)': ["missing no writing"],
    'open("no/x", O_RDONLY | O_CREAT)': ["missing no/x writing"],
    'path.exists("no") or open("no", O_WRONLY)': ["missing no", "missing no writing"],
    'open("secret", O_RDONLY)': ["denied secret -13"],
    'open("secret", O_WRONLY)': ["denied secret writing -13"],
    'open("locked/x", O_WRONLY | O_CREAT)': ["denied locked/x writing -13"],
    'open("to-locked/x", O_WRONLY | O_CREAT)': ["denied to-locked/x =locked/x writing -13"],
    'open("locked", O_WRONLY | O_TMPFILE)': ["denied locked writing -13"],
    'open("shut/unseen", O_RDONLY)': ["denied shut/unseen -13"],
    'open("a", O_WRONLY | O_CREAT | O_EXCL)': [],
    'open("d", O_WRONLY)': [],
    'open("a/x", O_RDONLY)': ["missing a/x"],
    'open("a/x/", O_RDONLY)': ["missing a/x"],
    'open("a/", O_RDONLY)': [],
    'open("a/.", O_RDONLY)': [],
    'open("no/..", O_RDONLY)': [],
    'open("a", O_RDONLY | O_DIRECTORY)': [],
    'open("to-a/", O_RDONLY)': [],
    'listdir("shut")': ["denied shut -13"],
    'listdir("d")': ["probe d", "list d"],
    'stat("a/")': [],
    'lstat("to-a/")': [],
    'stat("shut/unseen")': ["denied shut/unseen -13"],
    'access("secret", R_OK)': ["denied secret -13"],
    'readlink("to-a")': ["probe to-a"],
    'readlink("a")': ["probe a"],
    'readlink("no")': ["missing no"],
    'truncate("secret", 0)': ["denied secret writing -13"],
    'truncate("no", 0)': ["missing no writing"],
    'utime("a")': ["touch a"],
    'utime("to-a", (5, 5))': ["touch to-a =a"],
    'utime("dangling", follow_symlinks=False)': ["touch dangling"],
    'utime("inner", dir_fd=open("d", O_PATH))': ["probe d", "touch d/inner"],
    'utime(open("a", O_RDONLY))': ["read a", "touch a"],
    'utime("no")': ["missing no writing"],
    'libc.utimes(b"a", None)': ["touch a"],
    'mkdir("new")': ["write new"],
    'mkdir("d")': ["exists d"],
    'mkdir("locked/x")': ["denied locked/x writing -13"],
    'mkdir("no/x")': ["missing no/x writing"],
    'unlink("no")': ["missing no writing"],
    'unlink("locked/kept")': ["denied locked/kept writing -13"],
    'rmdir("a")': [],
    'rmdir("d")': [],
    'rename("a", "b")': ["rename a b"],
    'rename("no", "b")': ["missing no writing"],
    'rename("a", "no/x")': ["missing no/x writing"],
    'rename("a", "b/x")': ["missing b/x writing"],
    'rename("d", "a")': [],
    'rename("a", "locked/x")': ["denied a writing -13", "denied locked/x writing -13"],
    'link("a", "new")': ["link a new"],
    'link("no", "new")': ["missing no"],
    'link("a", "b/x")': ["missing b/x writing"],
    'link("a", "locked/x")': ["denied locked/x writing -13"],
    'link("d", "new")': ["denied new writing -1"],
    'symlink("a", "b/x")': ["missing b/x writing"],
    'symlink("a", "locked/x")': ["denied locked/x writing -13"],
    'execv("secret", ["a"])': ["denied secret -13"],
    'execv("a/x", ["a"])': ["missing a/x"],
    'execv("a/", ["a"])': [],
}


def rows_of(tracer):
    """The file events of each row, with paths relative to its folder."""
    command = [*NO_OVERRIDE, PYTHON, "-ISc", PRELUDE, *CALLS]
    trace = tracer.run(command, ["--probes"])
    assert trace.warnings == []
    rows, row = [], None
    for event in events(trace.records, "file"):
        if str(event["path"]).startswith("/begin-row/"):
            rows.append(row := [])
        elif str(event["path"]).startswith("/end-row/"):
            row = None
        elif row is not None:
            folder = f"{tracer.folder}/{len(rows) - 1}/"
            row.append({key: comparable(key, event[key], folder) for key in event})
    return dict(zip(CALLS, rows, strict=True))


def comparable(key, value, folder):
    if key in ("id", "by", "pid", "time_ns") or (isinstance(value, int) and value > 10**18):
        return "varies"
    return value.removeprefix(folder) if isinstance(value, str) else value


def describe(event):
    words = [event["op"], event["path"], event.get("to"), "real" in event and f"={event['real']}"]
    words += [event.get("writing") and "writing", event.get("result")]
    return " ".join(str(word) for word in words if word)


def test_backends_give_the_same_right_events(installed, open_dir):
    found = []
    for name in "ptrace-root", "ebpf-root":
        (open_dir / name).mkdir()
        with contextlib.closing(Tracer(SETUPS[name], installed, open_dir / name)) as tracer:
            found.append(rows_of(tracer))
    for rows in reversed(found):
        assert {call: list(map(describe, row)) for call, row in rows.items()} == CALLS
    assert found[0] == found[1]
