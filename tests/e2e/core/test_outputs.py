"""Output files and streams."""

import os
import re
import resource
import signal
import stat
import subprocess

import pytest
from harness import events, parse_records, tracewire
from probing import WITH_TEST_PLUGINS, only_line, probe, run_pipeline


def test_files_are_private_and_emptied(tmp_path):
    (tmp_path / "old").write_text("x" * 100_000)
    for name in "old", "new":
        probe("-o", tmp_path / name, umask=0)
        assert stat.S_IMODE((tmp_path / name).stat().st_mode) == 0o600
        assert (tmp_path / name).read_text().endswith("finished after 4\n")


def test_a_named_stream_is_not_emptied(tmp_path):
    (tmp_path / "log").write_text("earlier\n")
    with (tmp_path / "log").open("ab") as log:
        probe("-o", "/dev/stdout", stdout=log)
    assert (tmp_path / "log").read_text().startswith("earlier\noptions")


def test_text_goes_to_stderr_only_beside_a_command():
    done = probe("--", "echo", "hello")
    assert done.stdout == b"hello\n" and done.stderr.startswith(b"options")
    assert probe().stderr == b""


def test_an_input_is_never_an_output(tmp_path):
    (tmp_path / "in").write_text("flood\n")
    (tmp_path / "hard").hardlink_to(tmp_path / "in")
    (tmp_path / "soft").symlink_to("in")
    for name in "in", "hard", "soft":
        done = tracewire(
            "log", *WITH_TEST_PLUGINS, "-i", "in", "-o", name, cwd=tmp_path, status=125
        )
        assert only_line(done) == f"{name} is both an input and an output"
    assert (tmp_path / "in").read_text() == "flood\n"


def test_zstd_goes_out_and_comes_in(tmp_path):
    many = ["--flood.count", "50000"]
    probe(*many, "-o", tmp_path / "out.zst")
    unpacked = subprocess.check_output(["zstd", "-dc", tmp_path / "out.zst"])
    assert unpacked == probe(*many).stdout

    frames = [subprocess.check_output(["zstd"], input=text) for text in (b"flood\na", b"b\n")]
    done = tracewire("json", *WITH_TEST_PLUGINS, "-i", "-", input=b"".join(frames))
    assert [e["message"] for e in events(parse_records(done.stdout), "info")] == ["flood", "ab"]


@pytest.mark.parametrize(
    ("output", "says", "status"),
    [
        ("/dev/full", b"tracewire: cannot write /dev/full: No space left on device\n", 125),
        ("-", b"", 0),
    ],
)
def test_one_failed_output_leaves_the_others_and_the_command_alone(tmp_path, output, says, status):
    pipeline = {
        "sources": [{"backend": "ptrace", "command": ["sh", "-c", "sleep 0.2; touch ran"]}],
        "sinks": [{"sink": "log", "output": output}, {"sink": "json", "output": "out"}],
    }
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as closed:
        assert run_pipeline(tmp_path, pipeline, stdout=closed, status=status).stderr == says
    records = parse_records((tmp_path / "out").read_bytes())
    assert [e["argv"][0] for e in events(records, "exec") if not e["result"]] == [
        "sh",
        "sleep",
        "touch",
    ]
    assert (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("args", "status"),
    [
        (["json", "--flood.count=99999999999"], -signal.SIGPIPE),
        (["summary"], -signal.SIGPIPE),
        (["log", "-o", "/dev/stdout"], -signal.SIGPIPE),
        (["json", "-o", "-", "--", "sh", "-c", "sleep 0.1; exit 7"], 7),
    ],
)
def test_a_reader_that_leaves_is_the_quiet_end_of_a_filter(args, status):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as closed:
        flood = [*WITH_TEST_PLUGINS, "--backend", "flood"]
        assert tracewire(args[0], *flood, *args[1:], stdout=closed, status=status).stderr == b""


@pytest.mark.slow
@pytest.mark.parametrize("kibibytes", [2_000_000, 150_000])
def test_many_inputs_in_little_address_space(tmp_path, kibibytes):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (kibibytes << 10, kibibytes << 10))

    (tmp_path / "in").write_text("flood\n")
    inputs = ["-i", tmp_path / "in"] * 256
    done = tracewire("json", *WITH_TEST_PLUGINS, *inputs, preexec_fn=cap, status=None)
    if kibibytes < 1_000_000:
        assert done.returncode == 125 and re.search("ulimit -v|out of memory", only_line(done))
    else:
        assert len(events(parse_records(done.stdout), "info")) == 256


def test_sources_stop_once_no_sink_is_left(tmp_path):
    def cap():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    done = probe("--flood.count=99999999999", "-o", tmp_path / "out", preexec_fn=cap, status=125)
    assert only_line(done).endswith("File too large")


def test_warnings_reach_the_user_when_no_sink_shows_them():
    assert only_line(probe("--kind", "warning")).startswith("warning: ")
    assert probe("--kind", "warning", "--filter-exclude", "warning").stderr == b""
    many = probe("--kind", "error", "--flood.count=100").stderr.splitlines()
    assert len(many) == 21 and b"80 more" in many[-1]


def test_colour():
    leader, terminal = os.openpty()

    def colour(*args, **env):
        probe("--no-lines", *args, stdout=terminal, env=env)
        return b"color=1" in os.read(leader, 4096)

    assert colour() and colour("--color=always", NO_COLOR="1")
    assert not (colour(NO_COLOR="1") or colour("--color=never") or colour(TERM="dumb"))
    assert b"color=0" in probe().stdout
