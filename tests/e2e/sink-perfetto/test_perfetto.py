"""sink-perfetto on programs: real commands, and recordings for what cannot be arranged."""

import json
import signal
import subprocess
import time

import pytest
from harness import ENV, TRACEWIRE, events, needs_tool, record, tracewire
from perfetto_trace import Timeline
from reports import Run


def live(folder, *args, **options):
    path = folder / "trace.pftrace"
    tracewire("perfetto", "-o", path, *args, cwd=folder, **options)
    return Timeline(path.read_bytes())


def recording(*records, **source):
    start = [
        {"type": "header", "schema": 1, "version": "1.0.0"},
        {"type": "source", "plugin": "ptrace", "clock": "monotonic"} | source,
    ]
    lines = [start[0], *({"source": 0} | r for r in [start[1], *records])]
    lines.append({"type": "end", "exit_status": 0, "lost": 0})
    return "".join(json.dumps(line) + "\n" for line in lines).encode()


def replay(*records, **source):
    return Timeline(tracewire("perfetto", "-i", "-", input=recording(*records, **source)).stdout)


def event(kind, number, pid, when, **fields):
    return {"type": "event", "kind": kind, "id": number, "pid": pid, "time_ns": when} | fields


def run(number, pid, when, spawn=None, become=None, **fields):
    """The exec of a program named after its id."""
    link = {"link": "spawn" if spawn else "become", "id": spawn or become}
    known = {"result": 0, "filename": f"/bin/p{number}", "argv": [f"p{number}"]}
    return event("exec", number, pid, when, parent=link if link["id"] else None) | known | fields


def end(pid, when, *ids, **fields):
    return {"type": "state", "update": "exit", "pid": pid, "time_ns": when, "ids": ids} | fields


def test_a_slice_lasts_from_exec_to_exit_or_to_the_next_exec(tmp_path):
    script = "/bin/true; exec /bin/false"
    records = record(tmp_path, "--", "/bin/sh", "-c", script, status=1)
    done = tracewire("perfetto", "-i", tmp_path / "recording.jsonl", status=None)
    shell, child, successor = Timeline(done.stdout).slices
    exits = {r["pid"]: r["time_ns"] for r in records if r.get("update") == "exit"}

    assert [s.start for s in (shell, child, successor)] == [
        e["time_ns"] for e in events(records, "exec")
    ]
    assert (shell.end, shell.track) == (successor.start, successor.track)
    assert shell.args["ended"] == "became false"
    assert successor.args["replaces"] == child.args["spawned_by"] == shell.args["id"]
    assert child.end == exits[child.args["pid"]]
    assert successor.end == exits[shell.args["pid"]]
    assert successor.args["ended"] == "exited with 1"


def test_arguments_tell_all_about_a_program(tmp_path):
    trace = live(tmp_path, "--", "/bin/true", "two words", b"\xff\n", env={"COLOUR": "blue"})
    (args,) = [s.args for s in trace.slices]

    assert args["command"] == r"/bin/true 'two words' $'\xff\n'"
    assert args["argv"] == ["/bin/true", "two words", r"\xff\n"]
    assert "COLOUR=blue" in args["env"]
    assert args["cwd"] == str(tmp_path)
    assert args["fds"][0].startswith("0: /dev/null (O_RD")
    assert args["cred"]["uid"] == tmp_path.stat().st_uid
    assert (args["ended"], args["exit_code"]) == ("exited with 0", 0)
    assert args["usage"]["max_rss_kb"] > 0
    assert args["peak_memory"].endswith("iB") and args["cpu_time"].endswith("s")


def test_wall_time_is_offered(tmp_path):
    before = time.time_ns()
    trace = live(tmp_path, "--", "true")
    (clocks,) = trace.clocks
    assert abs(clocks[1] - clocks[6] + trace.slices[0].start - before) < 600 * 10**9


