"""Awkward execs: what was passed, and whose it was. Every backend must pass these."""

import errno
import os
import platform
import re
from pathlib import Path

import pytest
from harness import events, needs_tool, of_type
from tracing import SETUPS, USER, raw, tracer_fixture

tracer = tracer_fixture(*SETUPS, "ebpf-network")

TRUE = os.path.realpath("/bin/true")
HOSTILE = b"\xff\xfe\n\x1b[31m\a\r\x7f\xc2\x9b"
EFAULT = {"$error": "EFAULT"}
x86_only = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")


def spawned_by(event):
    return {"link": "spawn", "id": event["id"]}


def new_pid_namespace(tracer, *more, inside=False):
    """The words that run a command in one: around tracewire or, with `inside`, under it."""
    privileged = tracer.command_is_root if inside else tracer.setup.root
    words = ["unshare", *([] if privileged else ["-Ur"]), "--pid", "--fork", *more]
    as_user = ["setpriv", f"--reuid={USER}"] if tracer.setup.root and not privileged else []
    if tracer.launch([*as_user, *words, "true"]).finish(None).process.returncode:
        pytest.skip("needs a pid namespace")
    return words


@pytest.mark.parametrize(
    "case",
    [
        "many-arguments",
        "long-argument",
        "huge-environment",
        "empty-arguments",
        "odd-variables",
        "failures",
        "mapping-edges",
        "untouched-pages",
        "thread-exec",
        pytest.param("int-80", marks=x86_only),
    ],
)
def test_reported_as_passed(tracer, case):
    trace = tracer.run_case(case)
    trace.assert_matches_ledger()
    trace.assert_consistent()
    assert trace.warnings == []


@pytest.mark.optional
def test_a_container_is_identified_under_cgroup_v1(tracer):
    hierarchy, container = Path("/sys/fs/cgroup/pids"), f"{os.getpid():064x}"
    if not os.access(hierarchy, os.W_OK) or "0::/\n" not in Path("/proc/self/cgroup").read_text():
        pytest.skip("needs root, and the pids controller under cgroup v1")
    folder = hierarchy / f"docker-{container}.scope"
    folder.mkdir()
    try:
        (folder / "cgroup.procs").chmod(0o666)
        script = f"echo $$ > {folder}/cgroup.procs; exec /bin/true"
        inside = tracer.run(["sh", "-c", script], ["--transform", "identify"]).execs[-1]
    finally:
        folder.rmdir()
    assert inside["cgroup"] == f"/{folder.name}"
    assert inside["container"] == {"id": container, "runtime": "docker"}


def test_every_field(tracer):
    trace = tracer.run_case("descriptors")
    root, failed, succeeded = trace.execs
    uid = 0 if tracer.command_is_root else USER
    cgroup = re.search(r"^0::(/.+)", Path("/proc/self/cgroup").read_text(), re.M)
    data = tracer.folder / "data"
    for event in failed, succeeded:
        assert event["syscall"] == "execve"
        assert event["comm"] == "exec-cases"
        assert event["ppid"] == trace.process.pid
        assert event["cwd"] == str(tracer.folder)
        assert event["interpreters"] == []
        assert event["parent"] == {"link": "become", "id": root["id"]}
        assert [event["cred"][key] for key in ("uid", "euid", "suid", "fsuid")] == [uid] * 4
        assert {"gid", "egid", "sgid", "fsgid", "groups"} < set(event["cred"])
        assert not cgroup or event["cgroup"] == cgroup[1]
        assert [fd["fd"] for fd in event["fds"]] == [0, 1, 2, 7, 300]
        assert event["fds"][1]["path"].startswith("pipe:[")
        kept = event["fds"][4]
        assert (kept["path"], kept["offset"], kept["inode"]) == (str(data), 5, data.stat().st_ino)
        assert kept["flags"] & (os.O_ACCMODE | os.O_APPEND) == os.O_RDWR | os.O_APPEND
        assert kept["mount_id"] != event["fds"][1]["mount_id"]
    assert "exe" not in failed
    assert succeeded["exe"] == TRUE
    assert root["time_ns"] < failed["time_ns"] < succeeded["time_ns"] < trace.exits[0]["time_ns"]

    (source,) = of_type(trace.records, "source")
    assert (source["cwd"], source["env"]) == (root["cwd"], root["env"])
    assert source["fds"] == root["fds"]
    assert events(trace.records, "tracee-spawn")[0]["argv"] == root["argv"]
    assert events(trace.records, "tracee-exit")[0]["exit_code"] == 0


def test_hostile_bytes_are_recoverable(tracer):
    trace = tracer.run_case("hostile-bytes")
    trace.assert_matches_ledger()
    assert raw(trace.execs[1]["comm"]) == HOSTILE + b"\n"
    assert raw(trace.execs[1]["cwd"]) == bytes(tracer.folder) + b"/d" + HOSTILE


def test_hostile_bytes_stay_text(tracer):
    sink = ("log", "--show-cwd", "--filter", "exec")
    log = tracer.launch(tracer.command_line(tracer.case("hostile-bytes"), sink=sink)).finish()
    lines = log.stderr.decode().split("\n")
    assert len(lines) == 3
    assert all(line.isprintable() for line in lines)


