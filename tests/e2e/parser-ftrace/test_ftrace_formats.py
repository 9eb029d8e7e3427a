"""Format files, and how a payload is bound to one."""

import re
import subprocess

import pytest
from captures import BANNER, choose, each, line, load_meta, others, read, write_format
from harness import events, tracewire

INT = ("int n", 4, 1)
COMM = ("char comm[16]", 16, 0)


def shown(folder, glob="*"):
    return events(read(folder, "--show-format", glob).records, "trace-format")


@pytest.mark.parametrize("folder", each(choose(formats=...)) + others("formats-android-*"))
def test_every_format_of_a_kernel_parses(folder, tmp_path):
    subprocess.run(["tar", "-C", tmp_path, "-xf", folder / "formats.tar.zst"], check=True)
    reading = read(tmp_path, "--show-format", "*")
    formats = events(reading.records, "trace-format")
    assert (len(formats), reading.warnings) == (load_meta(folder)["formats"], [])
    paths = sorted(tmp_path.glob("events/*/*/format"))
    for parsed, path in zip(formats, paths, strict=True):
        head, _, print_fmt = path.read_text().partition("print fmt:")
        places = re.findall(r"offset:(\d+);\s*size:(\d+);", head)
        fields = parsed["common_fields"] + parsed["fields"]
        assert [(str(field["offset"]), str(field["size"])) for field in fields] == places
        assert all(re.search(rf"\b{field['name']}(\[.*\])?;", head) for field in fields)
        assert parsed.get("print_fmt", "") == print_fmt.strip()


@pytest.mark.parametrize("long_size", [4, 8])
def test_the_layout_is_the_machines_own(long_size):
    folder = next(f for f in choose(long_size=long_size) if (f / "events/sched").exists())
    fields = {
        field["name"]: field for field in shown(folder / "trace", "sched:*switch")[0]["fields"]
    }
    assert fields["prev_state"]["size"] == long_size
    assert fields["next_comm"]["offset"] == 32 + long_size


def test_shapes(tmp_path):
    shapes = [
        ("const char *const * argv", 8, "argv", "const char *const *", "scalar"),
        ("char file[20+1]", 21, "file", "char[20+1]", "array"),
        ("u8 cap[(int)sizeof(x[0])]", 26, "cap", "u8[(int)sizeof(x[0])]", "array"),
        ("__data_loc u8[] head", 4, "head", "__data_loc u8[]", "data_loc"),
        ("__rel_loc char[] text", 4, "text", "__rel_loc char[]", "rel_loc"),
        ("char buf[]", 0, "buf", "char[]", "tail"),
    ]
    write_format(tmp_path, "e", [(row[0], row[1], 0) for row in shapes], '"x"')
    (parsed,) = shown(tmp_path / "events")
    assert [(f["name"], f["type"], f["shape"]) for f in parsed["fields"]] == [r[2:] for r in shapes]
    listing = tracewire("log", "-i", tmp_path, "--show-format", "e").stdout
    assert b"test:e id 7" in listing and b'print fmt: "x"' in listing


def test_a_misspelt_format_is_refused_with_the_nearest(tmp_path):
    write_format(tmp_path, "sched_switch", [INT], '""')
    done = tracewire("log", "-i", tmp_path, "--show-format", "sched_swich", status=125)
    assert b"did you mean sched_switch" in done.stderr


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("name: e\nID: 1\n\tfield:int n;\tsize:4;\n", "lacks its name, offset or size"),
        ("name: e\nID: x\n", "ID is not a number"),
        ("\tfield:int n;\toffset:0;\tsize:4;\n", "no name"),
        ("name: e\n" + "\tfield:int n;\toffset:0;\tsize:4;\n" * 513, "limit of 512 fields"),
        ("name: e\n" + " " * (1 << 20), "limit of 1 MiB"),
    ],
    ids=["field", "id", "name", "fields", "size"],
)
def test_a_bad_format_is_refused_and_the_trace_still_read(tmp_path, text, reason):
    write_format(tmp_path, "e", [], "").write_text(text)
    (tmp_path / "trace").write_text(line("e: n=1"))
    reading = read(tmp_path)
    assert (
        "events/test/e/format is refused" in reading.warnings[0] and reason in reading.warnings[0]
    )
    assert reading.events[0]["fields"] == {"n": "1"}


