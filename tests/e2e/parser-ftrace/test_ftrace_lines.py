"""Headers, tracers' lines, holes and inputs of trace text."""

import json
import os
import signal
import subprocess
import sys

import pytest
from captures import BANNER, choose, line, load_meta, read
from harness import CORPORA, ENV, TRACEWIRE, needs_root, tracewire

SAMPLE = choose(has="markers")[0]
MARK = "tracing_mark_write: hi"
HEADER_KEYS = "comm", "pid", "tgid", "cpu", "flags", "time_ns", "ticks", "instance"


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("  <...>-7  [003] 1.5:", {"cpu": 3, "time_ns": 1_500_000_000}),
        ("a-7 (-------) [003] 12:", {"comm": "a", "cpu": 3, "ticks": 12}),
        (
            "a-7 (      5) [1] d..2 0.000000001:",
            {"comm": "a", "tgid": 5, "cpu": 1, "flags": "d..2", "time_ns": 1},
        ),
        (
            "a-7 [000] 1798761600.123456789:",
            {"comm": "a", "cpu": 0, "time_ns": 1798761600123456789},
        ),
        ("    a-1 [2] 3: x-7       [000] 4:", {"comm": "a-1 [2] 3: x", "cpu": 0, "ticks": 4}),
        ("            #one-7       [000] 4:", {"comm": "#one", "cpu": 0, "ticks": 4}),
        (
            "fw:               sh-7   [000] 4:",
            {"comm": "sh", "instance": "fw", "cpu": 0, "ticks": 4},
        ),
        (
            "  <idle>-7      12dNh2.   34us!:",
            {"comm": "<idle>", "cpu": 12, "flags": "dNh2.", "time_ns": 34_000},
        ),
    ],
)
def test_headers(header, expected):
    (event,) = read(f"{header} {MARK}\n").events
    assert {key: event[key] for key in HEADER_KEYS if key in event} == expected | {"pid": 7}


def test_flags_give_the_context():
    contexts = {
        ".....": "process",
        ".N..1": "process",
        "d...": "nopreempt",
        "D....": "nopreempt",
        "...a.": "nopreempt",
        "..s1.": "softirq",
        "dNH4.": "hardirq",
        "d.h1.": "hardirq",
        "d.Z1.": "nmi",
        "..z..": "nmi",
        "d.Lh2..": "hardirq",
        "..L.1..": "nopreempt",
        "......1": "process",
    }
    found = read("".join(line(MARK, flags=flags) for flags in contexts)).events
    assert {event["flags"]: event["context"] for event in found} == contexts


def test_the_tracers_records_as_trace_cmd_prints_them():
    bodies = [
        "print:                tracing_mark_write: a: b",
        "function:             vfs_read <-- ksys_read",
        "kernel_stack:         <stack trace >\n=> schedule (ffffffff81000010)\n=> 0x12",
        "funcgraph_entry:                   |  vfs_read() {",
        "funcgraph_exit:       + 12.500 us  |  }",
        "sched_wakeup:         a:b:15 [120] CPU:001",
    ]
    reading = read("cpus=2\n" + "".join(map(line, bodies)))
    assert [(event["name"], event["fields"]) for event in reading.events] == [
        ("print", {"ip": "tracing_mark_write", "buf": "a: b"}),
        ("function", {"ip": "vfs_read", "parent_ip": "ksys_read"}),
        ("kernel_stack", {"caller": ["schedule", 0x12]}),
        ("funcgraph_entry", {"func": "vfs_read", "depth": 0}),
        ("funcgraph_exit", {"func": "vfs_read", "depth": 0, "duration_ns": 12_500}),
        ("sched_wakeup", {"comm": "a:b", "pid": "15", "prio": "120", "target_cpu": "001"}),
    ]


def test_a_graph_from_trace_pipe_with_interleaved_cpus():
    reading = read(
        " 0)               |  read(fd=3) {\n"
        " 1)               |  write [mod]() {\n"
        " 1)   ==========> |\n"
        " 0)   0.100 us    |    get(); /* ret=-22 */\n"
        " 1)               |    /* two\nlines */\n"
        " 0) $ 1234567 us  |  }\n"
        " 1)   1.5 us      |  } /* write [mod] = 0x10 */\n"
        " 1)   2.000 us    |  }\n"
    )
    assert [(event["cpu"], event["fields"]) for event in reading.events] == [
        (0, {"func": "read", "depth": 0, "args": "fd=3"}),
        (1, {"func": "write [mod]", "depth": 0}),
        (0, {"func": "get", "depth": 1}),
        (0, {"func": "get", "depth": 1, "retval": -22, "duration_ns": 100}),
        (1, {"buf": "two\nlines"}),
        (0, {"func": "read", "depth": 0, "duration_ns": 1_234_567_000}),
        (1, {"func": "write [mod]", "depth": 0, "retval": 16, "duration_ns": 1500}),
        (1, {"depth": 0, "duration_ns": 2000}),
    ]
    assert reading.end["lines"] == {"read": 7, "continued": 1, "skipped": 1, "unparsed": 0}


