"""--hashes and --keep-content. eBPF may give an error where ptrace gives a hash, but no other."""

import hashlib
import os

import pytest
from harness import TRACEWIRE, events, record, tracewire
from reports import write
from tracing import why_unusable


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


@pytest.fixture(params=["ptrace", "ebpf"])
def backend(request):
    if why := why_unusable(TRACEWIRE, request.param):
        pytest.skip(why)
    return request.param


@pytest.fixture
def trace(tmp_path, backend):
    """The file events of a script, about the files of its own folder."""

    def run(script, *flags):
        folder = tmp_path / "work"
        folder.mkdir(exist_ok=True)
        args = "--backend", backend, *(flags or ["--hashes"]), "--", "sh", "-c", script
        run.records = record(tmp_path, *args, cwd=folder)
        return [e for e in events(run.records, "file") if e["path"].startswith(f"{folder}/")]

    return run


def hashes(files, op):
    return [e["sha256"] for e in files if e["op"] == op]


def assert_never_wrong(found, right, backend):
    assert len(found) == len(right)
    for got, wanted in zip(found, right, strict=True):
        assert got == wanted or (backend == "ebpf" and "$error" in got)


def test_what_is_read_and_what_is_left(trace, tmp_path, backend):
    write(tmp_path / "work", {"in": "text\n"})
    files = trace("tr t T < in > tmp; mv tmp out; mkdir d; mkfifo d/p; ln -s in l; : > empty")
    assert set(hashes(files, "read")) == {sha256("text\n")}
    left = {e["path"].rpartition("/")[2]: e for e in files if e["op"] == "content"}
    assert set(left) - {"tmp"} == {"out", "empty"}
    assert (left["out"]["sha256"], left["out"]["size"]) == (sha256("TexT\n"), 5)
    assert_never_wrong([left["empty"]["sha256"]], [sha256("")], backend)


def test_a_file_that_is_rewritten_as_fast_as_a_shell_can(trace, backend):
    files = trace("i=100; while [ $i -lt 300 ]; do echo $i > f; read x < f; i=$((i+1)); done")
    right = [sha256(f"{i}\n") for i in range(100, 300)]
    assert_never_wrong(hashes(files, "read"), right, backend)
    assert_never_wrong(hashes(files, "content"), right, backend)
    assert hashes(files, "content")[-1] == right[-1]


def test_a_file_that_changes_and_keeps_its_size_and_time(trace, tmp_path, backend):
    write(tmp_path / "work", {"f": "1\n", "time": ""})
    for name in "f", "time":
        os.utime(tmp_path / "work" / name, (1000, 1000))
    files = trace("sleep 0.03; cat f; echo 2 > f; touch -r time f; cat f")
    assert_never_wrong(hashes(files, "read"), [sha256("1\n"), sha256("2\n")], backend)
    if backend == "ptrace":
        assert [e["previous_sha256"] for e in files if "previous_sha256" in e] == [sha256("1\n")]


def test_temporary_files_and_folders_that_move(trace, backend):
    files = trace("echo a > t; rm t; mkdir d; echo b > d/f; mv d e")
    assert_never_wrong(hashes(files, "content"), [sha256("a\n"), sha256("b\n")], backend)
    assert files[-1]["path"].endswith("/e/f")


def test_the_kernels_own_files_are_not_read(trace):
    trace("cat /proc/uptime")
    [read] = [e for e in events(trace.records, "file") if e["path"] == "/proc/uptime"]
    assert "kernel" in read["sha256"]["$error"]


def test_kept_contents_are_private_and_bounded(trace, tmp_path):
    kept = tmp_path / "kept"
    script = "head -c 9000 /dev/zero > large; for i in 1 2 3 4 5 6 7 8 9; do echo $i > $i; done"
    trace(script, "--keep-content", kept, "--keep-content-limit", "32K")
    assert {path.name: path.read_text() for path in kept.iterdir()} == {
        sha256(f"{i}\n"): f"{i}\n" for i in range(1, 9)
    }
    assert {path.stat().st_mode & 0o077 for path in (kept, *kept.iterdir())} == {0}
    [warning] = events(trace.records, "warning")
    assert "--keep-content-limit" in warning["message"]


def test_a_folder_that_cannot_be_made_stops_the_run(tmp_path):
    (tmp_path / "file").touch()
    args = "--keep-content", "file/kept", "--", "touch", "ran"
    done = tracewire("json", "-o", "out", *args, cwd=tmp_path, status=125)
    assert b"file/kept: Not a directory" in done.stderr and not (tmp_path / "ran").exists()
