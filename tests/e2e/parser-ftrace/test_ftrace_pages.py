"""Raw pages and trace.dat: what no real capture holds, and damage."""

import os
import re
import shutil
import subprocess

import pytest
from harness import CORPORA, ROOT, events, needs_tool, of_type, parse_records, tracewire
from ring import MACHINES, PAGE, Machine, format_file, stats

DATA = ROOT / "tests" / "data" / "ftrace"
X64 = Machine()
on_every_machine = pytest.mark.parametrize("m", MACHINES, ids=str)
in_every_form = pytest.mark.parametrize("form", ["6", "none", "zstd", "zlib"])


def read(path, *args, **options):
    return parse_records(tracewire("json", "-i", path, *args, **options).stdout)


def ticks(records, *keys):
    return [(e["fields"]["n"], *map(e.get, keys)) for e in events(records, "trace-event")]


def losses(records):
    return [(loss["count"], loss.get("cpu")) for loss in of_type(records, "loss")]


def only_event(m, folder, name, fields, print_fmt, payload, files=None):
    formats = {name: format_file(name.split("/")[1], 5, fields, print_fmt)}
    m.tracefs(folder, [m.page(1, m.event(5, payload))], formats, files)
    (event,) = events(read(folder), "trace-event")
    return event


def write_dat(m, folder, form, instances, options=b""):
    path = folder / "trace.dat"
    path.write_bytes(
        m.dat6(instances, options) if form == "6" else m.dat7(instances, options, form)
    )
    return path


def read_damaged(path, **options):
    """The records, and the offset that the error gives."""
    done = tracewire("json", "-i", path, status=125, **options)
    return parse_records(done.stdout), int(re.search(rb": offset (\d+): ", done.stderr)[1])


@on_every_machine
def test_every_record_type(m, tmp_path):
    top = 5 << 59
    first = m.page(
        1000,
        m.tick(1, 5),
        m.time(30, 2**40),
        m.tick(2, 1),
        m.word(29, 77) + m.pack("I", 12) + bytes(8),
        m.event(100, m.pack("i", 3) + bytes(200), 2),
        m.time(31, 2**50),
        m.tick(4),
        m.word(29, 0) + b"the rest is padding!",
    )
    second = m.page(top + 9, m.time(31, 20), m.tick(5, 1))
    records = read(m.tracefs(tmp_path, [first + m.page(0) + second]))
    assert ticks(records, "time_ns") == [
        (1, 1005),
        (2, 2**40 + 1006),
        (3, 2**40 + 1085),
        (4, 2**50),
        (5, top + 21),
    ]


@on_every_machine
def test_every_field_shape(m, tmp_path):
    fields = [
        ("s8 tiny", 8, 1, 1),
        ("char letter", 9, 1, 0),
        ("short half", 10, 2, 1),
        ("char full[4]", 12, 4, 1),
        ("u64 wide", 16, 8, 0),
        ("s16 pair[1 + 1]", 24, 4, 1),
        ("__data_loc char[] path", 28, 4, 1),
        ("__rel_loc char[] near", 32, 4, 1),
        ("__data_loc unsigned long[] mask", 36, 4, 0),
        ("char mac[6]", 40, 6, 1),
        ("struct thing thing", 46, 3, 0),
        ("u8 name[3]", 49, 3, 0),
        ("__data_loc char[] wild", 52, 4, 1),
        ("int beyond", 400, 4, 1),
        ("u32 tail[]", 64 + m.long_size, 0, 0),
    ]
    payload = m.pack("bBh4sQ2h", -1, 200, -2, b"full", 2**64 - 2, -3, 4)
    payload += m.pack("III", 4 << 16 | 56, 3 << 16 | 24, m.long_size << 16 | 64)
    payload += b"\xff\0\1\2\3\4" + b"a\0b" + b"xy\0" + m.pack("I", 9 << 16 | 999)
    payload += b"/a\xff\0" + b"me\0\0" + m.pack("LII", 6, 7, 8)
    event = only_event(m, tmp_path, "t/all", fields, '"%pM %s", REC->mac, REC->name', payload)
    assert event["fields"] == {
        "tiny": -1,
        "letter": 200,
        "half": -2,
        "full": "full",
        "wide": {"$int": "0xfffffffffffffffe"},
        "pair": [-3, 4],
        "path": {"$hex": "2f61ff"},
        "near": "me",
        "mask": [6],
        "mac": [255, 0, 1, 2, 3, 4],
        "thing": "a\0b",
        "name": "xy",
        "wild": {"$error": "outside the record"},
        "beyond": {"$error": "outside the record"},
        "tail": [7, 8],
    }


