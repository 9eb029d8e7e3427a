"""Drives the core through the plugins of tests/plugins."""

import contextlib
import subprocess

import yaml
from harness import ENV, TEST_PLUGINS, TRACEWIRE, tracewire

WITH_TEST_PLUGINS = ["--plugin-dir", TEST_PLUGINS]


def probe(*args, **options):
    """Runs the probe sink on the flood backend."""
    return tracewire("probe", *WITH_TEST_PLUGINS, "--backend", "flood", *args, **options)


def run_pipeline(folder, pipeline, *args, verb="run", **options):
    """Writes p.yaml from a dict, text or bytes, and runs it in that folder."""
    text = yaml.safe_dump(pipeline) if isinstance(pipeline, dict) else pipeline
    (folder / "p.yaml").write_bytes(text.encode() if isinstance(text, str) else text)
    return tracewire(verb, "p.yaml", *WITH_TEST_PLUGINS, *args, cwd=folder, **options)


@contextlib.contextmanager
def running(*args, **options):
    command = [TRACEWIRE, args[0], *WITH_TEST_PLUGINS, *args[1:]]
    with subprocess.Popen(command, env=ENV, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def messages(output):
    """The probe's (class, kind, source, id) for each message."""
    rows = [line.split() for line in output.decode().splitlines() if line[0].isdigit()]
    return [(int(c), kind, int(source), int(i)) for c, kind, source, i in rows]


def only_line(done):
    lines = done.stderr.decode().splitlines()
    assert len(lines) == 1, lines
    assert lines[0].startswith("tracewire: ")
    return lines[0].removeprefix("tracewire: ")
