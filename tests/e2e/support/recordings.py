"""Recordings made up for a test, for what no live process does on demand."""

import json

from harness import tracewire

HEADER = {"type": "header", "schema": 1, "version": "1.0.0"}
END = {"type": "end", "exit_status": 0, "lost": 0}


def encode(data):
    """Bytes as a record holds them."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return {"$hex": data.hex()}


def decode(value):
    return bytes.fromhex(value["$hex"]) if isinstance(value, dict) else value.encode()


def source(**fields):
    return {"type": "source", "source": 0, "plugin": "ptrace", **fields}


def event(id, kind, **fields):
    return {"type": "event", "source": 0, "id": id, "kind": kind, **fields}


def exec_event(id, pid=10, spawn=None, become=None, **fields):
    link = {"link": "spawn" if spawn else "become", "id": spawn or become}
    fields = {"result": 0, "filename": "/bin/x", **fields}
    return event(id, "exec", pid=pid, parent=link if spawn or become else None, **fields)


def exit_update(pid, ids, **fields):
    return {"type": "state", "source": 0, "update": "exit", "pid": pid, "ids": ids, **fields}


def as_lines(records):
    return b"".join(json.dumps(record).encode() + b"\n" for record in records)


def replay(sink, records, *args, **options):
    """What a sink prints for those records, between a header and an end."""
    data = as_lines([HEADER, *records, END])
    return tracewire(sink, "-i", "-", *args, input=data, **options).stdout.decode()