TABLES = {
    "kallsyms": "c0001000 T first\nc0001000 t alias\nc0002000 t second\t[mod]\nc0001004 t $x\n",
    "printk_formats": '0xc0003000 : "a \\"b\\"\\tc"\n',
}


@on_every_machine
def test_addresses_become_names_and_are_kept(m, tmp_path):
    fields = [(f"void * {n}", 8 + i * m.long_size, m.long_size, 0) for i, n in enumerate("abcde")]
    print_fmt = '"%ps %pS %ps %s %p", REC->a, (void *)REC->b, REC->c, REC->d, REC->e'
    payload = m.pack("5L", 0xC0001008, 0xC0002010, 0xD0000000, 0xC0003000, 0xC0001000)
    event = only_event(m, tmp_path, "t/where", fields, print_fmt, payload, TABLES)
    names = {"a": "first", "b": "second+0x10", "d": 'a "b"\tc'}
    assert event["fields"] == names | {"c": 0xD0000000, "e": 0xC0001000}
    assert event["symbolic"] == list(names)
    assert event["addresses"] == {"a": 0xC0001008, "b": 0xC0002010, "d": 0xC0003000}


@on_every_machine
@pytest.mark.parametrize(
    ("text", "layout", "values", "expected"),
    [
        ("%d|%5u|%-4x|%03o|%+i\\n", "iIIIi", (-1, 2, 255, 8, 3), "-1|    2|ff  |010|+3"),
        ("%s %lld %c%hd %lu%%", "3sxqbxhL", (b"hi", -(2**40), 65, -2, 9), f"hi {-(2**40)} A-2 9%"),
        ("%*d %.*s %#06X", "iii4sI", (4, 7, 2, b"abc", 171), "   7 ab 0X00AB"),
        ("%pS %pI4", "L8s", (0xC0001008, b"1.2.3.4"), "first+0x8 1.2.3.4"),
        ("%d and %d", "i", (1,), {"$partial": "1 and "}),
    ],
)
def test_trace_printk(m, tmp_path, text, layout, values, expected):
    size = m.long_size
    fields = [("long ip", 8, size, 0), ("char * fmt", 8 + size, size, 0)]
    fields += [("u32 buf[]", 8 + 2 * size, 0, 0)]
    files = TABLES | {"printk_formats": f'0xc0003000 : "{text}"\n'}
    payload = m.pack("LL" + layout, 0xC0002000, 0xC0003000, *values)
    event = only_event(m, tmp_path, "ftrace/bprint", fields, '""', payload, files)
    if isinstance(expected, dict):
        expected = expected | {"reason": "the arguments do not fit the format"}
    assert (event["fields"]["ip"], event["fields"]["buf"]) == ("second", expected)


def test_flags_and_context(tmp_path):
    cases = [(0, 0), (0x81, 0x2F), (0x48, 0), (0x1A, 1), (0x34, 0), (0x80, 0x10)]
    page = X64.page(1, *(X64.tick(0, flags=f, preempt=p) for f, p in cases))
    assert [
        tick[1:] for tick in ticks(read(X64.tracefs(tmp_path, [page])), "flags", "context")
    ] == [
        (".....", "process"),
        ("D..f2", "nopreempt"),
        ("..Z..", "nmi"),
        (".lH1.", "hardirq"),
        (".Ns..", "softirq"),
        ("b...1", "process"),
    ]


def test_many_cpus_merge_by_time_then_by_number(tmp_path):
    times = [[(cpu * 7 + step * 13) % 50 + step * 50 for step in range(4)] for cpu in range(12)]
    cpus = [b"".join(X64.page(time, X64.tick(0)) for time in own) for own in times]
    found = ticks(read(X64.tracefs(tmp_path, cpus)), "time_ns", "cpu")
    assert found == sorted((0, time, cpu) for cpu, own in enumerate(times) for time in own)


def test_an_instance_takes_its_tasks_from_the_top(tmp_path):
    page = X64.page(1, *(X64.tick(0, pid=pid) for pid in (0, 7, 8, 9)))
    folder = X64.tracefs(tmp_path / "instances" / "one", [page])
    (tmp_path / "saved_cmdlines").write_text("7 two\nlines\n8 <...>\n")
    (tmp_path / "saved_tgids").write_text("7 3\n8 0\n")
    found = [tick[1:] for tick in ticks(read(folder), "comm", "tgid")]
    assert found == [("<idle>", None), ("two\nlines", 3), (None, None), (None, None)]


