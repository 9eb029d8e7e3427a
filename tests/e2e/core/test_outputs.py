"""Output files and streams."""

import os
import resource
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
    ("output", "says"),
    [
        ("/dev/full", "cannot write /dev/full: No space left on device"),
        ("-", "cannot write standard output: Broken pipe"),
    ],
)
def test_one_failed_output_leaves_the_others_and_the_command_alone(tmp_path, output, says):
    pipeline = {
        "sources": [{"backend": "ptrace", "command": ["sh", "-c", "sleep 0.2; touch ran"]}],
        "sinks": [{"sink": "log", "output": output}, {"sink": "json", "output": "out"}],
    }
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as closed:
        assert only_line(run_pipeline(tmp_path, pipeline, stdout=closed, status=125)) == says
    records = parse_records((tmp_path / "out").read_bytes())
    assert [e["argv"][0] for e in events(records, "exec") if not e["result"]] == [
        "sh",
        "sleep",
        "touch",
    ]
    assert (tmp_path / "ran").exists()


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
