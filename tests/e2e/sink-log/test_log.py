"""sink-log: what each line says."""

import os
import pty
import re
import subprocess

import pytest
from harness import ENV, TRACEWIRE, tracewire
from recordings import as_lines, encode, event, exec_event, exit_update, replay, source


def log(records, *args, **options):
    return replay("log", records, *args, **options).splitlines()


def fd(number, path, flags=0, **fields):
    return {"fd": number, "path": path, "flags": flags, **fields}


def trace(id, name="sched_switch", time_ns=3_049_350_000, **fields):
    head = {"pid": 38, "cpu": 0, "comm": "sleep", "flags": "d..2.", "context": "nopreempt"}
    return event(
        id, "trace-event", time_ns=time_ns, system="sched", name=name, fields=fields, **head
    )


def test_a_live_command(tmp_path):
    (tmp_path / "script").write_text("#!/bin/sh -e\n")
    (tmp_path / "script").chmod(0o755)
    script = "A='1 2' ./script x '' >out; exec ./missing 2>&-"
    options = ["--show-cwd", "--show-interpreters", "--indent"]
    done = tracewire(*options, "--", "/bin/sh", "-c", script, cwd=tmp_path, status=127)
    lines = re.sub(r"(?m)^( *)\d+", r"\1PID", done.stderr.decode()).splitlines()
    assert lines[1:] == [
        f"  PID <sh> ./script [./script x ''] via /bin/sh -e in {tmp_path}"
        f" env [+A='1 2' +PWD={tmp_path}] fds [1>{tmp_path}/out]",
        f"PID <sh> ./missing [./missing] failed: ENOENT (No such file or directory) in {tmp_path}"
        f" env [+PWD={tmp_path}] fds [2>&-]",
        "PID command exited with 127",
    ]


FAMILY = [
    source(env=["A=1", "B=1", "C=1"], fds=[fd(0, "/dev/null"), fd(3, "/three")]),
    exec_event(1, env=["A=1", "B=2", "C=1"], fds=[fd(0, "/in put"), fd(3, "/three")]),
    exec_event(
        2, 11, spawn=1, env=["D=", "B=2", "A=1"], fds=[fd(0, "/in put"), fd(4, "/l", 0o2001)]
    ),
]


@pytest.mark.parametrize(
    ("baseline", "expected"),
    [
        ("parent", " env [-C +D=] fds [3>&- 4>>/l]"),
        ("start", " env [~B=2 -C +D=] fds [0<'/in put' 3>&- 4>>/l]"),
        ("all", " env [D= B=2 A=1] fds [0<'/in put' 4>>/l]"),
        ("none", ""),
    ],
)
def test_baselines(baseline, expected):
    assert log(FAMILY, "--env", baseline, "--fds", baseline)[1] == "11 /bin/x" + expected


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (["A=1", "A=2"], ["A=1", "A=3", "A=1"], "[~A=3 +A=1]"),
        (["A=1", "bare"], ["A", "-x=1", "=2"], "[+''=2 +-x=1 ~A -bare]"),
        (["A=1", "AB=1"], ["AB=1", "A=1", "A-=1"], "[+A-=1]"),
        ([{"$redacted": "A="}], [{"$redacted": "B="}, {"$redacted": "A="}], "[+B=<redacted>]"),
        (["A=1", "B=1"], ["A=2", {"$error": "EFAULT"}], "[~A=2 <unreadable: EFAULT>]"),
        (["A=1", "B=1"], {"$partial": ["A=1"], "reason": "cut"}, "[<partial: cut>]"),
        (["A=12"], [{"$partial": "A=1", "reason": "cut"}], "[~A=1<partial: cut>]"),
        (["A=1"], {"$error": "EPERM"}, "[<unreadable: EPERM>]"),
        ({"$error": "EPERM"}, ["A=1"], "[?]"),
    ],
)
def test_awkward_environments(before, after, expected):
    assert log([source(env=before), exec_event(1, env=after)]) == [f"10 /bin/x env {expected}"]


