"""why: who set this, and what failed?"""

import json
import signal
import subprocess

import pytest
from harness import ENV, needs_tool, tracewire
from reports import Run, live, names, write

WRAPPED = {
    "Makefile": "all:\n\t./outer.sh\n",
    "outer.sh": "#!/bin/sh\nexport MODE=slow\nunset GONE\ncd sub && ../inner.sh -fmagic\n",
    "inner.sh": '#!/bin/sh\n/bin/true "$@" $EXTRA\nMODE=fast /bin/true\n',
    "sub/empty": "",
}


def origins(folder, *args, **options):
    write(folder, WRAPPED)
    return live(folder, "why", *args, "--", "make", **options)["origins"]


def test_a_variable_is_blamed_on_the_program_before_the_exec_that_shows_it(tmp_path):
    first, second = origins(tmp_path, "--env", "MODE")
    assert (first["by"]["program"], first["first_seen_in"]["program"]) == ("outer.sh", "inner.sh")
    assert (first["after"], first["reached"]) == ("MODE=slow", 2)
    assert (second["by"]["program"], second["before"]) == ("inner.sh", "MODE=slow")

    make, outer, _ = first["chain"]
    assert {"after": "MAKELEVEL=1"} in make["changed"]["env"]
    assert {"after": "MODE=slow"} in outer["changed"]["env"]
    assert outer["changed"]["cwd"] == str(tmp_path / "sub")


def test_a_variable_from_outside_and_its_removal(tmp_path):
    outside, removal = origins(tmp_path, "--env", "GONE", env={"GONE": "1"})
    assert outside["by"] is None
    assert (removal["by"]["program"], "after" in removal) == ("outer.sh", False)


def test_one_value_of_a_variable(tmp_path):
    assert [o["by"]["program"] for o in origins(tmp_path, "--env", "MODE=fast")] == ["inner.sh"]
    assert origins(tmp_path, "--env", "MOD") == []


def test_an_assignment_in_the_arguments_leads_to_who_wrote_it(tmp_path):
    write(tmp_path, {"Makefile": "all:\n\tenv A=1 true\n"})
    [origin] = live(tmp_path, "why", "--env", "A", "--", "make")["origins"]
    assert (origin["by"]["program"], origin["hint"]["by"]["program"]) == ("env", "make")


def test_an_argument_is_blamed_once_however_far_it_is_passed(tmp_path):
    [origin] = origins(tmp_path, "--arg", "-fmagic")
    assert (origin["by"]["program"], origin["reached"]) == ("outer.sh", 2)


def test_an_argument_that_came_from_a_variable(tmp_path):
    [origin] = origins(tmp_path, "--arg", "-O3", env={"EXTRA": "-g -O3"})
    assert origin["by"]["program"] == "inner.sh"
    assert origin["hint"] == {"in": "env", "variable": "EXTRA=-g -O3", "by": None}


def test_a_whole_word_wins_over_a_part_of_one():
    run = Run()
    make = run.start(0, "make")
    run.step(make, "cc --target=x86_64-linux-gnu -DNDEBUG")
    run.step(make, "ld -g")
    for text, program in [("-g", "ld"), ("NDEBUG", "cc")]:
        [origin] = run.answer("why", "--arg", text)["origins"]
        assert (origin["first_seen_in"]["program"], origin["times"]) == (program, 1)


def test_an_argument_in_a_response_file_that_is_deleted(tmp_path):
    script = "#!/bin/sh\necho \"'-DHIDDEN=a b'\" > in; echo @in > rsp; /bin/true @rsp; rm in rsp\n"
    write(tmp_path, {"gen.sh": script})
    query = ["why", "--arg", "-DHIDDEN"]
    [origin] = live(tmp_path, *query, "--response-files", "--", "./gen.sh")["origins"]
    assert (origin["argument"], origin["in_response_file"]) == ("-DHIDDEN=a b", True)

    blind = live(tmp_path, *query, "--", "./gen.sh")
    assert blind["origins"] == []
    assert "--response-files" in blind["caveats"][0]


def test_a_step_with_an_unreadable_environment_is_not_blamed_with_certainty():
    run = Run()
    hidden = run.start(run.start(0, "make"), "sudo", env={"$error": "EPERM"})
    run.step(hidden, "cc", env=["A=1"])
    [origin] = run.answer("why", "--env", "A")["origins"]
    assert (origin["by"]["program"], origin["certain"]) == ("sudo", False)


PROBES = "#!/bin/sh\n/bin/false; grep -q x /dev/null; /bin/true\n"
FAIL = '#!/bin/sh\nexit "$1"\n'


@pytest.mark.parametrize(
    "script, cause, certain",
    [
        ("set -e; ./probes; ./fail 3; /bin/true", "fail 3", True),
        ("(./probes; ./fail 3)", "fail 3", True),
        ("./fail 3; s=$?; rm -f x; exit $s", "fail 3", False),
        ("./fail 3 || exit 1", "fail 3", False),
        ("./fail 3; /bin/true; exit 4", "sh -c ./fail 3; /bin/true; exit 4", True),
        ("yes | ./fail 3", "fail 3", True),
        ("./fail 2; exec ./fail 3", "fail 3", True),
        ("make -f ignoring.mk", "fail 5", True),
        ("make -k -f going.mk", "fail 6", False),
        ("make -f ignoring.mk first norule", "make norule", True),
    ],
)
def test_the_failure_that_reached_the_root(tmp_path, script, cause, certain):
    ignoring = "all: first\n\t./fail 5\nfirst:\n\t-./fail 1\n\t./probes\n"
    going = "all: a b\na:\n\t./fail 6\nb:\n\t./probes\n"
    write(tmp_path, {"probes": PROBES, "fail": FAIL, "ignoring.mk": ignoring, "going.mk": going})
    [failure] = live(tmp_path, "why", "--", "sh", "-c", script, status=None)["failures"]
    assert (failure["cause"]["name"], failure["certain"]) == (cause, certain)


