"""sink-json: its records, their schema and the document format."""

import json
import signal
import subprocess
from pathlib import Path

import captures
import jsonschema
import pytest
from harness import ENV, ROOT, TRACEWIRE, events, needs_root, parse_records, record, tracewire
from recordings import END, HEADER, as_lines, decode, encode, event, exec_event, replay

SCHEMA = json.loads((ROOT / "docs" / "record.schema.json").read_text())
VALIDATOR = jsonschema.Draft202012Validator(SCHEMA)


def validate(records):
    assert (records[0]["type"], records[-1]["type"]) == ("header", "end")
    for each in records:
        VALIDATOR.validate(each)


def test_the_schema_is_one():
    jsonschema.Draft202012Validator.check_schema(SCHEMA)


@pytest.mark.parametrize(
    "fields",
    [
        {"argv": "ls"},
        {"argv": [1]},
        {"argv": {"$partial": [1], "reason": ""}},
        {"cwd": {"$hex": "f"}},
        {"cwd": {"$partial": "/"}},
        {"fds": [{"fd": "0"}]},
        {"new": [{"$int": 1}]},
        {"parent": {"link": "fork", "id": 1}},
        {"id": 0},
    ],
)
def test_the_schema_refuses_wrong_records(fields):
    assert VALIDATOR.is_valid(exec_event(2))
    assert not VALIDATOR.is_valid(exec_event(2) | fields)


def test_live_records_fit_the_schema(tmp_path):
    (tmp_path / "script").write_text("#!/bin/sh -e\n./missing || kill $$\n")
    (tmp_path / "script").chmod(0o755)
    command = ["sh", "-c", './script "$0" | cat', b"\xff"]
    records = record(tmp_path, "--redact=TOKEN", "--", *command, env={"TOKEN": "x"}, cwd=tmp_path)
    validate(records)
    assert {"$hex": "ff"} in events(records, "exec")[0]["argv"]
    assert {"$redacted": "TOKEN="} in events(records, "exec")[0]["env"]


def test_what_programs_touch_and_the_records_of_a_trail_fit_the_schema(tmp_path):
    script = "echo a; echo b > b; touch b; mkdir . nowhere/a; cat b /proc/1/mem; sleep 60"
    flags = ["--hashes", "--probes", "--stdout", "--stderr", "--heartbeat=0.2s", "--time-limit=1s"]
    records = record(tmp_path, *flags, "--", "sh", "-c", script, cwd=tmp_path, status=124)
    validate(records)
    seen = {each.get("op") or each.get("kind") or each["type"] for each in records}
    assert {"touch", "exists", "content", "stdout", "waiting", "start", "heartbeat", "stop"} <= seen


@needs_root
def test_live_kernel_events_fit_the_schema(tmp_path):
    if "tracefs" not in Path("/proc/filesystems").read_text():
        pytest.skip("needs tracefs")
    records = record(tmp_path, "--events", "sched_process_*", "--", "sh", "-c", "/bin/true; :")
    validate(records)
    assert events(records, "trace-event") and events(records, "exec")


def test_the_schema_1_recording_fits_the_schema():
    validate(parse_records((ROOT / "tests" / "data" / "schema-1.jsonl").read_bytes()))


def one_of_each(records):
    """Validation is slow, and records that differ only in their values add nothing to it."""
    shapes = {(each.get("name"), each.get("kind"), *each): each for each in records}
    return list(shapes.values())


@pytest.mark.parametrize("folder", captures.each(captures.choose(tracer=...)))
def test_captures_fit_the_schema_and_replay_unchanged(folder):
    binary = [folder] if (folder / "per_cpu").exists() else []
    for path in [*binary, *folder.glob("trace.dat"), *captures.texts(folder)[:1]]:
        recording = tracewire("json", "-i", path).stdout
        validate(one_of_each(parse_records(recording)))
        assert tracewire("json", "-i", "-", input=recording).stdout == recording


