"""Rotated outputs: each piece is a whole recording, and together they are the whole trace."""

import json
import random
import subprocess
import time

import pytest
from harness import (
    ENV,
    TRACEWIRE,
    events,
    needs_root,
    of_type,
    parse_records,
    tracewire,
    wait_until,
)
from probing import WITH_TEST_PLUGINS, only_line, run_pipeline, running

pytestmark = pytest.mark.threads

BUILD = ["sh", "-c", "for i in $(seq 12); do sh -c '/bin/true; /bin/true'; done; exit 3"]
FLOOD = [*WITH_TEST_PLUGINS, "--backend", "flood"]


def pieces_in(folder):
    return sorted(folder.glob("out.*"))


def as_inputs(paths):
    return [word for path in paths for word in ("-i", path)]


def replayed(*args, **options):
    done = tracewire("json", *args, **options)
    assert done.stderr == b""
    return parse_records(done.stdout)


def without_piece_names(records):
    return [{k: v for k, v in r.items() if k not in ("series", "piece", "source")} for r in records]


@pytest.fixture(scope="module")
def rotated(tmp_path_factory):
    """The pieces of a build, and its records as a sink beside them got them."""
    folder = tmp_path_factory.mktemp("rotated")
    sinks = [
        {"sink": "json", "output": "out.jsonl", "rotate": {"size": "6K"}},
        {"sink": "json", "output": "whole"},
    ]
    pipeline = {"sources": [{"backend": "ptrace", "command": BUILD}], "sinks": sinks}
    run_pipeline(folder, pipeline, status=3)
    return pieces_in(folder), parse_records((folder / "whole").read_bytes())


def test_each_piece_replays_alone(rotated):
    pieces, whole = rotated
    assert [p.name for p in pieces[:2]] == ["out.00000001.jsonl", "out.00000002.jsonl"]
    seen = []
    for piece in pieces:
        records = parse_records(piece.read_bytes())
        assert [r["type"] for r in records[:2] + records[-2:]] == [
            "header",
            "source",
            "source-end",
            "end",
        ]
        assert piece.stat().st_mode & 0o777 == 0o600
        seen += events(replayed("-i", piece), "exec")
        report = json.loads(tracewire("summary", "--format=json", "-i", piece).stdout)
        assert not report["complete"] and "only some pieces" in " ".join(report["caveats"])
    assert len(pieces) > 3 and seen == events(whole, "exec")


@pytest.mark.parametrize("how", ["in order", "shuffled", "joined"])
def test_all_pieces_together_are_the_trace(rotated, how):
    pieces, whole = rotated
    if how == "shuffled":
        pieces = random.Random(1).sample(pieces, len(pieces))
    if how == "joined":
        records = replayed("-i", "-", input=b"".join(p.read_bytes() for p in pieces))
    else:
        records = replayed(*as_inputs(pieces))
    assert without_piece_names(records) == without_piece_names(whole)


def test_a_missing_piece_is_told_and_makes_no_wrong_link(rotated):
    pieces, whole = rotated
    records = replayed(*as_inputs(pieces[:1] + pieces[2:]))
    assert records[-1]["excerpt"] is True

    def parents(execs):
        time_of = {e["id"]: e["time_ns"] for e in execs}
        return {(e["time_ns"], time_of[e["parent"]["id"]]) for e in execs if e["parent"]}

    assert set() < parents(events(records, "exec")) < parents(events(whole, "exec"))


@pytest.mark.parametrize("joined", [False, True])
def test_a_restart_begins_a_new_piece_and_keeps_its_links_apart(tmp_path, joined):
    def run():
        tracewire("json", "-o", tmp_path / "out.zst", "--rotate-size=1", "--", *BUILD, status=3)
        return {piece: piece.read_bytes() for piece in pieces_in(tmp_path)}

    first, both = run(), run()
    assert len(first) < len(both) and list(both.items())[: len(first)] == list(first.items())
    args = ["-i", "-"] if joined else as_inputs(both)
    records = replayed(*args, input=b"".join(both.values()))
    source_of = {e["id"]: e["source"] for e in events(records, "exec")}
    linked = [e for e in events(records, "exec") if e["parent"]]
    assert len(of_type(records, "source")) == 2 and len(linked) == len(source_of) - 2
    assert all(source_of[e["parent"]["id"]] == e["source"] for e in linked)


