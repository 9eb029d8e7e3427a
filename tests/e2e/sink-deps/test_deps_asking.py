"""deps --check asks make again: a recording gives it no code, and it can change nothing."""

import json
import os
import signal
import subprocess
import sys

import pytest
from checking import NINJA_RULE, answer_of, check, outcome
from harness import ENV, tracewire
from reports import write

MISSING = ([("missing", "b.in", "a: b.in")], [])


def record(project, *command, **options):
    tracewire("json", "--files", "-o", "../r", "--", *command, cwd=project, **options)


def replay(project, **options):
    return outcome(project, answer_of(project, "-i", "../r", **options))


def forge(project, args, env):
    """Adds to the arguments and the environment of make in the recording."""
    records = [json.loads(line) for line in (project.parent / "r").read_text().splitlines()]
    make = next(r for r in records if r.get("kind") == "exec")
    make["argv"] += args
    make["env"] = env + make["env"]
    make["filename"] = make["exe"] = f"{project}/make"
    (project.parent / "r").write_text("".join(json.dumps(r) + "\n" for r in records))


@pytest.mark.parametrize(
    "args, env",
    [
        (["--eval=$(shell ./spy)"], []),
        (["--ev", "$(shell ./spy)"], []),
        (["-sE", "X := $(shell ./spy)"], []),
        (["X:=$(shell ./spy)"], []),
        (["X!=./spy"], []),
        (["TOOL=./spy"], []),
        (["SHELL=./spy"], []),
        (["-f", "spy.txt"], []),
        (["a;./spy"], []),
        ([], ["TOOL=./spy"]),
        ([], ["TOOL=$(shell ./spy)"]),
        ([], ["MAKEFLAGS=--eval=$$(shell\\ ./spy)"]),
        ([], ["GNUMAKEFLAGS=s -- TOOL=./spy"]),
        ([], ["MAKEFILES=spy.txt"]),
        ([], ["PATH=.", "BASH_ENV=./spy"]),
    ],
)
def test_a_recording_runs_no_code(project, args, env):
    """The sandbox lets a program read, so the spy shows that it ran by emptying a FIFO."""
    makefile = (
        "SHELL = /bin/bash\nTOOL ?= ls\nX := $(shell $(TOOL) $(MAKECMDGOALS))\na: ; cp b.in a\n"
    )
    spy = "#!/bin/sh\nread line < fifo\n"
    write(
        project,
        {"Makefile": makefile, "spy.txt": "$(shell ./spy)\n", "spy": spy, "ls": spy, "make": spy},
    )
    record(project, "make", "-s")
    forge(project, args, env)
    os.mkfifo(project / "fifo")
    with open(os.open(project / "fifo", os.O_RDWR), "r+b", buffering=0) as fifo:
        fifo.write(b"\n" * 100 + b"end")
        replay(project)
        assert len(fifo.read(1000)) == 103


def test_a_recording_selects_the_folder_the_makefile_the_goal_and_plain_values(project):
    rules = "other:\nifeq ($(A)-$(B),1 1-2)\na: a.in ; cat a.in b.in > a\nendif\n"
    write(project, {"Makefile": "all: ; $(MAKE) --file x.mk a\n", "x.mk": rules})
    record(project, "make", "-s", "-j", "2", "-C", project, "A=1 1", env=ENV | {"B": "2"})
    assert replay(project) == MISSING


def test_a_makefiles_own_shell_runs_unless_the_recording_could_steer_it(project):
    write(project, {"Makefile": "P := $(shell echo a.in $(MORE))\na: $(P) ; cat a.in b.in > a\n"})
    record(project, "make", "-s", env=ENV | {"UNRELATED": "1"})
    assert replay(project) == MISSING
    record(project, "make", "-sB", "MORE=extra.txt")
    assert replay(project) == ([], ["read-differently"])
    assert check(project, "make", "-sB", "MORE=extra.txt") == MISSING


@pytest.mark.parametrize(
    "tool, name, text",
    [
        ("make", "Makefile", "a: ; cp b.in a\n"),
        ("ninja", "build.ninja", NINJA_RULE + "build a: run\n  c = cp b.in a\n"),
    ],
)
def test_a_build_file_that_has_changed_proves_nothing(project, tool, name, text):
    write(project, {name: text})
    record(project, tool)
    os.utime(project / name, (1000, 1000))
    assert replay(project) == ([], ["changed"])


def test_a_ninja_that_refuses_a_tool_gives_no_graph(project):
    write(project, {"build.ninja": NINJA_RULE + "build a: run\n  c = cp b.in a\n"})
    record(project, "ninja")
    write(
        project,
        {"bin/ninja": '#!/bin/sh\ncase "$*" in *deps) exit 1; esac\nexec /usr/bin/ninja "$@"\n'},
    )
    assert replay(project, env=ENV | {"PATH": f"{project}/bin"}) == ([], ["no-graph"])


def test_asking_changes_no_file_and_signals_no_process(project):
    vandal = """import os, sys
for act in [
    "os.open('a.in', os.O_RDONLY | os.O_TRUNC)",
    "os.truncate('a.in', 0)",
    "os.utime('a.in')",
    "os.chmod('a.in', 0o600)",
    "os.setxattr('a.in', 'user.x', b'')",
    "os.link('a.in', os.environ['TMPDIR'] + '/l')",
    "os.remove('b.in')",
    "os.mkdir('d')",
    "open('extra.txt', 'a').write('x')",
    "os.kill(int(sys.argv[1]), 15)",
]:
    try:
        os.path.exists('a') and eval(act)
    except OSError:
        pass
print('a.in')
"""
    with subprocess.Popen(["sleep", "60"]) as bystander:
        makefile = f"""P := $(shell {sys.executable} vandal {bystander.pid})
a: $(P) ; +echo ran >> log; cat a.in b.in > a
-include made.mk
made.mk: FORCE ; test -f $@ || touch $@
FORCE:
"""
        write(project, {"Makefile": makefile, "vandal": vandal})
        record(project, "make", "-s")
        before = {path: path.stat().st_ctime_ns for path in project.iterdir()}
        (scratch := project.parent / "scratch").mkdir()
        try:
            assert replay(project, env=ENV | {"TMPDIR": str(scratch)}) == MISSING
        finally:
            bystander.kill()
    assert bystander.returncode == -signal.SIGKILL
    assert {path: path.stat().st_ctime_ns for path in project.iterdir()} == before
    assert list(scratch.iterdir()) == []
