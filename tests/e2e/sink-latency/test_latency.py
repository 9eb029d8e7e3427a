"""latency: exact pairs on made-up text, and real captures against trace-cmd."""

import json
import re
import subprocess
from collections import Counter, defaultdict

import pytest
from captures import read
from harness import CORPORA, needs_root, needs_tool, tracewire
from kernel_text import GRAPH, answer, at, lost, switch, text_of, wake

DAT = CORPORA / "x64-6.1-dat7/trace.dat"


def waits(lines):
    rows = answer("latency", lines)["wakeups"]
    return {row["pid"]: (row["count"], row["total_ns"] // 1000) for row in rows}


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ([wake(0, 7), switch(5, 1, 7)], {7: (1, 5)}),
        ([wake(0, 7, "sched_waking"), switch(5, 1, 7)], {7: (1, 5)}),
        ([wake(0, 7, "sched_waking"), wake(2, 7), switch(5, 1, 7)], {7: (1, 3)}),
        ([wake(0, 7, "sched_wakeup_new"), switch(4, 1, 7, cpu=1)], {7: (1, 4)}),
        # Coming back from preemption is no wakeup.
        ([wake(0, 7), switch(5, 1, 7), switch(6, 7, 1, "R+"), switch(90, 1, 7)], {7: (1, 5)}),
        # It was woken while it still ran.
        ([wake(0, 7), switch(50, 7, 1, "R"), switch(90, 1, 7)], {}),
        ([wake(0, 7, "sched_waking"), switch(50, 7, 1, "R+"), switch(90, 1, 7)], {}),
        # The waker was quicker than the sleeper.
        ([wake(0, 7, "sched_waking", 1), switch(1, 7, 1), switch(4, 1, 7)], {7: (1, 4)}),
        ([wake(0, 7), lost(), switch(5, 1, 7), wake(6, 8), switch(8, 7, 8)], {8: (1, 2)}),
        ([wake(0, 7), switch(5, 1, 7), lost(), wake(9, 8)], {7: (1, 5)}),
        # CPU 0 may have run the task, and woken it again, before its loss was reported.
        ([wake(0, 9), wake(1, 7, cpu=1), switch(50, 1, 7, cpu=1), lost(0), wake(60, 9)], {}),
        ([wake(5, 7), switch(4, 1, 7, cpu=1)], {}),
    ],
)
def test_waits_for_a_cpu(lines, expected):
    assert waits(lines) == expected


def test_the_worst_instance_leads_the_answer():
    lines = [wake(0, 7), switch(5, 1, 7), switch(6, 7, 1), wake(100, 7), switch(400, 1, 7, cpu=1)]
    (row,) = answer("latency", lines)["wakeups"]
    assert (row["comm"], row["min_ns"], row["max_ns"]) == ("t7", 5000, 300_000)
    assert row["worst"] == {"time_ns": 5_000_100_000, "pid": 7, "comm": "t7", "cpu": 1}
    first = text_of("latency", lines).splitlines()[0]
    assert first == "The longest wait for a CPU was 300 us: t7-7 on CPU 1 at 5.000100"


def test_a_reused_pid_is_another_task():
    lines = [wake(0, 7), switch(5, 1, 7), wake(9, 7, "sched_wakeup_new"), switch(10, 1, 7)]
    assert [row["max_ns"] for row in answer("latency", lines)["wakeups"]] == [5000, 1000]


def test_no_system_call_is_paired_across_a_loss():
    enter, leave = "sys_close(fd: 3)", "sys_close -> 0xfffffffffffffff7"
    lines = [at(0, enter), lost(), at(900, leave), at(901, enter), at(903, leave)]
    found = answer("latency", lines)
    (row,) = found["syscalls"]
    assert (row["name"], row["count"], row["max_ns"], row["errors"]) == ("close", 1, 2000, 1)
    assert row["by_error"] == [{"errno": 9, "name": "EBADF", "count": 1}]
    assert not found["complete"] and any("1 pair of events" in c for c in found["caveats"])


def test_a_call_that_both_families_of_events_show_counts_once():
    enters = ["sys_enter: NR 6 (3, 0, 0, 0, 0, 0)", "sys_close(fd: 3)"]
    exits = ["sys_exit: NR 6 = 0", "sys_close -> 0x0"]
    formats = ["--formats", CORPORA / "i686-6.1-syscalls/events"]
    for step in 1, -1:
        lines = [at(time, body) for time, body in enumerate(enters[::step] + exits[::step])]
        rows = answer("latency", lines, *formats)["syscalls"]
        assert [(row["name"], row["count"], row["total_ns"]) for row in rows] == [
            ("close", 1, 2000)
        ]


def test_interrupts_nest_and_belong_to_their_cpu():
    lines = [
        at(0, "softirq_entry: vec=3 [action=NET_RX]"),
        at(1, "irq_handler_entry: irq=28 name=eth0"),
        at(2, "local_timer_entry: vector=236", cpu=1),
        at(3, "irq_handler_exit: irq=28 ret=handled", cpu=1),
        at(4, "irq_handler_exit: irq=28 ret=handled"),
        at(7, "local_timer_exit: vector=236", cpu=1),
        at(10, "softirq_exit: vec=3 [action=NET_RX]"),
    ]
    rows = answer("latency", lines)["irqs"]
    assert [(r["type"], r["number"], r["name"], r["total_ns"]) for r in rows] == [
        ("softirq", 3, "NET_RX", 10_000),
        ("vector", 236, "local_timer", 5000),
        ("irq", 28, "eth0", 3000),
    ]


