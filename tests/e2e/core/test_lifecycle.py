"""Starting and ending: every started sink is finished once, and a failed start harms nothing."""

import concurrent.futures
import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from harness import ENV, TEST_PLUGINS, TRACEWIRE, events, parse_records, tracewire, wait_until
from probing import WITH_TEST_PLUGINS, messages, only_line, probe, run_pipeline, running

pytestmark = pytest.mark.threads


@pytest.mark.parametrize(
    ("callback", "journal", "harmless"),
    [
        ("create", "create", True),
        ("start", "create start destroy", True),
        ("write", "create start finish destroy", False),
        ("finish", "create start finish destroy", False),
    ],
)
def test_a_sink_that_fails(tmp_path, callback, journal, harmless):
    (tmp_path / "old").write_text("precious")
    pipeline = {
        "sources": [{"backend": "ptrace", "command": ["touch", "ran"]}],
        "sinks": [
            {"sink": "json", "output": "old"},
            {"sink": "probe", "output": "new", "options": {"journal": "healthy"}},
            {
                "sink": "probe",
                "options": {"journal": "failing", "fail-in": callback},
                "output": "-",
            },
        ],
    }
    done = run_pipeline(tmp_path, pipeline, status=125)
    assert only_line(done).endswith(f"the probe fails in {callback}")
    assert (tmp_path / "failing").read_text().split() == journal.split()
    healthy = (tmp_path / "healthy").read_text().split()
    assert healthy.count("finish") == healthy.count("start") and healthy[-1] == "destroy"
    assert (tmp_path / "ran").exists() == (tmp_path / "new").exists() == (not harmless)
    if harmless:
        assert (tmp_path / "old").read_text() == "precious"
    else:
        assert parse_records((tmp_path / "old").read_bytes())[-1]["type"] == "end"


def test_a_source_that_fails_leaves_whole_outputs():
    done = tracewire("json", *WITH_TEST_PLUGINS, "--backend", "flood", "--fail", status=125)
    records = parse_records(done.stdout)
    assert [r["type"] for r in records] == [
        "header",
        "source",
        "event",
        "fatal",
        "source-end",
        "end",
    ]
    assert records[3]["message"] == only_line(done) == "the flood fails"
    assert records[-1]["exit_status"] == 125


def test_a_source_that_takes_no_requests_says_so():
    output = probe("-o", "-", "--request", "--wait", "--", "sleep", "1").stdout
    assert b"requested 1\n" in output
    assert [m[1] for m in messages(output) if m[0] == 2] == ["resume-error"]


def test_a_slow_sink_costs_no_data(tmp_path):
    script = "for i in $(seq 150); do /bin/true; done; touch gate"
    pipeline = {
        "channel": {"limit": "16K"},
        "sources": [{"backend": "ptrace", "command": ["sh", "-c", script]}],
        "sinks": [
            {"sink": "probe", "output": "/dev/null", "options": {"stall-until": "gate"}},
            {"sink": "json", "output": "out"},
        ],
    }
    assert "a sink has stalled" in only_line(run_pipeline(tmp_path, pipeline))
    records = parse_records((tmp_path / "out").read_bytes())
    assert sum(e["argv"] == ["/bin/true"] for e in events(records, "exec")) == 150
    times = [e["time_ns"] for e in events(records, "new-child")]
    assert times == sorted(times) and records[-1]["lost"] == 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("source", [["--backend", "flood", "--wait"], ["-i", "-"]])
def test_a_signal_ends_a_waiting_source(tmp_path, number, source):
    out = tmp_path / "out"
    with running("json", "-o", out, *source, stdin=subprocess.PIPE) as process:
        process.stdin.write(b"flood\n")
        process.stdin.flush()
        wait_until(lambda: out.exists() and b'"event"' in out.read_bytes())
        process.send_signal(number)
        assert process.wait(60) == 0
    assert parse_records(out.read_bytes())[-1]["type"] == "end"


