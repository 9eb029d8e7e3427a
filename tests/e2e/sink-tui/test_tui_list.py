"""sink-tui: the list, the tree, search, details and copy."""

import json
import re
import subprocess

import pytest
from harness import ENV, TRACEWIRE, needs_tool, wait_until
from tui_session import exec_record, exit_record

pytestmark = needs_tool("tmux")

NESTED = "sh -c 'exec env /bin/echo leaf'; true"


def numbered(count):
    return [exec_record(n, 1000 + n, ["job", f"number-{n}"]) for n in range(1, count + 1)]


def test_each_outcome_has_a_status_in_words(tui):
    script = "/bin/true; /bin/false; sh -c 'kill -SEGV $$'; /no/such; /etc/passwd; exit 3"
    tui.trace(script, env={"NO_COLOR": "1"}, width=80, height=24)
    for row in [
        "exit 0 +sh +/bin/true",
        "exit 1 +sh +/bin/false",
        "SIGSEGV +sh +/usr/bin/sh -c 'kill",
        "ENOENT +sh +/no/such",
        "EACCES +sh +/etc/passwd",
    ]:
        tui.wait_for(rf"\d+ {row}")
    assert not re.search(r"\033\[([0-9;]*;)?[39][0-8][;m]", tui.screen(colors=True))
    assert tui.quit() == 3


def test_one_exit_changes_every_row_of_the_process_and_adds_none(tui):
    tui.open("--filter", "exec", "--", "/usr/bin/env", "/usr/bin/nice", "/bin/sh", "-c", "read x")
    tui.wait_for(r"(?s)(\d+) running .*\1 running .*\1 running ")
    tui.press("C-d")
    tui.wait_for(r"(?s)(\d+) exit 1 .*\1 exit 1 .*\1 exit 1 .*ended with status 1")
    assert "Events 3 of 3" in tui.screen()


def test_parent_and_backtrace(tui):
    tui.trace(NESTED)
    tui.press("Up", "t")
    tui.wait_for(
        r"│ {5,}\d+ exit 0 +/usr/bin/sh -c .*true.*\n"
        r"│   S +\d+ exit 0 +/usr/bin/sh -c 'exec env.*\n"
        r"│   B +\d+ exit 0 +/usr/bin/env /bin/echo leaf.*\n"
        r"│ > B +\d+ exit 0 +/bin/echo leaf"
    )
    tui.press("k", "Enter")
    tui.wait_for_selected("/usr/bin/env /bin/echo")
    tui.press("u")
    tui.wait_for_selected("sh -c 'exec env")
    tui.press("u", "u")
    tui.wait_for("no parent exec")
    tui.wait_for_selected("; true")


def test_eviction_keeps_the_newest_and_says_so(tui):
    chain = [exec_record(n, n, ["job", f"number-{n}"], parent=n - 1) for n in range(1, 10_001)]
    tui.replay([*chain, exit_record(1, [1], exit_code=1)], "--max-events", "3")
    tui.wait_for("Events 10000 of 10000, 9997 evicted")
    assert re.findall(r"number-(\d+)", tui.screen()) == ["9998", "9999", "10000"]
    tui.press("t")
    tui.wait_for(r"Incomplete: earlier execs were evicted.*\n.* S .*number-9998")
    tui.press("q", "r", "Home", "u")
    tui.wait_for("parent exec was evicted")
    tui.wait_for(r"…/bin/job number-9998.*\n.*…└ /bin/job number-9999.*\n.*…  └ /bin/job")


def test_moving_and_following(tui):
    tui.replay(numbered(200))
    for keys, number in [
        (["k", "Up"], 198),
        (["Home", "j", "Down"], 3),
        (["NPage"], 39),
        (["PPage"], 3),
        (["End"], 200),
        (["Home", "f"], 200),
    ]:
        tui.press(*keys)
        tui.wait_for_selected(f"number-{number} ")


def test_long_rows_scroll_sideways(tui):
    tui.replay([exec_record(1, 7, ["job", "x" * 100, "tail"])], width=80)
    tui.wait_for("x…$")
    tui.press("l", "Right", "l", "l")
    tui.wait_for_selected("7 unknown +x+ tail")
    tui.press("h", "Left", "h", "h")
    tui.wait_for("/bin/job x")


