"""Receivers for the otlp sink, on loopback: a real OpenTelemetry Collector, and a scripted mock."""

import gzip
import json
import socket
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from harness import ROOT, wait_until

FOLDER = ROOT / "tests" / "collector"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def plain(value):
    """An AnyValue of OTLP's JSON as a Python value."""
    ((sort, content),) = value.items() or [(None, None)]
    if sort == "arrayValue":
        return [plain(item) for item in content.get("values", [])]
    if sort == "kvlistValue":
        return attributes({"attributes": content.get("values", [])})
    return int(content) if sort == "intValue" else content


def attributes(holder):
    pairs = [(pair["key"], plain(pair["value"])) for pair in holder.get("attributes", [])]
    assert len(dict(pairs)) == len(pairs), pairs
    return dict(pairs)


class Collector:
    """It writes each request to its file before it answers."""

    def __init__(self, folder):
        self.output = Path(folder) / "collected.jsonl"
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.process = None
        self.offset = 0

    def start(self):
        program = subprocess.check_output([FOLDER / "build"], text=True).strip()
        env = {"PORT": str(self.port), "OUTPUT": str(self.output)}
        command = [program, "--config", f"file:{FOLDER / 'config.yaml'}"]
        self.process = subprocess.Popen(command, env=env, stderr=subprocess.DEVNULL)
        wait_until(self.listens, "Collector")
        return self

    def listens(self):
        assert self.process.poll() is None, "the Collector ended"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def stop(self):
        if self.process:
            self.process.terminate()
            self.process.wait()

    def take(self):
        """The spans and log records since the last call, with their attributes merged in."""
        with self.output.open("rb") as file:
            file.seek(self.offset)
            whole, newline, _unfinished = file.read().rpartition(b"\n")
        self.offset += len(whole + newline)
        return [
            record | attributes(record) | {"resource": attributes(group["resource"])}
            for line in whole.splitlines()
            for groups in json.loads(line).values()
            for group in groups
            for scoped in group.get("scopeSpans") or group["scopeLogs"]
            for record in scoped.get("spans") or scoped["logRecords"]
        ]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.body = gzip.decompress(body) if self.headers["Content-Encoding"] == "gzip" else body
        self.time = time.monotonic()
        mock = self.server
        request = {key: getattr(self, key) for key in ("path", "headers", "body", "time")}
        mock.requests.append(request)
        status, headers, answer = mock.answers[min(len(mock.requests), len(mock.answers)) - 1]
        if status is None:
            mock.closing.wait()
            return
        self.send_response(status)
        for name, value in ({"Content-Type": "application/x-protobuf"} | headers).items():
            self.send_header(name, value() if callable(value) else value)
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    def log_message(self, *_):
        pass


OK, STALL = (200, {}, b""), (None, {}, b"")


class Mock(ThreadingHTTPServer):
    """Gives these answers, as (status, headers, body), in turn, and then repeats the last."""

    def __init__(self, *answers, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self.server_port}"
        self.answers, self.requests, self.closing = answers or [OK], [], threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def handle_error(self, *_):
        pass

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()
