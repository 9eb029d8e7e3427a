"""What it would cost to evaluate print fmts with libtraceevent, on the formats of Linux 7.3."""

import subprocess
from pathlib import Path

import harness

HERE = Path(__file__).resolve().parent
FORMATS = HERE.parent / "corpora" / "formats-x64-7.3" / "formats.tar.zst"


def main(work: Path, _rounds: int) -> None:
    program = harness.compile_c(HERE / "print_fmt.c", work, "-ltraceevent")
    subprocess.run(["tar", "-C", work, "-xf", FORMATS], check=True)
    output = subprocess.check_output([program, *sorted(work.rglob("format"))], text=True)
    harness.table("libtraceevent", ["", ""], [row.split("\t") for row in output.splitlines()])


if __name__ == "__main__":
    harness.run(main)
