"""Labels: the kernel's own text of the same records is the truth."""

import errno
import re
from collections import Counter

import pytest
from captures import choose, each, line, load_meta, read
from harness import CORPORA, events

BOTH = [f for f in choose(tracer="nop") if (f / "trace").exists() and (f / "per_cpu").exists()]
BOTH = [folder for folder in BOTH if not load_meta(folder).get("lost")]
POINTER = re.compile(r"[0-9a-f]{16}|\(_*ptrval_*\)|[0-9a-f]{8}")


def paired(folder):
    """Each record as text and as binary. Text rounds times, so only each CPU's order is sure."""
    forms = [read(source).events for source in (folder / "trace", folder)]
    return zip(*(sorted(form, key=lambda event: event["cpu"]) for form in forms), strict=True)


def names_in(event):
    """Its labels, without those that only give an address in hexadecimal."""
    labels, fields = event.get("labels", {}), event["fields"]
    addresses = {key: hex(n) for key, n in fields.items() if isinstance(n, int) and n > 0xFFFF}
    return {key: label for key, label in labels.items() if label != addresses.get(key)}


@pytest.mark.slow
def test_labels_agree_with_the_kernels_text():
    agreed, unlabelled = Counter(), Counter()
    for folder in BOTH:
        for text, binary in paired(folder):
            labels = names_in(binary)
            shown = {key: text["fields"][key] for key in text["symbolic"]} | names_in(text)
            for key, name in shown.items():
                if key in labels:
                    assert labels[key] == name, (folder.name, binary)
                    agreed[key] += 1
                elif key not in binary["symbolic"] and isinstance(name, str):
                    is_address = POINTER.fullmatch(name) or key in ("function", "call_site", "ip")
                    unlabelled[key] += not is_address and not name.isdigit()
            assert labels.keys() <= shown.keys(), (folder.name, binary)
    assert {"prev_state", "gfp_flags", "dev", "mode", "ioprio", "vec", "flags"} <= agreed.keys()
    assert agreed.total() > 3000
    assert unlabelled.total() <= agreed.total() / 100, unlabelled


def calls(reading, name="sys_enter"):
    return {e["fields"]["id"]: e.get("labels", {}).get("id") for e in reading.named(name)}


@pytest.mark.parametrize("form", ["", "trace"])
@pytest.mark.parametrize(
    ("capture", "known"),
    [
        ("x64-7.3-syscalls", {59: "execve", 257: "openat", 11: "munmap"}),
        ("i686-6.1-syscalls", {11: "execve", 295: "openat", 45: "brk"}),
        ("s390x-6.1-exec", {11: "execve", 288: "openat", 45: "brk"}),
    ],
)
def test_system_calls_are_named_for_the_traces_own_machine(capture, known, form):
    reading = read(CORPORA / capture / form)
    named = calls(reading)
    assert known.items() <= named.items() and None not in named.values()
    assert not events(reading.records, "info")


@pytest.mark.parametrize("folder", each(choose(has="syscalls")))
def test_a_raw_call_has_the_name_and_error_of_its_named_twin(folder):
    found = read(folder).events
    twins = [(a, b) for a, b in zip(found, found[1:], strict=False) if b["system"] == "syscalls"]
    assert len(twins) >= 10
    for raw, named in twins:
        assert named["name"] == f"{raw['name']}_{raw['labels']['id']}"
        if raw["name"] == "sys_exit":
            error = errno.errorcode.get(-raw["fields"]["ret"])
            assert raw["labels"].get("ret") == named.get("labels", {}).get("ret") == error


def names(text, *options):
    return [event.get("labels", {}) for event in read(text, *options).events]


def test_numbers_stand_when_the_machine_is_unknown():
    text = line("sys_enter: NR 59 (0, 0, 0, 0, 0, 0)") + line("sys_exit: NR 59 = -110")
    assert names(text) == [{}, {}]
    assert "--arch" in events(read(text).records, "info")[0]["message"]
    assert names(text, "--arch", "aarch64") == [
        {"id": "pipe2"},
        {"id": "pipe2", "ret": "ETIMEDOUT"},
    ]
    assert names(text, "--arch", "x86_64")[0] == {"id": "execve"}
    assert names(line("sys_exit: NR 4003 = -110"), "--arch", "mips") == [{"id": "read"}]
    assert names(line("sys_exit: NR 0 = -512")) == [{"ret": "ERESTARTSYS"}]


def test_results_that_only_one_table_allows_name_the_calls_before_them():
    results = ["NR 63 = 832", "NR 56 = 3", "NR 64 = 12", "NR 222 = 281473000000000", "NR 29 = 0"]
    results += ["NR 214 = 187650000000000", "NR 96 = 411", "NR 220 = 412", "NR 57 = 0"]
    text = "".join(line(f"sys_exit: {result}") for result in results)
    assert [labels["id"] for labels in names(text)][:3] == ["read", "openat", "write"]


def test_a_32_bit_program_on_x86_64_has_its_own_numbers():
    enter = "sys_enter: NR {} (0, 0, 0, 0, 0, 0)".format
    text = line(enter(59)) + line("sys_exit: NR 11 = 0") + line(enter(3))
    text += line("sched_process_fork: comm=sh pid=10 child_comm=sh child_pid=11")
    text += line(enter(4), task="sh-11") + line(enter(3), task="sh-12")
    text += line(enter(11)) + line("sys_exit: NR 59 = 0") + line(enter(3))
    assert [labels.get("id") for labels in names(text, "--arch", "x86_64")] == [
        *("execve", "execve", "read", None, "write", "close", "execve", "execve", "close")
    ]


@pytest.mark.parametrize(
    ("capture", "where"),
    [
        ("x64-7.3-comms", "fields.prev_state == S"),
        ("x64-6.1-subsystems", "name == softirq_entry && fields.vec != TIMER"),
        ("x64-7.3-subsystems", 'fields.gfp_flags ~ "*__GFP_ZERO*" || fields.dev == "254,0"'),
        ("x64-7.3-syscalls", "fields.id == openat || fields.ret == ENOENT"),
    ],
)
def test_one_expression_selects_the_same_from_text_and_binary(capture, where):
    text, binary = (
        Counter(
            (e["cpu"], e["name"]) for e in read(CORPORA / capture / form, "--where", where).events
        )
        for form in ("trace", "")
    )
    assert text == binary and 0 < text.total() < load_meta(CORPORA / capture)["events"]