def test_script_keeps_its_argv_and_names_its_interpreters(tracer):
    inner = tracer.folder / "inner"
    tracer.script("inner", "#!/bin/sh\n")
    trace = tracer.run_case("run", tracer.script("outer", f"#! {inner} \t-a  b \n"), "alias", "x")
    trace.assert_matches_ledger()
    event = trace.exec_named("alias")
    assert event["interpreters"] == [{"path": str(inner), "arg": "-a  b"}, {"path": "/bin/sh"}]
    assert event["exe"] == os.path.realpath("/bin/sh")


def test_missing_interpreter_is_named(tracer):
    event = tracer.run_case("run", tracer.script("dos", "#!/bin/sh\r\n"), "dos").exec_named("dos")
    assert event["result"] == -errno.ENOENT
    assert event["interpreters"] == [{"path": "/bin/sh\r"}]


def test_path_search_gives_an_event_for_each_try(tracer):
    trace = tracer.run(["env", "PATH=/no/a:/no/b:/bin", "true", "x"])
    assert [(e["filename"], e["argv"], e["result"]) for e in trace.execs[1:]] == [
        ("/no/a/true", ["true", "x"], -errno.ENOENT),
        ("/no/b/true", ["true", "x"], -errno.ENOENT),
        ("/bin/true", ["true", "x"], 0),
    ]


def test_what_changes_between_failed_execs_is_seen(tracer):
    execs = tracer.run_case("changes-between-tries").execs[1:]
    assert [e["cwd"] for e in execs] == [str(tracer.folder)] * 2 + ["/usr"] * 4
    assert [7 in [fd["fd"] for fd in e["fds"]] for e in execs] == [False] * 4 + [True] * 2
    assert all(list(e) == list(execs[0]) for e in execs[:-1])


def test_bad_pointer_spoils_only_its_part(tracer):
    execs = tracer.run_case("bad-pointers").execs[1:]
    assert [e["result"] for e in execs] == [-errno.EFAULT] * 6
    passed = [(e["filename"], e["argv"], e["env"]) for e in execs]
    assert passed[:5] == [
        ("/bin/true", ["before", EFAULT, "after"], ["A=1"]),
        ("/bin/true", EFAULT, ["A=2"]),
        ("/bin/true", ["third"], EFAULT),
        (EFAULT, ["fourth"], ["A=4"]),
        ("/bin/true", {"$partial": ["only"], "reason": "EFAULT"}, ["A=5"]),
    ]
    assert passed[5][1] in (["sixth", {"$partial": "xxx", "reason": "EFAULT"}], ["sixth", EFAULT])


def test_endless_arguments_are_cut_and_say_so(tracer):
    event = tracer.run_case("endless-arguments").execs[1]
    assert event["result"] == -errno.E2BIG
    assert len(event["argv"]["$partial"][0]) == 100000
    assert event["argv"]["reason"]


@pytest.mark.parametrize(
    ("case", "flags", "exe"),
    [("at-directory", 0, TRUE), ("at-memfd", 0x1000, "/memfd:payload (deleted)")],
)
def test_execveat(tracer, case, flags, exe):
    trace = tracer.run_case(case)
    trace.assert_matches_ledger()
    event = trace.exec_named("at")
    assert (event["syscall"], event["flags"], event["exe"]) == ("execveat", flags, exe)
    assert [event["dirfd"]] == trace.notes("dirfd")


@x86_only
def test_32_bit_program(tracer):
    # The kernel's execve tracepoints, which eBPF may choose by itself, miss 32-bit failures.
    options = ("--hooks", "raw") if tracer.setup.backend == "ebpf" else ()
    _, at, plain = tracer.run([tracer.program("exec-32")], options).execs
    assert (at["syscall"], at["dirfd"], at["result"]) == ("execveat", -100, -errno.ENOENT)
    assert (plain["syscall"], plain["filename"], plain["result"]) == ("execve", "/bin/true", 0)
    for event in at, plain:
        assert (event["argv"], event["env"]) == (["true", "from", "32 bits"], ["A=32", "B=bits"])


def test_long_cwd(tracer):
    event = tracer.run_case("deep-cwd", 19).execs[1]
    assert event["cwd"] == str(tracer.folder) + ("/" + "d" * 200) * 19


def test_cwd_too_long_for_proc(tracer):
    cwd = tracer.run_case("deep-cwd", 25).execs[1]["cwd"]
    assert cwd == str(tracer.folder) + ("/" + "d" * 200) * 25 or {"$error", "$partial"} & set(cwd)


def test_removed_cwd(tracer):
    assert tracer.run_case("removed-cwd").execs[1]["cwd"] == f"{tracer.folder}/gone (deleted)"


def test_cwd_across_mounts(tracer):
    assert tracer.run(["env", "-C", "/proc/sys", "/bin/true"]).execs[1]["cwd"] == "/proc/sys"


