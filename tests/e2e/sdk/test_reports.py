"""What summary, why, compdb, diff and fds must all do."""

import json
import random

import pytest
from harness import tracewire
from recordings import HEADER, as_lines
from reports import Run

QUESTIONS = [
    ["summary"],
    ["why"],
    ["why", "--env", "A"],
    ["why", "--arg", "-c"],
    ["why", "--id", "2"],
    ["compdb", "--links"],
    ["diff"],
    ["fds"],
]
every_question = pytest.mark.parametrize("question", QUESTIONS, ids=" ".join)


def ask(question, path, *args, other=None):
    inputs = ["-i", other or path, "-i", path] if question == ["diff"] else ["-i", path]
    done = tracewire(*question, *inputs, "-o", "-", *args, status=None)
    assert done.returncode in ((0, 1) if question == ["diff"] else (0,)), done.stderr
    if question[0] != "compdb":
        return done.stdout
    assert isinstance(json.loads(done.stdout), list)
    if "json" not in args:
        return done.stderr
    return b"".join(x for x in done.stderr.splitlines(True) if not x.startswith(b"tracewire:"))


def small_build(**fields):
    run = Run()
    make = run.start(0, "make")
    leak = [{"fd": 3, "path": "/log", "inode": 1}]
    run.step(make, "cc -c a.c", 1, **({"env": ["A=1"], "fds": leak} | fields))
    run.exit(make, 2)
    return run


@every_question
def test_gaps_are_said(tmp_path, question):
    def caveats(path):
        answer = json.loads(ask(question, path, "--format", "json"))
        assert answer["complete"] == (not answer["caveats"])
        assert (b"may be incomplete" in ask(question, path)) == bool(answer["caveats"])
        return " ".join(answer["caveats"])

    run = small_build()
    assert caveats(run.save(tmp_path / "whole")) == ""
    (tmp_path / "cut").write_bytes(as_lines([HEADER, *run.records]))
    assert "cut short" in caveats(tmp_path / "cut")
    run.records += [{"type": "loss", "source": 0, "count": n, "reason": "x"} for n in (3, None)]
    assert "records lost" in caveats(run.save(tmp_path / "loss"))
    assert "unknown size" in caveats(tmp_path / "loss")
    run = small_build(argv={"$partial": ["cc"], "reason": "limit"})
    assert "partial" in caveats(run.save(tmp_path / "partial"))


@every_question
def test_traced_text_stays_text(tmp_path, question):
    nasty = "\x1b[2J\r\x07\u202e"
    fields = {"filename": nasty, "argv": [nasty, "-c", nasty, {"$hex": "ff"}], "cwd": nasty}
    fields |= {"env": [f"A={nasty}"], "fds": [{"fd": 3, "path": nasty}]}
    path, plain = small_build(**fields).save(tmp_path / "r"), small_build().save(tmp_path / "p")
    text = ask(question, path, other=plain).decode()
    assert text.replace("\n", "").isprintable()
    assert json.loads(ask(question, path, "--format", "json", other=plain))["report"] == question[0]


def scrambled(seed):
    """Builds in which any field may be absent, in any state or of any type, in any order."""
    chance = random.Random(seed)
    odd = [None, -1, 2**63 - 1, 0, 101, "", "a\0b", "@x", [], [[], 1], {}, {"$error": "EIO"}]
    odd += [{"$redacted": "A="}, {"$partial": "x", "reason": ""}, [{"fd": 3}], [{"path": 1}]]
    run, pids = Run(), []
    commands = [
        "make -k",
        "sh -c x",
        "cc -c a.c",
        "ar rc",
        "ccache",
        "cc -o",
        "mktemp XXX",
        "ld @x",
    ]
    for _ in range(300):
        loop = [{"path": "x", "content": "@x '@x' -c \\"}]
        parent = chance.choice(pids) if pids else 0
        pids.append(run.start(parent, chance.choice(commands), response_files=loop))
        if chance.random() < 0.3:
            run.exec(chance.choice(pids), "cc b.c", result=chance.choice([0, -2]))
        if chance.random() < 0.8:
            run.exit(chance.choice(pids), chance.choice([0, 1, 2]), cpu=chance.randrange(9))
    for record in run.records[3:]:
        key = chance.choice([k for k in record if k not in ("type", "source", "id", "kind")])
        if key == "parent" and chance.random() < 0.3:
            link = chance.choice(["spawn", "become"])
            record[key] = {"link": link, "id": chance.randrange(1, 600)}
        elif key == "time_ns":
            record[key] = chance.choice([0, -5, 2**63 - 1, record[key]])
        elif key not in ("update", "ids", "parent"):
            record[key] = chance.choice(odd)
    return run


@every_question
def test_scrambled_recordings(tmp_path, question):
    other = scrambled(0).save(tmp_path / "other")
    for seed in range(1, 4):
        path = scrambled(seed).save(tmp_path / "r")
        assert ask(question, path, other=other)
        assert not json.loads(ask(question, path, "--format", "json", other=other))["complete"]


@pytest.fixture(scope="module")
def deep_chain(tmp_path_factory):
    run, pids = Run(), [0]
    for _ in range(30_000):
        pids.append(run.start(pids[-1], "sh"))
    run.exec(pids[-1], "cc -c a.c", env=["A=1"], cwd="/no/where")
    for pid in reversed(pids[1:]):
        run.exit(pid, 1)
    return run.save(tmp_path_factory.mktemp("deep") / "r")


@pytest.mark.slow
@every_question
def test_a_deep_chain_gives_a_short_answer(deep_chain, question):
    assert 0 < len(ask(question, deep_chain).splitlines()) < 100
