"""What ABI 1.1 offers a plugin, through tests/plugins/recent.c."""

import gzip

import pytest
from harness import events, parse_records, tracewire, wait_until
from probing import WITH_TEST_PLUGINS, only_line, run_pipeline, running

pytestmark = pytest.mark.threads


def recent(*args, **options):
    return tracewire("recent", *WITH_TEST_PLUGINS, "--backend", "flood", *args, **options)


def infos(data):
    return [event["message"] for event in events(parse_records(data), "info")]


def test_a_sink_asks_what_the_core_offers_and_warns_through_it():
    assert only_line(recent("--tell")) == r"warning: minor=1 offers=1,0 output=0 \x1b[2J"


@pytest.mark.parametrize(
    ("flaw", "says"),
    [
        ("needs", "it needs 'time-travel'"),
        ("member", "its descriptor sets an unknown member"),
        ("flag", "its descriptor sets an unknown flag"),
        ("option", "its option number 2 sets an unknown member"),
    ],
)
def test_a_plugin_that_needs_a_later_core_is_refused(flaw, says):
    line = only_line(recent(env={"FLAW": flaw}, status=125))
    assert "sink-recent.so is for a later tracewire than this one (1." in line
    assert line.endswith(says)


def test_a_sink_without_an_output_takes_none(tmp_path):
    line = only_line(recent("-o", tmp_path / "out", status=125))
    assert line == "recent writes no file, and takes no output"


def test_a_timer_fires_once_each_time_that_it_is_set():
    assert recent("--ticks", "3").stderr == b"tracewire: tick\n" * 3


def test_any_number_of_watches_can_be_set_from_create():
    assert only_line(recent("--watches", "400")) == "400 were ready"


def test_a_sink_sets_the_commands_environment():
    done = recent("--", "sh", "-c", "echo $TERM ${UNWANTED-gone}", env={"UNWANTED": "1"})
    assert done.stdout == b"made-up gone\n"


def test_a_source_learns_that_a_sink_ended_the_trace_from_create(tmp_path):
    sinks = [{"sink": "recent", "options": {"end": True}}, {"sink": "json"}]
    done = run_pipeline(tmp_path, {"sources": [{"backend": "recent"}], "sinks": sinks})
    first, last = infos(done.stdout)
    assert first == "user=,0 needed=1,0" and last.startswith("reason=2 ")
    assert parse_records(done.stdout)[-1]["interrupted"] is True


def test_a_source_learns_that_the_command_ended():
    args = ["-o", "-", "--backend", "recent", "--until", "root-exit", "--", "true"]
    done = tracewire("json", *WITH_TEST_PLUGINS, *args)
    assert infos(done.stdout)[-1].startswith("reason=3 ")
    assert "interrupted" not in parse_records(done.stdout)[-1]


def test_a_source_learns_of_a_signal(tmp_path):
    out = tmp_path / "out"
    with running("json", "-o", out, "--backend", "recent") as process:
        wait_until(lambda: out.exists() and b"needed" in out.read_bytes())
        process.terminate()
        assert process.wait(60) == 0
    assert infos(out.read_bytes())[-1].startswith("reason=1 ")


def read_folder(tmp_path, *args, **options):
    source = ["--parser", "recent", "-i", "folder"]
    return tracewire("json", *WITH_TEST_PLUGINS, *source, *args, cwd=tmp_path, **options)


def test_a_parser_opens_a_file_of_its_folder(tmp_path):
    (tmp_path / "folder").mkdir()
    missing = only_line(read_folder(tmp_path, status=125))
    assert missing == "cannot read folder/inner: No such file or directory"
    (tmp_path / "folder/inner").write_bytes(gzip.compress(b"packed"))
    assert infos(read_folder(tmp_path).stdout) == ["folder/inner: packed"]


def test_only_the_files_that_a_parser_reads_are_refused_as_outputs(tmp_path):
    for name in "folder/inner", "folder/report", "extra/deep/file":
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("precious")

    def refused(output, *args):
        line = only_line(read_folder(tmp_path, "-o", output, *args, status=125))
        kept = (tmp_path / output).read_text() == "precious"
        return kept and line == f"{output} is both an input and an output"

    assert refused("folder/report")
    assert refused("folder/inner", "--reads", "extra")
    assert refused("extra/deep/file", "--reads", "extra")
    read_folder(tmp_path, "-o", "folder/report", "--reads", "extra")
    read_folder(tmp_path, "-o", "folder/new")
    for name in "report", "new":
        assert infos((tmp_path / "folder" / name).read_bytes()) == ["folder/inner: precious"]
