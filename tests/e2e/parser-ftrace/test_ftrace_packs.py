"""Packs of events, and chunks that are unpacked ahead, change no result."""

import random
import re

import pytest
from captures import choose, each
from harness import CORPORA, events, parse_records, tracewire
from probing import WITH_TEST_PLUGINS
from ring import MACHINES, Machine, format_file

BINARY = [path for f in choose() for path in (f / "per_cpu", f / "trace.dat") if path.exists()]
INPUTS = [path.parent if path.name == "per_cpu" else path for path in BINARY]
EXECS = CORPORA / "x64-7.3-tgid"
NO_PACKS = ["--transform", "set", "--set.values", "unread=1"]


def assert_same(*command):
    packed, plain = (tracewire(*command, *more, status=None) for more in ([], NO_PACKS))
    assert (packed.returncode, packed.stderr) == (plain.returncode, plain.stderr)
    assert packed.stdout == plain.stdout.replace(b" unread=1", b"")
    return packed.stdout


def arrivals(source, *options):
    done = tracewire("packs", *WITH_TEST_PLUGINS, "-i", source, *options)
    return [line.split() for line in done.stdout.decode().splitlines()]


@pytest.mark.parametrize("source", each(INPUTS))
def test_real_captures_give_the_same_log_and_latencies(source):
    assert assert_same("log", "-i", source, "--show-exits", "--filter", "all")
    assert assert_same("log", "-i", source, "--raw", "--color", "always")
    assert assert_same("latency", "-i", source, "--format", "json", "--top", "0")


def test_packed_events_keep_their_order_and_ids():
    got = arrivals(EXECS)
    expected = events(parse_records(tracewire("json", "-i", EXECS).stdout), "trace-event")
    assert [(int(id), name) for id, _, name in got] == [(e["id"], e["name"]) for e in expected]
    assert any(how == "packed" for _, how, _ in got)


@pytest.mark.parametrize(
    "options",
    [NO_PACKS, ["--where", "cpu >= 0"], ["--redact-secrets"], ["-i", EXECS], ["--on-full", "drop"]],
    ids=lambda options: options[0],
)
def test_nothing_is_packed_past_what_must_see_each_event(options):
    assert {how for _, how, _ in arrivals(EXECS, *options)} == {"plain"}


@pytest.mark.parametrize("m", MACHINES, ids=str)
def test_odd_records_are_printed_as_they_are_one_by_one(m, tmp_path):
    """Among them are short records, long lists, long texts and a label with a NUL."""
    fields = [
        ("char c", 8, 1, 1),
        ("short s", 10, 2, 1),
        ("u32 mode", 12, 4, 0),
        ("u64 big", 16, 8, 0),
        ("__data_loc char[] text", 24, 4, 0),
        ("__data_loc s16[] list", 28, 4, 1),
    ]
    print_fmt = '"c=%c mode=%o s=%s", REC->c, REC->mode, __print_symbolic(REC->s, {1, "ONE"})'
    chance = random.Random(1)

    def record():
        text = chance.randbytes(chance.choice([0, 3, 9, 900])).replace(b"\0", b"x") + b"\0"
        items = chance.randbytes(chance.choice([0, 2, 7, 64, 66]))
        payload = m.pack("Bxh", chance.choice([0, 65, 200]), chance.randint(-1, 2))
        payload += m.pack("IQ", chance.choice([0, 0o644]), chance.getrandbits(64))
        payload += m.pack("II", len(text) << 16 | 32, len(items) << 16 | 32 + len(text))
        payload += text + items
        length = chance.choice([len(payload)] * 5 + [4, 24])
        return m.event(5, payload[:length], 1001, chance.choice([0, 7, -1]), chance.getrandbits(8))

    pages = b"".join(m.page(10**6 * n, record(), record(), record()) for n in range(300))
    m.tracefs(tmp_path, [pages], {"test/odd": format_file("odd", 5, fields, print_fmt)})
    assert assert_same("log", "-i", tmp_path).count(b" odd: ") == 900
    assert {how for _, how, _ in arrivals(tmp_path)} == {"packed", "plain"}


@pytest.mark.threads
@pytest.mark.parametrize("damaged", [None, 0, 16, 70, 119])
def test_chunks_come_in_order_around_a_damaged_one(tmp_path, damaged):
    m = Machine()
    cpus = [b"".join(m.page(n, m.tick(n)) for n in range(cpu, 120, 2)) for cpu in (0, 1)]
    data = bytearray(m.dat7({"": cpus}, codec="zlib"))
    starts = [found.end() for found in re.finditer(re.escape(m.pack("I", 4096) + b"x\x9c"), data)]
    assert len(starts) == 120
    if damaged is not None:
        data[starts[damaged % 2 * 60 + damaged // 2] - 2] = 0
    (tmp_path / "trace.dat").write_bytes(data)
    done = tracewire("log", "-i", tmp_path / "trace.dat", status=0 if damaged is None else 125)
    ticks = [int(n) for n in re.findall(rb"tick: n=(\d+)", done.stdout)]
    assert ticks == [n for n in range(120) if n != damaged]
