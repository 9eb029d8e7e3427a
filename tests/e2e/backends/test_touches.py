"""--files, --probes, --network and --stderr give the same events under every backend."""

import contextlib
import errno
import os
import shutil
import socket
import subprocess
import sys

import pytest
from harness import ENV, events, needs_tool
from tracing import OTHER_SETUPS, SETUPS, USER, Tracer, raw, tracer_fixture

EVERY_SETUP = SETUPS | {"ptrace-for-user": OTHER_SETUPS["ptrace-for-user"]}
root_tracer = tracer_fixture("ptrace-root", "ebpf-root")

ALL = ["--files", "--network", "--stderr"]
OLD_NS = 1_000_000_000_123_456_789
UNSUPPORTED = 77


def furnish(tracer):
    """Fills the folder that tests/programs/files.c works in."""
    w = tracer.folder / "w"
    (w / "d").mkdir(parents=True)
    for name in "a", "b", "d/inner":
        (w / name).write_text(name)
        os.utime(w / name, ns=(OLD_NS, OLD_NS))
    for name, target in ("to-a", "a"), ("to-d", "d"), ("dangling", "nowhere"):
        (w / name).symlink_to(target)
    for path in [w, *w.rglob("*")] if not tracer.command_is_root else []:
        os.lchown(path, USER, -1)
    return tracer


@pytest.fixture(params=EVERY_SETUP)
def tracer(request, installed, open_dir):
    with contextlib.closing(Tracer(EVERY_SETUP[request.param], installed, open_dir)) as each:
        yield furnish(each)


@pytest.fixture
def root(root_tracer):
    return furnish(root_tracer)


def run_case(tracer, *words, options=("--files",)):
    trace = tracer.run_case(*words, options=options, status=None)
    if trace.process.returncode == UNSUPPORTED:
        pytest.skip(f"this machine cannot do the case {words}")
    assert trace.process.returncode == 0, trace.stderr
    return trace


def files(trace):
    """The file events within the furnished folder, with their paths relative to it."""
    top = os.fsencode(trace.folder / "w") + b"/"
    found = []
    for event in events(trace.records, "file"):
        known = [
            key for key in ("path", "real", "to") if "$error" not in str(event.get(key, "$error"))
        ]
        paths = {key: raw(event[key]) for key in known}
        if any(path.startswith(top) for path in paths.values()):
            found.append(event | {k: os.fsdecode(v.removeprefix(top)) for k, v in paths.items()})
    return found


def lines(found):
    return [" ".join(e[key] for key in ("op", "path", "to") if key in e) for e in found]


def program_of(trace, event):
    (found,) = (e for e in trace.execs if e["id"] == event["by"])
    return os.path.basename(found["filename"])


def test_opens(tracer):
    found = files(run_case(tracer, "opens"))
    assert lines(found) == [
        "read a",
        "read b",
        "write b",
        "write new",
        "write d/inner",
        "write made",
        "write a",
        "read a",
        "read new",
        "read d/inner",
    ]
    times = [e.get("mtime_ns") for e in found]
    assert times[:7] == [OLD_NS, OLD_NS, OLD_NS, None, OLD_NS, None, OLD_NS]
    assert times[7] == (tracer.folder / "w/a").stat().st_mtime_ns
    assert not any("real" in e or "file_type" in e for e in found)


def test_failures_that_are_events(tracer):
    missing = ["first/x.h", "d/x.h", "a/x.h", "dangling", "none/new", "gone", "lost"]
    assert lines(files(run_case(tracer, "failed-opens"))) == [
        *(f"missing {name}" for name in missing),
        "exists d",
        *([] if tracer.command_is_root else ["denied b"]),
    ]


