"""diff: what changed between two runs?"""

import json

import pytest
from harness import events, parse_records, tracewire
from reports import Run, write

MAKEFILE = """CFLAGS ?= -O1
app: a.o b.o c.o
\t$(CC) -o $@ $^
\tt=$$(mktemp); touch $$t stamp.$$$$; rm $$t stamp.$$$$; /bin/true $$(date '+%s %F %T')
"""
PROJECT = {"Makefile": MAKEFILE, "a.c": "int main(void) {}", "b.c": "int b;", "c.c": "int c;"}


def record_build(folder, name, files=None, where="project", jobs="-j2", **options):
    write(folder / where, PROJECT | (files or {}))
    tracewire("json", "-o", folder / name, "--", "make", "-B", jobs, cwd=folder / where, **options)
    return folder / name


def diff(good, bad, *args, status=1):
    done = tracewire("diff", "-i", good, "-i", bad, "--format", "json", *args, status=status)
    return json.loads(done.stdout)


def brief(changes):
    return [(c["kind"], c.get("removed"), c.get("added"), c["times"]) for c in changes]


@pytest.fixture
def compare(tmp_path):
    """The changes between two runs of make, given as lists of commands or (command, fields)."""

    def made_up(name, commands, first_pid, **start):
        run = Run(first_pid, **start)
        make = run.start(0, "make")
        for command in commands:
            command, fields = command if isinstance(command, tuple) else (command, {})
            run.step(make, command, **fields)
        run.exit(make)
        return run.save(tmp_path / name)

    def run(good, bad, *args):
        may_2001, may_2033 = 990_000_000 * 10**9, 2_000_000_000 * 10**9
        good = made_up("good", good, 4100, wall_offset_ns=may_2001)
        bad = made_up("bad", bad, 52000, wall_offset_ns=may_2033)
        return diff(good, bad, *args, status=None)["changes"]

    return run


def test_two_passing_parallel_builds_differ_in_nothing_even_in_two_places(tmp_path):
    good = record_build(tmp_path, "good")
    for bad in record_build(tmp_path, "again"), record_build(tmp_path, "moved", where="other"):
        answer = diff(good, bad, status=0)
        assert (answer["changes"], answer["first_different_outcome"]) == ([], None)
        assert answer["matched"] > 15


def test_a_flag_in_the_makefile_is_one_change(tmp_path):
    good = record_build(tmp_path, "good")
    bad = record_build(tmp_path, "bad", {"Makefile": MAKEFILE.replace("-O1", "-O0")})
    [change] = diff(good, bad)["changes"]
    assert brief([change]) == [("argv", ["-O1"], ["-O0"], 3)]
    assert (change["second"]["parent"]["program"], change["effects"]) == ("make", [])


def test_a_variable_is_one_change_with_its_effects(tmp_path):
    good = record_build(tmp_path, "good")
    bad = record_build(tmp_path, "bad", env={"CFLAGS": "-O0"})
    [change] = diff(good, bad)["changes"]
    assert brief([change]) == [("env", [], ["CFLAGS=-O0"], 1)]
    assert change["second"]["program"] == "make"
    assert brief(change["effects"]) == [("argv", ["-O1"], ["-O0"], 3)]


def test_the_first_different_outcome_has_the_id_of_its_own_recording(tmp_path):
    good = record_build(tmp_path, "good", jobs="-j1")
    bad = record_build(tmp_path, "bad", {"b.c": "#error"}, jobs="-j1", status=2)
    answer = diff(good, bad)
    first, second = answer["first_different_outcome"].values()
    assert (second["name"], first["exit_code"], second["exit_code"]) == ("cc1 b.c", 0, 1)
    recorded = {e["id"]: e["argv"] for e in events(parse_records(bad.read_bytes()), "exec")}
    assert recorded[second["id"]] == second["argv"]
    assert sorted((c["kind"], c.get("after_failure")) for c in answer["changes"]) == [
        ("outcome", None),
        ("unpaired", True),
    ]
    text = tracewire("diff", "-i", good, "-i", bad, status=1).stdout.decode()
    assert "cc1 b.c\n  - exited with 0\n  + exited with 1\n" in text
    assert "\n1 difference in " in text


@pytest.mark.parametrize(
    "good, bad",
    [
        ("as /tmp/ccabcdef.s", "as /tmp/ccZ9y8X7.s"),
        ("ld /tmp/a-0f1e2d.o", "ld /tmp/a-aaaaaa.o"),
        ("cat /tmp/tmp.abcdefghij/x", "cat /tmp/tmp.ABCDEFGHIJ/x"),
        ("cat /tmp/tmpab_d3f9h/x", "cat /tmp/tmp1z2y3x4w/x"),
        ("cat /var/tmp/job-Ab3dE9", "cat /var/tmp/job-9zYx1W"),
        ("cc ztest4100.c", "cc ztest52000.c"),
        ("cc -DAT=2001-05-16T08:00:00.5", "cc -DAT=2033-05-18T03:33:20.25"),
        ("cc -DAT=20010516-080000", "cc -DAT=20330518-033320"),
        ("cc --jobserver-auth=3,4", "cc --jobserver-auth=5,6"),
        ("cmp /dev/fd/63", "cmp /dev/fd/10"),
    ],
)
def test_what_is_no_difference(compare, good, bad):
    assert compare([good], [bad]) == []