def test_a_user_stack():
    (event,) = read(line("<user stack trace>\n =>  <00007f0000000010>\n => /bin/sh[+0x20]")).events
    assert (event["name"], event["fields"]) == (
        "user_stack",
        {"caller": [0x7F0000000010, "/bin/sh[+0x20]"]},
    )


PAGES = {
    "current": '<!DOCTYPE html>\n<script>\n{long}\n</script>\n<script class="trace-data">\n'
    '{{"other": 1}}\n</script>\n<script class="trace-data" type="application/text">\n{text}'
    "  </script>\n</html>\n",
    "legacy": '<html>\n<script>\n  var linuxPerfData = "\\\n{escaped}\\n";\n</script>\n</html>\n',
}


@pytest.mark.parametrize("page", PAGES)
def test_systrace_pages(page):
    text = (SAMPLE / "trace").read_text()
    html = PAGES[page].format(
        text=text, escaped=text.replace("\n", "\\n\\\n"), long="x" * (3 << 20)
    )
    reading = read(html, "--formats", SAMPLE)
    assert (reading.events, reading.warnings) == (read(SAMPLE / "trace").events, [])


VARIANTS = {
    "crlf": lambda text: text.replace(b"\n", b"\r\n"),
    "adb": lambda text: text.replace(b"\n", b"\r\r\n"),
    "bom": lambda text: b"\xef\xbb\xbf" + text,
    "prompt": lambda text: b"root@box:~# cd /sys/kernel/tracing\n$ cat trace\n" + text,
    "no last newline": lambda text: text.rstrip(b"\n"),
    "blank lines at the end": lambda text: text + b"\n  \n\n",
    "zstd": lambda text: subprocess.check_output(["zstd"], input=text),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_how_a_file_was_saved_changes_nothing(variant):
    reading = read(VARIANTS[variant]((SAMPLE / "trace").read_bytes()), "--formats", SAMPLE)
    assert (reading.events, reading.warnings) == (read(SAMPLE / "trace").events, [])


def test_unreadable_lines_are_numbered_and_the_rest_is_read():
    good = line("sched_process_exec: filename=/bin/true pid=1 old_pid=1")
    cut = line("sched_process_exec: filename=/bin/tr")
    text = (
        good + "junk\n" + cut + " odd\n" + good + "x" * (3 << 20) + "\n" + good + line("sched_pr")
    )
    reading = read("$ cat trace_pipe\n" + text, "--formats", SAMPLE)
    assert [warning.split()[1] for warning in reading.warnings] == ["1", "3", "5", "7", "9"]
    assert "limit of 1 MiB" in reading.warnings[3]
    assert reading.end["lines"] == {"read": 4, "continued": 0, "skipped": 0, "unparsed": 5}
    assert reading.events[1]["missing"] == ["pid", "old_pid"]


def test_warnings_are_capped_but_all_lines_counted():
    reading = read(BANNER + "junk\n" * 1500)
    assert (len(reading.warnings), reading.end["lines"]["unparsed"]) == (1001, 1500)
    assert reading.warnings[-1].startswith("500 more")


@pytest.mark.parametrize(
    ("text", "losses"),
    [
        ("CPU:1 [LOST 5 EVENTS]\nCPU:0 [LOST EVENTS]\n", [(5, 1), (None, 0)]),
        ("cpus=2\nfw: CPU:1 [5 EVENTS DROPPED]\nCPU:0 [EVENTS DROPPED]\n", [(5, 1), (None, 0)]),
        (BANNER.replace("1/1", "1/8") + "CPU:1 [LOST 9 EVENTS]\n", [(7, None), (2, 1)]),
        ("# latency: 0 us, #1/4, CPU#0 | (M:desktop)\n", [(3, None)]),
    ],
)
def test_each_loss_is_counted_once(text, losses):
    assert read(text + line(MARK)).losses == losses


def test_an_empty_trace_is_a_trace():
    end = read(BANNER.replace("1/1", "0/0")).end
    assert (end["tracer"], end["entries"]) == ("nop", {"kept": 0, "written": 0})


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "it is empty"),
        (b"# Notes\nname: value\nfoo();\n", "no line is an ftrace banner or event"),
        (b"\x7fELF\0\0", "binary data"),
        (BANNER.encode("utf-16"), "UTF-16"),
        (BANNER.replace("\n", "\r").encode(), "CR alone"),
        (b"x" * (3 << 20), "limit of 1 MiB"),
    ],
    ids=["empty", "prose", "binary", "utf-16", "cr", "long"],
)
def test_no_trace_is_refused_before_any_output_is_touched(tmp_path, content, reason):
    (tmp_path / "input").write_bytes(content)
    (tmp_path / "output").write_text("kept")
    done = tracewire("json", "-i", tmp_path / "input", "-o", tmp_path / "output", status=125)
    assert "holds no trace" in done.stderr.decode() and reason in done.stderr.decode()
    assert (tmp_path / "output").read_text() == "kept"


