"""Dropping privileges, and the systemd unit."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import (
    BUILD,
    ENV,
    TRACEWIRE,
    events,
    needs_root,
    needs_tool,
    parse_records,
    tracewire,
    wait_until,
)
from probing import WITH_TEST_PLUGINS, only_line, running

UNIT = BUILD / "data" / "tracewire@.service"
SERVICE_UID, TRACED_UID = 61917, 61918
AS_TRACED = ["setpriv", f"--reuid={TRACED_UID}", f"--regid={TRACED_UID}", "--clear-groups"]


@pytest.fixture
def folder():
    """One that the service's user owns and can reach."""
    with tempfile.TemporaryDirectory() as name:
        os.chown(name, SERVICE_UID, SERVICE_UID)
        yield Path(name)


def privileges(pid):
    """The different states that the process's threads are in."""
    pattern = re.compile(r"^(?:Uid|Gid|Groups|CapPrm|CapAmb|NoNewPrivs):(.*)", re.MULTILINE)
    statuses = [path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/status")]
    return {tuple(" ".join(pattern.findall(status)).split()) for status in statuses}


DROPPED = {(str(SERVICE_UID),) * 8 + ("0" * 16, "0" * 16, "1")}


@needs_root
@pytest.mark.parametrize("source", [["--backend", "recent"], ["--parser", "flood", "-i", "-"]])
def test_a_user_without_a_command_drops_privileges(folder, source):
    out = folder / "out"
    out.write_text("old")
    args = ["-o", out, "-u", str(SERVICE_UID), *source]
    with running("json", *args, stdin=subprocess.PIPE) as process:
        wait_until(lambda: privileges(process.pid) == DROPPED)
        process.communicate(b"flood\n", timeout=60) if "-i" in source else process.terminate()
        assert process.wait(60) == 0
    assert out.stat().st_uid == SERVICE_UID
    assert events(parse_records(out.read_bytes()), "info")[0]["message"] in (
        "flood",
        f"user={SERVICE_UID},{SERVICE_UID} needed=0,0",
    )


@needs_root
def test_a_folder_that_the_user_could_not_rotate_in_is_refused_at_once(tmp_path):
    args = ["--backend", "flood", "-u", str(SERVICE_UID), "-o", "out", "--rotate-size=1G"]
    done = tracewire("json", *WITH_TEST_PLUGINS, *args, cwd=tmp_path, status=125)
    assert only_line(done) == f"{SERVICE_UID} cannot make files beside out: Permission denied"
    assert not list(tmp_path.iterdir())


def with_the_units_capabilities(folder):
    """A command that runs a copy of tracewire as the unit would, as far as setpriv can."""
    for path in TRACEWIRE, BUILD / "core/libtracewire.so.1":
        shutil.copy(path, folder)
    (folder / "tracewire.d").mkdir()
    for name in "backend-ebpf.so", "sink-json.so":
        shutil.copy(BUILD / "plugins" / name, folder / "tracewire.d")
    names = re.search("^AmbientCapabilities=(.*)", UNIT.read_text(), re.MULTILINE)[1].split()
    caps = ",".join(["-all"] + ["+" + name.removeprefix("CAP_").lower() for name in names])
    return [
        *["setpriv", f"--reuid={SERVICE_UID}", f"--regid={SERVICE_UID}", "--clear-groups"],
        *[f"--inh-caps={caps}", f"--ambient-caps={caps}", f"--bounding-set={caps}"],
        *["env", f"LD_LIBRARY_PATH={folder}", f"TRACEWIRE_PLUGIN_PATH={folder}/tracewire.d"],
        folder / "tracewire",
    ]


@needs_root
@pytest.mark.slow
@pytest.mark.parametrize("as_root", [True, False])
def test_ebpf_goes_on_recording_and_rotating_without_privileges(folder, as_root):
    program = [TRACEWIRE] if as_root else with_the_units_capabilities(folder)
    args = ["json", "--backend", "ebpf", "--uid", str(TRACED_UID), "-u", str(SERVICE_UID)]
    args += ["-o", "out.jsonl", "--rotate-size=4K"]
    with subprocess.Popen([*program, *args], cwd=folder, env=ENV) as process:
        try:
            wait_until(lambda: process.poll() is not None or privileges(process.pid) == DROPPED)
            script = "for i in 1 2 3 4 5 6 7 8; do /bin/true $i; done"
            subprocess.run([*AS_TRACED, "/bin/sh", "-c", script], env=ENV, cwd="/", check=True)
        finally:
            process.terminate()
    assert process.returncode == 0
    pieces = sorted(folder.glob("out.*"))
    records = parse_records(tracewire("json", *[w for p in pieces for w in ("-i", p)]).stdout)
    shell, *children = events(records, "exec")
    assert len(pieces) > 1 and [e["argv"][1] for e in children] == list("12345678")
    assert all(e["parent"]["id"] == shell["id"] and e["cwd"] == "/" for e in children)


@needs_tool("systemd-analyze")
def test_systemd_accepts_the_unit(tmp_path):
    text = re.sub(r"(?m)^(Exec\w+)=\S+/tracewire ", rf"\1={TRACEWIRE} ", UNIT.read_text())
    (tmp_path / UNIT.name).write_text(text)
    command = ["systemd-analyze", "verify", "--man=no", tmp_path / "tracewire@execs.service"]
    done = subprocess.run(command, env=ENV, capture_output=True, text=True)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")
