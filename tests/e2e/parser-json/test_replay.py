"""parser-json: a recording gives any sink what it would have seen live."""

import json
import resource
import subprocess

import pytest
from harness import ROOT, events, of_type, parse_records, tracewire
from recordings import END, HEADER, as_lines, event, exec_event, exit_update, replay, source

SCRIPT = 'A=1 ls "$0" >/dev/null 2>&1; sh -c "env true | cat"; exec ./missing 2>&-'


def read(data, *args, status=0):
    done = tracewire("json", "-i", "-", *args, input=data, status=status)
    return parse_records(done.stdout), done.stderr.decode()


def jq(data, *args):
    return subprocess.run(["jq", *args], input=data, stdout=subprocess.PIPE, check=True).stdout


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    """One trace as a recording, a compressed recording and a log."""
    folder = tmp_path_factory.mktemp("live")
    sinks = [
        {"sink": "json", "output": "plain.jsonl"},
        {"sink": "json", "output": "packed.jsonl.zst"},
        {"sink": "log", "output": "log", "options": {"show-exits": True, "show-time": True}},
    ]
    pipeline = {"version": 1, "sources": [{"backend": "ptrace"}], "sinks": sinks}
    (folder / "pipeline.yaml").write_text(json.dumps(pipeline))
    tracewire("run", "pipeline.yaml", "--", "sh", "-c", SCRIPT, b"\xff\n", cwd=folder, status=127)
    return folder


@pytest.fixture
def plain(live):
    return (live / "plain.jsonl").read_bytes()


@pytest.mark.parametrize("name", ["plain.jsonl", "packed.jsonl.zst"])
def test_a_replay_is_the_same_as_the_live_trace(live, plain, name):
    again = tracewire("json", "-i", live / name)
    assert (again.stdout, again.stderr) == (plain, b"")
    log = tracewire("log", "--show-exits", "--show-time", "-i", live / name).stdout
    assert log == (live / "log").read_bytes()


def test_every_form_and_all_that_is_unknown_pass_through():
    values = [
        {"$hex": "ff00"},
        "a\0b",
        {"$int": "0xffffffffffffffff"},
        {"$int": "-0x8000000000000000"},
        {
            "$partial": [{"$error": "EFAULT"}, {"$partial": {"$hex": "ff"}, "reason": ""}],
            "reason": "r",
        },
        {"$error": {"$hex": "ff"}},
        {"$redacted": {"$hex": "ff3d"}},
        {"$future": 1, "": {}, "$hex:ff": 2, "$hex:" + b"$error".hex(): "a key like any other"},
        [0.1, 1.5, -1e300, 5e-324, None, True, False, [], {}],
    ]
    records = [
        source(new=1),
        exec_event(3, new=values, **{"$hex:" + b"id".hex(): "a field, not the envelope's"}),
        event(7, "new-kind", ids="its own"),
        {"type": "state", "source": 0, "update": "new-update", "ids": [3], "kind": "its own"},
        {"type": "new-type", "source": 0, "id": "its own"},
        {"type": "source-end", "source": 0},
    ]
    written = parse_records(replay("json", records).encode())[1:-1]
    assert json.dumps(written, sort_keys=True) == json.dumps(records, sort_keys=True)


@pytest.mark.parametrize("fake", [{"$hex": "xyz"}, {"$int": "0x1" + "0" * 16}, {"$error": 5}])
def test_a_malformed_form_stays_a_map(fake):
    (written,) = events(parse_records(replay("json", [event(1, "x", v=fake)]).encode()), "x")
    assert written["v"] == {"$hex:" + key.encode().hex(): value for key, value in fake.items()}


