"""What holds without any flag: secrets are hidden, and no output or file of the user's is lost."""

import json
import os
import shutil
import subprocess

import pytest
from harness import ENV, TRACEWIRE, events, needs_root, parse_records, record, tracewire, wait_until
from probing import WITH_TEST_PLUGINS, only_line, run_pipeline, running

SECRET = "made-up-4f9c2e71"
WITH_SECRET = ["--", "env", f"API_TOKEN={SECRET}", "true"]
FLOOD = [*WITH_TEST_PLUGINS, "--backend", "flood"]


def test_secrets_are_hidden_live_and_on_replay_and_the_flag_is_told_once(tmp_path):
    tracewire("json", "-o", tmp_path / "raw", "--show-secrets", *WITH_SECRET)
    assert SECRET in (tmp_path / "raw").read_text()
    for source in WITH_SECRET, ["-i", tmp_path / "raw"]:
        done = tracewire("log", "-o", "-", *source)
        assert SECRET.encode() not in done.stdout and "--show-secrets" in only_line(done)
    done = tracewire("json", "-i", tmp_path / "raw", "--where", f"argv ~ *{SECRET}")
    assert not events(parse_records(done.stdout), "exec")


def test_a_secret_that_no_output_would_show_is_not_spoken_of():
    assert tracewire("log", "-o", "-", "--", "true", env={"API_TOKEN": SECRET}).stderr == b""


@pytest.mark.parametrize(
    ("keys", "flags", "shown"),
    [
        ({"show-secrets": True}, [], True),
        ({"show-secrets": True}, ["--redact-secrets"], False),
        ({"show-secrets": True, "redact": ["@secrets"]}, [], False),
        ({"redact": ["@secrets"]}, ["--show-secrets"], True),
        ({"redact": ["API_*"]}, ["--show-secrets"], False),
    ],
)
def test_a_flag_overrides_the_file(tmp_path, keys, flags, shown):
    pipeline = {"sources": [{"backend": "ptrace"}], "sinks": [{"sink": "json", "output": "-"}]}
    done = run_pipeline(tmp_path, pipeline | keys, *flags, *WITH_SECRET)
    assert (SECRET.encode() in done.stdout) == shown


@pytest.mark.parametrize(("flags", "shown"), [([], True), (["--redact-secrets"], False)])
def test_kernel_events_are_searched_on_request(flags, shown):
    event = {"type": "event", "kind": "trace-event", "fields": {"buf": f"API_TOKEN={SECRET}"}}
    done = tracewire("json", "-i", "-", *flags, input=json.dumps(event).encode())
    assert (SECRET.encode() in done.stdout) == shown


def test_a_recording_says_what_was_filtered_out_of_it(tmp_path):
    flags = ["--filter-exclude", "network", "--where", "program != true"]
    assert record(tmp_path, *flags, "--", "true")[-1]["filtered"] == ["exec", "network"]
    again = parse_records(tracewire("json", "-i", tmp_path / "recording.jsonl").stdout)
    assert again[-1]["filtered"] == ["exec", "network"]


@pytest.mark.parametrize("clean", ["rm -r build", "mv build old"])
@pytest.mark.parametrize("words", [["json"], ["summary"], ["compdb"], ["json", "--rotate-size=1G"]])
def test_an_output_that_the_command_removes_is_put_back(tmp_path, words, clean):
    (tmp_path / "build/logs").mkdir(parents=True)
    script = f"{clean}; echo 'int a;' > a.c; cc -c a.c"
    tracewire(*words, "-o", "build/logs/out", "--", "sh", "-c", script, cwd=tmp_path)
    (output,) = (tmp_path / "build/logs").iterdir()
    assert "a.c" in output.read_text() and output.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("flags", "script", "says"),
    [
        ([], "until [ -s out ]; do :; done; : > out", "another process changed or replaced it"),
        ([], "rm out; echo mine > out", "another process changed or replaced it"),
        (
            ["--rotate-size=1"],
            "until [ -e out.00000002 ]; do :; done; rm out.00000001",
            "earlier pieces of out were removed",
        ),
    ],
)
def test_what_cannot_be_put_back_fails_the_run(tmp_path, flags, script, says):
    done = tracewire(
        "json", "-o", "out", *flags, "--", "sh", "-c", script, cwd=tmp_path, status=125
    )
    assert says in only_line(done)