@pytest.mark.parametrize(
    "good, bad",
    [
        ("/tmp/good.c", "/tmp/bad.c"),
        ("/tmp/config1", "/tmp/config2"),
        ("/tmp/static", "/tmp/shared"),
        ("/tmp/stage100", "/tmp/stage200"),
        ("/tmp/cc-debug", "/tmp/cc-final"),
        ("-DN=4101", "-DN=52002"),
        ("-DCOMMIT=a1b2c3d", "-DCOMMIT=9f8e7d6"),
        ("/opt/sdk-1999-01-01", "/opt/sdk-2020-02-02"),
    ],
)
def test_what_only_looks_like_none(compare, good, bad):
    assert brief(compare([f"cc {good}"], [f"cc {bad}"])) == [("argv", [good], [bad], 1)]


def test_the_starting_directory_within_a_script(tmp_path):
    def run(name, script):
        made = Run(cwd=f"/{name}")
        made.step(0, ["sed", script], cwd=f"/{name}")
        return made.save(tmp_path / name)

    diff(run("one", "s&@dir@&/one&"), run("two", "s&@dir@&/two&"), status=0)
    diff(run("one", "/one.old"), run("two", "/two.old"), status=1)


def test_names_from_a_template_of_mktemp(compare):
    template = "mktemp -d ./confXXXXXX"
    assert compare([template, "rm ./confabcdef"], [template, "rm ./confuvwxyz"]) == []


def test_order_among_siblings_and_misses_in_path_do_not_count(tmp_path, compare):
    assert compare(["cc a.c", "cc b.c", "cc c.c"], ["cc c.c", "cc a.c", "cc b.c"]) == []
    runs = []
    for misses in (0, 2):
        run = Run()
        pid = run.fork(0)
        for _ in range(misses):
            run.exec(pid, "cc", result=-2)
        run.exec(pid, "cc")
        runs.append(run.save(tmp_path / str(misses)))
    assert diff(*runs, status=0)["matched"] == 1


def test_scripts_in_another_order_are_matched_by_their_files(compare):
    def scripts(flag, order):
        return [["sh", "-c", f"cc {'-Wall ' * 20}{flag} -c {name}.c"] for name in order]

    [change] = compare(scripts("-O1", "abc"), scripts("-O2", "cab"))
    assert change["times"] == 3


def test_each_kind_of_change(compare):
    good = ["ld -la -lb", ("tar", {"cwd": "/a"}), "gcc x.c", "cc", "old"]
    bad = [
        "ld -lb -la",
        ("tar", {"cwd": "/b"}),
        "clang x.c",
        ("cc", {"filename": "/opt/cc"}),
        "new",
    ]
    assert brief(compare(good, bad)) == [
        ("argv-order", ["-la", "-lb"], ["-lb", "-la"], 1),
        ("cwd", ["/a"], ["/b"], 1),
        ("argv", ["gcc"], ["clang"], 1),
        ("program", ["/bin/cc"], ["/opt/cc"], 1),
        ("unpaired", None, None, 1),
        ("unpaired", None, None, 1),
    ]


def test_two_variables_with_the_same_values_are_two_changes(compare):
    good, bad = [("cc", {"env": ["A=on", "B=on"]})], [("cc", {"env": ["B=off", "A=off"]})]
    assert [c["added"] for c in compare(good, bad)] == [["B=off"], ["A=off"]]


def test_an_empty_variable_counts(compare):
    good, bad = [("cc", {"env": ["A=1"]})], [("cc", {"env": ["A=1", "B="]})]
    assert brief(compare(good, bad)) == [("env", [], ["B="], 1)]


def test_ignoring(compare):
    good, bad = [("cc -DID=1", {"env": ["CI_JOB=1"]})], [("cc -DID=2", {"env": ["CI_JOB=7"]})]
    assert len(compare(good, bad)) == 2
    assert compare(good, bad, "--ignore-env", "CI_*", "--ignore-arg", "-DID=*") == []


def test_an_unreadable_value_is_no_difference(compare):
    cut = {"$partial": ["cc"], "reason": "limit"}
    good, bad = ("cc -g", {"env": ["A=1"]}), ("cc", {"env": {"$error": "EPERM"}, "argv": cut})
    assert compare([good], [bad]) == []


def test_it_needs_two_runs_with_execs(tmp_path):
    empty, run = Run().save(tmp_path / "empty"), Run()
    run.step(0, "true")
    full = run.save(tmp_path / "full")
    assert b"-i GOOD -i BAD" in tracewire("diff", "-i", full, status=125).stderr
    assert (
        b"second run has no exec" in tracewire("diff", "-i", full, "-i", empty, status=125).stderr
    )
