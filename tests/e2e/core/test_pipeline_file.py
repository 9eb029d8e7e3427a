"""Pipeline files: what they can say, and what a mistake in one gets."""

import os

import pytest
from harness import events, parse_records, small_machine, tracewire
from probing import messages, only_line, run_pipeline

GOOD = """\
version: 1
sources:
  - backend: ptrace
    command: [touch, ran]
    options: {seccomp: auto}
filter: {include: [new-child]}
sinks:
  - sink: json
    output: kept
  - sink: log
    options: {show-cwd: true}
"""

BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{i}: &a{i} [*a{i - 1}, *a{i - 1}]\n" for i in range(1, 30))


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("sinks:", "sinsk:", "7:1: unknown key 'sinsk'; did you mean 'sinks'?"),
        ("output", "ouptut", "9:5: unknown key 'ouptut'; did you mean 'output'?"),
        ("show-cwd", "show_cwd", "11:15: unknown option 'show_cwd'; did you mean 'show-cwd'?"),
        ("true", "maybe", "11:25: 'show-cwd' takes true or false, not 'maybe'"),
        ("true", "[true]", "11:25: 'show-cwd' takes a single value here, but has a list"),
        ("true", "true, no-show-cwd: true", "11:31: duplicate key: 'show-cwd' is set already"),
        ("[touch, ran]", "touch ran", "4:14: 'command' takes a list"),
        ("[touch, ran]", '["a\\0b"]', "4:15: the value of 'command' holds a NUL byte"),
        ("kept", "", "9:12: 'output' takes a single value here, but has nothing"),
        ("kept", "no/such/folder", "8:11: cannot write no/such/folder: No such file"),
        ("kept", "p.yaml", "8:11: p.yaml is both the pipeline file and an output"),
        ("kept", "!kept x", "9:13: the value of 'output' starts with '!'"),
        ("log\n", "log\n    output: ./kept\n", "10:11: the sinks json and log would both write"),
        ("version: 1", "version: 1\nversion: 1", "2:1: duplicate key 'version', first on line 1"),
        ("version: 1", "version: 2\nnew: x", "1:10: this tracewire reads version 1, not '2'"),
        ("sink: log", "sink: lag", "10:11: unknown sink 'lag'; did you mean 'log'?"),
        ("sink: log", "sink: ./log.so", "10:11: './log.so' is a path"),
        ("new-child", "info, newchild", "6:26: unknown event kind 'newchild'"),
        ("    command: [touch, ran]\n", "", "3:14: "),
        ("    options: {sec", "    input: x\n    options: {sec", "3:5: a source has either"),
        ("filter: {", "channel: {limit: lots}\nfilter: {", "6:18: 'limit' takes a size"),
        ("filter: {", "\tfilter: {", "6:1: not valid YAML"),
        ("filter: {", "\udcff: {", "6:1: not valid YAML: invalid leading UTF-8"),
        ("version: 1\n", BOMB, "1:1: with its aliases expanded"),
        ("version: 1", "a: &a [*a]", "1:1: with its aliases expanded"),
        ("filter", "---\nfilter", "6:1: a second document"),
        (GOOD, "# nothing\n", "1:1: the file is empty"),
        (GOOD, "- a\n", "1:1: a pipeline must be a map"),
    ],
    ids=lambda text: repr(text[:20]),
)
def test_a_mistake_is_placed_and_harms_nothing(tmp_path, old, new, line):
    (tmp_path / "kept").write_text("precious")
    text = GOOD.replace(old, new).encode(errors="surrogateescape")
    for verb in "run", "check":
        done = run_pipeline(tmp_path, text, verb=verb, status=125)
        assert only_line(done).startswith(f"p.yaml:{line}")
    assert sorted(os.listdir(tmp_path)) == ["kept", "p.yaml"]
    assert (tmp_path / "kept").read_text() == "precious"


