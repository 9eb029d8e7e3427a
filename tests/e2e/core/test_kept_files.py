"""No existing file changes until the run has really begun, and one that it reads never does."""

import json
import os
import signal
import stat
import subprocess

import pytest
from harness import parse_records, tracewire, wait_until
from probing import WITH_TEST_PLUGINS, only_line, running

HEADER = b'{"type":"header","schema":1}\n'
LINE = "  cat-7 [000] ..... 1.000000: tracing_mark_write: hello\n"


class Kept:
    """A file that must stay exactly as it is."""

    def __init__(self, path, text="[]\n"):
        self.path, self.text = path, text
        path.write_text(text)
        path.chmod(0o644)
        self.before = self.facts()

    def facts(self):
        status = self.path.stat()
        return (
            status.st_ino,
            status.st_mode,
            status.st_mtime_ns,
            sorted(os.listdir(self.path.parent)),
        )

    def is_untouched(self):
        return self.facts() == self.before and self.path.read_text() == self.text


@pytest.fixture
def kept(tmp_path):
    (tmp_path / "out").mkdir()
    return Kept(tmp_path / "out" / "keep")


@pytest.fixture
def recording(tmp_path):
    return tracewire("json", "-o", "-", "--", "sh", "-c", "/bin/true; /bin/true").stdout


@pytest.mark.parametrize("sink", [["json"], ["log"], ["summary"], ["compdb", "--no-merge"]])
@pytest.mark.parametrize(
    ("first", "status"), [("#!/nowhere\n", 127), ("#!/bin/sh\r\n", 127), ("#!/etc/passwd\n", 126)]
)
def test_a_command_whose_exec_fails(tmp_path, kept, sink, first, status):
    script = tmp_path / "s.sh"
    script.write_text(first)
    script.chmod(0o755)
    done = tracewire(*sink, "-o", kept.path, "--", script, status=status)
    assert b"cannot run" in done.stderr and kept.is_untouched()


def test_a_command_that_runs_and_fails_has_started(kept):
    tracewire("json", "-o", kept.path, "--", "sh", "-c", "exit 127", status=127)
    assert parse_records(kept.path.read_bytes())[-1]["exit_status"] == 127


@pytest.mark.parametrize("sink", [["json"], ["summary"], ["compdb", "--no-merge"]])
@pytest.mark.parametrize(
    "content", [HEADER.replace(b"1", b"2"), b'{"schema":1,"events":[]}\n', b"nonsense\n"]
)
@pytest.mark.parametrize("beside", [False, True])
def test_an_input_that_is_refused_once_it_is_read(tmp_path, kept, sink, content, beside):
    (tmp_path / "bad").write_bytes(content)
    (tmp_path / "good").write_text(LINE * 3000)
    inputs = ["-i", "good"] if beside else []
    done = tracewire(*sink, "-o", kept.path, *inputs, "-i", "bad", cwd=tmp_path, status=125)
    assert b"bad" in done.stderr and kept.is_untouched()


def test_what_was_written_before_the_last_input_was_accepted_is_not_lost(tmp_path, kept):
    (tmp_path / "big").write_text(LINE * 5000)
    args = ["-o", kept.path, "-i", tmp_path / "big", "-i", "-"]
    tracewire("json", *WITH_TEST_PLUGINS, *args, input=b"flood\n")
    assert (
        sum(r.get("kind") == "trace-event" for r in parse_records(kept.path.read_bytes())) == 5000
    )


def test_a_signal_before_any_input_came(tmp_path, kept):
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with running("json", "-o", kept.path, "--parser", "json", "-i", "-", **pipes) as process:
        wait_until(lambda: len(os.listdir(f"/proc/{process.pid}/task")) >= 3)
        process.terminate()
        process.wait(60)
        assert b"is left as it was" in process.stderr.read()
    assert kept.is_untouched()


def test_a_replaced_file_keeps_its_mode(kept):
    tracewire("compdb", "-o", kept.path, "--", "true")
    assert stat.S_IMODE(kept.path.stat().st_mode) == 0o644


@pytest.mark.parametrize("name", ["cap/trace", "soft", "hard", "alias/trace", "cap/../cap/trace"])
@pytest.mark.parametrize("sink", ["summary", "compdb"])
def test_a_file_of_an_input_folder(tmp_path, sink, name):
    (tmp_path / "cap").mkdir()
    trace = Kept(tmp_path / "cap/trace", LINE)
    (tmp_path / "soft").symlink_to("cap/trace")
    (tmp_path / "hard").hardlink_to(trace.path)
    (tmp_path / "alias").symlink_to("cap")
    done = tracewire(sink, "-i", "cap", "-o", name, cwd=tmp_path, status=125)
    assert only_line(done) == f"{name} is both an input and an output"
    assert trace.is_untouched()


def test_redirections(tmp_path):
    (tmp_path / "cap").mkdir()
    trace = Kept(tmp_path / "cap/trace", LINE)
    with trace.path.open() as reader, trace.path.open("a") as writer:
        for args, streams in [
            (["-i", "-", "-o", trace.path], {"stdin": reader}),
            (["-i", "/dev/stdin", "-o", trace.path], {"stdin": reader}),
            (["-i", trace.path], {"stdout": writer}),
            (["-i", tmp_path / "cap"], {"stdout": writer}),
            (["-i", trace.path, "-o", "/dev/stdout"], {"stdout": writer}),
            (["-o", trace.path, "--", "cat"], {"stdin": reader}),
        ]:
            assert " is both " in only_line(tracewire("log", *args, **streams, status=125))
    assert trace.is_untouched()


def test_the_commands_own_program(tmp_path):
    script = Kept(tmp_path / "s.sh", "#!/bin/sh\n")
    script.path.chmod(0o755)
    done = tracewire("log", "-o", script.path, "-C", tmp_path, "--", "./s.sh", status=125)
    assert only_line(done).endswith("s.sh is both the command's program and an output")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_replay_never_calls_itself_complete(tmp_path, recording, number):
    pipeline = tmp_path / "p.yaml"
    sinks = [{"sink": "fds", "options": {"format": "json"}}, {"sink": "json", "output": "cut"}]
    pipeline.write_text(json.dumps({"sources": [{"input": "-", "parser": "json"}], "sinks": sinks}))
    cut, pipes = tmp_path / "cut", {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with running("run", pipeline, cwd=tmp_path, **pipes) as process:
        process.stdin.write(b"".join(recording.splitlines(keepends=True)[:-3]))
        process.stdin.flush()
        wait_until(lambda: cut.exists() and b'"exec"' in cut.read_bytes())
        process.send_signal(number)
        reports = [process.stdout.read()]
    again = tracewire("json", "-i", cut).stdout
    assert parse_records(cut.read_bytes())[-1]["interrupted"] is True
    assert parse_records(again)[-1]["interrupted"] is True
    reports += [tracewire("summary", "--format=json", "-i", cut, "-i", "-", input=recording).stdout]
    for report in map(json.loads, reports):
        assert not report["complete"] and "interrupted" in " ".join(report["caveats"])


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_an_interrupted_command_never_calls_itself_complete(send):
    args = ["--format=json", "-o", "-", "--", "sh", "-c", "echo; exec sleep 600"]
    with running("summary", *args, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        send(process.pid, signal.SIGTERM)
        assert "interrupted" in " ".join(json.load(process.stdout)["caveats"])
        assert process.wait(60) == -signal.SIGTERM