@needs_tool("make")
def test_a_build_is_as_high_as_its_parallelism(tmp_path):
    names = [f"unit{n}" for n in range(9)]
    for name in names:
        (tmp_path / f"{name}.c").write_text(f"int {name};\n")
    trace = live(tmp_path, "--", "make", "-j3", "CC=gcc", *(f"{name}.o" for name in names))
    by_id = {s.args["id"]: s for s in trace.slices}

    for name in names:
        compiler = trace.named(f"cc1 {name}.c")
        driver = by_id[compiler.args["spawned_by"]]
        assert trace.tracks[compiler.track].parent_uuid == driver.track
        assert trace.lane(driver) in ("make/gcc", "make/gcc (2)", "make/gcc (3)")
        assert trace.tracks[compiler.track].name == "cc1"
    for when, count in trace.running():
        assert count == sum(s.start <= when < s.end for s in trace.slices)
    assert trace.running()[-1][1] == 0


def test_a_job_that_is_drawn_out_of_turn_adds_no_lane():
    run = Run()
    make = run.start(None, "make")
    first, second = run.start(make, "cc a.c"), run.start(make, "cc b.c")
    run.exit(first)
    third = run.start(make, "cc c.c")
    run.exit(second)
    run.exit(run.start(make, "cc d.c"))
    run.exit(third)
    trace = replay(*run.records)
    assert {trace.lane(s) for s in trace.slices} == {"make", "make/cc", "make/cc (2)"}


def test_a_failed_exec_is_an_instant(tmp_path):
    trace = live(tmp_path, "--", "/bin/sh", "-c", "/no/such/tool; /bin/true")
    failure = trace.named("tool: ENOENT")

    assert (failure.end, failure.args["filename"]) == (None, "/no/such/tool")
    assert trace.lane(failure) == "sh/tool"


def test_redacted_values_stay_out_of_the_file(tmp_path):
    trace = live(tmp_path, "--redact", "KEY", "--", "env", "KEY=s3cret", "true")

    assert b"s3cret" not in (tmp_path / "trace.pftrace").read_bytes()
    assert "KEY=<redacted>" in trace.slices[-1].args["env"]


def test_ctrl_c_leaves_a_whole_file(tmp_path):
    path = tmp_path / "trace.pftrace"
    command = [TRACEWIRE, "perfetto", "-o", path, "--", "sh", "-c", "echo ready; exec sleep 200"]
    # A suite that was started in the background inherits SIGINT ignored.
    command = ["env", "--default-signal=INT", *command]
    with subprocess.Popen(command, env=ENV, stdout=subprocess.PIPE) as tracer:
        assert tracer.stdout.readline() == b"ready\n"
        tracer.send_signal(signal.SIGINT)
    assert tracer.returncode == -signal.SIGINT
    assert Timeline(path.read_bytes()).slices[-1].args["ended"] == "killed by SIGINT"


def test_a_program_that_outlives_the_trace_says_so(tmp_path):
    path = tmp_path / "trace.pftrace"
    script = "mkfifo up; exec 3<&0; sh -c 'echo >up; read x' <&3 & read x <up"
    command = [TRACEWIRE, "perfetto", "-o", path, "--until", "root-exit", "--", "sh", "-c", script]
    with subprocess.Popen(command, env=ENV, cwd=tmp_path, stdin=subprocess.PIPE) as tracer:
        assert tracer.wait(120) == 0
    assert Timeline(path.read_bytes()).slices[-1].args["ended"].startswith("still running when")


def test_lanes_are_reused_only_when_all_below_them_is_free():
    cc = {"filename": "/bin/cc"}
    trace = replay(
        run(1, 1, 10),
        run(2, 2, 20, spawn=1) | cc,
        run(3, 3, 30, spawn=2),
        end(2, 40, 2),
        run(4, 4, 50, spawn=1) | cc,  # the orphan p3 still runs below the first lane
        event("new-child", 5, 9, 51, ppid=4),
        end(3, 60, 3),
        run(6, 5, 55, spawn=1) | cc,  # reported after the first lane was freed, but begun before
        run(7, 6, 70, spawn=1) | cc,
    )
    lanes = ["p1", "p1/cc", "p1/cc/p3", "p1/cc (2)", "p1/cc (3)", "p1/cc"]
    assert [trace.lane(s) for s in sorted(trace.slices, key=lambda s: s.start)] == lanes
    assert [count for _, count in trace.running()] == [1, 2, 3, 2, 3, 4, 3, 0]
    assert trace.named("p1").args["ended"] == "still running when the trace ended"


