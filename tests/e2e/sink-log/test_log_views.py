"""sink-log: --brief, --failed, --graph, ids, times, and what programs touch."""

import random
import re
import subprocess
import unicodedata

import pytest
from harness import CORPORA, ENV, TRACEWIRE, events, needs_tool, record, tracewire
from recordings import event, exec_event, exit_update, replay, source


def log(records, *args, **options):
    return replay("log", records, *args, **options).splitlines()


def run(id, *argv, **fields):
    """An exec in a process of its own, at `id` milliseconds."""
    known = {"pid": id, "time_ns": id * 10**6, "filename": f"/bin/{argv[0]}", "argv": argv}
    return exec_event(id, **known | fields)


def end(id, when_ms, **how):
    return exit_update(id, [id], time_ns=when_ms * 10**6, **how or {"exit_code": 0})


def parents(lines):
    """The id that each line of a tree stands below."""
    found, above = {}, []
    for line in lines:
        indent, id = re.match(r"( *)#(\d+) ", line).groups()
        del above[len(indent) // 2 :]
        assert found.setdefault(int(id), above[-1] if above else None) == (above or [None])[-1]
        above.append(int(id))
    return found


def test_brief_puts_interleaved_jobs_below_their_parents():
    records = [
        run(1, "make", "-j2"),
        run(2, "cc", "a.c", spawn=1),
        run(3, "sh", "-c", "exec cc b.c", spawn=1),
        run(4, "cc", result=-2, become=3, pid=3),
        run(5, "cc", "b.c", become=3, pid=3),
        run(6, "cc1", "a.c", spawn=2),
        run(7, "hidden"),
        run(8, "lost", spawn=7),
        end(6, 9, signal=11),
        exit_update(3, [3, 4, 5], time_ns=12 * 10**6, exit_code=0),
        end(2, 14, exit_code=4),
    ]
    assert log(records, "--width", "50", "--where", "program != hidden") == [
        "#1 make -j2                                running",
        "  #2 cc a.c                         exit 4 12.0 ms",
        "    #6 cc1 a.c                     SIGSEGV 3.00 ms",
        "  #3 sh -c 'exec cc b.c'                 became #5",
        "    #5 cc b.c                              7.00 ms",
        "#8 (from #7) lost                          running",
    ]


FLAGS = ["-DHAVE_CONFIG_H", "-I", "include", "-O2", "-Wall", "-Wextra", "-MF", ".deps/x.d"] * 3


@pytest.mark.parametrize(
    ("argv", "expected"),
    [
        (["gcc", *FLAGS, "-c", "src/x.c", "-o", "x.o"], "gcc ... -c src/x.c -o x.o"),
        (["gcc", *FLAGS, "/a/very/long/way/down/the/tree/to/x.c"], "gcc .../x.c"),
        (
            ["cc", *(f"n{n}.o" for n in range(99)), "-o", "app"],
            "cc n0.o n1.o n2.o n3.o n4.o ... app",
        ),
        (["sh", "-c", "A=1;\n\tmake " + "x " * 99], "sh -c 'A=1; make x x x x x x x x x x x ..."),
        (["echo", "\x1b[2J"], r"echo $'\e[2J'"),
    ],
)
def test_brief_keeps_what_tells_commands_apart(argv, expected):
    (line,) = log([run(1, *argv)], "--width", "54")
    assert line.removesuffix("running").rstrip() == f"#1 {expected}"


def test_no_brief_line_is_wider_than_the_terminal():
    rng = random.Random(1)
    words = ["-o", "-Wlong-option", "a.c", "/p" * 40, "界" * 30, "two\nlines", "\x07", "é" * 9, ""]
    records = []
    for id in range(1, 400):
        argv = [rng.choice(["cc", "sh", "界" * 40]), *rng.choices(words, k=rng.randrange(20))]
        records.append(run(id, *argv, spawn=id - 1 if id % 50 != 1 else None))
    records += [end(id, 10**id if id < 9 else 500, exit_code=id % 200) for id in range(1, 390)]
    for width in (40, 61, 200):
        lines = log(records, "--brief", "--show-time", env=ENV | {"COLUMNS": str(width)})
        widths = [len(t) + sum(unicodedata.east_asian_width(c) == "W" for c in t) for t in lines]
        assert (len(lines), max(widths)) == (399, width)


@needs_tool("make")
def test_brief_on_a_parallel_build(tmp_path):
    names = [f"unit{n}" for n in range(6)]
    for name in names:
        (tmp_path / f"{name}.c").write_text(f"int {name};\n")
    records = record(
        tmp_path, "-C", tmp_path, "--", "make", "-j3", *(f"{name}.o" for name in names)
    )
    lines = log(records[1:-1], "--brief")
    ran = [r for r in events(records, "exec") if r["result"] == 0]

    assert parents(lines) == {r["id"]: r["parent"] and r["parent"]["id"] for r in ran}
    assert len(lines) == len(ran) and max(map(len, lines)) == 80
    assert all(any(" cc1 " in line and f" {name}.c " in line for line in lines) for name in names)


@pytest.mark.slow
def test_brief_prints_while_the_command_runs():
    command = [TRACEWIRE, "log", "--brief", "--", "sh", "-c", "/bin/true; read x; exit 3"]
    with subprocess.Popen(
        command, env=ENV, stdin=subprocess.PIPE, stderr=subprocess.PIPE
    ) as tracer:
        first, second = tracer.stderr.readline(), tracer.stderr.readline()
        _, rest = tracer.communicate()
    assert first.endswith(b" running\n") and re.match(rb"  #\d+ true ", second)
    assert re.fullmatch(rb"#\d+ sh -c .* exit 3 .*s\n", rest)


@pytest.mark.slow
def test_brief_names_a_parent_again_after_a_break():
    records = [run(1, "make"), run(2, "a", spawn=1), run(3, "b", spawn=1)]
    for id in range(4, 100_010):
        records += [exec_event(id, id, spawn=2 + id % 2), exit_update(id, [id], exit_code=0)]
    lines = log(records, "--brief")

    assert parents(lines) == {1: None, 2: 1, 3: 1} | {n: 2 + n % 2 for n in range(4, 100_010)}
    assert [line.split() for line in lines if "continued" in line][0] == ["#2", "a", "continued"]


def test_failed_shows_only_what_ended_badly(tmp_path):
    (tmp_path / "stuck").touch()
    script = "env true; /bin/false; env stuck; sh -c 'kill -TERM $$'; :"
    env = ENV | {"PATH": f"/none:{tmp_path}:/bin", "LC_ALL": "C"}
    flags = ["--failed", "--env=none", "--stderr", "-o", "-"]
    lines = tracewire("log", *flags, "--", "sh", "-c", script, env=env).stdout.decode().splitlines()

    assert [re.sub(r"^#?\d+ (\d+|by #\d+) | after .*", "", line) for line in lines] == [
        "<sh> /bin/false [/bin/false] exited with 1",
        f"<env> {tmp_path}/stuck [stuck] failed: EACCES (Permission denied)",
        "<sh> /bin/env [env stuck] exited with 126",
        "stderr: env: 'stuck': Permission denied",
        "<sh> /bin/sh [sh -c 'kill -TERM $$'] killed by SIGTERM",
    ]


def test_failed_says_when_it_cannot_know():
    done = tracewire("log", "--failed", "-i", CORPORA / "x64-7.3-exec")
    assert done.stdout == b"" and b"so failures may be missing" in done.stderr


def test_ids_are_shown_and_found():
    records = [run(4024, "a"), run(4025, "b")]
    assert log(records, "--show-ids", "--where", "id == 4025") == ["#4025 4025 /bin/b [b]"]


def test_touches_name_their_program_and_stay_text():
    def touch(id, kind, **fields):
        return event(id, kind, pid=1, by=1, **fields)

    records = [
        source(collected=["file"]),
        run(1, "x"),
        touch(2, "file", op="write", path="/a\nb", real="/c", fd=1),
        touch(3, "file", op="rename", path="/t", to="/u"),
        touch(4, "file", op="\x1b", path={"$error": "EFAULT"}),
        touch(5, "network", op="connect", address="::1", port=80, protocol="tcp", result=-115),
        touch(6, "network", op="bind", path="@x", result=-98),
        touch(7, "stderr", text={"$partial": "one\n\x1b[2J", "reason": "cut"}),
        {"type": "loss", "source": 0, "count": 2, "lost_kind": "file"},
    ]
    assert log(records) == [
        "#1 1 /bin/x [x]",
        r"1 by #1 write $'/a\nb' is /c on fd 1",
        "1 by #1 rename /t to /u",
        "1 by #1 ? <unreadable: EFAULT>",
        "1 by #1 connect [::1]:80 tcp (in progress)",
        "1 by #1 bind @x failed: EADDRINUSE",
        "1 by #1 stderr: one",
        r"1 by #1 stderr: \e[2J",
        "1 by #1 stderr: <partial: cut>",
        "lost 2 file records",
    ]
    assert all(line.startswith("# ") for line in log(records, "--show-cmdline")[1:])


@pytest.mark.parametrize("view", [[], ["--table"]])
@pytest.mark.parametrize("option", ["--show-time", "--time-format=relative"])
def test_trace_events_and_their_execs_have_one_time_base(option, view):
    text = tracewire("log", option, *view, "-i", CORPORA / "x64-7.3-exec").stdout.decode()
    times = [float(t) for t in re.findall(r"(?m)^.*?(\d+\.\d{6,9})\b", text)]

    assert "/bin/true" in text and times[0] == 0 and max(times) < 10


def test_sources_share_a_time_base_only_on_one_clock():
    offsets = [5, 6, 10**12]
    records = [source(source=n, clock="monotonic", wall_offset_ns=o) for n, o in enumerate(offsets)]
    records += [run(n + 1, "x", source=n) for n in range(3)]
    times = [line.split()[0] for line in log(records, "--show-time")]
    assert times == ["0.000000", "0.001000", "0.000000"]


@pytest.mark.parametrize("view", ["", "trace"])
def test_a_stack_has_one_frame_a_line(view):
    lines = tracewire("log", "-i", CORPORA / "x64-7.3-stacktrace" / view).stdout.splitlines()
    assert lines[1].endswith(b" kernel_stack:") and lines[4] == b" => kernel_clone"


def graph(*args):
    lines = tracewire("log", "--graph", *args).stdout.decode().splitlines()
    return [line[30:].lstrip() for line in lines if " | " in line]


@pytest.mark.parametrize("view", ["", "trace", "trace.funcgraph-proc"])
def test_a_graph_has_the_kernels_calls_and_durations(view):
    lines = graph("-i", CORPORA / "x64-6.1-graph" / view)
    first = lines.index("| vfs_write() {")
    kernel = (CORPORA / "x64-6.1-graph/trace").read_text()

    assert lines[first + 3 : first + 7] == [
        "|       apparmor_file_permission() {",
        "7.785 us |         aa_file_perm();",
        "17.714 us |       } /* apparmor_file_permission */",
        "3.727 us |       bpf_lsm_file_permission();",
    ]
    assert sum(line.endswith("();") for line in lines) >= kernel.count("();") > 50
    assert sum(line.endswith("{") for line in lines) <= sum(" } /*" in line for line in lines)


def test_min_duration_keeps_exactly_the_longer_calls(tmp_path):
    capture = CORPORA / "x64-6.1-graph"
    calls = [
        r["fields"].get("duration_ns", 0)
        for r in events(record(tmp_path, "-i", capture), "trace-event")
    ]
    shown = [line.split()[0] for line in graph("--min-duration", "0.1ms", "-i", capture)]

    assert sorted(t for t in shown if t != "|") == sorted(
        f"{n / 1000:.3f}" for n in calls if n >= 100_000
    )


def test_a_graph_keeps_tasks_apart_and_pairs_nothing_across_a_loss():
    def call(id, pid, edge, func, depth, **fields):
        fields |= {"func": func, "depth": depth}
        return event(id, "trace-event", pid=pid, name=f"funcgraph_{edge}", fields=fields)

    records = [
        call(1, 1, "entry", "a", 0),
        call(2, 2, "entry", "b", 0),
        call(3, 1, "entry", "c", 1),
        call(4, 2, "exit", "b", 0, duration_ns=1500, retval=-2),
        call(5, 1, "exit", "c", 1, duration_ns=7),
        {"type": "loss", "source": 0, "count": 3},
        call(6, 1, "exit", "d", 0, duration_ns=9000),
    ]
    assert [" ".join(line.split()) for line in log(records, "--graph")] == [
        "<...>-2 1.500 us | b(); = -2",
        "",
        "<...>-1 | a() {",
        "<...>-1 0.007 us | c();",
        "<...>-1 | } /* a: its return was not seen */",
        "lost 3 records",
        "<...>-1 9.000 us | } /* d */",
    ]


def test_a_graph_of_nothing_names_the_tracer():
    assert b"function_graph" in tracewire("log", "--graph", "-i", CORPORA / "x64-7.3-exec").stderr


@pytest.mark.parametrize(
    "args",
    [
        "--min-duration=10",
        "--min-duration=-1us",
        "--min-duration=1.2.3ms",
        "--min-duration=99999999999s",
        "--width=-1",
        "--brief --table",
        "--graph --failed",
    ],
)
def test_options_that_make_no_sense_are_refused(args):
    done = tracewire("log", *args.split(), "--", "true", status=125)
    assert re.match("--([a-z-]+)", args)[1].encode() in done.stderr


def test_the_small_tools_of_libtool_and_configure_are_folded():
    def child(id, parent, *argv, status=0):
        return [run(id, *argv, spawn=parent), end(id, id, exit_code=status)]

    records = [
        run(1, "sh", "../libtool", "--mode=install", "install", "a"),
        *child(2, 1, "sed", "s/a/b/"),
        *child(3, 1, "grep", "x", status=1),
        *child(4, 1, "install", "a"),
        *child(5, 1, "mv", "a", "b", status=1),
        end(1, 6),
        run(7, "configure"),
        run(8, "cc", "conftest.c", spawn=7),
        *child(9, 8, "cc1", "conftest.c", status=1),
        end(8, 10, exit_code=1),
        *child(11, 7, "cat", "x", status=1),
        end(7, 12),
        *child(13, None, "sed", "p"),
    ]
    lines = log(records, "--brief")
    assert [line.split()[0] for line in lines] == ["#1", "#4", "#5", "#7", "#8", "#13"]
    assert ["+2 folded" in line for line in lines] == [True, False, False, True, False, False]
    assert len(log(records, "--brief", "--unfold")) == 10


@pytest.mark.parametrize(
    "form, expected",
    [
        ("iso", ["2023-11-14T18:43:21.000000-03:30 1", "2023-11-15T18:43:21.000000-03:30 2"]),
        (
            "wall",
            [
                "18:43:21.000000 1",
                "-- 2023-11-14 ends, 2023-11-15 begins --",
                "2023-11-15 18:43:21",
            ],
        ),
    ],
)
def test_a_log_that_spans_days_shows_the_date(form, expected):
    day = 86400 * 10**9
    records = [
        source(wall_offset_ns=17 * 10**17),
        run(1, "a", time_ns=10**9),
        run(2, "b", time_ns=day + 10**9),
    ]
    lines = log(records, "--time-format", form, env={"TZ": "NST3:30"})
    assert [line[: len(start)] for line, start in zip(lines, expected, strict=True)] == expected


def test_the_records_of_an_audit_trail():
    records = [
        {"type": "start", "source": 0, "gap_ns": 90 * 10**9},
        {"type": "heartbeat", "source": 0, "events": 4, "lost": 0},
    ]
    assert log(records) == ["recording started; nothing was recorded for 1m 30s before this"]
    assert log(records, "--show-heartbeats")[1] == "heartbeat events=4 lost=0"