def test_execute_only_program(tracer):
    program = tracer.program("exec-cases")
    os.chmod(program, 0o111)
    trace = tracer.run_case("run", "/bin/true", "inner")
    outer, inner = trace.execs
    assert (outer["filename"], outer["result"], inner["result"]) == (program, 0, 0)
    assert outer["cwd"] == str(tracer.folder)
    assert inner["exe"] == TRUE
    if tracer.setup.root:
        trace.assert_matches_ledger()
    else:
        assert outer["exe"] == outer["interpreters"] == inner["cwd"] == {"$error": "EACCES"}
        assert inner["filename"] == inner["argv"] == {"$error": "EPERM"}
    trace.assert_consistent()


def test_racing_threads_have_one_success(tracer):
    trace = tracer.run_case("thread-race", 20)
    trace.assert_consistent()
    winners = [e for e in trace.execs[1:] if e["result"] == 0]
    assert sorted(e["pid"] for e in winners) == sorted({line["pid"] for line in trace.ledger})
    assert all(e["argv"] == [f"thread-{e['tid']}"] for e in winners)


def test_leader_ends_first(tracer):
    trace = tracer.run_case("leader-first", "exit", status=77)
    trace.assert_consistent()
    root, child = trace.execs
    assert child["parent"] == spawned_by(root)
    assert [(e["pid"], e["exit_code"]) for e in trace.exits] == [
        (child["pid"], 0),
        (root["pid"], 77),
    ]
    assert trace.exits[1]["usage"]["max_rss_kb"] > 0


def test_exec_after_the_leader_ended(tracer):
    trace = tracer.run_case("leader-first", "exec")
    trace.assert_matches_ledger()
    trace.assert_consistent()


def test_every_way_to_fork(tracer):
    trace = tracer.run_case("ways-to-fork")
    trace.assert_consistent()
    root, *children = trace.execs
    names = ["vfork", "spawn", "clone3", "no-signal", "untraced", "thread", "grandchild"]
    assert [(e["argv"][0], e["result"], e["parent"]) for e in children] == [
        (name, 0, spawned_by(root)) for name in names
    ]
    assert [e["comm"] for e in events(trace.records, "new-child")] == ["exec-cases"] * 8


def test_orphan_keeps_the_link_of_its_fork(tracer):
    trace = tracer.run_case("orphan")
    trace.assert_consistent()
    assert trace.exec_named("orphan")["parent"] == spawned_by(trace.execs[0])


def test_children_that_outrun_their_parents(tracer):
    trace = tracer.run_case("fork-tree", 7)
    trace.assert_consistent()
    forkers = {line["pid"]: line["forker"] for line in trace.ledger if line.get("forker")}
    assert len(forkers) == 127
    assert {e["pid"]: e["ppid"] for e in events(trace.records, "new-child")} == forkers
    root, *leaves = trace.execs
    assert [e["parent"] for e in leaves] == [spawned_by(root)] * 127


@needs_tool("unshare")
def test_pid_namespace_around_the_command(tracer):
    trace = tracer.run([*new_pid_namespace(tracer, inside=True), *tracer.case("ways-to-fork")])
    trace.assert_consistent()
    inside = {line["pid"] for line in trace.ledger}
    assert inside and not inside & {e["pid"] for e in trace.execs}
    assert trace.exec_named("vfork")["ppid"] == trace.execs[1]["pid"]


@needs_tool("unshare")
@pytest.mark.parametrize("proc", [("--mount-proc",), ()], ids=["own-proc", "outer-proc"])
def test_pid_namespace_around_tracewire(tracer, proc):
    # A sanitized tracewire's leak check cannot cope with an outer /proc.
    options = {
        "around": new_pid_namespace(tracer, *proc),
        "env": {"LSAN_OPTIONS": "detect_leaks=0"},
    }
    trace = tracer.run_case("thread-exec", **options)
    trace.assert_matches_ledger()
    event = trace.execs[1]
    assert (event["comm"], event["cwd"]) == ("exec-cases", str(tracer.folder))
    assert (event["ppid"], event["exe"]) == (1, TRUE)


@needs_tool("unshare")
def test_reused_pid_is_a_new_process(tracer):
    # Choosing a pid takes privilege, so this overrides a setup's -u.
    options = ["-u", "root"] if "-u" in tracer.setup.options else []
    around = new_pid_namespace(tracer, "--mount-proc")
    trace = tracer.run_case("reuse-pid", around=around, options=options)
    trace.assert_consistent()
    root, first, second = trace.execs
    assert first["pid"] == second["pid"] == 500
    assert first["parent"] == second["parent"] == spawned_by(root)


def test_usage_is_the_process_own(tracer):
    trace = tracer.run_case("usage")
    busy, tiny, parent = (update["usage"] for update in trace.exits)

    def cpu(usage):
        return usage["user_ns"] + usage["system_ns"]

    (own,) = trace.notes("own_ns")
    assert cpu(busy) >= 0.19e9
    assert own * 0.9 <= cpu(parent) < own + cpu(busy) * 0.9
    assert tiny["max_rss_kb"] < 16 << 10 < 60 << 10 < parent["max_rss_kb"]
