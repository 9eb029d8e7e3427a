"""deps --check: what the build file fails to say."""

import os
import subprocess

import pytest
from checking import NINJA_RULE, answer_of, check
from harness import ENV, needs_tool, tracewire
from reports import Run, write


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
        (".NOTPARALLEL: all\nall: b c\nc: ; cat b > d\nb: b.in ; cp b.in b", []),
        ("a:: ; cat a.in > a", []),
        (".SECONDEXPANSION:\na: $$@.in ; cp $< $@", []),
        ("P := $(shell t=`mktemp` && rm $$t && echo b.in)\na: $(P) ; cp b.in a", []),
        ("P := $(shell ls a.*n)\na: $(P) ; cat $^ b.in > a", [("missing", "b.in", "a: b.in")]),
        ("a: a.in\n\tgrep -q x extra.txt\n\tcp $< $@", [("missing", "extra.txt", "a: extra.txt")]),
        # A folder that another job makes.
        ("all: d d/a\nd: ; mkdir d\nd/a: a.in ; cp $< $@", [("race", "d", "d/a: | d")]),
        ("all: d/a d\nd: ; mkdir d\nd/a: a.in ; cat $< > $@", [("race", "d", "d/a: | d")]),
        ("all: dirs d/a\ndirs: ; mkdir d\nd/a: a.in ; cat $< > $@", [("race", "d", "d/a: | dirs")]),
        (
            "all: d/b d/a\nd/b: ; mkdir d; touch $@\nd/a: a.in ; cp $< $@",
            [("race", "d", "d/a: | d/b")],
        ),
        ("d/a: a.in | d ; cp $< $@\nd: ; mkdir d", []),
        ("all: d/a d/b\nd/%: %.in\n\tmkdir -p d\n\tcp $< $@", []),
        ("all: d/a d/b\nd/%: %.in\n\ttest -d d || mkdir d\n\tcp $< $@", []),
        ("all: d/a d/b\nd/%: %.in ; install -D $< $@", []),
        # One file that two jobs write.
        ("all: a b\n%: %.in ; cp $< t; mv t $@", [("race", "t", "b: | a")]),
        ("all: a b\n%: %.in ; cp $< $@; echo $@ >> list", [("race", "list", "b: | a")]),
        ("all: a b\nb: | a\n%: %.in ; cp $< t; mv t $@", []),
        ("all: a b\n%: %.in ; cp $< $@; echo $@ >> build.log", []),
        ("all: a b\n%: %.in ; cp $< $@; flock . sh -c 'echo $@ >> list'", []),
        # A rule that runs twice, as a serial build does not show.
        ("all: a b\na b: a.in ; cp a.in a; cp a.in b", [("race", "a", "a b &: ...")]),
        ("all: a b\na b &: a.in ; cp a.in a; cp a.in b", []),
        ("all: a.x a.y\n%.x %.y: %.in ; cp $< a.x; cp $< a.y", []),
        ("all: a b\na b: a.in ; cp a.in $@", []),
        ("all: a b\nb: a\na b: a.in ; sh -c 'cp a.in a; cp a.in b; touch a.in'", []),
        ("all: a b\nb: c\nc: a ; touch c\na b: a.in ; tee a b < a.in", []),
        ("all: a b\na b: ; $(MAKE) c\nc: ; touch a b", [("race", "a", "a b &: ...")]),
        ("all: a b\na b:\n\ttouch a\n\ttouch b", [("race", "a", "a b &: ...")]),
        # A job that fails before the rule has run.
        ("all: a b\na: ; cp b a\nb: b.in ; cp b.in b", [("race", "b", "a: b")]),
        ("all: a gen\na: ; ./gen > a\ngen: ; cp /bin/true gen", [("race", "gen", "a: gen")]),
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
        ("build s | b: run a.in\n  c = cp a.in b\nbuild a: run s\n  c = cp b a", []),
        (
            "build a: run\n  c = cat b && touch a\nbuild b: run\n  c = touch b",
            [("race", "b", "build a: ... | b")],
        ),
        (
            "build a: run a.in\n  c = cat b && touch a\nbuild b: run\n  c = touch b",
            [("race", "b", "build a: ... | b")],
        ),
        (
            "build a: run\n  c = echo > t; mv t a\nbuild b: run\n  c = echo >t; mv t b",
            [("race", "t", "build b: ... || a")],
        ),
        ("build b c: run\n  c = touch b c\nbuild p: phony c\nbuild a: run p\n  c = cp b a", []),
    ],
)
def test_ninja(project, statements, expected):
    write(project, {"build.ninja": NINJA_RULE + statements + "\n"})
    assert check(project, "ninja", "-j1") == (expected, [])


@pytest.mark.parametrize(
    "makefile, reason",
    [
        ("a: FORCE ; $(if $(filter-out FORCE,a),cp a.in a)\nFORCE:", "forced"),
        ("all: g.h a\ng.h: ; touch g.h\na: $(wildcard *.h) ; cp g.h a", "wildcard"),
        ("P := $(shell echo > p && rm p && echo b.in)\na: $(P) ; cp b.in a", "read-differently"),
        ("P := $(shell test -e a || echo b.in; echo > p)\na: $(P) ; cp $^ a", "read-differently"),
        (".SECONDEXPANSION:\na: $$(shell ls b.*) ; cp b.in a", "read-differently"),
        ("$(file >note,x)\na: ; cp a.in a", "no-graph"),
    ],
)
def test_a_job_whose_graph_may_differ_is_unchecked(project, makefile, reason):
    write(project, {"Makefile": makefile + "\n"})
    assert check(project, "make", "-s") == ([], [reason])