def test_other_inputs_with_no_trace(tmp_path):
    assert b"binary data" in tracewire("log", "-i", "/dev/zero", status=125).stderr
    assert b"neither a file named trace" in tracewire("log", "-i", tmp_path, status=125).stderr
    assert b"no ftrace text" in tracewire("log", "-i", "-", input=b"<html>\n", status=125).stderr


def test_a_damaged_zstd_stream_gives_what_is_sound_and_an_error():
    packed = subprocess.check_output(["zstd"], input=(line(MARK) * 20_000).encode())
    done = tracewire("log", "-i", "-", input=packed[:-8], status=125)
    assert b"cut short" in done.stderr and done.stdout.count(b"buf=hi") > 10_000


def next_event(process):
    return next(r for r in map(json.loads, process.stdout) if r.get("kind") == "trace-event")


def test_a_live_pipe_gives_each_event_without_waiting_for_the_next():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([TRACEWIRE, "json", "-i", "-"], env=ENV, **pipes) as process:
        for body, name in (
            (MARK, "print"),
            ("e: a=1", "e"),
            ("<stack trace>\n => f", "kernel_stack"),
        ):
            process.stdin.write(line(body).encode())
            assert next_event(process)["name"] == name
        process.send_signal(signal.SIGINT)
        last = [json.loads(row) for row in process.stdout.read().splitlines()]
    assert [record["type"] for record in last] == ["source-end", "end"]
    assert last[0]["lines"]["read"] == 3


LIVE = """
mount -t tracefs tracefs "$1" && cd "$1/instances" && mkdir "$2" || exit
trap 'kill $!; wait; rmdir "$2"' EXIT
echo $$ >"$2/set_event_pid"; echo 1 >"$2/options/event-fork"
"$3" json -i "$2/trace_pipe" </dev/null &
echo sched_process_exec >"$2/set_event"; /bin/echo -n; echo >"$2/set_event"
echo last >"$2/trace_marker"; read -r _
"""


@needs_root
def test_the_running_kernels_trace_pipe_is_read_through_its_formats(tmp_path):
    command = [
        "unshare",
        "--mount",
        "sh",
        "-c",
        LIVE,
        "sh",
        tmp_path,
        f"tracewire-test-{os.getpid()}",
        TRACEWIRE,
    ]
    with subprocess.Popen(
        command, env=ENV, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        found = [next_event(process)]
        while found[-1]["name"] != "print":
            found.append(next_event(process))
        process.communicate(b"\n")
    (echo,) = [event for event in found if event["fields"].get("filename") == "/bin/echo"]
    assert (echo["system"], echo["fields"]["pid"]) == ("sched", echo["pid"])


@needs_root
def test_a_new_capture_reads_as_its_metadata_says(tmp_path):
    capture = tmp_path / "capture"
    options = ["--how", "a test", "--event", "sched:sched_process_exec", "--also", "noirq-info"]
    command = ["/bin/sh", "-c", "/bin/true; echo done >&9"]
    subprocess.run(
        [sys.executable, CORPORA / "record", capture, *options, "--", *command], env=ENV, check=True
    )
    assert load_meta(capture)["events"] == 3
    for source in capture, capture / "trace", capture / "trace.noirq-info":
        assert [event["name"] for event in read(source).events] == ["sched_process_exec"] * 2 + [
            "print"
        ]


@pytest.mark.slow
def test_memory_is_flat(tmp_path):
    def peak_kb(processes):
        with open(tmp_path / "trace", "w") as trace:
            for pid in range(100, 100 + processes):
                trace.write(line(f"sched_process_fork: pid=10 child_comm=sh child_pid={pid}"))
                trace.write(line(f"name_{pid}: key_{pid}=1"))
                trace.write(line(f"sched_process_exit: comm=sh pid={pid}"))
        command = ["-f", "%M", TRACEWIRE, "json", "-i", tmp_path / "trace", "-o", "/dev/null"]
        return int(tracewire(*command, program="/usr/bin/time").stderr.split()[-1])

    assert peak_kb(200_000) < peak_kb(20_000) + 8192


@pytest.mark.parametrize(
    "text",
    [
        "# tracer: nop\n# entries-in-buffer/entries-written: 5/5   #P:2\n" + line("a: b=1"),
        line("a: b=1") + "##### CPU 1 buffer started ####\n" + line("a: b=2", cpu=1),
        "sh 10 [000] 5.000001: sched:a: b=1\nsh 10 [000] 5.000002: PERF_RECORD_LOST_SAMPLES\n",
    ],
)
def test_what_a_text_lacks_makes_a_report_incomplete(text):
    done = tracewire("stats", "--format", "json", "-i", "-", input=text.encode())
    assert b'"complete":false' in done.stdout


def test_a_function_without_a_symbol_is_an_event():
    (event,) = read("# tracer: function\n" + line(" <-ksys_read")).events
    assert (event["name"], event["fields"]) == ("function", {"parent_ip": "ksys_read"})
