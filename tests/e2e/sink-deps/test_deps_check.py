"""deps --check: what the build file fails to say."""

import json
import os
import subprocess

import pytest
from harness import ENV, needs_tool, tracewire
from reports import Run, live, write

SOURCES = {"a.in": "a\n", "b.in": "b\n", "extra.txt": "x\n", "my file": "x\n"}
NINJA_RULE = "rule run\n  command = $c\n"


def check(folder, *command, **options):
    """The problems of a live run, each as its kind, its file and the line to add."""
    done = tracewire(
        "deps",
        "--check",
        "--format",
        "json",
        "-o",
        "../answer.json",
        "--",
        *command,
        cwd=folder,
        status=None,
        **options,
    )
    answer = json.loads((folder.parent / "answer.json").read_bytes())
    assert done.returncode == {"pass": 0, "fail": 1, "unknown": 125}[answer["verdict"]] or (
        b"***" in done.stderr or b"FAILED" in done.stdout
    )
    assert (answer["verdict"] == "fail") == bool(answer["problems"])
    found = [
        (p["kind"], os.path.relpath(p["file"], folder), p.get("add")) for p in answer["problems"]
    ]
    return found, [entry["reason"] for entry in answer["unchecked"]]


@pytest.fixture
def project(tmp_path):
    write(tmp_path / "project", SOURCES)
    return tmp_path / "project"


@pytest.mark.parametrize(
    "makefile, expected",
    [
        ("a: a.in ; cat a.in /etc/passwd > a", []),
        ("a: a.in ; cat a.in extra.txt > a", [("missing", "extra.txt", "a: extra.txt")]),
        ("a: a.in ; cat a.in 'my file' > a", [("missing", "my file", "a: my\\ file")]),
        ("a: a.in ; cat a.in - < extra.txt > a", [("missing", "extra.txt", "a: extra.txt")]),
        ("a: a.in\n\tcat $< extra.txt > t\n\tmv t a", [("missing", "extra.txt", "a: extra.txt")]),
        ("a: my\\ file ; cat 'my file' > a", []),
        ("a: b ; cat b b.in > a\nb: b.in ; cp b.in b", []),
        ("a: FORCE ; cat a.in > a\nFORCE:", []),
        ("test: ; cat a.in", []),
        ("all: b a\na: ; cp b a\nb: b.in ; cp b.in b", [("race", "b", "a: b")]),
        ("all: a b\na: ; cat b > a\nb: b.in ; cp b.in b", [("race", "b", "a: b")]),
        ("a: | b ; cp b a\nb: b.in ; cp b.in b", [("missing", "b", "a: b")]),
        ("all: a b\na: ; cat b > a || true\nb: b.in ; cp b.in b", [("race", "b", "a: b")]),
        ("all: b a\na: ; cp side a\nb: b.in ; cp b.in b; cp b side", [("race", "side", "a: b")]),
        ("a: b ; cp side a\nb: b.in ; cp b.in b; cp b side", []),
        ("all: gen a\na: side ; cp side a\ngen: ; cp b.in side", [("race", "side", "a: | gen")]),
        (".NOTPARALLEL:\nall: b c\nc: ; cat b\nb: b.in ; cp b.in b", []),
        ("a: a.mid ; cp $< $@\n%.mid: %.in ; cp $< $@\n.INTERMEDIATE: a.mid", []),
    ],
)
def test_make(project, makefile, expected):
    write(project, {"Makefile": makefile + "\n"})
    assert check(project, "make", "-s") == (expected, [])


@pytest.mark.parametrize(
    "more, expected",
    [
        ("", [("race", "gen.h", "m.o: gen.h"), ("missing", "own.h", "m.o: own.h")]),
        ("-include m.d", [("race", "gen.h", "m.o: | gen.h")]),
        ("-include m.d\nm.o: | gen.h", []),
    ],
)
def test_a_depfile_rebuilds_but_does_not_order(project, more, expected):
    makefile = f"CFLAGS = -MMD\nall: gen.h m.o\ngen.h: ; touch gen.h\n{more}\n"
    write(
        project, {"Makefile": makefile, "m.c": '#include "gen.h"\n#include "own.h"\n', "own.h": ""}
    )
    assert check(project, "make", "-s") == (expected, [])


