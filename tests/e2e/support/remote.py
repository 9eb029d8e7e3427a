"""Sends requests to the ptrace backend, through the sink in tests/programs/sink_remote.c."""

import json
import os
import socket
import struct
import subprocess

from harness import of_type, wait_until


class Remote:
    """A trace with a sink that sends whatever requests the test asks for."""

    def __init__(self, tracer, command, **options):
        self.socket, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        pipeline = {
            "version": 1,
            "sources": [{"backend": "ptrace", "command": command, "options": options}],
            "sinks": [
                {"sink": "json", "output": "recording.jsonl"},
                {"sink": "remote", "options": {"fd": theirs.fileno()}},
            ],
        }
        (tracer.folder / "pipeline.yaml").write_text(json.dumps(pipeline))
        plugins = tracer.folder / "plugins"
        plugins.mkdir()
        os.rename(tracer.program("sink-remote.so"), plugins / "sink-remote.so")
        argv = [tracer.tracewire, "run", "--plugin-dir", plugins, "pipeline.yaml"]
        with theirs:
            self.trace = tracer.launch(argv, stdin=subprocess.PIPE, pass_fds=[theirs.fileno()])

    def post(self, kind, **fields):
        words = [kind, *(f"{key}={value}" for key, value in fields.items())]
        self.socket.send("".join(word + "\0" for word in words).encode())
        return struct.unpack("q", self.socket.recv(8))[0]

    def answers(self, request):
        return [u for u in of_type(self.trace.records, "state") if u.get("request") == request]

    def ask(self, kind, **fields):
        request = self.post(kind, **fields)
        (answer,) = wait_until(lambda: self.answers(request), f"the answer to {kind}")
        return answer

    def hit(self, count=1):
        return self.trace.await_updates("breakpoint-hit", count)[-1]

    def type(self, line):
        self.trace.process.stdin.write(line.encode() + b"\n")
        self.trace.process.stdin.flush()
