"""Where a task's time went, and why it did not run: on made-up text, and on planted causes."""

import json
import subprocess

import pytest
from harness import CORPORA, needs_root, tracewire
from kernel_text import answer, at, lost, switch, text_of, wake

PLANTED = CORPORA / "planted"
STATES = "running_ns", "runnable_ns", "sleeping_ns", "blocked_ns", "unknown_ns"

# The first part's cause and task, and the chain.
CAUSES = {
    "hog": ("cpu", "hog", []),
    "preemption": ("cpu", "hog", []),
    "inversion": ("cpu", "hog", ["holder"]),
    "pipes": ("work", "producer", ["filter", "relay", "producer"]),
    "fsync": ("disk", None, ["jbd2/nvme0n1-8"]),
    "throttle": ("throttled", None, []),
    "storm": ("irq", None, []),
}


def first_cause(explanation):
    parts = explanation["parts"]
    assert sum(part["ns"] for part in parts) == explanation["duration_ns"]
    assert parts == sorted(parts, key=lambda part: -part["ns"])
    return parts[0]["cause"], parts[0].get("comm"), [task["comm"] for task in explanation["chain"]]


def task(lines, pid):
    return next(row for row in answer("latency", lines)["tasks"] if row["pid"] == pid)


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    program = tmp_path_factory.mktemp("planted") / "planted"
    subprocess.run(["cc", "-O1", "-o", program, CORPORA / "planted.c"], check=True)
    return program


def live(folder, *args):
    done = tracewire("latency", "--format", "json", "-o", folder / "answer", *args)
    return json.loads((folder / "answer").read_text()), done.stdout.decode()


@pytest.mark.parametrize("cause", CAUSES)
def test_the_cause_planted_in_a_guest_comes_first(cause):
    found = answer("latency", PLANTED / f"{cause}.jsonl.zst", "--why", "victim")
    assert first_cause(found["explanation"]) == CAUSES[cause]


@needs_root
@pytest.mark.parametrize("cause", ["preemption", "inversion", "pipes"])
def test_the_cause_planted_here_comes_first(planted, tmp_path, cause):
    found, _ = live(tmp_path, "--why", "victim", "--", planted, cause)
    assert first_cause(found["explanation"]) == CAUSES[cause]


@needs_root
def test_times_agree_with_the_schedulers_own(planted, tmp_path):
    """The scheduler's running time leaves out what the host takes from a virtual CPU."""
    for _ in range(5):
        found, printed = live(tmp_path, "--", planted, "schedstat")
        ours = {row["pid"]: row for row in found["tasks"]}
        ratios = [
            ratio
            for pid, running, runnable, _ in (map(int, row.split()) for row in printed.splitlines())
            for ratio in (ours[pid]["running_ns"] / running, ours[pid]["runnable_ns"] / runnable)
        ]
        if ratios == pytest.approx([1] * 4, rel=0.02):
            return
    pytest.fail(f"the last run gave {ratios}")


def test_the_states_add_up_to_the_life_of_a_task():
    lines = [wake(0, 7, "sched_wakeup_new"), switch(5, 1, 7), switch(15, 7, 1, "R+")]
    lines += [switch(115, 1, 7), switch(120, 7, 1, "D"), wake(160, 7), switch(162, 1, 7)]
    lines += [switch(170, 7, 1), wake(200, 7), switch(201, 1, 7), switch(210, 7, 1, "X")]
    row = task(lines, 7)
    assert [row[state] // 1000 for state in STATES] == [32, 108, 30, 40, 0]
    assert row["max_wait_ns"] == 100_000


def test_time_across_a_loss_is_unknown():
    lines = [switch(0, 1, 7), switch(10, 7, 1, "R+"), lost(), switch(900, 1, 7), switch(910, 7, 1)]
    row = task(lines, 7)
    assert (row["max_wait_ns"], row["runnable_ns"], row["unknown_ns"]) == (0, 0, 890_000)


def test_at_chooses_the_stretch():
    lines = [switch(0, 1, 7), switch(10, 7, 8, "R+"), switch(30, 8, 7)]
    lines += [switch(40, 7, 9, "R+"), switch(400, 9, 7)]
    for options, holder, length in ([], 9, 360_000), (["--at", "5.000020"], 8, 20_000):
        found = answer("latency", lines, "--why", "t7", *options)["explanation"]
        assert (found["parts"][0]["pid"], found["duration_ns"]) == (holder, length)


def test_a_sleep_without_wakeups_is_unknown_and_names_the_event():
    lines = [switch(0, 1, 7), switch(10, 7, 1), switch(500, 1, 7)]
    assert first_cause(answer("latency", lines, "--why", "7")["explanation"])[0] == "unknown"
    assert "sched:sched_waking" in text_of("latency", lines, "--why", "7")


def test_a_task_that_is_not_there_is_an_error():
    done = tracewire("latency", "--why", "nobody", "-i", PLANTED / "hog.jsonl.zst", status=125)
    assert b"no task in the trace" in done.stderr


def test_disk_requests_by_device_and_operation():
    rows = answer("latency", PLANTED / "fsync.jsonl.zst")["block"]
    assert [(row["name"], row["count"]) for row in rows] == [
        ("259,0 write", 26),
        ("259,0 flush", 1),
        ("259,0 read", 2),
    ]


def test_the_worst_case_of_timerlat():
    lines = [at(0, "#1     context    irq timer_latency      1200 ns", cpu=2)]
    lines += [at(60, "#1     context thread timer_latency     52300 ns", cpu=2)]
    worst = answer("latency", lines)["tracers"][0]
    assert (worst["name"], worst["cpu"], worst["max_ns"]) == ("timerlat thread", 2, 52_300)


def test_time_off_the_cpu_is_folded_by_stack():
    capture = PLANTED / "fsync.jsonl.zst"
    stacks = answer("flame", capture, "--from", "off-cpu")["stacks"]
    longest = max((s for s in stacks if s["frames"][0] == "victim"), key=lambda s: s["weight"])
    assert "ext4_sync_file" in longest["frames"]
    stretch = answer("latency", capture, "--why", "victim")["explanation"]
    assert longest["weight"] >= stretch["duration_ns"]


@needs_root
def test_summary_splits_the_time_of_a_step(tmp_path):
    events = ["--events", "sched_switch,sched_wak*"]
    tracewire("json", "-o", tmp_path / "r", *events, "--", "sh", "-c", "sleep 0.3; true")
    step = answer("summary", tmp_path / "r")["step_times"][0]
    assert step["program"] == "sleep" and step["sleeping_ns"] >= 290_000_000 > step["running_ns"]