@pytest.mark.parametrize("sink", ["json", "log", "perfetto", "one-thread"])
def test_only_the_newest_are_kept(tmp_path, sink):
    others = [tmp_path / name for name in ("out.txt", "out.1.txt", "out.00000001.txt.gz")]
    for other in others:
        other.write_text("not a piece")
    rotation = ["--rotate-size=4K", "--rotate-keep=3", "--flood.count=5000"]
    tracewire(sink, *FLOOD, "-o", tmp_path / "out.txt", *rotation)
    numbers = [int(p.name.split(".")[1]) for p in pieces_in(tmp_path) if p not in others]
    assert numbers[0] > 1 and numbers == list(range(numbers[0], numbers[0] + 3))
    assert all(other.read_text() == "not a piece" for other in others)


def is_whole(piece):
    return parse_records(piece.read_bytes())[-1]["type"] == "end"


def test_a_kill_harms_only_the_last_piece(tmp_path):
    chance, cut = random.Random(2), set()
    for _ in range(12):
        before = len(pieces_in(tmp_path))
        args = ["-o", tmp_path / "out.jsonl", "--rotate-size=20K", "--flood.count=999999999"]
        with running("json", "--backend", "flood", *args) as process:
            wait_until(lambda before=before: len(pieces_in(tmp_path)) > before + 1)
            time.sleep(chance.random() / 200)
            process.kill()
        cut.add(pieces_in(tmp_path)[-1])
    tracewire("json", *FLOOD, "-o", tmp_path / "out.jsonl", "--rotate-size=20K")
    assert all(is_whole(piece) for piece in pieces_in(tmp_path) if piece not in cut)
    for piece in cut:
        tracewire("json", "-i", piece)


@needs_root
def test_a_full_disk_is_reported_and_loses_no_earlier_piece(tmp_path):
    script = """
        mount -t tmpfs -o size=256k none disk
        for run in 1 2 3; do "$@"; echo $?; cp -r disk after$run; done
    """
    (tmp_path / "disk").mkdir()
    args = ["json", *FLOOD, "--flood.count=99999", "-o", "disk/out.jsonl"]
    command = ["unshare", "-m", "sh", "-c", script, "-", TRACEWIRE, *args]
    command += ["--rotate-size=50K", "--rotate-keep=5"]
    done = subprocess.run(command, cwd=tmp_path, env=ENV, capture_output=True, timeout=120)
    assert done.stdout.split() == [b"125"] * 3
    assert done.stderr.count(b"No space left on device") == 3
    first, last = (
        [(p.name, p.read_bytes()) for p in pieces_in(tmp_path / f"after{n}")] for n in (1, 3)
    )
    assert first == last and len(first) == 5
    assert all(map(is_whole, pieces_in(tmp_path / "after3")[:-1]))


@pytest.mark.parametrize(
    ("args", "says"),
    [
        (["json"], "json can be rotated only if its output is a file"),
        (["json", "-o", "/dev/null"], "json can be rotated only if its output is a file"),
        (["compdb"], "compdb cannot be rotated: it replaces one file at the end"),
        (
            ["json", "-o", "out.jsonl"],
            "out.00000001.jsonl is both an input and a piece of the output",
        ),
        (["json", "--rotate-keep=0"], "rotation keeps a number of pieces from 1 up, not '0'"),
        (["json", "--rotate-size=big"], "rotation takes a size such as 100M, not 'big'"),
    ],
)
def test_what_cannot_be_rotated_is_refused(rotated, args, says):
    first = rotated[0][0]
    done = tracewire(*args, "--rotate-size=1M", "-i", first.name, cwd=first.parent, status=125)
    assert only_line(done) == says
