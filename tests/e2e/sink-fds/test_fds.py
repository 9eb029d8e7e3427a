"""fds: what leaks?"""

import os
import signal

import pytest
from harness import needs_tool, tracewire
from reports import Run, live, write


def brief(answer):
    return [
        (os.path.basename(leak["path"]), leak["fd"], leak["by"]["program"], leak["execs"])
        for leak in answer["leaks"]
    ]


def test_a_leak_is_blamed_on_who_first_passed_it(tmp_path):
    scripts = {
        "outer": "#!/bin/sh\n/bin/true\nexec 7>lock\n./inner\n/bin/true\n",
        "inner": "#!/bin/sh\nmv lock renamed\nexec 8>&7 7>&-\n/bin/true\n",
    }
    write(tmp_path, scripts)
    answer = live(tmp_path, "fds", "--", "./outer")
    assert brief(answer) == [("lock", 7, "outer", 3), ("renamed", 7, "outer", 1)]
    assert answer["holders"] == []


def test_the_jobserver_and_what_came_from_outside_are_no_leaks(tmp_path):
    write(tmp_path, {"Makefile": "all:\n\t$(MAKE) sub\nsub:\n\t+/bin/true 5>&1\n"})
    with open(tmp_path / "outside", "w") as outside:
        answer = live(tmp_path, "fds", "--", "make", "-j2", pass_fds=[outside.fileno()])
    assert answer["leaks"] == []
    assert answer["left_out"]["outside"] == 2
    assert answer["left_out"]["jobserver"] > 0


def test_a_file_on_the_jobservers_numbers_is_a_leak(tmp_path):
    write(tmp_path, {"Makefile": "all:\n\t/bin/true 3>a 4>b\n"})
    answer = live(tmp_path, "fds", "--", "make", "-j2")
    assert brief(answer) == [("a", 3, "sh", 1), ("b", 4, "sh", 1)]


def test_a_jobserver_with_a_fifo():
    run = Run()
    fifo = {"fd": 3, "path": "/tmp/GMfifo9", "inode": 5, "flags": 0}
    flags = "MAKEFLAGS=-j2 --jobserver-auth=fifo:/tmp/GMfifo9 -- A=1"
    run.step(run.start(0, "make"), "cc", fds=[fifo], env=[flags])
    assert run.answer("fds")["left_out"]["jobserver"] == 1


def test_a_descriptor_that_an_argument_names_is_meant(tmp_path):
    answer = live(tmp_path, "fds", "--", "bash", "-c", "cat <(echo); :")
    assert (answer["leaks"], answer["left_out"]["named"]) == ([], 1)


def test_who_still_holds_one_after_the_command(tmp_path):
    daemon = '#!/bin/sh\neval "$2"\necho $$ > "$1"\nread line < never\n'
    script = """mkfifo never; exec 7>lock
        ./daemon keeper : >/dev/null 2>&1 & ./daemon closer 'exec 7>&-' >/dev/null 2>&1 &
        until [ -s keeper ] && [ -s closer ]; do :; done"""
    write(tmp_path, {"daemon": daemon})
    try:
        answer = live(tmp_path, "fds", "--until", "root-exit", "--", "sh", "-c", script)
    finally:
        pids = [int((tmp_path / name).read_text()) for name in ("keeper", "closer")]
        for pid in pids:
            os.kill(pid, signal.SIGKILL)
    [holder] = answer["holders"]
    assert (holder["pid"], holder["fd"], holder["confirmed"]) == (pids[0], 7, True)


def test_holders_in_a_recording():
    run = Run()
    output = {"fd": 1, "path": "pipe:[9]", "inode": 9, "flags": os.O_WRONLY}
    lock = {"fd": 9, "path": "/src/lock", "inode": 7, "flags": os.O_WRONLY}
    make = run.start(0, "make", fds=[output])
    run.step(make, "cc", fds=[output, lock])
    server = run.start(make, "server", fds=[output, lock])
    run.exit(make)
    run.exit(server)
    answer = run.answer("fds")
    assert [(h["pid"], h["fd"], h["confirmed"]) for h in answer["holders"]] == [(server, 9, False)]
    assert [(h["pid"], h["fd"]) for h in answer["output_holders"]] == [(server, 1)]
    assert "fd 9, /src/lock (unless closed since the exec)" in run.text("fds")


def test_the_verdict_is_on_request(tmp_path):
    leaky = ["--", "sh", "-c", "/bin/true 9>x; :"]
    tracewire("fds", *leaky, cwd=tmp_path)
    tracewire("fds", "--fail-on-leak", *leaky, cwd=tmp_path, status=1)
    assert (
        tracewire("fds", "--fail-on-leak", "--", "true").stderr
        == b"Passed: no descriptor leaked.\n"
    )


def test_a_baseline_accepts_known_leaks_in_another_checkout(tmp_path):
    def gate(folder, script, *args, status):
        (tmp_path / folder).mkdir(exist_ok=True)
        command = ("--fail-on-leak", *args, "--", "sh", "-c", script)
        return live(tmp_path / folder, "fds", *command, status=status)

    assert gate("old", "/bin/true 9>x; :", status=1)["verdict"] == "fail"
    baseline = ("--baseline", tmp_path / "old/answer.json")
    same = gate("new", "/bin/true 7>x; :", *baseline, status=0)
    assert same["verdict"] == "pass" and same["leaks"][0]["known"]
    more = gate("new", "/bin/true 9>x 8>y; :", *baseline, status=1)
    assert {leak["fingerprint"]: "known" in leak for leak in more["leaks"]} == {
        "sh x": True,
        "sh y": False,
    }


@pytest.mark.parametrize("hole", ["loss", "unreadable", "survivor", "empty"])
def test_the_gate_does_not_pass_a_trace_with_a_hole(hole):
    run = Run()
    if hole != "empty":
        make = run.start(0, "make")
        child = run.start(make, "cc", fds={"$error": "EACCES"} if hole == "unreadable" else [])
        run.exit(make)
        if hole != "survivor":
            run.exit(child)
    if hole == "loss":
        run.records.append({"type": "loss", "source": 0, "count": 1, "reason": "full"})
    assert run.text("fds", "--fail-on-leak", status=125).startswith("Unknown: ")


@needs_tool("cmake")
def test_cmake_passes_its_link_script_to_the_linker(tmp_path):
    write(tmp_path, {"link.txt": "/bin/sh -c 'ls -l /proc/$$/fd > open'\n"})
    answer = live(tmp_path, "fds", "--", "cmake", "-E", "cmake_link_script", "link.txt")
    # Later releases of CMake mend this, so the script says whether there is a leak to find.
    expected = [("link.txt", 3, "cmake")] if "link.txt" in (tmp_path / "open").read_text() else []
    assert [leak[:3] for leak in brief(answer)] == expected
