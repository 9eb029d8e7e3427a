"""Transforms: the four that ship, their place in a pipeline, and what a failure stops."""

import json
import socket
from pathlib import Path

import pytest
from harness import events, of_type, parse_records, record, tracewire, updates
from probing import WITH_TEST_PLUGINS, run_pipeline
from recordings import event, exec_event, replay, source

SCRIPT = ["--", "sh", "-c", "/bin/true; /bin/echo swordfish-42; /bin/true; :"]
PTRACE = [{"backend": "ptrace"}]


def read(folder, name):
    return parse_records((folder / name).read_bytes())


def test_one_sinks_transform_changes_nothing_for_another(tmp_path):
    own = [{"transform": "redact"}, {"transform": "drop", "options": {"fields": ["env", "fds"]}}]
    where = {"where": 'team == core && env.GH_TOKEN && program != "true"'}
    pipeline = {
        "sources": PTRACE,
        "show-secrets": True,
        "transforms": [{"transform": "set", "options": {"values": {"team": "${TEAM:-none}"}}}],
        "sinks": [
            {"sink": "json", "output": "before"},
            {"sink": "json", "output": "changed", "filter": where, "transforms": own},
            {"sink": "json", "output": "after"},
        ],
    }
    run_pipeline(tmp_path, pipeline, *SCRIPT, env={"TEAM": "core", "GH_TOKEN": "swordfish-42"})
    assert read(tmp_path, "before") == read(tmp_path, "after")
    whole = events(read(tmp_path, "after"), "exec")
    assert len(whole) == 4 and all(e["team"] == "core" and e["env"] and e["fds"] for e in whole)
    shell, echo = events(read(tmp_path, "changed"), "exec")
    assert echo["argv"] == ["/bin/echo", {"$redacted": "", "variables": "GH_TOKEN"}]
    assert (echo["id"], echo["parent"]["id"]) == (whole[2]["id"], shell["id"])
    assert not any("env" in r or "fds" in r for r in read(tmp_path, "changed"))


def test_flags_and_the_printed_pipeline_do_the_same(tmp_path):
    flags = ["--transform", "set", "--set.values", "a=${b}", "--set.values=c=$${d}"]
    flags += ["--drop.fields", "cwd,cred", "--transform", "drop"]
    printed = tracewire("json", "-o", "out", *flags, "--print-pipeline", "--", "true").stdout
    tracewire("run", "-", input=printed, cwd=tmp_path)
    for records in read(tmp_path, "out"), record(tmp_path, *flags, "--", "true"):
        (got,) = events(records, "exec")
        assert (got["a"], got["c"], "cwd" in got, "cred" in got) == ("${b}", "$${d}", False, False)


def test_a_files_transforms_print_back_and_flags_add_to_them(tmp_path):
    own = [{"transform": "set", "options": {"values": {"a": "own"}}}]
    sinks = [{"sink": "json", "output": "out", "transforms": own}]
    flags = ["--transform", "set", "--set.values", "a=shared", "--set.values", "b=shared"]
    pipeline = {"sources": PTRACE, "sinks": sinks}
    printed = run_pipeline(tmp_path, pipeline, *flags, "--print-pipeline", "--", "true").stdout
    tracewire("run", "-", input=printed, cwd=tmp_path)
    (got,) = events(read(tmp_path, "out"), "exec")
    assert (got["a"], got["b"]) == ("own", "shared")


