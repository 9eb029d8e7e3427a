"""diff: files found elsewhere, limits, and the likely causes first."""

import json
import os
import resource

import pytest
from harness import tracewire
from reports import Run, write


def compare(folder, *args, status=1):
    done = tracewire("diff", "-i", "good", "-i", "bad", *args, cwd=folder, status=status)
    return json.loads(done.stdout) if "json" in args else done.stdout.decode()


def record(folder, name, *command, **options):
    tracewire("json", "--files", "-o", name, "--", *command, cwd=folder, status=None, **options)


def test_a_header_that_is_found_in_another_place(tmp_path):
    write(tmp_path, {"a.c": "#include <x.h>\n", "second/x.h": "", "first/other.h": ""})
    command = ["cc", "-Ifirst", "-Isecond", "-c", "a.c"]
    record(tmp_path, "good", *command)
    record(tmp_path, "bad", *command)
    assert compare(tmp_path, "--format", "json", status=0)["changes"] == []
    write(tmp_path, {"first/x.h": "#error\n"})
    record(tmp_path, "bad", *command)
    change = compare(tmp_path, "--format", "json")["changes"][0]
    assert (change["kind"], change["second"]["program"]) == ("file", "cc1")
    assert change["removed"] + change["added"] == [
        f"{tmp_path}/{d}/x.h" for d in ("second", "first")
    ]


@pytest.mark.parametrize("before", [{"inc/other.h": ""}, {}], ids=["folder", "no folder"])
def test_a_header_that_wraps_the_systems(tmp_path, before):
    write(tmp_path, {"a.c": "#include <string.h>\n"} | before)
    record(tmp_path, "good", "cc", "-Iinc", "-c", "a.c")
    write(tmp_path, {"inc/string.h": "#include_next <string.h>\n"})
    record(tmp_path, "bad", "cc", "-Iinc", "-c", "a.c")
    [change] = compare(tmp_path, "--format", "json")["changes"]
    assert (change["removed"], change["added"]) == ([], [f"{tmp_path}/inc/string.h"])


def test_hidden_values_are_neither_shown_nor_called_equal(tmp_path):
    def record_with(name, flag):
        token = f"madeup7Xq41Rv{name}"
        record(tmp_path, name, "true", f"--password={token}", flag, env={"CI_JOB_TOKEN": token})

    record_with("good", "-O1")
    record_with("bad", "-O1")
    text = compare(tmp_path, status=0)
    assert "CI_JOB_TOKEN" in text and "No difference" not in text and "madeup" not in text
    record_with("bad", "-O2")
    answer = compare(tmp_path, "--format", "json")
    assert [change["added"] for change in answer["changes"]] == [["-O2"]]
    assert not answer["complete"]


def test_a_config_file_that_only_one_run_has(tmp_path):
    write(tmp_path, {"tool.conf": ""})
    record(tmp_path, "good", "sh", "-c", "cat tool.conf; true")
    (tmp_path / "tool.conf").unlink()
    record(tmp_path, "bad", "sh", "-c", "cat tool.conf; true")
    assert compare(tmp_path).splitlines()[2:4] == [
        f"  - {tmp_path}/tool.conf",
        "  + (not found)",
    ]


@pytest.mark.parametrize(
    "change, word",
    [
        (
            lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, -1)),
            "ulimit -f (fsize): 1048576",
        ),
        (lambda: os.umask(0o077), "umask: 0077"),
    ],
)
def test_a_limit_or_the_umask(tmp_path, change, word):
    record(tmp_path, "good", "sh", "-c", "/bin/true; /bin/true", preexec_fn=lambda: os.umask(0o22))
    record(
        tmp_path,
        "bad",
        "sh",
        "-c",
        "/bin/true; /bin/true",
        preexec_fn=lambda: (os.umask(0o22), change()),
    )
    [found] = compare(tmp_path, "--format", "json")["changes"]
    assert (found["kind"], found["times"], found["added"][0].startswith(word)) == ("limit", 1, True)


def save_runs(folder, command, env):
    for side, name in enumerate(["good", "bad"]):
        run = Run()
        run.step(0, command(side), env=env(side))
        run.save(folder / name)


def test_the_likely_cause_comes_before_the_variables_of_a_session(tmp_path):
    names = ["DISPLAY", "TMUX", *(f"SSH_{i}" for i in range(10)), "EDITOR", "CPATH"]
    save_runs(tmp_path, lambda _: "make", lambda side: [f"{n}={n}{side}" for n in names])
    changes = compare(tmp_path, "--format", "json")["changes"]
    assert [change["added"] for change in changes[:2]] == [["CPATH=CPATH1"], ["EDITOR=EDITOR1"]]
    lines = compare(tmp_path).splitlines()
    assert (lines[3], len(lines)) == ("  + CPATH=CPATH1", 12)
    assert lines[9].startswith("Variables of the login session: DISPLAY TMUX SSH_0")


@pytest.mark.parametrize(
    "words",
    [
        ("/tmp/go-build1050631573/b001/_pkg_.a", "/tmp/go-build77310264/b001/_pkg_.a"),
        ("-ffile-prefix-map=/w/go-link-123456789=x", "-ffile-prefix-map=/w/go-link-4012345678=x"),
        ("/tmp/pip-build-env-abcdefgh/overlay", "/tmp/pip-build-env-z_y9xwvu/overlay"),
        ("target/deps/rustcAbcdef/symbols.o", "target/deps/rustcq1W2e3/symbols.o"),
    ],
)
def test_the_temporary_names_of_go_pip_and_rustc(tmp_path, words):
    save_runs(tmp_path, lambda side: ["tool", words[side]], lambda _: [])
    assert "No difference" in compare(tmp_path, status=0)
