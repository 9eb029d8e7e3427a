"""A trace without a command: its signs of life, its retention, SIGHUP and SIGUSR1."""

import contextlib
import json
import os
import signal
import subprocess
import time

import pytest
from harness import (
    ENV,
    TEST_PLUGINS,
    TRACEWIRE,
    events,
    of_type,
    parse_records,
    tracewire,
    wait_until,
)
from probing import WITH_TEST_PLUGINS, running

pytestmark = pytest.mark.threads

ROTATED = {"sink": "json", "output": "out.jsonl", "rotate": {"size": "1G"}}
ENDLESS = {"count": 10**9, "pause": 1000}


class Agent:
    def __init__(self, folder, options):
        self.folder, self.process = folder, None
        self.source = {"backend": "flood", "options": options}

    def write(self, *sinks, **keys):
        pipeline = {"sources": [self.source], "sinks": sinks} | keys
        (self.folder / "p.yaml").write_text(json.dumps(pipeline))

    def said(self):
        return (self.folder / "errors").read_text()

    def has(self, pattern, text):
        return any(text in path.read_bytes() for path in self.folder.glob(pattern))

    def reload(self):
        before = self.said().count("loaded again")
        self.process.send_signal(signal.SIGHUP)
        wait_until(lambda: self.said().count("loaded again") > before, self.said)


@contextlib.contextmanager
def agent(folder, *sinks, options=None, **keys):
    one = Agent(folder, options or {"wait": True})
    one.write(*sinks, **keys)
    known = set(folder.glob("out*"))
    with (
        (folder / "errors").open("w") as errors,
        running("run", "p.yaml", cwd=folder, stderr=errors) as one.process,
    ):
        wait_until(
            lambda: any(p.stat().st_size for p in set(folder.glob("out*")) - known), one.said
        )
        yield one
        one.process.terminate()
        assert one.process.wait(60) == 0, one.said()


def replay(path):
    done = tracewire("json", "-i", path)
    assert done.stderr == b""
    return parse_records(done.stdout)


def numbers(records):
    return [event["number"] for event in events(records, "trace-event")]


def test_an_idle_agent_shows_that_it_lives_and_how_long_it_was_down(tmp_path):
    with agent(tmp_path, ROTATED, heartbeat="20ms") as one:
        wait_until(lambda: one.has("out*", b"heartbeat"))
    first = replay(tmp_path / "out.jsonl")
    assert [r["type"] for r in first[1:3] + first[-3:]] == [
        "source",
        "start",
        "stop",
        "source-end",
        "end",
    ]
    assert "gap_ns" not in first[2] and first[2]["interval_ns"] == 20_000_000
    assert first[-3].items() >= {"reason": "signal", "events": 1, "lost": 0}.items()
    assert of_type(first, "heartbeat")[0].items() >= {"events": 1, "lost": 0}.items()
    os.utime(tmp_path / "out.00000001.jsonl", (time.time() - 7200,) * 2)
    with agent(tmp_path, ROTATED):
        pass
    assert 7200 <= of_type(replay(tmp_path / "out.jsonl"), "start")[1]["gap_ns"] / 1e9 < 7500


@pytest.mark.parametrize("limit", ["--rotate-size=1M", "--rotate-every=5000d"])
def test_a_restart_uses_up_no_piece(tmp_path, limit):
    for _ in range(5):
        flags = ["-o", tmp_path / "out.zst", limit, "--rotate-keep=2"]
        tracewire("json", *WITH_TEST_PLUGINS, "--backend", "flood", *flags)
    assert numbers(replay(tmp_path)) == [0] * 5


def test_restarts_do_not_make_the_trail_outgrow_its_limit(tmp_path):
    flags = ["-o", tmp_path / "out", "--rotate-size=10K", "--rotate-keep=3", "--flood.count=40"]
    for _ in range(20):
        tracewire("json", *WITH_TEST_PLUGINS, "--backend", "flood", *flags)
    assert 20_000 < sum(path.stat().st_size for path in tmp_path.iterdir()) < 34_000


def test_an_idle_agent_rotates_by_time_and_removes_by_age(tmp_path):
    sink = ROTATED | {"rotate": {"every": "50ms", "keep-for": "300ms"}}
    with agent(tmp_path, sink):
        wait_until(lambda: [p.name for p in tmp_path.glob("out*")] == ["out.00000002.jsonl"])


