"""Compares what summary predicts from a serial recording with real parallel builds. Run it idle."""

import random
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

from trial.projects import TUNED, Project
from trial.workspace import Answer, Workspace

TOLERANCE = 0.1
ROUNDS = 3
CLEAN = {
    "libyaml": "make clean",
    "bzip2": "make clean",
    "busybox": "make clean",
    "cjson": "make -C out clean",
    "jansson": "ninja -C out clean",
}


def compare(work: Workspace, clean: str, counts: list[int], rounds: int) -> Iterator[Answer]:
    """The real builds are not traced. Each round has its own recording."""
    ratios: dict[int, list[float]] = {jobs: [] for jobs in counts}
    for _ in range(rounds):
        work.must(clean)
        serial = work.record(line=work.project.build.replace("-j2", "-j1"), collect="--files")
        answer = work.ask("summary", serial, "--jobs", ",".join(map(str, counts)))
        for prediction in answer["predictions"]:
            work.must(clean)
            start = time.monotonic()
            work.must(work.project.build.replace("-j2", f"-j{prediction['jobs']}"))
            ratios[prediction["jobs"]].append(
                prediction["wall_ns"] / 1e9 / (time.monotonic() - start)
            )
    for jobs, found in ratios.items():
        error = statistics.median(found) - 1
        print(
            f"{work.project.name}: the prediction for -j{jobs} is off by {error:+.1%}", flush=True
        )
        yield Answer("summary --jobs", "right" if abs(error) <= TOLERANCE else "wrong", f"-j{jobs}")


def sleeping_project(seed: int) -> Project:
    """Layers of jobs that sleep. Half of the prerequisites are only declared, and never read."""
    chance = random.Random(seed)
    rules, layer = ["all: 3-0.out"], list[str]()
    for depth, width in enumerate([3, 48, 10, 1]):
        above, layer = layer, [f"{depth}-{number}.out" for number in range(width)]
        for number, target in enumerate(layer):
            inputs = above[number::width] or above[number % 3 :][:1]
            last = chance.choice(["touch $@", "cat /dev/null $^ > $@"])
            rules.append(
                f"{target}: {' '.join(inputs)}\n\tsleep {chance.uniform(0.1, 0.5):.2f}\n\t{last}"
            )

    def fetch(folder: Path) -> Path:
        (folder / "Makefile").write_text("\n".join(rules) + "\n")
        return folder

    return Project(f"sleeping-{seed}", fetch, "make -j2", "")


def answers(folder: Path, seed: int) -> Iterator[Answer]:
    yield from compare(
        Workspace(sleeping_project(seed), folder / "sleeping", seed),
        "rm -f *.out",
        [2, 4, 8, 16, 32],
        1,
    )
    for project in TUNED:
        if project.name in CLEAN:
            work = Workspace(project, folder / project.name, seed)
            work.must(project.build)
            yield from compare(work, CLEAN[project.name], [2], ROUNDS)