def test_changes_of_names(tracer):
    # eBPF knows that a name is free only if it is in the kernel's cache.
    (tracer.folder / "w/f").exists()
    found = files(run_case(tracer, "names"))
    assert lines(found) == [
        "write e",
        "write d/fifo",
        "link a hard",
        "link b d/soft",
        "rename d/inner e/moved",
        "rename e f",
        "rename a b",
        "rename hard a",
        "remove to-a",
        "remove f/moved",
        "remove f",
        "list d",
    ]
    assert [i for i, e in enumerate(found) if e.get("symbolic")] == [3]
    assert [i for i, e in enumerate(found) if e.get("exchange")] == [6]
    assert [e.get("to_mtime_ns") for e in found[5:8]] == [None, OLD_NS, OLD_NS]
    assert not isinstance(found[4].get("to_mtime_ns"), int)
    types = {0: "directory", 1: "special", 5: "directory", 8: "symlink", 10: "directory"}
    assert [e.get("file_type") for e in found[:11]] == [types.get(i) for i in range(11)]


def test_file_without_a_name_appears_when_it_gets_one(tracer):
    (event,) = files(run_case(tracer, "unnamed"))
    assert (event["op"], event["path"], "mtime_ns" in event) == ("write", "named", False)


def test_symbolic_links(tracer):
    found = [e for e in files(run_case(tracer, "symbolic-links")) if e["op"] != "link"]
    assert [(e["op"], e["path"], e["real"]) for e in found] == [
        ("read", "to-a", "a"),
        ("read", "to-d/inner", "d/inner"),
        ("write", "dangling", "nowhere"),
        ("read", "own", "b"),
    ]


def test_folders_of_descriptors_and_threads(tracer):
    trace = run_case(tracer, "folders")
    assert lines(files(trace)) == [
        "read d/inner",
        "read a",
        "rename d e",
        "missing e/after",
        "rename e d",
        "missing d/in-thread",
        "read b",
    ]
    assert {(e["pid"], e["by"]) for e in files(trace)} == {
        (trace.execs[0]["pid"], trace.execs[0]["id"])
    }


def test_paths_are_exact_bytes(tracer):
    assert [os.fsencode(e["path"]) for e in files(run_case(tracer, "odd-paths"))] == [
        b"\xff\n\x1b[2J (deleted)",
        b"a",
        (b"x" * 99 + b"/") * 30 + b"y",
    ]


def test_chroot(root):
    found = files(run_case(root, "chroot"))[1:]
    assert lines(found) == ["read d/inner", "write d/absolute", "missing d/bin/sh"]
    assert (found[1]["real"], found[1]["mtime_ns"]) == ("d/inner", OLD_NS)


def test_file_that_only_another_mount_namespace_has_says_so(root):
    trace = run_case(root, "mount-namespace")
    assert lines(files(trace)) == ["missing d/inner", "write d/private", "read d/private"]
    assert all("$error" in e["real"] for e in files(trace))
    assert hidden_by(trace) == ["mounts"]


def test_bind_mounts_name_the_file_that_was_used(root):
    (root.folder / "w/with blank/deep").mkdir(parents=True)
    (root.folder / "w/d/deep").mkdir()
    shutil.copy("/bin/true", root.folder / "w/with blank/tool")
    script = """cd w; mount -t tmpfs none d/deep; mount --bind "with blank" d; mount --bind a b
        cat b a d/inner > d/deep/out; d/tool; mv d/deep/out d/moved"""
    trace = root.run(["unshare", "-m", "sh", "-c", script], ["--files"])
    found = [e for e in files(trace) if program_of(trace, e) in ("cat", "tool", "mv")]
    assert [(e["op"], e["path"], e.get("real")) for e in found] == [
        ("write", "d/deep/out", "with blank/deep/out"),
        ("read", "b", "a"),
        ("read", "a", None),
        ("missing", "d/inner", "with blank/inner"),
        ("read", "d/tool", "with blank/tool"),
        ("rename", "d/deep/out", "with blank/deep/out"),
    ]
    assert found[-1]["to_real"] == f"{root.folder}/w/with blank/moved"
    assert hidden_by(trace) == []


def test_folder_that_was_mounted_over_keeps_its_own_files(root):
    script = "cd w/d; mount --bind .. .; cat inner"
    trace = root.run(["unshare", "-m", "sh", "-c", script], ["--files"])
    assert [(e["path"], e.get("real")) for e in files(trace) if e["op"] == "read"] == [
        ("d/inner", None)
    ]


