"""What a real OpenTelemetry Collector makes of the otlp sink's spans and log records."""

import os
import re
import signal
import socket
import subprocess
import time

import pytest
from harness import ENV, ROOT, TRACEWIRE, needs_root, tracewire, wait_until
from otlp import FOLDER, Collector, attributes
from recordings import END, HEADER, as_lines, exec_event, exit_update, source

TRACE, JOB = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"
PARENT = {"TRACEPARENT": f"00-{TRACE}-{JOB}-01", "TRACESTATE": "ci=7"}


def run_collector(tmp_path_factory):
    collector = Collector(tmp_path_factory.mktemp("collector")).start()
    yield collector
    collector.stop()


running = pytest.fixture(run_collector, scope="module", name="running")
# What an agent sends as it ends would reach the next test.
own_collector = pytest.fixture(run_collector, name="own_collector")


def gather(collector, enough):
    """The file exporter flushes once a second, so wait for records until they are enough."""
    got = []
    wait_until(lambda: got.extend(collector.take()) or enough(got), lambda: f"only {len(got)} came")
    return got


@pytest.fixture
def send(running):
    def run(count, *args, **options):
        done = tracewire("otlp", "--endpoint", running.url, *args, **options)
        got = gather(running, lambda got: len(got) >= count)
        assert len(got) == count
        return got, done

    return run


def recording(*records):
    return as_lines([HEADER, source(wall_offset_ns=1_700_000_000 * 10**9), *records, END])


def test_a_process_tree_hangs_under_the_jobs_span(send, tmp_path):
    script = "/bin/false; /no/such 2>/dev/null; /bin/sh -c 'kill -9 $$' 2>/dev/null;"
    script += "exec /bin/sh -c 'exit 3'"
    before = time.time_ns()
    env = PARENT | {
        "OTEL_SERVICE_NAME": "ci",
        "OTEL_RESOURCE_ATTRIBUTES": "job=a%20b, service.name=x",
    }
    spans, _ = send(5, "--", "/bin/sh", "-c", script, env=env, cwd=tmp_path, status=3)
    root, false, missing, killed, last = sorted(spans, key=lambda s: s["tracewire.id"])
    assert {(s["traceId"], s["traceState"]) for s in spans} == {(TRACE, "ci=7")}
    assert root["parentSpanId"] == JOB and len({s["spanId"] for s in spans}) == 5
    for span in false, missing, killed, last:
        assert span["parentSpanId"] == root["spanId"]
        times = [root["startTimeUnixNano"], span["startTimeUnixNano"], span["endTimeUnixNano"]]
        times = [
            before - 10**9,
            *map(int, times),
            int(root["endTimeUnixNano"]),
            time.time_ns() + 10**9,
        ]
        assert times == sorted(times) and span["status"]["code"] == 2
    assert [
        (s["name"], s["error.type"], s.get("process.exit.code"))
        for s in (false, missing, killed, last)
    ] == [
        ("false", "1", 1),
        ("such", "ENOENT", None),
        ("sh", "SIGKILL", 137),
        ("sh", "3", 3),
    ]
    assert false["process.executable.name"] == "false"
    assert false["process.executable.path"] == os.path.realpath("/bin/false")
    assert false["process.command_args"] == ["/bin/false"]
    assert false["process.parent_pid"] == root["process.pid"]
    assert (false["process.working_directory"], false["process.user.id"]) == (
        str(tmp_path),
        os.geteuid(),
    )
    resource = root["resource"]
    assert (resource["service.name"], resource["job"]) == ("ci", "a b")
    assert resource["host.name"] == socket.gethostname()


def test_secrets_and_the_environment_stay_here_unless_asked_for(send):
    env = {"GH_TOKEN": "swordfish-42", "OTEL_EXPORTER_OTLP_HEADERS": "x-team=made-up-key", "A": "b"}
    command = ["--", "true", "-u", "me:swordfish-42", b"\xff\x1b", "two\nlines"]
    (span,), _ = send(1, *command, env=env)
    assert span["process.command_args"] == ["true", "-u", "me:<redacted>", "\\xff\\e", "two\nlines"]
    assert "environment" not in str(span) and span["status"] == {} and not span.get("parentSpanId")
    (span,), _ = send(1, "--send-env", *command, env=env)
    assert span["process.environment_variable.A"] == "b" and "swordfish" not in str(span)
    (span,), _ = send(1, "--send-env", "--keep-secrets", *command, env=env)
    assert span["process.environment_variable.GH_TOKEN"] == "swordfish-42"
    assert "made-up-key" not in str(span)