@needs_root
def test_a_file_is_put_back_only_where_its_user_may_write(tmp_path):
    for name in "own", "own/logs", "roots":
        (tmp_path / name).mkdir()
    for name in "own", "own/logs":
        os.chown(tmp_path / name, 61919, 61919)
    command = ["-u", "61919", "--", "sh", "-c", "rm -r logs; ln -s ../roots logs"]
    tmp_path.chmod(0o755)
    done = tracewire("json", "-o", "logs/out", *command, cwd=tmp_path / "own", status=125)
    assert "Permission denied" in only_line(done) and not list((tmp_path / "roots").iterdir())


@pytest.mark.parametrize("flags", [[], ["--rotate-keep=1"]])
def test_a_second_run_leaves_an_output_to_the_first(tmp_path, flags):
    with running(
        "json", "-o", "out", *flags, "--backend", "flood", "--wait", cwd=tmp_path
    ) as first:
        wait_until(lambda: any(path.stat().st_size for path in tmp_path.iterdir()))
        done = tracewire("json", "-o", "./out", *flags, *FLOOD, cwd=tmp_path, status=125)
        assert only_line(done) == "cannot write ./out: another run is writing it"
        first.terminate()
        assert first.wait(60) == 0
    (output,) = tmp_path.iterdir()
    assert len(events(parse_records(output.read_bytes()), "trace-event")) == 1


@pytest.mark.parametrize("sink", ["json", "log"])
def test_rotation_removes_only_what_it_made(tmp_path, sink):
    def run(*flags):
        tracewire(sink, *FLOOD, "--flood.count=9", "-o", tmp_path / "out.txt", *flags)

    run("--rotate-size=1")
    shutil.copy2(tmp_path / "out.00000002.txt", tmp_path / "out.20260101.txt")
    shutil.copyfile(tmp_path / "out.00000002.txt", tmp_path / "out.01022026.txt")
    others = {"out.20260101.txt", "out.01022026.txt"}
    if os.listxattr(tmp_path / "out.00000002.txt"):
        (tmp_path / "out.00000500.txt").write_text("mine")
        others.add("out.00000500.txt")
    run("--rotate-size=1", "--rotate-keep=1")
    (own,) = {path.name for path in tmp_path.iterdir()} ^ others
    assert own.startswith("out.00000")


@pytest.mark.parametrize("fd", [1, 3])
def test_a_pipe_that_the_command_closes_ends_for_its_reader(tmp_path, fd):
    script = f"exec {fd}>&-; until [ -e seen ]; do sleep 0.01; done"
    wrapper = ["sh", "-c", 'exec "$@" 3>&1 >/dev/null' if fd == 3 else 'exec "$@"', "-"]
    command = [
        *wrapper,
        TRACEWIRE,
        "json",
        "-o",
        "out",
        "--time-limit=60s",
        "--",
        "sh",
        "-c",
        script,
    ]
    with subprocess.Popen(command, cwd=tmp_path, env=ENV, stdout=subprocess.PIPE) as process:
        assert process.stdout.read() == b""
        (tmp_path / "seen").touch()
        assert process.wait(60) == 0


def test_the_command_may_share_the_output_through_a_redirection(tmp_path):
    with (tmp_path / "out").open("a") as out:
        tracewire(
            "-o", tmp_path / "out", "--", "sh", "-c", "sleep 0.1; echo $((6 * 7))", stdout=out
        )
    assert "42\n" in (tmp_path / "out").read_text()