def test_sigusr1_begins_a_piece(tmp_path):
    with agent(tmp_path, ROTATED, options=ENDLESS) as one:
        one.process.send_signal(signal.SIGUSR1)
        wait_until(lambda: one.has("out.00000002.jsonl", b"number"))
    seen = numbers(replay(tmp_path))
    assert seen == list(range(len(seen))) and len(list(tmp_path.glob("out*"))) == 2


@pytest.mark.parametrize(
    "sink", [ROTATED, ROTATED | {"on-full": "drop"}, {"sink": "json", "output": "out.jsonl"}]
)
def test_sighup_loses_nothing_and_repeats_nothing(tmp_path, sink):
    with agent(tmp_path, sink, options=ENDLESS, heartbeat="1h") as one:
        one.reload()
        one.write(sink, {"sink": "json", "output": "added"}, heartbeat="10ms")
        one.reload()
        wait_until(lambda: one.has("added", b"heartbeat") and one.has("added", b"number"))
        one.write(sink)
        one.reload()
    records = replay(tmp_path / "out.jsonl")
    assert numbers(records) == list(range(of_type(records, "stop")[0]["events"]))
    assert len(of_type(records, "source")) == len(of_type(records, "start")) == 1
    assert "excerpt" not in records[-1] and "warning" not in one.said()
    assert replay(tmp_path / "added")[-1]["interrupted"]


@pytest.mark.parametrize(
    ("sinks", "keys", "says"),
    [
        ([{"sink": "jsno"}], {}, "did you mean 'json'"),
        ([ROTATED], {"sources": [{"backend": "flood"}]}, "needs a restart"),
        ([ROTATED, {"sink": "files", "output": "x"}], {}, "needs a restart"),
        (
            [ROTATED, {"sink": "probe", "output": "x", "options": {"fail-in": "start"}}],
            {},
            "the probe fails in start",
        ),
    ],
)
def test_a_bad_file_is_refused_and_the_old_pipeline_goes_on(tmp_path, sinks, keys, says):
    with agent(tmp_path, ROTATED, options=ENDLESS) as one:
        one.write(*sinks, **keys)
        one.reload()
    assert says in one.said() and "the old pipeline goes on" in one.said()
    records = replay(tmp_path / "out.jsonl")
    assert numbers(records) == list(range(of_type(records, "stop")[0]["events"]))
    assert not (tmp_path / "x").exists()


def test_a_reload_can_turn_heartbeats_on(tmp_path):
    sink = {"sink": "json", "output": "out"}
    with agent(tmp_path, sink) as one:
        one.write(sink, heartbeat="10ms")
        one.reload()
        wait_until(lambda: one.has("out", b"heartbeat"))


@pytest.mark.parametrize("hours", [5, -5])
def test_times_follow_a_clock_that_is_set(tmp_path, hours):
    flags = ["--backend=flood", "--flood.count=999999", "--pause=1000", "--rotate-size=1G"]
    env = ENV | {"LD_PRELOAD": str(TEST_PLUGINS / "clock-step.so")}
    env["ASAN_OPTIONS"] = "verify_asan_link_order=0"
    command = [TRACEWIRE, "json", *WITH_TEST_PLUGINS, "-o", "out", *flags]
    one = Agent(tmp_path, {})
    with subprocess.Popen(command, cwd=tmp_path, env=env) as process:
        try:
            wait_until(lambda: one.has("out.00000001", b"number"))
            (tmp_path / "clock").symlink_to(str(hours * 3600))
            wait_until(lambda: one.has("out.00000002", b"number"))
        finally:
            process.terminate()
    middle = time.strftime("%Y-%m-%dT%H:%MZ", time.gmtime(time.time() + hours * 1800))
    done = tracewire("json", "-i", tmp_path, "--since" if hours > 0 else "--before", middle)
    later = numbers(replay(tmp_path / "out.00000002"))
    assert numbers(parse_records(done.stdout)) == later
    assert numbers(replay(tmp_path)) == list(range(later[-1] + 1))


def test_the_hangup_of_its_terminal_still_ends_it(tmp_path):
    Agent(tmp_path, {"wait": True}).write({"sink": "json", "output": "out"})
    master, slave = os.openpty()
    command = ["setsid", "--ctty", TRACEWIRE, "run", "p.yaml", *WITH_TEST_PLUGINS]
    with subprocess.Popen(command, cwd=tmp_path, env=ENV, stdin=slave) as process:
        try:
            wait_until(lambda: Agent(tmp_path, {}).has("out", b"number"))
            os.close(master)
            assert process.wait(60) == 0
        finally:
            process.kill()
            os.close(slave)
