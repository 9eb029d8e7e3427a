"""Inputs: compressed ones, joined recordings, several at once, and progress."""

import gzip
import lzma
import os
import pty
import subprocess

import pytest
from harness import CORPORA, events, of_type, parse_records, tracewire
from recordings import END, HEADER, as_lines, event, exec_event, exit_update, source


def zstd(data, *options):
    return subprocess.check_output(["zstd", "-q", *options], input=data)


PACKERS = {
    "gzip": gzip.compress,
    "xz": lambda data: lzma.compress(data, preset=0),
    "zstd": zstd,
    "zstd-long": lambda data: zstd(data, "--long=28"),
}
in_every_format = pytest.mark.parametrize("pack", PACKERS.values(), ids=PACKERS)

EXECS = [exec_event(id, argv=[str(id**7)]) for id in range(1, 6000)]
RECORDING = as_lines([HEADER, source(), *EXECS, END])


def read(data, *args, status=0):
    done = tracewire("json", "-i", "-", *args, input=data, status=status)
    return parse_records(done.stdout), done.stderr.decode()


@in_every_format
def test_members_are_joined_wherever_they_were_split(pack):
    parts = [RECORDING[:3], b"", RECORDING[3:300_000], RECORDING[300_000:]]
    records, errors = read(b"".join(map(pack, parts)) + bytes(512))
    assert (events(records, "exec"), errors) == (EXECS, "")


def test_members_may_be_of_different_formats():
    step = len(RECORDING) // len(PACKERS) + 1
    parts = [pack(RECORDING[i * step :][:step]) for i, pack in enumerate(PACKERS.values())]
    assert events(read(b"".join(parts))[0], "exec") == EXECS


@in_every_format
def test_a_cut_gives_all_before_it_and_a_warning(pack):
    packed = pack(RECORDING)
    records, errors = read(packed[: len(packed) * 3 // 4])
    kept = events(records, "exec")
    assert len(kept) > 2000 and kept == EXECS[: len(kept)]
    assert "cut short" in errors


@in_every_format
def test_what_follows_the_last_member_is_damage(pack):
    records, errors = read(pack(RECORDING) + b"and more\n", status=125)
    assert events(records, "exec") == EXECS
    assert "is damaged" in errors


@in_every_format
@pytest.mark.parametrize("name", ["trace.dat", "trace"])
def test_a_compressed_capture_reads_as_the_plain_one(tmp_path, pack, name):
    path = CORPORA / "x64-7.3-comms" / name if name == "trace" else min(CORPORA.glob("**/*.dat"))
    (tmp_path / "packed").write_bytes(pack(path.read_bytes()))
    plain = tracewire("log", "-i", "-", input=path.read_bytes()).stdout
    assert plain and tracewire("log", "-i", tmp_path / "packed").stdout == plain


def small_recording(name):
    return [
        HEADER,
        source(),
        exec_event(1, argv=[name]),
        exec_event(2, argv=[name, "child"], spawn=1),
        event(3, "file", by=2, op="read", path="/" + name),
        exit_update(10, [2]),
        END,
    ]


@pytest.mark.parametrize("glue", [b"", b"\xef\xbb\xbf"])
def test_joined_recordings_keep_their_links_apart(glue):
    records, errors = read(glue.join(as_lines(small_recording(name)) for name in "abc"))
    execs = events(records, "exec")
    assert [(e["source"], e["id"]) for e in execs[1::2]] == [(0, 2), (1, 5), (2, 8)]
    assert [e["parent"]["id"] for e in execs[1::2]] == [1, 4, 7]
    assert [e["by"] for e in events(records, "file")] == [2, 5, 8]
    assert [update["ids"] for update in of_type(records, "state")] == [[2], [5], [8]]
    assert (len(of_type(records, "end")), errors) == (1, "")


def test_a_recording_may_follow_one_that_was_cut_inside_a_line():
    first = as_lines(small_recording("a")[:4])[:-20]
    records, errors = read(first + as_lines(small_recording("b")).replace(b" ", b""))
    a, b, child = events(records, "exec")
    assert (a["source"], b["source"], child["parent"]["id"]) == (0, 1, b["id"])
    assert "the recording before this one was cut short" in errors


def timed(path, times, **clock):
    records = [exec_event(id, time_ns=time, argv=[path.name]) for id, time in enumerate(times, 1)]
    path.write_bytes(as_lines([HEADER, source(**clock), *records, END]))
    return ["-i", path]


def names_in_order(*args):
    return "".join(e["argv"][0] for e in events(parse_records(tracewire(*args).stdout), "exec"))


@pytest.mark.parametrize("limit", ["1", "unlimited"])
def test_inputs_are_merged_by_the_time_of_day(tmp_path, limit):
    inputs = [
        *timed(tmp_path / "a", range(0, 3000, 3), clock="monotonic", wall_offset_ns=10**18 + 2),
        *timed(tmp_path / "b", range(500, 3500, 3), clock="boot", wall_offset_ns=10**18 - 500),
        *timed(tmp_path / "c", range(1, 3000, 3), clock="monotonic", wall_offset_ns=10**18),
    ]
    assert names_in_order("json", "--channel-limit", limit, *inputs) == "bca" * 1000
    assert names_in_order("json", "--where", "time > 0 && time <= 4ns", *inputs) == "cabc"


def test_inputs_whose_clocks_differ_are_read_in_the_order_given(tmp_path):
    inputs = [
        *timed(tmp_path / "a", range(5000, 7000, 2), clock="local"),
        *timed(tmp_path / "b", range(1000), clock="monotonic", wall_offset_ns=0),
        *timed(tmp_path / "c", range(5000, 7000, 2), clock="local"),
    ]
    assert names_in_order("json", *inputs) == "ac" * 1000 + "b" * 1000


def test_the_same_inputs_always_give_the_same_output(tmp_path):
    (tmp_path / "r").write_bytes(RECORDING)
    paths = [CORPORA / "x64-7.3-comms", tmp_path / "r", *sorted(CORPORA.glob("*/trace.dat"))]
    inputs = [word for path in paths for word in ("-i", path)]
    limits = ["1", "64K", "unlimited"]
    assert len({tracewire("json", "--channel-limit", n, *inputs).stdout for n in limits}) == 1


def on_a_terminal(*args):
    leader, follower = pty.openpty()
    tracewire(*args, stdout=follower, stderr=follower)
    os.close(follower)
    with open(leader, "rb", buffering=0) as screen:
        return screen.read(1 << 16)


def test_a_large_replay_shows_progress_on_a_terminal_only(tmp_path):
    large = tmp_path / "large"
    large.write_bytes(as_lines([HEADER, exec_event(1), END]) + (b" " * 1023 + b"\n") * (33 << 10))
    progress, answer = on_a_terminal("why", "-i", large).split(b"\r\x1b[K")
    assert progress.startswith(b"tracewire: reading:") and b"reading" not in answer
    assert tracewire("why", "-i", large).stderr == b""
