"""Traces as people paste them, and as other tools and tracers print them."""

import json
import subprocess
import zlib

import pytest
from captures import BANNER, line, read, write_format
from harness import CORPORA, ROOT, tracewire

DATA = ROOT / "tests" / "data" / "ftrace"


def prefixed(prefix):
    def change(text):
        rows = enumerate(text.splitlines(keepends=True), 1)
        return b"".join(prefix.replace(b"@", b"%d" % number) + row for number, row in rows)

    return change


PASTES = {
    "mail": prefixed(b"> "),
    "mail twice": prefixed(b"> > "),
    "dmesg": prefixed(b"[  212.000@] "),
    "dmesg with callers": prefixed(b"<0>[12212.400030][   T77] "),
    "dmesg -T": prefixed(b"[Fri Dec  4 16:49:28 2026] "),
    "dmesg in a mail": prefixed(b"> [    2.400030] "),
    "syslog": prefixed(b"Dec  4 16:49:28 box-1 kernel: [  212.400030] "),
    "journal": prefixed(b"2026-12-04T16:49:28+0100 box kernel: "),
    "ci": prefixed(b"2026-12-04T16:49:28.1234567Z "),
    "grep": prefixed(b"logs/trace.txt:@:"),
    "tabs": lambda text: subprocess.check_output(["unexpand"], input=text),
    "no-break spaces": lambda text: text.replace(b"  ", b"\xc2\xa0 "),
    "atrace -z": lambda text: b"capturing trace... done\nTRACE:\n" + zlib.compress(text),
    "json": lambda text: json.dumps({"traceEvents": [], "systemTraceEvents": text.decode()}),
}
SAMPLES = ["x64-7.3-marker/trace", "x64-7.3-stacktrace/trace", "x64-6.1-graph/trace"]
SAMPLES += ["x64-7.3-exec/trace.latency-format", "x64-6.1-dat7/report.txt"]


@pytest.mark.parametrize("paste", PASTES)
def test_a_pasted_trace_gives_what_the_clean_one_does(paste):
    for path in (CORPORA / sample for sample in SAMPLES):
        clean = read(path.read_bytes(), "--formats", path.parent)
        pasted = read(PASTES[paste](path.read_bytes()), "--formats", path.parent)
        assert (pasted.events, pasted.warnings) == (clean.events, []), path


def test_a_dump_in_the_kernels_log():
    rows = [
        "Oops: 0002 [#1] SMP",
        "Dumping ftrace buffer:",
        "-" * 33,
        "  <idle>-0         1d.h1. 211900100us : vfs_read <-ksys_read",
        "CPU:1 [LOST 3 EVENTS]",
        "    pump-77        1..... 211900200us : tracing_mark_write: last words",
        "-" * 33,
        "Kernel panic - not syncing: Fatal exception",
    ]
    reading = read("".join(f"[  212.400030] {row}\n" for row in rows))
    assert [(e["comm"], e["pid"], e["fields"].get("buf")) for e in reading.events] == [
        ("<idle>", 0, None),
        ("pump", 77, "last words"),
    ]
    assert (reading.losses, reading.warnings) == ([(3, 1)], [])


@pytest.mark.parametrize("prefix", ["node7 | ", "I/Tracer( 12): x "])
def test_an_unknown_prefix_is_warned_of(prefix):
    reading = read((prefix + line("tracing_mark_write: hi")) * 2)
    assert [(event["comm"], "instance" in event) for event in reading.events] == [("sh", False)] * 2
    assert len(reading.warnings) == 1 and "prefix" in reading.warnings[0]


def test_what_looks_like_a_prefix_in_a_clean_trace_stays():
    text = "a\n> quoted\n[    1.000000] logged\n\ttabbed"
    (event,) = read(line(f"tracing_mark_write: {text}", task="[1.5] > x-3")).events
    assert (event["comm"], event["fields"]["buf"]) == ("[1.5] > x", text)


