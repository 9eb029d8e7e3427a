"""Traces past each stated limit: the limit is named, in little memory and time."""

import os

import pytest
from captures import Reading, line, write_format
from harness import parse_records, small_machine, tracewire
from ring import PAGE, TICK, Machine

pytestmark = pytest.mark.slow

X64 = Machine()
ONE_TICK = X64.page(1, X64.tick(1))
HUGE = 1 << 30


def run(path, status):
    return tracewire("json", "-i", path, status=status, preexec_fn=small_machine)


def read(path):
    return Reading(parse_records(run(path, 0).stdout))


def refusal(path):
    return run(path, 125).stderr.decode()


def write_with_hole(path, before, length, after=b""):
    with path.open("wb") as file:
        file.write(before)
        file.truncate(len(before) + length)
        file.seek(0, os.SEEK_END)
        file.write(after)
    return path


def test_a_huge_line_costs_only_itself(tmp_path):
    good = line("e: n=1").encode()
    reading = read(write_with_hole(tmp_path / "trace", good * 1000, HUGE // 4, b"\n" + good))
    assert len(reading.named("e")) == 1001
    assert any("limit of 1 MiB" in warning for warning in reading.warnings)


@pytest.mark.parametrize(
    ("fields", "hole", "limit"), [(1, HUGE, "1 MiB"), (20_000, 0, "512 fields")]
)
def test_a_huge_format_file(tmp_path, fields, hole, limit):
    path = write_format(tmp_path, "e", [("int n", 4, 1)] * fields, '""')
    write_with_hole(path, path.read_bytes(), hole)
    (tmp_path / "trace").write_text(line("e: n=1"))
    reading = read(tmp_path)
    assert f"limit of {limit}" in reading.warnings[0]
    assert reading.events[0]["fields"] == {"n": "1"}


@pytest.mark.parametrize(("count", "key"), [(128, "n"), (129, "label"), (50_000, "label")])
def test_past_128_conversions_a_line_is_cut_at_its_keys(tmp_path, count, key):
    text = "label=%d m=" + ",".join(["%d"] * (count - 1))
    print_fmt = f'"{text}", REC->n' + ", REC->m" * (count - 1)
    write_format(tmp_path, "e", [("int n", 4, 1), ("int m", 4, 1)], print_fmt)
    (tmp_path / "trace").write_text(line("e: " + text.replace("%d", "1")))
    assert read(tmp_path).events[0]["fields"].keys() == {key, "m"}


def test_a_folder_with_too_many_cpus(tmp_path):
    X64.tracefs(tmp_path, [ONE_TICK], files={"per_cpu/cpu8191/trace_pipe_raw": ONE_TICK})
    assert [event["cpu"] for event in read(tmp_path).events] == [0, 8191]
    (tmp_path / "per_cpu/cpu8191").rename(tmp_path / "per_cpu/cpu8192")
    assert "limit of 8192" in refusal(tmp_path)


def test_a_folder_with_huge_pages(tmp_path):
    header = X64.header_page().replace(str(PAGE - 16), str(HUGE))
    X64.tracefs(tmp_path, [ONE_TICK], files={"events/header_page": header})
    assert "page size is over the limit of 1 MiB" in refusal(tmp_path)


@pytest.mark.parametrize(
    "name", ["saved_cmdlines", "saved_tgids", "trace_clock", "per_cpu/cpu0/stats"]
)
@pytest.mark.parametrize("pages", [ONE_TICK, b""], ids=["pages", "text"])
def test_a_huge_table_is_left_out_with_a_warning(tmp_path, name, pages):
    X64.tracefs(tmp_path, [pages], files={"trace": line("tick: n=1")})
    write_with_hole(tmp_path / name, b"", HUGE)
    reading = read(tmp_path)
    assert [event["fields"] for event in reading.events] == [{"n": 1}]
    is_needed = pages or not name.startswith("saved_")
    expected = [f"{name} is left out: it is over the limit of 256 MiB"] if is_needed else []
    assert [warning.removeprefix(f"{tmp_path}/") for warning in reading.warnings] == expected


def changed(dat, old, new):
    assert dat.count(old) == 1
    return dat.replace(old, new)


DAT6 = X64.dat6({"": [ONE_TICK]})
DAT7 = X64.dat7({"": [ONE_TICK]}, codec="zlib")


@pytest.mark.parametrize(
    ("dat", "says"),
    [
        (changed(DAT6, b"\1\0\0\0options", b"\xff\xff\xff\xffoptions"), "limit of 8192"),
        (changed(DAT6, X64.dat_start(6), X64.dat_start(6)[:-4] + X64.pack("I", HUGE)), "1 MiB"),
        (changed(DAT7, b"local\0" + X64.pack("I", PAGE), b"local\0" + b"\xff" * 4), "1 MiB"),
        (changed(DAT7, X64.pack("I", PAGE) + b"x\x9c", X64.pack("I", HUGE) + b"x\x9c"), "16 MiB"),
    ],
    ids=["cpu-count", "page", "buffer-page", "chunk"],
)
def test_a_dat_past_a_limit(tmp_path, dat, says):
    (tmp_path / "trace.dat").write_bytes(dat)
    assert says in refusal(tmp_path / "trace.dat")


def test_a_dat_with_too_many_buffers(tmp_path):
    (tmp_path / "trace.dat").write_bytes(X64.dat7({"": [ONE_TICK] * 8192, "more": [ONE_TICK]}))
    assert "limit of 8192" in refusal(tmp_path / "trace.dat")


@pytest.mark.parametrize(
    ("text", "says"),
    [("7 seven\n", "limit of 256 MiB"), (TICK["test/tick"], "larger than the limit of 1 MiB")],
    ids=["table", "format"],
)
def test_a_dat_with_a_huge_text(tmp_path, text, says):
    before, after = DAT6.split(X64.sized("Q", text))
    path = write_with_hole(tmp_path / "trace.dat", before + X64.pack("Q", HUGE), HUGE, after)
    assert says in refusal(path)
