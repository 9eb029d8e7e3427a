"""diff with hashes: edited inputs, and why outputs differ that were made from equal inputs."""

import json
import re
import shutil
import socket

import pytest
from harness import tracewire
from reports import write

# Nanoseconds make two runs differ however soon one follows the other.
NOW = "date +%T.%N"
TOKEN = "madeup" + "7Xq41Rv"
C_PROJECT = {
    "Makefile": "app: a.o b.o\n\tcc -o $@ $^\nb.o: b.h\n",
    "a.c": "int main(void) {}\n",
    "b.c": '#include "b.h"\nconst char *b = B;\n',
    "b.h": '#define B "b"\n',
}


class Runs:
    """Records a command twice, each time in a fresh copy of a project."""

    def __init__(self, folder):
        self.folder = folder

    def record(self, name, files, command, where="project", flags=(), **options):
        shutil.rmtree(self.folder / where, ignore_errors=True)
        write(self.folder / where, {".keep": ""} | files)
        command = ["sh", "-c", command] if isinstance(command, str) else command
        flags = flags or ["--keep-content", self.folder / "kept"]
        tracewire(
            "json", *flags, "-o", self.folder / name, "--", *command,
            cwd=self.folder / where, **options,
        )  # fmt: skip
        return self

    def twice(self, files, command, **options):
        return self.record("1", files, command, **options).record("2", files, command, **options)

    def text(self, *args, status=1):
        done = tracewire("diff", "-i", "1", "-i", "2", *args, cwd=self.folder, status=status)
        return done.stdout.decode()

    def answer(self, *args, status=1):
        return json.loads(self.text("--format", "json", *args, status=status))

    def causes(self, *args):
        return [
            (entry["path"].rpartition("/")[2], entry["second"]["program"], entry["cause"])
            for entry in self.answer(*args)["unreproducible"]
        ]

    def explained(self):
        return self.causes("--content", "kept")


@pytest.fixture
def runs(tmp_path):
    return Runs(tmp_path)


def test_a_reproducible_build_gives_nothing_in_two_places_and_at_two_speeds(runs):
    runs.record("1", C_PROJECT, ["make"]).record("2", C_PROJECT, ["make"], where="other")
    answer = runs.answer(status=0)
    assert (answer["unreproducible"], answer["equal_outputs"], answer["complete"]) == ([], 3, True)
    answer = runs.record("2", C_PROJECT, ["make", "-j2"]).answer()
    assert (answer["unreproducible"], answer["different_outputs"]) == ([], [])


def test_an_edited_header_is_a_change_and_no_first_cause(runs, tmp_path):
    runs.record("1", C_PROJECT, ["make"])
    answer = runs.record("2", C_PROJECT | {"b.h": '#define B "c"\n'}, ["make"]).answer()
    [change] = answer["changes"]
    assert (change["kind"], change["path"]) == ("content", f"{tmp_path}/project/b.h")
    assert (answer["unreproducible"], len(answer["different_outputs"])) == ([], 2)
    assert "Content of b.h, read by #" in runs.text()


def test_other_flags_are_a_change_and_no_first_cause(runs):
    runs.record("1", C_PROJECT, ["make"]).record("2", C_PROJECT, ["make"], env={"CFLAGS": "-g"})
    assert runs.causes() == []


def test_the_step_is_named_for_its_temporary_file_and_what_followed_is_left_out(runs, tmp_path):
    files = C_PROJECT | {"b.h": "#define B __TIME__\n"}
    runs.record("1", files, "make", env={"SOURCE_DATE_EPOCH": "1"})
    runs.record("2", files, "make", env={"SOURCE_DATE_EPOCH": "2"})
    [entry] = runs.answer("--content", "kept")["unreproducible"]
    assert entry["path"] == f"{tmp_path}/project/b.o"
    assert (entry["first"]["name"], entry["writer"]["name"]) == ("cc b.c", "cc1 b.c")
    assert (entry["cause"], entry["variable"]) == ("environment", "SOURCE_DATE_EPOCH")
    assert [text.split()[-1] for text in entry["bytes"]] == ['"00:00:01"', '"00:00:02"']
    assert entry["reached"] == [f"{tmp_path}/project/{name}" for name in ("b.o", "app")]
    assert re.search(r"diffoscope kept/\w{64} kept/\w{64}\n", runs.text("--content", "kept"))


