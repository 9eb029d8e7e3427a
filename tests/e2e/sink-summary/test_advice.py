"""The findings and the predictions of summary. Times come from made-up recordings."""

import json
import os
import random

import pytest
from harness import tracewire
from recordings import event
from reports import MS, Run, live, write

needs_two_cores = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")


class Build(Run):
    """A run of a tool that is not asked for its graph."""

    def __init__(self, tool="scons"):
        super().__init__(collected=["file", "network"])
        self.tool = self.start(None, tool, at=0)

    def job(self, command, ms, reads=(), writes=None, at=None, cores=1, rss=1024, **usage):
        pid = self.start(self.tool, command, at=self.now if at is None else at)
        for name in reads:
            self.file(pid, "read", name)
        if writes:
            self.file(pid, "write", writes)
        if command.startswith("curl"):
            peer = {"op": "connect", "address": "192.0.2.1", "port": 80, "result": 0}
            self.add(event, "network", pid=pid, by=self.execs[pid]["id"], at=self.now, **peer)
        self.exit(pid, at=self.now + ms, cpu=int(ms * cores), rss=rss, **usage)

    def compile(self, *lengths, **options):
        for number, ms in enumerate(lengths):
            self.job(f"cc -c {number}.c", ms, [f"{number}.c"], f"{number}.o", **options)
        self.job("ld -o app", 100, [f"{number}.o" for number in range(len(lengths))], "app")
        return self

    def summary(self, *args):
        self.exit(self.tool, at=self.now)
        cores = sorted(os.sched_getaffinity(0))[:2]
        self.options = {"preexec_fn": lambda: os.sched_setaffinity(0, cores)}
        return json.loads(self.text("summary", "--format", "json", *args, **self.options))

    def findings(self):
        found = self.summary()["findings"]
        return [(f["kind"], f["exec"]["program"], f["saving_ns"] // MS) for f in found]


@needs_two_cores
@pytest.mark.parametrize("tool", ["scons", "sh"])
def test_jobs_that_ran_in_turn_but_need_not(tool):
    build = Build(tool).compile(*[500] * 8)
    assert build.findings() == [("serial", tool, 2000)]
    lines = build.text("summary", **build.options).splitlines()
    assert lines[0] == "What would make it faster" and lines[1].startswith("  Save 2.00 s: #2 ")


def test_a_chain_has_nothing_to_gain():
    build = Build()
    for number in range(8):
        build.job(f"cc {number}", 500, [str(number)], str(number + 1))
    assert build.findings() == []


def test_a_script_of_unlike_commands_keeps_its_order():
    build = Build("sh")
    for program in "cc", "ar", "tar", "gzip":
        build.job(program, 500, writes=program)
    assert build.findings() == []


def test_steps_that_use_several_cores_are_not_serial():
    answer = Build().compile(500, 500, 500, 5000, cores=2).summary()
    assert answer["findings"] == [] and answer["serial_ns"] == 100 * MS


@needs_two_cores
def test_one_long_step():
    assert Build().compile(4000, 100, 100, 100).findings()[0] == ("long-step", "cc", 2000)


def test_a_repeated_command_but_not_one_whose_input_changes():
    build = Build("sh")
    for _ in range(20):
        build.job("pkg-config --cflags x", 50)
        build.job("gen", 1, writes="conftest.c")
        build.job("cc conftest.c", 50, ["conftest.c"])
    assert build.findings() == [("repeated", "pkg-config", 950)]


def test_time_asleep_and_on_the_network_but_not_any_idle_time():
    build = Build("sh")
    for command, ms in (
        ("sleep 1", 1000),
        ("curl x", 3000),
        ("sleep 1", 1000),
        ("wait-for-disk", 900),
    ):
        build.job(command, ms, ["in"], cores=0)
    assert build.findings() == [("waiting", "curl", 3000), ("waiting", "sleep", 2000)]


def test_predictions_of_time_and_memory():
    answer = Build().compile(*[500] * 8, rss=100_000).summary("--jobs", "1,2, 3", "--jobs", "64")
    rows = [
        (p["jobs"], p["wall_ns"] // MS, p["peak_memory_kb"] // 100_000)
        for p in answer["predictions"]
    ]
    assert rows == [(1, 4100, 1), (2, 2100, 2), (3, 1600, 3), (64, 600, 8)]
    assert answer["most_useful_jobs"] == 8 and "most_fitting_jobs" not in answer


def test_the_most_jobs_that_fit_in_memory():
    memory_kb = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") // 1024
    build = Build().compile(*[500] * 8, rss=int(memory_kb / 3.5))
    assert build.summary("--jobs", "2")["most_fitting_jobs"] == 3
    assert "At most 3 fit" in build.text("summary", "--jobs", "2")


@pytest.mark.parametrize("seed", range(5))
def test_predictions_lie_between_the_bounds_of_any_greedy_schedule(seed):
    chance, build = random.Random(seed), Build()
    lengths = [chance.randrange(1, 300) for _ in range(60)]
    for number, ms in enumerate(lengths):
        reads = [str(chance.randrange(number)) for _ in range(chance.randrange(3) if number else 0)]
        build.job(f"cc {number}", ms, reads, str(number))
    answer = build.summary("--jobs", "1,2,5,1000")
    work, path = sum(lengths) * MS, answer["critical_path_ns"]
    walls = {p["jobs"]: p["wall_ns"] for p in answer["predictions"]}
    assert (walls[1], walls[1000]) == (work, path)
    assert all(max(work / n, path) <= wall <= work / n + path for n, wall in walls.items())


@pytest.mark.parametrize(("stops", "ms"), [(0, 1000), (2000, 900), (100_000, 600)])
def test_predictions_leave_out_the_idle_time_that_stops_explain(stops, ms):
    build = Build()
    build.job("cc", 1000, writes="a.o", cores=0.6, stops=stops)
    assert build.summary("--jobs", "1")["predictions"][0]["wall_ns"] == ms * MS


@pytest.mark.parametrize(("tool", "ms"), [("make", 400), ("scons", 490)])
def test_make_comes_back_to_a_job_only_after_the_others(tool, ms):
    build = Build(tool)
    for name, length in zip("abcde", [100, 100, 110, 100, 290], strict=True):
        build.job(f"cc {name}", length, ["a"] if name == "b" else [], name)
    assert build.summary("--jobs", "2")["predictions"][0]["wall_ns"] == ms * MS


def test_a_scripts_own_time_stays_in_a_prediction():
    build = Build("sh")
    build.job("cc", 100, writes="a.o", at=300)
    build.job("ar", 100, ["a.o"], "lib.a", at=600)
    assert build.summary("--jobs", "2")["predictions"][0]["wall_ns"] == 700 * MS


def test_the_order_of_a_real_makefile_counts(tmp_path):
    """No file passes between these jobs, and each $(shell) holds make up."""
    rules = "X := $(shell sleep 0.1)$(shell sleep 0.1)\n"
    rules += "all: b c\nb: a\na b c:\n\tsleep 0.2\n\ttouch $@\n"
    write(tmp_path, {"Makefile": rules})
    answer = live(tmp_path, "summary", "--jobs", "1,8", "--", "sh", "-c", "make -s | cat")
    one, many = (p["wall_ns"] / MS for p in answer["predictions"])
    assert 600 <= many <= one - 190


@pytest.mark.parametrize("jobs", ["0", "-1", "two", "2x", "", "1e99"])
def test_bad_numbers_of_jobs_are_refused(jobs):
    assert (
        b"such as 2,8,64" in tracewire("summary", f"--jobs={jobs}", "--", "true", status=125).stderr
    )


def test_predictions_need_file_events():
    run = Run()
    run.step(None, "make")
    assert run.text("summary", "--jobs", "2", status=125) == ""
    assert "findings" not in run.answer("summary")