@pytest.mark.parametrize(
    ("old", "new", "hint"),
    [
        ("    output", "\toutput", "a tab"),
        ("version: ", "version:\u00a0", "a no-break space"),
        ("version", "```yaml\nversion", "a Markdown fence"),
    ],
)
def test_what_pasting_leaves_is_named(tmp_path, old, new, hint):
    assert hint in only_line(run_pipeline(tmp_path, GOOD.replace(old, new), status=125))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("[" * 1_000_000, "nested more than 16 deep"),
        ("#" * 2_000_000, "over the limit of 1 MiB"),
        ("".join(f"- &a{i} x\n" for i in range(50_000)), "more than 256 anchors"),
        ("".join(f"k{i}: x\n" for i in range(50_000)), "over 1024 keys"),
        ("sources: [" + "{backend: flood}," * 300 + "]", "more than 256 sources"),
        (BOMB, "aliases expanded"),
    ],
    ids=lambda text: repr(text[:20]),
)
def test_input_past_a_limit_is_refused_under_a_memory_cap(tmp_path, text, says):
    cap = {"status": 125, "preexec_fn": small_machine}
    assert says in only_line(run_pipeline(tmp_path, text, **cap))
    assert "1 MiB" in only_line(tracewire("check", "/dev/zero", **cap))


@pytest.mark.parametrize(
    "text",
    [
        b"\xef\xbb\xbf" + GOOD.encode(),
        GOOD.replace("\n", "\r\n"),
        GOOD.encode("utf-16"),
        GOOD.replace("true", "yes"),
        GOOD.replace("true", "True").replace("auto", "false"),
        GOOD.replace("[new-child]", "new-child").replace("{seccomp: auto}", ""),
    ],
    ids=["bom", "crlf", "utf-16", "yes", "True", "shorthand"],
)
def test_other_spellings_work(tmp_path, text):
    done = run_pipeline(tmp_path, text)
    (run,) = events(parse_records((tmp_path / "kept").read_bytes()), "exec")
    assert run["argv"] == ["touch", "ran"]
    assert os.fsencode(tmp_path) in done.stderr


def test_check_runs_and_writes_nothing(tmp_path):
    done = run_pipeline(tmp_path, GOOD, verb="check")
    assert (done.stdout, done.stderr, os.listdir(tmp_path)) == (b"", b"", ["p.yaml"])


def test_the_command_line_has_the_last_word_on_the_command(tmp_path):
    run_pipeline(tmp_path, GOOD, "--", "touch", "instead")
    assert sorted(os.listdir(tmp_path)) == ["instead", "kept", "p.yaml"]


def test_each_sink_has_its_own_filter(tmp_path):
    kinds = ["info", "warning", "new-child", "custom"]
    filters = {"a": {}, "b": {"only": ["info"]}, "c": {"exclude": ["warning"]}, "d": {"only": []}}
    pipeline = {
        "sources": [{"backend": "flood", "options": {"kind": kinds}}],
        "filter": {"include": ["new-child"]},
        "sinks": [{"sink": "probe", "output": name, "filter": f} for name, f in filters.items()],
    }
    run_pipeline(tmp_path, pipeline)
    got = {name: messages((tmp_path / name).read_bytes()) for name in filters}
    assert {name: [(m[1], m[3]) for m in got[name] if m[0] == 1] for name in got} == {
        "a": [("warning", 2), ("new-child", 3), ("custom", 4)],
        "b": [("info", 1)],
        "c": [("custom", 4)],
        "d": [],
    }
    assert [m[1] for m in got["d"]] == ["source", "source-end", "end"]


@pytest.mark.threads
@pytest.mark.parametrize("limit", ["1", "64K", "unlimited"])
def test_ids_rise_however_many_sources_run(tmp_path, limit):
    pipeline = {
        "channel": {"limit": limit},
        "sources": [{"backend": "flood", "options": {"count": 5000}} for _ in range(4)],
        "sinks": [{"sink": "probe"}],
    }
    got = messages(run_pipeline(tmp_path, pipeline).stdout)
    assert [m[3] for m in got if m[0] == 1] == list(range(1, 20001))
    for source in range(4):
        its = [m[1] for m in got[:-1] if m[2] == source]
        assert its == ["source", *["trace-event"] * 5000, "source-end"]
