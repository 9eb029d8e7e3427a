"""The questions of the trial. Each has a truth that does not come from tracewire."""

import json
import os
import re
import shlex
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from harness import TRACEWIRE

from trial.workspace import Answer, Json, NoTruth, Workspace, judged

MARK = "planted_by_the_trial"

# A line that no compiler takes, and the programs that may be named for refusing it.
BAD_LINES = {
    "c": (f"int {MARK} = {MARK}_too;", r"cc1|(.*-)?g?cc(-\d+)?"),
    "rust": (f"const _: u8 = {MARK};", "rustc"),
    "go": (f"var _ = {MARK}", "compile"),
    "java": (f"class Planted {{ {MARK} field; }}", "java|mvn"),
}
PRODUCTS = {"c": (".o",), "rust": (".rlib",), "go": ("tomlv",), "java": (".class",)}


@dataclass
class Built:
    """A project after its first build."""

    work: Workspace
    recording: Path
    started: float
    sources: list[Path]  # that the build compiled

    def pick(self) -> Path:
        return self.work.random.choice(self.sources)


def compiled_names(work: Workspace, since: float) -> set[str]:
    """The C files that the symbol tables of the new objects name."""
    made = (path for path, at in work.mtimes(".o").items() if at >= since * 1e9)
    objects = [path for path in made if "CompilerId" not in str(path)]
    listing = work.run("readelf", "-sW", *objects).stdout
    return {Path(name).name for name in re.findall(r"(?m) FILE .* (\S+\.c)$", listing)}


def is_object_of(path: Path | str, source: Path) -> bool:
    return bool(re.search(rf"[-/_]{re.escape(source.stem)}(\.c)?\.l?o$", str(path)))


def first_build(work: Workspace) -> Built:
    started = time.time()
    recording = work.record()
    sources = sorted(work.top.glob(work.project.sources))
    if work.project.language == "c":
        names = compiled_names(work, started)
        namesakes = Counter(path.name for path in work.mtimes(".c"))
        sources = [
            path
            for path in sources
            if path.name in names and (namesakes[path.name] == 1 or path.with_suffix(".o").exists())
        ]
    if work.project.language == "rust":
        listed = " ".join(path.read_text() for path in work.mtimes(".d")).split()
        sources = [path for path in sources if str(path.relative_to(work.top)) in listed]
    if work.project.is_incremental:
        work.must(work.project.build)
    return Built(work, recording, started, sources)


def success(built: Built) -> Iterator[Answer]:
    failures = built.work.ask("why", built.recording)["failures"]
    yield judged("why: a build that succeeded", not failures, failures)


def compile_commands(built: Built) -> list[Json]:
    database = built.work.folder / "compile_commands.json"
    built.work.run(TRACEWIRE, "compdb", "-i", built.recording, "-o", database)
    entries: list[Json] = json.loads(database.read_text())
    return entries


def compdb(built: Built) -> Iterator[Answer]:
    """The objects' own symbol tables say what was compiled. A program may leave no object."""
    listed = {Path(entry["file"]).name for entry in compile_commands(built)}
    existing = {path.name for path in built.work.mtimes(".c", ".S", ".cc", ".cpp")}
    odd = (compiled_names(built.work, built.started) & existing) - listed | listed - existing
    yield judged("compdb: every source", not odd, sorted(odd))


def headers_of(work: Workspace, entry: Json) -> set[Path]:
    """What gcc -M says, for the headers of the project."""
    words = shlex.join(entry["arguments"])
    words = re.sub(r" (-o|-M[FTQ]) \S+| -M+D| -MP| -Wp,-M+D,\S+", "", words)
    folder = Path(entry["directory"])
    rule = work.run("sh", "-c", f"{words} -M", cwd=folder).stdout
    paths = {(folder / word).resolve() for word in rule.split() if word.endswith(".h")}
    return {path for path in paths if path.is_relative_to(work.top)}


def some_header(built: Built) -> tuple[Path, Path]:
    source = built.pick()
    entry = next(
        e for e in compile_commands(built) if Path(e["directory"], e["file"]).resolve() == source
    )
    if not (headers := sorted(headers_of(built.work, entry))):
        raise NoTruth(f"{source} has no header")
    return source, built.work.random.choice(headers)


def which_file(built: Built) -> Iterator[Answer]:
    source, header = some_header(built)
    readers = built.work.ask("why", built.recording, "--file", header)["readers"]
    is_named = any(source.name in reader["name"] for reader in readers)
    yield judged("why --file: a header that gcc -M lists", is_named, (source, header, readers[:3]))