def test_a_parent_that_has_exited_is_still_the_baseline():
    others = [exec_event(id, 12, env=["Z=1"]) for id in range(2, 50)]
    ended = [exit_update(10, [1]), exit_update(12, list(range(2, 50)))]
    orphan = exec_event(50, 11, spawn=1, env=["A=1", "B=1"])
    records = [source(env=[]), exec_event(1, env=["A=1"]), *others, *ended, orphan]
    assert log(records)[-1] == "11 /bin/x env [+B=1]"


def test_an_unknown_parent_is_said_so():
    records = [source(env=["A=1"]), exec_event(5, spawn=2, env=["A=2"])]
    assert log(records) == ["10 /bin/x env [<since the start> ~A=2]"]


def test_unreadable_values_are_marked():
    argv = {"$partial": ["a", {"$error": "EFAULT"}, {"$redacted": "T="}], "reason": "too long"}
    assert log([exec_event(1, filename={"$error": "EFAULT"}, argv=argv, result=-14)]) == [
        "10 <unreadable: EFAULT> [a <unreadable: EFAULT> T=<redacted>]<partial: too long>"
        " failed: EFAULT (Bad address)"
    ]


def test_execveat_shows_what_ran():
    records = [exec_event(1, filename="", dirfd=3, exe="/memfd:x (deleted)")]
    assert log(records) == ["10 '' at fd 3 is '/memfd:x (deleted)'"]


EVERY_OPTION = ["--show-cwd", "--show-interpreters", "--show-exits", "--show-time", "--env=all"]
LAYOUTS = [[], ["--table"], ["--show-redirections"]]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_traced_bytes_stay_text(layout):
    evil = encode(bytes(range(256)) + "\x9b\u202e\u2028".encode())
    fields = dict.fromkeys(["comm", "filename", "cwd", "message", "name", "flags"], evil)
    lists = {"argv": [evil], "env": [evil], "fds": [fd(0, evil)], "interpreters": [{"path": evil}]}
    records = [
        exec_event(1, **fields, **lists),
        event(2, "warning", **fields),
        event(3, "trace-event", fields={"\x1b\t\n": evil, "e": {"$error": evil}}, **fields),
        event(4, "\x1b[2J", **fields),
    ]
    text = replay("log", records, "--filter=all", *EVERY_OPTION, *layout)
    assert text.replace("\n", "").isprintable()
    assert text.count("\n") == (6 if layout == ["--table"] else 4)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("value", [None, 7, -(2**63), "s", [[]], [3], {"a": {}}, {"$error": "E"}])
def test_fields_of_any_type_are_shown(layout, value):
    names = "comm filename argv env fds cwd interpreters dirfd exe result cpu flags name system"
    fields = dict.fromkeys([*names.split(), "fields", "usage", "signal", "message", "ppid"], value)
    kinds = ["exec", "exec", "trace-event", "trace-format", "new-child", "tracee-exit", "error"]
    records = [event(id, kind, pid=1, **fields) for id, kind in enumerate(kinds, 1)]
    records = [source(**fields), *records, exit_update(1, [2], **fields)]
    assert len(log(records, "--filter=all", *EVERY_OPTION, *layout)) >= len(kinds)


def test_indent_and_successful_only():
    records = [
        exec_event(1),
        exec_event(2, 11, spawn=1, result=-2),
        exec_event(3, 11, spawn=1),
        exec_event(4, 11, become=3),
        exec_event(5, 12, spawn=4),
    ]
    lines = log(records, "--indent", "--successful-only")
    assert lines == ["10 /bin/x", "  11 /bin/x", "  11 /bin/x", "    12 /bin/x"]


@pytest.mark.parametrize(
    ("option", "times"),
    [
        ("--show-time", ["0.000000", "1.250000"]),
        ("--time-format=clock", ["5.000000", "6.250000"]),
        ("--time-format=wall", ["03:00:05.000000", "03:00:06.250000"]),
    ],
)
def test_times(option, times):
    records = [
        source(wall_offset_ns=(20_000 * 86400 + 3600) * 10**9),
        exec_event(1, time_ns=5_000_000_000),
        exec_event(2, time_ns=6_250_000_999),
    ]
    assert [line.split()[0] for line in log(records, option, env={"TZ": "XXX-2"})] == times


