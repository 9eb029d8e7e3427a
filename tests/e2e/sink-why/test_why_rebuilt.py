"""why --rebuilt: the reason that the build tool had."""

import os
import subprocess
import time

import pytest
from harness import ENV, needs_tool, tracewire
from reports import live, write

COPY = "rule copy\n  command = cp in out\n"


def build(folder, files, *command):
    """Builds once, with inputs that are clearly older than the outputs."""
    write(folder, {"in": "1\n", "other": ""} | files)
    for path in folder.rglob("*"):
        age(path, 100)
    subprocess.run(command, cwd=folder, env=ENV, check=True, capture_output=True)
    time.sleep(0.02)  # past the tick of the clock that files get their times from


def age(path, seconds):
    os.utime(path, (time.time() - seconds,) * 2)


def causes(folder, *command, file="out"):
    answer = live(folder, "why", "--rebuilt", file, "--", *command)
    links = [
        link for link in answer["outputs"] + answer["newer"] if link["reason"] != "newer-input"
    ]
    return [(link["reason"], os.path.basename(link.get("about", link["path"]))) for link in links]


@pytest.mark.parametrize(
    "makefile, expected",
    [
        (".PHONY: setup\nout: in setup ; cp in out\nsetup: ;", ("phony-prerequisite", "setup")),
        ("out: in FORCE ; cp in out\nFORCE:", ("absent-prerequisite", "FORCE")),
        (".PHONY: all\nall: ; cp in out", ("always", "all")),
        ("out:: ; cp in out", ("always", "out")),
        ("stamp: in ; cp in out", ("output-never-made", "stamp")),
        (
            "out: mid ; cp mid out\nmid: in log ; cp in mid\nlog: ; @:",
            ("absent-prerequisite", "log"),
        ),
        ("out: in FORCE ; cp in out; echo cp > .out.cmd\n.PHONY: FORCE", ("command", "out")),
    ],
)
def test_a_rule_that_always_runs(tmp_path, makefile, expected):
    build(tmp_path, {"Makefile": makefile}, "make")
    assert causes(tmp_path, "make") == [expected]


@pytest.mark.parametrize(
    "changed, seconds, reason",
    [("other", 0, "changed"), ("dir", 0, "folder"), ("in", -9999, "future")],
)
def test_a_newer_prerequisite_counts_and_a_newer_file_that_is_only_read_does_not(
    tmp_path, changed, seconds, reason
):
    makefile = "out: in other dir | order ; cat in extra > out"
    build(tmp_path, {"Makefile": makefile, "dir/a": "", "extra": "", "order": ""}, "make")
    for name in ("extra", "order", changed):
        age(tmp_path / name, seconds if name == changed else 0)
    assert causes(tmp_path, "make") == [(reason, changed)]


@pytest.mark.parametrize("file", ["out", "side"])
def test_a_phony_goal_that_a_stale_rule_runs(tmp_path, file):
    makefile = "out: in ; $(MAKE) config\n.PHONY: config\nconfig: ; tee out < other > side"
    build(tmp_path, {"Makefile": makefile}, "make")
    age(tmp_path / "in", 0)
    assert causes(tmp_path, "make", file=file) == [("changed", "in")]


@pytest.mark.parametrize("watched, reason", [("in", "changed"), ("gone", "absent-watch")])
def test_what_a_build_script_watches(tmp_path, watched, reason):
    """A stand-in for cargo, with its names, keeps this quick."""
    cargo = (
        "#!/bin/sh\nexport OUT_DIR=$PWD/run/out\n./build-script-build > run/output\ncp other out\n"
    )
    script = f"#!/bin/sh\necho cargo:rerun-if-changed={watched}\n"
    build(tmp_path, {"cargo": cargo, "build-script-build": script, "run/out/a": ""}, "./cargo")
    age(tmp_path / "in", 0)
    assert causes(tmp_path, "./cargo") == [(reason, watched)]


def test_an_intermediate_file_stands_for_its_inputs(tmp_path):
    build(
        tmp_path,
        {"Makefile": ".INTERMEDIATE: mid\nout: mid ; cp mid out\nmid: in ; cp in mid"},
        "make",
    )
    age(tmp_path / "in", 0)
    assert causes(tmp_path, "make") == [("changed", "in")]


def test_an_earlier_goal_removed_it(tmp_path):
    build(tmp_path, {"Makefile": "out: in ; cp in out\nclean: ; rm out"}, "make")
    assert causes(tmp_path, "make", "clean", "out") == [("removed", "out")]


def test_make_was_told_to_build_all(tmp_path):
    build(tmp_path, {"Makefile": "out: in ; cp in out"}, "make")
    assert causes(tmp_path, "make", "-sB") == [("forced", "out")]


def test_a_stamp_that_is_only_touched(tmp_path):
    build(tmp_path, {"Makefile": "out: in ; touch -c out", "out": ""}, "make")
    age(tmp_path / "in", 0)
    assert causes(tmp_path, "make") == [("changed", "in")]


@needs_tool("ninja")
@pytest.mark.parametrize(
    "first, second, expected",
    [
        ("build out never: copy in\n", "", ("output-never-made", "never")),
        (
            "build out: copy in | always\nbuild always: phony\n",
            "",
            ("absent-prerequisite", "always"),
        ),
        ("build out: copy in\n", "  command = cp -f in out\n", ("command", "out")),
        ("build out: copy in | group\nbuild group: phony other\n", "", ("changed", "other")),
    ],
)
def test_ninja(tmp_path, first, second, expected):
    build(tmp_path, {"build.ninja": COPY + first}, "ninja")
    write(tmp_path, {"build.ninja": COPY + first + second})
    age(tmp_path / "other", 0)
    assert causes(tmp_path, "ninja") == [expected]


def test_a_rebuild_that_changed_nothing(tmp_path):
    build(tmp_path, {"Makefile": "out: mid ; cat mid in > out\nmid: in ; wc -l < in > mid"}, "make")
    write(tmp_path, {"in": "2\n"})
    tracewire("json", "--probes", "--hashes", "-o", "r", "--", "make", cwd=tmp_path)
    texts = [
        tracewire("why", "--rebuilt", name, "-i", "r", cwd=tmp_path).stdout
        for name in ("mid", "out")
    ]
    assert texts[0].decode().splitlines()[:2] == [
        "mid was rebuilt because in changed.",
        "The rebuild changed nothing: its content is the same as before.",
    ]
    assert b"changed nothing" not in texts[1]