def test_drop_follows_paths_and_warns_of_one_that_leads_nowhere():
    fields = {
        "env": ["A=1", "AB=2"],
        "fds": [{"fd": 1, "path": "/x"}],
        "cred": {"uid": 1, "gid": 2},
    }
    data = replay("json", [source(env=["A=1"]), exec_event(1, **fields)]).encode()
    flags = ["--transform", "drop", "--drop.fields", "env.A,fds.path,cred.uid,envv"]
    done = tracewire("json", "-i", "-", *flags, input=data)
    (got,) = events(parse_records(done.stdout), "exec")
    assert (got["env"], got["fds"], got["cred"]) == (["AB=2"], [{"fd": 1}], {"gid": 2})
    assert of_type(parse_records(done.stdout), "source")[0]["env"] == []
    assert done.stderr == b"tracewire: warning: drop: no event had the field 'envv'\n"


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--transform", "redcat"], "did you mean 'redact'"),
        (["--transform", "drop"], "needs 'fields'"),
        (["--transform", "drop", "--drop.fields", "pid"], "--drop.fields: 'pid' identifies"),
        (["--transform", "drop", "--drop.fields", "a..b"], "is no path"),
        (["--transform", "set", "--set.values", "kind=x"], "cannot be set"),
        (["--transform", "redact", "--redact.names", "@secret"], "takes a pattern"),
        (["--drop.fields", "env"], "give --transform drop"),
    ],
)
def test_a_mistake_stops_all_before_it_runs(tmp_path, flags, words):
    done = tracewire("json", "-o", "out", *flags, "--", "touch", "ran", cwd=tmp_path, status=125)
    assert words in done.stderr.decode()
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("way", ["fail", "forge"])
@pytest.mark.parametrize("is_shared", [False, True])
def test_a_failure_stops_the_data_behind_it(tmp_path, way, is_shared):
    transforms = {"transforms": [{"transform": "meddler", "options": {"way": way}}]}
    behind = {"sink": "json", "output": "behind"} | ({} if is_shared else transforms)
    pipeline = {"sources": PTRACE, "sinks": [behind, {"sink": "json", "output": "beside"}]}
    pipeline |= transforms if is_shared else {}
    script = ["--", "sh", "-c", "/bin/true; /bin/echo; /bin/true; touch ended"]
    done = run_pipeline(tmp_path, pipeline, *script, status=125)
    assert b"the transform meddler failed, so the sink json gets no more: it " in done.stderr
    got = read(tmp_path, "behind")
    assert len(events(got, "exec")) == 2 and got[-1]["type"] == "fatal"
    assert len(events(read(tmp_path, "beside"), "exec")) == (2 if is_shared else 5)
    assert (tmp_path / "ended").exists()


def test_a_report_behind_a_failure_is_not_complete():
    flags = ["--format", "json", "-o", "-", "--transform", "meddler", *WITH_TEST_PLUGINS]
    script = ["--", "sh", "-c", "/bin/echo >&2"]
    assert json.loads(tracewire("summary", *flags, *script, status=125).stdout)["complete"] is False


def test_only_ordinary_events_can_be_dropped():
    records = [source(), exec_event(1), event(2, "warning", message="x")]
    records += [{"type": "loss", "source": 0, "count": 1}]
    flags = ["--transform", "meddler", "--meddler.way", "drop-all", *WITH_TEST_PLUGINS]
    got = [r.get("kind", r["type"]) for r in parse_records(replay("json", records, *flags))]
    assert got == ["header", "source", "warning", "loss", "source-end", "end"]


def test_a_field_is_collected_for_a_transform_that_its_sink_would_skip():
    flags = ["-o", "-", "--show-secrets", "--format", "json"]
    command, env = ["--", "true", "swordfish"], {"A_TOKEN": "swordfish"}
    assert b"swordfish" in tracewire("summary", *flags, *command, env=env).stdout
    done = tracewire("summary", *flags, "--transform", "redact", *command, env=env)
    assert b"swordfish" not in done.stdout


