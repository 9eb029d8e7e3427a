"""Chooses captures by their metadata, and reads trace text through tracewire."""

import re
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml
from harness import CORPORA, SHARED, events, of_type, parse_records, tracewire

BANNER = "# tracer: nop\n#\n# entries-in-buffer/entries-written: 1/1   #P:2\n"


def load_meta(folder):
    return yaml.safe_load((folder / "meta.yaml").read_text())


def choose(root=CORPORA, has=None, **wanted):
    """The folders whose meta.yaml has those values; `...` stands for any."""
    chosen = []
    for folder in sorted(path.parent for path in root.glob("*/meta.yaml")):
        meta = load_meta(folder)
        if all(k in meta and v in (..., meta[k]) for k, v in wanted.items()) and (
            has is None or has in meta.get("has", [])
        ):
            chosen.append(folder)
    return chosen


def others(pattern):
    """Other people's captures, as parameters that are skipped where those are absent."""
    found = [f for f in choose(SHARED / "ftrace") if f.match(pattern)]
    absent = [pytest.mark.optional, pytest.mark.skip(reason="needs ../shared/ftrace")]
    return [pytest.param(f, id=f.name, marks=pytest.mark.optional) for f in found] or [
        pytest.param(None, marks=absent)
    ]


def each(folders):
    assert folders
    return [pytest.param(folder, id=folder.name) for folder in folders]


def texts(folder):
    """Every printing of a capture's records."""
    pattern = r"trace|trace_pipe|trace\.(?!dat).*|report.*"
    return sorted(path for path in folder.iterdir() if re.fullmatch(pattern, path.name))


@dataclass
class Reading:
    records: list

    @property
    def events(self):
        return events(self.records, "trace-event")

    @property
    def warnings(self):
        return [record["message"] for record in events(self.records, "warning")]

    @property
    def end(self):
        return of_type(self.records, "source-end")[0]

    @property
    def losses(self):
        return [(loss["count"], loss.get("cpu")) for loss in of_type(self.records, "loss")]

    def named(self, name):
        return [event for event in self.events if event["name"] == name]


def read(source, *options):
    """Reads a path, or text on standard input."""
    if isinstance(source, Path):
        return Reading(parse_records(tracewire("json", "-i", source, *options).stdout))
    data = source if isinstance(source, bytes) else source.encode()
    return Reading(parse_records(tracewire("json", "-i", "-", *options, input=data).stdout))


def line(body, task="sh-10", time="5.000001", flags=".....", cpu=0):
    comm, pid = task.rsplit("-", 1)
    return f"{comm:>16}-{pid:<7} [{cpu:03}] {flags} {time:>12}: {body}\n"


def write_format(folder, name, fields, print_fmt, system="test"):
    """`fields` holds (declaration, size, signed)."""
    rows, offset = [], 0
    for declaration, size, signed in [("unsigned short common_type", 2, 0), *fields]:
        rows.append(f"\tfield:{declaration};\toffset:{offset};\tsize:{size};\tsigned:{signed};\n")
        offset += size
    path = folder / "events" / system / name / "format"
    path.parent.mkdir(parents=True)
    ending = "" if print_fmt is None else f"print fmt: {print_fmt}\n"
    path.write_text(f"name: {name}\nID: 7\nformat:\n{''.join(rows)}\n{ending}")
    return path