def test_exits():
    usage = {"user_ns": 1_200_000, "system_ns": 34_000, "max_rss_kb": 15_000}
    records = [
        exec_event(1, time_ns=0),
        exec_event(2, become=1, result=-2, filename="/missing"),
        exit_update(10, [1, 2], time_ns=125 * 10**9, signal=11, usage=usage),
    ]
    assert len(log(records)) == 2
    assert log(records, "--show-exits")[-1] == (
        "10 /bin/x killed by SIGSEGV after 2m 05s, CPU 1.23 ms, peak memory 14.6 MiB"
    )


def test_other_kinds():
    records = [
        event(1, "tracee-spawn", pid=10, argv=["make", "a b"]),
        event(2, "new-child", pid=11, ppid=10, comm="make"),
        event(3, "info", message="hello"),
        {"type": "loss", "source": 0, "count": 3, "cpu": 1, "reason": "overrun"},
        {"type": "loss", "source": 0, "count": None, "reason": "overrun"},
        event(4, "tracee-exit", pid=10, signal=35),
    ]
    assert log(records, "--filter=all") == [
        "10 command started [make 'a b']",
        "11 <make> forked from 10",
        "info: hello",
        "lost 3 records on CPU 1: overrun",
        "lost an unknown number of records: overrun",
        "10 command killed by SIGRTMIN+1",
    ]


def test_a_fatal_error_is_told_once_and_reaches_a_file(tmp_path):
    data = b'{"type":"header","schema":99}\n'
    done = tracewire("log", "-i", "-", input=data, stderr=subprocess.STDOUT, status=125)
    assert done.stdout.count(b"schema 99") == 1
    done = tracewire("log", "-i", "-", "-o", tmp_path / "log", input=data, status=125)
    assert b"schema 99" in done.stderr
    assert re.fullmatch("fatal: .*schema 99.*\n", (tmp_path / "log").read_text())