def test_new_root_names_the_file_outside(root):
    script = """mount -t tmpfs none w/d; cd w/d; mkdir old src usr; ln -s usr/lib usr/lib64 .
        mount --bind .. src; mount --bind /usr usr; pivot_root . old; read -r x < /src/to-a; :"""
    trace = root.run(
        ["unshare", "-m", "sh", "-c", script], ["--files"], env={"PATH": "/usr/bin:/usr/sbin"}
    )
    assert (files(trace)[-1]["path"], files(trace)[-1]["real"]) == ("/src/to-a", "a")


def test_file_that_only_the_tracer_may_read(root):
    assert lines(files(run_case(root, "after-setuid"))) == ["read a", "denied b"]


@pytest.mark.optional
def test_open_by_handle(root):
    assert lines(files(run_case(root, "by-handle"))) == ["read a"]


def test_probes_are_a_further_option(tracer):
    assert lines(files(run_case(tracer, "probes"))) == ["read to-a"]
    assert lines(files(run_case(tracer, "probes", options=["--probes"]))) == [
        "probe a",
        "missing no",
        "probe dangling",
        "probe b",
        "missing nor",
        "probe to-d/inner",
        "read to-a",
    ]


def test_file_that_appears_while_it_is_looked_for_is_read(tracer):
    trace = run_case(tracer, "awaited", 40)
    read = [e["path"] for e in files(trace) if e["op"] == "read"]
    assert read == [f"n{i}" for i in range(40, 0, -1)]


def test_exec_loads_its_program_and_interpreters(tracer):
    tracer.script("w/script", "#!/bin/sh\n")
    trace = tracer.run(["env", f"PATH={tracer.folder}/w/d:{tracer.folder}/w", "script"], ALL)
    assert lines(files(trace))[:2] == ["missing d/script", "read script"]
    loaded = [
        e.get("real", e["path"])
        for e in events(trace.records, "file")
        if e.get("loaded") and e["by"] == trace.execs[-1]["id"]
    ]
    assert loaded[:2] == [f"{tracer.folder}/w/script", os.path.realpath("/bin/sh")]
    assert ["/ld-" in path for path in loaded[2:]] == [True]


def test_redirections_are_credited_to_the_child(tracer):
    trace = tracer.run(["sh", "-c", "tr a A < w/a > w/b; /bin/true"], ALL)
    inherited = [e for e in files(trace) if "fd" in e]
    assert [(program_of(trace, e), e["op"], e["path"], e["fd"]) for e in inherited] == [
        ("tr", "read", "a", 0),
        ("tr", "write", "b", 1),
    ]
    assert inherited[1]["mtime_ns"] == OLD_NS


@pytest.mark.optional
def test_32_bit_calls(tracer):
    trace = tracer.run([tracer.program("touch-32")], ALL)
    assert lines(files(trace)) == ["read a", "missing none", "write b", "rename b c"]
    assert [(e["path"], e["result"]) for e in events(trace.records, "network")] == [
        (f"{tracer.folder}/w/{name}", -errno.ENOENT) for name in ("old", "new")
    ]
    assert [e["text"] for e in events(trace.records, "stderr")] == ["from 32 bits\n"]


@needs_tool("gcc")
def test_headers_agree_with_the_compiler(root):
    (root.folder / "w/x.c").write_text('#include <stdio.h>\n#include "inner"\n')
    command = ["gcc", "-Iw/to-d", "-E", "w/x.c"]
    rule = subprocess.check_output([*command, "-M"], cwd=root.folder, env=ENV, text=True)
    named = {os.path.realpath(root.folder / word) for word in rule.split()[1:] if word != "\\"}
    trace = root.run(command, ["--files"])
    read = {
        e.get("real", e["path"])
        for e in events(trace.records, "file")
        if e["op"] == "read" and program_of(trace, e) == "cc1"
    }
    assert {path for path in read if path.endswith((".c", ".h", "/inner"))} == named
    assert "missing inner" in lines(files(trace))


VERSIONS = [("4", "127.0.0.1"), pytest.param("6", "::1", marks=pytest.mark.optional)]


