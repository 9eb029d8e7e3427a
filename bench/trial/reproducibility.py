"""Plants causes of unreproducible builds in real projects, and scores what diff makes of them.

A try is right if the planted step comes first, and a project without a planted cause is right if
there is no entry. The truth is what was planted, once this script has seen the outputs differ.
It exits with 1 if fewer than 90% of the tries are right, or any such project is wrong.
"""

import re
import shlex
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import harness

from trial.projects import TUNED, Project
from trial.workspace import Json, NoTruth, Workspace

PLANTED_IN = ["bzip2", "cjson", "jansson"]
ALSO_UNCHANGED = ["libyaml", "semver", "toml"]
ADDRESS = 'int main(void) { int i; __builtin_printf("%p", (void *)&i); }'

# The cause is in planted.txt, which becomes a string in a header that one of the sources includes.
MAKEFILE = """all: planted.h; +{build}
planted.h: planted.txt; od -An -v -tx1 $< | tr -d ' \\n' | sed 's/.*/#define PLANTED "&"/' > $@
planted.txt: ; {recipe}
"""


@dataclass(frozen=True)
class Plant:
    cause: str
    program: str  # a pattern for the step's
    recipe: str = "echo > $@"
    value: str = "PLANTED"  # of a string in the source
    around: str = "{0}"  # a shell line for each run: {0} is the traced build, and {1} is 1 or 2
    moves: bool = False  # the second run is in another folder


PLANTS = {
    "__TIME__": Plant("time", ".*cc.*", value="__TIME__"),
    "date in a pipe": Plant("time", "sed", "date | sed 's/^/built /' > $@"),
    "date in an argument": Plant("time", "sh", "echo $(shell date +%s) > $@"),
    "gzip's time": Plant("time", "gzip", "echo a > t; gzip t; mv t.gz $@"),
    "tar's times": Plant("time", "tar", "echo a > t; tar cf $@ t; rm t"),
    "path": Plant("path", "sh", "echo in $$PWD > $@", moves=True),
    "hash order": Plant("order", "python3.*", "python3 -c 'print(*set(dir(str)))' > $@"),
    "order of arguments": Plant("order", "sh|echo", "/bin/echo $(shell seq 30 | shuf) > $@"),
    "pid": Plant("pid", "sh", "echo label_$$$$ > $@"),
    "host": Plant(
        "host",
        "python3.*",
        "python3 -c 'import platform; print(platform.node())' > $@",
        around="unshare -Uru sh -c 'hostname builder{1} && exec \"$@\"' - {0}",
    ),
    "user": Plant("environment", "sh", "echo by $$USER > $@", around="USER=user{1} {0}"),
    "time zone": Plant("environment", "date", "date -d @0 > $@", around="TZ=UTC-{1} {0}"),
    "random bytes": Plant("random", "head", "head -c 16 /dev/urandom > $@"),
    "temporary name": Plant("random", "sh", "echo $$(mktemp -u) > $@"),
    "address": Plant("random", "t", f"echo '{ADDRESS}' | cc -xc -o t - && ./t > $@"),
}


def build_twice(work: Workspace, plant: Plant, line: str) -> tuple[Json, list[bytes]]:
    """diff's answer, and what planted.txt held. Each run starts from the tree as it is now."""
    start, kept, held = work.folder / "start", work.folder / "kept", []
    work.top.rename(start)
    for run in 1, 2:
        top = work.top.with_name("elsewhere") if plant.moves and run == 2 else work.top
        shutil.copytree(start, top, symlinks=True)
        record = [harness.TRACEWIRE, "json", "-o", work.folder / f"{run}.jsonl"]
        traced = shlex.join(map(str, [*record, "--keep-content", kept, "--", "sh", "-c", line]))
        began = time.time()
        done = work.run("sh", "-c", plant.around.format(traced, run), cwd=top)
        held += [path.read_bytes() for path in top.glob("planted.txt")]
        shutil.rmtree(top)
        if done.returncode:
            start.rename(work.top)
            raise NoTruth(f"status {done.returncode}: {done.stderr[-300:]}")
        time.sleep(max(0.0, began + 1.1 - time.time()))
    start.rename(work.top)
    second = "-i", work.folder / "2.jsonl"
    answer = work.ask("diff", work.folder / "1.jsonl", *second, "--content", kept)
    shutil.rmtree(kept)
    return answer, held