@pytest.mark.parametrize(("env", "colored"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_color_on_a_terminal(env, colored):
    ours, theirs = pty.openpty()
    tracewire("log", "-i", "-", input=as_lines(FAMILY), stdout=theirs, env={"TERM": "xterm"} | env)
    os.close(theirs)
    assert (b"\x1b[" in os.read(ours, 4096)) == colored
    os.close(ours)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_color_changes_no_text(layout):
    records = [*FAMILY, trace(3, a={"$error": "E"}), exit_update(11, [2], exit_code=1)]
    colored = replay("log", records, "--color=always", *EVERY_OPTION, *layout)
    plain = replay("log", records, *EVERY_OPTION, *layout)
    assert colored != plain
    assert re.sub(r"\x1b\[\d+m", "", colored) == plain


def test_trace_event_lines():
    big = {"$int": "0xffffffff81000000"}
    records = [
        trace(1, prev_comm="a b", prev_pid=-1, args=[1, big]),
        trace(2, time_ns=3_049_350_001),
        event(3, "trace-event", ticks=123456, instance="own", name="x", fields={}),
    ]
    assert log(records) == [
        "           sleep-38      [000] d..2.     3.049350: sched_switch:"
        " prev_comm='a b' prev_pid=-1 args=[1, 0xffffffff81000000]",
        "           sleep-38      [000] d..2.     3.049350001: sched_switch:",
        "123456: own/x:",
    ]


@pytest.mark.parametrize("layout", [[], ["--table"]])
def test_large_arguments_of_system_calls_are_hexadecimal(layout):
    records = [trace(1, "sys_enter", args=[-100, 4096, 2**40]), trace(2, "timer", now=2**40)]
    lines = log(records, *layout)
    assert lines[-2].endswith(" args=[-100, 4096, 0x10000000000]")
    assert lines[-1].endswith(" now=1099511627776")


def test_function_calls_are_indented():
    records = [trace(1, "funcgraph_entry", depth=2), trace(2, "other", depth=2)]
    ends = [line.split("3.049350: ")[1] for line in log(records, "--indent")]
    assert ends == ["    funcgraph_entry: depth=2", "other: depth=2"]


def test_the_oldest_ended_parents_are_forgotten():
    records = [source(env=[])]
    for id in range(1, 101):
        records += [exec_event(id, env=["A=" + "x" * 100_000]), exit_update(10, [id])]
    env = ["A=" + "x" * 100_000]
    orphans = [exec_event(101, spawn=90, env=env), exec_event(102, spawn=1, env=env)]
    recent, old = log(records + orphans)[-2:]
    assert recent == "10 /bin/x" and old.startswith("10 /bin/x env [<since the start> +A=xxx")


@pytest.mark.parametrize(
    ("patterns", "expected"),
    [
        (["sched_switch"], ["sched_switch"]),
        (["sched:*"], ["sched_switch", "sched_waking"]),
        (["*waking", "exec"], ["sched_waking", "/bin/x"]),
        (["sched_*,!*switch"], ["sched_waking"]),
        (["!sched:sched_w*"], ["sched_switch", "/bin/x"]),
        (["irq:sched_switch"], []),
    ],
)
def test_select(patterns, expected):
    records = [trace(1), trace(2, "sched_waking"), exec_event(3), event(4, "warning", message="w")]
    lines = log(records, *(f"--select={pattern}" for pattern in patterns))
    assert [line.split()[-1].rstrip(":") for line in lines] == [*expected, "w"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [(["--select=a,,b"], b"empty"), (["--table", "--show-cmdline"], b"command lines")],
)
def test_bad_options(options, cause):
    assert cause in tracewire("log", *options, "--", "true", status=125).stderr


def test_a_table_of_one_event_has_a_column_for_each_field():
    records = [
        trace(1, prev_comm="sh", next_comm="rcu_preempt", n=13),
        trace(2, prev_comm="é", next_comm="", n=0),
    ]
    assert log(records, "--table") == [
        "time      cpu  task      context    event         prev_comm  next_comm    n",
        "--------  ---  --------  ---------  ------------  ---------  -----------  --",
        "3.049350  0    sleep-38  nopreempt  sched_switch  sh         rcu_preempt  13",
        "3.049350  0    sleep-38  nopreempt  sched_switch  'é'        ''           0",
    ]


def test_a_table_of_mixed_events_keeps_their_order():
    records = [trace(1, a=1, b=2), event(2, "warning", message="w"), trace(3, "x"), exec_event(4)]
    assert log(records, "--table") == [
        "time      cpu  task      context    event         fields",
        "--------  ---  --------  ---------  ------------  ------",
        "3.049350  0    sleep-38  nopreempt  sched_switch  a=1 b=2",
        "warning: w",
        "3.049350  0    sleep-38  nopreempt  x",
        "               <...>-10             exec          /bin/x",
    ]


def test_a_long_table_repeats_its_titles_only_when_they_move():
    records = [trace(id, a="wider" if id == 9000 else "", b=id) for id in range(1, 13000)]
    lines = log(records, "--table")
    rows = [line for line in lines if line.startswith("3.")]
    assert [int(row.split()[-1]) for row in rows] == list(range(1, 13000))
    titles = [line for line in lines if line.startswith("time")]
    assert [title.endswith("a      b") for title in titles] == [False, True]
    assert rows[-1].index("12999") == titles[-1].index("b")


def test_a_table_follows_a_live_input():
    command = [TRACEWIRE, "log", "--table", "-i", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=ENV) as child:
        child.stdin.write(as_lines([trace(1, a=1)]))
        child.stdin.flush()
        assert [child.stdout.readline()[:4] for _ in range(3)] == [b"time", b"----", b"3.04"]
        child.communicate()


def test_format_listing():
    field = {"name": "prev_comm", "type": "char[16]", "offset": 8, "size": 16, "signed": False}
    listing = {"system": "sched", "name": "x", "format_id": 7, "print_fmt": '"%s", REC->prev_comm'}
    records = [event(1, "trace-format", fields=[field | {"shape": "string"}], **listing)]
    assert log(records, "--filter=all") == [
        "sched:x id 7",
        "  name       type      offset  size  signed  shape",
        "  prev_comm  char[16]  8       16    false   string",
        '  print fmt: "%s", REC->prev_comm',
    ]
