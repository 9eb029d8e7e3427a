"""A busy process logs its own opens. Neither its behaviour nor its events show that."""

import os
import resource
import signal
import subprocess
import sys
from hashlib import sha256
from pathlib import Path

import pytest
from harness import events, wait_until
from tracing import tracer_fixture

tracer = tracer_fixture("ptrace-user")
any_tracer = tracer_fixture("ptrace-user", "ptrace-root", "ptrace-for-user")
FILES = ["--files"]
OFF = [*FILES, "--fast-opens", "off"]
PYTHON = [os.path.realpath(sys.executable), "-IS", "-c"]


def missed(trace, series, pid=None):
    """The numbers of that series of tests/programs/fast_opens.c, in the order of their events."""
    found = (e for e in events(trace.records, "file") if pid in (None, e["pid"]))
    parts = (e["path"].partition(f"/absent/{series}/") for e in found)
    return [int(number) for _, _, number in parts if number]


def upto(count):
    return list(range(count))


@pytest.mark.parametrize("options", [FILES, ["--hashes"]])
def test_opens_do_not_stop_and_are_all_reported(any_tracer, options):
    trace = any_tracer.run_case("many-opens", 2000, options=options)
    assert missed(trace, "m") == upto(2000)
    assert trace.notes("stops")[0] < 200 and trace.warnings == []
    assert 24 < trace.exits[-1]["usage"]["stops"] < 400


def limit_address_space():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 46, 1 << 46))


@pytest.mark.parametrize(("options", "preexec_fn"), [(OFF, None), (FILES, limit_address_space)])
def test_stands_aside(tracer, options, preexec_fn):
    trace = tracer.run_case("many-opens", 200, options=options, preexec_fn=preexec_fn)
    assert missed(trace, "m") == upto(200) and trace.notes("stops")[0] >= 200


REWRITES = """if True:
    import os, sys
    for number in range(30):
        open(sys.executable).close()
    assert "memfd:tracewire" in open("/proc/self/maps").read()
    out = os.open("new", os.O_WRONLY | os.O_CREAT)
    for number in range(10):
        os.pwrite(out, b"%d" % number, 0)
        open("new").close()
        os.utime("new", (number, number))
    open("/etc/passwd").close()"""


def test_a_logged_read_has_the_hash_of_what_it_saw(tracer):
    trace = tracer.run([*PYTHON, REWRITES], ["--hashes"])
    reads = [e for e in events(trace.records, "file") if e["op"] == "read"]
    found = [e["sha256"] for e in reads if e["path"].endswith("/new")]
    assert found == [sha256(b"%d" % number).hexdigest() for number in range(10)]
    assert reads[-1]["sha256"] == sha256(Path("/etc/passwd").read_bytes()).hexdigest()


VARIED = """if True:
    import contextlib, ctypes, os, shutil, sys
    def attempt(name, flags=os.O_RDONLY, folder=None):
        try:
            os.close(os.open(name, flags, dir_fd=folder))
        except OSError as error:
            print(error.errno)
    os.makedirs("top/inner")
    os.chdir("top")
    top, inner = os.getcwd(), os.open("inner", os.O_PATH)
    for name in "file", "inner/file", "locked":
        open(name, "w").close()
    os.chmod("locked", 0)
    os.symlink("inner/file", "link")
    os.symlink("loop", "loop")
    for number in range(30):
        attempt(f"warm{number}")
    for number in range(30):
        attempt(f"warm{number}", folder=inner)
    names = ["file", "link", "loop", "locked", "inner", "file/", "file/x", "none", "", ".."]
    names += ["x" * 300]
    names += [f"{top}/link", "/dev/null", "./" * 2040 + "file", "./" * 2050, "\\udcff"]
    for folder in None, inner, os.dup2(inner, 200), 99:
        for name in names:
            for flags in os.O_RDONLY, os.O_PATH | os.O_NOFOLLOW, os.O_DIRECTORY:
                attempt(name, flags, folder)
    print(ctypes.CDLL(None).open(ctypes.c_void_p(8), 0))
    held = [os.open("file", os.O_RDONLY) for _ in range(150)]
    attempt("inner/../link")
    os.closerange(held[0], held[-1] + 1)
    os.chdir("inner")
    attempt("moved")
    shutil.rmtree(top)
    attempt("removed")
    assert ("memfd:tracewire" in open("/proc/self/maps").read()) == (sys.argv[1] == "on")"""


