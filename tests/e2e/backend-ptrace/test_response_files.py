"""The ptrace backend's capture of @files."""

import os

from harness import needs_root, tracewire
from tracing import tracer_fixture

tracer = tracer_fixture("ptrace-user")
root_tracer = tracer_fixture("ptrace-root")


def captured(tracer, *arguments, options=()):
    trace = tracer.run(["true", *arguments], ["--response-files", *options])
    return {file["path"]: file["content"] for file in trace.execs[0]["response_files"]}


def test_file_is_read_before_the_program_can_remove_it(tracer):
    script = "mkdir sub; cd sub; printf -- '-O2\\n' > @flags; cp @flags flags; rm flags @flags"
    trace = tracer.run(["sh", "-c", script], ["--response-files"])
    assert trace.exec_named("rm")["response_files"] == [{"path": "flags", "content": "-O2\n"}]
    assert "response_files" not in trace.exec_named("mkdir")


def test_off_by_default(tracer):
    (tracer.folder / "flags").write_text("-O2")
    assert "response_files" not in tracer.run(["true", "@flags"]).execs[0]


def test_nested_files_and_linker_arguments(tracer):
    files = {"a": "-x '@b c' @a \"-y @not\" @d\\ e", "b c": "@a", "d e": "", "link": "-lm"}
    for name, content in files.items():
        (tracer.folder / name).write_text(content)
    assert captured(tracer, "@a", "-Wl,-s,@link,-x", "user@host", "@", "@a") == files


def test_limit_covers_the_whole_exec(tracer):
    for name in "ab":
        (tracer.folder / name).write_text(name * 6)
    assert captured(tracer, "@a", "@b", options=["--response-file-limit", "8"]) == {
        "a": "aaaaaa",
        "b": {"$partial": "bb", "reason": "over response-file-limit"},
    }


def test_too_many_files_are_said_to_be(tracer):
    trace = tracer.run(["true", *(f"@{n}" for n in range(300))], ["--response-files"])
    assert len(trace.execs[0]["response_files"]["$partial"]) == 256


def test_what_is_no_file_is_left_alone(tracer):
    os.mkfifo(tracer.folder / "pipe")
    assert captured(tracer, "@pipe", "@missing") == {
        "pipe": {"$error": "not a regular file"},
        "missing": {"$error": "ENOENT"},
    }


@needs_root
def test_root_reads_only_what_the_command_could(root_tracer):
    for name, mode in ("private", 0o640), ("public", 0o644):
        (root_tracer.folder / name).write_text(name)
        (root_tracer.folder / name).chmod(mode)
    found = captured(root_tracer, "@private", "@public", options=["-u", "nobody"])
    assert found == {"private": {"$error": "EACCES"}, "public": "public"}


def test_limit_must_make_sense():
    done = tracewire("log", "--response-file-limit", "2G", "--", "true", status=125)
    assert b"response-file-limit" in done.stderr
