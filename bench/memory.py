"""Peak memory while the ptrace backend records 100,000 execs, and a tenth as many."""

import os
from pathlib import Path

import harness


def main(work: Path, _rounds: int) -> None:
    storm = harness.compile_c(harness.ROOT / "bench" / "storm.c", work)
    workers = str(len(os.sched_getaffinity(0)))
    record: harness.Command = [harness.TRACEWIRE, "json", "-o", "/dev/null", "--", storm]
    rows = [
        [f"{count:,}", f"{harness.peak_mib([*record, str(count), workers]):.1f} MiB"]
        for count in (10_000, 100_000)
    ]
    harness.table("ptrace: memory", ["execs", "peak"], rows)


if __name__ == "__main__":
    harness.run(main)
