"""why --file and why --rebuilt."""

import os
import subprocess

import pytest
from harness import ENV, tracewire
from reports import Run, live, names, write

PROJECT = {
    "Makefile": """CFLAGS = -Ifirst -Isecond
app: main.o util.o ; $(CC) -o $@ $^
main.o: gen.h
gen.h: gen.in
\tcat gen.in > gen.tmp
\tmv gen.tmp gen.h
forced: FORCE ; cp gen.in forced
FORCE:
""",
    "gen.in": "#define ANSWER 0\n",
    "main.c": '#include "gen.h"\n#include <conf.h>\nint main(void) { return ANSWER; }\n',
    "util.c": "int util;\n",
    "first/other.h": "",
    "second/conf.h": "",
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    write(folder, PROJECT)
    tracewire("json", "--files", "-o", "r", "--", "make", "-s", cwd=folder)
    return folder


def paths(items, folder):
    return [os.path.relpath(item["path"], folder) for item in items]


@pytest.mark.parametrize(
    "query", ["conf.h", "second/conf.h", "./second/../second/conf.h", "con?.h", "sec*/c*.h"]
)
def test_the_header_that_was_used_and_the_place_tried_first(built, query):
    answer = live(built, "why", "--file", query, "-i", "r")
    assert (names(answer["readers"]), answer["writers"]) == (["cc1 main.c"], [])
    assert paths(answer["readers"] + answer["missed"], built) == ["second/conf.h", "first/conf.h"]


def test_the_writer_is_found_through_a_redirection_and_a_rename(built):
    answer = live(built, "why", "--file", built / "gen.h", "-i", "r")
    assert names(answer["writers"]) == ["cat gen.in", "mv gen.tmp"]


def test_a_file_that_nothing_touched(built):
    done = tracewire("why", "--file", "no\x1b", "-i", "r", cwd=built)
    assert done.stdout == b"No program used or looked for $'no\\e'.\n"


def test_a_file_moves_with_its_folder(tmp_path):
    script = "mkdir d; /bin/echo x > d/f; mv d e; ln -s e/f link; cat link"
    answer = live(tmp_path, "why", "--file", "e/f", "--", "sh", "-c", script)
    assert [item["program"] for item in answer["writers"] + answer["readers"]] == [
        "echo",
        "mv",
        "cat",
    ]


def test_a_refusal_and_a_touch():
    run = Run(collected=["file"])
    pid = run.start(0, "tool")
    run.file(pid, "denied", "site.conf", result=-13, writing=True)
    run.file(pid, "touch", "site.stamp", mtime_ns=1)
    text = run.text("why", "--file", "site.*")
    assert "tried by #2 tool, which was not allowed to change it (EACCES)" in text
    assert "touched by #2 tool" in text


def make_old(folder, *goals):
    write(folder, PROJECT)
    subprocess.run(["make", "-s", *goals], cwd=folder, env=ENV, check=True)
    now = folder.stat().st_mtime
    for path in folder.rglob("*"):
        os.utime(path, (now - 100, now - 100))


def test_a_rebuild_is_followed_back_to_the_file_that_changed(tmp_path):
    make_old(tmp_path)
    (tmp_path / "gen.in").touch()
    answer = live(tmp_path, "why", "--rebuilt", "app", "--", "make", "-s")
    assert paths(answer["newer"], tmp_path) == ["main.o", "gen.h", "gen.in"]
    assert [item["reason"] for item in answer["newer"]] == ["newer-input", "newer-input", "changed"]


@pytest.mark.parametrize(
    "script, file, words",
    [
        ("make -s forced", "forced", "because it depends on FORCE, which does not exist."),
        ("rm forced; make -s forced", "forced", "because it was removed by"),
        ("cp gen.in new", "new", "because it did not exist."),
        ("cp util.c forced", "forced", "for a reason that the trace does not show."),
        ("true", "forced", "The run did not write forced."),
    ],
)
def test_when_no_input_was_newer(tmp_path, script, file, words):
    make_old(tmp_path, "forced")
    tracewire("json", "--files", "-o", "r", "--", "sh", "-c", script, cwd=tmp_path)
    assert live(tmp_path, "why", "--rebuilt", file, "-i", "r")["newer"] == []
    assert words in tracewire("why", "--rebuilt", file, "-i", "r", cwd=tmp_path).stdout.decode()