@on_every_machine
def test_each_loss_is_counted_once(m, tmp_path):
    first = m.page(1, m.tick(1), lost=10) + m.page(5, m.tick(3), lost=None)
    files = {"per_cpu/cpu0/stats": stats(25), "per_cpu/cpu1/stats": stats(0, 2, 3)}
    records = read(m.tracefs(tmp_path, [first, m.page(3, m.tick(2))], files=files))
    assert losses(records) == [(10, 0), (15, 0), (3, 1), (2, 1)]
    order = [r["type"] for r in records if r["type"] in ("loss", "event")]
    assert order[:5] == ["loss", "event", "event", "loss", "event"]


@pytest.mark.parametrize(
    ("lost", "overrun", "expected"),
    [
        ([None, 4], 9, [5, 4]),
        ([None, None], 9, [None, None, 9]),
        ([None, 0], 0, [None]),
        ([2, 0], 9, [2, 7]),
    ],
)
@in_every_form
def test_stats_count_what_pages_do_not(lost, overrun, expected, form, tmp_path):
    pages = b"".join(X64.page(1, X64.tick(1), lost=count) for count in lost)
    option = X64.option(2, f"CPU: 0\n{stats(overrun)}\0".encode())
    records = read(write_dat(X64, tmp_path, form, {"": [pages]}, option))
    assert losses(records) == [(count, 0) for count in expected]


def test_a_record_without_a_format_keeps_its_bytes(tmp_path):
    stranger = X64.event(9, b"\xff\0\0\0")
    records = read(X64.tracefs(tmp_path, [X64.page(1, stranger, stranger, X64.tick(1))]))
    first, _, last = events(records, "trace-event")
    assert (first["name"], first["pid"], last["name"]) == ("type_9", 7, "tick")
    assert first["fields"] == {"data": {"$hex": "0900000007000000ff000000"}}
    assert len(events(records, "warning")) == 1


def test_formats_from_elsewhere(tmp_path):
    bare = X64.tracefs(tmp_path / "bare", [X64.page(1, X64.tick(4))])
    (bare / "events").rename(tmp_path / "events")
    assert b"events/header_page" in tracewire("json", "-i", bare, status=125).stderr
    for formats in (tmp_path, tmp_path / "events"):
        assert ticks(read(bare, "--formats", formats)) == [(4,)]


def test_a_copy_without_pages_is_read_as_text(tmp_path):
    shutil.copytree(CORPORA / "x64-7.3-exec", tmp_path, dirs_exist_ok=True)
    for pages in tmp_path.glob("per_cpu/*/trace_pipe_raw"):
        pages.write_bytes(b"")
    assert events(read(tmp_path), "exec") == events(read(tmp_path / "trace"), "exec") != []


@pytest.mark.parametrize(
    ("bad", "kept", "offset"),
    [
        (X64.pack("QQ", 2, PAGE).ljust(PAGE, b"\0"), [], 8),
        (X64.page(2, X64.tick(2), X64.word(28, 0) + bytes(8)), [2], 32),
        (X64.page(2, X64.tick(2), X64.word(0, 0) + X64.pack("I", 2**32 - 1)), [2], 32),
        (X64.page(2, X64.word(0, 0) + bytes(4), X64.tick(2)), [], 16),
        (X64.page(2, X64.word(1, 0) + bytes(4), X64.tick(2)), [2], 20),
    ],
    ids=["commit", "past-the-end", "huge", "empty", "too-short"],
)
def test_the_pages_around_a_damaged_one_are_read(tmp_path, bad, kept, offset):
    pages = X64.page(1, X64.tick(1)) + bad + X64.page(3, X64.tick(3))
    records, found = read_damaged(X64.tracefs(tmp_path, [pages]))
    assert ticks(records) == [(n,) for n in (1, *kept, 3)]
    assert (found, losses(records)) == (PAGE + offset, [(None, 0)])
    assert "per_cpu/cpu0/trace_pipe_raw" in of_type(records, "fatal")[0]["message"]