def test_the_banner_says_which_flag_is_which():
    names = ["irqs-off", "need-resched", "need-resched", "hardirq/softirq", "preempt-depth"]
    legend = "".join(f"#     {'|' * i} / _---=> {name}\n" for i, name in enumerate(names))
    flags = {"d..h1": "hardirq", "...s.": "softirq", "....1": "nopreempt", "..L..": "process"}
    text = "".join(line("e: a=1", flags=column) for column in flags)
    assert [e["context"] for e in read(BANNER + legend + text).events] == list(flags.values())
    assert [e["context"] for e in read(text).events][:2] == ["hardirq", "softirq"]


def test_perf_script():
    switch = "sched:sched_switch: prev_comm=a prev_pid=77 prev_prio=120 prev_state=S ==> "
    switch += "next_comm=b next_pid=0 next_prio=120"
    text = (
        "# ========\n"
        f"     Web Content    77 [001]   511.900100: {switch}\n"
        "a-1 70/77 [000] 511.900200123:          1   sched:sched_wakeup: b:9 [120] CPU:001\n"
        "\tffffffff81000010 try_to_wake_up+0x10 ([kernel.kallsyms])\n\n"
        "            perf    12 [000]   511.900250: PERF_RECORD_LOST lost 4\n"
        "             :-1    -1 511.900300: probe:mine: x=1\n"
    )
    reading = read(text, "--formats", CORPORA / "x64-7.3-exec")
    keys = "comm", "tgid", "pid", "cpu", "time_ns", "system", "name"
    assert [tuple(map(event.get, keys)) for event in reading.events] == [
        ("Web Content", None, 77, 1, 511_900_100_000, "sched", "sched_switch"),
        ("a-1", 70, 77, 0, 511_900_200_123, "sched", "sched_wakeup"),
        (None, None, None, None, 511_900_300_000, "probe", "mine"),
    ]
    assert reading.events[1]["fields"] == {"comm": "b", "pid": 9, "prio": 120, "target_cpu": 1}
    assert reading.losses == [(4, 0)] and "call chains" in reading.warnings[0]


@pytest.mark.parametrize("symbol", ["", "0", "0x00000001", "my_driver_open+0x8/0x20"])
def test_a_marker_with_any_symbol(symbol):
    (event,) = read(line(f"{symbol}: queue is full")).events
    assert (event["name"], event["fields"]["buf"]) == ("print", "queue is full")


def test_the_wakeup_tracers_records():
    first, *_, last = read(DATA / "wakeup.txt").events
    fields = {"prev_pid": 0, "prev_prio": 120, "prev_state": "R", "next_cpu": 1, "next_pid": 77}
    fields |= {"next_prio": 98, "next_state": "R", "next_comm": "pump"}
    assert [(e["name"], e["fields"]) for e in (first, last)] == [
        ("wakeup", fields),
        ("context_switch", fields),
    ]


def test_the_other_tracers_records():
    more = line("1000000        190  99.98100       9     18      0   1007     18      1")
    more += line("#2 inner/outer(us): 1/2 ts:3.000000004 nmi-total:5 nmi-count:6")
    reading = read((DATA / "other-tracers.txt").read_text().rstrip("\n") + "\n" + more)
    assert [(e["name"], *e["fields"].values()) for e in reading.events] == [
        ("func_repeats", "next_state", "print_line", 3, "412.500100"),
        ("function", "ext4_file_open [ext4]", "do_dentry_open"),
        ("function", "vfs_read+0x4/0x300", "ksys_read+0x10/0x20"),
        ("function", "vfs_read", "ksys_read", "file=0xffff8880, buf=0x7ffd, count=0x1, pos=0x0"),
        ("hwlat", 1, 11, 12, 1700000000, 250000000, 6),
        ("timerlat", 1, "irq", 850),
        ("raw_data", 5, [1, 0, 2, 3]),
        ("osnoise", 1000000, 190, "99.98100", 9, 18, 0, 1007, 18, 1),
        ("hwlat", 2, 1, 2, 3, 4, 5, 6),
    ]
    assert reading.events[2]["addresses"]["parent_ip"] == {"$int": "0xffffffff81000010"}
    assert (reading.events[8]["fields"]["nmi_count"], reading.warnings) == (6, [])