def test_a_cut_anywhere_gives_all_before_it_and_a_warning(plain):
    whole = of_type(parse_records(plain), "event")
    line_ends = [at + 1 for at, byte in enumerate(plain[:-1]) if byte == ord("\n")]
    for cut in [1, 20, *line_ends, *range(100, len(plain) - 2, len(plain) // 15), len(plain) - 2]:
        records, errors = read(plain[:cut])
        *kept, warning = of_type(records, "event")
        assert (
            kept == whole[: sum(b'"event"' in line for line in plain[: cut + 1].split(b"\n")[:-1])]
        )
        assert "cut short" in warning["message"] and "cut short" in errors


def test_a_cut_inside_a_zstd_frame():
    records = [HEADER, *(exec_event(id, argv=[str(id**7)]) for id in range(1, 20_000)), END]
    packed = subprocess.run(["zstd"], input=as_lines(records), stdout=subprocess.PIPE).stdout
    written, errors = read(packed[: len(packed) // 2])
    kept = events(written, "exec")
    assert len(kept) > 5000 and kept == records[1 : len(kept) + 1]
    assert "cut short inside a zstd frame" in errors


@pytest.mark.parametrize(
    "change",
    [
        lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"),
        lambda data: b"\n" + data.replace(b"\n", b" \n\n").rstrip(),
        lambda data: data.replace(b"\n", b"\r"),
        lambda data: jq(data, "-cj", "."),
        lambda data: jq(data, "-c", "."),
        lambda data: jq(data, "--sort-keys", "--ascii-output", "."),
        lambda data: jq(data, "--tab", "--slurp", "."),
        lambda data: jq(data, "-c", "--slurp", "."),
    ],
    ids=[
        "windows",
        "blanks",
        "cr",
        "jq-joined",
        "jq-compact",
        "jq-pretty",
        "jq-array",
        "jq-compact-array",
    ],
)
def test_other_layouts_read_the_same(plain, change):
    records, errors = read(change(plain))
    expected = parse_records(plain)
    # jq 1.6 holds numbers as doubles.
    assert records[1].pop("wall_offset_ns") == pytest.approx(expected[1].pop("wall_offset_ns"))
    assert (records, errors) == (expected, "")


def links(records):
    """Each exec's time, which nothing changes, with that of its parent if that is there."""
    times = {each["id"]: each.get("time_ns") for each in of_type(records, "event")}
    execs = events(records, "exec")
    return {each["time_ns"]: each["parent"] and times.get(each["parent"]["id"]) for each in execs}


@pytest.mark.parametrize(
    "query",
    [
        '.[] | select(.kind == "exec")',
        '.[] | select(.argv[0] != "sh")',
        "reverse[]",
        "sort_by(.filename)[]",
        ".[] | del(.id)",
    ],
)
def test_no_link_is_wrong_after_jq(plain, query):
    right = links(parse_records(plain))
    filtered = jq(plain, "-c", "--slurp", query)
    found = links(read(filtered)[0])
    assert len(found) == filtered.count(b'"kind":"exec"')
    assert all(parent in (None, right[time]) for time, parent in found.items())
    assert "kind" not in query or found == right


def test_two_recordings_keep_their_own_links(live, plain):
    inputs = ["-i", live / "plain.jsonl", "-i", live / "packed.jsonl.zst"]
    records = parse_records(tracewire("json", *inputs).stdout)
    for number in (0, 1):
        own = [each for each in records if each.get("source") == number]
        assert links(own) == links(parse_records(plain))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"type":"event","env":["SECRET=x', "premature end"),
        (b'{"type":"event","kind":"\xff"}', "unable to decode byte 0xff"),
        (b'{"kind":"exec"}', 'no "type"'),
        (b'{"type":"event"}', 'no "kind"'),
        (b'{"type":"event","kind":"exec","pid":"7"}', '"pid"'),
        (b'{"type":"state","update":"exit","ids":[0]}', '"ids"'),
    ],
)
def test_a_damaged_record_is_a_loss_and_the_rest_is_read(line, cause):
    before, after = [HEADER, exec_event(1)], [exec_event(2, spawn=1), exit_update(10, [2]), END]
    records, errors = read(as_lines(before) + line + b"\n" + as_lines(after))
    assert events(records, "exec") == [before[1], after[0]]
    (loss,) = of_type(records, "loss")
    assert ":3: a damaged record" in loss["reason"] and cause in loss["reason"]
    assert cause in errors and "SECRET" not in errors
    assert records[-1]["lost"] == 1


def test_text_above_the_header_is_skipped_with_a_warning(plain):
    records, errors = read(b"$ cat build.jsonl\n" + plain)
    assert records[: plain.count(b"\n") - 1] == parse_records(plain)[:-1]
    assert ":1: a damaged record" in errors and records[-1]["lost"] == 1


def test_much_damage_is_counted_in_few_lines():
    records, _ = read(as_lines([HEADER, source()]) + b"junk\n" * 1000 + as_lines([END]))
    assert (len(of_type(records, "loss")), records[-1]["lost"]) == (21, 1000)


def nested(depth):
    return b'{"type":"event","kind":"x","v":' + b"[" * depth + b"]" * depth + b"}\n"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (as_lines([HEADER | {"schema": 2, "version": "9.1"}]), "schema 2, from tracewire 9.1"),
        (as_lines([HEADER | {"schema": "1"}]), '"schema" is not an integer'),
        (b'{"schema":1,"version":"1.0.0","events":[\n]}\n', "a document"),
        (b'{\n  "schema": 1,\n  "events": []\n}\n', "a document"),
        (
            b'{"name":"something else"}\n',
            ':1: a damaged record: it has no "type"; this is not a recording',
        ),
        (as_lines([HEADER]).decode().encode("utf-16"), "UTF-16"),
        (nested(32), "more than 32 deep"),
        (nested(100_000), "more than 32 deep"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_cause(data, cause):
    _, errors = read(data, status=125)
    assert cause in errors and errors.count("\n") == 1


def test_endless_junk_is_refused():
    with subprocess.Popen(["yes", '{"no":"type"}'], stdout=subprocess.PIPE) as feed:
        done = tracewire("log", "-i", "-", stdin=feed.stdout, status=125)
    assert b"not a recording" in done.stderr


def test_the_deepest_record_is_read():
    assert events(read(nested(31))[0], "x")


def test_an_empty_recording_is_refused():
    assert "no records" in read(b"", "--parser=json", status=125)[1]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'{"type":"x","v":"' + b"a" * 5000 + b'"}\n', ":2: the record is larger than 4.00 KiB"),
        (b"{\n" + b'"a": "b",\n' * 1000, ":2: the record is larger than 4.00 KiB"),
        (b'{"type":"x","v":[' + b"0," * 200 + b"0]}\n", ":2: the record has more than 128 values"),
    ],
    ids=["line", "lines", "values"],
)
def test_size_limits(data, cause):
    options = ["--parser=json", "--max-record-size=4K"]
    assert cause in read(as_lines([HEADER]) + data, *options, status=125)[1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("filler", "cause"),
    [("cat /dev/zero", b"larger than 128 MiB"), ("yes [], | tr -d '\n' | head -c 40M", b"values")],
)
def test_a_huge_record_is_refused_under_a_memory_cap(filler, cause):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (400 << 20, 400 << 20))

    with subprocess.Popen(
        f"printf '{{\"a\":['; {filler}", shell=True, stdout=subprocess.PIPE
    ) as feed:
        done = tracewire("log", "-i", "-", stdin=feed.stdout, preexec_fn=cap, status=125)
    assert cause in done.stderr


