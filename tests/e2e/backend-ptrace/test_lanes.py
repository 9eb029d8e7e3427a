"""Busy processes move to other threads of the tracer, and neither they nor the trace show it."""

import contextlib
import os
import random
import resource
import signal
import time

import pytest
from harness import events, wait_until
from remote import Remote
from tracing import children_of, state_of, tracer_fixture

pytestmark = [
    pytest.mark.threads,
    pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two processors"),
]
tracer = tracer_fixture("ptrace-user")
FILES = ["--files"]


def start_moved(tracer, *command):
    trace = tracer.start(tracer.case("busy", 1, "plain", *command), FILES)
    return trace, await_moved(trace)


def await_moved(trace):
    (pid,) = wait_until(lambda: trace.notes("moved") + trace.notes("stayed"))
    assert trace.notes("stayed") == []
    return pid


def await_exec(trace, name):
    wait_until(lambda: any(e["argv"][0] == name and e["result"] == 0 for e in trace.execs))


def missing_by(trace, pid):
    found = events(trace.records, "file")
    return [e["path"] for e in found if e["pid"] == pid and "/absent/" in e["path"]]


def test_every_open_is_made_and_reported_once(tracer):
    trace = tracer.run_case("busy", 3, "plain", "sh", "-c", "/bin/true; exit 3", options=FILES)
    trace.assert_consistent()
    moved = trace.notes("moved")
    assert len(moved) == 3 and trace.notes("status") == [3 << 8] * 3, trace.stderr
    reported = [missing_by(trace, pid) for pid in moved]
    assert sorted(map(len, reported)) == sorted(trace.notes("opens"))
    for pid, paths in zip(moved, reported, strict=True):
        assert paths == [f"{tracer.folder}/absent/{pid}/{i}" for i in range(len(paths))]
    assert [e["argv"] for e in trace.execs].count(["/bin/true"]) == 3
    assert trace.warnings == []


def test_a_child_ends_before_its_parent_goes_on(tracer):
    script = 'for i in $(seq 20); do "$@"; done'
    trace = tracer.run(["sh", "-c", script, "sh", *tracer.case("busy", 2, "plain", "true")], FILES)
    trace.assert_consistent()
    parents = {e["pid"]: e["ppid"] for e in events(trace.records, "new-child")}
    ends = {u["pid"]: place for place, u in enumerate(trace.exits)}
    assert len(trace.notes("moved")) == 40
    assert all(ends[child] < ends[parent] for child, parent in parents.items())


@pytest.mark.parametrize("how", ["filtered", "undumpable", "threaded", "orphaned"])
def test_process_that_a_move_could_harm_stays(tracer, how):
    trace = tracer.run_case("busy", 1, how, "true", options=FILES)
    assert (len(trace.notes("stayed")), trace.notes("moved")) == (1, [])


def test_nothing_moves_without_files(tracer):
    trace = tracer.run_case("busy", 2, "plain", "true")
    assert (len(trace.notes("stayed")), trace.notes("moved")) == (2, [])


def test_threads_are_limited_by_the_descriptors(tracer):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))

    command = tracer.case("busy", 4, "plain", "sleep", "600")
    trace = tracer.start(command, FILES, preexec_fn=limit)
    wait_until(lambda: len(trace.notes("moved") + trace.notes("stayed")) == 4)
    assert len(trace.notes("moved")) == 2


def test_file_that_appears_while_another_thread_looks_for_it(tracer):
    trace = tracer.run_case("awaited-elsewhere", 300, options=FILES)
    (pid,) = trace.notes("moved")
    found = [e for e in events(trace.records, "file") if e["pid"] == pid and e["op"] == "read"]
    read = [os.path.basename(e["path"]) for e in found if "real" in e and "/n" in e["path"]]
    assert read == [f"n{i}" for i in range(300, 0, -1)]


def test_job_control(tracer):
    trace, pid = start_moved(tracer, "sh", "-c", "kill -STOP $$; exit 4")
    wait_until(lambda: trace.notes("stopped") == [pid])
    os.kill(pid, signal.SIGCONT)
    assert trace.finish().notes("status") == [4 << 8]


def test_process_that_outlives_the_command_is_waited_for(tracer):
    trace, _ = start_moved(tracer, "sh", "-c", "(sleep 0.3; exec /bin/true late) &")
    trace.finish().assert_consistent()
    assert trace.execs[-1]["argv"] == ["/bin/true", "late"]


def test_survivor_is_detached_when_the_trace_is_ended(tracer):
    trace, pid = start_moved(tracer, "sh", "-c", "trap '' TERM; exec sleep 600 <&- >&- 2>&-")
    await_exec(trace, "sleep")
    trace.process.terminate()
    trace.finish(-signal.SIGTERM)
    try:
        wait_until(lambda: state_of(pid) == "S", "sleep after the detach")
        assert trace.warnings[-1].startswith("left running") and str(pid) in trace.warnings[-1]
    finally:
        os.kill(pid, signal.SIGKILL)


def test_process_dies_with_tracewire(tracer):
    trace, pid = start_moved(tracer, "sleep", "600")
    trace.process.kill()
    wait_until(lambda: not state_of(pid))


def test_leak_check(tracer):
    trace, _ = start_moved(tracer, tracer.program("leak-checked"), "exec")
    assert trace.finish().execs[-1]["argv"] == ["checked"]
    trace.assert_consistent()


@pytest.mark.parametrize("stop", ["sysenter", "sysexit"])
@pytest.mark.parametrize(("kind", "answer"), [("resume", "resumed"), ("detach", "detached")])
def test_requests_reach_a_held_process(tracer, stop, kind, answer):
    options = {"files": True, "seccomp": "on", "break": [f"{stop}:in-filename:true"]}
    remote = Remote(tracer, tracer.case("busy", 1, "plain", "/bin/true"), **options)
    pid = await_moved(remote.trace)
    assert remote.hit()["pid"] == pid
    assert remote.ask(kind, pid=pid, force=True)["update"] == answer
    # Once detached, it cannot open its libraries.
    assert remote.trace.finish().notes("status") == [0 if kind == "resume" else 127 << 8]


def test_signals_at_random_moments(tracer):
    script = 'while [ ! -e enough ]; do "$@"; done'
    command = ["sh", "-c", script, "sh", *tracer.case("busy", 3, "plain", "true")]
    trace = tracer.start(command, FILES)
    root = wait_until(lambda: trace.execs)[0]["pid"]
    moments = random.Random(1)
    for _ in range(400):
        time.sleep(moments.random() * 0.004)
        with contextlib.suppress(ProcessLookupError, FileNotFoundError):
            workers = [worker for parent in children_of(root) for worker in children_of(parent)]
            for worker in moments.sample(workers, min(len(workers), 1)):
                os.kill(worker, moments.choice([signal.SIGKILL, *[signal.SIGSTOP] * 9]))
                os.kill(worker, signal.SIGCONT)
    (tracer.folder / "enough").touch()
    trace.finish().assert_consistent()
    assert trace.notes("moved") and set(trace.notes("status")) == {0, signal.SIGKILL}
    killed = [update for update in trace.exits if update.get("signal") == signal.SIGKILL]
    assert (len(killed), trace.warnings) == (trace.notes("status").count(signal.SIGKILL), [])
