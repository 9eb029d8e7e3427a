"""What is particular to eBPF's file, network and stderr events. test_touches.py has the rest."""

import json
import os
import subprocess
import sys

from harness import ENV, TRACEWIRE, events, needs_root, of_type, parse_records, wait_until

pytestmark = needs_root

EBPF = ("--backend", "ebpf")
PYTHON = (os.path.realpath(sys.executable), "-IS", "-c")
OLD_NS = 1_000_000_000_123_456_789


def with_a_stalled_sink(folder, option, code):
    """The records of a program that runs to its end while nothing reads tracewire's output."""
    pipeline = folder / "pipeline.yaml"
    pipeline.write_text(
        "version: 1\nchannel: {limit: 16K}\nsinks: [{sink: json, output: '-'}]\n"
        f"sources: [{{backend: ebpf, options: {{ring-size: 256K, {option}: true}}}}]\n"
    )
    command = (TRACEWIRE, "run", pipeline, "--", *PYTHON, f"{code}\nos.mkdir('done')")
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=ENV, cwd=folder, **streams) as tracer:
        try:
            wait_until((folder / "done").exists)
            return parse_records(tracer.communicate()[0])
        finally:
            tracer.kill()


def test_a_flood_of_file_events_is_counted_and_pushes_no_exec_out(tmp_path):
    code = """if True:
        import os
        for batch in range(20):
            for n in range(1000):
                os.access(f"/no/such/{batch}/{n}", 0)
            os.waitpid(os.posix_spawn("/bin/true", ["true"], {}), 0)"""
    records = with_a_stalled_sink(tmp_path, "probes", code)
    losses = of_type(records, "loss")
    seen = sum(e["path"].startswith("/no/such/") for e in events(records, "file"))
    assert len(events(records, "exec")) == 21
    assert {loss["lost_kind"] for loss in losses} == {"file"}
    assert 0 < seen < 20000 <= seen + sum(loss["count"] for loss in losses)

    recording = "".join(json.dumps(r) + "\n" for r in records)
    report = subprocess.run(
        [TRACEWIRE, "fds", "-i", "-"], input=recording, text=True, capture_output=True, env=ENV
    )
    assert report.returncode == 0 and "incomplete" not in report.stdout


def test_lost_error_output_leaves_a_marked_gap(tmp_path):
    code = """if True:
        import os
        for n in range(20000):
            os.access(f"/no/such/{n}", 0)
            os.write(2, b"line %05d\\n" % n)"""
    records = with_a_stalled_sink(tmp_path, "probes: true, stderr", code)
    (event,) = events(records, "stderr")
    assert "stderr" in {loss["lost_kind"] for loss in of_type(records, "loss")}
    assert event["size"] == 20000 * 11
    text = event["text"]["$partial"]
    assert text.startswith("line 00000\n") and text.count("bytes left out") == 1


def record_on_tmpfs(folder, *command):
    """Traces with a new tmpfs at `mount`, where the kernel's cache has every name."""
    (folder / "mount").mkdir()
    around = ("unshare", "-m", "sh", "-c", 'mount -t tmpfs none mount && exec "$@"', "sh")
    traced = (TRACEWIRE, "json", "-o", "-", *EBPF, "--files", "--", *command)
    return parse_records(subprocess.check_output([*around, *traced], cwd=folder, env=ENV))


def test_old_times_are_found_through_links_mounts_and_crowded_folders(tmp_path):
    (tmp_path / "link").symlink_to("mount/../mount/./d")
    prepare = f"""if True:
        import os
        os.mkdir("mount/d")
        for name in "abc", "x" * 255, "exactly8", "sixteen-letters!":
            open("mount/d/" + name, "w").close()
            os.utime("mount/d/" + name, ns=(0, {OLD_NS}))
        for n in range(1000):
            open(f"mount/d/{{n:08}}", "x").close()  # which spends no rationed search"""
    change = f"""if True:
        import os
        open("link/abc", "w")
        os.truncate("{tmp_path}//link/" + "x" * 255, 0)
        os.unlink("link/../../link/exactly8")
        os.rename("link/00000001", "link/sixteen-letters!")
        os.rename("link/00000002", "link/new")"""
    script = '"$0" -ISc "$1" && exec "$0" -ISc "$2"'
    records = record_on_tmpfs(tmp_path, "sh", "-c", script, PYTHON[0], prepare, change)
    by = events(records, "exec")[-1]["id"]
    found = [e for e in events(records, "file") if e["by"] == by and "/link/" in e["path"]]
    assert [e["mtime_ns"] for e in found[:3]] == [OLD_NS] * 3
    assert [e.get("to_mtime_ns") for e in found[3:]] == [OLD_NS, None]
    assert all(e["real"].startswith(f"{tmp_path}/mount/d/") for e in found)


def test_old_times_are_all_found_when_a_crowded_folder_is_rebuilt_in_order(tmp_path):
    code = f"""if True:
        import os
        names = [f"mount/{{n}}.o" for n in range(5000)]
        for name in names:
            open(name, "x").close()
            os.utime(name, ns=(0, {OLD_NS}))
        for name in names:
            open(name, "w").close()"""
    found = events(record_on_tmpfs(tmp_path, *PYTHON, code), "file")
    times = [e.get("mtime_ns") for e in found if e["op"] == "write" and e["path"].endswith(".o")]
    assert times == [None] * 5000 + [OLD_NS] * 5000


def test_a_program_that_began_before_the_trace_is_nobody(tmp_path):
    code = "import sys; print(flush=True); sys.stdin.read(); open('made', 'w')"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*PYTHON, code], cwd=tmp_path, **pipes) as earlier:
        earlier.stdout.readline()
        command = [TRACEWIRE, "json", *EBPF, "--files", "--pid", str(earlier.pid)]
        with subprocess.Popen(command, env=ENV, stdout=subprocess.PIPE) as tracer:
            header = tracer.stdout.readline()
            earlier.stdin.close()
            records = parse_records(header + tracer.stdout.read())
    (write,) = (e for e in events(records, "file") if e["op"] == "write")
    assert (write["path"], write["by"]) == (str(tmp_path / "made"), None)
