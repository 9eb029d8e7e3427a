"""summary: where did the time go?"""

import sys

import pytest
from harness import tracewire
from reports import MS, Run, live, names


def build():
    """A serial configure, two compilers side by side, and a link."""
    run = Run()
    make = run.start(0, "make all", at=0)
    configure = run.start(make, "configure", at=0)
    for start in (0, 100, 200):
        run.exit(run.start(configure, "cc conftest.c", at=start + 10), at=start + 100, cpu=80)
    run.exit(configure, at=300, cpu=20)
    slow = run.start(make, "gcc -c src/deflate.c", at=300)
    cc1 = run.start(slow, "cc1 -quiet src/deflate.c -o /tmp/ccAbCdEf.s", at=310)
    run.exit(run.start(make, "gcc -c crc.c", at=310), at=700, cpu=390, rss=500)
    run.exit(cc1, at=700, cpu=380, rss=9000)
    run.exit(slow, at=710, cpu=5, rss=100)
    run.exit(run.start(make, "ld -o libz.so deflate.o", at=710), at=990, cpu=270)
    run.exit(make, at=1000, cpu=5)
    return run


def test_self_time_cpu_and_memory_by_program():
    answer = build().answer("summary")
    rows = {
        p["program"]: (p["count"], p["self_ns"] // MS, p["cpu_ns"] // MS, p["max_rss_kb"])
        for p in answer["programs"]
    }
    assert rows == {
        "gcc": (2, 410, 395, 500),
        "cc1": (1, 390, 380, 9000),
        "ld": (1, 280, 270, 1),
        "cc": (3, 270, 240, 1),
        "configure": (1, 30, 20, 1),
        "make": (1, 10, 5, 1),
    }
    assert (answer["wall_ns"], answer["cpu_ns"]) == (1000 * MS, 1310 * MS)
    assert (answer["parallelism"], answer["concurrency"]) == (1.31, 1.39)
    assert names(answer["slowest"])[:3] == ["cc1 deflate.c", "gcc crc.c", "ld libz.so"]
    assert answer["complete"]


def test_serial_stretches_and_the_last_chain():
    answer = build().answer("summary")
    stretches = [
        (s["start_ns"] // MS, s["duration_ns"] // MS, s["mostly_in"]["name"])
        for s in answer["serial_stretches"]
    ]
    assert stretches == [(0, 310, "configure"), (700, 300, "ld libz.so")]
    assert answer["serial_ns"] == 610 * MS
    assert names(answer["last_chain"]) == ["make all", "ld libz.so"]


def test_brief_overlaps_do_not_split_a_stretch():
    run = Run()
    script = run.start(0, "configure", at=0)
    for start in range(0, 1000, 100):
        left, right = (
            run.start(script, "echo", at=start + 90),
            run.start(script, "sed", at=start + 90),
        )
        run.exit(left, at=start + 95)
        run.exit(right, at=start + 96)
    run.exit(script, at=1010)
    [stretch] = run.answer("summary")["serial_stretches"]
    assert (stretch["duration_ns"], stretch["steps"]) == (1010 * MS, 21)


def test_a_plain_fork_counts_for_its_program_and_an_exec_ends_the_one_before():
    run = Run()
    shell = run.start(0, "sh job", at=0)
    run.exit(run.fork(shell, at=0), at=10, cpu=7)
    run.exec(shell, "sort", at=25)
    run.exit(shell, at=100, cpu=40)
    steps = {s["name"]: (s["self_ns"], s["cpu_ns"]) for s in run.answer("summary")["slowest"]}
    assert steps == {"sh job": (25 * MS, 17 * MS), "sort": (75 * MS, 30 * MS)}


def test_text():
    text = build().text("summary", "--top", "2")
    assert text.startswith("1.00 s wall, 1.31 s CPU, parallelism 1.31\n")
    assert "  390 ms    28%  380 ms  8.78 MiB  #14 cc1 deflate.c\n" in text
    assert "... and 4 more" in text


def test_a_parent_is_not_charged_for_its_child(tmp_path):
    burn = "import time\nx = b'x' * (64 << 20)\nwhile time.process_time() < 0.4: pass"
    answer = live(tmp_path, "summary", "--", "sh", "-c", '"$0" -c "$1"; :', sys.executable, burn)
    python, shell = sorted(answer["programs"], key=lambda p: p["program"])
    assert python["cpu_ns"] > 350 * MS > 3 * shell["cpu_ns"]
    assert python["max_rss_kb"] > 64 << 10 > 4 * shell["max_rss_kb"]


def test_failed_path_lookups(tmp_path):
    script = "PATH=/none/a:/none/b:/usr/bin; env true; env true; env nosuch; env /none/x; :"
    answer = live(tmp_path, "summary", "--", "sh", "-c", script)
    assert answer["failed_lookups"] == [
        {"name": "true", "misses": 4, "searches": 2, "found": 2},
        {"name": "nosuch", "misses": 3, "searches": 1, "found": 0},
    ]
    assert answer["failed_execs"] == 8


def test_an_interpreter_that_env_searches_for_is_found(tmp_path):
    (tmp_path / "job").write_text("#!/usr/bin/env sh\n")
    (tmp_path / "job").chmod(0o755)
    answer = live(tmp_path, "summary", "--", "env", "PATH=/none:/usr/bin", "./job")
    assert answer["failed_lookups"] == [{"name": "sh", "misses": 1, "searches": 1, "found": 1}]


def test_live_and_recorded_answers_are_the_same(tmp_path):
    sinks = "[{sink: json, output: r.jsonl}, {sink: summary, output: live.txt}]"
    pipeline = f"{{version: 1, sources: [{{backend: ptrace}}], sinks: {sinks}}}"
    (tmp_path / "p.yaml").write_text(pipeline)
    tracewire("run", "p.yaml", "--", "sh", "-c", "ls | cat; env true", cwd=tmp_path)
    recorded = tracewire("summary", "-i", "r.jsonl", cwd=tmp_path).stdout
    assert b"Slowest execs" in recorded
    assert recorded == (tmp_path / "live.txt").read_bytes()


@pytest.mark.parametrize(
    "command, name",
    [
        ("as --64 -o obj/deflate.o /tmp/ccAbCdEf.s", "as deflate.o"),
        ("cc1 -dumpbase other.c -MT x.c real.c", "cc1 real.c"),
        ("ar rc libz.a a.o", "ar libz.a"),
        ("make -j 4 -C lib CC=gcc", "make lib"),
        ("python3 -u tools/gen.py x.c", "python3 gen.py"),
        (["sh", "-ec", "\n a &&\n\tb"], "sh -c a && b"),
        (["echo", "é" * 40], "echo " + "é" * 22 + "..."),
        ("true", "true"),
    ],
)
def test_names_of_steps(command, name):
    run = Run()
    run.step(0, command)
    assert names(run.answer("summary")["slowest"]) == [name]
