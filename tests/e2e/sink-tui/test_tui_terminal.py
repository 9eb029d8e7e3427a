"""sink-tui: the command's terminal, the layout, configuration, and the ways out."""

import os
import random
import re
import signal
import subprocess
from pathlib import Path

import pytest
from harness import ENV, TRACEWIRE, needs_root, needs_tool, tracewire, wait_until
from tui_session import exec_record

pytestmark = needs_tool("tmux")

SHOW_SIZE = "trap 'stty size' WINCH; stty size; while :; do read x; done"


def test_the_command_has_a_real_terminal(tui):
    tui.open("--", "sh", "-c", r"""read x </dev/tty; printf '\033[31mgot %s\033[m\n' "$x" """)
    tui.type("qé\r")
    tui.wait_for("│got qé")
    assert "\033[31mgot qé" in tui.screen(colors=True).replace("\033[49m", "")
    tui.wait_for("ended with status 0")
    assert tui.quit() == 0


def test_keys_reach_the_command(tui):
    script = r"stty raw -echo; printf '\033[?1hready '; head -c 9 | od -An -tx1; read x"
    tui.open("--", "sh", "-c", script)
    tui.wait_for("│ready")
    tui.press("M-s", "C-c", "Up", "M-x", "Tab", "Escape")
    tui.wait_for("13 03 1b 4f 41 1b 78 09 1b")


def test_a_full_screen_program(tui):
    script = r"""echo before; read x; printf '\033[?1049h\033[2J\033[3;11Hfull'; read x
        printf '\033[?1049l'; read x"""
    tui.open("--", "sh", "-c", script)
    tui.wait_for("│before")
    tui.press("Enter")
    tui.wait_for(r"Terminal.*\n│ +│\n│ +│\n│ {10}full")
    tui.press("Enter")
    tui.wait_for(r"Terminal.*\n│before")


def test_scrollback(tui):
    tui.open("--", "sh", "-c", "seq 100; read x")
    tui.wait_for("│100 ")
    tui.press("M-PPage")
    tui.wait_for(r"│87 .*\n.*14 lines back")
    tui.mouse(64, 10, 30)
    tui.wait_for("17 lines back")
    tui.press("x")
    tui.wait_for("│100 .*\n│x")


def test_binary_output_does_no_harm(tui):
    noise = random.Random(1).randbytes(100_000)
    sequences = b"\033[5b\xcc\x81\033[5b\033[" + b"1;" * 60 + b"m\r\xc2\x85\xc2\x85\033[K"
    (tui.folder / "noise").write_bytes(sequences + noise)
    tui.trace(r"stty -echo; cat noise; printf '\030\033cintact'")
    tui.wait_for("│intact")
    assert tui.quit() == 0


def test_resize_layout_grow_and_shrink(tui):
    tui.open("--focus", "events", "--", "sh", "-c", SHOW_SIZE, width=80, height=24)
    tui.wait_for("│7 78 ")
    tui.resize(100, 42)
    tui.wait_for("│14 98 ")
    tui.press("s")
    tui.wait_for("│18 98 ")
    tui.press("M-l")
    tui.wait_for("││38 48 ")
    tui.press("g")
    tui.wait_for("││38 38 ")
    tui.resize(30, 8)
    tui.wait_for("Too small: 30x8")
    tui.resize(100, 42)
    tui.wait_for("Events.*Terminal")


def test_no_tty(tui):
    tui.trace("readlink /proc/$$/fd/0 /proc/$$/fd/1 /proc/$$/fd/2 | cat >streams", "--no-tty")
    assert (tui.folder / "streams").read_text() == "/dev/null\n" * 3
    assert "Terminal" not in tui.screen()


def test_a_recording_on_standard_input(tui):
    tracewire("json", "-o", tui.folder / "trace.jsonl", "--", "/bin/echo", "piped")
    tui.start(["sh", "-c", 'cat trace.jsonl | "$0" tui -i -', TRACEWIRE])
    tui.wait_for("exit 0 .*/bin/echo piped")
    tui.press("b")
    tui.wait_for("Breakpoints need a command")
    assert tui.quit() == 0


def test_quit_waits_for_the_command(tui):
    os.mkfifo(tui.folder / "gate")
    tui.open("--", "sh", "-c", "read x <gate; seq 50000; exit 4")
    tui.press("C-s", "q")
    tui.wait_for("Waiting for the command")
    tui.press("Escape")
    tui.wait_for_no("Waiting for the command")
    tui.press("q")
    tui.wait_for("Waiting for the command")
    (tui.folder / "gate").write_text("\n")
    assert tui.wait_for_exit() == 4


