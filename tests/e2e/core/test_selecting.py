"""--where, --under and the filter's kinds, on live traces, recordings and kernel captures."""

import json

import pytest
from harness import CORPORA, events, of_type, parse_records, record, tracewire
from recordings import END, HEADER, as_lines, event, exec_event, exit_update, replay, source

SCRIPT = "/bin/echo a; env A=1 sh -c '/bin/echo b; /bin/true'; /bin/false; exit 3"
DAT = CORPORA / "x64-6.1-dat7" / "trace.dat"


def kept(records, *flags):
    written = parse_records(replay("json", records, *flags).encode())
    return [each["id"] for each in of_type(written, "event")]


def warnings(records, *flags, sink="log", status=0):
    data = as_lines([HEADER, *records, END])
    return tracewire(sink, "-i", "-", *flags, input=data, status=status).stderr.decode()


RECORDS = [
    source(),
    exec_event(1, time_ns=5 * 10**9, filename="/bin/sh", argv=["sh", "-c"], env=["J=8", "E="]),
    exec_event(
        2,
        spawn=1,
        time_ns=6_500_000_000,
        filename="./g++",
        argv=["g++", "a b.c", {"$error": "EFAULT"}],
        env=[{"$redacted": "J="}],
        fds=[{"fd": 0, "path": "/dev/null"}, {"fd": 3, "path": "/x"}],
    ),
    event(3, "trace-event", fields={"s": 1, "f": 5, "r": -2}, labels={"s": "S", "f": "A|B"}),
    event(
        4,
        "trace-event",
        fields={"s": "S", "f": "A|B", "p": {"$int": "0xffffffffffffffff"}},
        labels={"e": "EIO"},
    ),
    event(5, "tick", load=0.5, up=True, gone=None, time="its own", **{"a.b": {"c d": 1}}),
]


@pytest.mark.parametrize(
    ("expression", "ids"),
    [
        ("program == g++", [2]),
        ("argv ~ '* b.c'", [2]),
        ('argv =~ "^-[a-c]$"', [1]),
        ("argv[0] == sh || argv.1 == 'a b.c'", [1, 2]),
        ("argv && !(argv == -c)", [2]),
        ("argv[2] != x", []),
        ("program\xa0==\xa0sh\xa0", [1]),
        ("env.J > 4", [1]),
        ("env.J != 8", []),
        ("env.J", [1, 2]),
        ("env.E == ''", [1]),
        ("fds.path == /x && fds.fd == 0", [2]),
        ("time == 1.5s", [2]),
        ("time_ns < 0.1min", [1]),
        ("time == 'its own'", [5]),
        ("kind == exec && !parent", [1]),
        ("parent.link == spawn && parent.id == 1 && source == 0 && type == event", [2]),
        ("fields.s == S", [3, 4]),
        ("fields.s != S", []),
        ("fields.s == 1", [3]),
        ("fields.e == EIO", [4]),
        ("fields.f == A|B && fields.f & B && fields.f ~ *B", [3, 4]),
        ("fields.f & 0x4 && !(fields.f & 02) && fields.r ~ -*", [3]),
        ("fields.p > 0x7fffffffffffffff && fields.p != -1", [4]),
        ("load < 1 && load >= 5e-1 && up == true && !gone", [5]),
        ("id == 1 || id == 2 && pid == 0", [1]),
        ("(id==1||id==2)&&!!(pid==10)", [1, 2]),
    ],
)
def test_what_an_expression_selects(expression, ids):
    assert kept(RECORDS, "--where", expression) == ids


