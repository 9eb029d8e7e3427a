"""flame: folded stacks from programs, a function graph and stack traces."""

from captures import read
from harness import CORPORA, tracewire
from kernel_text import GRAPH, answer, at, lost, text_of
from reports import MS, Run


def weights(text):
    return {stack: int(weight) for stack, weight in (r.rsplit(" ", 1) for r in text.splitlines())}


def test_a_function_graph_by_self_time():
    assert weights(text_of("flame", GRAPH)) == {
        "outer": 10_000,
        "outer;middle": 4000,
        "outer;middle;leaf": 3000,
        "outer;leaf": 3000,
        "other": 5000,
    }


def test_a_real_call_and_its_callees_add_up_to_its_duration():
    capture = CORPORA / "x64-6.1-graph"
    exits = [e["fields"] for e in read(capture).named("funcgraph_exit")]
    total = sum(f["duration_ns"] for f in exits if f["depth"] == 0 and f["func"] == "vfs_read")
    folded = weights(text_of("flame", capture))
    assert sum(w for stack, w in folded.items() if stack.split(";")[0] == "vfs_read") == total > 0


def test_a_line_ends_in_one_number():
    run = Run()
    for command in "sleep 0.1", "head 7":
        run.exit(run.start(None, command, at=0), at=1)
    assert set(weights(run.text("flame"))) == {"sleep_0.1", "head_7"}


def test_callers_are_unknown_after_a_loss():
    lines = GRAPH.splitlines(keepends=True)
    done = tracewire("flame", "-i", "-", input="".join([*lines[:8], lost(), *lines[8:]]).encode())
    assert weights(done.stdout.decode())["[unknown];[unknown];leaf"] == 2000
    assert b"may be incomplete: 9 records lost" in done.stderr


def test_stack_traces_count_once_with_the_user_part_below():
    kernel = "<stack trace>\n => inner+0x10/0x20\n => outer"
    lines = [at(0, kernel), at(1, kernel), at(2, "<user stack trace>\n =>  <00007f0000001000>")]
    assert weights(text_of("flame", lines)) == {
        "sh;outer;inner": 1,
        "sh;0x7f0000001000;outer;inner": 1,
    }


def test_real_stack_traces_agree_in_text_and_binary():
    capture = CORPORA / "x64-7.3-stacktrace"
    folded = weights(text_of("flame", capture))
    assert folded == weights(text_of("flame", capture / "trace"))
    assert sum(folded.values()) == len(read(capture).named("kernel_stack"))
    assert answer("flame", capture, "--from", "execs")["unit"] == "ns"


def test_programs_by_self_time_with_names_that_stay_one_frame():
    run = Run()
    make = run.start(None, "make", at=0)
    for start, command in (10, ["cc", "a.c"]), (30, ["cc", "a.c"]), (50, ["x;y\nz"]):
        run.exit(run.start(make, command, at=start), at=start + 10)
    run.exit(make, at=100)
    assert weights(run.text("flame")) == {
        "make": 70 * MS,
        "make;cc a.c": 20 * MS,
        "make;x\\x3by z": 10 * MS,
    }
    assert {"frames": ["make", "x;y z"], "weight": 10 * MS} in run.answer("flame")["stacks"]


def test_a_long_chain_is_cut_and_keeps_its_time():
    run = Run()
    pid = run.start(None, "again", at=0)
    for time in range(1, 600):
        run.exec(pid, "again", at=time)
    run.exit(pid, at=600)
    found = run.answer("flame")
    assert max(len(stack["frames"]) for stack in found["stacks"]) == 512
    assert sum(stack["weight"] for stack in found["stacks"]) == 600 * MS
    assert "88 frames too deep" in found["caveats"][0]


def test_what_execs_lack_is_no_caveat_of_a_function_graph():
    done = tracewire("flame", "-i", CORPORA / "x64-6.1-graph")
    assert done.stdout and done.stderr == b""