@pytest.mark.parametrize(
    ("choice", "keys", "number"),
    [("terminate", "q", 15), ("kill", "q", 9), ("wait", "qt", 15), ("wait", "qk", 9)],
)
def test_quit_ends_every_process_if_asked(tui, choice, keys, number):
    script = "setsid sleep 1000 & sleep 1001"
    tui.open("--on-quit", choice, "--no-tty", "--", "sh", "-c", script)
    pids = [tui.wait_for(rf"(\d+) running.*bin/sleep {time}")[1] for time in (1000, 1001)]
    tui.type(keys)
    assert tui.wait_for_exit() == 128 + number
    for pid in pids:
        wait_until(lambda pid=pid: not Path(f"/proc/{pid}/exe").exists())


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
@pytest.mark.parametrize("command", [["sleep", "1000"], ["true"]])
def test_a_signal_restores_the_terminal(tui, number, command):
    tui.open("--", *command)
    tui.wait_for("running.*sleep|ended with")
    os.kill(tui.pid, number)
    assert tui.wait_for_exit() == (128 + number if command[0] == "sleep" else 0)


def test_it_goes_when_its_terminal_does(tui):
    tui.open("--", "sleep", "1000")
    pids = [tui.wait_for(r"(\d+) running.*sleep")[1], tui.pid]
    tui.stop()
    for pid in pids:
        wait_until(lambda pid=pid: not Path(f"/proc/{pid}/exe").exists())


def test_idle_it_is_never_woken_and_catches_no_signal(tui):
    tui.replay([exec_record(1, 7, ["job"])])
    status = Path(f"/proc/{tui.pid}/status")

    def wakes():
        return re.search(r"^voluntary_ctxt_switches:\s*(\d+)", status.read_text(), re.M)[1]

    def slept_a_while():
        before = wakes()
        tui.run("run-shell", "sleep 0.5")
        return wakes() == before

    wait_until(slept_a_while)
    caught = int(re.search(r"SigCgt:\s*(\w+)", status.read_text())[1], 16)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGWINCH, signal.SIGTSTP):
        assert not caught >> (number - 1) & 1


def test_keys_and_colours_come_from_the_pipeline_file(tui):
    (tui.folder / "pipeline.yaml").write_text("""
version: 1
sources: [{backend: ptrace, command: [/bin/true]}]
sinks:
  - sink: tui
    options:
      keys: {quit: x ctrl+q, help: f2}
      theme: {program: 208 on blue}
""")
    tui.start([TRACEWIRE, "run", "pipeline.yaml"])
    tui.wait_for("F2 Help  X Quit")
    tui.wait_for("ended with")
    assert "Next failure" not in tui.screen()
    assert "\033[38;5;208m\033[44m/bin/true" in tui.screen(colors=True)
    tui.press("q", "F2")
    tui.wait_for(r"(?s)ENOENT +The exec found no such file.*X Ctrl\+Q +Quit +quit")
    tui.press("q", "C-q")
    assert tui.wait_for_exit() == 0


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--keys", "qiut=x"], "did you mean 'quit'"),
        (["--keys", "quit=ctrl+i"], "'ctrl+i' is not a key"),
        (["--keys", "quit=x", "--keys", "help=x"], "given to both quit and help"),
        (["--theme", "progam=red"], "did you mean 'program'"),
        (["--theme", "program=bold reed"], "'reed' does not fit"),
        (["--theme", "program=256"], "'256' does not fit"),
        (["--max-events", "-1"], "must not be negative"),
        ([], "needs a terminal"),
    ],
)
def test_mistakes_are_named_before_the_command_runs(tmp_path, args, message):
    command = ["--", "touch", tmp_path / "ran"]
    done = tracewire("tui", *args, *command, status=125, start_new_session=True)
    assert message in done.stderr.decode()
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("kind", ["dumb", "no-such-terminal"])
def test_a_terminal_that_cannot_be_drawn_on(tui, kind):
    tui.start([TRACEWIRE, "tui", "--", "touch", "ran"], env={"TERM": kind})
    assert tui.wait_for_exit() == 125
    assert f"terminal of type '{kind}'" in tui.screen()
    assert not (tui.folder / "ran").exists()


@needs_root
def test_system_wide(tui):
    uid = 2_100_000_000 + os.getpid()  # no other process on the machine has it
    tui.open("--backend", "ebpf", "--system-wide", "--uid", str(uid))
    subprocess.run(["/bin/true", "elsewhere"], user=uid, env=ENV, check=True)
    tui.wait_for("exit 0 .*/bin/true elsewhere")
    assert "Terminal" not in tui.screen()
    assert tui.quit() == 0


def test_the_command_gets_the_type_of_its_own_terminal(tui):
    tui.trace('echo "type $TERM."')
    tui.wait_for(r"│type xterm-256color\.")


def test_the_details_say_what_a_running_program_waits_on(tui):
    tui.open("--", "sh", "-c", "head -1 | sort -r")
    tui.wait_for("running.*head -1")
    tui.press("C-s")
    tui.select("/sort -r")
    tui.press("v")
    tui.wait_for("Waiting on +pipe")
    tui.wait_for(r"Held by +process \d+, #\d+ .*head -1")
