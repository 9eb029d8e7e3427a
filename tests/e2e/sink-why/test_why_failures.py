"""why: the failing step's own message, and no certainty about a wrong culprit."""

import os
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


def test_an_error_that_make_may_have_ignored_is_no_certain_cause(tmp_path):
    write(tmp_path, {"Makefile": "all: a missing.h\na: ; -rm nosuch\n"})
    tracewire("json", "-o", "r", "--", "make", cwd=tmp_path, status=2)
    assert not live(tmp_path, "why", "-i", "r")["failures"][0]["certain"]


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


SAYS = '#!/bin/sh\necho "says: error: broken" >&2; exit 3\n'


@pytest.mark.parametrize(
    "name, script",
    [
        ("wrap", "./says; s=$?; (exit $s); exit 1"),
        ("wrap", "(./says) || { rm -f x; exit 1; }"),
        ("libtool", "./says; for i in 1 2 3 4 5 6; do rm -f x; done; exit 1"),
        ("ccache", "./says 2> log; cat log > /dev/null; echo 'failed' >&2; exit 1"),
    ],
)
def test_a_wrapper_passes_a_failure_on(tmp_path, name, script):
    write(tmp_path, {"says": SAYS, name: f"#!/bin/sh\n{script}\n"})
    failure = failure_of(tmp_path, f"./{name}")
    assert (failure["cause"]["program"], failure["certain"]) == ("says", True)


def test_a_loop_that_keeps_going_began_to_fail_with_its_first_failure(tmp_path):
    write(tmp_path, {"says": SAYS})
    script = "for part in lib app; do (./says $part) || bad=1; done; test -z $bad"
    answer = live(tmp_path, "why", "--", "sh", "-c", script, status=1)
    assert names([answer["failures"][0]["cause"], *answer["also_failed"]]) == [
        "says lib",
        "says app",
    ]


@pytest.mark.parametrize(
    "script, message",
    [
        ("echo '[ERROR] no module'; echo 'WARNING: old' >&2", "[ERROR] no module\n"),
        ("echo progress; echo 'cannot go on' >&2", "cannot go on\n"),
        ("echo '3 is not 4'", "3 is not 4\n"),
        ("nosuch 2> /dev/null; echo 'gave up' >&2", "gave up\n"),
        ("echo 'refused password=Zq8vK2mXw9Lp at step 7' >&2", "at step 7"),
    ],
)
def test_the_message_is_the_one_that_the_user_saw(tmp_path, script, message):
    write(tmp_path, {"tool": f"#!/bin/sh\n{script}\nexit 1\n"})
    tracewire("why", "-o", "out", "--", "./tool", cwd=tmp_path, status=1)
    [line] = [line for line in (tmp_path / "out").open() if line.startswith("  | ")]
    assert (message in line, "Zq8v" in line) == (True, False)


def test_data_on_standard_output_is_no_message(tmp_path):
    write(tmp_path, {"Makefile": "out: ; sed q3 Makefile > out"})
    assert failure_of(tmp_path, "make", "-s")["cause"]["message_from"]["program"] == "make"


def test_little_is_said_of_a_run_that_succeeded(tmp_path):
    write(tmp_path, {"says": SAYS})
    script = "if (exit 1); then :; fi; ./says 2> /dev/null; ls nosuch; true"
    tracewire("why", "-o", "out", "--", "sh", "-c", script, cwd=tmp_path)
    assert (tmp_path / "out").read_text().splitlines() == [
        "The command succeeded.",
        "Left out: 2 failures that did not stop the run; --top 0 lists all.",
    ]


@pytest.mark.parametrize(
    "recipe, flags, race",
    [
        ("cat made", ["-k"], ("made", "touch")),
        ("cat made", [], ("made", None)),
        ("echo > objs/a", ["-k"], ("objs", "mkdir")),
        ("./made", [], ("made", None)),
        ("$(MAKE) -C sub", ["-k"], ("made", "touch")),
        ("cat nosuch", ["-k"], None),
        ("cat made 2> /dev/null; ls nosuch", ["-k"], None),
    ],
)
def test_a_missing_file_that_another_job_makes_is_a_race(tmp_path, recipe, flags, race):
    makefile = f"all: first made objs\nfirst: ; {recipe}\nmade: ; touch made\nobjs: ; mkdir objs\n"
    write(tmp_path, {"Makefile": makefile, "sub/Makefile": "all: ../made"})
    found = failure_of(tmp_path, "make", *flags).get("race")
    maker = found and found["made_by"] and found["made_by"]["program"]
    assert (found and (os.path.basename(found["path"]), maker)) == race


def test_markdown_keeps_a_message_in_a_block(tmp_path):
    script = "echo '``` @someone' >&2; exit 1"
    tracewire(
        "why", "--format", "markdown", "-o", "out", "--", "sh", "-c", script, cwd=tmp_path, status=1
    )
    assert "text\n``` @someone\n````" in (tmp_path / "out").read_text()


def test_a_makefile_that_is_a_program_and_calls_the_shell(tmp_path):
    rules = "#!/usr/bin/make -f\nX := $(shell cat absent)\nall: ; @grep a /dev/null\n"
    write(tmp_path, {"rules": rules})
    failure = failure_of(tmp_path, "./rules")
    assert (failure["cause"]["program"], failure["certain"]) == ("grep", True)
