"""What the tests of deps --check share."""

import json
import os

from harness import tracewire

NINJA_RULE = "rule run\n  command = $c\n"
STATUS = {"pass": 0, "fail": 1, "unknown": 125}


def answer_of(folder, *args, **options):
    """The JSON answer, which is also left beside the folder. A failed build has its own status."""
    ask = ["deps", "--check", "--format", "json", "-o", "../answer.json", *args]
    done = tracewire(*ask, cwd=folder, status=None, **options)
    answer = json.loads((folder.parent / "answer.json").read_bytes())
    if b"***" not in done.stderr and b"FAILED" not in done.stdout:
        assert done.returncode == STATUS[answer["verdict"]]
    return answer


def outcome(folder, answer):
    """Each problem as its kind, its file and the line to add, and why jobs were unchecked."""
    assert (answer["verdict"] == "fail") == bool(answer["problems"])
    found = [
        (p["kind"], os.path.relpath(p["file"], folder), p.get("add")) for p in answer["problems"]
    ]
    return found, [entry["reason"] for entry in answer["unchecked"]]


def check(folder, *command, **options):
    return outcome(folder, answer_of(folder, "--", *command, **options))