def test_a_script_can_interrupt_what_it_put_in_the_background(tmp_path):
    script = '"$@" & until [ -s out ]; do sleep 0.01; done; kill -INT $!; wait $!'
    args = [TRACEWIRE, "json", *WITH_TEST_PLUGINS, "-o", "out", "--backend", "flood", "--wait"]
    subprocess.run(["sh", "-c", script, "-", *args], cwd=tmp_path, env=ENV, check=True, timeout=60)
    assert parse_records((tmp_path / "out").read_bytes())[-1]["type"] == "end"


COUNTER = """
import signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGRTMIN, signal.SIGRTMIN + 1])
print("ready", flush=True)
count = 0
while signal.sigwait([signal.SIGRTMIN, signal.SIGRTMIN + 1]) == signal.SIGRTMIN:
    count += 1
sys.exit(count)
"""


@pytest.mark.parametrize("backend", [["--backend", "ptrace"], ["--backend", "flood"]])
@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_reaches_the_command_once_however_it_was_sent(backend, send):
    command = ["--", "/usr/bin/python3", "-c", COUNTER]
    with running("probe", "-o", "/dev/null", *backend, *command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        for _ in range(3):
            send(process.pid, signal.SIGRTMIN)
        os.kill(process.pid, signal.SIGRTMIN + 1)
        assert process.wait(60) == 3


def test_an_output_that_nobody_reads_does_not_outlast_a_signal():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with running("probe", "--backend", "flood", "--flood.count=999999999", **pipes) as process:
        wait_until(lambda: "pipe_write" in Path(f"/proc/{process.pid}/wchan").read_text())
        process.terminate()
        assert process.wait(60) == 125
        assert b"nothing reads it" in process.stderr.read()


@pytest.mark.slow
def test_several_stuck_outputs_take_one_wait_between_them(tmp_path):
    readers = []
    for name in "abcdefghijklmnopqrstuvwx":
        os.mkfifo(tmp_path / name)
        readers.append(os.open(tmp_path / name, os.O_RDONLY | os.O_NONBLOCK))
    pipeline = {
        "sources": [{"backend": "flood", "options": {"count": 999999999}}],
        "sinks": [{"sink": "json", "output": path.name} for path in tmp_path.iterdir()],
    }
    (tmp_path / "p.yaml").write_text(json.dumps(pipeline))
    with running("run", "p.yaml", cwd=tmp_path, stderr=subprocess.PIPE) as process:
        wait_until(lambda: "pipe_write" in Path(f"/proc/{process.pid}/wchan").read_text())
        process.terminate()
        assert process.wait(60) == 125  # which is less than three seconds for each
        assert process.stderr.read().count(b"nothing reads it") == len(readers)
    for reader in readers:
        os.close(reader)


def start_with_failure(folder, number):
    """Whether allocation number N exists. If it does, its failure must be harmless, or told."""
    folder = Path(folder, str(number))
    folder.mkdir()
    (folder / "out").write_text("precious")
    pipeline = {
        "redact": ["@secrets"],
        "sources": [{"backend": "ptrace", "command": ["env", "-i", "A_TOKEN=hush", "/bin/true"]}],
        "sinks": [{"sink": "json", "output": "out"}, {"sink": "log", "output": "log.zst"}],
    }
    env = {"LD_PRELOAD": str(TEST_PLUGINS / "fail-alloc.so"), "FAIL_ALLOC": str(number)}
    done = run_pipeline(folder, pipeline, env=env, status=None)
    text = (folder / "out").read_text()
    assert done.returncode in (0, 125), (number, done.stderr)
    assert "hush" not in text
    if done.returncode == 125:
        assert re.search(b"memory|alloc|cannot (load|start)", done.stderr), (number, done.stderr)
    else:
        records = parse_records(text)
        assert len(events(records, "exec")) == 2 or done.stderr, number
        assert records[-1]["type"] == "end"
    return b"injected" in done.stdout


@pytest.mark.slow
def test_each_allocation_may_fail(tmp_path):
    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        first = 1
        while all(pool.map(start_with_failure, [tmp_path] * 50, range(first, first + 50))):
            first += 50
    assert first > 200
