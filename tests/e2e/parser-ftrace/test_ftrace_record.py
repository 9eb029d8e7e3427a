"""Recording with --events, and following a live instance, on the running kernel."""

import json
import os
import select
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from harness import (
    ENV,
    TRACEWIRE,
    events,
    needs_root,
    of_type,
    parse_records,
    record,
    tracewire,
    updates,
    wait_until,
)

pytestmark = needs_root

MOUNT = "mountpoint -q /sys/kernel/tracing || mount -t tracefs none /sys/kernel/tracing"
TREE = ["sh", "-c", "/bin/true; /bin/echo hello; exit 3"]


@pytest.fixture(scope="module")
def tracefs():
    """Tracefs as mounted in a namespace of these tests' own."""
    holder = ["unshare", "--mount", "sh", "-ec", f"{MOUNT}; echo; exec cat"]
    with subprocess.Popen(holder, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        if not process.stdout.readline():
            pytest.skip("needs tracefs")
        yield Path(f"/proc/{process.pid}/root/sys/kernel/tracing")


def instances_of(tracefs, pid):
    return list(tracefs.glob(f"instances/tracewire-{pid}-*"))


@contextmanager
def started(*args):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = [TRACEWIRE, *args]
    with subprocess.Popen(command, env=ENV, bufsize=0, start_new_session=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def recording(folder, *args, script="echo; exec cat"):
    """A recording whose command has printed a line, and waits for its input to end."""
    with started("json", "-o", folder / "out", *args, "--", "sh", "-c", script) as process:
        assert process.stdout.readline()
        yield process


def named(records, name):
    return [e for e in events(records, "trace-event") if e["name"] == name]


def names(records):
    return {e["name"] for e in events(records, "trace-event")}


@pytest.mark.usefixtures("tracefs")
@pytest.mark.parametrize("backend", ["ptrace", "ebpf"])
def test_events_and_execs_share_one_timeline(backend, tmp_path):
    records = record(tmp_path, "--backend", backend, "--events", "sched:*", "--", *TREE, status=3)
    execs, seen = events(records, "exec"), named(records, "sched_process_exec")
    assert [(e["pid"], e["filename"]) for e in execs] == [
        (e["pid"], e["fields"]["filename"]) for e in seen
    ]
    ends = {update["pid"]: update["time_ns"] for update in updates(records, "exit")}
    for call, event in zip(execs, seen, strict=True):
        assert call["time_ns"] <= event["time_ns"] <= ends[event["pid"]]
    assert [e["comm"] for e in seen] == ["sh", "true", "echo"]
    assert len(updates(records, "exit")) == len(named(records, "sched_process_exit")) == 3
    assert len(events(records, "new-child")) == 2
    assert [source["clock"] for source in of_type(records, "source")] == ["monotonic"] * 2
    assert {e["system"] for e in events(records, "trace-event")} == {"sched"}


@pytest.mark.usefixtures("tracefs")
def test_alone_it_gives_the_exec_tree(tmp_path):
    options = ["--backend", "ftrace", "--events", "sched_process_*"]
    records = record(tmp_path, *options, "--", *TREE, status=3)
    shell, *children = events(records, "exec")
    assert [e["parent"] for e in children] == [{"link": "spawn", "id": shell["id"]}] * 2
    assert events(records, "tracee-exit")[0]["exit_code"] == 3


@pytest.mark.usefixtures("tracefs")
def test_only_the_command_s_tree_is_recorded(tmp_path):
    with recording(tmp_path, "--events", "raw_syscalls") as process:
        subprocess.run(["true"], check=True)
        process.communicate()
    records = parse_records((tmp_path / "out").read_bytes())
    assert {e["pid"] for e in events(records, "trace-event")} == {events(records, "exec")[0]["pid"]}


@pytest.mark.usefixtures("tracefs")
def test_threads_have_their_process_and_their_name_at_the_time(tmp_path):
    script = (
        "import os, threading\n"
        "def work(): os.getppid(); open('/proc/thread-self/comm', 'w').write('new'); os.getppid()\n"
        "open('/proc/self/comm', 'w').write('old'); threading.Thread(target=work).start()"
    )
    records = record(tmp_path, "--events", "sys_enter_getppid", "--", sys.executable, "-c", script)
    pid = events(records, "exec")[0]["pid"]
    found = [(e["comm"], e["tgid"], e["pid"] != pid) for e in events(records, "trace-event")]
    assert found == [("old", pid, True), ("new", pid, True)]


@pytest.mark.usefixtures("tracefs")
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["task_rename,sched:sched_process_exit"], {"task_rename", "sched_process_exit"}),
        (["task", "--events", "!*newtask,!*prctl*"], {"task_rename"}),
        (["*:sched_process_e*"], {"sched_process_exec", "sched_process_exit"}),
    ],
)
def test_patterns(options, expected, tmp_path):
    assert names(record(tmp_path, "--events", *options, "--", *TREE, status=3)) == expected


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [("sched,nonesuch", b"'nonesuch'"), ("sched,", b"empty"), ("task,!task", b"every event")],
)
def test_a_bad_pattern_runs_nothing(pattern, cause, tracefs, tmp_path):
    options = ["-o", tmp_path / "out", "--events", pattern]
    with started("json", *options, "--", "touch", tmp_path / "ran") as process:
        assert cause in process.communicate()[1]
    assert process.returncode == 125
    assert not os.listdir(tmp_path) and not instances_of(tracefs, process.pid)


def test_without_root_it_says_so(installed):
    done = tracewire(
        "--events",
        "sched",
        "--",
        "true",
        program=installed / "bin/tracewire",
        user=65534,
        status=125,
    )
    assert b"needs root" in done.stderr