@pytest.mark.parametrize(
    "rest",
    [
        "cp stamp a; mv a b",
        "cat stamp | tr 1 2 | sed s/x/y/ > b",
        '/bin/echo "$(cat stamp)" > b',
        'X=$(cat stamp) sh -c "printenv X > b"',
        'read x < stamp; echo "$x" | sed s/x/y/ > b',
        '{ echo "$(cat stamp)"; cat /etc/passwd; } > b',
        "cp stamp b; echo more >> b; cat /etc/passwd >> b",
        "printf 'b:\\n\\t/bin/echo $(shell cat stamp) > b' > Makefile; make",
    ],
)
def test_a_difference_is_followed(runs, rest):
    [entry] = runs.twice({}, f"{NOW} > stamp; {rest}").answer()["unreproducible"]
    assert (entry["second"]["program"], entry["cause"]) == ("date", "time")
    assert entry["reached"][-1].endswith("/b")


def test_causes_that_do_not_depend_on_each_other_come_in_order(runs):
    runs.twice({}, f"{NOW} > a; cp a b; od -N8 -tx8 /dev/urandom > c; cat b c > d")
    assert runs.explained() == [("a", "date", "time"), ("c", "od", "random")]


def test_equal_files_under_random_names_are_no_cause(runs):
    script = (
        "for i in $(seq 9 | shuf); do echo $i > $(od -An -N4 -tx4 /dev/urandom | cut -c2-); done"
    )
    assert runs.twice({}, script).answer(status=0)["equal_outputs"] == 9


def test_a_difference_that_reaches_no_output_is_none(runs):
    runs.twice({}, f"{NOW} > a; wc -l < a > b; rm a; {NOW} > build.log").answer(status=0)


@pytest.mark.parametrize(
    "command, program, cause",
    [
        (f"{NOW} | tr x y > t; mv t out", "tr", "time"),
        ("echo built at $(date +%s%N) > out", "sh", "time"),
        ("echo id $$ > out", "sh", "pid"),
        ("head -c 16 /dev/urandom > out", "head", "random"),
        ("seq 100 | shuf > out", "shuf", "order"),
        ("echo $(mktemp -u) > out", "sh", "random"),
    ],
)
def test_the_bytes_give_the_cause(runs, command, program, cause):
    assert runs.twice({}, command).explained() == [("out", program, cause)]


def test_the_arguments_give_the_cause_without_the_bytes(runs):
    files = {"Makefile": f"a.o:\n\tcc -c a.c -DT='\"$(shell {NOW})\"'\n", "a.c": "char *t = T;"}
    assert runs.twice(files, ["make"]).causes() == [("a.o", "cc", "time")]


def test_the_path_of_the_build(runs):
    command = ["cc", "-g", "-c", "a.c"]
    runs.record("1", C_PROJECT, command).record("2", C_PROJECT, command, where="project2")
    assert runs.explained() == [("a.o", "cc", "path")]
    assert "-ffile-prefix-map" in runs.text("--content", "kept")


def test_a_variable_and_the_machine(runs, tmp_path):
    runs.record("1", {}, "echo $WHO > out", env={"WHO": "alice"})
    runs.record("2", {}, "echo $WHO > out", env={"WHO": "bob"})
    assert runs.explained() == [("out", "sh", "environment")]
    for name, host in ("1", "alice"), ("2", "bob"):
        text = (tmp_path / name).read_text()
        own = f'"hostname":"{socket.gethostname()}"'
        (tmp_path / name).write_text(text.replace(own, f'"hostname":"{host}"'))
    assert runs.explained() == [("out", "sh", "host")]


@pytest.mark.parametrize(
    "script", [f"echo password={TOKEN} $({NOW})", f"echo $API_TOKEN $({NOW})", "echo $API_TOKEN"]
)
def test_kept_bytes_are_shown_without_their_secrets(runs, script):
    files = {"make-it": f"#!/bin/sh\n{script} > out\n"}
    for name in "12":
        env = {"API_TOKEN": TOKEN + name} if "API" in script else {}
        runs.record(name, files, ["./make-it"], env=env)
    text = runs.text("--content", "kept")
    assert TOKEN not in text and "  + " in text
    assert TOKEN in runs.text("--content", "kept", "--show-secrets")


def test_what_was_not_compared_is_said(runs, tmp_path):
    runs.twice({}, f"{NOW} > out", flags=["--files"])
    assert runs.text(status=0).startswith("Contents were not compared")
    runs.twice({}, f"{NOW} > out", flags=["--hashes"])
    assert "1 first cause whose contents were not kept" in runs.answer("--content", ".")["caveats"]
    text = (tmp_path / "2").read_text()
    (tmp_path / "2").write_text(
        re.sub(r'"sha256":"\w+","size"', '"sha256":{"$error":"x"},"size"', text)
    )
    assert runs.answer(status=0)["caveats"] == ["1 file not compared, for want of a hash"]
    runs.text("--content", "absent", status=125)
