"""Writes ring-buffer pages, tracefs copies and trace.dat files as any machine would.

No real capture has every record type, every field shape, or a 32-bit big-endian kernel.
"""

import struct
import subprocess
import zlib
from dataclasses import dataclass

PAGE = 4096
HEADER_EVENT = """# compressed entry header
\ttype_len    :    5 bits
\ttime_delta  :   27 bits
\tarray       :   32 bits

\tpadding     : type == 29
\ttime_extend : type == 30
\ttime_stamp : type == 31
\tdata max type_len  == 28
"""
COMMON = [
    ("unsigned short common_type", 0, 2, 0),
    ("unsigned char common_flags", 2, 1, 0),
    ("unsigned char common_preempt_count", 3, 1, 0),
    ("int common_pid", 4, 4, 1),
]


def field_lines(fields):
    return "".join(f"\tfield:{d};\toffset:{o};\tsize:{s};\tsigned:{g};\n" for d, o, s, g in fields)


def format_file(name, number, fields, print_fmt='""'):
    body = f"{field_lines(COMMON)}\n{field_lines(fields)}"
    return f"name: {name}\nID: {number}\nformat:\n{body}\nprint fmt: {print_fmt}\n"


TICK = {"test/tick": format_file("tick", 100, [("int n", 8, 4, 1)], '"n=%d", REC->n')}


def stats(overrun=0, nested=0, dropped=0):
    return f"entries: 0\noverrun: {overrun}\ncommit overrun: {nested}\ndropped events: {dropped}\n"


def compress(name, data):
    if name == "zlib":
        return zlib.compress(data)
    return subprocess.run(["zstd", "-c"], input=data, capture_output=True, check=True).stdout


@dataclass
class Machine:
    order: str = "<"
    long_size: int = 8

    def pack(self, layout, *values):
        """As struct.pack, but L is the kernel's long."""
        return struct.pack(self.order + layout.replace("L", "IQ"[self.long_size == 8]), *values)

    def word(self, kind, delta):
        return self.pack("I", kind << 27 | delta if self.order == ">" else delta << 5 | kind)

    def event(self, number, payload, delta=0, pid=7, flags=0, preempt=0):
        data = self.pack("HBBi", number, flags, preempt, pid) + payload
        data += bytes(-len(data) % 4)
        if len(data) <= 112:
            return self.word(len(data) // 4, delta) + data
        return self.word(0, delta) + self.pack("I", len(data) + 4) + data

    def tick(self, n, delta=0, **common):
        return self.event(100, self.pack("i", n), delta, **common)

    def time(self, kind, value):
        return self.word(kind, value % 2**27) + self.pack("I", value >> 27)

    def page(self, time, *records, lost=0):
        """With lost=None the page says that records were lost, but not how many."""
        data = b"".join(records)
        flags = 0 if lost == 0 else -(2**31) + (2**30 if lost else 0)
        commit = (flags + len(data)) % 2 ** (8 * self.long_size)
        page = self.pack("QL", time, commit) + data + self.pack("L", lost or 0)
        return page.ljust(PAGE, b"\0")

    def header_page(self):
        start = 8 + self.long_size
        return field_lines(
            [
                (" u64 timestamp", 0, 8, 0),
                (" local_t commit", 8, self.long_size, 1),
                (" int overwrite", 8, 1, 1),
                (" char data", start, PAGE - start, 1),
            ]
        )

    def tracefs(self, folder, cpus, formats=TICK, files=None):
        contents = {"events/header_page": self.header_page(), "events/header_event": HEADER_EVENT}
        contents |= {f"events/{name}/format": text for name, text in formats.items()}
        contents |= {f"per_cpu/cpu{i}/trace_pipe_raw": pages for i, pages in enumerate(cpus)}
        for name, content in (contents | (files or {})).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder

    def sized(self, size, text):
        return self.pack(size, len(text)) + text.encode()

    def dat_start(self, version):
        magic = b"\x17\x08Dtracing%d\0" % version
        return magic + self.pack("BBI", self.order == ">", self.long_size, PAGE)

    def dat_parts(self):
        """The six parts that both versions have."""
        headers = b"header_page\0" + self.sized("Q", self.header_page())
        headers += b"header_event\0" + self.sized("Q", HEADER_EVENT)
        events = self.pack("I", 1) + b"test\0" + self.pack("I", 1)
        events += self.sized("Q", TICK["test/tick"])
        none = self.pack("I", 0)
        return [headers, none, events, none, none, self.sized("Q", "7 seven\n")]

    def option(self, number, data):
        return self.pack("HI", number, len(data)) + data

    def dat6(self, instances, options=b""):
        """`instances` maps each name to its CPUs' pages; the first is the top one, named ""."""
        count = len(instances[""])
        start = self.dat_start(6) + b"".join(self.dat_parts()) + self.pack("I", count)
        start += b"options  \0" + options
        body = b""
        for name, cpus in reversed(instances.items()):
            table, at = b"flyrecord\0", 2 * PAGE + len(body)
            for pages in cpus:
                table += self.pack("QQ", at, len(pages))
                at += len(pages)
            body += b"".join(cpus)
            if name:
                start += self.option(3, self.pack("Q", at) + name.encode() + b"\0")
                body += table.ljust(PAGE, b"\0")
        return (start + self.pack("H", 0) + table).ljust(2 * PAGE, b"\0") + body

    def dat7(self, instances, options=b"", codec="none"):
        def block(data):
            packed = compress(codec, data)
            return self.pack("II", len(packed), len(data)) + packed

        def section(number, data, compressed=False):
            return self.pack("HHIQ", number, compressed, 0, len(data)) + data

        def add_options(data):
            file[link : link + 8] = self.pack("Q", len(file))
            file.extend(section(0, data + self.option(0, bytes(8))))
            return len(file) - 8

        packs = codec != "none"
        file = bytearray(self.dat_start(7) + codec.encode() + b"\0\0" + bytes(8))
        link = len(file) - 8
        for number, part in enumerate(self.dat_parts(), 16):
            options += self.option(number, self.pack("Q", len(file)))
            file += section(number, block(part) if packs else part, packs)
        link = add_options(options + self.option(8, self.pack("I", len(instances[""]))))
        for name, cpus in instances.items():
            entry = self.pack("Q", len(file)) + name.encode() + b"\0local\0"
            entry += self.pack("II", PAGE, len(cpus))
            data = bytearray()
            for cpu, pages in enumerate(cpus):
                data += bytes(-(len(file) + 16 + len(data)) % PAGE)
                chunks = [pages[at : at + PAGE] for at in range(0, len(pages), PAGE)]
                stored = b"".join(map(block, chunks)) if packs else pages
                entry += self.pack("IQQ", cpu, len(file) + 16 + len(data), len(stored))
                data += (self.pack("I", len(chunks)) if packs else b"") + stored
            file += section(3, data, packs)
            link = add_options(self.option(3, entry))
        return bytes(file)


MACHINES = [Machine(order, size) for order in "<>" for size in (4, 8)]