@pytest.mark.usefixtures("tracefs")
def test_a_command_of_another_user(open_dir):
    records = record(open_dir, "-u", "nobody", "--events", "sched_process_exec", "--", "/bin/true")
    assert [e["comm"] for e in events(records, "trace-event")] == ["true"]


@pytest.mark.usefixtures("tracefs")
def test_inside_a_pid_namespace(tmp_path):
    inner = ["--pid", "--fork", "--mount-proc", TRACEWIRE, "json", "-o", tmp_path / "out"]
    tracewire(*inner, "--events", "sched_process_exec", "--", *TREE, program="unshare", status=3)
    records = parse_records((tmp_path / "out").read_bytes())
    assert [e["comm"] for e in events(records, "trace-event")] == ["sh", "true", "echo"]
    assert "pid namespace" in events(records, "warning")[0]["message"]


@pytest.mark.usefixtures("tracefs")
def test_what_a_small_buffer_loses_is_counted(tmp_path):
    calls = 20000
    script = (
        "import os, signal\n"
        "os.kill(tracer := os.getppid(), signal.SIGSTOP)\n"
        f"for _ in range({calls}): os.getpgrp()\n"
        "os.kill(tracer, signal.SIGCONT)"
    )
    options = ["--backend", "ftrace", "--events", "sys_enter_getp?r?,task", "--events-buffer", "8K"]
    records = record(tmp_path, *options, "--", sys.executable, "-c", script)
    lost = sum(loss["count"] for loss in of_type(records, "loss"))
    assert lost > 0
    assert len(events(records, "trace-event")) + lost == calls + 1  # the exec's task_rename


def test_no_global_setting_changes(tracefs, tmp_path):
    def settings():
        files = ["trace_clock", "trace_options", "set_event", "set_event_pid", "tracing_on"]
        files += ["buffer_size_kb", "current_tracer", "saved_cmdlines_size"]
        return [(tracefs / name).read_text() for name in files], Path("/proc/mounts").read_text()

    before = settings()
    with recording(tmp_path, "--events", "sched") as process:
        (instance,) = instances_of(tracefs, process.pid)
        assert "sched:sched_switch" in (instance / "set_event").read_text()
        assert settings() == before
        process.communicate()
    assert not instance.exists()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGKILL])
@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_leaves_no_instance(number, send, tracefs, tmp_path):
    with recording(tmp_path, "--events", "sched") as process:
        (instance,) = instances_of(tracefs, process.pid)
        send(process.pid, number)
        assert process.wait() == -number
        if number == signal.SIGKILL:
            wait_until(lambda: not instance.exists())
        else:
            assert named(parse_records((tmp_path / "out").read_bytes()), "sched_process_exit")
    assert not instance.exists()


@pytest.mark.parametrize(
    ("output", "command", "status"),
    [("/dev/full", "true", 125), ("/no/folder", "true", 125), ("/dev/null", "/no/program", 127)],
)
def test_a_failure_leaves_no_instance(output, command, status, tracefs):
    with started("json", "-o", output, "--events", "sched", "--", command) as process:
        assert process.wait() == status
    assert not instances_of(tracefs, process.pid)


def test_an_instance_that_someone_holds_is_stopped_and_removed_later(tracefs, tmp_path):
    with recording(tmp_path, "--events", "sched") as process:
        (instance,) = instances_of(tracefs, process.pid)
        with open(instance / "trace_clock"):
            process.kill()
            wait_until(lambda: (instance / "tracing_on").read_text() == "0\n")
    wait_until(lambda: not instance.exists())


def test_the_next_run_removes_an_orphan(tracefs, tmp_path):
    orphan = tracefs / "instances" / f"tracewire-{2**30 + os.getpid()}-{0:016x}"
    orphan.mkdir()
    record(tmp_path, "--events", "task", "--", "true")
    assert not orphan.exists()


@pytest.fixture
def instance(tracefs):
    folder = tracefs / "instances" / f"test-{os.getpid()}"
    folder.mkdir()
    yield folder
    folder.rmdir()


def next_marker(process):
    while True:
        assert select.select([process.stdout], [], [], 60)[0]
        line = json.loads(process.stdout.readline())
        if line.get("name") == "print":
            return line


def test_a_live_instance_streams_until_interrupted(instance):
    (instance / "trace_marker").write_text("before\n")
    with started("json", "-i", instance) as process:
        assert next_marker(process)["fields"]["buf"] == "before"
        (instance / "trace_marker").write_text("during\n")
        marker = next_marker(process)
        assert (marker["fields"]["buf"], marker["pid"]) == ("during", os.getpid())
        (instance / "trace_marker").write_text("last\n")
        process.send_signal(signal.SIGINT)
        rest = parse_records(process.communicate()[0])
    assert [e["fields"]["buf"] for e in named(rest, "print")] == ["last"]
    assert rest[-1]["type"] == "end"


def test_live_cpus_stay_in_order(instance):
    cpus = sorted(os.sched_getaffinity(0))
    (instance / "trace_clock").write_text("counter")
    with (
        started("json", "-i", instance) as process,
        open(instance / "trace_marker", "wb", 0) as out,
    ):
        out.write(b"ready")
        next_marker(process)
        try:
            for n in range(3000):
                if n % 7 == 0:
                    os.sched_setaffinity(0, [cpus[n % len(cpus)]])
                out.write(b"%d" % n)
        finally:
            os.sched_setaffinity(0, cpus)
        process.send_signal(signal.SIGINT)
        rest = parse_records(process.communicate()[0])
    assert [int(e["fields"]["buf"]) for e in named(rest, "print")] == list(range(3000))
