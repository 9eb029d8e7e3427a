"""on-full and on-error: what a sink that is stuck or has failed does to the rest."""

import json
import os
import signal
import subprocess

import pytest
from harness import events, of_type, parse_records, tracewire, wait_until
from probing import WITH_TEST_PLUGINS, only_line, run_pipeline, running

pytestmark = pytest.mark.threads

COUNT = 20000
WHOLE = {"sink": "json", "output": "whole"}


def flooding(*sinks, **options):
    source = {"backend": "flood", "options": {"count": COUNT, **options}}
    return {"channel": {"limit": "64K"}, "sources": [source], "sinks": list(sinks)}


def start(folder, pipeline):
    (folder / "p.yaml").write_text(json.dumps(pipeline))
    return running("run", "p.yaml", cwd=folder, stderr=subprocess.PIPE)


def has_all(path):
    return path.exists() and path.read_bytes().count(b'"trace-event"') == COUNT


@pytest.mark.parametrize("opened", [False, True])
def test_an_output_that_is_stuck_loses_counted_events_and_holds_up_nothing(tmp_path, opened):
    os.mkfifo(tmp_path / "fifo")
    idle = os.open(tmp_path / "fifo", os.O_RDONLY | os.O_NONBLOCK) if opened else None
    stuck = {"sink": "json", "output": "fifo", "on-full": "drop"}
    with start(tmp_path, flooding(stuck, WHOLE, wait=True)) as process:
        wait_until(lambda: has_all(tmp_path / "whole"))
        with (tmp_path / "fifo").open("rb") as fifo:
            records = []
            # The loss is told as soon as there is room, without a further event.
            while len(events(records, "trace-event")) + lost_in(records) < COUNT:
                records += parse_records(fifo.readline())
            process.terminate()
            records += parse_records(fifo.read())
        assert process.wait(60) == 0
        said = process.stderr.read().decode()
    if idle:
        os.close(idle)
    lost = lost_in(records)
    assert 0 < lost == records[-1]["lost"] == COUNT - len(events(records, "trace-event"))
    assert f"json (fifo) did not keep up, and lost {lost} records" in said
    assert parse_records((tmp_path / "whole").read_bytes())[-1]["lost"] == 0


def lost_in(records):
    return sum(loss["count"] for loss in of_type(records, "loss"))


def test_a_released_sink_stays_in_its_thread_beside_one_that_drops(tmp_path):
    sinks = {"sink": "one-thread", "output": "old"}, WHOLE | {"on-full": "drop"}
    run_pipeline(tmp_path, flooding(*sinks))
    assert (tmp_path / "old").read_text().count("trace-event") == COUNT


@pytest.mark.slow
@pytest.mark.parametrize(
    "stuck",
    [
        {"sink": "json", "output": "fifo"},
        {"sink": "recent", "options": {"hang": True}},
    ],
)
def test_a_sink_that_stays_stuck_does_not_keep_the_run_from_ending(tmp_path, stuck):
    os.mkfifo(tmp_path / "fifo")
    pipeline = flooding(stuck | {"on-full": "drop"}, WHOLE)
    done = run_pipeline(tmp_path, pipeline, "--", "sh", "-c", "exit 3", status=3)
    assert b"is stuck, and was left unfinished; it lost at least " in done.stderr
    assert parse_records((tmp_path / "whole").read_bytes())[-1]["exit_status"] == 3


@pytest.mark.parametrize(
    ("sinks", "says"),
    [
        ([{"sink": "tui", "on-full": "drop"}], "tui must see every event"),
        (
            [{"sink": "one-thread", "on-full": "drop"}],
            "one-thread cannot have on-full: drop, as it does not declare TW_SINK_ANY_THREAD",
        ),
        ([WHOLE | {"on-full": "dorp"}], "did you mean 'drop'?"),
        ([WHOLE | {"on-error": "abort"}], "expected one of: continue, exit"),
    ],
)
def test_what_cannot_be_done_is_refused(tmp_path, sinks, says):
    assert says in only_line(run_pipeline(tmp_path, flooding(*sinks), verb="check", status=125))


@pytest.mark.parametrize("on_full", ["wait", "drop"])
def test_on_error_exit_ends_the_trace(tmp_path, on_full):
    full = {"sink": "json", "output": "/dev/full", "on-error": "exit", "on-full": on_full}
    done = run_pipeline(tmp_path, flooding(full, WHOLE, count=1, wait=True), status=125)
    assert only_line(done) == "cannot write /dev/full: No space left on device"
    assert parse_records((tmp_path / "whole").read_bytes())[-1]["interrupted"] is True


def test_on_error_exit_ends_the_command(tmp_path):
    sinks = [{"sink": "log", "output": "/dev/full", "on-error": "exit"}, WHOLE]
    pipeline = {"sources": [{"backend": "ptrace", "command": ["sleep", "600"]}], "sinks": sinks}
    run_pipeline(tmp_path, pipeline, status=125)
    records = parse_records((tmp_path / "whole").read_bytes())
    assert events(records, "tracee-exit")[0]["signal"] == signal.SIGTERM


def test_the_flags_stand_for_the_keys():
    flags = ["--on-full=drop", "--on-error=exit", "--rotate-size=1M", "--rotate-keep=3"]
    args = [*WITH_TEST_PLUGINS, "-o", "out", "--backend", "flood", *flags, "--print-pipeline"]
    printed = tracewire("json", *args).stdout
    assert printed.endswith(
        b"  rotate: {size: 1048576, keep: 3}\n  on-full: drop\n  on-error: exit\n"
    )
    again = tracewire("run", "-", *WITH_TEST_PLUGINS, "--print-pipeline", input=printed)
    assert again.stdout == printed
