"""Trace text from real kernels: what each capture's metadata and its other printings promise."""

import re
from collections import Counter

import pytest
from captures import choose, each, load_meta, others, read, texts
from harness import events

OWN = [folder for folder in choose() if texts(folder)]
GRAPHS = choose(tracer="function_graph")


@pytest.mark.parametrize("folder", each(OWN) + others("pub-*"))
def test_every_line_and_record_is_accounted_for(folder):
    meta = load_meta(folder)
    for path in texts(folder):
        reading = read(path)
        lines = reading.end["lines"]
        assert len(reading.events) == meta["events"], path
        assert sum(lines.values()) == len(path.read_bytes().splitlines()), path
        assert lines["unparsed"] == (2 if folder.name == "pub-perfetto-bad-print" else 0), path
        assert sum(count for count, _ in reading.losses) == meta.get("lost", 0), path
        if "by_event" in meta:
            assert Counter(event["name"] for event in reading.events) == meta["by_event"], path
        if (folder / "events").exists():
            assert reading.warnings == [], path


@pytest.mark.parametrize("folder", others("pub-kxray-i386-exec"))
def test_the_header_comm_and_the_payload_comm_are_both_kept(folder):
    found = read(folder).events
    assert len(found) == 13
    assert not any(event["unknown"] or event["missing"] for event in found)
    assert {name for event in found for name in event["symbolic"]} == {"prev_state"}
    (switch,) = [event for event in found if event["time_ns"] == 3_049_350_000]
    assert (switch["comm"], switch["pid"], switch["context"]) == ("sleep", 38, "nopreempt")
    assert switch["fields"]["prev_comm"] == "sh"


@pytest.mark.parametrize("folder", each([f for f in choose(tracer="nop") if len(texts(f)) > 1]))
def test_every_printing_of_a_buffer_gives_the_same_fields(folder):
    usual = read(folder / "trace").events
    for path in texts(folder):
        for a, b in zip(usual, read(path).events, strict=True):
            assert (a["name"], list(a["fields"])) == (b["name"], list(b["fields"])), path
            assert (b.get("pid", a["pid"]), b.get("cpu", a["cpu"])) == (a["pid"], a["cpu"]), path
            for key in a["fields"].keys() - {*a["symbolic"], *b["symbolic"]}:
                assert a["fields"][key] == b["fields"][key], path


@pytest.mark.parametrize("folder", each(choose(has="odd_comms")))
def test_odd_comms_stay_whole(folder):
    reading = read(folder / "trace")
    renames = [e for e in reading.named("task_rename") if e["fields"]["oldcomm"] == "sh"]
    names = {event["fields"]["newcomm"] for event in renames}
    assert {"two words", "a-b-12", "a: b", "x next_pid=1", "a-1 [2] b: c"} <= names
    assert all(event["comm"] == event["fields"]["newcomm"] for event in renames)
    switches = reading.named("sched_switch")
    assert all(event["fields"]["prev_pid"] == event["pid"] for event in switches)
    assert names <= {event["fields"]["next_comm"] for event in switches} | {
        event["fields"]["prev_comm"] for event in switches
    }
    assert not any(event["fields"]["next_pid"] == 1 for event in switches)


@pytest.mark.parametrize("folder", each(choose(has="newlines")))
def test_newlines_in_comms_filenames_and_markers(folder):
    reading = read(folder / "trace")
    assert "./a\nb" in [event["filename"] for event in events(reading.records, "exec")]
    markers = reading.named("print")
    assert [marker["fields"]["buf"] for marker in markers] == ["one\n\n# two", "three"]
    assert markers[1]["comm"] == {"$hex": b"x\ny\n\xffz".hex()}


@pytest.mark.parametrize("folder", each(choose(has="markers")))
def test_markers(folder):
    markers = read(folder / "trace").named("print")
    assert markers[0]["fields"] == {"ip": "tracing_mark_write", "buf": "hello world"}
    assert (markers[0]["system"], markers[0]["symbolic"]) == ("ftrace", ["ip"])
    assert {"line one\nline two", "k=v k2=v 2", "E"} <= {m["fields"]["buf"] for m in markers}


