"""A traced command behaves as if it were not. Every backend must pass these."""

import fcntl
import os
import shlex
import signal
import subprocess
import termios

import pytest
from harness import needs_root, needs_tool, wait_until
from tracing import USER, state_of, tracer_fixture

tracer = tracer_fixture()


def test_signals_arrive_once_with_their_value(tracer):
    trace = tracer.run_case("own-signals")
    rtmin, rtmax = signal.SIGRTMIN, signal.SIGRTMAX
    assert trace.notes("signal") == [signal.SIGTRAP, signal.SIGUSR1, rtmin, rtmin, rtmax]
    assert trace.notes("value") == [100, 101, 102, 103, 104]


def test_parent_sees_its_child_stop_and_continue(tracer):
    ledger = tracer.run_case("stop-and-continue").ledger
    assert [list(line)[2] for line in ledger] == ["waking", "signal", "woke"]


def test_command_stopped_and_continued_from_outside(tracer):
    trace = tracer.start(tracer.case("listen"), stdin=subprocess.PIPE)
    pid = wait_until(lambda: trace.ledger)[0]["pid"]
    os.kill(pid, signal.SIGSTOP)
    wait_until(lambda: state_of(pid) in "tT")
    os.kill(pid, signal.SIGCONT)
    assert trace.finish(input=b"\n").notes("signal") == [signal.SIGCONT]


def test_death_by_signal(tracer):
    trace = tracer.run(["sh", "-c", "kill -USR2 $$"], status=-signal.SIGUSR2)
    assert trace.exits[0]["signal"] == signal.SIGUSR2
    assert "exit_code" not in trace.exits[0]


def test_ctrl_c_and_ctrl_z_at_a_shell(tracer):
    keyboard, terminal = os.openpty()
    job = shlex.join(tracer.command_line(tracer.case("listen")))
    trace = tracer.launch(
        ["bash", "-mc", f"{job}; echo $? > stopped; read; fg"],
        stdin=terminal,
        stderr=terminal,
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
    )
    pid = wait_until(lambda: trace.ledger)[0]["pid"]

    os.write(keyboard, b"\x1a")
    stopped = tracer.folder / "stopped"
    assert (
        wait_until(lambda: stopped.exists() and stopped.read_text()) == f"{128 + signal.SIGTSTP}\n"
    )
    assert state_of(pid) in "tT"
    os.write(keyboard, b"\n")
    wait_until(lambda: trace.notes("signal"))
    os.write(keyboard, b"\x03")
    wait_until(lambda: signal.SIGINT in trace.notes("signal"))
    os.write(keyboard, b"\n")

    trace.finish()
    os.close(keyboard)
    os.close(terminal)
    assert trace.notes("signal") == [signal.SIGCONT, signal.SIGINT]
    trace.assert_matches_ledger()


def test_signal_state_and_descriptors_are_inherited(tracer):
    def disturb():
        signal.signal(signal.SIGUSR1, signal.SIG_IGN)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2, signal.SIGTRAP])
        os.close(0)

    for command in ["grep", "^Sig[BI]", "/proc/self/status"], ["ls", "/proc/self/fd"]:
        untraced = tracer.launch(command, preexec_fn=disturb).finish()
        traced = tracer.run(command, preexec_fn=disturb)
        assert traced.stdout == untraced.stdout
        assert [fd["fd"] for fd in traced.execs[0]["fds"]] == [1, 2]


@needs_tool("make")
def test_jobserver_reaches_an_inner_make(tracer):
    inner = shlex.join(tracer.command_line(["make", "-s", "a", "b"]))
    (tracer.folder / "Makefile").write_text(
        f"all:\n\t+{inner}\n"
        "a:\n\ttouch a.began; until [ -e b.began ]; do sleep 0.01; done\n"
        "b:\n\ttouch b.began; until [ -e a.began ]; do sleep 0.01; done\n"
    )
    assert tracer.launch(["make", "-s", "-j2"]).finish().stderr == b""


@needs_root
def test_setuid_program(tracer):
    if os.statvfs(tracer.folder).f_flag & os.ST_NOSUID:
        pytest.skip("needs a folder that honours setuid")
    owner = 54321
    program = tracer.program("exec-cases")
    os.chown(program, owner, owner)
    os.chmod(program, 0o4755)
    options = ["-u", "nobody"] if tracer.command_is_root else []
    trace = tracer.run([program, os.devnull, "show-user"], options)
    euid = owner if tracer.setup.root else USER
    assert trace.stdout == f"{USER} {euid}\n".encode()
    assert trace.execs[0]["cred"]["euid"] == euid
    assert [f"{program} is setuid" in text for text in trace.warnings] == [True] * (euid != owner)


@pytest.mark.parametrize(("mode", "status"), [("clean", 0), ("leak", 23), ("exec", 0)])
def test_leak_check_still_works(tracer, mode, status):
    env = {"ASAN_OPTIONS": "detect_leaks=1", "LSAN_OPTIONS": "exitcode=23"}
    trace = tracer.run([tracer.program("leak-checked"), mode], status=status, env=env)
    assert (b"detected memory leaks" in trace.stderr) == (mode == "leak")
    assert b"ptrace" not in trace.stderr
    trace.assert_consistent()
    assert trace.exits[-1]["exit_code"] == status
    assert (trace.execs[-1]["argv"] == ["checked"]) == (mode == "exec")


def test_command_with_a_seccomp_filter_of_its_own(tracer):
    tracer.run_case("own-filter").assert_matches_ledger()


def test_says_what_it_is_waiting_for(tracer):
    trace = tracer.start(["sh", "-c", "exec 3<&0; cat <&3 & exit 5"], stdin=subprocess.PIPE)
    (warning,) = wait_until(lambda: trace.warnings)
    assert "waiting for" in warning
    assert trace.process.poll() is None
    trace.finish(5)
    assert str(trace.exec_named("cat")["pid"]) in warning


def test_daemon_outlives_a_trace_until_root_exit(tracer):
    daemon = shlex.join(tracer.case("leader-first", "serve"))
    script = f"exec 3<&0; {daemon} <&3 & until [ -s ledger ]; do sleep 0.01; done; exit 5"
    trace = tracer.start(["sh", "-c", script], ["--until", "root-exit"], stdin=subprocess.PIPE)
    assert trace.process.wait(60) == 5
    assert trace.finish(5).stdout == b"alive\n"
    assert all(warning.startswith("left running untraced") for warning in trace.warnings)
