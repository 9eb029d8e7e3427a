"""sink-tui: breakpoints, and what can be done with their hits."""

import os
import signal
from pathlib import Path

import pytest
from harness import needs_root, needs_tool, wait_until

pytestmark = needs_tool("tmux")

PIPE = ["--", "sh", "-c", "echo through | /usr/bin/tr a-z A-Z | cat >result"]
AT_TR = ["--break", "sysexit:in-filename:/tr"]


def hold_tr(tui, *args):
    tui.open("--focus", "events", *AT_TR, *args, *PIPE)
    return int(tui.wait_for(r"(\d+) paused +sh +/usr/bin/tr")[1])


def wait_for_result(tui):
    result = tui.folder / "result"
    wait_until(lambda: result.exists() and result.read_text() == "THROUGH\n", tui.screen)


def test_a_breakpoint_through_to_resume(tui):
    pid = hold_tr(tui)
    tui.wait_for("1 held at a breakpoint")
    tui.press("z")
    tui.wait_for(f"> {pid} at #1 sysexit /usr/bin/tr")
    tui.press("r")
    tui.wait_for("No process is held")
    tui.press("q")
    tui.wait_for(f"{pid} exit 0")
    wait_for_result(tui)


def test_add_edit_disable_and_delete_while_running(tui):
    tui.open("--focus", "events", "--", "sh", "-c", "while read x; do /bin/echo ran $x; done")

    def run_echo(word):
        tui.press("q", "C-s", *word, "Enter", "C-s")

    tui.type("ba/nothing\r")
    tui.wait_for("#1 +enabled +sysexit:in-filename:/nothing")
    tui.type("e\025sysenter:argv-regex:ran (\r")
    tui.wait_for(r"Breakpoint: sysenter:argv-regex:ran \(\nRefused: ")
    tui.type("\177o\r")
    tui.wait_for("#1 +enabled +sysenter:argv-regex:ran o")
    run_echo("one")
    tui.press("z")
    tui.wait_for("at #1 sysenter /bin/echo")
    assert "│ran one" not in tui.screen()
    tui.press("r", "q", "b", "Space")
    tui.wait_for("#1 +disabled")
    run_echo("off")
    tui.wait_for("│ran off")
    tui.press("b", "Space")
    tui.wait_for("#1 +enabled")
    tui.press("d")
    tui.wait_for("There are no breakpoints")
    run_echo("over")
    tui.wait_for("│ran over")


def test_detach(tui):
    pid = hold_tr(tui)
    tui.press("z", "d", "q")
    tui.wait_for(f"{pid} detached")
    wait_for_result(tui)


def test_detaching_under_the_seccomp_filter_warns_first(tui):
    pid = hold_tr(tui, "--seccomp", "on")
    tui.press("z", "d")
    tui.wait_for(r"(?s)Detach\?.*seccomp")
    tui.press("q")
    tui.wait_for(f"> {pid} at #1")
    tui.press("d")
    tui.wait_for("Y Detach anyway")
    tui.press("y", "q")
    tui.wait_for(f"{pid} detached")
    wait_for_result(tui)


@needs_root
@needs_tool("gdb")
def test_one_continue_in_gdb_runs_it(tui):
    pid = hold_tr(tui, "--debugger", "gdb -q -nx -iex 'set pagination off' -p {{PID}}")
    tui.press("z", "Enter")
    tui.wait_for("Run: gdb")
    tui.press("Enter")
    tui.wait_for(r"│\(gdb\)")
    assert (tui.folder / "result").read_text() == ""
    tui.type("continue\r")
    tui.wait_for(rf"process {pid}\) exited normally")
    wait_for_result(tui)
    tui.type("quit\r")
    tui.wait_for("ended: a key closes it")
    tui.press("x")
    tui.wait_for_no("gdb")
    assert tui.quit() == 0


def test_on_hit_gets_a_pane_a_stopped_process_and_clean_signals(tui):
    command = "grep -h -e State /proc/{{PID}}/status; grep -e SigBlk -e SigIgn /proc/self/status"
    tui.open(*AT_TR, "--on-hit", f"{command}; read x </dev/tty", *PIPE)
    ignored = tui.wait_for(r"State:\s+T.*\n│SigBlk:\s+0+ .*\n│SigIgn:\s+(\w+)")[1]
    assert int(ignored, 16) & 0x7FFFFFFF == 0
    tui.press("C-s", "o")
    tui.wait_for("1 of 2: Terminal")
    tui.press("o", "C-s", "Enter")
    wait_for_result(tui)


@pytest.mark.parametrize("way", ["quit", "quit-during-command", "hangup"])
def test_no_process_is_left_stopped(tui, way):
    pid = hold_tr(tui, "--debugger", "echo holding; sleep 1000")
    if way != "quit":
        tui.press("z", "Enter", "Enter")
        tui.wait_for("│holding")
        tui.press("C-s")
    if way == "hangup":
        tui.stop()
        wait_until(lambda: not Path(f"/proc/{pid}/exe").exists())
    else:
        assert tui.quit() == 0
        wait_for_result(tui)


def test_a_held_program_never_runs_if_quitting_kills(tui):
    args = ["--on-quit", "kill", "--no-tty", "--break", "sysexit:in-filename:touch"]
    tui.open(*args, "--", "touch", "ran")
    tui.wait_for("paused")
    assert tui.quit() == 137
    assert not (tui.folder / "ran").exists()


def test_a_hit_goes_when_its_process_is_killed(tui):
    pid = hold_tr(tui)
    os.kill(pid, signal.SIGKILL)
    tui.wait_for(f"{pid} SIGKILL")
    tui.wait_for_no("held at")


@needs_root
def test_a_backend_without_breakpoints_says_so(tui):
    tui.open("--backend", "ebpf", "--no-tty", "--", "sleep", "1000")
    tui.wait_for("running.*sleep")
    tui.type("bax\r")
    tui.wait_for("Refused: the ebpf backend does not control processes")
    tui.press("C-c", "q", "q", "t")
    assert tui.wait_for_exit() == 143
