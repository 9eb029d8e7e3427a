"""--redact hides a value from every sink, wherever it turns up."""

import pytest
from harness import events, of_type, parse_records, record, tracewire
from probing import run_pipeline

SECRET = "correct-horse-battery"


@pytest.mark.parametrize(
    ("argument", "shown"),
    [
        ("MY_KEY=x", "MY_KEY="),
        ("MY_KEY=", "MY_KEY="),
        ("-DMY_KEY=x", "-DMY_KEY="),
        ("--env=MY_KEY=x", "--env=MY_KEY="),
        ("cd x && MY_KEY=x make", "cd x && MY_KEY="),
        ("--Api-Token=x", "--Api-Token="),
        (f"Authorization: {SECRET}.", "Authorization: "),
        ("MY_KEYS=x", None),
        ("NOT_MY_KEY=x", None),
        ("A=MY_KEY", None),
    ],
)
def test_arguments(tmp_path, argument, shown):
    flags = ["--redact", "MY_KEY", "--redact-secrets"]
    records = record(tmp_path, *flags, "--", "true", argument, env={"MY_KEY": SECRET})
    expected = ["true", argument if shown is None else {"$redacted": shown}]
    assert events(records, "exec")[0]["argv"] == expected
    assert events(records, "tracee-spawn")[0]["argv"] == expected
    assert {"$redacted": "MY_KEY="} in of_type(records, "source")[0]["env"]


def test_make_passes_a_variable_on_in_makeflags_too(tmp_path):
    (tmp_path / "Makefile").write_text("all:\n\t@true $(DB_PASSWORD)\n")
    sinks = [{"sink": name, "output": name} for name in ("json", "perfetto")]
    sinks += [{"sink": "log", "output": "log", "options": {"show-cmdline": True}}]
    pipeline = {"redact": "*PASSWORD*", "sources": [{"backend": "ptrace"}], "sinks": sinks}
    run_pipeline(tmp_path, pipeline, "--", "make", f"DB_PASSWORD={SECRET}")
    for sink in sinks:
        assert SECRET.encode() not in (tmp_path / sink["output"]).read_bytes()
    child = events(parse_records((tmp_path / "json").read_bytes()), "exec")[-1]
    assert {"$redacted": "MAKEFLAGS= -- DB_PASSWORD="} in child["env"]


def test_a_replay_changes_in_nothing_else(tmp_path):
    live = record(tmp_path, "--", "sh", "-c", "/bin/true; :", env={"GH_TOKEN": SECRET})
    done = tracewire("json", "--redact-secrets", "-i", tmp_path / "recording.jsonl")
    for each in live:
        if "env" in each:
            each["env"][each["env"].index(f"GH_TOKEN={SECRET}")] = {"$redacted": "GH_TOKEN="}
    assert parse_records(done.stdout) == live
