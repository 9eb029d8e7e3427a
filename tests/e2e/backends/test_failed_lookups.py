"""A failed lookup has the same path under every backend, whatever folder it starts from."""

import os
import sys

from harness import events
from tracing import tracer_fixture

tracer = tracer_fixture("ptrace-root", "ebpf-root")

PRELUDE = """if True:
    import contextlib, os
    def miss(name, folder=None):
        with contextlib.suppress(FileNotFoundError):
            os.open(name, os.O_RDONLY, dir_fd=folder)
"""


def missed(tracer, code):
    """The paths of the failed lookups that have the word `absent` in them."""
    command = [os.path.realpath(sys.executable), "-IS", "-c", PRELUDE + code]
    found = events(tracer.run(command, ["--files"]).records, "file")
    return [e["path"] for e in found if e["op"] == "missing" and "absent" in str(e["path"])]


def test_from_the_root_and_from_other_mounts(tracer):
    folders = ["/", "/proc", "/proc/sys/kernel", "/dev"]
    code = f"""
    for folder in {folders}:
        miss("absent-1", os.open(folder, os.O_PATH))
    for folder in {folders}:
        os.chdir(folder)
        miss("absent-2")
    miss("..//dev/./absent-3/")
    miss("/absent-4", 999)"""
    expected = [os.path.join(folder, f"absent-{n}") for n in (1, 2) for folder in folders]
    assert missed(tracer, code) == [*expected, "/dev/absent-3", "/absent-4"]


def test_from_a_folder_that_is_renamed_and_then_removed(tracer):
    code = """
    os.makedirs("a/inner")
    os.chdir("a/inner")
    miss("absent")
    os.rename("../../a", "../../b")
    miss("absent")
    os.rmdir("../inner")
    miss("absent")"""
    folders = ["a/inner", "b/inner", "b/inner (deleted)"]
    assert missed(tracer, code) == [f"{tracer.folder}/{folder}/absent" for folder in folders]


def test_from_folders_with_names_of_every_length(tracer):
    names = [("abcdefghijklmnopqrstuvwxyz" * 10)[:length] for length in (*range(1, 70), 255)]
    code = f"""
    for name in {names}:
        os.makedirs(name + "/" + name[::-1])
        miss("absent", os.open(name + "/" + name[::-1], os.O_PATH))"""
    assert missed(tracer, code) == [f"{tracer.folder}/{n}/{n[::-1]}/absent" for n in names]


def test_at_every_length_around_the_kernels_limit_on_a_path(tracer):
    deep = "/".join(["d" * 255] * 8)
    names = [("absent/" + "/".join(["n" * 99] * 30))[:length] for length in range(1950, 2070)]
    code = f"""
    os.makedirs({deep!r})
    os.chdir({deep!r})
    for length in range(1950, 2070):
        miss({names[-1]!r}[:length].rstrip("/"))"""
    expected = dict.fromkeys(f"{tracer.folder}/{deep}/{name.rstrip('/')}" for name in names)
    assert len(min(expected)) < 4070 and len(max(expected)) > 4100
    assert missed(tracer, code) == list(expected)
