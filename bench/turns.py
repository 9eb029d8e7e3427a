"""Times commands that take turns on the whole machine, so that its drift slows them all alike.

A noisy host changes speed by a tenth from one second to the next, which hides a difference of a
few hundredths between whole runs. Each command here has a cgroup, frozen outside its turns.
"""

import os
import select
import subprocess
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from harness import ENV, Command, WontRun, resolve

TURN_SECONDS = 0.06
FIRST_TURN_SECONDS = 0.3  # freezing would make the kernel start verifying an eBPF program again


def cgroup_root() -> Path:
    mounts = [line.split() for line in Path("/proc/self/mounts").read_text().splitlines()]
    root = next((Path(mount[1]) for mount in mounts if mount[2] == "cgroup2"), None)
    if not root or not os.access(root, os.W_OK):
        raise WontRun("needs a writable cgroup2 mount")
    return root


class Runner:
    """A command that runs only in its turns."""

    def __init__(self, command: Command, cgroup: Path) -> None:
        argv = ["sh", "-c", 'echo $$ >"$0" && exec "$@"', str(cgroup / "cgroup.procs")]
        argv += resolve(command)
        self.cgroup, self.seconds = cgroup, 0.0
        cgroup.mkdir()
        self.freeze(True)
        self.child = subprocess.Popen(argv, env=ENV, stdin=subprocess.DEVNULL)
        self.pidfd = os.pidfd_open(self.child.pid)
        while not (cgroup / "cgroup.procs").read_text() and self.child.poll() is None:
            time.sleep(0.01)

    def freeze(self, is_frozen: bool) -> None:
        (self.cgroup / "cgroup.freeze").write_text(str(int(is_frozen)))

    def take_turn(self) -> bool:
        """Returns whether it wants another."""
        start = time.perf_counter()
        self.freeze(False)
        select.select([self.pidfd], [], [], TURN_SECONDS if self.seconds else FIRST_TURN_SECONDS)
        self.freeze(True)
        self.seconds += time.perf_counter() - start
        return self.child.poll() is None

    def close(self) -> None:
        self.freeze(False)
        self.child.wait()
        os.close(self.pidfd)
        while "populated 1" in (self.cgroup / "cgroup.events").read_text():
            time.sleep(0.01)
        self.cgroup.rmdir()


def time_in_turns(commands: Sequence[Command]) -> list[float]:
    """The seconds of wall time that each command had."""
    with ExitStack() as stack:
        runners = []
        for number, command in enumerate(commands):
            runners.append(Runner(command, cgroup_root() / f"tracewire-{os.getpid()}-{number}"))
            stack.callback(runners[-1].close)
        waiting = runners
        while waiting:
            waiting = [runner for runner in waiting if runner.take_turn()]
    for runner in runners:
        if runner.child.returncode:
            raise WontRun(f"exit status {runner.child.returncode}")
    return [runner.seconds for runner in runners]
