"""Breakpoints from the command line, with real gdb, and requests from a sink."""

import os
import shlex
import signal

import pytest
from harness import events, needs_tool, tracewire, updates, wait_until
from remote import Remote
from tracing import IS_ROOT, state_of, tracer_fixture

tracer = tracer_fixture("ptrace-user")
# Under Yama, only root's gdb may attach to a process that it did not start.
gdb_tracer = tracer_fixture("ptrace-root" if IS_ROOT else "ptrace-user")

GDB = "gdb -nx -batch -iex 'set debuginfod enabled off' -p {{PID}}"
PIPELINE = ["sh", "-c", "echo hello | /usr/bin/tr a-z A-Z | cat > out"]


def on_hit(spec, command):
    return ["--break", spec, "--on-hit", command]


@needs_tool("gdb")
@pytest.mark.parametrize(("stop", "program"), [("sysexit", "/tr"), ("sysenter", "sh")])
def test_one_continue_in_gdb_finishes_the_pipeline(gdb_tracer, stop, program):
    gdb = GDB + " -ex 'shell readlink /proc/{{PID}}/exe > exe' -ex continue"
    trace = gdb_tracer.run(PIPELINE, on_hit(f"{stop}:in-filename:/tr", gdb))
    assert b"exited normally" in trace.stdout
    assert b"SIGSTOP" not in trace.stdout
    assert (trace.folder / "exe").read_text().endswith(f"{program}\n")
    assert (trace.folder / "out").read_text() == "HELLO\n"
    (hit,) = updates(trace.records, "breakpoint-hit")
    assert (hit["breakpoint"], hit["stop"], hit["filename"]) == (1, stop, "/usr/bin/tr")
    assert [(u["pid"], u["stopped"]) for u in updates(trace.records, "detached")] == [
        (hit["pid"], True)
    ]


@needs_tool("gdb")
def test_one_continue_runs_a_program_with_threads(gdb_tracer):
    options = on_hit("sysexit:argv-regex:use-threads", GDB + " -ex continue")
    trace = gdb_tracer.run_case("use-threads", options=options)
    assert b"exited normally" in trace.stdout
    assert b"joined" in trace.stdout


@needs_tool("gdb")
def test_process_runs_on_when_gdb_just_quits(gdb_tracer):
    trace = gdb_tracer.run(PIPELINE, on_hit("sysexit:in-filename:/tr", GDB))
    assert (trace.folder / "out").read_text() == "HELLO\n"


@needs_tool("gdb")
@pytest.mark.parametrize("orphaned", [False, True])
@pytest.mark.parametrize("last", ["continue", "detach"])
def test_process_keeps_its_signal_mask_under_gdb(gdb_tracer, last, orphaned):
    command = ["sh", "-c", "grep -E 'SigBlk|Pnd' /proc/self/status > out"]
    options = on_hit("sysexit:in-filename:grep", f"{GDB} -ex {last}")
    trace = gdb_tracer.run(command, options, start_new_session=orphaned)
    assert (b"exited normally" in trace.stdout) == (last == "continue")
    assert (trace.folder / "out").read_text().split()[1::2] == ["0" * 16] * 3


def test_hits_take_turns_and_stay_able_to_exec(tracer):
    hook = "mkdir turn && grep State /proc/{{PID}}/status && rmdir turn"
    command = ["sh", "-c", "for i in 1 2 3; do env /bin/echo ran >&2 & done; wait"]
    trace = tracer.run(command, on_hit("sysexit:argv-regex:^env .*ran$", hook))
    assert trace.stdout == b"State:\tT (stopped)\n" * 3
    assert trace.stderr.splitlines().count(b"ran") == len(trace.warnings) == 3


def test_detached_command_still_gives_its_status(tracer):
    options = on_hit("sysexit:exact-filename:/bin/sh", "exit 3")
    trace = tracer.run(["/bin/sh", "-c", "exit 9"], options, status=9)
    assert trace.warnings[1:] == ["the on-hit command exited with status 3"]
    assert events(trace.records, "warning")[0]["hidden_by"] == "detach"