def compiled_sources(work: Workspace) -> list[Path]:
    """The files that a build names in its objects."""
    shutil.copytree(work.top, work.folder / "start", symlinks=True)
    listing = work.must(f"{work.project.build} >&2; find . -name '*.o' | xargs readelf -sW")
    shutil.rmtree(work.top)
    (work.folder / "start").rename(work.top)
    names = {Path(name).name for name in re.findall(r"(?m) FILE .* (\S+\.c)$", listing)}
    return sorted(path for path in work.top.glob(work.project.sources) if path.name in names)


def try_plant(work: Workspace, source: Path, plant: Plant, jobs: int) -> tuple[bool, bool, bool]:
    """Whether the planted step comes first, is the only one, and has the right cause."""
    before, makefile = source.read_bytes(), work.top / "planted.mk"
    way_up = "../" * (len(source.relative_to(work.top).parts) - 1)
    addition = f'#include "{way_up}planted.h"\n'
    addition += f"__attribute__((used)) static const char planted[] = {plant.value};\n"
    source.write_bytes(before + addition.encode())
    build = work.project.build.replace("-j2", f"-j{jobs}")
    makefile.write_text(MAKEFILE.format(build=build, recipe=plant.recipe))
    try:
        answer, held = build_twice(work, plant, "make -f planted.mk")
    finally:
        source.write_bytes(before)
        makefile.unlink()
    is_in_source = plant.value != "PLANTED"
    if not is_in_source and held[0] == held[1]:
        raise NoTruth("the two runs wrote the same")
    planted = [
        bool(re.fullmatch(plant.program, entry["second"]["program"]))
        and Path(entry["path"]).name.startswith(source.stem if is_in_source else "planted.txt")
        for entry in answer["unreproducible"]
    ]
    if planted[:1] != [True]:
        print(f"{work.project.name}: {answer['unreproducible'][:1] or answer['caveats']}"[:900])
        return False, False, False
    return True, all(planted), answer["unreproducible"][0]["cause"] == plant.cause


def try_project(work: Workspace, plants: list[str]) -> Iterator[Counter[str]]:
    entries = build_twice(work, Plant("", ""), work.project.build)[0]["unreproducible"]
    yield Counter(unchanged=1, quiet=int(not entries))
    for entry in entries[:5]:
        print(f"{work.project.name}: unchanged, but {entry['path']}: {entry['cause']}", flush=True)
    sources = compiled_sources(work) if plants else []
    for name, jobs in ((name, jobs) for name in plants for jobs in (1, 2)):
        # A configured tree cannot move.
        if PLANTS[name].moves and work.project.prepare != ":":
            continue
        try:
            first, alone, cause = try_plant(work, work.random.choice(sources), PLANTS[name], jobs)
        except NoTruth as reason:
            print(f"{work.project.name}: {name} was not tried: {reason}", flush=True)
            continue
        yield Counter(tries=1, first=int(first), alone=int(alone), cause=int(cause))
        if not (first and alone and cause):
            print(f"{work.project.name}: {name}, -j{jobs}: {first=} {alone=} {cause=}", flush=True)


def score(projects: list[Project], seed: int, only: list[str]) -> int:
    counts: dict[str, Counter[str]] = {}
    for project in projects or [p for p in TUNED if p.name in PLANTED_IN + ALSO_UNCHANGED]:
        name = project.name
        with tempfile.TemporaryDirectory(prefix="tracewire-trial-") as scratch:
            work = Workspace(project, Path(scratch).resolve(), seed)
            work.env["CARGO_INCREMENTAL"] = "0"  # which gives objects random names
            is_left = name in ALSO_UNCHANGED or work.project.language != "c"
            plants = [] if is_left else only or list(PLANTS)
            counts[name] = sum(try_project(work, plants), Counter())
    total = counts["all"] = sum(counts.values(), Counter())
    columns = {
        "tries": "tries",
        "first": "planted step first",
        "alone": "and alone",
        "cause": "right cause",
        "unchanged": "unchanged builds",
        "quiet": "with no entry",
    }
    rows = ([name, *(count[key] for key in columns)] for name, count in counts.items())
    harness.table(f"Causes with seed {seed}", ["project", *columns.values()], rows)
    return int(total["first"] < 0.9 * total["tries"] or total["quiet"] < total["unchanged"])
