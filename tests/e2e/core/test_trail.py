"""Asking an audit trail: its pieces as one input, and a range of time."""

import fcntl
import json
import shutil
import subprocess
import time
from datetime import datetime

import pytest
from harness import TRACEWIRE, events, needs_tool, of_type, parse_records, tracewire
from probing import only_line

START = 1772323200  # 2026-03-01T00:00Z
SECOND = 10**9
HOUR = 3600
UTC = {"TZ": "UTC"}
BERLIN = {"TZ": "CET-1CEST,M3.5.0,M10.5.0/3"}


def recording(times, gap=None):
    """A run with an exec at each of those seconds since 1970, each the child of the one before."""
    offset = (times[0] - 1000) * SECOND
    records = [{"type": "header", "schema": 1}]
    records += [{"type": "source", "source": 0, "clock": "monotonic", "wall_offset_ns": offset}]
    if gap:
        records += [{"type": "start", "time_ns": 1000 * SECOND, "gap_ns": gap * SECOND}]
    for number, second in enumerate(times, 1):
        parent = {"link": "spawn", "id": number - 1} if number > 1 else None
        exec_ = {"type": "event", "kind": "exec", "id": number, "pid": number, "parent": parent}
        records += [exec_ | {"time_ns": second * SECOND - offset, "argv": [str(second)]}]
    records += [{"type": "source-end"}, {"type": "end", "exit_status": 0, "lost": 0}]
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def rotate(output, times, *flags, gap=None, env=UTC):
    flags = flags or ["--rotate-every=1h"]
    tracewire("json", "-i", "-", "-o", output, *flags, input=recording(times, gap), env=env)


def ask(path, *flags, env=UTC):
    """The seconds of the execs that a replay gives, its records, and its standard error."""
    done = tracewire("json", "-i", path, *flags, env=env)
    records = parse_records(done.stdout)
    return [int(e["argv"][0]) for e in events(records, "exec")], records, done.stderr


def iso(second):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(second))


FIRST_RUN = range(START, START + 300 * HOUR, 1200)
SECOND_RUN = range(START + 302 * HOUR, START + 310 * HOUR, 1200)
ALL = [*FIRST_RUN, *SECOND_RUN]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trail")
    rotate(folder / "execs.jsonl.zst", FIRST_RUN)
    rotate(folder / "execs.jsonl.zst", SECOND_RUN, gap=SECOND_RUN[0] - FIRST_RUN[-1])
    return folder


@pytest.fixture
def trail(original, tmp_path):
    return shutil.copytree(original, tmp_path / "trail")


def piece(folder, number):
    return folder / f"execs.{number:08}.jsonl.zst"


@pytest.mark.parametrize("name", ["", "execs.jsonl.zst"])
def test_any_number_of_pieces_is_one_input(original, name):
    seconds, records, said = ask(original / name)
    assert len(list(original.iterdir())) == 308 and seconds == ALL and said == b""
    execs = events(records, "exec")
    assert [e["id"] for e in execs] == list(range(1, len(ALL) + 1))
    assert [e["id"] for e in execs if not e["parent"]] == [1, len(FIRST_RUN) + 1]
    assert all(e["parent"]["id"] == e["id"] - 1 for e in execs if e["parent"])
    assert [s["source"] for s in of_type(records, "source")] == [0, 1]
    assert "excerpt" not in records[-1]


@pytest.mark.parametrize(
    ("since", "before"), [(5, 6), (5.5, 7.2), (-9, 1), (299, 303), (309, 400), (-9, -8), (400, 401)]
)
def test_a_range_gives_just_its_execs(original, since, before):
    since, before = (START + int(hours * HOUR) for hours in (since, before))
    seconds, records, said = ask(original, "--since", iso(since), "--before", iso(before))
    assert seconds == [second for second in ALL if since <= second < before]
    assert "excerpt" not in records[-1] and said == b""