def test_log_records_have_the_container_and_what_transforms_add(send):
    container = "ab" * 32
    cgroup = f"/system.slice/docker-{container}.scope"
    data = recording(
        exec_event(1, time_ns=5, argv=["cc", "a b.c"], cgroup=cgroup),
        exit_update(10, [1], time_ns=9, exit_code=2),
        {"type": "loss", "source": 0, "count": 7, "reason": "ring"},
    )
    flags = ["--signal", "logs", "--send-exits", "--transform", "set", "--set.values", "team=a"]
    (ran, ended, loss), _ = send(3, *flags, "-i", "-", input=data)
    assert (ran["eventName"], ran["body"]) == ("tracewire.exec", {"stringValue": "cc 'a b.c'"})
    assert (ran["container.id"], ran["container.runtime.name"], ran["team"]) == (
        container,
        "docker",
        "a",
    )
    assert ran["timeUnixNano"] == "1700000000000000005" and "host.name" not in ran["resource"]
    assert (ended["process.exit.code"], ended["tracewire.exec.id"]) == (2, 1)
    assert (loss["tracewire.loss.count"], loss["severityText"]) == (7, "WARN")


def test_a_filtered_or_unfinished_tree_has_no_dangling_span(send):
    data = recording(
        exec_event(1, time_ns=1, filename="/bin/make"),
        exec_event(2, pid=11, spawn=1, time_ns=2, argv=["x" * 100_000] * 100),
    )
    (span,), _ = send(1, "--where", "program == x", "-i", "-", input=data, env=PARENT)
    assert span["parentSpanId"] == JOB and span["tracewire.unfinished"]
    assert span["process.command_args"][-1] == "<cut>" and "process.exit.code" not in span


def test_a_bind_has_a_local_address(send):
    script = "import socket; socket.socket().bind(('127.0.0.1', 0))"
    only = ["--signal", "logs", "--network", "--filter", "network"]
    (bind,), _ = send(1, *only, "--", "python3", "-Sc", script)
    assert bind["network.local.address"] == "127.0.0.1" and "network.peer.address" not in bind


def test_error_output_is_an_event_on_its_span(send):
    (span,), _ = send(1, "--stderr", "--", "sh", "-c", "echo oops >&2")
    assert [(e["name"], attributes(e)["tracewire.text"]) for e in span["events"]] == [
        ("stderr", "oops\n")
    ]


@pytest.mark.parametrize("signal_name", ["traces", "logs"])
def test_the_collector_takes_every_sample(tmp_path, signal_name):
    collector = Collector(tmp_path).start()
    flags = ["--endpoint", collector.url, "--signal", signal_name, "--send-env", "--send-exits"]
    done = tracewire("plugins", "--test", "otlp", *flags, status=None)
    collector.stop()
    assert done.returncode == 0 and b"otlp:" not in done.stderr
    assert len(collector.take()) > 90
    assert "\ufffd" not in collector.output.read_text()  # it would put that for invalid UTF-8


def test_twenty_agents_can_be_told_apart(running):
    command = [
        TRACEWIRE,
        "otlp",
        "--endpoint",
        running.url,
        "--signal",
        "logs",
        "--",
        "/bin/sh",
        "-c",
    ]
    agents = [
        subprocess.Popen([*command, "/bin/true $0; /bin/true $0; :", str(n)], env=ENV)
        for n in range(20)
    ]
    assert [agent.wait() for agent in agents] == [0] * 20
    by_agent = {}
    for got in gather(running, lambda got: len(got) >= 60):
        by_agent.setdefault(got["resource"]["service.instance.id"], []).append(
            got["process.command_args"][-1]
        )
    assert sorted(by_agent.values()) == sorted([str(n)] * 3 for n in range(20))


