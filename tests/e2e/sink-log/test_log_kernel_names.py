"""The names in kernel events: labels, --raw, and picking events with --select."""

import pytest
from harness import CORPORA, tracewire

DAT = CORPORA / "x64-6.1-dat7" / "trace.dat"
SUBSYSTEMS = CORPORA / "x64-7.3-subsystems"


def log(source, *options):
    done = tracewire("log", "-i", source, *options)
    return done.stdout.decode(), done.stderr.decode()


@pytest.mark.parametrize("layout", [[], ["--table"]])
def test_labels_stand_for_numbers_unless_raw(layout):
    labelled, _ = log(SUBSYSTEMS, *layout)
    raw, _ = log(SUBSYSTEMS, "--raw", *layout)
    for name, number in [
        ("gfp_flags=GFP_KERNEL|__GFP_ZERO ", "=3520 "),
        ("dev=254,0", "=266338304"),
    ]:
        assert name in labelled and name not in raw
        assert number in raw


def test_text_and_binary_show_the_same_names():
    def payloads(source):
        out, _ = log(source, "--select", "signal_*,block_rq_issue,ext4_da_write_*,ext4_free_inode")
        return sorted(row.split(": ", 1)[1] for row in out.splitlines())

    assert payloads(SUBSYSTEMS) == payloads(SUBSYSTEMS / "trace")
    assert "sys_exit: id=openat ret=ENOENT\n" in log(CORPORA / "x64-7.3-syscalls")[0]


@pytest.mark.parametrize(
    "pattern",
    ["fw/sched_switch", "fw/sched_switch:", "*/sched:sched_sw*", "sched/sched_switch"],
)
def test_an_event_is_selected_as_it_is_printed(pattern):
    assert log(DAT, "--select", pattern) == log(DAT, "--select", "sched_switch")
    assert "fw/sched_switch:" in log(DAT, "--select", pattern)[0]


@pytest.mark.parametrize(
    ("patterns", "hint"),
    [
        ("sched_swich", "; did you mean sched_switch?"),
        ("sys_exit,fw/sched_swich", "; did you mean fw/sched_switch?"),
        ("!sched:sched_swich", "; did you mean sched:sched_switch?"),
        ("sched", "; did you mean sched:*?"),
        ("kmalloc", ""),
    ],
)
def test_a_pattern_that_matches_nothing_is_warned_of(patterns, hint):
    glob = patterns.split(",")[-1].lstrip("!")
    assert log(DAT, "--select", patterns)[1] == (
        f"tracewire: warning: --select {glob} matched no event{hint}\n"
    )


def test_a_system_cannot_be_selected_without_formats():
    text = (SUBSYSTEMS / "trace").read_bytes()
    done = tracewire("log", "-i", "-", "--select", "kmem:*", input=text)
    assert b"have no system" in done.stderr