def two_instances(m):
    return {
        "": [m.page(10, m.tick(1)) + m.page(40, m.tick(4)), m.page(20, m.tick(2))],
        "other": [m.page(30, m.tick(3)), m.page(5, m.tick(0))],
    }


@on_every_machine
@in_every_form
def test_dat_with_instances(m, form, tmp_path):
    lines = ["CPU: 0\n" + stats(), "\nBuffer: other\n\n", "CPU: 1\n" + stats(dropped=6)]
    options = b"".join(m.option(2, line.encode() + b"\0") for line in lines)
    records = read(write_dat(m, tmp_path, form, two_instances(m), options + m.option(99, b"new")))
    assert ticks(records, "instance", "cpu", "comm") == [
        (0, "other", 1, "seven"),
        (1, None, 0, "seven"),
        (2, None, 1, "seven"),
        (3, "other", 0, "seven"),
        (4, None, 0, "seven"),
    ]
    assert losses(records) == [(6, 1)]


@needs_tool("trace-cmd")
@pytest.mark.parametrize(
    "options",
    [
        X64.option(7, b"-500\0"),
        X64.option(1, b"0x5f5e100\0"),
        X64.option(14, X64.pack("IIQ", 1234567890, 31, 77)) + X64.option(7, b"9\0"),
    ],
    ids=["offset", "date", "tsc2nsec"],
)
def test_dat_times_are_trace_cmd_s(options, tmp_path):
    path = write_dat(X64, tmp_path, "6", {"": [X64.page(2**50 + 12345, X64.tick(1))]}, options)
    report = subprocess.run(["trace-cmd", "report", "-t", path], capture_output=True, check=True)
    theirs = int(b"".join(re.search(rb"(\d+)\.(\d{9}):", report.stdout).groups()))
    assert ticks(read(path), "time_ns") == [(1, theirs)]


def test_dat_from_a_pipe_leaves_no_file(tmp_path):
    path = CORPORA / "x64-6.1-dat7" / "trace.dat"
    assert read("-", input=path.read_bytes(), env={"TMPDIR": str(tmp_path)}) == read(path)
    assert not os.listdir(tmp_path)


def test_dat_shows_its_own_formats(tmp_path):
    path = write_dat(X64, tmp_path, "zstd", two_instances(X64))
    assert b'"n=%d", REC->n' in tracewire("log", "-i", path, "--show-format", "tick").stdout


@in_every_form
def test_dat_cut_inside_its_pages(form, tmp_path):
    cpus = [X64.page(10, X64.tick(1)), X64.page(5, X64.tick(0)) + X64.page(20, X64.tick(2))]
    path = write_dat(X64, tmp_path, form, {"": cpus})
    whole = path.read_bytes()
    end = {"6": -PAGE + 20, "none": -PAGE - 90 + 20}.get(form, -100)
    path.write_bytes(whole[:end])
    records, offset = read_damaged(path)
    assert ticks(records, "cpu") == [(0, 1), (1, 0)]
    assert offset == len(whole[:end])


