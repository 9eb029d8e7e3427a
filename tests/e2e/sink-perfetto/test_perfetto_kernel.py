"""sink-perfetto on kernel trace events."""

import pytest
from harness import CORPORA, TRACEWIRE, events, needs_root, of_type, record, tracewire
from perfetto_trace import Timeline
from test_perfetto import event, recording, replay, run


def convert(*args):
    return Timeline(tracewire("perfetto", *args).stdout)


def trace_events(*rows):
    """Rows of pid, time, name and fields."""
    return [
        event("trace-event", n, pid, when, cpu=0, comm="task", name=name, fields=fields)
        for n, (pid, when, name, fields) in enumerate(rows, 1)
    ]


def markers(*texts):
    return replay(*trace_events(*((5, n, "print", {"buf": t}) for n, t in enumerate(texts, 1))))


def switches(trace):
    return [
        (cpu, s.prev_pid, s.prev_comm, s.prev_state, s.next_pid) for cpu, _, s in trace.switches
    ]


@pytest.mark.parametrize("capture", ["x64-7.3-exec", "s390x-6.1-exec"])
def test_text_and_binary_give_the_same_scheduling(tmp_path, capture):
    text, binary = convert("-i", CORPORA / capture / "trace"), convert("-i", CORPORA / capture)
    lines = (CORPORA / capture / "trace").read_bytes().count(b" sched_switch: ")

    assert len(text.switches) >= lines > 0
    assert switches(text) == switches(binary)


def test_other_events_are_instants_with_their_fields(tmp_path):
    capture = CORPORA / "x64-7.3-exec"
    records = events(record(tmp_path, "-i", capture), "trace-event")
    expected = [r for r in records if r["name"] != "sched_switch"]
    trace = convert("-i", capture)
    instants = [i for i in trace.instants if "common_cpu" in i.args]

    assert [(i.name, i.start) for i in instants] == [(r["name"], r["time_ns"]) for r in expected]
    for instant, source in zip(instants, expected, strict=True):
        assert trace.tracks[instant.track].thread.tid == source["pid"]
        if source["name"] == "sched_process_exec":
            assert source["fields"].items() <= instant.args.items()
    assert any(s.category == "exec" for s in trace.slices)


# Perfetto reads Linux 4.4's bits: 0x200 is parked, 0x402 idle and 0x800 preempted.
@pytest.mark.parametrize(
    ("letters", "number", "written"),
    [
        ("R", 0, 0),
        ("S", 1, 1),
        ("D", 2, 2),
        ("t", 8, 8),
        ("Z", 0x20, 0x20),
        ("P", 0x40, 0x200),
        ("I", 0x80, 0x402),
        ("R+", 0x100, 0x800),
        ("R+", 0x1000, 0x800),
        ("D|K", 0x82, 0x82),
    ],
)
def test_a_state_is_the_same_in_letters_and_as_a_number(letters, number, written):
    fields = {"prev_comm": "a", "prev_pid": "7", "prev_prio": -1}
    fields |= {"next_comm": "b", "next_pid": 8, "next_prio": 120}
    for state in (letters, number):
        trace = replay(*trace_events((7, 1, "sched_switch", fields | {"prev_state": state})))
        assert switches(trace) == [(0, 7, "a", written, 8)]


def test_a_span_with_missing_switches_is_left_blank():
    def switch(when, previous, following):
        fields = {"prev_comm": "a", "prev_pid": previous, "prev_prio": 120, "prev_state": "D"}
        fields |= {"next_comm": "b", "next_pid": following, "next_prio": 120}
        return previous, when, "sched_switch", fields

    trace = replay(*trace_events(switch(10, 1, 2), switch(20, 3, 0), switch(30, 0, 4)))

    assert [(when, s.prev_pid, s.next_pid) for _, when, s in trace.switches] == [
        (10, 1, 2),
        (10, 2, 0),
        (20, 0, 3),
        (20, 3, 0),
        (30, 0, 4),
    ]
    assert trace.named("some switches were not recorded: those spans are left blank").start == 20


def test_a_switch_that_lacks_a_field_is_kept_as_an_instant():
    trace = replay(*trace_events((7, 1, "sched_switch", {"prev_pid": 7})))
    assert (trace.switches, trace.named("sched_switch").args["prev_pid"]) == ([], 7)


