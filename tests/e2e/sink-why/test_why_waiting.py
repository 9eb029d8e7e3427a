"""why --time-limit: what a hung run waits for, and who holds it."""

import os
import sys

import pytest
from harness import needs_root, needs_tool
from recordings import event
from reports import Run, live, write

CLIENT = """import os, socket, sys
is_unix = sys.argv[1] == "unix"
server = socket.socket(socket.AF_UNIX if is_unix else socket.AF_INET)
server.bind("server" if is_unix else ("127.0.0.1", 0))
server.listen()
if os.fork() == 0:
    connection, _ = server.accept()
    connection.set_inheritable(True)
    os.execlp("sleep", "sleep", "99")
client = socket.socket(server.family)
client.settimeout(99)
client.connect(server.getsockname())
client.recv(1)
"""
RECORD_LOCK = """import fcntl, os
file = open("lock", "w")
fcntl.lockf(file, fcntl.LOCK_EX)
if os.fork() == 0:
    fcntl.lockf(file, fcntl.LOCK_EX)
os.wait()
"""


def expect_wait(folder, script, expected, *flags):
    """On a loaded machine a short limit may come before the hang, so it tries longer ones."""
    write(folder, {"client.py": CLIENT, "lock.py": RECORD_LOCK})
    (folder / "python").symlink_to(os.path.realpath(sys.executable))
    reader, writer = os.pipe()
    with os.fdopen(reader) as stdin, os.fdopen(writer, "w"):
        for limit in ("300ms", "2s", "15s"):
            args = [*flags, "--time-limit", limit, "--", "sh", "-c", script]
            failures = live(folder, "why", *args, status=124, stdin=stdin)["failures"]
            cause = failures[0]["cause"] if failures else {}
            wait = cause.get("waiting", {})
            found = (cause.get("program"), wait.get("on"), wait.get("holder", {}).get("program"))
            if found == expected:
                return wait
    raise AssertionError(failures)


@needs_tool("flock")
@pytest.mark.parametrize(
    "script, expected, path",
    [
        ("flock lock flock lock true", ("flock", "lock", "flock"), "/lock"),
        ("./python lock.py", ("python", "lock", "python"), "/lock"),
        ("x=$(sleep 99 &)", ("sh", "pipe", "sleep"), "]"),
        ("yes | sleep 99", ("yes", "pipe", "sleep"), "]"),
        ("mkfifo fifo; cat fifo", ("cat", "pipe", None), "/fifo"),
        ("cat | sort", ("cat", "input", None), "]"),
        ("./python client.py tcp", ("python", "socket", "sleep"), ""),
        ("rm -f server; ./python client.py unix", ("python", "socket", "sleep"), "server"),
        ("sleep 99; true", ("sleep", "sleep", None), ""),
        ("while :; do :; done | cat", ("sh", "cpu", None), ""),
    ],
)
def test_what_a_run_hangs_on(tmp_path, script, expected, path):
    assert expect_wait(tmp_path, script, expected).get("path", "").endswith(path)


@needs_root
def test_under_ebpf(tmp_path):
    expect_wait(tmp_path, "sleep 99 | cat", ("cat", "pipe", "sleep"), "--backend", "ebpf")


def test_a_deadlock_is_named_even_if_the_command_then_exits_with_0():
    run = Run()
    parent = run.start(0, "runner")
    child = run.start(parent, "yes")
    run.add(event, "waiting", pid=parent, by=2, on="child", holder=child)
    run.add(event, "waiting", pid=child, by=4, on="pipe", path="pipe:[7]", holder=parent)
    run.exit(child, signal=15)
    run.exit(parent)
    assert run.text("why").splitlines()[:3] == [
        "At the time limit, #4 yes was waiting on a pipe whose other end is held by #2 runner."
        " It had started 2.00 ms before.",
        "  In turn, #2 runner was waiting for a child, #4 yes.",
        "  They were waiting for each other.",
    ]
    assert run.answer("why")["tolerated"] == []
