"""why: the failing step's own message, and no certainty about a wrong culprit."""

import subprocess
import sys

import pytest
from harness import ENV, needs_tool, tracewire
from reports import Run, live, names, write


def failure_of(folder, *command):
    [failure] = live(folder, "why", "--", *command, status=None)["failures"]
    return failure


@pytest.mark.slow
@needs_tool("cmake")
def test_cmake_is_blamed_and_not_its_probe(tmp_path):
    lists = """cmake_minimum_required(VERSION 3.20)
        project(p C)
        include(CheckIncludeFile)
        check_include_file(windows.h HAVE_WINDOWS)
        find_library(NOPE nope REQUIRED)"""
    write(tmp_path, {"CMakeLists.txt": lists})
    cause = failure_of(tmp_path, "cmake", "-B", "out")["cause"]
    assert (cause["program"], "Could not find NOPE" in cause["message"]) == ("cmake", True)


@pytest.mark.parametrize(
    "makefile", ["X := $(shell false)\nall: missing.h\n", "all: a missing.h\na: ; -false\n"]
)
def test_make_is_blamed_for_its_own_error(tmp_path, makefile):
    write(tmp_path, {"Makefile": makefile})
    cause = failure_of(tmp_path, "make")["cause"]
    assert (cause["program"], "missing.h" in cause["message"]) == ("make", True)


def test_a_shell_function_is_not_blamed_without_error_output_either(tmp_path):
    write(tmp_path, {"Makefile": "X := $(shell false)\nall: missing.h\n"})
    tracewire("json", "-o", "r", "--", "make", cwd=tmp_path, status=2)
    assert live(tmp_path, "why", "-i", "r")["failures"][0]["cause"]["program"] == "make"
    assert b"--stderr" in tracewire("why", "-i", "r", cwd=tmp_path).stdout


@pytest.mark.parametrize(
    "code, program, certain",
    [
        ("call('false'); exit('no such profile')", "python", False),
        ("check_call('false')", "false", True),
    ],
)
def test_a_script_s_own_words_decide(tmp_path, code, program, certain):
    failure = failure_of(tmp_path, sys.executable, "-c", f"from subprocess import *; {code}")
    assert (failure["cause"]["program"].startswith(program), failure["certain"]) == (True, certain)


def test_a_timeout_names_what_was_still_running():
    run = Run()
    timeout = run.start(0, "timeout 1 make")
    make = run.start(timeout, "make")
    run.step(make, "cc a.c")
    shell = run.start(make, "sh test.sh")
    sleep = run.start(shell, "sleep 100")
    for pid in (shell, make, sleep):
        run.exit(pid, signal=15)
    run.exit(timeout, 124)
    [failure] = run.answer("why")["failures"]
    assert names([failure["cause"], failure["running_when_stopped"]]) == ["sleep 100", "make"]
    assert "sleep 100 had been running for" in run.text("why")


def test_an_error_that_a_pipe_hid_is_listed_with_its_message(tmp_path):
    write(tmp_path, {"bad.c": "#error broken\n"})
    script = "cc -c bad.c 2>&1 | tee log; cc -o app bad.o"
    tracewire("json", "--stderr", "-o", "r", "--", "sh", "-c", script, cwd=tmp_path, status=1)
    answer = live(tmp_path, "why", "-i", "r")
    [failure], [hidden] = answer["failures"], answer["tolerated"]
    assert (failure["certain"], failure["may_follow_from"]["name"]) == (False, "cc1 bad.c")
    assert "#error broken" in hidden["message"]
    assert b"| bad.c:1:2: error: #error broken" in tracewire("why", "-i", "r", cwd=tmp_path).stdout


def test_a_failed_configure_shows_its_own_message_and_the_last_probe_s(tmp_path):
    script = "#!/bin/sh\ncc -c conftest.c 2> log || { echo 'error: no compiler' >&2; exit 1; }\n"
    write(tmp_path, {"configure": script, "conftest.c": "#include <nope.h>\n"})
    answer = live(tmp_path, "why", "--", "./configure", status=1)
    assert answer["failures"][0]["cause"]["message"] == "error: no compiler\n"
    assert "nope.h" in answer["tolerated"][0]["message"]


def test_a_message_cannot_steer_the_terminal(tmp_path):
    script = r"printf '\033[31mred\033[m \033]0;title\a\n' >&2; exit 1"
    tracewire("why", "-o", "out", "--", "sh", "-c", script, cwd=tmp_path, status=1)
    assert "  | red \\e]0;title\\x07\n" in (tmp_path / "out").read_text()


def test_the_command_to_repeat_has_its_redirections(tmp_path):
    write(tmp_path, {"a": "x\n"})
    repeat = failure_of(tmp_path, "sh", "-c", "sed 's/x/y/;q3' < a > b; exit $?")["repeat"]
    (tmp_path / "b").unlink()
    assert subprocess.run(["bash", "-c", repeat], env=ENV, input=b"").returncode == 3
    assert (tmp_path / "b").read_text() == "y\n"


@pytest.mark.parametrize("flags", [[], ["--files"]])
def test_the_command_to_repeat_names_a_file_that_is_gone(tmp_path, flags):
    script = "echo x > work; grep -q y work; s=$?; rm work; exit $s"
    [failure] = live(tmp_path, "why", *flags, "--", "sh", "-c", script, status=1)["failures"]
    assert failure["repeat_lacks"] == [str(tmp_path / "work")]
    assert failure["repeat"].endswith(f"# needs what is gone: {tmp_path}/work")