def test_formats_fit_the_schema():
    folder = captures.choose(tracer="nop")[0]
    records = parse_records(tracewire("json", "-i", folder, "--show-format=*").stdout)
    validate(records)
    assert events(records, "trace-format")


def test_bytes_are_a_string_exactly_when_they_are_utf8():
    odd = ["\x00\x1f\x7f\x80\u202e\ud7ff\ue000\U0010ffff".encode(), b'"', b"\\", b"\xc0\x80"]
    odd += [b"\xed\xa0\x80", b"\xf4\x90\x80\x80", b"\xe0\x9f\xbf", b"\xf0\x8f\xbf\xbf", b"\xe2\x82"]
    odd += [bytes([byte]) for byte in range(256)]
    # Strings are scanned a word at a time, so each case goes at each place in a word.
    cases = [b"a" * at + each + b"z" * (9 - at) for each in odd for at in range(10)]
    text = replay("json", [exec_event(1, argv=[{"$hex": case.hex()} for case in cases])])
    assert events(parse_records(text.encode()), "exec")[0]["argv"] == [*map(encode, cases)]
    assert "\x7f" not in text and "\x80" not in text and "\u202e" not in text


def test_integers_that_jq_would_round_are_wrapped_but_times_are_not():
    numbers = [10**digits + step for digits in range(16) for step in (-1, 0)] + [2**53 - 1]
    numbers += [-number for number in numbers]
    large = [2**53, -(2**53), 2**63 - 1, -(2**63)]
    made = event(1, "x", time_ns=2**62 + 1, ticks=2**62 + 3, list=numbers + large)
    (written,) = events(parse_records(replay("json", [made]).encode()), "x")
    assert written == made | {"list": numbers + [{"$int": hex(number)} for number in large]}


def test_jq_quotes_the_arguments(tmp_path):
    record(tmp_path, "--", "true", "a b")
    query = 'select(.kind == "exec") | .argv | @sh'
    shown = subprocess.check_output(["jq", "-r", query, tmp_path / "recording.jsonl"])
    assert shown == b"'true' 'a b'\n"


def test_document(tmp_path):
    path = tmp_path / "out.json"
    tracewire(
        "json", "--format=document", "-o", path, "--", "sh", "-c", "/bin/true; exit 3", status=3
    )
    document = json.loads(path.read_text())
    execs = document.pop("events")
    assert [decode(each["argv"][0]) for each in execs] == [b"sh", b"/bin/true"]
    assert execs[1]["parent"] == {"link": "spawn", "id": execs[0]["id"]}
    assert document.pop("version")
    assert document == {"schema": 1, "exit_code": 3, "exit_status": 3, "lost": 0}


def test_a_document_without_execs():
    assert json.loads(replay("json", [], "--format=document"))["events"] == []


@pytest.mark.parametrize("form", ["records", "document"])
def test_whole_after_a_fatal_error(form):
    data = as_lines([HEADER, exec_event(1), HEADER | {"schema": 2}, END])
    output = tracewire("json", "--format", form, "-i", "-", input=data, status=125).stdout
    if form == "document":
        end = json.loads(output)
        assert len(end["events"]) == 1 and "has schema 2" in end["fatal"]
    else:
        validate(records := parse_records(output))
        assert [each["type"] for each in records[2:]] == ["event", "fatal", "source-end", "end"]
        end = records[-1]
    assert end["exit_status"] == 125


@pytest.mark.parametrize("form", ["records", "document"])
def test_streamed_and_whole_after_an_interrupt(form):
    command = [TRACEWIRE, "json", "--format", form, "-o", "-", "--", "sleep", "600"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, env=ENV, start_new_session=True
    ) as child:
        output = b""
        while b'"kind":"exec"' not in output:
            output += (more := child.stdout.read1())
            assert more
        child.send_signal(signal.SIGINT)
        output += child.stdout.read()
    end = json.loads(output) if form == "document" else parse_records(output)[-1]
    assert (end["signal"], end["exit_status"]) == (signal.SIGINT, 130)