def critical_path(built: Built) -> Iterator[Answer]:
    """The sources of one folder need no object of another. One may be a tool of the build."""
    path = built.work.ask("summary", built.recording)["critical_path"]
    outputs = [Path(step["output"]) for step in path if "output" in step]
    compiled = {s.name for s in built.sources if any(is_object_of(output, s) for output in outputs)}
    yield judged("summary: independent compiles are not chained", len(compiled) <= 2, compiled)


def cost(built: Built) -> Iterator[Answer]:
    """A header that gcc -M lists for a source sets off at least the steps that the source does."""
    source, header = some_header(built)
    costs = built.work.ask("deps", built.recording, "--cost")["costs"]
    steps = {Path(row["path"]): row["steps"] for row in costs}
    if header.stat().st_mtime > built.started:
        raise NoTruth("the build made that header")
    is_right = steps.get(header, 0) >= steps.get(source, 0) >= 2
    yield judged(
        "deps --cost: a header", is_right, (source, header, steps.get(source), steps.get(header))
    )


def is_confirmed(work: Workspace, problem: Json) -> bool:
    """A missing input is real if touching it leaves the target as it is."""
    target, file = Path(problem["directory"], problem["target"]), Path(problem["file"])
    if problem["kind"] != "missing" or not target.is_file() or not work.project.is_incremental:
        return False
    before = target.stat().st_mtime_ns
    work.touch(file)
    work.must(work.project.build)
    return target.stat().st_mtime_ns == before


def unchanged_project(built: Built) -> Iterator[Answer]:
    question = "deps --check: no false finding"
    answer = built.work.ask("deps", built.recording, "--check")
    by_file = {problem["file"]: problem for problem in answer["problems"]}
    tried = built.work.random.sample(sorted(by_file), min(len(by_file), 4))
    false = [by_file[file] for file in tried if not is_confirmed(built.work, by_file[file])]
    if answer["verdict"] == "unknown":
        yield Answer(question, "unknown", str(answer["unchecked"] + answer["caveats"]))
    else:
        yield judged(question, not false, (len(answer["problems"]), false))


def score_cause(question: str, answer: Json, programs: str) -> Answer:
    causes = [failure["cause"] for failure in answer["failures"]]
    if not causes or not re.fullmatch(programs, causes[0]["program"]):
        return judged(question, False, [(c["name"], c.get("message")) for c in causes])
    if "message" not in causes[0]:
        return Answer(question, "unknown", "no message")
    return judged(question, MARK in str(causes[0]["message"]), causes[0]["message"])


def compile_error(built: Built) -> Iterator[Answer]:
    line, programs = BAD_LINES[built.work.project.language]
    with built.work.edited(built.pick(), line):
        answer = built.work.ask("why", built.work.record(status=None))
    yield score_cause("why: a compile error", answer, programs)


def missing_header(built: Built) -> Iterator[Answer]:
    with built.work.edited(built.pick(), f'#include "{MARK}.h"'):
        recording = built.work.record(status=None)
    yield score_cause("why: a missing header", built.work.ask("why", recording), BAD_LINES["c"][1])
    missed = built.work.ask("why", recording, "--file", f"{MARK}.h")["missed"]
    yield judged("why --file: where it looked", any(m["program"] == "cc1" for m in missed), missed)


def link_error(built: Built) -> Iterator[Answer]:
    """A hidden symbol must be defined even in a shared library."""
    line = (
        f'__attribute__((visibility("hidden"))) void {MARK}(void);\n'
        f"__attribute__((used, retain)) static void (*const planted)(void) = {MARK};"
    )
    with built.work.edited(built.pick(), line):
        answer = built.work.ask("why", built.work.record(status=None))
    yield score_cause("why: a link error", answer, r"(.*-)?ld(\.\w+)?|collect2|g?cc")


def hang(built: Built) -> Iterator[Answer]:
    question, fifo = "why: a build that hangs", built.work.folder / "never-written.h"
    source = built.pick()
    built.work.touch(source)
    start = time.monotonic()
    built.work.record()
    seconds = 2 + 1.5 * (time.monotonic() - start)
    os.mkfifo(fifo)
    try:
        with built.work.edited(source, f'#include "{fifo}"'):
            recording = built.work.record("--time-limit", f"{seconds:.0f}s", status=124)
    finally:
        fifo.unlink()
    causes = [failure["cause"] for failure in built.work.ask("why", recording)["failures"]]
    waiting = causes[0].get("waiting", {}) if causes else {}
    if causes and causes[0]["program"] == "cc1" and waiting.get("on") == "unknown":
        yield Answer(question, "unknown", str(waiting))
    else:
        yield judged(
            question,
            waiting.get("path") == str(fifo),
            [(c["name"], c.get("waiting")) for c in causes],
        )


