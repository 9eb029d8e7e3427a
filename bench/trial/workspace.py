"""A copy of a project that the trial builds, plants faults in and asks tracewire about."""

import json
import os
import random
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from harness import ROOT, TRACEWIRE

from trial.projects import Project

DOWNLOADS = ROOT / "build-trial"
EVERYTHING = "--files --probes --network --stderr --stdout"
SECONDS_A_BUILD = 1800

Json = dict[str, Any]


@dataclass
class Answer:
    question: str
    score: Literal["right", "unknown", "wrong"]
    detail: str = ""


def judged(question: str, is_right: bool, detail: object) -> Answer:
    return Answer(question, "right" if is_right else "wrong", "" if is_right else str(detail))


class NoTruth(Exception):
    """The planted fault did not take, so there is nothing to score."""


def download(project: Project) -> Path:
    """Once. The file `top` says where the sources are, and that they are whole."""
    folder = DOWNLOADS / project.name
    if not (folder / "top").is_file():
        shutil.rmtree(folder, ignore_errors=True)
        (folder / "files").mkdir(parents=True)
        (folder / "top").write_text(str(project.fetch(folder / "files").relative_to(folder)))
    return folder / (folder / "top").read_text()


class Workspace:
    def __init__(self, project: Project, folder: Path, seed: int):
        self.project, self.folder = project, folder
        self.top, self.home = folder / project.name, folder / "home"
        self.random = random.Random(f"{seed} {project.name}")
        self.env = {"PATH": os.environ["PATH"], "HOME": str(self.home), "LC_ALL": "C.UTF-8"}
        self.env |= {"CCACHE_DIR": str(self.top / "ccache-dir")} | project.env
        self.recordings = 0
        self.home.mkdir(parents=True)
        unpatched = shutil.ignore_patterns(".pc")  # quilt's copies of the sources
        shutil.copytree(download(project), self.top, symlinks=True, ignore=unpatched)
        self.must(project.prepare)

    def run(
        self, *command: str | Path, cwd: Path | None = None
    ) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command,
            cwd=cwd or self.top,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=SECONDS_A_BUILD,
        )

    def must(self, line: str) -> str:
        done = self.run("sh", "-c", line)
        if done.returncode:
            raise OSError(f"{line}: {(done.stdout + done.stderr)[-800:]}")
        return done.stdout

    def record(
        self, *options: str, line: str = "", status: int | None = 0, collect: str = EVERYTHING
    ) -> Path:
        """Traces a build, which must end with that status, or with None must fail."""
        self.recordings += 1
        recording = self.folder / f"{self.recordings}.jsonl.zst"
        done = self.run(
            TRACEWIRE,
            "json",
            "-o",
            recording,
            *collect.split(),
            *options,
            "--",
            "sh",
            "-c",
            line or self.project.build,
        )
        if done.returncode != status if status is not None else done.returncode == 0:
            raise NoTruth(f"status {done.returncode}: {(done.stdout + done.stderr)[-300:]}")
        return recording

    def ask(self, report: str, recording: Path, *options: str | Path) -> Json:
        done = self.run(TRACEWIRE, report, "-i", recording, "--format", "json", *options)
        if not done.stdout:
            raise OSError(f"tracewire {report} -i {recording} gave no answer: {done.stderr}")
        answer: Json = json.loads(done.stdout)
        return answer

    def mtimes(self, *suffixes: str) -> dict[Path, int]:
        paths = (
            Path(folder, name)
            for folder, _, names in os.walk(self.top)
            for name in names
            if name.endswith(suffixes)
        )
        return {path: path.lstat().st_mtime_ns for path in paths}

    def touch(self, path: Path) -> None:
        """The kernel's clock for files is coarse, so let it tick before and after."""
        time.sleep(0.02)
        path.touch()
        time.sleep(0.02)

    @contextmanager
    def edited(self, path: Path, addition: str, at_start: bool = False) -> Iterator[None]:
        """Adds lines to a file. Afterwards the project is as it was, and up to date."""
        before = path.read_bytes()
        time.sleep(0.02)
        lines = f"\n{addition}\n".encode()
        path.write_bytes(lines + before if at_start else before + lines)
        try:
            yield
        finally:
            time.sleep(0.02)
            path.write_bytes(before)
            if self.project.is_incremental:
                self.must(self.project.build)