BINDINGS = {
    "types": (
        [COMM, INT],
        '"comm=%s n=%03d", REC->comm, REC->n',
        "comm=123 n=000",
        {"comm": "123", "n": 0},
    ),
    "bases and signs": (
        [("u16 a", 2, 0), ("int b", 4, 1), ("unsigned c", 4, 0), ("u64 d", 8, 0)],
        '"0%o %x %d %#llx", REC->a, REC->b, (int)REC->c, ((u64)(REC->d))',
        "0644 fffffffe -1 0xffffffff81000000",
        {"a": 0o644, "b": -2, "c": 2**32 - 1, "d": {"$int": "0xffffffff81000000"}},
    ),
    "widths": (
        [COMM, INT, ("int m", 4, 1), ("int k", 4, 1)],
        '"%-8s %4d|%-4d|%*d", REC->comm, REC->n, REC->m, 3, REC->k',
        "a b        12|7   |  1",
        {"comm": "a b", "n": 12, "m": 7, "k": 1},
    ),
    "adjacent numbers": (
        [("u8 mac[3]", 3, 0)],
        '"%02x%02x%02x", REC->mac[0], REC->mac[1], REC->mac[2]',
        "0aff10",
        {"mac": [10, 255, 16]},
    ),
    "printed array": (
        [("__data_loc u32[] load", 4, 0)],
        '"load=%s", __print_array(__get_dynamic_array(load), 2, 4)',
        "load={0x18,0x13}",
        {"load": [24, 19]},
    ),
    "quotes, joined literals and a percent": (
        [COMM, INT],
        '"name="%s", " "load=%d%%\\n", REC->comm, REC->n',
        'name="a", load=5%',
        {"comm": "a", "n": 5},
    ),
    "a newline": (
        [COMM, INT],
        '"%s\\n\\tn=%d", REC->comm, REC->n',
        "a\n\tn=5",
        {"comm": "a", "n": 5},
    ),
    "no print fmt": ([COMM, INT], None, "comm=a b n=5", {"comm": "a b", "n": 5}),
    "a guarded field": ([INT], '"n=0x%x", REC->n != -1 ? REC->n : 0', "n=0x1f", {"n": 31}),
    "the fields option": (
        [INT, ("bool b", 1, 0)],
        '"%d", REC->n',
        "n=0xffffffff (-1) b=(1)",
        {"n": -1, "b": 1},
    ),
}


def bind(folder, fields, print_fmt, payload):
    write_format(folder, "e", fields, print_fmt)
    reading = read(BANNER + line(f"e: {payload}"), "--formats", folder)
    assert reading.end["lines"]["unparsed"] == 0
    return reading


@pytest.mark.parametrize("case", BINDINGS)
def test_plain_bindings(tmp_path, case):
    *given, expected = BINDINGS[case]
    (event,) = bind(tmp_path, *given).events
    assert event["fields"] == expected
    assert event["symbolic"] == event["unknown"] == event["missing"] == []


@pytest.mark.parametrize(
    ("print_fmt", "payload", "fields", "symbolic", "unknown", "missing"),
    [
        ('"n=%d", REC->n', "n=lots", {"n": "lots"}, ["n"], [], []),
        ('"n=%d", REC->n', "n=99999999999", {"n": "99999999999"}, ["n"], [], []),
        ('"n=%p", REC->n', "n=00001234", {"n": "00001234"}, ["n"], [], []),
        ('"dev %d,%d", REC->n >> 20, REC->n & 255', "dev 8,1", {"n": "8,1"}, ["n"], [], []),
        ('"n=0x%x", REC->n & 255', "n=0x10", {"n": "0x10"}, ["n"], [], []),
        ('"k=%d", REC->n', "k=1 extra=2", {"n": 1, "extra": "2"}, [], ["extra"], []),
        ('"n=%s", f(REC->n)', "n=S extra=2", {"n": "S", "extra": "2"}, ["n"], ["extra"], []),
        ('"n=%d [is=%s]", REC->n, f(REC->n)', "n=1 [is=A]", {"n": 1, "is": "A"}, [], ["is"], []),
        ('"done"', "done", {}, [], [], ["n"]),
        ('"n=%d", REC->n', "no such thing", {"_text": "no such thing"}, [], ["_text"], ["n"]),
    ],
)
def test_what_is_not_plain_is_named(
    tmp_path, print_fmt, payload, fields, symbolic, unknown, missing
):
    reading = bind(tmp_path, [INT], print_fmt, payload)
    (event,) = reading.events
    assert event["fields"] == fields
    assert (event["symbolic"], event["unknown"], event["missing"]) == (symbolic, unknown, missing)
    assert len(reading.warnings) == ("_text" in fields)