ID, OTHER = "0123456789abcdef" * 4, "f" * 64
POD = "1b2c3d4e-0000-1111-2222-333344445555"
SLICES = (
    f"/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod{POD.replace('-', '_')}.slice"
)
SESSION = "/user.slice/user-1000.slice/user@1000.service"
CGROUPS = [
    (f"/system.slice/docker-{ID}.scope", "docker", None, f"docker-{ID}.scope"),
    (f"/docker/{ID}", "docker", None, None),
    (f"/docker/{OTHER}/docker/{ID}/init", "docker", None, None),
    (f"/machine.slice/libpod-{ID}.scope/container", "podman", None, f"libpod-{ID}.scope"),
    (f"{SESSION}/user.slice/libpod-{ID}.scope", "podman", None, f"libpod-{ID}.scope"),
    (f"/libpod_parent/libpod-{ID}", "podman", None, None),
    (f"/system.slice/nerdctl-{ID}.scope", "containerd", None, f"nerdctl-{ID}.scope"),
    (f"{SLICES}/cri-containerd-{ID}.scope", "containerd", POD, f"cri-containerd-{ID}.scope"),
    (f"{SLICES}/crio-{ID}.scope", "cri-o", POD, f"crio-{ID}.scope"),
    (f"/kubepods/burstable/pod{POD}/crio-{ID}", "cri-o", POD, None),
    (f"/kubepods/pod{POD}/{ID}", "", POD, None),
    (
        f"/system.slice/containerd.service/{SLICES.rsplit('/')[-1]}:cri-containerd:{ID}",
        "containerd",
        POD,
        "containerd.service",
    ),
    (f"/machine.slice/libpod-conmon-{ID}.scope", None, None, f"libpod-conmon-{ID}.scope"),
    (f"{SLICES}/crio-conmon-{ID}.scope", None, POD, f"crio-conmon-{ID}.scope"),
    ("/system.slice/docker.service", None, None, "docker.service"),
    ("/system.slice/system-getty.slice/getty@tty1.service/a", None, None, "getty@tty1.service"),
    (f"/docker/{ID[1:]}", None, None, None),
    ("/", None, None, None),
]


def test_identify_reads_cgroups_and_names_no_host_for_a_strangers_recording():
    execs = [exec_event(i + 1, cgroup=row[0]) for i, row in enumerate(CGROUPS)]
    got = events(
        parse_records(replay("json", [source(), *execs], "--transform", "identify")), "exec"
    )
    for (_, runtime, pod, unit), each in zip(CGROUPS, got, strict=True):
        known = {"id": ID if runtime is not None else None, "runtime": runtime, "pod_uid": pod}
        assert each.get("container", {}) == {k: v for k, v in known.items() if v}, each["cgroup"]
        assert each.get("unit") == unit and "host" not in each


def test_identify_names_this_host_live_and_in_its_own_recording(tmp_path):
    boot_id = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    live = record(tmp_path, "--transform", "identify", "--", "true")
    record(tmp_path, "--", "true")
    later = tracewire("json", "--transform", "identify", "-i", tmp_path / "recording.jsonl").stdout
    for records in live, parse_records(later):
        hosts = [e["host"] for e in of_type(records, "event")]
        assert hosts and all(h == {"name": socket.gethostname(), "boot_id": boot_id} for h in hosts)
        assert updates(records, "exit")


def test_the_example(tmp_path):
    (tmp_path / "web" / "src").mkdir(parents=True)
    flags = ["--transform", "project", "--project.root", tmp_path, *WITH_TEST_PLUGINS]
    script = "cd web/src; /bin/true; cd /; /bin/false; :"
    got = events(record(tmp_path, *flags, "--", "sh", "-c", script, cwd=tmp_path), "exec")
    assert [(e["argv"][0], e.get("project")) for e in got] == [("sh", None), ("/bin/true", "web")]


@pytest.mark.parametrize(
    "args",
    [
        ["drop", "--drop.fields", "env.A,fds.path,cwd"],
        ["set", "--set.values", "argv=1"],
        ["redact"],
        ["identify"],
        ["project"],
    ],
)
def test_each_takes_the_samples(args):
    done = tracewire("plugins", "--test", *args, *WITH_TEST_PLUGINS)
    assert f"the transform {args[0]} took every sample".encode() in done.stderr
