"""What hiding secrets costs, beside --show-secrets, with a token in the environment."""

from pathlib import Path

import harness
import replay
from harness import TRACEWIRE, Command

TOKEN = "API_TOKEN=made0up1Zq8vK2mXw9Lp4Rt7"


def compare(name: str, sink: Command, source: Command, work: Path, rounds: int) -> list[str]:
    commands: dict[str, Command] = {
        "shown": ["env", TOKEN, TRACEWIRE, *sink, "--show-secrets", *source],
        "hidden": ["env", TOKEN, TRACEWIRE, *sink, *source],
    }
    results = harness.interleave(commands, rounds, cwd=work)
    shown, hidden = results["shown"], results["hidden"]
    if problem := shown.problem or hidden.problem:
        return [name, f"not run: {problem}", "", "", ""]
    ratios = [f"{hidden.ratio(shown):.2f}", f"{min(hidden.cpu) / min(shown.cpu):.2f}"]
    return [name, harness.seconds(shown.median), f"±{shown.spread:.0%}", *ratios]


def main(work: Path, rounds: int) -> None:
    storm = ["--", "sh", "-c", "for i in $(seq 2000); do /bin/true $i; done"]
    record: Command = ["json", "-o", work / "trace"]
    rows = [
        compare(f"2,000 execs, {backend}", record, ["--backend", backend, *storm], work, rounds)
        for backend in ("ptrace", "ebpf")
    ]
    rows += [
        compare(f"replay of {name}", ["summary"], ["-i", name], work, rounds)
        for name in replay.write_recordings(work, "env", TOKEN)
    ]
    header = ["", "--show-secrets", "spread", "default, times that", "by least CPU"]
    harness.table("Hiding secrets", header, rows)


if __name__ == "__main__":
    harness.run(main)
