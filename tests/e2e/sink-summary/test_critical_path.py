"""summary: the critical path, the time by phase, and the names of steps."""

import pytest
from reports import MS, Run, live, names, write


def job(run, tool, command, start, end, reads=(), writes=()):
    pid = run.start(tool, command, at=start)
    for op, paths in (("read", reads), ("write", writes)):
        for path in paths:
            run.file(pid, op, path)
    run.exit(pid, at=end)


def serial_build(tool):
    run = Run()
    pid = run.start(0, tool, at=0)
    job(run, pid, "gen", 0, 3000, writes=["gen.h"])
    job(run, pid, "cc a.c", 3000, 3100, ["gen.h"], ["a.o"])
    job(run, pid, "cc b.c", 3100, 5100, writes=["b.o"])
    job(run, pid, "ld app", 5100, 5200, ["a.o", "b.o"], ["app"])
    run.exit(pid, at=5200)
    return run


def test_the_path_follows_producers_and_gives_the_gain_from_more_cores():
    answer = serial_build("make").answer("summary")
    assert names(answer["critical_path"]) == ["gen", "cc a.c", "ld app"]
    assert (answer["critical_path_ns"], answer["best_speedup"]) == (3200 * MS, 5200 / 3200)
    assert "up to 1.6 times as fast" in serial_build("make").text("summary")


def test_a_script_runs_its_commands_in_turn_whatever_they_read():
    answer = serial_build("sh build.sh").answer("summary")
    assert (len(answer["critical_path"]), answer["best_speedup"]) == (4, 1)


def test_a_line_that_writes_nothing_goes_with_the_next_and_a_sub_make_is_opened():
    run = Run()
    make = run.start(0, "make", at=0)
    job(run, make, "gen", 0, 100, writes=["gen.h"])
    job(run, make, "sleep 1", 100, 1100)
    job(run, make, "cp gen.h", 1100, 1110, ["gen.h"], ["copy.h"])
    below = run.start(make, "make sub", at=1110)
    job(run, below, "cc a.c", 1110, 1300, ["copy.h"], ["a.o"])
    job(run, below, "cc b.c", 1300, 1600, [], ["b.o"])
    run.exit(below, at=1600)
    run.exit(make, at=1600)
    assert names(run.answer("summary")["critical_path"]) == ["gen", "sleep 1", "cp gen.h", "cc b.c"]


def test_a_line_that_inspects_an_output_does_not_chain_the_jobs():
    run = Run()
    make = run.start(0, "make", at=0)
    for i, name in enumerate("ab"):
        job(
            run,
            make,
            f"cc {name}.c",
            200 * i,
            200 * i + 190 + i,
            [],
            [f"{name}.o", f".{name}.o.cmd"],
        )
        job(run, make, "check", 200 * i + 190 + i, 200 * i + 200, [f"{name}.o"])
    job(run, make, "ar lib", 400, 450, ["a.o", "b.o"], ["lib.a"])
    run.exit(make, at=450)
    path = run.answer("summary")["critical_path"]
    assert [step["output"] for step in path] == ["/work/b.o", "/work/lib.a"]


def test_a_short_last_line_of_a_recipe_comes_before_what_needs_its_target(tmp_path):
    rules = "lib: a b\n\tcat a b > $@\na b:\n\tsleep 0.1; echo > $@\n\tcat $@; sleep 0.008\n"
    write(tmp_path, {"Makefile": rules})
    path = live(tmp_path, "summary", "--", "make", "-s")["critical_path"]
    outputs = [step["output"].rpartition("/")[2] for step in path if step.get("output")]
    assert outputs in (["a", "lib"], ["b", "lib"])


@pytest.mark.parametrize("end", [999, 1001])
def test_the_reader_of_a_builds_output_does_not_hold_the_path_up(end):
    run = Run()
    shell = run.start(0, "sh all.sh", at=0)
    make, tee = run.start(shell, "make", at=0), run.start(shell, "tee log", at=0)
    job(run, make, "cc a.c", 0, 400, writes=["a.o"])
    job(run, make, "cc b.c", 400, 998, writes=["b.o"])
    for at, pid in sorted([(1000, make), (end, tee), (1002, shell)]):
        run.exit(pid, at=at)
    assert names(run.answer("summary")["critical_path"]) == ["cc b.c"]


def test_a_file_that_the_build_tool_rewrites_keeps_its_producer():
    run = Run()
    go = run.start(0, "go build", at=0)
    job(run, go, "compile a", 0, 100, writes=["a.a"])
    run.file(go, "write", "a.a")
    job(run, go, "link b", 100, 200, ["a.a"], ["b"])
    run.exit(go, at=200)
    assert names(run.answer("summary")["critical_path"]) == ["compile a", "link b"]


def test_a_live_build_gets_its_path_without_a_flag(tmp_path):
    write(tmp_path, {"Makefile": "b: a ; cp a b\na: ; ./gen > t; mv t a\n", "gen": "#!/bin/sh\n"})
    path = live(tmp_path, "summary", "--", "make", "-s")["critical_path"]
    assert [step["output"] for step in path if "output" in step] == [
        f"{tmp_path}/{n}" for n in "ab"
    ]
    assert "critical_path" not in live(tmp_path, "summary", "--no-critical-path", "--", "true")


def test_a_recording_without_files_names_the_flag():
    run = Run()
    run.step(0, "make")
    assert "--files" in run.text("summary")
    assert run.answer("summary")["critical_path_needs"] == "--files"


def test_the_tree_counts_parallel_jobs_once():
    run = Run()
    shell = run.start(0, "sh all.sh", at=0)
    job(run, shell, "configure", 0, 400)
    make = run.start(shell, "make", at=400)
    first, second = run.start(make, "cc a.c", at=400), run.start(make, "cc b.c", at=500)
    for pid, at in [(first, 800), (second, 900), (make, 1000), (shell, 1000)]:
        run.exit(pid, at=at, cpu=10)
    tree = run.answer("summary", "--tree")["tree"]
    assert [
        (p["depth"], p["name"], p["count"], p["wall_ns"] // MS, p["cpu_ns"] // MS) for p in tree
    ] == [
        (0, "sh all.sh", 1, 1000, 40),
        (1, "configure", 1, 400, 0),
        (1, "make", 1, 600, 30),
        (2, "cc", 2, 500, 20),
    ]


@pytest.mark.parametrize(
    "command, name",
    [
        ("/go/pkg/tool/linux/compile -o b1/_pkg_.a -p net/http a.go", "compile net/http"),
        ("/bin/rustc --crate-name serde src/lib.rs", "rustc serde"),
        (
            "/bin/rustc --crate-name build_script_build --out-dir /t/build/proc-macro2-0f",
            "rustc proc-macro2 build.rs",
        ),
        ("/t/build/libc-0f/build-script-build", "build-script-build libc"),
        ("/bin/python3 /x/_in_process.py build_wheel /tmp/x", "python3 build_wheel"),
    ],
)
def test_a_step_is_named_for_its_package(command, name):
    run = Run()
    run.step(0, command, filename=command.split()[0])
    assert names(run.answer("summary")["slowest"]) == [name]


def test_a_script_keeps_its_name_when_env_starts_its_interpreter(tmp_path):
    write(tmp_path, {"tsc": "#!/usr/bin/env sh\n"})
    assert [p["program"] for p in live(tmp_path, "summary", "--", "./tsc")["programs"]] == ["tsc"]