@pytest.mark.parametrize("folder", each(choose(has="stacks")))
def test_stack_traces(folder):
    stack = read(folder / "trace").named("kernel_stack")[0]
    assert stack["fields"]["caller"][2:4] == ["kernel_clone", "__ia32_sys_vfork"]
    assert (len(stack["fields"]["caller"]), stack["missing"]) == (6, ["size"])


@pytest.mark.parametrize("folder", each(choose(has="kprobes")))
def test_kprobes(folder):
    reading = read(folder / "trace")
    assert reading.named("open")[0]["fields"] == {
        "__probe_ip": "do_sys_openat2+0x0/0x170",
        "dfd": -100,
        "path": "/proc/version",
        "how": [0x8000, 0],
        "who": "cat",
    }
    assert [event["fields"]["ret"] for event in reading.named("open_ret")] == [3, -2, 3]
    assert reading.named("open_ret")[0]["fields"]["__probe_func"] == "do_sys_openat2"


@pytest.mark.parametrize("folder", each(choose(has="syscalls")))
def test_named_syscalls_agree_with_the_raw_ones(folder):
    found = read(folder / "trace").events
    compared = 0
    for raw, named in zip(found, found[1:], strict=False):
        if named["system"] == "syscalls" and named["name"].startswith(raw["name"] + "_"):
            values = raw["fields"].get("args") or [raw["fields"]["ret"]]
            for value, (key, field) in zip(values, named["fields"].items(), strict=False):
                if key not in named["symbolic"] and not key.endswith("_val"):
                    assert field == value, named
                    compared += 1
    assert compared > 20
    assert all(len(e["fields"]["args"]) == 6 for e in found if e["name"] == "sys_enter")


@pytest.mark.parametrize("folder", each(choose(has="syscalls", long_size=8)))
def test_a_syscall_string_with_quotes_and_commas(folder):
    writes = read(folder / "trace").named("sys_enter_write")
    assert 'a "b", c: d\n' in [event["fields"]["__buf_val"] for event in writes]


@pytest.mark.parametrize("folder", each(choose(tracer="function")))
def test_function_tracer(folder):
    reading = read(folder / "trace")
    assert reading.end["tracer"] == "function"
    assert reading.named("function")[2]["fields"] == {
        "ip": "do_execveat_common.isra.0",
        "parent_ip": "__x64_sys_execve",
    }


def calls(reading):
    return [
        (e["name"], e["cpu"], e["fields"]["func"], e["fields"]["depth"])
        for e in reading.events
        if e["name"].startswith("funcgraph")
    ]


@pytest.mark.parametrize("folder", each(GRAPHS))
def test_function_graph_gives_the_same_calls_whatever_its_columns(folder):
    named_by_the_kernel = calls(read(folder / "trace.funcgraph-tail"))
    assert named_by_the_kernel[:4] == [
        ("funcgraph_entry", 1, "mutex_unlock", 0),
        ("funcgraph_exit", 1, "mutex_unlock", 0),
        ("funcgraph_entry", 1, "vfs_write", 0),
        ("funcgraph_entry", 1, "rw_verify_area", 1),
    ]
    for path in texts(folder):
        assert calls(read(path)) == named_by_the_kernel, path


@pytest.mark.parametrize("folder", each(GRAPHS))
def test_function_graph_times_tasks_and_events(folder):
    entry, leaving, switch = read(folder / "trace.funcgraph-abstime").events[:3]
    assert leaving["fields"]["duration_ns"] == leaving["time_ns"] - entry["time_ns"] == 368_042
    assert switch["fields"]["next_pid"] == 15
    plain, with_tasks = read(folder / "trace"), read(folder / "trace.funcgraph-proc")
    pids = [
        (a["pid"], b["pid"])
        for a, b in zip(plain.events, with_tasks.events, strict=True)
        if "pid" in a
    ]
    assert len(pids) > 200 and all(a == b for a, b in pids)
    assert [marker["fields"]["buf"] for marker in plain.named("print")] == ["a marker"]


@pytest.mark.parametrize("folder", each(choose(clock="counter") + choose(clock="x86-tsc")))
def test_a_clock_of_ticks_gives_no_time(folder):
    printed = re.findall(r"(?m)^[^#].*?\] \S+ +(\d+): ", (folder / "trace").read_text())
    found = read(folder / "trace").events
    assert [event["ticks"] for event in found] == list(map(int, printed))
    assert not any("time_ns" in event for event in found)