def test_two_sub_makes_write_one_file_and_one_is_asked_under_output_sync(project):
    top = ".PHONY: x y\nall: x y\nx y: ; $(MAKE) -f $@.mk\n"
    below = {f"{name}.mk": f"{name}.o: ; cat a.in >> lib; touch $@\n" for name in "xy"}
    write(project, {"Makefile": top} | below)
    problems, unchecked = check(project, "make", "-s", "-j2", "-O")
    assert ([problem[:2] for problem in problems], unchecked) == (
        [("race", "lib"), ("missing", "a.in"), ("missing", "a.in")],
        [],
    )


def test_a_shell_function_is_no_job(project):
    """Linux reads its release in that way, for each recipe, while a job writes it."""
    os.mkfifo(project / "turn")
    rules = "all: b a\nb: ; read x < turn; touch b\na: ; touch a $(shell cat b; echo > turn)\n"
    write(project, {"Makefile": rules})
    assert check(project, "make", "-s", "-j2")[0] == []


def test_nothing_checked_is_unknown(project):
    write(project, {"Makefile": "a.in: ; touch $@\n"})
    done = tracewire("deps", "--check", "--", "make", "-s", cwd=project, status=125)
    assert done.stderr == b"Unknown: nothing found, with 0 jobs checked and 0 unchecked.\n"


def test_a_failed_build_does_not_pass(project):
    write(project, {"Makefile": "b: a ; false\na: a.in ; cp a.in a\n"})
    answer = answer_of(project, "--", "make", "-s")
    assert (answer["verdict"], answer["checked"], answer["complete"]) == ("unknown", 2, False)


def test_a_hidden_secret_leaves_the_jobs_checked(project):
    write(project, {"Makefile": "all: ; $(MAKE) a\na: ; cp b.in a; : $(API_TOKEN)\n"})
    found = check(project, "make", "-s", "API_TOKEN=made0up1value2for3tests")
    assert found == ([("missing", "b.in", "a: b.in")], [])


def test_one_cause_is_one_paragraph_and_a_baseline_accepts_it_in_another_checkout(project):
    makefile = "all: o1 o2 o3 o4 o5\no%: a.in ; cat $< extra.txt > $@\n"
    write(project, {"Makefile": makefile})
    done = tracewire("deps", "--check", "--", "make", "-s", cwd=project, status=1)
    assert done.stderr.decode().splitlines() == [
        "Failed: 5 missing inputs, with 5 jobs checked and 0 unchecked.",
        "",
        "missing  o1, o2, o3 and 2 more read extra.txt, and are not rebuilt when that changes",
        "         add:  o1: extra.txt  (and 4 more like it)",
    ]
    check(project, "make", "-sB")
    baseline = (project.parent / "answer.json").rename(project.parent / "baseline.json")
    moved = project.rename(project.parent / "moved")
    assert answer_of(moved, "--baseline", baseline, "--", "make", "-sB")["verdict"] == "pass"
    write(moved, {"Makefile": makefile + "all: new\nnew: ; cp b.in $@\n"})
    answer = answer_of(moved, "--baseline", baseline, "--", "make", "-sB")
    assert answer["verdict"] == "fail"
    assert [p["target"] for p in answer["problems"] if not p.get("known")] == ["new"]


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
        add_library(core STATIC core.c)
        add_executable(app main.c)
        target_link_libraries(app util core)"""
    main = '#include "own.h"\nint main(void) { return 0; }\n'
    write(
        project,
        {
            "CMakeLists.txt": lists,
            "main.c": main,
            "core.c": "int c;",
            "own.h": "",
            "a.in": "int",
            "b.in": " x;",
        },
    )
    out = project.parent / "out"
    subprocess.run(["cmake", "-G", generator, "-S", project, "-B", out], env=ENV, check=True)
    tracewire("json", "--files", "-o", "../r", "--", "cmake", "--build", ".", cwd=out)
    # The next run rewrites the makefiles that hold the depfiles.
    subprocess.run(["cmake", "--build", out], env=ENV, check=True)
    answer = answer_of(out, "-i", "../r")
    [problem] = answer["problems"]
    assert (problem["kind"], problem["file"], answer["unchecked"]) == (
        "missing",
        f"{project}/b.in",
        [],
    )
    assert "CMakeLists.txt" in problem["advice"]


@pytest.mark.parametrize(
    "args", [["deps"], ["deps", "--check"], ["why", "--file", "a"], ["why", "--rebuilt", "a"]]
)
def test_a_recording_without_file_events_names_the_flag(tmp_path, args):
    run = Run()
    run.step(0, "make")
    assert b"--files" in tracewire(*args, "-i", run.save(tmp_path / "r"), status=125).stderr