def test_total_and_self_time_of_functions():
    rows = answer("latency", GRAPH)["functions"]
    assert [(r["name"], r["count"], r["total_ns"], r["self_ns"], r["max_ns"]) for r in rows] == [
        ("outer", 1, 20_000, 10_000, 20_000),
        ("leaf", 3, 6000, 6000, 3000),
        ("other", 1, 5000, 5000, 5000),
        ("middle", 1, 7000, 4000, 7000),
    ]


@pytest.mark.parametrize(
    ("capture", "table"),
    [
        ("x64-7.3-exec", "wakeups"),
        ("s390x-6.1-exec", "wakeups"),
        ("x64-7.3-syscalls", "syscalls"),
        ("x64-6.1-subsystems", "irqs"),
        ("x64-6.1-graph", "functions"),
    ],
)
def test_text_and_binary_agree(capture, table):
    def counts(source):
        rows = answer("latency", source)[table]
        return Counter((r.get("pid") or r["name"], r["count"], r.get("errors")) for r in rows)

    assert counts(CORPORA / capture) == counts(CORPORA / capture / "trace") != Counter()


def trace_cmd(*args):
    return subprocess.check_output(["trace-cmd", "report", *args, DAT], text=True)


@needs_tool("trace-cmd")
def test_wakeups_agree_with_trace_cmd():
    told = dict(re.findall(r"(Average|Maximum|Minimum).*?: ([\d.]+) usecs", trace_cmd("-w"))[2::-1])
    rows = answer("latency", DAT)["wakeups"]
    ours = {
        "Average": sum(r["total_ns"] for r in rows) // sum(r["count"] for r in rows),
        "Maximum": max(r["max_ns"] for r in rows),
        "Minimum": min(r["min_ns"] for r in rows),
    }
    assert ours == {word: int(number.replace(".", "")) for word, number in told.items()}


@needs_tool("trace-cmd")
def test_system_calls_agree_with_the_lines_of_trace_cmd():
    pattern = r"-(\d+) +\[\d+\] +([\d.]+): sys_(enter|exit): +NR (\d+)"
    entered, times = {}, defaultdict(list)
    for pid, time, edge, number in re.findall(pattern, trace_cmd("-t")):
        time = int(time.replace(".", ""))
        if edge == "enter":
            entered[pid] = (number, time)
        elif (start := entered.pop(pid, (None,)))[0] == number:
            times[number].append(time - start[1])
    ours = [(r["count"], r["total_ns"], r["max_ns"]) for r in answer("latency", DAT)["syscalls"]]
    assert len(ours) > 20
    assert sorted(ours) == sorted((len(t), sum(t), max(t)) for t in times.values())


def test_a_field_that_it_skips_still_reaches_a_filter_and_another_sink(tmp_path):
    by_filter = answer("latency", DAT, "--where", "name != sched_wakeup || fields.prio >= 0")
    assert by_filter["wakeups"] == answer("latency", DAT)["wakeups"] != []
    sinks = f"[{{sink: latency, output: /dev/null}}, {{sink: log, output: {tmp_path}/log}}]"
    (tmp_path / "p.yaml").write_text(f"version: 1\nsources: [{{input: {DAT}}}]\nsinks: {sinks}\n")
    tracewire("run", tmp_path / "p.yaml")
    assert (tmp_path / "log").read_bytes() == tracewire("log", "-i", DAT).stdout


def test_errors_are_those_of_the_exit_events():
    capture = CORPORA / "x64-7.3-syscalls"
    exits = [e for e in read(capture).events if e["name"].startswith("sys_exit_")]
    failed = Counter(e["name"].removeprefix("sys_exit_") for e in exits if e["fields"]["ret"] < 0)
    rows = answer("latency", capture)["syscalls"]
    assert {row["name"]: row["errors"] for row in rows if row["errors"]} == failed != {}


def test_ticks_are_not_taken_for_nanoseconds():
    found = answer("latency", CORPORA / "x64-7.3-clock-counter")
    assert found["wakeups"] == [] and "without a time" in found["caveats"][0]


def test_a_trace_with_nothing_to_time_says_what_to_record():
    assert "sched_switch" in text_of(
        "latency", CORPORA / "x64-7.3-marker/trace", "--where", "name == print"
    )


@needs_root
def test_a_command_gets_the_events_recorded(tmp_path):
    command = ["sh", "-c", "sleep 0.05; cat /no/such 2>&-; exit 3"]
    tracewire("latency", "--format", "json", "-o", tmp_path / "a", "--", *command, status=3)
    found = json.loads((tmp_path / "a").read_text())
    calls = {row["name"]: row for row in found["syscalls"]}
    assert calls["clock_nanosleep"]["max_ns"] >= 50_000_000
    assert "ENOENT" in {error["name"] for error in calls["openat"]["by_error"]}
    assert "sleep" in {row["comm"] for row in found["wakeups"]}