def test_time_cwd_and_environment_columns(tui):
    tui.trace("cd /usr; unset GONE; NEW=1 OLD=b /bin/true", env={"GONE": "1", "OLD": "a"})
    tui.press("i", "w", "e")
    tui.wait_for(r"\d\d:\d\d:\d\d\.\d{6} .*\[/usr\] -GONE \+NEW=1 ~OLD=b ")


def test_tree_folds_branches_and_path_misses(tui):
    tui.trace("env PATH=/a:/b:/usr/bin true; sh -c '/bin/false; :'; /no/such; :")
    tui.wait_for("ENOENT +env +/a/true")
    tui.press("r")
    tui.wait_for(r"├ /usr/bin/env .*\n.*│ └ /usr/bin/true  \(2 PATH misses\)")
    assert "/a/true" not in tui.screen()
    tui.press("Home", "x")
    tui.wait_for_selected("└ /bin/false")
    tui.press("Space")
    tui.wait_for_selected(r"├ \[\+\] /usr/bin/sh")
    assert "└ /bin/false" not in tui.screen()
    tui.press("x")
    tui.wait_for_selected("└ /bin/false")
    tui.press("x", "a")
    tui.wait_for_selected("└ /no/such")
    tui.wait_for("ENOENT +env +│ ├ /a/true")


def test_search(tui):
    tui.replay(numbered(120))
    tui.search("NUMBER-11")
    tui.wait_for(" 1/11")
    tui.press("n", "n")
    tui.wait_for(" 3/11")
    tui.wait_for_selected("number-111 ")
    tui.press("p", "p", "p", "m")
    tui.wait_for(r"(?s)\[matches\].* 11/11")
    assert len(re.findall("/bin/job", tui.screen())) == 11
    tui.press("C-f")
    tui.type("NUMBER-1.$")
    tui.wait_for("^0/0")
    tui.press("M-r")
    tui.wait_for(r"^\d+/10 .*Regex")
    tui.press("M-c")
    tui.wait_for("^0/0 .*Match case")
    tui.type("(")
    tui.wait_for("missing closing parenthesis")
    tui.press("Escape")
    tui.wait_for_no(r"Search:|\[matches\]")