def remade(work: Workspace, change: Callable[[], object]) -> tuple[Path, Path]:
    """A recording of the build after a change, and one of the files that it made again."""
    before = work.mtimes(*PRODUCTS[work.project.language])
    change()
    recording = work.record()
    after = work.mtimes(*PRODUCTS[work.project.language])
    if not (
        made := sorted(path for path in before if after.get(path, before[path]) != before[path])
    ):
        raise NoTruth("nothing was made again")
    return recording, work.random.choice(made)


def score_rebuilt(
    question: str, work: Workspace, recording: Path, output: Path, cause: Path
) -> Answer:
    answer = work.ask("why", recording, "--rebuilt", output)
    files = answer["outputs"] + answer["newer"]
    causes = {Path(file["path"]) for file in files if file["reason"] == "changed"}
    if not causes and {file["reason"] for file in files} <= {
        "unknown",
        "newer-input",
        "no-newer-input",
    }:
        return Answer(question, "unknown", str(files)[:300])
    return judged(question, causes == {cause}, (output, cause, files[:6]))


def edited_source(built: Built) -> Iterator[Answer]:
    work, source = built.work, built.pick()
    before = work.mtimes(*PRODUCTS[work.project.language])
    addition = {"go": f"func init() {{ println({work.random.random()}, {time.time()}) }}"}.get(
        work.project.language, "// edited"
    )
    with work.edited(source, addition):
        recording = work.record()
        made = [
            path
            for path, at in work.mtimes(*PRODUCTS[work.project.language]).items()
            if before.get(path) != at
        ]
        own = [path for path in made if source.stem in path.name] or made
        if not own:
            raise NoTruth("nothing was made again")
        yield score_rebuilt("why --rebuilt: an edited source", work, recording, min(own), source)


def touched_header(built: Built) -> Iterator[Answer]:
    work, (_, header) = built.work, some_header(built)
    if work.project.name == "linux" and "include" in header.parts:
        raise NoTruth("that would build the whole kernel again")
    recording, output = remade(work, lambda: work.touch(header))
    yield score_rebuilt("why --rebuilt: a touched header", work, recording, output, header)


def removed_object(built: Built) -> Iterator[Answer]:
    work, source = built.work, built.pick()
    objects = [path for path in work.mtimes(".o", ".lo") if is_object_of(path, source)]
    gone = max(objects, key=lambda path: (path.suffix == ".lo", -len(path.name), path))
    gone.unlink()
    outputs = work.ask("why", work.record(), "--rebuilt", gone)["outputs"]
    yield judged(
        "why --rebuilt: a removed object", [o["reason"] for o in outputs] == ["absent"], outputs
    )


def future_source(built: Built) -> Iterator[Answer]:
    work, source = built.work, built.pick()
    later = time.time() + 86400 * 400
    try:
        recording, output = remade(work, lambda: os.utime(source, (later, later)))
        text = work.run(TRACEWIRE, "why", "-i", recording, "--rebuilt", output).stdout
    finally:
        work.touch(source)
        work.must(work.project.build)
    yield judged(
        "why --rebuilt: a date in the future", "future" in text and source.name in text, text
    )


def embed(path: Path) -> str:
    """The assembler reads the file, so no depfile lists it."""
    return f'__asm__(".pushsection .comment\\n.incbin \\"{path}\\"\\n.byte 0\\n.popsection");'


def score_finding(question: str, answer: Json, kind: str, file: Path) -> Answer:
    if any(p["kind"] == kind and Path(p["file"]) == file for p in answer["problems"]):
        return Answer(question, "right")
    if answer["verdict"] == "unknown" or answer["unchecked"]:
        return Answer(question, "unknown", str(answer["unchecked"]))
    return judged(question, False, answer)


def undeclared_input(built: Built) -> Iterator[Answer]:
    work, source = built.work, built.pick()
    data = source.with_name(f"{MARK}.txt")
    data.write_text(str(work.random.random()))
    with work.edited(source, embed(data) + f"// {data.read_text()}"):
        answer = work.ask("deps", work.record(), "--check")
        if work.project.is_incremental:
            before = work.mtimes(f"{source.stem}.o", f"{source.name}.o")
            work.touch(data)
            work.must(work.project.build)
            if before != work.mtimes(f"{source.stem}.o", f"{source.name}.o"):
                raise NoTruth("the object was made again")
    yield score_finding("deps --check: an undeclared input", answer, "missing", data)


def declared_input(built: Built) -> Iterator[Answer]:
    """A new header is a missing input only if touching it makes nothing again."""
    work, source = built.work, built.pick()
    header = source.with_name(f"{MARK}_new.h")
    header.write_text("")
    with work.edited(source, f'#include "{header.name}"'):
        answer = work.ask("deps", work.record(), "--check")
        before = work.mtimes(".o")
        work.touch(header)
        work.must(work.project.build)
        is_declared = before != work.mtimes(".o")
    question = "deps --check: a new header"
    if is_declared:
        yield judged(
            question,
            not any(Path(p["file"]) == header for p in answer["problems"]),
            answer["problems"],
        )
    else:
        yield score_finding(question, answer, "missing", header)