def test_markers_of_a_real_capture():
    trace = convert("-i", CORPORA / "x64-7.3-marker" / "trace")
    outer, inner = trace.named("outer"), trace.named("in: ner")

    assert (outer.depth, outer.start, outer.end) == (0, 1573894339000, 1573895384000)
    assert (inner.depth, inner.start, inner.end) == (1, 1573894355000, 1573895366000)
    assert trace.counters["depth"] == [(1573895330000, 42)]
    assert trace.named("hello world").end is None


def test_markers_that_pair_with_nothing():
    odd = ["E|5", "B", "B|5", "C|5|n", "C|5|n|x", "F|5|async|1", "S|5|x", "G|5|t|1"]
    trace = markers(*odd, "C|5|n|-2", "C|5|n|0.5|category", "B|5|open")

    assert [i.name for i in trace.instants] == odd
    assert trace.counters["n"] == [(9, -2), (10, 0.5)]
    assert trace.named("open").args == {"ended": "still running when the trace ended"}


def test_async_markers_overlap_and_end_on_any_thread():
    texts = ["S|7|load|1", "S|7|load|2", "F|8|load|1", "F|7|load|1", "S|7|load|3", "F|7|load|2"]
    texts += ["G|7|disk|a|b|9", "H|7|disk|9"]
    rows = ((n, n, "print", {"buf": text}) for n, text in enumerate(texts, 1))
    trace = replay(*trace_events(*rows))

    assert [(s.name, trace.lane(s), s.start, s.end) for s in trace.slices] == [
        ("load", "load", 1, 4),
        ("load", "load", 2, 6),
        ("load", "load", 5, 8),
        ("a|b", "disk", 7, 8),
    ]
    assert trace.slices[2].args == {"cookie": "3", "ended": "still running when the trace ended"}
    assert [i.name for i in trace.instants] == ["F|8|load|1"]


@pytest.mark.parametrize("view", ["", "trace"])
def test_a_system_call_that_is_traced_twice_is_one_slice(tmp_path, view):
    capture = CORPORA / "x64-7.3-syscalls" / view
    records = events(record(tmp_path, "-i", capture), "trace-event")
    entries = [r for r in records if r["name"] == "sys_enter"]
    trace = convert("-i", capture)
    calls = [s for s in trace.slices if s.category == "syscall"]
    unpaired = [i for i in trace.instants if i.name == "sys_enter"]

    assert len(calls) + len(unpaired) == len(entries) and len(unpaired) < len(calls) / 10
    assert (calls[0].name, calls[0].args["oldfd"], calls[0].args["ret"]) == ("dup2", 12, 1)
    assert (calls[0].start, trace.lane(calls[0])) == (entries[0]["time_ns"], "System calls")
    assert sum(i.name.startswith("sys_exit") for i in trace.instants) < 20


def test_only_an_entry_and_its_own_exit_make_a_slice():
    rows = trace_events(
        (5, 1, "sys_enter", {"id": 0}),
        (5, 2, "sys_enter", {"id": 1}),
        (6, 3, "sys_exit", {"id": 1, "ret": 0}),
        (5, 4, "sys_exit", {"id": 1, "ret": -2}),
        (5, 5, "sys_enter", {"id": 2}),
        (5, 6, "sys_exit", {"id": 3, "ret": 0}),
        (5, 7, "sys_enter", {"id": 4}),
        (5, 9, "sys_exit", {"id": 4, "ret": 0}),
    )
    rows[1]["labels"], rows[3]["labels"] = {"id": "write"}, {"ret": "ENOENT"}
    trace = replay(*rows[:-1], {"type": "loss", "source": 0, "count": 1}, rows[-1])
    (call,) = trace.slices

    assert (call.name, call.start, call.end, call.args["result"]) == ("write", 2, 4, "ENOENT")
    assert sorted(i.start for i in trace.instants if i.category != "loss") == [1, 3, 5, 6, 7, 9]


