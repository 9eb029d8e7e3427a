"""The otlp sink against a mock, for what a real Collector will not do on demand."""

import ssl
import subprocess
import time
from email.utils import formatdate

import pytest
from harness import tracewire
from otlp import OK, STALL, Mock
from recordings import END, HEADER, as_lines, exec_event, source

HEADERS = {"OTEL_EXPORTER_OTLP_HEADERS": "Authorization=Bearer%20made-up-key, x-team = a"}


def send(mock, *flags, env=None):
    """The command's status and output must be its own, whatever the receiver does."""
    command = ["--", "/bin/sh", "-c", "echo out; exit 7"]
    done = tracewire("otlp", "--endpoint", mock.url, *flags, *command, env=env, status=7)
    assert done.stdout == b"out\n"
    return done.stderr.decode()


def field(number, data):
    return bytes([number << 3 | 2, len(data)]) + data


def test_a_request_and_its_headers(tmp_path):
    (tmp_path / "headers").write_bytes(b"\xef\xbb\xbfx-file: a: b\r\n# comment\r\n\r\n")
    with Mock() as mock:
        assert send(mock, "--headers-file", tmp_path / "headers", env=HEADERS) == ""
    (request,) = mock.requests
    names = ["Content-Type", "Content-Encoding", "Authorization", "x-team", "x-file"]
    assert [request["headers"][name] for name in names] == [
        "application/x-protobuf",
        "gzip",
        "Bearer made-up-key",
        "a",
        "a: b",
    ]
    assert request["path"] == "/v1/traces"
    flags = ["--endpoint", mock.url, "--print-pipeline", "--", "true"]
    assert b"made-up" not in tracewire("otlp", *flags, env=HEADERS).stdout


@pytest.mark.parametrize(
    ("variables", "flags", "path"),
    [
        ({"ENDPOINT": "/base/"}, [], "/base/v1/traces"),
        ({"ENDPOINT": "", "LOGS_ENDPOINT": "/x"}, [], "/v1/traces"),
        ({"ENDPOINT": "", "LOGS_ENDPOINT": "/x"}, ["--signal", "logs"], "/x"),
        ({"TRACES_ENDPOINT": ""}, [], "/"),
    ],
)
def test_the_endpoint_from_variables(variables, flags, path):
    with Mock() as mock:
        env = {f"OTEL_EXPORTER_OTLP_{name}": mock.url + rest for name, rest in variables.items()}
        tracewire(
            "otlp", *flags, "--", "true", env=env | {"OTEL_EXPORTER_OTLP_COMPRESSION": "none"}
        )
    assert [(r["path"], r["headers"]["Content-Encoding"]) for r in mock.requests] == [(path, None)]


@pytest.mark.parametrize(
    ("flags", "env", "words"),
    [
        (["--endpoint", "127.0.0.1:1"], {}, "must be a URL"),
        (["-o", "out"], {}, "takes no output"),
        (["--certificate", "missing"], {}, "cannot read its certificate"),
        ([], {"OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"}, "only http/protobuf"),
        ([], {"OTEL_EXPORTER_OTLP_PROTOCOL": "GRPC"}, "only http/protobuf"),
        ([], {"OTEL_EXPORTER_OTLP_HEADERS": "made-up-key"}, "must read name=value"),
        ([], {"OTEL_EXPORTER_OTLP_HEADERS": "a=made-up%0D%0Ab: c"}, "no line break"),
    ],
)
def test_a_mistake_is_refused_before_the_command_runs(tmp_path, flags, env, words):
    with Mock() as mock:
        env = {"OTEL_EXPORTER_OTLP_ENDPOINT": mock.url} | env
        done = tracewire("otlp", *flags, "--", "touch", "ran", env=env, cwd=tmp_path, status=125)
    assert words in done.stderr.decode() and b"made-up" not in done.stderr
    assert not mock.requests and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "parent", ["nonsense", f"00-{'0' * 32}-{'1' * 16}-01", f"00-{'1' * 32}-{'1' * 16}-01-x"]
)
def test_a_bad_traceparent_is_only_warned_of(parent):
    with Mock() as mock:
        assert "TRACEPARENT is not valid" in send(mock, env={"TRACEPARENT": parent})
    assert b"\x11" * 8 not in mock.requests[0]["body"]