def test_a_lane_is_named_for_the_program_that_a_wrapper_becomes(tmp_path):
    trace = live(tmp_path, "--", "sh", "-c", "env A=1 nice true; :")
    assert [trace.lane(s) for s in trace.slices] == ["sh", *["sh/true"] * 3]


def test_many_different_programs_share_lanes():
    steps = [(run(n, n, 2 * n, spawn=1), end(n, 2 * n + 1, n)) for n in range(2, 40)]
    trace = replay(run(1, 1, 1), *(record for step in steps for record in step))
    lanes = [f"p1/p{n}" for n in range(2, 18)] + ["p1/other programs"] * 22
    assert [trace.lane(s) for s in trace.slices[1:]] == lanes


def test_what_a_program_touched_is_on_its_slice():
    def touch(id, kind, by=1, **fields):
        return event(kind, id, 1, 20, by=by, **fields)

    trace = replay(
        run(1, 1, 10),
        touch(2, "file", op="read", path="/a\x1b", real="/b"),
        touch(3, "file", op="rename", path="/t", to="/u"),
        touch(4, "network", op="connect", address="::1", port=80, protocol="tcp", result=-111),
        touch(5, "stderr", text="one\n\x1b[2Jtwo\n"),
        run(6, 1, 30) | {"parent": {"link": "become", "id": 1}},
        *(touch(n, "file", by=6, op="write", path=f"/{n}") for n in range(7, 1010)),
        touch(1010, "file", by=None, op="remove", path="/late"),
    )
    first, second = (s.args for s in trace.slices)

    assert first["files_read"] == ["$'/a\\e' is /b"]
    assert first["files_other"] == ["rename /t to /u"]
    assert first["network"] == ["connect [::1]:80 tcp failed: ECONNREFUSED"]
    assert first["stderr"] == ["one", "\\e[2Jtwo"]
    assert second["files_written"][-2:] == ["/1006", "<3 more>"] and "stderr" not in second
    assert trace.named("file").args["path"] == "/late"


def test_file_events_give_arrows_and_the_critical_path():
    def touch(id, by, op, path, when):
        return event("file", id, by, when, by=by, op=op, path=path)

    records = [
        run(1, 1, 10) | {"filename": "/bin/make"},
        run(2, 2, 20, spawn=1),
        run(3, 3, 21, spawn=1),
        touch(4, 2, "write", "/slow.o", 30),
        touch(5, 3, "write", "/quick.o", 31),
        end(3, 40, 3),
        end(2, 900, 2),
        run(6, 6, 910, spawn=1),
        *(touch(7 + n, 6, "read", f"/{o}.o", 920) for n, o in enumerate(["slow", "quick", "slow"])),
        end(6, 990, 6),
        end(1, 1000, 1),
    ]
    trace = replay(*records, collected=["file"])
    path = [s for s in trace.slices if s.category == "critical-path"]

    assert trace.arrows() == [("p2", "p6"), ("p3", "p6")]
    assert [(s.name, s.start, s.end) for s in path] == [("p2", 20, 900), ("p6", 910, 990)]
    assert trace.tracks[path[0].track].name == "Critical path"


def test_a_daemon_is_drawn_below_the_parent_that_it_outlived():
    trace = replay(
        run(1, 1, 10),
        event("new-child", 2, 2, 20, ppid=1),
        end(1, 30, 1),
        run(3, 2, 40, spawn=1),
    )
    assert trace.lane(trace.named("p3")) == "p1/p3"


