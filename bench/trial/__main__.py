"""Plants faults in real projects, and scores tracewire's answers as right, unknown or wrong.

It exits with 1 if fewer than 95% are right, or 1% or more are wrong. See docs/accuracy.md.
"""

import argparse
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import harness

from trial import predictions, reproducibility
from trial.projects import HELD_OUT, TUNED, Project
from trial.questions import first_build, questions_for
from trial.workspace import Answer, NoTruth, Workspace

SCORES = ("right", "unknown", "wrong")


def try_project(project: Project, folder: Path, seed: int, only: list[str]) -> Iterator[Answer]:
    work = Workspace(project, folder, seed)
    built = first_build(work)
    for question in questions_for(work):
        if only and question.__name__ not in only:
            continue
        try:
            yield from question(built)
        except NoTruth as reason:
            print(f"{project.name}: {question.__name__} was not asked: {reason}", flush=True)


def main() -> int:
    known = {project.name: project for project in TUNED + HELD_OUT}
    parser = argparse.ArgumentParser(prog="scripts/trial", description=__doc__)
    parser.add_argument(
        "projects", nargs="*", help=f"of {', '.join(known)}; by default those that are not held out"
    )
    parser.add_argument(
        "--held-out", action="store_true", help="try the projects that nothing was tuned on"
    )
    parser.add_argument(
        "--part", choices=["reproducibility", "predictions"], help="score that instead"
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--only", action="append", default=[], metavar="QUESTION", help="a function of questions.py"
    )
    parser.add_argument(
        "--keep", type=Path, metavar="FOLDER", help="work there, and leave the trees and recordings"
    )
    arguments = parser.parse_args()
    projects = [known[name] for name in arguments.projects] or HELD_OUT * arguments.held_out
    if arguments.part == "reproducibility":
        return reproducibility.score(projects, arguments.seed, arguments.only)
    parts = {p.name: partial(try_project, p, only=arguments.only) for p in projects or TUNED}
    if arguments.part:
        parts = {arguments.part: partial(predictions.answers)}

    counts: dict[str, Counter[str]] = {}
    with tempfile.TemporaryDirectory(prefix="tracewire-trial-") as scratch:
        for name, part in parts.items():
            folder = (arguments.keep or Path(scratch)).resolve() / name
            counts[name] = Counter()
            for answer in part(folder, arguments.seed):
                counts[name][answer.score] += 1
                if answer.score != "right":
                    print(
                        f"{name}: {answer.score}: {answer.question}: {answer.detail[:900]}",
                        flush=True,
                    )
            print(f"{name}: {dict(counts[name])}", flush=True)
            if not arguments.keep:
                shutil.rmtree(folder)
    total = counts["all"] = sum(counts.values(), Counter())
    rows = ([name, *(count[score] for score in SCORES)] for name, count in counts.items())
    harness.table(f"Answers with seed {arguments.seed}", ["project", *SCORES], rows)
    return int(total["right"] < 0.95 * total.total() or total["wrong"] >= 0.01 * total.total())


if __name__ == "__main__":
    sys.exit(main())
