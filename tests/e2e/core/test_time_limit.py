"""--time-limit ends the command, all that it started, and the trace."""

from pathlib import Path

import pytest
from harness import events, record, tracewire, wait_until
from probing import WITH_TEST_PLUGINS, only_line

pytestmark = pytest.mark.threads


def has_ended(pid):
    try:
        return ") Z " in Path(f"/proc/{pid}/stat").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return True


@pytest.mark.parametrize(
    ("backend", "script"),
    [
        ("ptrace", "sleep 600 & echo $! > pid"),
        ("flood", "sleep 600 & echo $! > pid; wait"),
        pytest.param(
            "ptrace", "trap '' TERM; sleep 600 & echo $! > pid; wait", marks=pytest.mark.slow
        ),
    ],
)
def test_all_that_the_command_started_is_ended(tmp_path, backend, script):
    flags = [*WITH_TEST_PLUGINS, "--backend", backend, "--time-limit=1s"]
    records = record(tmp_path, *flags, "--", "sh", "-c", script, cwd=tmp_path, status=124)
    assert (
        records[-1].items() >= {"exit_status": 124, "timed_out": True, "interrupted": True}.items()
    )
    assert not [r for r in records if "request" in r]
    assert backend == "flood" or events(records, "waiting")
    wait_until(lambda: has_ended((tmp_path / "pid").read_text().strip()))


def test_a_command_that_ends_in_time_keeps_its_status(tmp_path):
    records = record(tmp_path, "--time-limit=1h", "--", "sh", "-c", "exit 3", status=3)
    assert "timed_out" not in records[-1]


def test_it_ends_a_trace_without_a_command(tmp_path):
    flags = [*WITH_TEST_PLUGINS, "--backend", "flood", "--wait", "--time-limit=10ms"]
    assert record(tmp_path, *flags, status=124)[-1]["timed_out"]


@pytest.mark.parametrize("text", ["0", "30", "-1s", "soon", "200000d"])
def test_what_is_no_duration_is_refused(text):
    done = tracewire("--time-limit", text, "--", "true", status=125)
    assert "takes a number and a unit" in only_line(done)