@pytest.mark.parametrize(
    ("expression", "column", "why"),
    [
        ("", 0, "expected a path"),
        ("pid = 1", 4, "write =="),
        ("pid ==", 6, "expected a value"),
        ("pid == 1 and id == 2", 9, "write && for and"),
        ("comm == é b", 10, "needs quotes"),
        ("(pid == 1", 0, "never closed"),
        ("pid == 1)", 8, "never opened"),
        ("comm == 'a", 8, "never closed"),
        ("comm == “a”", 8, "typographic"),
        ("pid < abc", 6, "needs a number"),
        ("pid < 18446744073709551616", 6, "64 bits"),
        ("time > 1.5", 7, "needs a unit"),
        ("comm =~ '('", 8, "not a regular expression"),
        ("comm =~ '((a{999}){999}){999}'", 8, "too large"),
        ("(" * 33 + "pid" + ")" * 33, 32, "limit of 32"),
        ("!" * 100_000, 63, "limit of 8192"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_mistake_is_refused_with_a_caret(tmp_path, expression, column, why):
    done = tracewire("log", "--where", expression, "--", "touch", tmp_path / "ran", status=125)
    first, _, caret = done.stderr.decode().splitlines()
    assert why in first and caret == " " * (2 + column) + "^"
    assert not (tmp_path / "ran").exists()


def test_paths_that_no_event_had_are_warned_of():
    assert warnings(RECORDS, "--where", "id == 0 && (progam || env.j || r || fds.pth)") == "".join(
        f"tracewire: warning: no event had '{path}'; did you mean '{nearest}'?\n"
        for path, nearest in [
            ("progam", "program"),
            ("env.j", "env.J"),
            ("r", "fields.r"),
            ("fds.pth", "fds.path"),
        ]
    )
    assert warnings(RECORDS, "--where", "id == 0 && load > 1") == ""
    assert "held only names, such as 'S'" in warnings(RECORDS[4:], "--where", "fields.s == 1")


def test_only_events_are_hidden_and_never_a_warning():
    records = [
        source(),
        exec_event(1),
        event(2, "warning", message="w"),
        event(3, "error", message="e"),
        {"type": "loss", "source": 0, "count": 1},
        exit_update(10, [1]),
    ]
    for flag in "--where", "--under":
        written = parse_records(replay("json", records, flag, "pid == 0").encode())
        assert written[1:-2] == [records[0], *records[2:]]


TREE = [
    exec_event(1, pid=1, filename="make"),
    event(2, "new-child", pid=2, ppid=1),
    exec_event(3, pid=2, spawn=1, filename="cc", result=-2),
    event(4, "trace-event", pid=2),
    exec_event(5, pid=2, spawn=1, filename="cc"),
    event(6, "new-child", pid=3, ppid=2),
    exec_event(7, pid=3, spawn=5, filename="as"),
    event(8, "file", pid=3, by=7),
    event(9, "file", pid=1, by=1),
    event(10, "trace-event", pid=4, tgid=3),
    exit_update(3, [7]),
    event(11, "trace-event", pid=3),
    exec_event(12, pid=3, spawn=1, filename="ld"),
]


def test_under_keeps_all_that_descends():
    assert kept(TREE, "--under", "program == cc") == [3, 5, 6, 7, 8, 10]
    assert kept(TREE, "--under", "program == as", "--under", "program == ld") == [7, 8, 10, 12]
    assert kept(TREE, "--under", "program == cc", "--where", "pid == 3", "--where", "by") == [8]


def test_each_sink_selects_for_itself_live_and_on_replay(tmp_path):
    sinks = [
        {"sink": "json", "output": "all", "filter": {"only": "all"}},
        {"sink": "json", "output": "top"},
        {"sink": "json", "output": "own", "filter": {"under": "env.A == 1", "only": "exec"}},
    ]
    pipeline = {"sources": [{"backend": "ptrace"}], "filter": {"where": "program == echo"}}
    (tmp_path / "p.json").write_text(json.dumps(pipeline | {"sinks": sinks}))

    def results():
        return [
            [e["argv"][-1] for e in events(records, "exec") if e["result"] == 0]
            for records in (parse_records((tmp_path / n).read_bytes()) for n in ("top", "own"))
        ]

    expected = [["a", "b"], ["/bin/echo b; /bin/true", "b", "/bin/true"]]
    tracewire("run", "p.json", "--", "sh", "-c", SCRIPT, cwd=tmp_path, status=3)
    assert results() == expected
    (tmp_path / "all").rename(tmp_path / "first")
    (tmp_path / "top").unlink()
    tracewire("run", "p.json", "-i", "first", cwd=tmp_path)
    assert results() == expected


def test_a_field_is_collected_for_an_expression_alone():
    flags = [
        "--env",
        "none",
        "--fds",
        "none",
        "--where",
        "cgroup ~ /* && env.A == 1 && fds.fd == 1",
    ]
    done = tracewire("log", *flags, "--", "sh", "-c", "/bin/true a; A=1 /bin/true b")
    assert [b"true b" in line for line in done.stderr.splitlines()] == [True]


def test_an_expression_cannot_probe_a_redacted_value(tmp_path):
    flags = ["--redact", "KEY", "--where", "env.KEY ~ s* || env ~ *=sword*"]
    assert not events(record(tmp_path, *flags, "--", "true", env={"KEY": "swordfish"}), "exec")


def test_a_report_answers_for_the_selected_part_and_says_so():
    records = [
        exec_event(1, pid=1, time_ns=0),
        exec_event(2, pid=2, spawn=1, time_ns=100, filename="/bin/cc"),
        exit_update(2, [2], time_ns=400, exit_code=0),
        exit_update(1, [1], time_ns=9000, exit_code=0),
    ]
    report = json.loads(replay("summary", records, "--format=json", "--under", "program == cc"))
    assert (report["wall_ns"], report["complete"]) == (300, False)
    assert "it covers only the events selected by --under 'program == cc'" in report["caveats"]


@pytest.mark.parametrize(
    "expression",
    [
        "name == sched_switch && fields.prev_state == S",
        "fields.prev_state & 1 || fields.comm ~ s*",
        "!(cpu == 0 || time < 1ms) && !fields.pid",
        "comm == sh || id == 77",
        "kind == exec",
    ],
)
def test_skipping_records_early_changes_nothing(expression):
    skipping = tracewire("json", "--where", expression, "-i", DAT).stdout
    assert events(parse_records(skipping), "exec" if "exec" in expression else "trace-event")
    assert skipping == tracewire("json", "--where", expression, "--redact=NONE", "-i", DAT).stdout


def test_text_and_binary_give_the_same_events():
    folder = CORPORA / "x64-7.3-comms"
    where = ["--where", "fields.prev_state == S || fields.prev_state != R && fields.next_pid > 0"]
    text, binary = (
        [e["time_ns"] // 10**6 for e in events(parse_records(done.stdout), "trace-event")]
        for done in (tracewire("json", *where, "-i", path) for path in (folder / "trace", folder))
    )
    assert text and text == binary


def test_filters_take_the_kinds_of_plugins():
    ticks = [exec_event(1), event(2, "tick"), event(3, "beat")]
    assert kept(ticks, "--filter", "tick") == [2]
    assert kept(ticks, "--filter-exclude", "tick") == [1, 3]
    assert "no event was of the kind 'bogus'" in warnings(ticks, "--filter", "bogus")
    assert warnings(ticks, "--filter", "trace-format") == ""
    slip = warnings(ticks, "--filter", "trace-formt", status=125)
    assert "did you mean 'trace-format'" in slip
    shown = ["--show-format", "sched_switch", "-i", CORPORA / "x64-7.3-comms"]
    formats = parse_records(tracewire("json", "--filter", "trace-format", *shown).stdout)
    assert [e["name"] for e in of_type(formats, "event")] == ["sched_switch"]


@pytest.mark.parametrize("sink", ["log", "summary"])
def test_records_of_an_unknown_type_are_counted(sink):
    records = [source(), {"type": "metric", "source": 0}, {"type": "span", "source": 0}]
    assert "2 records of an unknown type were skipped" in warnings(records, sink=sink)
    assert warnings(records, sink="json") == ""


def test_an_expression_that_no_sink_uses_is_warned_of(tmp_path):
    (tmp_path / "p.yaml").write_text("sinks: [{sink: json, filter: {only: exec}}]")
    data = as_lines([HEADER, END])
    done = tracewire("run", tmp_path / "p.yaml", "--where", "pid", "-i", "-", input=data)
    assert b"--where 'pid' had no effect" in done.stderr


@pytest.mark.parametrize(
    ("value", "why"), [("!parent", "put it in quotes"), ("!(pid == 1)", "quotes"), ("", "nothing")]
)
def test_an_expression_that_yaml_would_swallow_is_refused(value, why):
    text = f"filter:\n  where: {value}\nsources: [{{backend: ptrace}}]\nsinks: [{{sink: log}}]\n"
    assert why in tracewire("check", "-", input=text.encode(), status=125).stderr.decode()