def test_most_pieces_outside_the_range_are_not_opened(original, tmp_path):
    flags = ["--since", iso(START + 77 * HOUR), "--before", iso(START + 78 * HOUR)]
    replay = [TRACEWIRE, "json", "-i", original, *flags]
    env = {"ASAN_OPTIONS": "detect_leaks=0"}
    tracewire("json", "-o", tmp_path / "t", "--files", "--", *replay, env=env)
    reads = events(parse_records((tmp_path / "t").read_bytes()), "file")
    assert 1 < len({e["path"] for e in reads if "/execs." in e["path"]}) < 40


def test_a_range_within_a_gap_tells_of_the_gap(original):
    flags = ["--since", iso(START + 300 * HOUR + 60), "--before", iso(START + 301 * HOUR)]
    seconds, records, _ = ask(original, *flags)
    assert not seconds and of_type(records, "start")[0]["gap_ns"] == (2 * HOUR + 1200) * SECOND


def test_a_clock_that_was_set_back_hides_nothing(tmp_path):
    runs = [range(START + hours * HOUR, START + (hours + 4) * HOUR, 600) for hours in (10, 0, 9)]
    for run in runs:
        rotate(tmp_path / "execs.jsonl", run)
    since, before = START + 12 * HOUR, START + 14 * HOUR
    seconds, _, _ = ask(tmp_path, "--since", iso(since), "--before", iso(before))
    assert seconds == [second for run in runs for second in run if since <= second < before]


@pytest.mark.parametrize("harm", ["cut", "damaged", "empty", "gone"])
def test_a_harmed_piece_is_told_and_costs_no_other(trail, harm):
    harmed = piece(trail, 8)
    data = harmed.read_bytes()
    harmed.write_bytes({"cut": data[:-20], "damaged": data[:9] + bytes(200)}.get(harm, b""))
    if harm == "gone":
        harmed.unlink()
    seconds, records, said = ask(trail)
    assert set(ALL) - set(seconds) <= set(range(START + 7 * HOUR, START + 8 * HOUR))
    assert records[-1]["excerpt"] and (harmed.name.encode() in said) == (harm in ("cut", "damaged"))


def test_the_piece_that_is_being_written_is_not_called_cut(tmp_path):
    rotate(tmp_path / "execs.jsonl", SECOND_RUN)
    last = max(tmp_path.iterdir())
    last.write_bytes(b"".join(last.read_bytes().splitlines(keepends=True)[:-2]) + b'{"ty')
    assert b"cut short" in ask(tmp_path)[2]
    with last.open("a") as writer:
        fcntl.lockf(writer, fcntl.LOCK_EX)
        seconds, records, said = ask(tmp_path)
    assert seconds == list(SECOND_RUN) and records[-1]["excerpt"] and said == b""


@needs_tool("gzip")
def test_other_files_in_the_folder(tmp_path):
    rotate(tmp_path / "execs.jsonl", SECOND_RUN)
    subprocess.run(["gzip", tmp_path / "execs.00000002.jsonl"], check=True)
    (tmp_path / "execs.20260101.jsonl").write_bytes(recording([START]))
    tracewire("log", "-i", tmp_path, "-o", tmp_path / "short.log", "--rotate-size=1")
    assert ask(tmp_path)[0] == list(SECOND_RUN)
    done = tracewire("json", "-i", tmp_path, "-o", tmp_path / "execs.00000001.jsonl", status=125)
    assert "is both an input and an output" in only_line(done)
    rotate(tmp_path / "other.jsonl", [START])
    assert "several outputs" in only_line(tracewire("json", "-i", tmp_path, status=125))


def test_days_begin_at_local_midnight_when_the_clocks_change(tmp_path):
    first = int(datetime.fromisoformat("2026-03-28T00:00+01:00").timestamp())
    rotate(
        tmp_path / "d.jsonl", range(first, first + 71 * HOUR, HOUR), "--rotate-every=1d", env=BERLIN
    )
    assert [len(ask(path)[0]) for path in sorted(tmp_path.iterdir())] == [24, 23, 24]