def test_part_of_an_array_says_so(tmp_path):
    (event,) = bind(tmp_path, [("int v[3]", 12, 1)], '"%d", REC->v[0]', "4").events
    assert event["fields"]["v"]["$partial"] == [4]


def test_of_two_formats_with_one_name_the_one_that_fits_wins(tmp_path):
    write_format(tmp_path, "e", [INT], '"in %d", REC->n', system="first")
    write_format(tmp_path, "e", [COMM], '"out %s", REC->comm', system="second")
    found = read(line("e: out 1") + line("e: in 1"), "--formats", tmp_path / "events").events
    assert [(e["system"], e["fields"]) for e in found] == [
        ("second", {"comm": "1"}),
        ("first", {"n": 1}),
    ]


def test_with_no_format_values_stay_text_with_one_warning():
    switch = "prev_comm=a b prev_state=S ==> next_comm=x next_pid=1 next_pid=7"
    reading = read(line(f"sched_switch: {switch}") + line("thing: NR 1 (0, 0)"))
    assert [event["fields"] for event in reading.events] == [
        {"prev_comm": "a b", "prev_state": "S", "next_comm": "x next_pid=1", "next_pid": "7"},
        {"_text": "NR 1 (0, 0)"},
    ]
    assert "system" not in reading.events[0]
    assert len(reading.warnings) == 1 and "--formats" in reading.warnings[0]


def test_a_formats_folder_that_is_no_use_is_refused(tmp_path):
    for folder, reason in (tmp_path, b"holds no"), (tmp_path / "none", b"No such file"):
        done = tracewire("log", "-i", "-", "--formats", folder, input=BANNER.encode(), status=125)
        assert reason in done.stderr


def test_a_payload_made_to_backtrack_is_still_read(tmp_path):
    names = [f"s{i}" for i in range(40)]
    fields = [(f"__data_loc char[] {name}", 4, 0) for name in names]
    print_fmt = '"' + "%s " * 40 + 'end", ' + ", ".join(f"__get_str({name})" for name in names)
    (event,) = bind(tmp_path, fields, print_fmt, "a " * 100_000).events
    assert event["unknown"] == ["_text"]


@pytest.mark.parametrize("declared", ["", 'const char __attribute__((tag("user"))) * '])
def test_a_syscall_string_that_looks_like_the_next_argument(tmp_path, declared):
    fields = [("char * path", 8, 0), ("int fd", 8, 0), ("__data_loc char[] __path_val", 4, 0)]
    write_format(tmp_path, "sys_enter_call", fields, None)
    text = line(f'sys_call({declared}path: 0x10 "a", fd: 5", {declared}fd: 0xa)')
    (event,) = read(text, "--formats", tmp_path).events
    assert event["fields"] == {"path": 16, "fd": 10, "__path_val": 'a", fd: 5'}


def test_the_text_of_one_cpu_has_the_formats_of_its_capture(tmp_path):
    write_format(tmp_path, "e", [INT], '"%d", REC->n')
    for cpu in 0, 1:
        folder = tmp_path / "per_cpu" / f"cpu{cpu}"
        folder.mkdir(parents=True)
        (folder / "stats").write_text(f"dropped events: {cpu + 5}\n")
        (folder / "trace").write_text(line("e: 3", cpu=cpu))
    reading = read(folder / "trace")
    assert (reading.events[0]["fields"], reading.losses) == ({"n": 3}, [(6, 1)])
