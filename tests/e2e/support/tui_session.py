"""Runs `tracewire tui` in tmux, and makes recordings for it to show."""

import json
import re

from harness import TRACEWIRE
from tmux import Tmux


class Tui(Tmux):
    def open(self, *args, **options):
        self.start([TRACEWIRE, "tui", *args], **options)
        self.wait_for("Events|Too small")

    def trace(self, script, *args, **options):
        """Runs a shell script to its end. The list then has the focus."""
        self.open(*args, "--", "sh", "-c", script, **options)
        self.wait_for("ended (with status|by)")

    def replay(self, records, *args, **options):
        lines = [json.dumps(record) + "\n" for record in [*records, {"type": "end"}]]
        (self.folder / "trace.jsonl").write_text("".join(lines))
        self.open(*args, "-i", "trace.jsonl", **options)
        self.wait_for("end of trace")

    def wait_for_selected(self, pattern):
        return self.wait_for(f"^[│|]>.*{pattern}")

    def search(self, text):
        self.type(f"/{text}\r")
        self.wait_for(f"Search: {re.escape(text)}  .*/")

    def select(self, text):
        self.search(text)
        self.wait_for_selected(re.escape(text))

    def quit(self):
        self.press("q")
        return self.wait_for_exit()


def exec_record(number, pid, argv, parent=None, link="spawn", **fields):
    return {
        "type": "event",
        "source": 0,
        "id": number,
        "kind": "exec",
        "time_ns": number * 1_000_000,
        "pid": pid,
        "result": 0,
        "comm": "sh",
        "filename": f"/bin/{argv[0]}",
        "argv": argv,
        "env": [],
        "cwd": "/",
        "parent": {"link": link, "id": parent} if parent else None,
    } | fields


def exit_record(pid, ids, **fields):
    return {"type": "state", "source": 0, "update": "exit", "pid": pid, "ids": ids} | fields
