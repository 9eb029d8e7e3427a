"""The ptrace backend under races, signals and restrictions: nothing lost, hung or left stopped."""

import contextlib
import errno
import os
import random
import re
import resource
import shlex
import signal
import subprocess
import time

import pytest
from harness import events, needs_root, needs_tool, tracewire, wait_until
from tracing import children_of, state_of, tracer_fixture

tracer = tracer_fixture("ptrace-user", "ptrace-unfiltered")
user_tracer = tracer_fixture("ptrace-user")
root_tracer = tracer_fixture("ptrace-root")

# LeakSanitizer cannot check a tracewire that is traced, or that may not use ptrace.
NO_LEAK_CHECK = {"LSAN_OPTIONS": "detect_leaks=0"}
DAEMON = ["sh", "-c", "exec 3<&0; (read line <&3; /bin/echo alive) & echo $! > pid"]


def group_members(group):
    pids = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(ProcessLookupError):
            if os.getpgid(int(name)) == group and state_of(name):
                pids.append(int(name))
    return pids


def daemon_pid(tracer):
    path = tracer.folder / "pid"
    return int(wait_until(lambda: path.exists() and path.read_text()))


def test_threads_vfork_and_exec_while_another_exits(tracer):
    rounds = 200 if tracer.setup.options else 1000
    trace = tracer.run_case("exit-race", rounds)
    trace.assert_consistent()
    codes = [update["exit_code"] for update in trace.exits]
    assert codes.count(7) == rounds
    assert [e["result"] for e in trace.execs] == [0] * codes.count(0)


def test_busy_threads_do_not_starve_an_older_one(tracer):
    trace = tracer.run_case("oldest", 64, 100_000)
    assert trace.notes("tries_left")[0] > 0
    assert [e["argv"] for e in trace.execs].count(["oldest"]) == 50


def test_descriptors_that_an_exec_is_closing_are_not_inherited(user_tracer):
    trace = user_tracer.run_case("crowd", 1000, 50)
    assert {tuple(fd["fd"] for fd in e["fds"]) for e in trace.execs} == {(0, 1, 2)}


def test_crowd_under_a_low_descriptor_limit(user_tracer):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (24, 24))

    trace = user_tracer.run_case("crowd", 2000, preexec_fn=limit)
    trace.assert_consistent()
    assert len(trace.execs) == 2001
    assert b"$error" not in (trace.folder / "recording.jsonl").read_bytes()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("target", ["tracewire", "group", "command"])
def test_signal_at_a_random_moment(tracer, number, target):
    moments = random.Random(f"{number} {target}")
    for _ in range(3):
        trace = tracer.start(tracer.case("exit-race", 10**6))
        pid = wait_until(lambda t=trace: t.execs)[0]["pid"]
        time.sleep(moments.random() * 0.02)
        group = trace.process.pid
        os.kill({"tracewire": group, "group": -group, "command": pid}[target], number)
        trace.finish(-number)
        wait_until(lambda group=group: not group_members(group), "the job to end")
        if number != signal.SIGKILL or target == "command":
            trace.assert_consistent()


def test_survivors_get_their_second_when_the_command_ends_before_the_signal(user_tracer):
    survivor = "while kill -0 $$; do :; done; kill -TERM $PPID; sleep 0.1; exec /bin/true late"
    trace = user_tracer.run(["sh", "-c", f"({survivor}) 2>&- &"])
    assert trace.execs[-1]["argv"] == ["/bin/true", "late"]
    trace.assert_consistent()


def test_tracees_killed_at_random_moments(tracer):
    script = "while [ ! -e enough ]; do sh -c '/bin/true; /bin/true; exec /bin/true'; done; exit 0"
    trace = tracer.start(["sh", "-c", script], stderr=subprocess.DEVNULL)
    root = wait_until(lambda: trace.execs)[0]["pid"]
    moments = random.Random(1)
    for _ in range(200):
        time.sleep(moments.random() * 0.003)
        for child in children_of(root):
            with contextlib.suppress(ProcessLookupError):
                os.kill(child, moments.choice([signal.SIGKILL, signal.SIGTERM]))
    (tracer.folder / "enough").touch()
    trace.finish()
    assert any("signal" in update for update in trace.exits)
    forks = events(trace.records, "new-child")
    assert sorted(e["pid"] for e in trace.exits) == sorted([root, *(e["pid"] for e in forks)])


