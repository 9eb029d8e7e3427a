"""The files report: what a run read, made and contacted, and the gate on it."""

import json
import socket
import sys
from pathlib import Path

import pytest
from harness import ENV, tracewire
from recordings import event
from reports import Run, write

BUILD = """
    cat in.txt ~/.toolrc > scratch && mv scratch out.txt
    echo x > "$TMPDIR/t" && rm "$TMPDIR/t"
    mkdir -p gen/deep && cp out.txt gen/deep/copy
    rm stale; cat ~/.absent ../sibling.txt; ls ~ > /dev/null
"""


@pytest.fixture
def build(tmp_path):
    """Runs a sink on a command in a project that has a home and a temporary folder beside it."""
    names = ["project/in.txt", "project/stale", "home/.toolrc", "sibling.txt", "temp/other"]
    write(tmp_path, dict.fromkeys(names, "text\n"))
    env = ENV | {"HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path / "temp")}

    def run(*args, command=("sh", "-c", BUILD), status=0):
        output = tmp_path / "answer"
        options = {"cwd": tmp_path / "project", "env": env, "status": status}
        tracewire(args[0], "-o", output, *args[1:], "--", *command, **options)
        return output

    return run


def paths(answer, key, place):
    return {Path(item["path"]).name for item in answer[key] if item["place"] == place}


def test_each_file_has_its_role_and_place(build):
    answer = json.loads(build("files", "--format", "json").read_text())
    assert answer["complete"] and answer["network"] == []
    assert paths(answer, "inputs", "project") == {"in.txt"}
    assert paths(answer, "inputs", "home") == {".toolrc"}
    assert "cat" in paths(answer, "inputs", "system")
    assert paths(answer, "listed", "home") == {"home"}
    assert paths(answer, "removed", "project") == {"stale"}
    assert paths(answer, "temporary", "project") == {"scratch"}
    assert paths(answer, "temporary", "temp") == {"t"}
    writers = {Path(item["path"]).name: item["by"]["program"] for item in answer["outputs"]}
    assert writers == {"out.txt": "mv", "copy": "cp"}


def test_the_gate_names_the_culprit_and_takes_exemptions(build, tmp_path):
    recording = build("json", "--files", "--network")

    def gate(*args, status):
        return tracewire("files", "-i", recording, *args, status=status).stdout.decode()

    lines = gate("--fail-on", "network,home", status=1).splitlines()
    assert lines[0].startswith("Failed: 2 accesses")
    assert lines[1].startswith("  home ~/.toolrc  read by #") and " cat" in lines[1]
    assert gate("--fail-on", "network", status=0).startswith("Passed")
    assert "1 access " in gate("--fail-on", "home", "--allow", "~/.tool*", status=1)
    for pattern in ["~/", f"{tmp_path}/home/", "*/home"]:
        gate("--fail-on", "home", "--allow", pattern, status=0)
    gate("--fail-on", "home", "--allow", f"{tmp_path}/ho", status=1)


def test_a_connection_fails_the_gate_even_if_it_was_refused(build):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        port = closed.getsockname()[1]
        code = f"import socket; socket.socket().connect_ex(('127.0.0.1', {port}))"
        gate = ("files", "--format", "json", "--fail-on", "network")
        command = (sys.executable, "-ISc", code)
        answer = json.loads(build(*gate, command=command, status=1).read_text())
        build(*gate, "--allow", f"127.*:{port}", command=command)
    (peer,) = (peer for peer in answer["network"] if peer.get("forbidden"))
    assert (peer["address"], peer["port"], peer["result"]) == ("127.0.0.1", port, -111)
    assert answer["passed"] is False


def made_up(*events, collected=("file", "network")):
    run = Run(collected=list(collected))
    pid = run.start(None, "make")
    by = run.last_id
    for kind, fields in [("file", {"op": "read", "path": "/work/Makefile"}), *events]:
        run.add(event, kind, pid=pid, by=by, **fields)
    run.exit(pid)
    return run


@pytest.mark.parametrize(
    ("pattern", "status"), [("::1", 0), ("[::1]:80", 0), ("[::1]:*", 0), ("*:80", 0), ("*:8", 1)]
)
def test_only_internet_peers_count_and_ipv6_can_be_allowed(pattern, status):
    run = made_up(
        ("network", {"op": "connect", "address": "::1", "port": 80, "result": 0}),
        ("network", {"op": "bind", "address": "0.0.0.0", "port": 99, "result": 0}),
        ("network", {"op": "connect", "path": "/run/x", "result": 0}),
    )
    text = run.text("files", "--fail-on", "network", "--allow", pattern, status=status)
    assert "connect [::1]:80" in text and "bind 0.0.0.0:99" in text and "connect /run/x" in text


def test_a_gate_does_not_pass_for_want_of_events(tmp_path):
    def refusal(run, *args):
        path = run.save(tmp_path / "recording.jsonl")
        return tracewire("files", "-i", path, *args, status=125).stderr.decode()

    execs_only = Run()
    execs_only.step(None, "make")
    assert "--files" in refusal(execs_only)
    files_only = made_up(collected=["file"])
    assert "--network" in files_only.text("files", "--fail-on", "network", status=125)
    assert "--files" in execs_only.text("files", "--fail-on", "home", status=125)
    assert "--network" in files_only.answer("files")["caveats"][0]
    assert "did you mean 'home'" in refusal(files_only, "--fail-on", "network,hom")
    assert "unknown place" in refusal(files_only, "--fail-on", "")


def loss(**fields):
    return {"type": "loss", "source": 0, "count": 5, "reason": "full"} | fields


def hidden(**fields):
    return event(99, "warning", time_ns=1, message="unseen", hidden_by="x", **fields)


UNREADABLE = {"$error": "EFAULT"}


@pytest.mark.parametrize(
    ("mark", "home", "network"),
    [
        (loss(), 125, 125),
        (loss(count=None), 125, 125),
        (loss(lost_kind="file"), 125, 0),
        (loss(lost_kind="network"), 0, 125),
        (loss(lost_kind="stderr"), 0, 0),
        (hidden(), 125, 125),
        (hidden(lost_kind="network"), 0, 125),
        (hidden(lost_kind="exec"), 125, 125),
        (event(99, "file", pid=100, by=2, op="read", path=UNREADABLE), 125, 0),
        (event(99, "network", pid=100, by=2, op="connect", address=UNREADABLE), 0, 125),
    ],
)
def test_a_hole_makes_unknown_only_the_gate_that_it_could_fool(mark, home, network):
    run = made_up()
    run.records.append(mark)
    for place, status in ("home", home), ("network", network):
        answer = json.loads(
            run.text("files", "--fail-on", place, "--format", "json", status=status)
        )
        assert answer["verdict"] == ("unknown" if status else "pass")
        assert answer["caveats"] or not status


def test_a_finding_fails_the_gate_in_spite_of_a_hole():
    run = made_up(("file", {"op": "read", "path": "/home/me/.toolrc"}))
    run.records.append(loss())
    assert run.text("files", "--fail-on", "home", status=1).startswith("Failed: 1 access")


@pytest.mark.parametrize(
    "narrowing", [("--filter", "exec,warning"), ("--where", "!(path ~ *toolrc)")]
)
def test_a_recording_that_was_filtered_does_not_pass(build, narrowing):
    recording = build("json", "--files", *narrowing, command=("sh", "-c", "cat ~/.toolrc"))
    assert (
        b"filtered out"
        in tracewire("files", "--fail-on", "home", "-i", recording, status=125).stdout
    )


@pytest.mark.parametrize(
    "script",
    [
        "echo x > ~/no/such/folder",
        "touch -c ~/.toolrc",
        "mkdir ~/no/deep",
        "cat ~/.linked",
    ],
)
def test_a_try_to_write_a_touch_and_a_link_use_the_home_folder(build, tmp_path, script):
    (tmp_path / "home/.linked").symlink_to(tmp_path / "sibling.txt")
    text = build(
        "files", "--fail-on", "home", command=("sh", "-c", script + "; :"), status=1
    ).read_text()
    assert text.startswith("Failed: ") and "  home ~/" in text


def test_a_home_folder_behind_a_link_is_still_home(tmp_path):
    write(tmp_path, {"disk/.toolrc": "x", "project/Makefile": ""})
    (tmp_path / "home").symlink_to("disk")
    where = {"cwd": tmp_path / "project", "env": ENV | {"HOME": str(tmp_path / "home")}}
    tracewire("json", "--files", "-o", "r", "--", "cat", tmp_path / "disk/.toolrc", **where)
    (tmp_path / "home").unlink()
    gate = ("files", "--fail-on", "home", "-i", "r")
    assert b"home ~/.toolrc" in tracewire(*gate, status=1, **where).stdout
    tracewire(*gate, "--allow", "~/.toolrc", **where)


def test_a_baseline_accepts_what_it_has_and_nothing_else(build, tmp_path):
    gate = ("files", "--fail-on", "home")
    known = tmp_path / "known.json"
    saved = build(*gate, "--format", "json", status=1).read_bytes()
    known.write_bytes(b"\xef\xbb\xbf" + json.dumps(json.loads(saved), indent=1).encode())
    assert "accepts 2 known findings" in build(*gate, "--baseline", known).read_text()
    more = ("sh", "-c", "cat ~/.toolrc > ~/copy")
    lines = build(*gate, "--baseline", known, command=more, status=1).read_text().splitlines()
    assert lines[0].startswith("Failed: 1 access") and lines[1].startswith("  home ~/copy")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Failed: 1 access", "not JSON"),
        ("", "not JSON"),
        ('{"report": "fds", "verdict": "pass"}', "not a verdict of 'files'"),
    ],
)
def test_a_wrong_baseline_is_refused_before_the_command_runs(tmp_path, content, cause):
    (tmp_path / "b").write_text(content)
    gate = ("files", "--fail-on", "home", "--baseline", "b", "--", "touch", "ran")
    assert cause in tracewire(*gate, cwd=tmp_path, status=125).stderr.decode()
    assert not (tmp_path / "ran").exists()


def test_many_files_fold_into_folders_and_names_are_escaped():
    reads = [f"/work/src/{folder}/{n}.c" for folder in "ab" for n in range(500)]
    run = made_up(*(("file", {"op": "read", "path": p}) for p in [*reads, "/data/\x1b[2J\n"]))
    text = run.text("files")
    assert "src/a/  500 files" in text and "Makefile" in text and len(text.splitlines()) < 12
    assert "\x1b" not in text and "other: 1 file" in text
    assert "src/b/499.c" in run.text("files", "--top", "0")


def test_a_run_that_used_many_places_fits_a_screen():
    paths = [f"{top}/{n}" for top in ("/work", "/data", "/tmp") for n in range(50)]
    ops = ("read", "write", "list")
    run = made_up(*(("file", {"op": op, "path": f"{p}.{op}"}) for op in ops for p in paths))
    assert len(run.text("files").splitlines()) <= 45
    assert "... and 47 more" in run.text("files")