def contacts(trace, address, protocol):
    found = events(trace.records, "network")
    assert {(e["address"], e["protocol"]) for e in found} == {(address, protocol)}
    ports = trace.notes("port")
    assert [e["port"] for e in found if e["op"] == "bind"] == ports
    return [(e["op"], ports.index(e["port"]), e["result"]) for e in found if e["op"] != "bind"]


@pytest.mark.parametrize(("version", "address"), VERSIONS)
def test_connections(tracer, version, address):
    trace = run_case(tracer, "streams", version, options=ALL)
    outcomes = [(0, 0), (1, -errno.EINPROGRESS), (1, 0), (2, -errno.ECONNREFUSED)]
    outcomes += [(3, -errno.EINPROGRESS), (3, -errno.ECONNREFUSED)]
    assert contacts(trace, address, "tcp") == [("connect", *each) for each in outcomes]
    assert trace.warnings == []


def test_connects_that_get_no_answer_at_first(root):
    trace = run_case(root, "slow-streams", options=ALL)
    assert contacts(trace, "127.0.0.1", "tcp") == [
        ("connect", 0, result) for result in (0, -errno.EINPROGRESS, -errno.ETIMEDOUT, -errno.EINTR)
    ]


@pytest.mark.parametrize(("version", "address"), VERSIONS)
def test_first_datagram_to_each_peer(tracer, version, address):
    trace = run_case(tracer, "datagrams", version, options=["--network"])
    assert contacts(trace, address, "udp") == [("send", peer, 0) for peer in range(4)]
    assert not events(trace.records, "file")


def test_unix_sockets(tracer):
    abstract = f"@{tracer.folder.name}"
    trace = run_case(tracer, "unix", "w/d/../s", abstract, options=ALL)
    assert [(e["op"], e["path"], e["result"]) for e in events(trace.records, "network")] == [
        (op, path, 0) for path in (f"{tracer.folder}/w/s", abstract) for op in ("bind", "connect")
    ]
    assert trace.warnings == []


def hidden_by(trace):
    return [e.get("hidden_by") for e in events(trace.records, "warning")]


def test_daemon_outside_the_trace_is_warned_of(tracer):
    with socket.socket(socket.AF_UNIX) as daemon:
        daemon.bind(str(tracer.folder / "daemon"))
        (tracer.folder / "daemon").chmod(0o777)
        daemon.listen()
        trace = run_case(tracer, "contact", "daemon")
    assert hidden_by(trace) == ["daemon"]
    assert not events(trace.records, "network")


def test_connect_is_seen_or_marked_without_the_right_to_read_memory(root):
    around = ["setpriv", "--inh-caps=-all", "--bounding-set=-sys_ptrace"]
    trace = root.run_case("secretive", around=around, options=ALL)
    connects = [e for e in events(trace.records, "network") if e["op"] == "connect"]
    assert connects if root.setup.backend == "ebpf" else "unreadable" in hidden_by(trace)


@pytest.mark.optional
def test_socket_of_another_family_is_warned_of(root):
    assert hidden_by(run_case(root, "packet-socket", options=["--network"])) == ["socket-family"]


@pytest.mark.optional
def test_io_uring_is_warned_of(tracer):
    assert hidden_by(run_case(tracer, "io-uring")) == ["io_uring"]


def test_error_output_is_recorded_and_passed_on(tracer):
    trace = run_case(tracer, "complain", options=["--stderr"])
    (event,) = events(trace.records, "stderr")
    assert raw(event["text"]) == trace.stderr == b"one two three\x1b[2J\xff\n"
    assert (event["size"], event["by"]) == (len(trace.stderr), trace.execs[0]["id"])


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_error_output_belongs_to_its_program(tracer, shell):
    script = "echo first >&2; echo out; cat w/none; echo second >&2; exec cat w/nor"
    trace = tracer.run([shell, "-c", script], ["--stderr"], status=1)
    assert [(program_of(trace, e), e["text"]) for e in events(trace.records, "stderr")] == [
        ("cat", "cat: w/none: No such file or directory\n"),
        (shell, "first\nsecond\n"),
        ("cat", "cat: w/nor: No such file or directory\n"),
    ]