def test_on_hit_command_gets_ordinary_signals(tracer):
    hook = "exec grep '^Sig[BI]' /proc/self/status"
    trace = tracer.run(["true"], on_hit("sysexit:in-filename:true", hook))
    blocked, ignored = (int(word, 16) for word in trace.stdout.split()[1::2])
    assert (blocked, ignored & 0x7FFFFFFF) == (0, 0)


def test_signal_mask_is_restored_if_no_debugger_came(tracer):
    trace = tracer.run(
        ["grep", "SigBlk", "/proc/self/status"], on_hit("sysexit:in-filename:grep", ":")
    )
    assert int(trace.stdout.split()[1], 16) == 0


def test_failed_exec_is_no_sysexit_hit(tracer):
    command = ["env", "PATH=/no:/bin", "true"]
    trace = tracer.run(command, on_hit("sysexit:in-filename:/true", ":"))
    assert [u["filename"] for u in updates(trace.records, "breakpoint-hit")] == ["/bin/true"]


def test_without_on_hit_it_says_how_to_go_on(tracer):
    trace = tracer.start(PIPELINE, ["--break", "sysexit:in-filename:/tr"])
    (warning,) = wait_until(lambda: trace.warnings[1:])
    pid = trace.exec_named("/usr/bin/tr")["pid"]
    assert f"gdb -p {pid}" in warning
    assert state_of(pid) == "T"
    os.kill(pid, signal.SIGCONT)
    assert (trace.finish().folder / "out").read_text() == "HELLO\n"


@pytest.mark.parametrize("hook", [[], ["--on-hit", "exec sleep 600"]])
@pytest.mark.parametrize("command", [["/bin/true"], ["sh", "-c", "/bin/true & /bin/true & wait"]])
def test_termination_leaves_nothing_stopped(tracer, hook, command):
    trace = tracer.start(command, ["--break", "sysexit:in-filename:/true", *hook])
    trace.await_updates("detached")
    trace.process.terminate()
    trace.finish(-signal.SIGTERM)
    for hit in updates(trace.records, "breakpoint-hit"):
        wait_until(lambda hit=hit: state_of(hit["pid"]) is None)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--break", "cc1"], b"sysenter: or sysexit:"),
        (["--break", "sysexit:name:cc1"], b"in-filename:"),
        (["--break", "sysexit:in-filename:"], b"empty"),
        (["--break", "sysexit:argv-regex:("], b"regular expression"),
        (["--on-hit", "gdb"], b"--break"),
    ],
)
def test_bad_options(options, cause):
    assert cause in tracewire("log", *options, "--", "true", status=125).stderr


@pytest.mark.parametrize("stop", ["sysenter", "sysexit"])
def test_add_hit_and_resume(tracer, stop):
    remote = Remote(tracer, ["sh"])
    added = remote.ask("set-breakpoint", spec=f"{stop}:in-filename:echo")
    assert (added["update"], added["breakpoint"], added["enabled"]) == ("breakpoint-set", 1, True)
    remote.type("/bin/echo one")
    pid = remote.hit()["pid"]
    assert state_of(pid) == "t"
    assert len(remote.trace.execs) == (2 if stop == "sysexit" else 1)
    assert remote.ask("resume", pid=pid)["update"] == "resumed"
    assert remote.trace.finish().stdout == b"one\n"
    remote.trace.assert_consistent()


def test_change_disable_and_remove(tracer):
    remote = Remote(tracer, ["sh"], **{"break": ["sysexit:in-filename:echo"] * 2})
    assert [u["breakpoint"] for u in remote.trace.await_updates("breakpoint-set", 2)] == [1, 2]
    remote.ask("set-breakpoint", breakpoint=1, spec="sysexit:argv-regex:two$")
    assert remote.ask("set-breakpoint", breakpoint=2, enabled=False)["enabled"] is False
    assert remote.ask("set-breakpoint", breakpoint=1, spec="?")["update"] == "set-breakpoint-error"
    remote.type("/bin/echo one; /bin/echo two; /bin/echo two")
    hit = remote.hit()
    assert (hit["breakpoint"], hit["ids"]) == (1, [remote.trace.execs[2]["id"]])
    assert remote.ask("remove-breakpoint", breakpoint=1)["update"] == "breakpoint-removed"
    remote.ask("resume", pid=hit["pid"])
    assert remote.trace.finish().stdout == b"one\ntwo\ntwo\n"


