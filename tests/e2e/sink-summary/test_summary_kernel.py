"""The overview that summary gives of a kernel trace."""

from collections import Counter

from captures import read
from harness import CORPORA
from kernel_text import answer, lost, switch, text_of


def test_events_are_counted_by_name_and_cpu():
    capture = CORPORA / "x64-7.3-subsystems"
    events, found = read(capture).events, answer("summary", capture)["kernel"]
    assert {r["name"]: r["count"] for r in found["events"]} == Counter(e["name"] for e in events)
    assert {r["cpu"]: r["count"] for r in found["cpus"]} == Counter(e["cpu"] for e in events)
    assert found["last_ns"] == events[-1]["time_ns"]


def test_running_time_leaves_out_idle_time_and_gaps():
    lines = [switch(0, 0, 7), switch(10, 7, 0), switch(50, 0, 8), switch(52, 8, 7), lost()]
    lines += [switch(90, 7, 9), switch(99, 8, 0)]
    found = answer("summary", lines)["kernel"]
    assert [(r["comm"], r["running_ns"]) for r in found["tasks"]] == [("t7", 10_000), ("t8", 2000)]
    assert found["cpus"] == [{"cpu": 0, "count": 6, "running_ns": 12_000}]
    text = text_of("summary", lines)
    assert text.startswith("6 kernel events in 99.0 us, from 2 tasks on 1 CPU\n")
    assert "No program ran" not in text