@pytest.mark.parametrize("victim", [None, "parent", "child"])
def test_fork_that_the_tracer_sees_late(user_tracer, victim):
    """With tracewire paused, both ends of a fork are waiting, and wait gives the child first."""
    script = "echo $$ > pid; read line; /bin/echo forked & wait"
    trace = user_tracer.start(["sh", "-c", script], stdin=subprocess.PIPE)
    parent = daemon_pid(user_tracer)
    threads = os.listdir(f"/proc/{trace.process.pid}/task")
    trace.process.send_signal(signal.SIGSTOP)
    wait_until(lambda: all(state_of(tid) == "T" for tid in threads))
    os.write(trace.process.stdin.fileno(), b"\n")
    (child,) = wait_until(lambda: children_of(parent))
    wait_until(lambda: state_of(parent) == state_of(child) == "t")
    if victim:
        os.kill({"parent": parent, "child": child}[victim], signal.SIGKILL)
    trace.process.send_signal(signal.SIGCONT)

    trace.finish(-signal.SIGKILL if victim == "parent" else 0).assert_consistent()
    assert [(e["pid"], e["ppid"]) for e in events(trace.records, "new-child")] == [(child, parent)]
    assert trace.stdout == (b"" if victim == "child" else b"forked\n")


def test_sink_piped_into_a_tracee(user_tracer):
    # The reader starts only after the storm, which is far more than the pipe and channel hold.
    reader, writer = os.pipe()
    storm = shlex.join(user_tracer.case("storm", 500))
    script = f"exec >&2; {storm}; dd bs=100k count=1 iflag=fullblock of=start"
    options = ["--channel-limit", "64K"]
    argv = user_tracer.command_line(["sh", "-c", script], options, ("json", "-o", "-"))
    trace = user_tracer.launch(argv, stdin=reader, stdout=writer)
    os.close(writer)
    start = trace.folder / "start"
    wait_until(lambda: start.exists() and start.stat().st_size == 100 << 10, "the tracee to read")
    with open(reader, "rb") as rest:
        (trace.folder / "recording.jsonl").write_bytes(start.read_bytes() + rest.read())
    trace.finish().assert_consistent()
    assert len(trace.execs) == 503
    assert "stalled" in trace.warnings[0]


def test_tracees_die_with_a_killed_tracer(tracer):
    trace = tracer.start(DAEMON, stdin=subprocess.PIPE)
    pid = daemon_pid(tracer)
    trace.process.kill()
    wait_until(lambda: state_of(pid) is None, "the daemon to die")
    assert trace.finish(-signal.SIGKILL).stdout == b""


def terminate_with_survivor(tracer):
    trace = tracer.start(DAEMON, stdin=subprocess.PIPE)
    pid = daemon_pid(tracer)
    wait_until(lambda: events(trace.records, "tracee-exit"))
    trace.process.terminate()
    wait_until(lambda: trace.records[-1]["type"] == "end")
    (mark,) = (e for e in events(trace.records, "warning") if "hidden_by" in e)
    assert f"pid {pid}" in mark["message"]
    return trace, pid


def test_survivor_of_a_termination_can_still_exec(tracer):
    trace, _ = terminate_with_survivor(tracer)
    assert trace.finish(None).stdout == b"alive\n"
    assert trace.records[-1]["type"] == "end"


def test_second_signal_ends_the_wait_for_a_survivor(user_tracer):
    trace, pid = terminate_with_survivor(user_tracer)
    assert trace.process.poll() is None
    trace.process.terminate()
    trace.process.wait(60)
    assert state_of(pid) in "RS"


def test_filter_forced_on_a_daemon_is_warned_of(user_tracer):
    options = ["--until", "root-exit", "--seccomp", "on"]
    trace = user_tracer.start(DAEMON, options, stdin=subprocess.PIPE)
    trace.process.wait(60)
    assert b"ENOSYS" in trace.finish().stderr