@pytest.mark.parametrize(
    "imitation",
    ["CPU:0 [LOST 9 EVENTS]", "# entries-in-buffer/entries-written: 1/9", "cpus=2", "# tracer: x"],
)
def test_a_marker_that_imitates_the_kernel_is_text(imitation):
    text = BANNER.replace("1/1", "2/2") + line(f"tracing_mark_write: a\n{imitation}")
    reading = read(text + line("tracing_mark_write: b"))
    assert [event["fields"]["buf"] for event in reading.events] == [f"a\n{imitation}", "b"]
    assert reading.losses == []


def test_a_probes_strings_as_text(tmp_path):
    fields = [("unsigned long __probe_ip", 8, 0), ("__data_loc char[] path", 4, 1)]
    fields += [("__data_loc char[][2] argv", 8, 1)]
    print_fmt = r'"(%lx) path=\"%s\" argv={\"%s\",\"%s\"}", REC->__probe_ip, __get_str(path), '
    write_format(tmp_path, "p", fields, print_fmt + "__get_str(argv[0]), __get_str(argv[1])")
    text = line('p: (f+0x0/0x9) path="a (fault)" argv={"make","1"}')
    text += line('p: (f+0x0/0x9) path=(fault) argv={"make",(fault)}')
    fault = {"$error": "the probe could not read it"}
    found = read(text, "--formats", tmp_path).events
    assert [(e["fields"]["path"], e["fields"]["argv"]) for e in found] == [
        ("a (fault)", ["make", "1"]),
        (fault, ["make", fault]),
    ]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"TRACE:\n" + zlib.compress(BANNER.encode())[:9], "cut short"),
        (b"TRACE:\r\n\x78\x9c\xff\xff\xff", "adb exec-out"),
        (b'{"traceEvents": []}', "no ftrace text in systemTraceEvents"),
        (b'{"systemTraceEvents": "# tracer', "damaged at line 1"),
        (b"PERFILE2\0\0", "perf script"),
    ],
)
def test_a_wrapping_that_cannot_be_read_is_named(content, reason):
    assert reason in tracewire("log", "-i", "-", input=content, status=125).stderr.decode()


def test_a_long_compressed_atrace_loses_no_line():
    text = "".join(line(f"tracing_mark_write: {n}") for n in range(20_000)) + "x" * (3 << 20)
    reading = read(b"TRACE:\n" + zlib.compress(f"{text}\n{line('e: a=1')}".encode()))
    assert [int(e["fields"]["buf"]) for e in reading.named("print")] == list(range(20_000))
    assert reading.end["lines"] == {"read": 20_001, "continued": 0, "skipped": 0, "unparsed": 1}


@pytest.mark.parametrize("victim", ["trace", "events/header_page", "saved_cmdlines"])
def test_no_file_of_a_capture_can_be_an_output(tmp_path, victim):
    subprocess.run(["cp", "-r", CORPORA / "x64-7.3-exec", tmp_path / "c"], check=True)
    before = (tmp_path / "c" / victim).read_bytes()
    tracewire("json", "-i", tmp_path / "c", "-o", tmp_path / "c" / victim, status=125)
    tracewire("json", "-i", tmp_path / "c/trace", "-o", tmp_path / "c/trace_clock", status=125)
    assert (tmp_path / "c" / victim).read_bytes() == before
    for _ in range(2):
        tracewire("json", "-i", tmp_path / "c", "-o", tmp_path / "c/out.jsonl")


def test_a_report_on_text_without_formats_is_complete():
    text = line("e: a=1").encode()
    for data, complete in (text, True), (text + b"junk\n", False):
        report = tracewire("stats", "--by", "name", "--format", "json", "-i", "-", input=data)
        assert json.loads(report.stdout)["complete"] is complete