def race(built: Built) -> Iterator[Answer]:
    """A source includes a header that another goal makes. Without that goal the build fails."""
    work = built.work
    rules, name = work.top / work.project.build_file, f"{MARK}_made.h"
    header = rules.with_name(name)
    rule = f"{name}:\n\techo > $@"
    if rules.suffix == ".ninja":
        rule = f"rule planted\n  command = echo > $out\nbuild {name}: planted"
    serial = work.project.build.replace("-j2", "-j1")
    # ninja starts what is ready in the order of its file, and make in that of its goals.
    with (
        work.edited(rules, rule, rules.suffix == ".ninja"),
        work.edited(built.pick(), f'#include "{header}"'),
    ):
        lost = work.record(line=f"{serial} {work.project.default_goal}", status=None)
        text = work.run(TRACEWIRE, "why", "-i", lost).stdout
        answer = work.ask(
            "deps", work.record(line=f"{serial} {name} {work.project.default_goal}"), "--check"
        )
    header.unlink()
    yield judged("why: a header that was not made yet", name in text, text)
    yield score_finding("deps --check: a race", answer, "race", header)


def home_folder(built: Built) -> Iterator[Answer]:
    work = built.work
    settings = work.home / f".{MARK}"
    settings.write_text("\n")
    line = (
        f'const _: &str = include_str!("{settings}");'
        if work.project.language == "rust"
        else f'#include "{settings}"'
    )
    with work.edited(built.pick(), line):
        answer = work.ask("files", work.record(), "--fail-on", "home")
    is_named = any(
        file["path"] == str(settings) and file.get("forbidden") for file in answer["inputs"]
    )
    yield judged(
        "files: a read in the home folder",
        answer["verdict"] == "fail" and is_named,
        answer["verdict"],
    )


def offline(built: Built) -> Iterator[Answer]:
    """Every build has what it needs, and those that could download are told not to."""
    question, answer = (
        "files: no network",
        built.work.ask("files", built.recording, "--fail-on", "network"),
    )
    if answer["verdict"] == "unknown":
        yield Answer(question, "unknown", str(answer["caveats"]))
    else:
        yield judged(question, answer["verdict"] == "pass", answer["network"])


def two_runs(built: Built) -> Iterator[Answer]:
    """The same rebuild twice, and once more with a new variable and a leaked descriptor."""
    work, source = built.work, built.pick()

    def again(prefix: str) -> Path:
        work.touch(source)
        (work.folder / "prefix.sh").write_text(prefix)
        return work.record(line=f". ../prefix.sh; {work.project.build}")

    again(":")
    first, second, odd = again(":"), again(":"), again(f"export {MARK}=1; exec 8>../leaked")
    changes = work.ask("diff", first, "-i", second)["changes"]
    yield judged("diff: the same build twice", not changes, changes[:3])
    changes = work.ask("diff", first, "-i", odd)["changes"]
    yield judged(
        "diff: a new variable", any(MARK in str(c["added"]) for c in changes[:2]), changes[:3]
    )
    origins = work.ask("why", odd, "--env", MARK)["origins"]
    yield judged(
        "why --env: who set it", [o["by"]["program"] for o in origins[:1]] == ["sh"], origins[:2]
    )
    leaks = work.ask("fds", odd)["leaks"]
    yield judged(
        "fds: a leak",
        any(leak["path"].endswith("/leaked") and leak["by"]["program"] == "sh" for leak in leaks),
        leaks,
    )


Question = Callable[[Built], Iterator[Answer]]


def questions_for(work: Workspace) -> list[Question]:
    """Those that use the first recording come first, while the tree is as it left it."""
    project = work.project
    is_c, is_quick = project.language == "c", project.is_incremental
    wanted: list[tuple[Question, bool]] = [
        (success, True),
        (offline, True),
        (compdb, is_c),
        (which_file, is_c),
        (which_file, is_c and is_quick),
        (critical_path, is_c and project.has_graph),
        (cost, is_c),
        (unchanged_project, project.has_graph),
        (compile_error, True),
        (compile_error, is_quick),
        (missing_header, is_c),
        (link_error, is_c),
        (hang, is_c and is_quick),
        (edited_source, is_quick),
        (touched_header, is_c and is_quick),
        (removed_object, is_c and is_quick),
        (future_source, is_c and is_quick),
        (undeclared_input, project.has_graph),
        (declared_input, is_c and is_quick),
        (race, bool(project.build_file)),
        (home_folder, project.language in ("c", "rust")),
        (two_runs, project.name != "hello"),
    ]
    return [question for question, applies in wanted if applies]
