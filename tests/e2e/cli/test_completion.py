"""The installed completion, in the real shells."""

import os
import pty
import re
import subprocess

import pytest
from harness import ENV, needs_tool

# What is typed before Tab, and what the line then is.
CASES = [
    ("perf", "perfetto"),
    ("plugins perf", "plugins perfetto"),
    ("log --print-p", "log --print-pipeline"),
    ("log --show-cw", "log --show-cwd"),
    ("log --backend ptr", "log --backend ptrace"),
    ("log --color ne", "log --color never"),
    ("log --color=ne", "log --color=never"),
    ("log --filter exec,warn", "log --filter exec,warning"),
    ("log -i reco", "log -i recording.jsonl"),
    ("log --input=reco", "log --input=recording.jsonl"),
    ("check reco", "check recording.jsonl"),
    ("log -C rec", "log -C recipes/"),
    ("log -u nobod", "log -u nobody"),
    ("-- sha512su", "-- sha512sum"),
    ("log -- cat reco", "log -- cat recording.jsonl"),
    ("log --no-such-fl", "log --no-such-fl"),
]

SHELLS = {
    "bash": (["bash", "--norc", "-i"], ". /usr/share/bash-completion/bash_completion"),
    "zsh": (
        ["zsh", "-f", "-i"],
        "bindkey -e; unsetopt auto_remove_slash; "
        "fpath=($XDG_DATA_DIRS/zsh/site-functions $fpath); autoload compinit; compinit -uD",
    ),
}


@pytest.fixture
def shell_options(installed, tmp_path):
    (tmp_path / "recording.jsonl").touch()
    (tmp_path / "recipes").mkdir()
    env = ENV | {
        "PATH": f"{installed}/bin:{ENV['PATH']}",
        "XDG_DATA_DIRS": str(installed / "share"),
        "HOME": str(tmp_path),
        "TERM": "vt100",
    }
    return {"env": env, "cwd": tmp_path}


def read_until(terminal, expected):
    seen = b""
    while expected not in seen:
        seen += os.read(terminal, 65536)


@pytest.mark.parametrize("name", [pytest.param(name, marks=needs_tool(name)) for name in SHELLS])
def test_tab_completes_the_line(name, shell_options, tmp_path):
    command, setup = SHELLS[name]
    terminal, far_end = pty.openpty()
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], far_end)
    with subprocess.Popen(["setsid", "--ctty", *command], **streams, **shell_options) as shell:
        os.close(far_end)
        try:
            os.write(terminal, f"{setup}; PS1=ready$((6*7))\n".encode())
            for typed, _ in CASES:
                read_until(terminal, b"ready42")
                # Ctrl-A goes to the start of the line, to write it down instead of running it.
                os.write(terminal, f"tracewire {typed}\t\x01PS1=; echo >>lines \n".encode())
                os.write(terminal, b"PS1=next$((6*7))\n")
                read_until(terminal, b"next42")
                os.write(terminal, b"PS1=ready$((6*7))\n")
        finally:
            shell.kill()
            os.close(terminal)
    lines = (tmp_path / "lines").read_text().splitlines()
    assert lines == [f"tracewire {completed}" for _, completed in CASES]


@needs_tool("fish")
def test_fish_offers_the_same(shell_options):
    script = "for line in $argv; complete --do-complete $line | head -n 1; echo .; end"
    command = ["fish", "-c", script, *(f"tracewire {typed}" for typed, _ in CASES)]
    done = subprocess.run(command, capture_output=True, text=True, check=True, **shell_options)
    offered = [answer.split("\t")[0].strip() for answer in re.split(r"(?m)^\.\n", done.stdout)]

    assert done.stderr == ""
    assert offered[:-1] == ["" if typed == line else line.split()[-1] for typed, line in CASES]
