"""deps: which step fed which, and what a change costs."""

import os
import random
import subprocess

import pytest
from checking import check
from harness import ENV, needs_tool, tracewire
from reports import MS, Run, live, write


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


@pytest.mark.parametrize("name", ["a]", "a[b]", "define", "include", "x:y", "a#b", "a*", "$x"])
def test_make_reads_an_odd_name_as_it_was_meant(project, name):
    write(project, {name: "x", "Makefile": "out: ; @echo rebuilt\ninclude ../rules.mk\n"})
    os.utime(project / name, (1000, 1000))
    script = ["sh", "-c", 'cp "$1" out; true', "sh", name]
    tracewire("deps", "--format", "make", "-o", "../rules.mk", "--", *script, cwd=project)
    assert subprocess.check_output(["make", "-s"], cwd=project, env=ENV) == b""
    os.utime(project / "out", (10, 10))
    assert subprocess.check_output(["make", "-s"], cwd=project, env=ENV) == b"rebuilt\n"


@needs_tool("ccache")
def test_a_cache_under_any_name_feeds_nothing(project):
    makefile = "export CCACHE_DIR = $(CURDIR)/store\na.o b.o: x.c ; ccache cc -c $< -o $@\n"
    write(project, {"Makefile": makefile, "x.c": "int x;\n"})
    answer = live(project, "deps", "--", "make", "-s", "a.o", "b.o")
    assert ([step["outputs"] for step in answer["steps"]], answer["edges"]) == (
        [[f"{project}/a.o"], [f"{project}/b.o"]],
        [],
    )


def test_a_file_is_followed_through_a_thousand_renames_of_its_folder():
    run = Run()
    make = run.start(0, "make")
    mover = run.start(make, "mover")
    for i in range(1000):
        run.file(mover, "write", f"d{i}/sub/f{i}")
        run.file(mover, "rename", f"d{i}", to=f"/work/d{i + 1}", file_type="directory")
    run.file(mover, "rename", "d1000/sub", to="/work/d1000/new", file_type="directory")
    run.file(mover, "rename", "d1000", to="/work/last", file_type="directory")
    run.exit(mover)
    run.file(run.start(make, "reader"), "read", "last/new/f7")
    answer = run.answer("deps")
    assert [edge["files"] for edge in answer["edges"]] == [["/work/last/new/f7"]]
    assert sorted(answer["steps"][0]["outputs"]) == sorted(
        f"/work/last/new/f{i}" for i in range(1000)
    )


def test_the_cost_of_a_change_is_that_of_all_steps_that_it_reaches():
    chance = random.Random(1)
    run = Run()
    make = run.start(0, "make")
    reaches = {f"s{i}": {f"s{i}"} for i in range(150)}
    expected = {}
    for i in range(200):
        pid, cpu = run.start(make, f"tool {i}"), chance.randrange(1, 100)
        inputs = chance.sample(sorted(reaches), 3)
        for name in inputs:
            run.file(pid, "read", name)
        run.file(pid, "write", f"o{i}")
        run.exit(pid, cpu=cpu)
        reaches[f"o{i}"] = set().union(*(reaches[name] for name in inputs))
        for source in reaches[f"o{i}"]:
            steps, total = expected.get(f"/work/{source}", (0, 0))
            expected[f"/work/{source}"] = (steps + 1, total + cpu * MS)
    costs = run.answer("deps", "--cost")["costs"]
    assert {cost["path"]: (cost["steps"], cost["cpu_ns"]) for cost in costs} == expected
    assert [cost["cpu_ns"] for cost in costs] == sorted(
        (c for _, c in expected.values()), reverse=True
    )


def test_a_build_script_costs_the_compile_of_its_own_package():
    run = Run()
    cargo = run.start(0, "cargo build")
    script = "/t/build/my-lib-0f/build-script-build"
    for command, source, output in [
        (
            "/bin/rustc --crate-name build_script_build --out-dir /t/build/my-lib-0f",
            "build.rs",
            "s",
        ),
        (script, "s", None),
        ("/bin/rustc --crate-name other", "other.rs", "other.rlib"),
        ("/bin/rustc --crate-name my_lib", "lib.rs", "my_lib.rlib"),
    ]:
        pid = run.start(cargo, command, filename=command.split()[0])
        run.file(pid, "read", source)
        if output:
            run.file(pid, "write", output)
        run.exit(pid, cpu=100 if "other" in command else 1)
    costs = run.answer("deps", "--cost")["costs"]
    assert {c["path"]: c["cpu_ns"] // MS for c in costs}["/work/build.rs"] == 3


def test_a_script_that_runs_compilers_is_a_build_tool():
    run = Run()
    script = run.start(run.start(0, "python3 -m pip wheel ."), "python3 setup.py")
    for name in "ab":
        pid = run.start(script, f"gcc -c {name}.c")
        run.file(pid, "read", f"{name}.c")
        run.file(pid, "write", f"{name}.o")
        run.exit(pid, cpu=10)
    costs = run.answer("deps", "--cost")["costs"]
    assert [cost["cpu_ns"] for cost in costs] == [10 * MS] * 2
