"""Binary records against the kernel's own text of the same buffer, and against trace-cmd."""

import os
import re
import subprocess
from collections import Counter

import pytest
from captures import load_meta
from harness import CORPORA, SHARED, events, needs_tool, of_type, parse_records, tracewire, updates


def captures(pattern):
    """Our own, and then those that only ../shared has."""
    ours = sorted({path.parent for path in CORPORA.glob(f"*/{pattern}")})
    theirs = sorted({path.parent for path in SHARED.glob(f"ftrace/*/{pattern}")})
    return [pytest.param(folder, id=folder.name) for folder in ours] + [
        pytest.param(folder, id=folder.name, marks=pytest.mark.optional)
        for folder in theirs
        if not (CORPORA / folder.name).exists()
    ]


def read(path):
    return parse_records(tracewire("json", "-i", path).stdout)


def lost(records):
    return sum(loss["count"] for loss in of_type(records, "loss"))


def assert_fields_agree(text, binary):
    for name, value in text["fields"].items():
        if name in text["unknown"]:
            continue
        if name not in text["symbolic"]:
            assert binary["fields"][name] == value, (name, text, binary)
        elif name in binary["symbolic"]:
            # kallsyms gives no function's size, and the module is left out.
            bare = re.sub(r"/0x\w+| \[\w+\]", "", value) if isinstance(value, str) else value
            assert binary["fields"][name] == bare, (name, text, binary)


@pytest.mark.parametrize("folder", captures("per_cpu"))
def test_pages_agree_with_text(folder):
    meta = load_meta(folder)
    text_records, binary_records = read(folder / "trace"), read(folder)
    texts, binaries = events(text_records, "trace-event"), events(binary_records, "trace-event")
    assert len(binaries) == meta["events"]
    assert lost(binary_records) == lost(text_records) == meta.get("lost", 0)
    assert not events(binary_records, "warning")
    if "by_event" in meta and "tracing_mark_write" not in meta["by_event"]:
        assert Counter(e["name"] for e in binaries) == meta["by_event"]

    times = [e.get("time_ns", e.get("ticks")) for e in binaries]
    assert times == sorted(times)
    printed = (folder / "trace").read_bytes()
    is_graph, is_latency = b"tracer: function_graph" in printed, b"# latency:" in printed
    if is_graph:
        # A leaf's line stands for two records, between which another CPU may have written.
        texts.sort(key=lambda e: e["cpu"])
        binaries.sort(key=lambda e: e["cpu"])

    for text, binary in zip(texts, binaries, strict=True):
        assert not binary["unknown"] and not binary["missing"]
        for key in ("cpu", "pid", "tgid", "system", "name", "ticks", "flags", "context"):
            assert key not in text or text[key] == binary[key], (key, text, binary)
        if "comm" in text and (is_graph or is_latency):
            assert binary["comm"].startswith(text["comm"])
        elif "comm" in text:
            assert text["comm"] == binary["comm"]
        if is_latency:
            since_first = text["time_ns"] - texts[0]["time_ns"]
            assert abs(binary["time_ns"] - times[0] - since_first) <= 1000
        elif "time_ns" in text:
            assert (binary["time_ns"] + 500) // 1000 * 1000 == text["time_ns"]
        assert_fields_agree(text, binary)


def exec_tree(records):
    execs = events(records, "exec")
    place = {event["id"]: i for i, event in enumerate(execs)}
    links = [e["parent"] and (e["parent"]["link"], place[e["parent"]["id"]]) for e in execs]
    exits = [(u["pid"], [place[i] for i in u["ids"]]) for u in updates(records, "exit")]
    return [(e["pid"], e["filename"]) for e in execs], links, exits


@pytest.mark.parametrize("folder", captures("per_cpu"))
def test_pages_give_the_same_exec_tree_as_text(folder):
    assert exec_tree(read(folder)) == exec_tree(read(folder / "trace"))


REPORT_LINE = re.compile(
    r"(?:(?P<instance>\S+): )? *(?P<comm>.*?)-(?P<pid>\d+) +\[(?P<cpu>\d+)\] +"
    r"(?P<seconds>\d+)\.(?P<ns>\d{9}): (?P<name>\w+): +(?P<payload>(?s:.*))"
)


def raw_value(text, ours, order):
    """trace-cmd's text for a field, as the type that we gave it."""
    if isinstance(ours, str):
        return text
    if not isinstance(ours, list):
        return int(text, 16 if text.startswith("0x") else 10)
    data = bytes.fromhex(text.removeprefix("ARRAY[").removesuffix("]").replace(",", ""))
    size = len(data) // len(ours)
    return [int.from_bytes(data[at : at + size], order) for at in range(0, len(data), size)]


def plain(value):
    if isinstance(value, list):
        return [plain(item) for item in value]
    return int(value["$int"], 16) if isinstance(value, dict) else value


def report(path, *options):
    command = ["trace-cmd", "report", *options, "-t", "-i", path]
    text = subprocess.run(command, capture_output=True, check=True, text=True).stdout
    lines = re.split(r"\n(?=.*-\d+ +\[\d+\] )", text)[1:]
    return [REPORT_LINE.fullmatch(line.rstrip("\n")) for line in lines]


def assert_agrees_with_trace_cmd(path, order):
    ours = events(read(path), "trace-event")
    for line, cooked, event in zip(report(path, "-R"), report(path), ours, strict=True):
        assert line["instance"] == event.get("instance")
        assert (int(line["pid"]), int(line["cpu"])) == (event["pid"], event["cpu"])
        assert (int(line["seconds"] + line["ns"]), line["name"]) == (
            event["time_ns"],
            event["name"],
        )
        assert line["comm"] == event.get("comm", "<...>")
        fields = event["fields"] | event.get("addresses", {})
        pattern = " ".join(f"{name}=(.*)" for name in fields)
        theirs = dict(zip(fields, re.fullmatch(pattern, line["payload"]).groups(), strict=True))
        if event["name"] == "bprint":
            del theirs["buf"]
            assert cooked["payload"].endswith(": " + fields["buf"])
        for name, text in theirs.items():
            assert raw_value(text, plain(fields[name]), order) == plain(fields[name]), line[0]
    return ours


@needs_tool("trace-cmd")
@pytest.mark.parametrize("folder", captures("trace.dat*"))
def test_dat_agrees_with_trace_cmd(folder, tmp_path):
    stored, path = next(folder.glob("trace.dat*")), tmp_path / "trace.dat"
    path.write_bytes(subprocess.check_output(["zstd", "-dcf", stored]))
    meta = load_meta(folder)
    ours = assert_agrees_with_trace_cmd(path, meta.get("endian", "little"))
    assert len(ours) == meta["events"]
    assert events(read(stored), "trace-event") == ours


@needs_tool("trace-cmd")
@pytest.mark.parametrize(
    "form", ["--file-version 6", "--compression none", "--file-version 7 --compression zstd"]
)
@pytest.mark.parametrize("name", ["x64-6.1-dat6", "x64-6.1-dat7"])
def test_dat_converted_by_trace_cmd(name, form, tmp_path):
    path = tmp_path / "trace.dat"
    command = ["trace-cmd", "convert", "-i", CORPORA / name / "trace.dat", "-o", path]
    if os.geteuid() == 0:  # It mounts tracefs, and leaves it mounted.
        command = ["unshare", "--mount", *command]
    subprocess.run([*command, *form.split()], check=True, capture_output=True)
    assert len(assert_agrees_with_trace_cmd(path, "little")) == load_meta(CORPORA / name)["events"]