def test_stopped_survivor_stays_stopped(user_tracer):
    script = (
        "sleep 600 & echo $! > pid; kill -STOP $!;"
        "until grep -qi '^State:.t' /proc/$!/status; do :; done"
    )
    # In a session of its own, the group's being orphaned does not wake it.
    user_tracer.run(
        ["setsid", "-w", "sh", "-c", script],
        ["--until", "root-exit"],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    pid = daemon_pid(user_tracer)
    try:
        wait_until(lambda: state_of(pid) == "T")
    finally:
        os.kill(pid, signal.SIGKILL)


def run_forbidden(tracer, call, options=(), status=0):
    around = tracer.case("forbid", call)
    return tracer.run_case(
        "failures", around=around, options=options, status=status, env=NO_LEAK_CHECK
    )


def test_forbidden_ptrace_names_cause_and_cure(user_tracer):
    trace = run_forbidden(user_tracer, "ptrace", status=125)
    assert re.fullmatch(rb"tracewire: .*cannot trace.*seccomp policy.*SYS_PTRACE\n", trace.stderr)
    assert trace.ledger == []
    assert not (trace.folder / "recording.jsonl").exists()


def test_forbidden_seccomp_falls_back(user_tracer):
    trace = run_forbidden(user_tracer, "seccomp")
    trace.assert_matches_ledger()
    assert "filter was refused" in trace.warnings[0]


def test_forbidden_seccomp_fails_if_demanded(user_tracer):
    assert (
        b"--seccomp off" in run_forbidden(user_tracer, "seccomp", ["--seccomp", "on"], 125).stderr
    )


def test_forbidden_memory_call_falls_back(user_tracer):
    run_forbidden(user_tracer, "process_vm_readv").assert_matches_ledger()


@pytest.mark.parametrize("case", ["own-listener", "check-only", "clone3-untraced"])
def test_execs_are_neither_missed_nor_invented(tracer, case):
    trace = tracer.run_case(case)
    trace.assert_matches_ledger()
    trace.assert_consistent()


def test_listener_around_tracewire(user_tracer):
    trace = user_tracer.run_case("failures", around=user_tracer.case("under-listener"))
    trace.assert_matches_ledger()
    assert "seccomp listener" in trace.warnings[0]


def test_strict_mode_is_warned_of_under_the_filter(tracer):
    filtered = not tracer.setup.options
    trace = tracer.run_case("strict-mode", status=errno.EINVAL if filtered else 0)
    assert ["strict mode" in text for text in trace.warnings] == [True] * filtered


def test_under_another_tracer(user_tracer):
    inner = user_tracer.command_line(["true"], sink=("log",))
    trace = user_tracer.run(inner, status=125, env=NO_LEAK_CHECK)
    assert b"already has a tracer" in trace.stderr
    assert ["uses ptrace" in text for text in trace.warnings] == [True]


@needs_root
@needs_tool("setpriv")
def test_root_without_sys_admin_keeps_setuid_working(root_tracer):
    around = ["setpriv", "--bounding-set=-sys_admin"]
    trace = root_tracer.run(["grep", "NoNewPrivs", "/proc/self/status"], around=around)
    assert trace.stdout.split() == [b"NoNewPrivs:", b"0"]
    assert "CAP_SYS_ADMIN" in trace.warnings[0]


@needs_root
def test_script_is_read_inside_the_command_root(root_tracer):
    jail = root_tracer.folder / "jail"
    jail.mkdir()
    root_tracer.script("jail/real", "#!/inside\n")
    (jail / "link").symlink_to("/real")
    event = root_tracer.run(["chroot", "jail", "/link"], status=127).exec_named("/link")
    assert event["interpreters"] == [{"path": "/inside"}]


def test_needs_a_command():
    assert b"command" in tracewire("log", "--backend", "ptrace", status=125).stderr


@pytest.mark.slow
def test_memory_does_not_grow_with_the_trace(user_tracer):
    def storm(count):
        return f"{shlex.join(user_tracer.case('storm', count))}; grep RssAnon /proc/$PPID/status"

    command = ["sh", "-c", f"{storm(1000)}; {storm(4000)}"]
    argv = user_tracer.command_line(command, ["--channel-limit", "64K"], ("json", "-o", os.devnull))
    early, late = map(int, re.findall(rb"\d+", user_tracer.launch(argv).finish().stdout))
    assert late - early < 400  # KiB