@pytest.mark.slow
def test_the_largest_real_exec_is_read():
    # The kernel takes at most 6 MiB of arguments, and a control byte takes six in JSON.
    made = exec_event(1, argv=["\x01" * 131_071] * 48)
    assert events(parse_records(replay("json", [made]).encode()), "exec") == [made]


# Never change this file: it stands for users' recordings. It is a real trace of three sources, with
# one event added for the forms that the trace happened not to need.
SCHEMA_1 = ROOT / "tests" / "data" / "schema-1.jsonl"


def test_the_schema_1_recording_replays_unchanged():
    records, _ = read(SCHEMA_1.read_bytes())
    assert records[1:] == parse_records(SCHEMA_1.read_bytes())[1:]


def test_the_schema_1_recording_means_what_it_did():
    lines = tracewire("log", "-i", SCHEMA_1).stdout.decode().splitlines()
    assert (
        "23238 <script> /bin/true [/bin/true $'\\xff\\n' 'é' TOKEN=<redacted>] env [+A=1]" in lines
    )
    assert "lost 1513 records on CPU 0: the trace buffer overran" in lines
    assert lines[0].endswith(" 1573.894320228: print: ip=tracing_mark_write buf='hello world'")
    assert lines[-2] == "23230 command exited with 3"


@pytest.mark.parametrize("padding", [0, 40])
def test_of_a_repeated_key_the_last_value_counts_in_the_first_place(padding):
    others = "".join(f'"k{number}":0,' for number in range(padding))
    line = '{"type":"event","kind":"x","v":{"a":1,' + others + '"b":2,"a":{"c":[3],"c":[4]}}}\n'
    (written,) = events(read(line.encode())[0], "x")
    pairs = list(written["v"].items())
    assert (pairs[0], pairs[-1], len(pairs)) == (("a", {"c": [4]}), ("b", 2), padding + 2)


@pytest.mark.parametrize(
    "member",
    [b'"v":9223372036854775808', b'"v":1e999', b'"v":"\\ud800"', b'"v":"\\udc00"', b'"\\u0000":1'],
)
def test_what_no_message_could_keep_exactly_is_damage(member):
    line = b'{"type":"event","kind":"x"},{"type":"event","kind":"y",' + member + b"}\n"
    records, _ = read(line)
    assert events(records, "x") and not events(records, "y") and records[-1]["lost"] == 1


def test_joined_pieces_of_one_series_keep_their_links():
    first = [HEADER, source(series="a1", piece=1), exec_event(1), END]
    second = [HEADER, source(series="a1", piece=2, continued=True), exec_event(2, spawn=1), END]
    assert events(read(as_lines(first + second))[0], "exec") == [first[2], second[2]]


def test_whole_numbers_written_with_a_point_give_the_same_answers(tmp_path):
    tracewire("json", "--files", "-o", tmp_path / "r", "--", "sh", "-c", "/bin/false", status=1)
    clean = (tmp_path / "r").read_bytes()
    pointed = as_lines([json.loads(line, parse_int=float) for line in clean.splitlines()])
    for question in ["log", "--brief"], ["why", "--file", "false"], ["files", "--top=0"]:
        answers = {tracewire(*question, "-i", "-", input=data).stdout for data in (clean, pointed)}
        assert len(answers) == 1, question
    records, _ = read(as_lines([HEADER, source(), event(1, "score", result=2.0), END]))
    assert type(events(records, "score")[0]["result"]) is float