def test_bad_requests_are_answered(tracer):
    remote = Remote(tracer, ["sh"])
    stranger = remote.trace.process.pid
    for kind, fields in [
        ("resume", {"pid": stranger}),
        ("detach", {"pid": stranger}),
        ("terminate", {"pid": stranger}),
        ("terminate", {"signal": 999}),
        ("set-breakpoint", {}),
        ("set-breakpoint", {"breakpoint": 7}),
        ("remove-breakpoint", {"breakpoint": 7}),
        ("dance", {}),
    ]:
        answer = remote.ask(kind, **fields)
        assert answer["update"] == f"{kind}-error"
        assert answer["message"]
    remote.trace.finish()


def test_detach_under_the_filter_warns_first(tracer):
    remote = Remote(tracer, ["sh"])
    pid = wait_until(lambda: remote.trace.execs)[0]["pid"]
    assert remote.ask("detach", pid=pid)["needs_force"] is True
    assert remote.ask("detach", pid=pid, force=True)["update"] == "detached"
    assert "ENOSYS" in remote.trace.finish(4, input=b"exit 4\n").warnings[0]


@pytest.mark.parametrize("stopped", [False, True])
def test_detach_a_process_with_threads(tracer, stopped):
    remote = Remote(tracer, tracer.case("leader-first", "serve"), seccomp="off")
    pid = wait_until(lambda: remote.trace.ledger)[0]["pid"]
    answer = remote.ask("detach", pid=pid, stopped=stopped)
    assert (answer["update"], answer["stopped"]) == ("detached", stopped)
    os.kill(pid, signal.SIGCONT)
    assert remote.trace.finish().stdout == b"alive\n"
    assert len(remote.trace.execs) == 1


def test_nothing_stays_held_when_the_sink_fails(tracer):
    command = ["sh", "-c", "/bin/echo one & /bin/echo one & wait; /bin/echo two"]
    remote = Remote(tracer, command, **{"break": ["sysexit:in-filename:echo"]})
    pid = remote.hit(2)["pid"]
    remote.ask("detach", pid=pid, stopped=True)
    assert state_of(pid) == "T"
    remote.socket.close()
    assert remote.trace.finish(125).stdout == b"one\none\ntwo\n"


@pytest.mark.parametrize("by_request", [True, False])
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_held_process_can_be_ended(tracer, number, by_request):
    remote = Remote(tracer, ["sleep", "600"], **{"break": ["sysenter:in-filename:sleep"]})
    pid = remote.hit()["pid"]
    if by_request:
        assert remote.ask("terminate", pid=pid, signal=int(number))["update"] == "terminated"
    else:
        os.kill(pid, number)
    remote.trace.finish(-number).assert_consistent()


def test_terminate_reaches_every_process(tracer):
    remote = Remote(tracer, ["sh", "-c", "while :; do sleep 600 & done"])
    wait_until(lambda: len(remote.trace.execs) > 5)
    remote.ask("terminate")
    assert {u["signal"] for u in remote.trace.finish(-signal.SIGTERM).exits} == {signal.SIGTERM}


def test_no_request_is_lost_in_a_storm(tracer):
    remote = Remote(tracer, ["sh", "-c", f"exec {shlex.join(tracer.case('storm', 10**6))}"])
    requests = [remote.post("set-breakpoint", spec="sysexit:in-filename:no") for _ in range(300)]
    remote.ask("terminate")
    answered = updates(remote.trace.finish(-signal.SIGTERM).records, "breakpoint-set")
    assert [u["request"] for u in answered] == requests
