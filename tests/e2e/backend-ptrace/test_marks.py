"""Whatever the ptrace backend cannot see leaves a mark, so that no gate passes on it."""

import os
import subprocess
import sys

import pytest
from harness import events, needs_root, needs_tool
from tracing import tracer_fixture

tracer = tracer_fixture("ptrace-user")
root_tracer = tracer_fixture("ptrace-root")
PYTHON = [os.path.realpath(sys.executable), "-IS", "-c"]

PRELUDE = """if True:
    import ctypes, os, socket
    server = socket.create_server(("127.0.0.1", 0))
    datagrams = socket.socket(type=socket.SOCK_DGRAM)
    address = server.getsockname()
"""
NOT_DUMPABLE = "    ctypes.CDLL(None).prctl(4, 0, 0, 0, 0)\n"
USES = {
    "connect": "socket.socket().connect(address)",
    "bind": "datagrams.bind(address)",
    "sendto": "datagrams.sendto(b'x', address)",
    "sendmsg": "datagrams.sendmsg([b'x'], [], 0, address)",
}


def causes(trace):
    return [e["hidden_by"] for e in events(trace.records, "warning") if "hidden_by" in e]


@pytest.mark.parametrize("use", USES)
def test_address_that_cannot_be_read(tracer, use):
    trace = tracer.run([*PYTHON, f"{PRELUDE}{NOT_DUMPABLE}    {USES[use]}"], ["--network"])
    assert causes(trace) == ["unreadable"]


@needs_root
@needs_tool("setpriv")
def test_another_user_under_root_without_the_capability(root_tracer):
    code = f"{PRELUDE}    os.setuid(65534); {USES['connect']}; open('/dev/null', 'w')"
    around = ["setpriv", "--inh-caps=-all", "--bounding-set=-sys_ptrace"]
    trace = root_tracer.run([*PYTHON, code], ["--files", "--network"], around=around)
    assert "unreadable" in causes(trace)
    assert "$error" in events(trace.records, "file")[-1]["path"]


def test_bad_address_hides_nothing(tracer):
    code = f"{PRELUDE}    ctypes.CDLL(None).connect(datagrams.fileno(), ctypes.c_void_p(8), 16)"
    assert causes(tracer.run([*PYTHON, code], ["--network"])) == []


def test_process_that_is_left_running(tracer):
    command = ["sh", "-c", "exec 3<&0; cat <&3 >&- 2>&- &"]
    trace = tracer.start(command, ["--until", "root-exit"], stdin=subprocess.PIPE)
    trace.process.wait(60)
    assert causes(trace.finish()) == ["detach"]