@pytest.mark.parametrize(
    ("name", "value", "sends", "says"),
    [
        ("OTEL_TRACES_EXPORTER", "None", False, "nothing is sent"),
        ("OTEL_SDK_DISABLED", "TRUE", False, "nothing is sent"),
        ("OTEL_LOGS_EXPORTER", "none", True, ""),
        ("OTEL_EXPORTER_OTLP_PROTOCOL", "pigeon", True, "pigeon is ignored"),
    ],
)
def test_the_specifications_variables(name, value, sends, says):
    with Mock() as mock:
        assert says in send(mock, env={name: value})
    assert bool(mock.requests) == sends


def test_busy_answers_are_retried_with_the_same_body():
    with Mock((502, {}, b""), (503, {}, b""), (504, {}, b""), OK) as mock:
        assert "not delivered" not in send(mock, "--timeout", "200000")
    assert len(mock.requests) == 4 and len({r["body"] for r in mock.requests}) == 1


@pytest.mark.slow
@pytest.mark.parametrize("after", ["1", lambda: formatdate(time.time() + 3, usegmt=True)])
def test_retry_after_is_obeyed(after):
    with Mock((429, {"Retry-After": after}, b""), OK) as mock:
        assert "not delivered" not in send(mock, "--timeout", "200000")
    first, second = mock.requests
    assert second["time"] - first["time"] >= 1


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ((200, {}, field(1, b"\x08\x01" + field(2, b"too\x1b old"))), "rejected some: too"),
        ((400, {}, field(2, b"malformed")), "HTTP 400: malformed"),
        ((401, {}, field(2, b"unknown key made-up-key")), "HTTP 401\n"),
        ((500, {}, b"\xff" * 100_000), "HTTP 500"),
        ((200, {"Content-Type": "text/html"}, b"<p>Log in"), "no OTLP receiver"),
    ],
    ids=["partial", "400", "401", "500", "page"],
)
def test_what_must_not_be_retried_is_counted(answer, words):
    with Mock(answer) as mock:
        errors = send(mock, env=HEADERS)
    assert len(mock.requests) == 1 and "made-up" not in errors and "\x1b" not in errors
    assert (
        f"1 of 1 spans were not delivered to {mock.url}/v1/traces: " in errors and words in errors
    )


def test_a_redirect_is_not_followed():
    with Mock() as other, Mock((307, {"Location": other.url}, b"")) as mock:
        assert "a redirect, which is not followed" in send(mock, env=HEADERS)
    assert other.requests == []


def test_a_stall_ends_with_the_timeout():
    with Mock(STALL) as mock:
        assert "1 of 1 spans were not delivered" in send(
            mock, env={"OTEL_EXPORTER_OTLP_TIMEOUT": "300"}
        )


def test_the_endpoints_password_is_in_no_message():
    with Mock((403, {}, b"")) as mock:
        mock.url = mock.url.replace("//", "//me:made-up@") + "/?key=made-up"
        errors = send(mock)
    assert "HTTP 403" in errors and "made-up" not in errors
    assert mock.requests[0]["path"] == "/v1/traces?key=made-up"


def test_a_replay_waits_for_room_and_tells_of_a_refused_batch():
    execs = [exec_event(i, time_ns=i, argv=["marked"]) for i in range(1, 201)]
    data = as_lines([HEADER, source(), *execs, END])
    flags = ["--signal", "logs", "--queue-limit", "8K", "-i", "-"]
    with Mock((400, {}, b""), OK) as mock:
        done = tracewire("otlp", "--endpoint", mock.url, *flags, input=data, status=125)
    lost, *rest = [r["body"].count(b"tracewire.exec") for r in mock.requests]
    assert lost + sum(rest) == 200 and f"{lost} of 200 log records".encode() in done.stderr
    assert f"{lost} records were lost".encode() in mock.requests[1]["body"]


def test_tls_checks_the_server_and_presents_a_client_certificate(tmp_path):
    for name in "server", "client":
        command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
        command += (
            f" -subj /CN={name} -addext subjectAltName=IP:127.0.0.1 -out {name} -keyout {name}.key"
        )
        subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=tmp_path / "client")
    tls.load_cert_chain(tmp_path / "server", tmp_path / "server.key")
    tls.verify_mode = ssl.CERT_REQUIRED
    files = {"CERTIFICATE": "server", "CLIENT_CERTIFICATE": "client", "CLIENT_KEY": "client.key"}
    env = {f"OTEL_EXPORTER_OTLP_{name}": str(tmp_path / file) for name, file in files.items()}
    with Mock(tls=tls) as mock:
        assert "certificate" in send(mock) and mock.requests == []
        assert send(mock, env=env) == "" and len(mock.requests) == 1