@pytest.mark.slow
@pytest.mark.parametrize("limit", ["16M", "8K"])
def test_after_an_outage_all_arrives_or_is_counted(tmp_path, limit):
    collector = Collector(tmp_path)
    script = "i=0; while [ $i -lt 99 ]; do /bin/true; i=$((i+1)); done; echo; read x; :"
    flags = ["--endpoint", collector.url, "--signal", "logs", "--queue-limit", limit]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        [TRACEWIRE, "otlp", *flags, "--", "/bin/sh", "-c", script], env=ENV, **pipes
    ) as agent:
        agent.stdout.readline()
        assert b"cannot deliver to " + collector.url.encode() in agent.stderr.readline()
        try:
            collector.start()
            got = gather(
                collector, lambda got: sum(r.get("tracewire.loss.count", 1) for r in got) >= 100
            )
            _, errors = agent.communicate()
        finally:
            collector.stop()
    lost = sum(r.get("tracewire.loss.count", 0) for r in got)
    ids = [r["tracewire.id"] for r in got if r["eventName"] == "tracewire.exec"]
    assert len(set(ids)) == len(ids) == 100 - lost and collector.take() == []
    assert agent.returncode == 0 and (lost > 0) == (limit == "8K")
    assert not lost or f"{lost} of 100 log records were not delivered".encode() in errors


@needs_root
def test_system_wide_it_sends_log_records(own_collector):
    uid = 2_000_000_000 + os.getpid()
    flags = [
        "--endpoint",
        own_collector.url,
        "--backend",
        "ebpf",
        "--system-wide",
        "--uid",
        str(uid),
    ]

    def run_and_look(got):
        subprocess.run(["/bin/true", "marked"], user=uid, env=ENV, cwd="/", check=True)
        return got

    with subprocess.Popen([TRACEWIRE, "otlp", *flags], env=ENV) as agent:
        try:
            first = gather(own_collector, run_and_look)[0]
        finally:
            agent.send_signal(signal.SIGTERM)
    assert (first["eventName"], first["process.user.id"]) == ("tracewire.exec", uid)
    assert first["resource"]["host.name"] == socket.gethostname()


@needs_root
def test_the_guides_agent_sends_what_its_alerts_need(own_collector, tmp_path):
    """Also when it is idle, and after a crash."""
    guide = (ROOT / "docs" / "guides" / "fleet.md").read_text()
    agent = re.findall(r"(?ms)^```yaml\n(.*?)^```", guide)[1].replace("60s", "0.2s")
    scope = f"system-wide: true, uid: '{2_000_000_000 + os.getpid()}'"
    (tmp_path / "fleet.yaml").write_text(agent.replace("system-wide: true", scope))
    env = ENV | {"OTEL_EXPORTER_OTLP_ENDPOINT": own_collector.url}

    def until(name, got):
        return got and got[-1]["eventName"] == name

    def run_until(end):
        with subprocess.Popen([TRACEWIRE, "run", "fleet.yaml"], env=env, cwd=tmp_path) as process:
            try:
                return gather(own_collector, lambda got: until("tracewire.heartbeat", got))
            finally:
                process.send_signal(end)

    first = run_until(signal.SIGKILL)
    assert first[0]["eventName"] == "tracewire.start" and "tracewire.gap_ns" not in first[0]
    assert (first[-1]["tracewire.events"] >= 0, first[-1]["tracewire.lost"]) == (True, 0)
    second = run_until(signal.SIGTERM)
    second += gather(own_collector, lambda got: until("tracewire.stop", second + got))
    (start,) = (each for each in second if each["eventName"] == "tracewire.start")
    assert start["tracewire.gap_ns"] > 0 and second[-1]["tracewire.reason"] == "signal"
    assert all(f"`{each['eventName']}`" in guide for each in first + second)


def test_the_guides_configurations_are_valid(tmp_path):
    guide = (ROOT / "docs" / "guides" / "fleet.md").read_text()
    collector, agent = re.findall(r"(?ms)^```yaml\n(.*?)^```", guide)
    program = subprocess.check_output([FOLDER / "build"], text=True).strip()
    subprocess.run([program, "validate", "--config", "env:C"], env={"C": collector}, check=True)
    env = {"OTEL_EXPORTER_OTLP_ENDPOINT": "http://127.0.0.1:1"}
    tracewire("check", "-", input=agent.encode(), env=env, cwd=tmp_path)
