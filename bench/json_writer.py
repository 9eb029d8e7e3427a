"""Why sink-json streams its records itself: the same trace events written through jansson."""

import subprocess
from pathlib import Path

import harness
from harness import BUILD, ROOT

EVENTS = 300_000
SOURCES = [
    "plugins/sink-json/record_writer.c",
    "sdk/text/json_writer.c",
    "base/buffer.c",
    "base/text.c",
    "base/utf8.c",
]


def main(work: Path, rounds: int) -> None:
    program = harness.compile_c(
        ROOT / "bench" / "json_writer.c",
        work,
        *(str(ROOT / source) for source in SOURCES),
        *(f"-I{ROOT / folder}" for folder in ["base/include", "core/include", "sdk/include"]),
        *[f"-L{BUILD}/core", f"-Wl,-rpath,{BUILD}/core", "-fno-plt", "-ltracewire", "-ljansson"],
    )
    ways = ["direct", "jansson"]
    if len({subprocess.check_output([program, way, "1"]) for way in ways}) != 1:
        raise SystemExit("the two writers give different text")
    results = harness.interleave({way: [program, way, str(EVENTS)] for way in ways}, rounds)
    harness.report(f"Writing {EVENTS:,} trace events as JSON", results, "direct")


if __name__ == "__main__":
    harness.run(main)
