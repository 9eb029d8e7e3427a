"""The exec tree that sched_process_fork, exec and exit give."""

import random
import re

import pytest
from captures import choose, each, line, load_meta, read
from harness import events, updates

THREADS = choose(has="threads")[0]


def story(reading):
    """Each fact as a word, with pids and ids replaced by names."""
    names, told = {}, []
    for record in reading.records:
        if record.get("kind") == "exec":
            names[record["id"]] = record["filename"]
            link = (
                record["parent"] and f" {record['parent']['link']} {names[record['parent']['id']]}"
            )
            told.append(f"exec {record['filename']}{link or ''}")
        elif record.get("kind") == "new-child":
            told.append("fork")
        elif record.get("update") == "exit":
            told.append(" ".join(["exit", *(names[id] for id in record["ids"])]))
    return told


def fork(parent, child):
    return line(
        f"sched_process_fork: comm=sh pid={parent} child_comm=sh child_pid={child}", f"sh-{parent}"
    )


def execs(pid, name):
    return line(f"sched_process_exec: filename={name} pid={pid} old_pid={pid}", f"sh-{pid}")


def exits(pid, more=""):
    return line(f"sched_process_exit: comm=sh pid={pid} prio=120{more}", f"sh-{pid}")


def has_all_three(folder):
    counts = load_meta(folder)["by_event"]
    return all(f"sched_process_{name}" in counts for name in ("fork", "exec", "exit"))


@pytest.mark.parametrize(
    "folder", each([f for f in choose(by_event=..., tracer="nop") if has_all_three(f)])
)
def test_each_event_of_plain_processes_is_a_fact(folder):
    reading = read(folder / "trace")
    forks = {
        e["fields"]["child_pid"]: e["fields"]["parent_pid"]
        for e in reading.named("sched_process_fork")
    }
    assert {e["pid"]: e["ppid"] for e in events(reading.records, "new-child")} == forks
    facts = events(reading.records, "exec")
    assert [(e["pid"], e.get("time_ns"), e["filename"]) for e in facts] == [
        (e["pid"], e.get("time_ns"), e["fields"]["filename"])
        for e in reading.named("sched_process_exec")
    ]
    assert not any({"argv", "env"} & fact.keys() for fact in facts)
    ends = updates(reading.records, "exit")
    assert {(e["pid"], e.get("time_ns")) for e in ends} == {
        (e["pid"], e.get("time_ns")) for e in reading.named("sched_process_exit")
    }
    assert sorted(id for end in ends for id in end["ids"]) == [fact["id"] for fact in facts]
    assert not any({"exit_code", "signal"} & end.keys() for end in ends)


def without_tgids(text):
    return re.sub(r"\( *\d+\) \[", "[", text)


def without_group_dead(text):
    return re.sub(r" group_dead=\w+", "", text)


@pytest.mark.parametrize("strip", [str, without_group_dead])
@pytest.mark.parametrize("options", [(), ("--formats", THREADS)], ids=["text", "typed"])
def test_threads_are_no_processes(strip, options):
    reading = read(strip((THREADS / "trace").read_text()), *options)
    assert story(reading) == [
        "exec ./threads",
        "fork",
        "exec /bin/true spawn ./threads",
        "exit /bin/true",
        "exec /proc/self/exe become ./threads",
        "exit ./threads /proc/self/exe",
    ]
    assert updates(reading.records, "exit")[-1]["time_ns"] == reading.events[-1]["time_ns"]


@pytest.mark.parametrize("strip", [str, without_group_dead])
def test_with_less_to_go_by_the_links_still_hold(strip):
    told = story(read(strip(without_tgids((THREADS / "trace").read_text()))))
    assert [fact for fact in told if fact not in ("fork", "exit")] == [
        "exec ./threads",
        "exec /bin/true spawn ./threads",
        "exit /bin/true",
        "exec /proc/self/exe become ./threads",
        "exit ./threads /proc/self/exe",
    ]


def test_clone_flags_tell_a_thread():
    newtask = line("task_newtask: pid=11 comm=sh clone_flags=3d0f00 oom_score_adj=0")
    assert story(read(execs(10, "a") + newtask + fork(10, 11) + exits(11))) == ["exec a"]


def test_a_child_links_to_the_program_that_forked_it():
    text = execs(10, "a") + fork(10, 11) + execs(10, "b") + exits(10) + execs(11, "c")
    assert story(read(text)) == ["exec a", "fork", "exec b become a", "exit a b", "exec c spawn a"]


def test_a_parent_that_ends_before_its_child_still_ends():
    assert story(read(execs(10, "a") + fork(10, 11) + exits(10))) == ["exec a", "fork", "exit a"]


def test_a_reused_pid_is_another_process():
    text = execs(10, "a") + fork(10, 11) + execs(11, "b") + exits(11) + execs(11, "c")
    assert story(read(text))[-2:] == ["exit b", "exec c"]


def test_without_forks_the_last_thread_ends_the_process():
    text = execs(10, "a") + exits(10, " group_dead=false")
    assert story(read(text)) == ["exec a"]
    assert story(read(text + exits(11, " group_dead=true"))) == ["exec a", "exit a"]


def test_a_long_chain_of_subshells():
    text = execs(1, "a") + "".join(fork(pid, pid + 1) for pid in range(1, 5000)) + execs(5000, "b")
    assert story(read(text)) == ["exec a", *["fork"] * 4999, "exec b spawn a"]


def test_text_pasted_with_a_terminals_padding_tells_the_same():
    text = without_tgids((THREADS / "trace").read_text())
    padded = read(text.replace("\n", "   \n"), "--formats", THREADS)
    assert padded.records == read(text, "--formats", THREADS).records


def test_events_in_any_order_settle_each_exec_at_most_once():
    choice = random.Random(1).choice
    lines = []
    for _ in range(20_000):
        a, b, group = (choice(range(1, 9)) for _ in range(3))
        dead = choice(["", " group_dead=true", " group_dead=false"])
        body = choice(
            [
                f"sched_process_fork: comm=a pid={a} child_comm=a child_pid={b}",
                f"sched_process_fork: comm=a pid={a} child_comm=a child_pid={b}",
                f"task_newtask: pid={b} comm=a clone_flags={choice(['0', '10000'])}",
                f"sched_process_exec: filename=f pid={a} old_pid={choice([a, b])}",
                f"sched_process_exit: comm=a pid={a} prio=1{dead}",
                "other: n=1",
            ]
        )
        lines.append(f"a-{a} {choice(['', '', f'({group}) '])}[0] 1: {body}\n")
    reading = read("".join(lines))
    facts = events(reading.records, "exec")
    settled = [id for end in updates(reading.records, "exit") for id in end["ids"]]
    assert len(facts) == len(reading.named("sched_process_exec"))
    assert len(settled) == len(set(settled)) > 0