def test_interrupts_are_slices_of_their_cpu():
    trace = replay(
        *trace_events(
            (5, 1, "softirq_entry", {"vec": 1}),
            (5, 2, "irq_handler_entry", {"irq": 28, "name": "disk"}),
            (5, 3, "irq_handler_exit", {"irq": 28, "ret": 1}),
            (5, 4, "softirq_exit", {"vec": 1}),
            (0, 5, "local_timer_entry", {"vector": 236}),
            (0, 6, "local_timer_exit", {"vector": 236}),
        )
    )
    assert [(s.name, trace.lane(s), s.start, s.end) for s in trace.slices] == [
        ("disk", "CPU 0 hard interrupts", 2, 3),
        ("softirq 1", "CPU 0 softirqs", 1, 4),
        ("local_timer", "CPU 0 hard interrupts", 5, 6),
    ]


def test_markers_past_the_depth_limit_keep_their_pairs():
    trace = markers(*["B|5|deep"] * 1030, *["E"] * 1030)

    assert (len(trace.slices), len(trace.instants)) == (1024, 12)
    assert (trace.slices[0].start, trace.slices[0].end) == (1, 2060)


@pytest.mark.parametrize("view", ["", "trace", "trace.funcgraph-abstime", "trace.funcgraph-proc"])
def test_function_graph_nests(view):
    trace = convert("-i", CORPORA / "x64-6.1-graph" / view)
    first = next(n for n, s in enumerate(trace.slices) if s.name == "rw_verify_area")
    calls = [s for s in trace.slices[first:] if s.track == trace.slices[first].track][:4]

    assert [(s.name, s.depth) for s in calls] == [
        ("rw_verify_area", 1),
        ("security_file_permission", 2),
        ("apparmor_file_permission", 3),
        ("aa_file_perm", 4),
    ]
    if view:
        assert [s.end - s.start for s in calls] == [38152, 31880, 17714, 7785]
    if view == "trace":
        assert trace.named("no times: only order and durations are real")


def test_a_call_or_a_return_that_was_lost():
    trace = replay(
        *trace_events(
            (5, 1, "funcgraph_exit", {"depth": 3}),
            (5, 2, "funcgraph_entry", {"func": "outer", "depth": 0}),
            (5, 3, "funcgraph_entry", {"func": {"$int": "0xffffffff81000000"}, "depth": 1}),
            (5, 9, "funcgraph_exit", {"func": "outer", "depth": 0}),
        )
    )
    assert [(s.name, s.start, s.end, s.args) for s in trace.slices] == [
        ("outer", 2, 9, {}),
        ("0xffffffff81000000", 3, 9, {"ended": "its return was not seen"}),
    ]
    assert [i.name for i in trace.instants] == ["funcgraph_exit"]


def test_an_overrun_is_marked(tmp_path):
    capture = CORPORA / "x64-7.3-overrun-raw"
    losses = of_type(record(tmp_path, "-i", capture), "loss")
    marks = [i for i in convert("-i", capture).instants if i.category == "loss"]

    assert [mark.args["reason"] for mark in marks] == [loss["reason"] for loss in losses] != []
    assert all(mark.start > 0 for mark in marks)


@pytest.mark.parametrize(("clock", "remarks"), [("monotonic", 0), ("local", 1)])
def test_two_sources_share_one_timeline(tmp_path, clock, remarks):
    (tmp_path / "a").write_bytes(recording(run(1, 5, 100)))
    (tmp_path / "b").write_bytes(recording(*trace_events((5, 150, "tick", {})), clock=clock))
    trace = convert("-i", tmp_path / "a", "-i", tmp_path / "b")

    assert (trace.named("p1").start, trace.named("tick").start) == (100, 150)
    assert sum(i.name.startswith("another clock") for i in trace.instants) == remarks


@needs_root
def test_programs_and_their_scheduling_line_up():
    command = ["perfetto", "-o", "-", "--events", "sched_switch", "--", "sleep", "0.01"]
    trace = Timeline(tracewire("--mount", TRACEWIRE, *command, program="unshare").stdout)
    (sleep,) = trace.slices
    naps = [when for _, when, s in trace.switches if s.prev_pid == sleep.args["pid"]]

    assert any(sleep.start < when < sleep.end for when in naps)
    assert not any(i.name.startswith("another clock") for i in trace.instants)


def test_ticks_are_drawn_and_said_to_be_ticks():
    (row,) = trace_events((5, 0, "tick", {}))
    del row["time_ns"]
    trace = replay(row | {"ticks": 77})
    assert trace.named("tick").start == trace.named("the clock counts ticks, drawn as ns").start
    assert trace.named("tick").start == 77