@pytest.mark.parametrize(
    ("text", "means"),
    [
        ("2026-03-01", "2026-03-01T00:00+01:00"),
        (" 2026/7/1 9:05 ", "2026-07-01T09:05+02:00"),
        ("20260301T101530Z", "2026-03-01T10:15:30+00:00"),
        ("20260301t1015", "2026-03-01T10:15+01:00"),
        ("2026-03-01T10", "2026-03-01T10:00+01:00"),
        ("2026-03-01T24:00", "2026-03-02T00:00+01:00"),
        ("2026-03-01 10:15:29,5 UTC", "2026-03-01T10:15:30+00:00"),
        ("2026-03-01 10:15:30 -0330", "2026-03-01T10:15:30-03:30"),
        ("2026-10-25T02:30+01:00", "2026-10-25T02:30+01:00"),
        ("2026-10-25T03:00", "2026-10-25T03:00+01:00"),
        ("2026-03-29T03:00", "2026-03-29T03:00+02:00"),
    ],
)
def test_a_moment_as_people_type_it(tmp_path, text, means):
    second = int(datetime.fromisoformat(means).timestamp())
    (tmp_path / "r").write_bytes(recording([second - 1, second]))
    assert ask(tmp_path / "r", "--since", text, env=BERLIN)[0] == [second]
    assert ask(tmp_path / "r", "--before", text, env=BERLIN)[0] == [second - 1]


@pytest.mark.parametrize(
    ("text", "count"), [("2h", 1), ("1h30m ago", 1), ("-1d", 2), ("yesterday", 2), ("now", 0)]
)
def test_an_age(tmp_path, text, count):
    now = int(time.time())
    (tmp_path / "r").write_bytes(recording([now - 72 * HOUR, now - 5 * HOUR, now - HOUR]))
    assert len(ask(tmp_path / "r", "--since", text)[0]) == count


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("03/01/2026", "the day or the month may come first"),
        ("1.3.2026", "the day or the month may come first"),
        ("2026-10-25 02:30", "showed it twice"),
        ("2026-03-29 02:30", "the clocks went forward"),
        ("2026-03-01 10:00 CST", "zones share their abbreviations"),
        ("2026-02-30", "not in the calendar"),
        ("2026-13-01", "not in the calendar"),
        ("2026-03-01T25:00", "not in the calendar"),
        ("9999-01-01", "not between 1970 and 2262"),
        ("30", "needs a unit"),
        ("2026-03-01 10:00 pm", "is no date"),
        ("", "is no date"),
    ],
)
def test_a_moment_that_is_not_clear_is_refused(original, text, says):
    assert says in only_line(tracewire("-i", original, "--since", text, env=BERLIN, status=125))


def test_a_range_needs_an_order_and_the_time_of_day(original):
    done = tracewire("-i", original, "--since=1h", "--before=2h", status=125)
    assert only_line(done) == "no time is both since '1h' and before '2h'"
    text = recording([START]).replace(b"wall_offset_ns", b"other")
    done = tracewire("json", "-i", "-", "--since=1h", input=text, status=125)
    assert "does not know the time of day" in only_line(done)


def test_a_report_names_its_range(original):
    done = tracewire("summary", "--format=json", "-i", original, "--since", "2026-03-13", env=UTC)
    assert "--since '2026-03-13'" in " ".join(json.loads(done.stdout)["caveats"])


def test_two_trails_are_merged_by_time(tmp_path):
    for name, first in ("a", 0), ("b", 600):
        rotate(tmp_path / name, range(START + first, START + 3 * HOUR, 1200))
    assert ask(tmp_path / "a", "-i", tmp_path / "b")[0] == list(range(START, START + 3 * HOUR, 600))


def test_a_damaged_first_piece_does_not_hide_the_clock(trail):
    piece(trail, 1).write_bytes(piece(trail, 1).read_bytes()[:9] + bytes(200))
    assert ask(trail, "--before", iso(START + 2 * HOUR))[0] == ALL[3:6]
