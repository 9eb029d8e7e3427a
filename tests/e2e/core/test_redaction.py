"""A secret is hidden from every sink, wherever it turns up. tests/unit/redact has the forms."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from harness import events, of_type, parse_records, record, tracewire
from probing import run_pipeline
from recordings import event, exec_event, replay, source

SECRET = "correct-horse-battery"


@pytest.mark.parametrize(
    ("argument", "shown"),
    [
        ("MY_KEY=x", "MY_KEY="),
        ("MY_KEY=", "MY_KEY="),
        ("-DMY_KEY=x", "-DMY_KEY="),
        ("--env=MY_KEY=x", "--env=MY_KEY="),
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


def test_only_the_secret_goes(tmp_path):
    records = record(tmp_path, "--redact", "MY_KEY", "--", "true", "cd x && MY_KEY=x make")
    assert events(records, "exec")[0]["argv"][1] == {
        "$redacted": "cd x && MY_KEY=",
        "rest": " make",
    }


def test_make_passes_a_variable_on_in_makeflags_too(tmp_path):
    (tmp_path / "Makefile").write_text("all:\n\t@true $(DB_PASSWORD)\n")
    sinks = [{"sink": name, "output": name} for name in ("json", "perfetto")]
    sinks += [{"sink": "log", "output": "log", "options": {"show-cmdline": True}}]
    pipeline = {"redact": "*PASSWORD*", "sources": [{"backend": "ptrace"}], "sinks": sinks}
    run_pipeline(tmp_path, pipeline, "--", "make", f"DB_PASSWORD={SECRET}")
    for sink in sinks:
        assert SECRET.encode() not in (tmp_path / sink["output"]).read_bytes()
    child = events(parse_records((tmp_path / "json").read_bytes()), "exec")[-1]
    assert {"$redacted": "MAKEFLAGS= -- DB_PASSWORD=", "variables": "DB_PASSWORD"} in child["env"]


def test_a_replay_changes_in_nothing_else(tmp_path):
    command = "sh", "-c", "/bin/true; :"
    live = record(tmp_path, "--show-secrets", "--", *command, env={"GH_TOKEN": SECRET})
    done = tracewire("json", "-i", tmp_path / "recording.jsonl")
    for each in live:
        if "env" in each:
            each["env"][each["env"].index(f"GH_TOKEN={SECRET}")] = {"$redacted": "GH_TOKEN="}
    assert parse_records(done.stdout) == live


def redacted(*records):
    """The events of a made-up recording, after --redact-secrets."""
    return of_type(parse_records(replay("json", [source(), *records], "--redact-secrets")), "event")


@pytest.mark.parametrize(
    "naming",
    [
        ["API_TOKEN=swordfish-42"],
        ["--token", "swordfish-42"],
        ["Authorization: Bearer swordfish-42"],
        ['{"password": "swordfish-42", "a": 1}'],
        ["https://me:swordfish%2D42@example.org"],
        ["A=1 API_TOKEN='swordfish-42' B_TOKEN=other make"],
        ["A_TOKEN=other; B_TOKEN=swordfish-42; make"],
        ["<a><password>swordfish-42</password></a>"],
    ],
)
def test_copies_are_hidden_in_the_same_message_and_in_later_ones(naming):
    files = [{"path": "args", "content": "-O2\nswordfish-42\n"}]
    got = redacted(
        exec_event(1, argv=["a-swordfish-42", *naming], cwd="/swordfish-42", response_files=files),
        event(2, "stderr", by=1, text="refused swordfish-42\n"),
        event(3, "file", by=1, op="read", path="/tmp/swordfish-42.lock"),
        event(4, "warning", message="cannot read swordfish-42"),
        exec_event(5, argv=[{"$partial": "cut at swordfi"}]),
    )
    assert len(got) == 5 and "swordfi" not in str(got)
    assert got[0]["argv"][0] == {"$redacted": "a-"}


def test_a_compilers_message_about_a_token_stays_whole():
    text = "token.c:12:9: error: unknown name\n   12 |     token = next();\n"
    text += "make: *** [token.o] Error 1\n"
    assert redacted(exec_event(1), event(2, "stderr", by=1, text=text))[1]["text"] == text


def test_a_long_token_is_found_and_hostile_text_takes_linear_time():
    long = "aB3" * 2000
    argv = [f"https://aws:{long}@example.org", f"<token>x{long}</token>"]
    hostile = [piece * 50_000 for piece in ("a://b:", "token", " a=", "'-- ", "a:", "Ab1_")]
    (got,) = redacted(exec_event(1, argv=argv + hostile))
    assert got["argv"] == [
        {"$redacted": "https://aws:", "rest": "@example.org"},
        {"$redacted": "<token>", "rest": "</token>"},
        *hostile,
    ]


def test_a_short_value_is_a_copy_only_as_a_word_of_its_own_and_a_common_one_never():
    argv = ["me:hunter2", "shunter2", "root", "/root/a"]
    (got,) = redacted(exec_event(1, argv=argv, env=["A_TOKEN=hunter2", "DB_PASS=root"]))
    assert got["argv"] == [{"$redacted": "me:", "variables": "A_TOKEN"}, *argv[1:]]


def test_the_first_and_the_latest_of_very_many_values_are_remembered():
    named = [f"A_TOKEN=value-{number:06}" for number in range(40000)]
    copies = ["value-000000", "value-032000", "value-039999"]
    got = redacted(exec_event(1, env=named), exec_event(2, argv=copies))
    assert [word["$redacted"] for word in got[1]["argv"]] == [""] * 3


class Refuser(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked += 1
        self.send_error(404)

    def log_message(self, *_):
        pass


@pytest.mark.slow
def test_real_tools_leave_no_credential_in_any_sink(tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Refuser)
    server.asked = 0
    threading.Thread(target=server.serve_forever, daemon=True).start()
    host = f"127.0.0.1:{server.server_port}"
    script = f"""
        curl -s -u me:made-up-1 -H 'PRIVATE-TOKEN: made-up-2' 'http://{host}/?api_key=made-up-3'
        git -c http.extraHeader='Authorization: Bearer made-up-4' clone http://me:made-up-5@{host}/a
        true"""
    sinks = [{"sink": name, "output": name} for name in ("json", "perfetto", "summary", "why")]
    sinks += [{"sink": "log", "output": "log", "options": {"show-cmdline": True}}]
    (tmp_path / "script").write_text(script)
    pipeline = {"redact": "@secrets", "sources": [{"backend": "ptrace"}], "sinks": sinks}
    run_pipeline(tmp_path, pipeline, "--", "sh", "script")
    server.shutdown()
    assert server.asked == 2
    assert b"git-remote-http" in (tmp_path / "json").read_bytes()
    for sink in sinks:
        assert b"made-up" not in (tmp_path / sink["output"]).read_bytes()
