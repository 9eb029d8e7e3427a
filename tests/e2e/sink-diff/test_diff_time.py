"""diff --time, on made-up recordings with exact times."""

import json

import pytest
from harness import tracewire
from reports import MS, Run

USUAL = {f"cc {name}.c": (1000, 1000) for name in "abcde"} | {"sleep 1": (1000, 0)}


def build(steps, code=0, at_once=False):
    """`steps` has the wall time and the CPU time of each command, in milliseconds."""
    run = Run()
    make = run.start(0, "make")
    pids = {command: run.start(make, command, at=1) for command in steps} if at_once else {}
    for command, (wall, cpu) in steps.items():
        pid = pids.get(command) or run.start(make, command)
        run.exit(pid, at=(1 if at_once else run.now) + wall, cpu=cpu)
    run.exit(make, code)
    return run


@pytest.fixture
def diff(tmp_path):
    def compare(second, *args, status, first=None):
        (first or build(USUAL)).save(tmp_path / "1")
        second.save(tmp_path / "2")
        done = tracewire("diff", "-i", "1", "-i", "2", *args, cwd=tmp_path, status=status)
        return json.loads(done.stdout) if "json" in args else done.stdout.decode() or done.stderr

    return compare


def test_the_largest_change_comes_first_and_noise_is_left_out(diff):
    steps = USUAL | {"cc a.c": (1500, 1500), "cc b.c": (200, 200), "cc c.c": (1100, 1090)}
    del steps["sleep 1"]
    second = build(steps | {"gen": (3000, 10)})
    answer = diff(second, "--time", "--format", "json", status=1)
    assert [(s["name"], s["first_ns"], s["second_ns"]) for s in answer["timing"]] == [
        ("gen", None, 3000 * MS),
        ("sleep 1", 1000 * MS, None),
        ("cc b.c", 1000 * MS, 200 * MS),
        ("cc a.c", 1000 * MS, 1500 * MS),
    ]
    rows = [line.split() for line in diff(second, "--time", status=1).splitlines()]
    assert rows[2][:5] == ["+3.00", "s", "new", "3.00", "s"]


@pytest.mark.parametrize(
    "changed, verdict",
    [
        ({}, "pass"),
        ({"sleep 1": (1150, 0)}, "pass"),
        ({"sleep 1": (1300, 0)}, "fail"),
        ({"cc a.c": (2000, 2000)}, "fail"),
        ({"cc a.c": (3000, 1000)}, "fail"),
        ({"gen": (3000, 0)}, "fail"),
        ({"gen": (100, 0)}, "pass"),
        ({f"cc {name}.c": (2000, 2000) for name in "abcde"}, "fail"),
        ({f"cc {name}.c": (2500, 1050) for name in "abcde"}, "pass"),  # a busy machine
    ],
)
def test_the_gate(diff, changed, verdict):
    args = "--fail-on-slower", "20%", "--format", "json"
    assert diff(build(USUAL | changed), *args, status=int(verdict == "fail"))["verdict"] == verdict


def test_a_build_that_lost_its_parallelism_fails(diff):
    first = build(USUAL, at_once=True)
    text = diff(build(USUAL), "--fail-on-slower", "12.5", first=first, status=1)
    assert text.startswith("Failed: the whole run got more than 12.5% slower.")


def test_the_gate_does_not_pass_a_run_that_failed_or_has_a_hole(diff):
    holed = build(USUAL)
    holed.records.append({"type": "loss", "source": 0, "count": 1, "reason": "ring full"})
    for second in build({"cc a.c": (10, 10)}, code=2), holed:
        assert diff(second, "--fail-on-slower", "20%", status=125).startswith("Unknown: ")


@pytest.mark.parametrize("limit", ["", "%", "-5%", "20%%", "1e9", "fast"])
def test_a_limit_that_is_no_percentage(diff, limit):
    assert b"such as 20%" in diff(build(USUAL), f"--fail-on-slower={limit}", status=125)