@pytest.mark.parametrize(
    "order, expected", [("app: lib", []), ("", [("race", "lib/l", "app: lib")])]
)
def test_recursive_make(project, order, expected):
    top = f".PHONY: lib app\nall: lib app\nlib app: ; $(MAKE) -C $@\n{order}\n"
    below = {"lib/Makefile": "l: ../a.in ; cp $< $@\n", "app/Makefile": "x: ../lib/l ; cp $< $@\n"}
    write(project, {"Makefile": top} | below)
    assert check(project, "make", "-s") == (expected, [])


def test_one_output_of_another_makes_job_stands_for_the_rest(project):
    top = "all: ; $(MAKE) -C lib && $(MAKE) -C app\n"
    lib = "l.la: ../a.in ; cp $< l.so; touch $@\n"
    app = "all: x y\nx: ../lib/l.la ; cp ../lib/l.so $@\ny: ; cp ../lib/l.so $@\n"
    write(project, {"Makefile": top, "lib/Makefile": lib, "app/Makefile": app})
    problems, _ = check(project, "make", "-s")
    assert [problem[-1] for problem in problems] == ["y: ../lib/l.so"]


@pytest.mark.parametrize(
    "statements, expected",
    [
        ("build a: run a.in | extra.txt\n  c = cat a.in extra.txt > a", []),
        (
            "build a: run a.in\n  c = cat a.in extra.txt > a",
            [("missing", "extra.txt", "build a: ... | extra.txt")],
        ),
        ("build a: run\n  c = cp a.in a; echo a: a.in > a.d\n  depfile = a.d", []),
        ("build a: run\n  c = cp a.in a; echo a: a.in > a.d\n  depfile = a.d\n  deps = gcc", []),
        (
            "build a: run\n  c = cp a.in a; echo a: a.in > a.d",
            [("missing", "a.in", "build a: ... | a.in")],
        ),
        (
            "build b: run\n  c = touch b\nbuild a: run || b\n  c = cp b a",
            [("missing", "b", "build a: ... | b")],
        ),
        (
            "build b: run\n  c = touch b\nbuild a: run\n  c = cat b > a; true",
            [("race", "b", "build a: ... | b")],
        ),
        ("build b c: run\n  c = touch b c\nbuild p: phony c\nbuild a: run p\n  c = cp b a", []),
    ],
)
def test_ninja(project, statements, expected):
    write(project, {"build.ninja": NINJA_RULE + statements + "\n"})
    assert check(project, "ninja", "-j1") == (expected, [])


def test_asking_changes_nothing(project):
    makefile = """X := $(shell echo x >> log; touch a.in; chmod +x b.in; rm extra.txt; mkdir d)
a: ; +echo ran >> log; cat a.in > a
-include made.mk
made.mk: FORCE ; test -f $@ || touch $@
FORCE:
"""
    write(project, {"Makefile": makefile})
    tracewire("json", "--files", "-o", "../r", "--", "make", "-s", cwd=project)
    write(project, SOURCES)
    (project / "d").rmdir()

    def snapshot():
        return {path: (path.stat().st_ctime_ns, path.stat().st_size) for path in project.iterdir()}

    before = snapshot()
    tracewire("deps", "--check", "-i", "../r", cwd=project)
    assert snapshot() == before


def test_a_makefile_that_cannot_be_asked_is_said(project):
    write(project, {"Makefile": "$(file >note,x)\na: ; cp a.in a\n"})
    assert check(project, "make", "-s") == ([], ["no-graph"])
    answer = json.loads((project.parent / "answer.json").read_bytes())
    assert (answer["verdict"], "gave no graph: Makefile:1" in answer["caveats"][0]) == (
        "unknown",
        True,
    )


