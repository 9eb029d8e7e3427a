"""Judges `deps --check` on a real project, which it builds many times: use a copy.

First it confirms each finding on the project as it is. Then it removes declared dependencies at
random, one at a time, and works out without tracewire whether each removal matters.
"""

import argparse
import json
import os
import random
import re
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import harness

Finding = tuple[str, Path, Path]  # kind, target, file


@dataclass
class Removal:
    target: Path
    file: Path
    text: str  # of the build file without it


@dataclass
class Project:
    build_file: Path
    goals: list[str]

    @property
    def tool(self) -> str:
        return "ninja" if self.build_file.suffix == ".ninja" else "make"

    def run(self, *args: str, under: tuple[str, ...] = ()) -> subprocess.CompletedProcess[str]:
        command = [*under, self.tool, "-j1", *args]
        return subprocess.run(
            command, cwd=self.build_file.parent, capture_output=True, text=True, check=False
        )

    def name(self, path: Path) -> str:
        return os.path.relpath(path, self.build_file.parent)

    def path(self, name: str) -> Path:
        return Path(os.path.normpath(self.build_file.parent / name))

    def clean(self) -> None:
        self.run("clean")

    def check(self) -> set[Finding]:
        """The findings on a clean build."""
        self.clean()
        with tempfile.NamedTemporaryFile() as out:
            ask = (str(harness.TRACEWIRE), "deps", "--check", "--format=json", "-o", out.name, "--")
            self.run(*self.goals, under=ask)
            problems = json.loads(Path(out.name).read_bytes())["problems"]
        return {
            (p["kind"], self.path(f"{p.get('directory', '.')}/{p['target']}"), Path(p["file"]))
            for p in problems
        }

    def stays_stale(self, target: Path, file: Path) -> bool:
        """Whether touching the file leaves the target as it is."""
        self.run(*self.goals)
        if not target.exists() or not file.exists():
            return False
        before = target.stat().st_mtime_ns
        time.sleep(0.02)
        file.touch()
        self.run(self.name(target))
        return target.stat().st_mtime_ns == before

    def reads(self, target: Path, file: Path) -> bool:
        """Whether strace sees the target's own recipe open the file."""
        target.unlink()
        with tempfile.NamedTemporaryFile() as out:
            strace = ("strace", "-fyz", "--seccomp-bpf", "-e", "trace=open,openat", "-o", out.name)
            self.run(self.name(target), under=strace)
            return f"<{file.resolve()}>" in Path(out.name).read_text(errors="replace")

    def fails_alone(self, target: Path) -> bool:
        self.clean()
        return self.run(self.name(target)).returncode != 0

    def confirms(self, kind: str, target: Path, file: Path) -> bool:
        if self.stays_stale(target, file) and self.reads(target, file):
            return True
        return kind == "race" and self.fails_alone(target)

    def matters(self, removal: Removal) -> bool:
        is_source = removal.file.suffix in (".c", ".h")
        return self.confirms("missing" if is_source else "race", removal.target, removal.file)

    def own_header(self, words: list[str]) -> Path | None:
        own = (word for word in words if word.endswith(".h") and not word.startswith("/usr/"))
        return next(map(self.path, own), None)

    def make_removals(self, text: str) -> Iterator[Removal]:
        """Each prerequisite that is spelled out, and each depfile that Automake includes."""
        for rule in re.finditer(r"(?m)^([\w./+-]+):(?!=)([^\n=#]*)$", text):
            for word in re.finditer(r"(?<!\S)[\w./+-]+(?!\S)", rule[2]):
                start, end = (rule.start(2) + at for at in word.span())
                yield Removal(self.path(rule[1]), self.path(word[0]), text[:start] + text[end:])
        for line in re.finditer(r"(?m)^include \./\$\(DEPDIR\)/(\S+)\.P(l?o)\b.*$", text):
            if header := self.own_header(
                self.path(f".deps/{line[1]}.P{line[2]}").read_text().split()
            ):
                yield Removal(self.path(f"{line[1]}.{line[2]}"), header, text.replace(line[0], ""))

    def ninja_removals(self, text: str) -> Iterator[Removal]:
        """Each implicit or order-only input, and each statement's depfile."""
        for build in re.finditer(r"(?m)^build ([^\s:]+)[^:\n]*: (?!phony)[^|\n]*(.*)$", text):
            target = self.path(build[1])
            for word in re.finditer(r"[^\s|]+", build[2]):
                start, end = (build.start(2) + at for at in word.span())
                yield Removal(target, self.path(word[0]), text[:start] + text[end:])
            if header := self.own_header(self.run("-t", "deps", build[1]).stdout.split()):
                without = f"{build[0]}\n  deps =\n  depfile ="
                yield Removal(target, header, text.replace(build[0], without))

    def rewrite(self, text: str) -> None:
        """Keeps the file's time, so that nothing generates it again."""
        times = self.build_file.stat()
        self.build_file.write_text(text)
        os.utime(self.build_file, ns=(times.st_atime_ns, times.st_mtime_ns))


def judge_removals(project: Project, known: set[Finding], count: int, seed: int) -> Counter[str]:
    text = project.build_file.read_text()
    find = project.ninja_removals if project.tool == "ninja" else project.make_removals
    removals = [r for r in find(text) if r.target.is_file() and r.target != project.build_file]
    tally: Counter[str] = Counter()
    for removal in random.Random(seed).sample(removals, min(count, len(removals))):
        project.rewrite(removal.text)
        try:
            found = project.check() - known
            real = {
                (target, file)
                for kind, target, file in found
                if project.confirms(kind, target, file)
            }
            tally["false findings after a removal"] += len(found) - len(real)
            if any(target == removal.target for target, _ in real):
                outcome = "mattered, and found"
            elif project.matters(removal):
                outcome = "mattered, and missed"
            else:
                outcome = "did not matter"
        finally:
            project.rewrite(text)
        print(f"{project.name(removal.target)} without {project.name(removal.file)}: {outcome}")
        tally[outcome] += 1
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "build_file", type=Path, help="a Makefile or build.ninja, with a clean goal"
    )
    parser.add_argument("goals", nargs="*")
    parser.add_argument("--removals", type=int, default=10)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()

    project = Project(args.build_file.resolve(), args.goals)
    known = project.check()
    confirmed = 0
    for kind, target, file in sorted(known):
        is_real = project.confirms(kind, target, file)
        print(f"{kind}: {project.name(target)} on {project.name(file)}: confirmed {is_real}")
        confirmed += is_real
    project.run(*project.goals)
    tally = judge_removals(project, known, args.removals, args.seed)
    rows = [("findings", len(known)), ("confirmed", confirmed), *sorted(tally.items())]
    harness.table(f"deps --check on {args.build_file}", ["", "count"], rows)


if __name__ == "__main__":
    main()
