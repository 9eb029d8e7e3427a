"""What is particular to the eBPF backend. test_exec_cases.py has what both backends must do."""

import contextlib
import errno
import os
import platform
import select
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from harness import (
    BUILD,
    ENV,
    ROOT,
    TRACEWIRE,
    events,
    needs_root,
    needs_tool,
    of_type,
    parse_records,
    record,
    tracewire,
    updates,
    wait_until,
)

pytestmark = needs_root

EBPF = ("--backend", "ebpf")
PYTHON = (os.path.realpath(sys.executable), "-IS", "-c")
KERNEL = tuple(int(part) for part in platform.release().split("-")[0].split(".")[:2])
OWN_UID = 2_000_000_000 + os.getpid()  # no other process on the machine has it
NOBODY = 65534


def execs(records):
    return events(records, "exec")


def script(path, text):
    path.write_text(text)
    path.chmod(0o755)
    return path


@contextlib.contextmanager
def started(*command, **options):
    with subprocess.Popen(command, env=ENV, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def watching(*options):
    """A tracer without a command, once it is ready. Nothing reads its output meanwhile."""
    with started(TRACEWIRE, "json", *EBPF, *options, stdout=subprocess.PIPE) as tracer:
        assert select.select([tracer.stdout], [], [], 120)[0]
        yield tracer


def interrupt(tracer):
    tracer.send_signal(signal.SIGINT)
    return parse_records(tracer.communicate()[0])


def refusal(*args, **options):
    lines = tracewire(*args, status=125, **options).stderr.decode().splitlines()
    assert len(lines) == 1, lines
    return lines[0]


# The same records as ptrace gives


def comparable(records):
    """The records, with numbers that change from run to run replaced by their order."""
    numbers = {}

    def ordinal(kind, number):
        return numbers.setdefault((kind, number), len(numbers))

    result = []
    for r in execs(records) + events(records, "new-child") + updates(records, "exit"):
        r = {k: v for k, v in r.items() if k not in ("time_ns", "usage")}
        r |= {key: ordinal("pid", r[key]) for key in ("pid", "tid", "ppid") if key in r}
        if r.get("kind") == "new-child":
            del r["id"]
        elif "id" in r:
            r["id"] = ordinal("id", r["id"])
        if r.get("parent"):
            r["parent"] = r["parent"] | {"id": ordinal("id", r["parent"]["id"])}
        r["ids"] = [ordinal("id", number) for number in r.get("ids", [])]
        for fd in r.get("fds", []):
            fd["path"] = fd["path"].replace(f"[{fd['inode']}]", "[inode]")
            fd["inode"] = fd["inode"] > 0
        result.append(r)
    return result


# With --network, the program that sees every call's end also reports failed execs.
HOOKS = ["--hooks=auto", "--hooks=raw", "--network"]


def assert_backends_agree(folder, *command, hooks="--hooks=auto", **options):
    expected = comparable(record(folder, "--", *command, **options))
    found = comparable(record(folder, *EBPF, hooks, "--", *command, **options))
    assert found == expected
    return found


@pytest.mark.parametrize("hooks", HOOKS)
def test_an_exec_that_fails_after_the_old_image_is_gone(tmp_path, hooks):
    cut = tmp_path / "cut"
    image = bytearray(Path("/bin/ls").read_bytes()[:20000])
    # Older kernels load a file that is merely cut, but none a segment smaller than its content.
    load = next(at for at in range(64, 1024, 56) if image[at : at + 4] == b"\1\0\0\0")
    image[load + 40 : load + 48] = (1).to_bytes(8, "little")
    cut.write_bytes(image)
    cut.chmod(0o755)
    script(tmp_path / "script", f"#!{cut} -x\n")
    code = """if True:
        import os, resource
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        for file, env in ("cut", {"A": "1", "B": ""}), ("script", {}), (os.open("cut", 0), {}):
            if not os.fork():
                os.execve(file, ["zero", "", "x" * 5000, ""], env)
            os.wait()"""
    found = assert_backends_agree(tmp_path, *PYTHON, code, hooks=hooks, cwd=tmp_path)
    failed = [r for r in found if r.get("result")]
    assert [r["filename"] for r in failed] == ["cut", "script", ""]
    assert all(r["argv"] == ["zero", "", "x" * 5000, ""] for r in failed)
    assert failed[0]["env"] == ["A=1", "B="] and failed[0]["comm"].startswith("python")


@pytest.mark.parametrize("hooks", HOOKS)
def test_a_check_of_an_executable_is_no_exec(tmp_path, hooks):
    code = """if True:
        import ctypes
        argv = (ctypes.c_char_p * 2)(b"x", None)
        for path in (b"/bin/true", b"/etc/passwd", b"/no/such/file"):
            ctypes.CDLL(None).execveat(-100, path, argv, argv, 0x10000)"""
    assert len(execs(record(tmp_path, *EBPF, hooks, "--", *PYTHON, code))) == 1


@pytest.mark.parametrize("offset", ["86400", "-1"])
def test_times_are_on_the_clock_of_tracewires_time_namespace(offset):
    code = "import sys, time; print(time.monotonic_ns(), file=sys.stderr)"
    around = ["unshare", "-fT", f"--monotonic={offset}"]
    command = [*around, TRACEWIRE, "json", "-o", "-", *EBPF, "--", *PYTHON, code]
    done = subprocess.run(command, env=ENV, capture_output=True, check=True)
    spawn, exec_, exit_, _ = (r["time_ns"] for r in parse_records(done.stdout) if "time_ns" in r)
    assert spawn < exec_ < int(done.stderr) < exit_


def test_an_exec_has_its_login_user_and_terminal(tmp_path):
    code = """if True:
        import os, pty
        if not pty.fork()[0]:
            with open("/proc/self/loginuid", "w") as file:
                file.write("4321")
            os.execv("/bin/true", [os.ttyname(0)])
        os.wait()"""
    first, second = execs(record(tmp_path, *EBPF, "--", *PYTHON, code, start_new_session=True))
    assert first["tty"] is None
    assert (second["loginuid"], "/dev/" + second["tty"]) == (4321, second["argv"][0])


@pytest.mark.slow
@needs_tool("cc")
def test_a_real_build_gives_the_same_records_as_ptrace(tmp_path):
    project = shutil.copytree(ROOT / "examples" / "project", tmp_path / "project")
    # Without -save-temps, the compiler names its temporary files at random.
    build = ("make", "-sB", "CC=cc -save-temps=obj -fno-use-linker-plugin", "-C", project)
    subprocess.run(build, env=ENV, check=True)
    found = assert_backends_agree(tmp_path, *build)
    assert {"cc1", "as", "collect2"} <= {Path(r["filename"]).name for r in found if "argv" in r}


DESCRIPTORS = """
import os, select, socket, sys
gone = os.open("gone", os.O_RDWR | os.O_CREAT | os.O_APPEND)
os.write(gone, b"12345")
os.unlink("gone")
os.dup2(gone, 700)
os.open("/dev/null", os.O_RDONLY)  # it closes on exec
epoll, sock = select.epoll(), socket.socket(socket.AF_UNIX)
for fd in (gone, *os.pipe(), os.memfd_create("a memfd"), os.eventfd(0), epoll.fileno(),
           sock.fileno(), os.pidfd_open(os.getpid()), os.open("/proc/self/ns/uts", os.O_RDONLY),
           os.open("/", os.O_PATH), os.open("/dev/shm", os.O_RDONLY)):
    os.set_inheritable(fd, True)
os.setgroups(range(3000))
os.setresgid(1, 2, 3)
try:
    os.execv("/missing", ["missing"])
except OSError:
    os.execv("/bin/true", ["true"])
"""


def test_every_kind_of_descriptor_is_named_as_proc_names_it(tmp_path):
    found = assert_backends_agree(tmp_path, *PYTHON, DESCRIPTORS, cwd=tmp_path)
    assert [len(r["fds"]) for r in found[1:3]] == [15, 15]


@pytest.mark.parametrize("hooks", [*HOOKS, "--hooks=tracepoint"])
def test_each_family_of_hooks_reports_failures_and_scripts(tmp_path, hooks):
    script(tmp_path / "inner", "#!/bin/sh -e\n")
    script(tmp_path / "outer", f"#!{tmp_path}/inner /two words\n")
    script(tmp_path / "broken", "#!/missing/interpreter\n")
    commands = "(exec -a zero ./outer '' x); ./broken; /missing a; exit 0"
    found = assert_backends_agree(tmp_path, "/bin/bash", "-c", commands, hooks=hooks, cwd=tmp_path)
    assert [r["result"] for r in found[:4]] == [0, 0, -errno.ENOENT, -errno.ENOENT]
    assert found[1]["argv"] == ["zero", "", "x"]


def test_auto_takes_fentry_exactly_where_the_kernel_allows_it():
    forced = tracewire(*EBPF, "--hooks", "fentry", "--", "true", status=None)
    assert forced.returncode == 0 or b"fentry hooks are not available" in forced.stderr
    if KERNEL == (6, 1) and platform.machine() == "x86_64":
        assert forced.returncode == 0
    expected = b"hooks: fentry" if forced.returncode == 0 else b"hooks: tracepoint"
    assert expected in tracewire(*EBPF, "--verbose", "--", "true").stderr


@pytest.mark.parametrize("hooks", ["auto", "tracepoint", "raw"])
@pytest.mark.parametrize("options", ["", "--files", "--files --network --stderr"])
def test_the_verifier_accepts_every_set_of_programs(hooks, options):
    command = ("json", "-o", "-", *EBPF, "--hooks", hooks, *options.split(), "--", "/bin/true")
    assert [e["argv"] for e in execs(parse_records(tracewire(*command).stdout))] == [["/bin/true"]]


def test_a_scripts_longest_first_argument_is_whole(tmp_path):
    path = script(tmp_path / "script", "#!/bin/sh\n")
    code = f"import os; os.execv('{path}', ['x' * 131071, '{path}'])"
    assert execs(record(tmp_path, *EBPF, "--", *PYTHON, code))[1]["argv"] == [
        "x" * 131071,
        str(path),
    ]


def test_empty_strings_and_those_that_fill_a_piece_are_whole(tmp_path):
    path = script(tmp_path / "script", "#!/bin/sh\n")
    firsts = ["", "x" * 128, "x" * 4096]
    commands = f'for a; do (exec -a "$a" {path}); /missing "$a"; done; :'
    _, *found = execs(record(tmp_path, *EBPF, "--", "/bin/bash", "-c", commands, "-", *firsts))
    assert [event["argv"] for event in found[0::2]] == [[first] for first in firsts]
    assert [event["argv"] for event in found[1::2]] == [["/missing", first] for first in firsts]


def test_a_script_that_is_gone_keeps_its_interpreter(tmp_path):
    path = script(tmp_path / "script", "#!/bin/rm -f\n")
    [event] = execs(record(tmp_path, *EBPF, "--", path))
    assert event["interpreters"] == [{"path": "/bin/rm", "arg": "-f"}]


def test_no_failures_reports_every_success_and_hooks_no_syscall(tmp_path):
    path = script(tmp_path / "script", "#!/bin/sh\n")
    command = ("/bin/bash", "-c", f"/missing; exec -a zero {path} one")
    done = tracewire("json", "-o", "-", *EBPF, "--no-failures", "--verbose", "--", *command)
    assert b"syscall hooks: none" in done.stderr
    _, event = execs(parse_records(done.stdout))
    first = "zero" if KERNEL >= (6, 10) else {"$error": "the kernel replaced it"}
    assert (event["argv"], event["comm"], event["syscall"]) == ([first, "one"], "bash", "execve")


@pytest.mark.parametrize("option", ["--hooks=auto", "--hooks=tracepoint", "--no-failures"])
def test_a_32_bit_success_is_always_reported(tmp_path, option):
    program = BUILD / "tests" / "programs" / "exec-32"
    if not program.exists():
        pytest.skip("needs x86-64")
    records = record(tmp_path, *EBPF, option, "--", program)
    *_, last = found = execs(records)
    assert (last["argv"], last["comm"]) == (["true", "from", "32 bits"], "exec-32")
    warned = any("--hooks raw" in event["message"] for event in events(records, "warning"))
    assert warned == (len(found) == 2 and option != "--no-failures")


def test_usage_is_the_processs_own(tmp_path):
    code = """
import os, time
ballast = b"x" * (64 << 20)
while time.process_time() < 0.1: pass
os.waitpid(os.posix_spawn("/bin/true", ["true"], {}), 0)
print(time.process_time_ns(), file=open("cpu", "w"), flush=True)
"""
    records = record(tmp_path, *EBPF, "--", *PYTHON, code, cwd=tmp_path)
    child, parent = (update["usage"] for update in updates(records, "exit"))
    assert child["max_rss_kb"] < 16 * 1024 < 64 * 1024 < parent["max_rss_kb"]
    assert parent["user_ns"] + parent["system_ns"] >= int((tmp_path / "cpu").read_text())


# Scope


def run_as_own_uid(commands):
    subprocess.run(["/bin/sh", "-c", commands], user=OWN_UID, env=ENV, cwd="/", check=True)


def test_uid_narrows_the_machine_to_one_user():
    with watching("--system-wide", "--uid", str(OWN_UID)) as tracer:
        subprocess.run(["/bin/true", "another user"], check=True)
        run_as_own_uid("/bin/true mine; exit")
        records = interrupt(tracer)
    shell, true = execs(records)
    assert true["argv"] == ["/bin/true", "mine"]
    assert true["parent"] == {"link": "spawn", "id": shell["id"]}
    assert [u["ids"] for u in updates(records, "exit")] == [[true["id"]], [shell["id"]]]
    assert records[-1]["type"] == "end"


def test_a_process_that_leaves_the_uid_still_has_its_exit(tmp_path):
    leave = f"import os; os.setuid({OWN_UID}); os.execv('/bin/false', ['false'])"
    records = record(tmp_path, *EBPF, "--uid", "root", "--", *PYTHON, leave, status=1)
    assert len(execs(records)) == 1
    assert [update["exit_code"] for update in updates(records, "exit")] == [1]


@pytest.fixture
def cgroup():
    mounts = [line.split() for line in Path("/proc/self/mounts").read_text().splitlines()]
    root = next((Path(mount[1]) for mount in mounts if mount[2] == "cgroup2"), None)
    if not root or not os.access(root, os.W_OK):
        pytest.skip("needs a writable cgroup2 mount")
    folder = root / f"tracewire-test-{os.getpid()}"
    (folder / "below").mkdir(parents=True)
    yield folder
    (folder / "below").rmdir()
    folder.rmdir()


@pytest.mark.parametrize("as_folder", [True, False])
def test_cgroup_narrows_the_machine_to_a_subtree(cgroup, as_folder):
    with watching("--cgroup", cgroup if as_folder else f"/{cgroup.name}") as tracer:
        commands = f"/bin/true out; echo $$ >{cgroup}/below/cgroup.procs; exec /bin/true in"
        subprocess.run(["/bin/sh", "-c", commands], env=ENV, check=True)
        [event] = execs(interrupt(tracer))
    assert (event["argv"][1], event["cgroup"]) == ("in", f"/{cgroup.name}/below")


def test_pid_follows_a_running_process_until_its_last_descendant_ends():
    commands = "echo; read go; (while kill -0 $$; do :; done 2>&-; /bin/true orphan) & exit 3"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with started("/bin/sh", "-c", commands, **pipes) as daemon:
        daemon.stdout.readline()
        with watching("--pid", str(daemon.pid)) as tracer:
            subprocess.run(["/bin/true", "unrelated"], check=True)
            daemon.stdin.close()
            daemon.wait()
            records = parse_records(tracer.communicate()[0])
    assert [event["argv"][1] for event in execs(records)] == ["orphan"]
    assert updates(records, "exit")[0]["exit_code"] == 3
    assert tracer.returncode == 0


def test_system_wide_sees_beyond_the_command_but_not_beyond_its_pid_namespace(tmp_path):
    commands = (
        "mkfifo go done; (read go <go; /bin/true beside; echo >done) &"
        "\"$0\" json -o - --backend ebpf --system-wide -- /bin/sh -c 'echo >go; read x <done'"
    )
    unshare = ("--pid", "--fork", "--mount-proc", "/bin/sh", "-c")
    done = tracewire(*unshare, commands, TRACEWIRE, program="unshare", cwd=tmp_path)
    found = execs(parse_records(done.stdout))
    assert [event["argv"][0] for event in found] == ["/bin/sh", "/bin/true"]
    assert all(event["pid"] < 20 for event in found)


# Loss


def test_seen_and_lost_make_the_true_total_behind_a_stalled_sink(tmp_path):
    spawns, done = 150, tmp_path / "done"
    pipeline = tmp_path / "pipeline.yaml"
    pipeline.write_text(
        "version: 1\nchannel: {limit: 16K}\nsinks: [{sink: json, output: '-'}]\n"
        "sources: [{backend: ebpf, options: {ring-size: 16K}}]\n"
    )
    commands = (
        f"export BALLAST={'x' * 9000}; i=0;"
        f"while [ $i -lt {spawns} ]; do /bin/true; i=$((i + 1)); done; : >{done}"
    )
    command = (TRACEWIRE, "run", pipeline, "--", "/bin/sh", "-c", commands)
    with started(*command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as tracer:
        wait_until(done.exists)
        records = parse_records(tracer.communicate()[0])

    def lost(what):
        return sum(r["count"] for r in of_type(records, "loss") if r["reason"].startswith(what))

    assert lost("execs") > 0 and lost("forks") > 0 and lost("exits") > 0
    assert len(execs(records)) + lost("execs") == spawns + 1
    assert len(events(records, "new-child")) + lost("forks") == spawns
    assert len(updates(records, "exit")) + lost("exits") == spawns + 1
    assert records[-1]["lost"] == lost("")
    settled = {number for update in updates(records, "exit") for number in update["ids"]}
    assert settled == {event["id"] for event in execs(records)}
    assert events(records, "tracee-exit")[0]["exit_code"] == 0


def test_parents_come_before_children(tmp_path):
    commands = "for i in 1 2 3 4 5 6 7 8; do sh -c '/bin/true & /bin/true & wait' & done; wait"
    records = record(tmp_path, *EBPF, "--", "/bin/sh", "-c", commands)
    root, *rest = (r for r in records if r.get("kind") in ("exec", "new-child"))
    known = {root["pid"]}
    for event in rest:
        assert event["ppid"] in known
        assert (event["pid"] in known) == (event["kind"] == "exec")
        known.add(event["pid"])
    assert len(known) == 25


# The machine and the command are left as they were


def test_tracefs_need_not_be_mounted_and_is_not_left_so():
    commands = (
        "mount -t tmpfs none /sys/kernel/tracing; cat /proc/self/mounts; echo;"
        '"$0" --backend ebpf --hooks tracepoint -- /bin/cat /proc/self/mounts; echo;'
        "cat /proc/self/mounts"
    )
    done = tracewire("--mount", "/bin/sh", "-ec", commands, TRACEWIRE, program="unshare")
    before, during, after = (part.strip() for part in done.stdout.split(b"\n\n"))
    assert before == during == after


def test_a_setuid_program_gains_its_privilege(open_dir):
    program = Path(shutil.copy("/usr/bin/id", open_dir))
    program.chmod(0o4755)
    done = tracewire("json", "-o", "-", *EBPF, "-u", "nobody", "--", "sh", "-c", f"{program} >&2")
    assert b"euid=0" in done.stderr
    cred = execs(parse_records(done.stdout))[-1]["cred"]
    assert (cred["uid"], cred["euid"]) == (NOBODY, 0)


@pytest.mark.slow
@needs_tool("gdb")
def test_gdb_works_under_it(tmp_path):
    gdb = ("gdb", "-nx", "-batch", "-ex", "run", "-ex", "quit $_exitcode", "/bin/false")
    records = record(tmp_path, *EBPF, "--", *gdb, status=1)
    assert execs(records)[-1]["exe"] == os.path.realpath("/bin/false")


# Refusals


def test_an_ordinary_user_is_told_to_use_sudo(installed):
    line = refusal(*EBPF, "--", "true", program=installed / "bin" / "tracewire", user=NOBODY)
    assert "CAP_BPF" in line and "sudo" in line


def test_the_two_capabilities_are_enough(installed):
    capabilities = "+bpf,+perfmon"
    user = (f"--reuid={NOBODY}", f"--inh-caps={capabilities}", f"--ambient-caps={capabilities}")
    trace = (installed / "bin" / "tracewire", "json", "-o", "-", *EBPF)
    done = tracewire(*user, *trace, "--", "/bin/sh", "-c", "/missing; :", program="setpriv")
    assert [event["result"] for event in execs(parse_records(done.stdout))] == [0, -errno.ENOENT]


def test_loads_where_no_excerpt_of_the_kernels_types_can_be_written():
    commands = 'ulimit -f 1 && exec "$0" json -o - --backend ebpf -- /bin/true'
    done = tracewire("-c", commands, TRACEWIRE, program="/bin/sh")
    assert [event["argv"] for event in execs(parse_records(done.stdout))] == [["/bin/true"]]


def test_a_user_namespace_is_told_to_use_the_host():
    assert "on the host" in refusal("-Ur", TRACEWIRE, *EBPF, "--", "true", program="unshare")


def test_missing_btf_is_named():
    commands = 'mount -t tmpfs none /sys/kernel/btf && exec "$0" --backend ebpf -- true'
    line = refusal("--mount", "/bin/sh", "-c", commands, TRACEWIRE, program="unshare")
    assert "CONFIG_DEBUG_INFO_BTF" in line


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ((), "--system-wide"),
        (("--uid", "no-such-user"), "no user named 'no-such-user'"),
        (("--uid", "4294967296"), "too large"),
        (("--pid", "0"), "a pid is from 1"),
        (("--pid", "4194303"), "No such process"),
        (("--pid", "4194303", "--", "true"), "add --system-wide"),
        (("--cgroup", "/usr"), "not a cgroup"),
        (("--cgroup", "/no/such"), "No such file"),
        (("--ring-size", "2G", "--", "true"), "1G"),
        (("--no-failures", "--hooks", "raw", "--", "true"), "no syscall hooks"),
    ],
)
def test_a_bad_option_is_named(options, cause):
    assert cause in refusal("log", *EBPF, *options)