def test_another_tool_is_checked_for_overlaps(project):
    os.mkfifo(project / "turn")
    writer = "echo x > made; echo > turn; read x < turn"
    script = f"sh -c '{writer}' & read x < turn; cat made; echo > turn; wait"
    assert check(project, "sh", "-c", script) == ([("race", "made", None)], ["other-tool"])


@pytest.mark.slow
@needs_tool("cmake")
@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_a_cmake_build_in_a_folder_of_its_own(project, generator):
    lists = """cmake_minimum_required(VERSION 3.20)
        project(p C)
        add_custom_command(OUTPUT gen.c DEPENDS a.in
          COMMAND cat ${CMAKE_SOURCE_DIR}/a.in ${CMAKE_SOURCE_DIR}/b.in > gen.c)
        add_library(util SHARED gen.c)
        set_target_properties(util PROPERTIES VERSION 1.2 SOVERSION 1)
        add_executable(app main.c)
        target_link_libraries(app util)"""
    main = '#include "own.h"\nint main(void) { return 0; }\n'
    write(
        project,
        {"CMakeLists.txt": lists, "main.c": main, "own.h": "", "a.in": "int", "b.in": " x;"},
    )
    out = project.parent / "out"
    subprocess.run(["cmake", "-G", generator, "-S", project, "-B", out], env=ENV, check=True)
    problems, caveats = check(out, "cmake", "--build", ".")
    assert ([problem[:2] for problem in problems], caveats) == (
        [("missing", "../project/b.in")],
        [],
    )


@pytest.mark.parametrize(
    "args", [["deps"], ["deps", "--check"], ["why", "--file", "a"], ["why", "--rebuilt", "a"]]
)
def test_a_recording_without_file_events_names_the_flag(tmp_path, args):
    run = Run()
    run.step(0, "make")
    assert b"--files" in tracewire(*args, "-i", run.save(tmp_path / "r"), status=125).stderr


def test_the_flow_in_each_format(project):
    makefile = "app: a b ; cat a b > app\n%: %.in\n\tcat $< extra.txt > $@.t\n\tmv $@.t $@\n"
    write(project, {"Makefile": makefile})
    tracewire("json", "--files", "-o", "../r", "--", "make", "-s", cwd=project)
    answer = live(project, "deps", "-i", "../r")
    names = {step["id"]: step["name"] for step in answer["steps"]}
    edges = [
        (names[e["from"]][:2], names[e["to"]][:2], os.path.basename(e["files"][0]))
        for e in answer["edges"]
    ]
    assert [edge[2] for edge in edges] == ["a.t", "b.t", "a", "b"]
    assert edges[0][1] == edges[2][0] == "mv"

    rules = tracewire("deps", "--format", "make", "-i", "../r", cwd=project).stdout.decode()
    assert "a: a.in \\\n  extra.txt\n" in rules
    write(project, {"Makefile": makefile + "include rules.mk\n", "rules.mk": rules})
    assert check(project, "make", "-sB") == ([], [])


def test_a_drawing_of_hundreds_of_steps_has_few_boxes(tmp_path):
    run = Run()
    make = run.start(0, "make")

    def step(command, reads, output):
        pid = run.start(make, command)
        for path in reads:
            run.file(pid, "read", path)
        run.file(pid, "write", output)
        run.exit(pid)

    step("gen", [], 'a"\\\n.h')
    for i in range(300):
        step(f"cc {i}.c", ['a"\\\n.h'], f"{i}.o")
    step("ld", ['a"\\\n.h', *(f"{i}.o" for i in range(300))], "app")
    lines = run.text("deps", "--format", "dot").splitlines()
    boxes = [line.split("label=")[1] for line in lines if "label=" in line]
    assert boxes[:2] == [
        r'"gen\na\"\\\\n.h"];',
        r'"cc, 300 times\n0.o\n1.o\n2.o\n...", shape=box3d];',
    ]
    assert (len(boxes), sum("->" in line for line in lines)) == (3, 2)
    assert run.text("deps", "--format", "dot", "--top", "0").count("->") == 601
