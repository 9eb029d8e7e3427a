"""stats, against the same sums worked out from the JSON records."""

import json
import math
import random
from collections import Counter, defaultdict

import pytest
from captures import read
from harness import CORPORA, tracewire
from kernel_text import answer, at, text_of
from recordings import END, HEADER, as_lines, event, source
from reports import Run, live

EXEC = CORPORA / "x64-7.3-exec"


def counts(found):
    return {tuple(group["key"]): group["count"] for group in found["groups"]}


def made_up(records, *args):
    data = as_lines(
        [HEADER, source(), *(event(i, "tick", **r) for i, r in enumerate(records, 1)), END]
    )
    return json.loads(tracewire("stats", "--format", "json", "-i", "-", *args, input=data).stdout)


@pytest.mark.parametrize("by", [["--by", "name,cpu"], ["--by", "name", "--by", "cpu"]])
def test_counts_by_two_paths(by):
    found = answer("stats", EXEC, *by, "--where", "kind == trace-event")
    assert counts(found) == Counter((e["name"], e["cpu"]) for e in read(EXEC).events)
    assert found["selection"] and found["by"] == ["name", "cpu"]
    assert list(counts(found).values()) == sorted(counts(found).values(), reverse=True)


def test_an_event_needs_one_of_the_keys_and_the_value():
    records = [{"a": 1, "b": 2, "v": 5}, {"a": 1, "v": 6}, {"v": 7}, {"a": 1}]
    assert counts(made_up(records, "--by", "a,b")) == {(1, 2): 1, (1, None): 2}
    assert counts(made_up(records, "--by", "a", "--value", "v")) == {(1,): 2}
    assert counts(made_up(records, "--value", "v")) == {(): 3}


def test_a_list_on_the_way_counts_once_for_each_item():
    records = [{"l": [{"x": 1}, {"x": 2}]}, {"l": [{"x": 2}]}]
    assert counts(made_up(records, "--by", "l.x")) == {(2,): 2, (1,): 1}


@pytest.mark.parametrize("seed", range(5))
def test_figures_against_a_model(seed):
    rng = random.Random(seed)
    records = [
        {"g": rng.randrange(3), "v": rng.choice([-1, 1, 1]) * rng.getrandbits(rng.randrange(44))}
        for _ in range(2000)
    ]
    values = defaultdict(list)
    for record in records:
        values[record["g"]].append(record["v"])
    groups = made_up(records, "--by", "g", "--value", "v")["groups"]
    assert len(groups) == 3
    for group in groups:
        own = sorted(values[group["key"][0]])
        assert [group[k] for k in ("count", "sum", "min", "max")] == [
            len(own),
            sum(own),
            own[0],
            own[-1],
        ]
        for percent in 50, 90, 99:
            exact, told = own[math.ceil(len(own) * percent / 100) - 1], group[f"p{percent}"]
            assert told in own and 0 <= told - exact <= abs(exact) * 0.016
        for part in group["histogram"]:
            near, far = part["from"], part["to"]
            inside = [v for v in own if v == near or (near and 1 <= v / near < far / near)]
            assert part["count"] == len(inside)
        assert sum(part["count"] for part in group["histogram"]) == len(own)


def test_large_integers_stay_exact_and_other_values_are_named():
    values = [{"$int": "0xffffffffffffff01"}, 2, "text", {"$error": "EFAULT"}]
    found = made_up([{"v": value} for value in values], "--value", "v")
    (group,) = found["groups"]
    assert (group["count"], group["sum"], group["max"]) == (2, 2**64 - 253, 2**64 - 255)
    assert found["caveats"] == ["2 values left out for not being a number"]


def test_a_label_is_shown_and_the_number_kept():
    groups = answer("stats", EXEC, "--by", "fields.prev_state")["groups"]
    text = answer("stats", EXEC / "trace", "--by", "fields.prev_state")
    assert {tuple(group["labels"]): group["count"] for group in groups} == counts(text)
    assert all(isinstance(group["key"][0], int) for group in groups)


def test_text_draws_a_histogram():
    lines = [at(i, f"thing: size={size}") for i, size in enumerate([0, 4, 5, 7, 7, 16, 1000])]
    shown = [
        " ".join(row.split())
        for row in text_of("stats", lines, "--value", "fields.size").splitlines()
    ]
    assert shown[0] == "7 events in 1 group: 7 trace-event"
    assert shown[3] == "7 1039 0 7 1000 1000 1000"
    assert shown[7:13] == [
        "0 1 ########",
        "[4, 8) 4 " + "#" * 32,
        "[8, 16) 0",
        "[16, 32) 1 ########",
        "... 0",
        "[512, 1024) 1 ########",
    ]


def test_the_exit_belongs_to_the_last_program_of_a_process():
    run = Run()
    make = run.start(None, "make", at=0)
    child = run.start(make, "sh", at=1)
    run.exec(child, "cc", at=2)
    run.exit(child, code=1, at=12, rss=700)
    found = run.answer("stats", "--by", "program,exit.exit_code", "--value", "exit.duration_ns")
    assert [(g["key"], g["sum"]) for g in found["groups"]] == [(["cc", 1], 10_000_000)]
    assert found["caveats"] == ["1 program left out for not having ended"]


def test_a_costly_field_is_collected_for_a_live_command(tmp_path):
    script = "A=1 /bin/true; A=1 /bin/true; A='\033[2J' /bin/echo"
    found = live(tmp_path, "stats", "--by", "env.A", "--", "sh", "-c", script)
    assert counts(found) == {("1",): 2, ("\033[2J",): 1}
    assert b"\\e[2J" in tracewire("stats", "--by", "env.A", "--", "sh", "-c", script).stderr


def test_a_path_that_was_never_looked_for_is_not_blamed():
    done = tracewire("stats", "--where", "name == nope", "--by", "name", "-i", EXEC)
    assert done.stdout.startswith(b"No event was selected") and b"path" not in done.stderr
    done = tracewire("stats", "--by", "nope", "--value", "cpu", "-i", EXEC)
    assert b"'nope'" in done.stderr and b"'cpu'" not in done.stderr


def test_a_number_in_text_may_have_a_unit():
    values = ["700 [ns]", "20 ns", "3kB", "5 apples"]
    lines = [at(0, f"thing: size={value}") for value in values]
    (group,) = answer("stats", lines, "--value", "fields.size")["groups"]
    assert (group["count"], group["sum"]) == (3, 723)


def test_mistakes_in_paths():
    assert b"not a path" in tracewire("stats", "--by", "name,", "-i", EXEC, status=125).stderr
    assert b"'fields.nope'" in tracewire("stats", "--by", "fields.nope", "-i", EXEC).stderr