def test_a_reused_pid_ends_a_slice_whose_exit_was_lost():
    trace = replay(run(1, 1, 10), run(2, 7, 20, spawn=1), run(3, 7, 30, spawn=1), end(7, 40, 3))

    assert (trace.named("p2").end, trace.named("p2").args["ended"]) == (30, "its end was not seen")
    assert trace.named("p3").end == 40


def test_nesting_is_limited():
    trace = replay(run(1, 1, 1), *(run(n, n, n, spawn=n - 1) for n in range(2, 100)))

    assert len(trace.slices) == 99
    assert max(trace.lane(s).count("/") + 1 for s in trace.slices) == 32


def test_values_that_are_not_whole_say_so():
    argv = {"$partial": ["cc", {"$error": "EFAULT"}, {"$partial": "lo", "reason": "long"}]}
    fields = {
        "argv": argv | {"reason": "too many"},
        "env": {"$error": "EFAULT"},
        "cwd": {"$partial": "/a", "reason": "deep"},
        "cred": {"$partial": {"uid": 1}, "reason": "gone"},
        "fds": [{"fd": 0, "path": {"$error": "EACCES"}}, {"$error": "EBADF"}],
        "interpreters": [],
    }
    (args,) = [s.args for s in replay(run(1, 1, 10, **fields)).slices]

    shown = ["cc", "<unreadable: EFAULT>", "lo<partial: long>", "<partial: too many>"]
    assert args["argv"] == shown
    assert args["command"] == " ".join(shown)
    assert args["env"] == "<unreadable: EFAULT>"
    assert args["cwd"] == "/a<partial: deep>"
    assert args["cred"] == {"uid": 1, "<state>": "<partial: gone>"}
    assert args["fds"] == ["0: <unreadable: EACCES>", "<unreadable: EBADF>"]
    assert args["interpreters"] == "[]"
    assert "cgroup" not in args


@pytest.mark.parametrize("junk", [None, True, -1, 1.5, "text", [], [[]], {"": {}}, {"$error": "E"}])
def test_fields_of_the_wrong_type_are_shown_as_they_are(junk):
    fields = dict.fromkeys(["filename", "argv", "env", "fds", "cred"], junk)
    trace = replay(
        run(1, 1, -5, **fields),
        run(2, 1, 20, become=1, result=junk),
        end(1, 10, 1, 2, usage=junk, exit_code=junk),
    )
    assert [(s.start, s.end) for s in trace.slices] == [(0, 20)]
    assert fields.keys() <= trace.slices[0].args.keys()
    assert [i.category for i in trace.instants] == ["failed-exec"]


def test_loss_and_warnings_are_marked():
    trace = replay(
        {"type": "loss", "count": None, "reason": "overrun"},
        run(1, 1, 1000),
        {"type": "loss", "count": 7, "reason": "ring full", "time_ns": 2000, "cpu": 3},
        event("warning", 2, 1, 3000, message="take care"),
    )
    assert [(i.name, i.start) for i in trace.instants] == [
        ("lost an unknown number of records", 1000),
        ("lost 7 records", 2000),
        ("take care", 3000),
    ]
    assert trace.instants[1].args == {"source": 0, "count": 7, "reason": "ring full", "cpu": 3}


def test_strings_are_written_once_until_the_tables_are_full():
    shared = "SHARED=" + "s" * 1000
    records = [run(n, n, n, env=[shared, f"OWN={n:0100000}"]) for n in range(1, 101)]
    data = tracewire("perfetto", "-i", "-", input=recording(*records)).stdout
    trace = Timeline(data)

    assert data.count(shared.encode()) == trace.resets == 3
    assert [s.args["env"] for s in trace.slices] == [r["env"] for r in records]


def test_the_counter_is_exact_past_its_window():
    records = []
    for n in range(1, 2001):
        records += [run(n, n, 10 * n), end(n, 10 * n + 15, n)]
    assert [count for _, count in replay(*records).running()] == [1] + [2, 1] * 1999 + [0]


def test_an_empty_trace_still_opens():
    assert [i.name for i in replay().instants] == ["the trace is empty"]