def test_events_and_results_are_those_of_the_exact_way(tracer):
    def record(fast):
        trace = tracer.run([*PYTHON, VARIED, fast], ["--probes", "--fast-opens", fast])
        found = (e for e in events(trace.records, "file") if "/top" in str(e["path"]))
        varying = ("id", "time_ns", "pid", "mtime_ns")
        return trace.stdout, [e | {key: key in e for key in varying} for e in found]

    fast = record("on")
    assert fast == record("off")
    assert {"read", "missing", "denied", "probe"} <= {e["op"] for e in fast[1]}


def test_signals_at_any_instruction(tracer):
    trace = tracer.run_case("opens-under-signals", 500, options=FILES)
    assert missed(trace, "m") == upto(*trace.notes("opens"))
    assert missed(trace, "h") == upto(500) and trace.warnings == []


def test_signal_interrupts_or_restarts_an_open_that_waits(tracer):
    trace = tracer.run_case("blocked-open", options=FILES)
    found = [e["op"] for e in events(trace.records, "file") if e["path"].endswith("/fifo")]
    assert found == ["write", "read", "write"]


def test_children_and_threads(tracer):
    trace = tracer.run_case("opens-in-relatives", options=FILES)
    pids = dict.fromkeys("pmt", trace.execs[0]["pid"])
    pids |= {"f": trace.notes("forked")[0], "v": trace.notes("vforked")[0]}
    for series, pid in pids.items():
        assert missed(trace, series, pid) == upto(300)


def test_nothing_is_lost_in_a_kill(tracer):
    trace = tracer.run_case("killed-while-opening", 20, options=FILES)
    records, children = trace.records, trace.notes("child")
    ends = {r["pid"]: place for place, r in enumerate(records) if r.get("update") == "exit"}
    assert all(ends[r["pid"]] > place for place, r in enumerate(records) if r.get("op"))
    assert len(children) == 20
    found = [e["pid"] for e in events(records, "file") if "/absent/m/" in e["path"]]
    for pid, opens in zip(children, trace.notes("opens"), strict=True):
        assert found.count(pid) in (opens, opens + 1)


@pytest.mark.parametrize("how", ["unmap-log", "unmap-code", "protect"])
def test_program_that_takes_the_log_away(tracer, how):
    trace = tracer.run_case("upset-log", how, options=FILES)
    assert (missed(trace, "w"), missed(trace, "m"), trace.warnings) == (upto(30), upto(300), [])


@pytest.mark.parametrize("byte", ["0", "0x55", "0xff"])
def test_program_that_overwrites_the_log(tracer, byte):
    trace = tracer.run_case("upset-log", byte, options=FILES)
    assert missed(trace, "m") == upto(300)
    assert [e["hidden_by"] for e in events(trace.records, "warning")] == ["overwritten"]


def test_own_filter_sees_no_call_of_the_stub(tracer):
    trace = tracer.run_case("upset-log", "filter", *tracer.case("many-opens", 100), options=FILES)
    assert missed(trace, "m") == upto(300) + upto(100)


def test_events_of_a_sleeping_process_arrive(tracer):
    code = "for n in range(50):\n try: open(f'absent/m/{n}')\n except OSError: pass\ninput()"
    trace = tracer.start([*PYTHON, code], FILES, stdin=subprocess.PIPE)
    wait_until(lambda: missed(trace, "m") == upto(50))
    os.kill(trace.execs[0]["pid"], signal.SIGTERM)
    trace.finish(-signal.SIGTERM)


@pytest.mark.parametrize("options", [FILES, OFF])
def test_open_comes_after_the_change_that_it_saw(tracer, options):
    trace = tracer.run_case("awaited-changes", 60, options=options)
    found = events(trace.records, "file")
    for number in range(60):
        folder = f"{tracer.folder}/new{number}"
        ops = [e["op"] for e in found if folder == e.get("to") or f"{folder}/f" == e["path"]]
        assert ops.index("rename") < ops.index("read") < ops.index("remove"), ops
        assert "missing" in ops[ops.index("remove") :], ops