@pytest.mark.parametrize("name", ["x64-6.1-dat6", "x64-6.1-dat7", "s390x-6.1-dat6"])
def test_a_real_dat_cut_anywhere_gives_only_what_is_sound(name, tmp_path):
    def sound(records):
        return [(e["time_ns"], e["pid"], e["fields"]) for e in events(records, "trace-event")]

    whole = (CORPORA / name / "trace.dat").read_bytes()
    expected, path, counts = sound(read(CORPORA / name / "trace.dat")), tmp_path / "cut.dat", []
    for length in [11, 20, *range(len(whole) - 300, 0, -len(whole) // 23)]:
        path.write_bytes(whole[:length])
        records, offset = read_damaged(path)
        assert offset <= length
        assert all(event in expected for event in sound(records))
        counts.append(len(sound(records)))
    assert any(0 < count < len(expected) for count in counts)


def test_a_damaged_chunk_costs_only_its_own_records(tmp_path):
    pages = b"".join(X64.page(n, X64.tick(n)) for n in (1, 2, 3))
    path = write_dat(X64, tmp_path, "zstd", {"": [pages]})
    data = bytearray(path.read_bytes())
    frame = [match.start() for match in re.finditer(rb"\(\xb5/\xfd", data)][-2]
    data[frame] = 0
    path.write_bytes(data)
    records, offset = read_damaged(path)
    assert (ticks(records), offset, losses(records)) == ([(1,), (3,)], frame - 8, [(None, 0)])


@pytest.mark.parametrize(
    ("form", "old", "new", "cause"),
    [
        ("6", b"tracing6", b"tracing8", b"version 8"),
        ("6", X64.pack("Q", len(X64.header_page())), b"\xff" * 8, b"a length is wrong"),
        ("6", b"flyrecord", b"latency  ", b"trace-cmd report"),
        ("6", X64.pack("I", PAGE), X64.pack("I", 0), b"page size"),
        ("none", b"none", b"lz77", b"lz77"),
        ("none", b"name", b"????", b"format"),
    ],
)
def test_dat_that_cannot_be_read_touches_no_output(form, old, new, cause, tmp_path):
    path = write_dat(X64, tmp_path, form, {"": [X64.page(1, X64.tick(1))]})
    path.write_bytes(path.read_bytes().replace(old, new, 1))
    assert cause in tracewire("json", "-i", path, "-o", tmp_path / "out", status=125).stderr
    assert not (tmp_path / "out").exists()


def test_the_time_of_a_discarded_record_counts(tmp_path):
    """Pages of Linux 6.1 in QEMU, where timers interrupted records that a filter then discarded."""
    formats = {"timer/hrtimer_expire_entry": (DATA / "discarded.format").read_text()}
    X64.tracefs(tmp_path, [(DATA / "discarded.pages").read_bytes()], formats)
    lags = [e["time_ns"] - e["fields"]["now"] for e in events(read(tmp_path), "trace-event")]
    assert len(lags) > 50 and sorted(lags)[len(lags) // 2] - min(lags) < 20_000


def test_a_probes_strings():
    found = events(read(DATA / "string-array.dat"), "trace-event")
    assert [e["fields"]["argv"] for e in found] == [
        ["make", "-j4", "all", "V=1"][:n] for n in (2, 3, 4)
    ]
    found = events(read(DATA / "fault.dat"), "trace-event")
    assert [e["fields"]["path"] for e in found] == [{"$error": "the probe could not read it"}, ""]


WHERE = {"t/where": format_file("where", 5, [("void * a", 8, 8, 0)], '"%pS", REC->a')}
THIS_BOOT = "c0001000 T _text\nc0002000 T first\nc0102000 T other\nd0000000 t probe\t[usb]\n"
LAST_BOOT = "c0101000\t[kernel]\nd0800000\tusb\nd0900000\tgone\n"


def places(records):
    return [(e["fields"]["a"], e.get("comm")) for e in events(records, "trace-event")]


def where_page(*addresses):
    return X64.page(1, *(X64.event(5, X64.pack("Q", address)) for address in addresses))


@pytest.mark.parametrize(
    ("info", "name"),
    [
        (LAST_BOOT, "first+0x4"),
        ("text delta:\t-1048576\n", "first+0x4"),
        ("# Current\n", "other+0x4"),
    ],
)
def test_a_folder_from_an_earlier_boot(tmp_path, info, name):
    files = {"kallsyms": THIS_BOOT, "last_boot_info": info}
    X64.tracefs(tmp_path, [where_page(0xC0102004)], WHERE, files)
    assert places(read(tmp_path))[0][0] == name


def test_only_the_instance_from_an_earlier_boot_has_its_addresses(tmp_path, monkeypatch):
    parts = X64.dat_parts()
    parts[2] = X64.pack("I", 1) + b"t\0" + X64.pack("I", 1) + X64.sized("Q", WHERE["t/where"])
    parts[3], parts[5] = X64.sized("I", THIS_BOOT), X64.sized("Q", "7 now\n")
    monkeypatch.setattr(Machine, "dat_parts", lambda self: parts)
    pages = {"": [where_page(0xC0102004)], "old": [where_page(0xC0102004, 0xD0800008, 0xD0900008)]}
    options = X64.option(24, f"old:{LAST_BOOT}\0".encode())
    start = X64.dat7(pages, options + X64.option(25, bytes(8)))
    modules = b"usb 4096 1 - Live 0xd0000000\n"
    data = X64.dat7(pages, options + X64.option(25, X64.pack("Q", len(start))))
    (tmp_path / "trace.dat").write_bytes(data + X64.pack("HHIQ", 25, 0, 0, len(modules)) + modules)
    assert places(read(tmp_path / "trace.dat")) == [
        ("other+0x4", "now"),
        ("first+0x4", None),
        ("probe+0x8", None),
        (0xD0900008, None),
    ]