def test_harmless_failures_are_only_counted(tmp_path):
    write(tmp_path, {"probes": PROBES})
    answer = live(tmp_path, "why", "--", "./probes")
    assert (answer["failures"], answer["harmless"]) == ([], 2)


def test_a_program_that_is_missing(tmp_path):
    [failure] = live(tmp_path, "why", "--", "env", "nosuch", status=127)["failures"]
    assert (failure["cause"]["program"], failure["cause"]["error"]) == ("nosuch", "ENOENT")


def test_a_crash(tmp_path):
    write(tmp_path, {"crash": "#!/bin/sh\nkill -SEGV $$\n", "Makefile": "all:\n\t./crash\n"})
    [failure] = live(tmp_path, "why", "--", "make", status=2)["failures"]
    assert (failure["cause"]["program"], failure["cause"]["signal"]) == ("crash", signal.SIGSEGV)


def test_the_first_of_two_failed_jobs_is_the_cause():
    run = Run()
    make = run.start(0, "make -j3")
    late, early, fine = (run.start(make, f"cc {name}.c") for name in ("late", "early", "fine"))
    for pid, code in [(early, 1), (fine, 0), (late, 1), (make, 2)]:
        run.exit(pid, code)
    answer = run.answer("why")
    assert names(answer["failures"][0]["chain"]) == ["make", "cc early.c"]
    assert (names(answer["also_failed"]), answer["harmless"]) == (["cc late.c"], 0)


@needs_tool("gcc")
def test_a_compile_error_is_repeated_through_the_driver(tmp_path):
    write(tmp_path, {"bad.c": "#error broken\n"})
    [failure] = live(tmp_path, "why", "--", "make", "CC=gcc", "bad.o", status=2)["failures"]
    assert names(failure["chain"]) == ["make bad.o", "gcc bad.c", "cc1 bad.c"]
    assert "cc1" not in failure["repeat"]
    again = subprocess.run(["bash", "-c", failure["repeat"]], env=ENV, capture_output=True)
    assert b"#error broken" in again.stderr


def test_an_id_is_explained_and_can_be_repeated(tmp_path):
    write(tmp_path, {"sub/show": '#!/bin/sh\necho "$PWD|$A|$1"\n'})
    script = "cd sub; A='x y' ./show \"it's\""
    printed = tracewire("json", "-o", "r", "--", "sh", "-c", script, cwd=tmp_path).stdout
    [origin] = live(tmp_path, "why", "--env", "A", "-i", "r")["origins"]
    answer = live(tmp_path, "why", "--id", str(origin["first_seen_in"]["id"]), "-i", "r")
    assert [step["program"] for step in answer["chain"]] == ["sh", "show"]
    assert subprocess.check_output(["bash", "-c", answer["repeat"]], env=ENV) == printed


def test_text_puts_a_change_under_the_program_that_made_it():
    run = Run()
    wrapper = run.start(run.start(0, "make"), "wrap", cwd="/src/lib")
    run.step(wrapper, "cc x.c", env=["CFLAGS=-O0"], cwd="/src/lib")
    assert run.text("why", "--env", "CFLAGS").splitlines() == [
        "CFLAGS=-O0 was set by #4 wrap",
        "  That happened once and reached 1 exec.",
        "",
        "  #2 make",
        "      enters /src/lib",
        "> #4 wrap",
        "      sets CFLAGS=-O0",
        "  #6 cc x.c",
    ]


@pytest.mark.parametrize(
    "args, message",
    [
        (["--id", "99"], b"no exec has the id 99"),
        (["--id", "0"], b"ids start at 1"),
        (["--env", "A", "--arg", "b"], b"only one of"),
        (["--env", ""], b"variable's name"),
        (["--arg", ""], b"some text"),
        (["--top", "-1"], b"negative"),
    ],
)
def test_mistakes(args, message):
    assert message in tracewire("why", *args, "--", "true", status=125).stderr


def test_the_answer_for_a_script_that_execs_itself_grows_in_step_with_it():
    def answer(times):
        run = Run()
        pid = run.start(0, "sh retry")
        for i in range(times):
            run.exec(pid, "sh retry", env=[f"TRY={i}"])
        return run.text("why", "--env", "TRY", "--format", "json")

    short, long = answer(500), answer(1000)
    assert len(long) < 2 * len(short)
    origins, caveats = (json.loads(long)[key] for key in ("origins", "caveats"))
    assert (len(origins), len(origins[9]["chain"]), origins[-1]["chain_is_cut"]) == (1000, 11, True)
    assert "cut to the last two steps" in caveats[0]


def test_the_variables_that_could_have_given_an_argument_are_all_named():
    run = Run()
    script = run.start(0, "build", env=["FFLAGS=-g", "CXXFLAGS=-g -fno-rtti", "CFLAGS=-g"])
    run.step(script, "cc -g a.c")
    [origin] = run.answer("why", "--arg", "-g")["origins"]
    assert origin["hint"]["variables"] == ["FFLAGS=-g", "CFLAGS=-g"]


@pytest.mark.parametrize("query", [["--env", "API_TOKEN=<redacted>"], ["--arg", "redacted"]])
def test_a_hidden_value_matches_nothing(query):
    run = Run()
    run.step(run.start(0, "make"), "curl --password=Zq8vK2mXw9Lp", env=["API_TOKEN=Zq8vK2mXw9Lp"])
    answer = run.answer("why", *query)
    assert answer["origins"] == []
    assert any("--show-secrets" in caveat for caveat in answer["caveats"])