def test_search_by_expression_and_by_id(tui):
    records = [
        exec_record(n, 100 + n, ["cc" if n % 4 else "ld", f"{n}.c"], n // 2) for n in range(1, 41)
    ]
    records[6]["argv"] = ["cc", "pid > 138"]
    tui.replay(
        [
            {"type": "source", "source": 0},
            *(r | {"time_ns": r["time_ns"] + 10**10} for r in records),
        ]
    )
    for query, count in [
        ('program == ld && argv ~ "?0.c"', 2),
        ("pid > 138", 3),  # one of them as text
        ("parent.id == 3", 2),
        ("time >= 30ms", 10),
        ("time_ns <= 10003000000", 3),
        ("#1", 1),
    ]:
        tui.search(query)
        tui.wait_for(rf"  [\d-]+/{count}\b(?! so far)")
    tui.search("#27")
    tui.wait_for_selected(r"#27 +127 .* 27\.c")
    tui.press("/", "M-e")
    tui.type("pid >")
    tui.wait_for("^at 6: .*Expression")
    tui.press("Escape")
    tui.wait_for_no("Search:|#26")
    tui.press("#")
    tui.wait_for("#26 +126 ")


def test_files_and_error_output_are_tabs_of_their_program(tui):
    script = "cat in missing >out; printf 'a\\033[2Jb\\n' >&2"
    (tui.folder / "in").touch()
    tui.trace(script, "--files", "--stderr", width=200)
    assert " read " not in tui.screen()
    tui.select("/cat in")
    tui.press("v", "BTab")
    tui.wait_for(r"(?s)\[Error output\].*cat: missing: No such file")
    tui.press("BTab")
    tui.wait_for(r"(?s)Changed \(1\).*write +\S+/out on fd 1.*Read \(.*read +\S+/in ")
    tui.press("End")
    tui.wait_for(r"missing +\S+/missing ")
    tui.press("Tab", "u")
    tui.wait_for(r"│ a\\e\[2Jb ")


def test_a_touch_without_its_exec_is_a_row(tui):
    touch = {"type": "event", "source": 0, "id": 1, "kind": "network", "by": None, "pid": 5}
    tui.replay([touch | {"op": "bind", "address": "127.0.0.1", "port": 80, "result": -13}])
    tui.wait_for("bind +127.0.0.1:80 failed: EACCES")


def test_search_takes_in_new_events(tui):
    script = "/bin/echo one; read x; /bin/echo two; read x"
    tui.open("--focus", "events", "--", "sh", "-c", script)
    tui.wait_for("│one")
    tui.search("/bin/echo")
    tui.wait_for(" 1/2")
    tui.press("C-s", "Enter")
    tui.wait_for(" 1/3")


def test_details(tui):
    script = tui.folder / "script"
    script.write_text("#!/bin/sh -e\nINNER=2 /bin/true 7</etc/passwd\n")
    script.chmod(0o755)
    tui.trace("OUTER=1 ./script; :")
    tui.press("Up", "v")
    for line in [
        r"Result +0 \(Success\)",
        r"Started +\d{4}-\d\d-\d\d \d\d:",
        r"Duration +\d",
        r"CPU +\d.* user, \d.* system",
        r"Peak memory +\d",
        f"Directory +{tui.folder}",
        r"User +\d+ \(\w+\)",
        "Cgroup +/",
        "Spawned by +./script",
    ]:
        tui.wait_for(line)
    tui.press("Tab")
    tui.wait_for(r"start of the trace.*\n.*\+INNER=2.*\n.*\+OUTER=1")
    tui.press("p")
    tui.wait_for(r"parent exec.*\n.*\+INNER=2")
    assert "+OUTER" not in tui.screen()
    tui.press("Tab")
    tui.wait_for(r"\+ +7 /etc/passwd +O_RDONLY")
    tui.press("Tab", "u")
    tui.wait_for("Interpreter +/bin/sh -e")
    tui.press("Escape")
    tui.wait_for_no(r"\[Info\]")


def test_trace_events_notices_and_loss(tui):
    event = {"type": "event", "source": 0, "pid": 5, "time_ns": 1_500_000_000}
    fields = {
        "prev_comm": "a b",
        "next_pid": -1,
        "ratio": 0.5,
        "at": {"$int": "0xffffffff81000000"},
    }
    tui.replay(
        [
            event | {"id": 1, "kind": "warning", "message": "mind this"},
            {"type": "loss", "source": 0, "count": 12, "reason": "ring full"},
            event | {"id": 2, "kind": "trace-event", "name": "sched_switch", "fields": fields},
        ]
    )
    tui.wait_for("warning +mind this")
    tui.wait_for("lost 12 records: ring full")
    tui.wait_for("records lost: 12")
    tui.wait_for("sched_switch prev_comm='a b' next_pid=-1")
    tui.press("Enter")
    tui.wait_for(r"(?s)time +1\.500000.*next_pid +-1 .*ratio +0\.5 .*at +0xffffffff81000000")


def test_flawed_values_look_different(tui):
    argv = ["job", {"$partial": "half", "reason": "cut"}, {"$error": "EFAULT"}]
    tui.replay([exec_record(1, 7, argv, env={"$error": "EPERM"}), exec_record(2, 8, ["fine"])])
    screen = tui.screen(colors=True)
    assert re.search(r"\033\[4m\033\[33m(\033\[49m)?half<partial: cut>", screen)
    assert re.search(r"7m\033\[31m(\033\[49m)?<unreadable: EFAULT>", screen)
    tui.press("Up", "v")
    tui.wait_for(r"argv\[1\] +half<partial: cut>.*\n.*argv\[2\] +<unreadable: EFAULT>")
    tui.press("Tab")
    tui.wait_for(r"(?s)\[Environment\].*<unreadable: EPERM>")


@pytest.mark.parametrize("wrong", [None, 7, "text", [[1]], {"a": {}}, {"$error": "EIO"}])
def test_fields_of_the_wrong_type(tui, wrong):
    names = ["result", "comm", "filename", "argv", "env", "cwd", "cred", "interpreters", "fds"]
    record = exec_record(1, 7, ["job"]) | dict.fromkeys(names, wrong)
    tui.replay([record, exit_record(7, [1], exit_code=wrong, usage=wrong)])
    for keys, expected in [("ewv", "Filename"), ("\t", r"\[Env"), ("\t", r"\[Desc"), ("cw", "Cop")]:
        tui.type(keys)
        tui.wait_for(expected)
    tui.press("q")
    assert tui.quit() == 0


def test_copy(tui):
    tui.trace("cd /usr && NEW='x y' /bin/sh -c 'echo \"$NEW\" $PWD' 'a b' </dev/null; :")
    tui.press("Up")

    def copy(key):
        tui.press("c", key)
        return tui.take_clipboard()

    for key in "co":
        done = subprocess.run(["bash", "-c", copy(key)], env=ENV, capture_output=True, check=True)
        assert done.stdout == b"x y /usr\n"
    assert "env -i" in copy("o")
    assert re.search("< ?/dev/null", copy("s"))
    assert copy("a") == "/bin/sh -c 'echo \"$NEW\" $PWD' 'a b'"
    assert {"'NEW=x y'", "LC_ALL=C.UTF-8"} <= set(copy("e").splitlines())
    assert "+'NEW=x y'" in copy("d").splitlines()
    assert copy("n") == "/bin/sh"
    assert copy("r") == "0 (Success)"
    assert re.fullmatch(r" *\d+ exit 0 +sh /bin/sh -c .* 'a b'", copy("w"))


def test_copy_through_a_command(tui):
    tui.replay(numbered(1), "--clipboard", "cat >part && mv part copied")
    tui.press("c", "a")
    wait_until((tui.folder / "copied").exists)
    assert (tui.folder / "copied").read_text() == "job number-1"


def test_hostile_text_never_reaches_the_terminal(tui):
    hostile = "\033]2;owned\a\033[31;5m\x9b2J\x01B\r\n\u202eend"
    tui.start(["sh", "-c", 'read x; exec "$@"', "-", TRACEWIRE, "tui", "-i", "trace.jsonl"])
    fields = {"comm": hostile, "filename": hostile, "cwd": hostile, "env": [f"{hostile}={hostile}"]}
    records = [
        {"type": "event", "source": 0, "id": 1, "kind": "warning", "message": hostile},
        exec_record(2, 7, [hostile, hostile], fds=[{"fd": 0, "path": hostile}], **fields),
        {"type": "end"},
    ]
    (tui.folder / "trace.jsonl").write_text("".join(json.dumps(r) + "\n" for r in records))
    tui.run("pipe-pane", f"cat >{tui.folder}/raw")
    tui.press("Enter")
    tui.wait_for(r"\\e\]2;owned")
    for keys, expected in [("ewt", "S spawned"), ("qv", "argv"), ("\t", r"\[Env"), ("\t", r"\[De")]:
        tui.type(keys)
        tui.wait_for(expected)
    tui.press("c", "a")
    assert tui.take_clipboard().isprintable()
    tui.press("q")
    assert tui.quit() == 0
    raw = wait_until(lambda: b"finished" in (data := (tui.folder / "raw").read_bytes()) and data)
    for control in ["\033]2", "\033[31;5m", "\x9b", "\x01", "\u202e"]:
        assert control.encode() not in raw
    assert tui.ask("pane_title") != "owned"


def test_a_hostile_argv_of_a_real_process(tui):
    tui.trace(r"""/bin/true "$(printf '\033]2;owned\007\377')" 日本語; :""")
    tui.wait_for(r"/bin/true \$'\\e\]2;owned\\(a|x07)\\xff' '?日本語'? +│$")
    assert tui.ask("pane_title") != "owned"


def test_mouse(tui):
    tui.replay(numbered(100), "--no-follow")
    tui.mouse(0, 30, 5)
    tui.wait_for_selected("number-5 ")
    tui.mouse(65, 30, 5)
    tui.wait_for_selected("number-8 ")
    assert "number-3 " not in tui.screen()
    tui.mouse(0, 30, 5)
    tui.wait_for(r"argv\[1\] +number-8")


def test_pasted_text_is_not_taken_for_keys(tui):
    tui.replay(numbered(30))
    tui.type("\033[200~qqq\033[201~/\033[200~number-7\r\033[201~")
    tui.wait_for(r"Search: number-7\n1/1")


def test_a_locale_without_utf8(tui):
    tui.replay([exec_record(1, 7, ["job", "é"])], env={"LC_ALL": "C"})
    tui.wait_for(r"^\|>.*/bin/job '?\\u00e9")
    assert tui.screen().isascii()
