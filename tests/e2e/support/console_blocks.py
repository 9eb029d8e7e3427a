"""The `console` blocks of the manual, and whether a command's output agrees with one."""

import re

# What differs from one run or machine to the next. An exit status does not.
VARYING = [
    (r"\b(x86_64|aarch64)(?=-linux-gnu)", "ARCH"),
    (r"/tmp/(cc|tmp\.)\w+", "TEMPORARY"),
    (r"\b\d+m \d\ds\b|\b\d+(\.\d+)? ?(ns|us|ms|s)\b", "DURATION"),
    (r"\b\d+(\.\d+)? (B|KiB|MiB|GiB)\b", "SIZE"),
    (r"(?<!with )(?<!exit )(?<!status )(?<!\d)\d+(\.\d+)?", "N"),
]


def examples(page):
    """Each command, with the output that the page shows under it."""
    blocks = re.findall(r"(?ms)^```console\n(.*?)^```", page)
    example = re.compile(r"(?m)^\$ ((?:.*[\\|]\n)*.*)\n((?:(?!\$ ).*\n)*)")
    return [pair for block in blocks for pair in example.findall(block)]


def steady_lines(text):
    for pattern, word in VARYING:
        text = re.sub(pattern, word, text)
    return ["".join(line.split()) for line in text.splitlines() if line.strip()]


def agrees(shown, printed):
    """In `shown`, … stands for any text within a line and, on a line of its own, for any lines."""
    pattern = "".join(
        r"(?:.*\n)*" if line == "…" else ".*".join(map(re.escape, line.split("…"))) + r"\n"
        for line in steady_lines(shown)
    )
    return bool(re.fullmatch(pattern, "".join(f"{line}\n" for line in steady_lines(printed))))