@pytest.mark.parametrize("merged", [False, True])
@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_streams_are_told_apart_whatever_the_descriptor(root, shell, merged):
    script = """echo o1; echo e1 >&2; echo e2 >/dev/stderr; exec 3>&2 4>&1; echo e3 >&3; echo o2 >&4
        echo hidden >w/a; no-such-program 2>/dev/null; cat w/b >&2; cat w/d/inner; echo o3
        "$0" -ISc 'import os; os.write(os.dup(2), b"p1"); open("/dev/stderr", "w").write("p2")'"""
    python = os.path.realpath(sys.executable)
    streams = {"stderr": subprocess.STDOUT} if merged else {}
    trace = root.run([shell, "-c", script, python], ["--stderr", "--stdout"], **streams)

    def texts(kind):
        return sorted(e["text"] for e in events(trace.records, kind))

    assert texts("stderr") == ["b", "e1\ne2\ne3\n", "p1p2"]
    assert texts("stdout") == ["d/inner", "o1\no2\no3\n"]


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_error_output_that_stays_in_a_log_is_recorded(root, shell):
    trace = root.run([shell, "-c", "echo e1 >&2; exec 2>log; cd w/none"], ["--stderr"], status=None)
    logged = (root.folder / "log").read_text()
    assert logged and [e["text"] for e in events(trace.records, "stderr")] == ["e1\n" + logged]


def test_long_error_output_keeps_its_start_and_end(tracer):
    numbers = "".join(f"{number}\n" for number in range(10_000))
    (tracer.folder / "numbers").write_text(numbers)
    trace = tracer.run(["sed", "-n", "w /dev/stderr", "numbers"], ["--stderr"])
    (event,) = events(trace.records, "stderr")
    assert (trace.stderr.decode(), event["size"]) == (numbers, len(numbers))
    head, _, rest = event["text"]["$partial"].partition("[")
    left_out, _, tail = rest.partition(" bytes left out]\n")
    assert numbers.startswith(head) and numbers.endswith(tail)
    assert 8000 < len(head) <= 8192 and 8000 < len(tail) <= 8192
    assert len(head) + int(left_out) + len(tail) == len(numbers)


def test_only_what_the_kernel_took_counts_as_written(tracer):
    trace = run_case(tracer, "short-write", options=["--stderr"])
    assert [e["size"] for e in events(trace.records, "stderr")] == trace.notes("written")


def test_error_output_is_redacted(tracer):
    script = "echo failed with $API_TOKEN >&2"
    options = ["--stderr", "--redact-secrets"]
    trace = tracer.run(["sh", "-c", script], options, env={"API_TOKEN": "made-up-swordfish"})
    assert b"swordfish" in trace.stderr and events(trace.records, "stderr")
    assert b"swordfish" not in (tracer.folder / "recording.jsonl").read_bytes()


def test_nothing_is_recorded_unless_asked_for(tracer):
    records = tracer.run(["cat", "w/a", "w/none"], status=1).records
    assert {r["kind"] for r in records if "kind" in r} == {"tracee-spawn", "exec", "tracee-exit"}
    assert not any("collected" in r for r in records)


def test_execs_are_whole_with_every_option(tracer):
    trace = tracer.run_case("failures", options=[*ALL, "--probes"])
    trace.assert_matches_ledger()
    trace.assert_consistent()


def test_login_and_terminal(tracer):
    with open("/proc/self/loginuid") as file:
        loginuid = None if (number := int(file.read())) == 2**32 - 1 else number
    master, slave = os.openpty()
    with open(master), open(slave):
        os.fchmod(slave, 0o666)
        command = ["setsid", "--wait", "--ctty", "true"]
        trace = tracer.run(command, stdin=slave, start_new_session=True)
        assert trace.execs[-1]["tty"] == os.ttyname(slave).removeprefix("/dev/")
    assert (trace.execs[0]["tty"], trace.execs[0]["loginuid"]) == (None, loginuid)
