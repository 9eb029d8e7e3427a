"""compdb: compile_commands.json for any build."""

import json
import os
import shlex
import subprocess

import pytest
from harness import ENV, needs_tool, tracewire
from reports import Run, write

PROJECT = {
    "Makefile": "app: main.o libutil.a\n\t$(CC) -o $@ $^\nlibutil.a: util.o\n\tar rc $@ $^\n",
    "main.c": "int util(void);\nint main(void) { return util(); }\n",
    "util.c": "int util(void) { return 0; }\n",
}


def compdb(folder, *args, **options):
    tracewire("compdb", *args, cwd=folder, **options)
    return json.loads((folder / "compile_commands.json").read_bytes())


def files(entries):
    return [os.path.basename(entry["file"]) for entry in entries]


def entries_of(*commands, args=(), **fields):
    run = Run()
    make = run.start(0, "make")
    for command in commands:
        run.step(make, command, **({"cwd": "/no/where"} | fields))
    return json.loads(run.text("compdb", "-o", "-", *args))


def test_a_build_with_a_cleared_environment(tmp_path):
    write(tmp_path, PROJECT)
    main, util = compdb(tmp_path, "--", "env", "-i", "PATH=/usr/bin", "make", "CFLAGS=-DA='b c'")
    assert main == {
        "directory": str(tmp_path),
        "file": str(tmp_path / "main.c"),
        "output": str(tmp_path / "main.o"),
        "arguments": ["/usr/bin/cc", "-DA=b c", "-c", "-o", "main.o", "main.c"],
    }
    assert files([util]) == ["util.c"]


def test_a_static_build_tool(tmp_path):
    tool = '#include <unistd.h>\nint main(int n, char **a) { return execv("/usr/bin/cc", a + 1); }'
    write(tmp_path, PROJECT | {"tool.c": tool})
    subprocess.run(["cc", "-static", "-o", "tool", "tool.c"], cwd=tmp_path, env=ENV, check=True)
    assert files(compdb(tmp_path, "--", "./tool", "/usr/bin/cc", "-c", "util.c")) == ["util.c"]


def test_links_on_request(tmp_path):
    write(tmp_path, PROJECT)
    entries = compdb(tmp_path, "--links", "--", "make")
    assert files(entries) == ["app", "libutil.a", "main.c", "util.c"]
    assert entries[1]["arguments"] == ["/usr/bin/ar", "rc", "libutil.a", "util.o"]


def test_a_chain_of_wrappers_is_one_entry_with_the_flags_that_they_add(tmp_path):
    wrappers = {
        "a/cc": '#!/bin/sh\nb/my-wrapper -DONE "$@"\n',
        "b/my-wrapper": '#!/bin/sh\nexec b/gcc "$@"\n',
        "b/gcc": '#!/bin/sh\n/usr/bin/cc -DTWO "$@"\n',
    }
    write(tmp_path, PROJECT | wrappers)
    [entry] = compdb(tmp_path, "--", "a/cc", "-c", "util.c")
    assert entry["arguments"] == ["/usr/bin/cc", "-DTWO", "-DONE", "-c", "util.c"]


@needs_tool("ccache")
def test_a_cache_hit_gives_the_same_entry_as_a_miss(tmp_path):
    write(tmp_path, PROJECT)
    command = ["--no-merge", "--", "ccache", "cc", "-c", "util.c"]
    for _ in ("miss", "hit"):
        [entry] = compdb(tmp_path, *command, env={"CCACHE_DIR": str(tmp_path / "cache")})
        assert entry["arguments"] == ["cc", "-c", "util.c"]


def test_probes_are_left_out(tmp_path):
    probe = "echo 'int x;' > {0}; cc -c {0}\n".format
    build = (
        f"#!/bin/sh\nsh configure\n{probe('conftest.c')}{probe('try.c')}rm try.c\ncc -c util.c\n"
    )
    write(tmp_path, PROJECT | {"configure": probe("ztest1.c"), "build": build})
    done = tracewire("compdb", "--", "./build", cwd=tmp_path)
    assert files(json.loads((tmp_path / "compile_commands.json").read_bytes())) == ["util.c"]
    assert b"left out 2 probes; left out 1 deleted source" in done.stderr


def test_a_rebuild_keeps_what_it_does_not_replace(tmp_path):
    write(tmp_path, PROJECT)
    first = compdb(tmp_path, "--", "make")
    assert compdb(tmp_path, "--", "make") == first
    (tmp_path / "util.o").unlink()
    main, util = compdb(tmp_path, "--", "make", "CFLAGS=-DNEW")
    assert main == first[0]
    assert "-DNEW" in util["arguments"]
    assert files(compdb(tmp_path, "--no-merge", "--", "true")) == []


def test_another_tools_entries(tmp_path):
    gone = {"directory": "/no/where", "command": "cc -c x.c", "file": "x.c", "note": [1]}
    stale = {"directory": str(tmp_path), "command": "cc -DOLD -c util.c", "file": "./util.c"}
    write(tmp_path, PROJECT | {"compile_commands.json": json.dumps([stale, gone])})
    kept, new = compdb(tmp_path, "--", "cc", "-c", "util.c")
    assert (kept, new["arguments"][1:]) == (gone, ["-c", "util.c"])
    assert compdb(tmp_path, "--prune", "--", "true") == [new]


def test_the_file_is_whole_during_the_build_and_is_then_replaced(tmp_path):
    write(tmp_path, PROJECT | {"compile_commands.json": "[]"})
    os.link(tmp_path / "compile_commands.json", tmp_path / "reader")
    script = "cc -c util.c; cp compile_commands.json during"
    assert files(compdb(tmp_path, "--", "sh", "-c", script)) == ["util.c"]
    assert (tmp_path / "during").read_text() == (tmp_path / "reader").read_text() == "[]"


@pytest.mark.parametrize(
    "text, message",
    [("[\n{", b"compile_commands.json:2:"), ("{}", b"not a list"), ("[1]", b"entry 1 lacks")],
)
def test_a_damaged_file_is_refused_before_the_build_and_left_alone(tmp_path, text, message):
    write(tmp_path, {"compile_commands.json": text})
    assert message in tracewire("compdb", "--", "touch", "ran", cwd=tmp_path, status=125).stderr
    assert os.listdir(tmp_path) == ["compile_commands.json"]
    assert (tmp_path / "compile_commands.json").read_text() == text


def test_a_failed_compile_has_its_entry_and_its_status(tmp_path):
    write(tmp_path, {"bad.c": "#error\n"})
    assert files(compdb(tmp_path, "--", "cc", "-c", "bad.c", status=1)) == ["bad.c"]


def test_a_captured_response_file_is_expanded(tmp_path):
    write(tmp_path, PROJECT | {"rsp": '-DA="b c" -c\nutil.c'})
    [entry] = compdb(tmp_path, "--response-files", "--", "sh", "-c", "cc @rsp; rm rsp")
    assert entry["arguments"][1:] == ["-DA=b c", "-c", "util.c"]


@pytest.mark.parametrize(
    "command, expected",
    [
        ("aarch64-linux-gnu-g++-12 -c a.cpp", [("a.cpp", "a.o")]),
        ("x86_64-w64-mingw32-gcc-posix -S a.c", [("a.c", "a.s")]),
        ("clang14 -c -x c a.txt -ob.o", [("a.txt", "b.o")]),
        ("cc -include pre.h -c a.S -MF a.c", [("a.S", "a.o")]),
        ("cc a.c b.c c.o -o app", [("a.c", "app"), ("b.c", "app")]),
        ("cc -E a.c", []),
        ("cc -MM a.c", []),
        ("cc -x c -c /dev/null", []),
        ("cc -x c -c -", []),
        ("clang -cc1 a.c", []),
        ("cc1 a.c", []),
        ("clang-format a.c", []),
        ("clang-tidy-14 a.c", []),
        ("gcc-ar-12 rc a.a a.c", []),
    ],
)
def test_which_commands_compile_what(command, expected):
    found = [(e["file"], e["output"]) for e in entries_of(command)]
    assert found == [(f"/no/where/{file}", f"/no/where/{output}") for file, output in expected]


def test_each_source_gets_a_command_of_its_own_without_dependency_flags():
    first, second = entries_of("cc -MD -MT t -MFd -Wp,-MMD,d -c ../a.c ./x/../b.c")
    assert (first["file"], first["arguments"]) == ("/no/a.c", ["/bin/cc", "-c", "../a.c"])
    assert second["file"] == "/no/where/x/../b.c"


def test_what_json_cannot_say_or_the_trace_does_not_know_is_left_out_and_said(tmp_path):
    run = Run()
    make = run.start(0, "make")
    run.step(make, ["cc", "-c", "a.c", {"$hex": "2d44ff"}], cwd="/no/where")
    run.step(make, ["cc", "-c", "b.c", {"$error": "EFAULT"}], cwd="/no/where")
    done = tracewire("compdb", "-o", "-", "--format", "json", "-i", run.save(tmp_path / "r"))
    assert json.loads(done.stdout) == []
    assert json.loads(done.stderr)["caveats"][1:] == [
        "1 command left out, as not known in full",
        "1 command left out, as not valid UTF-8",
    ]


@needs_tool("cmake")
def test_it_agrees_with_cmake(tmp_path):
    lists = """cmake_minimum_required(VERSION 3.20)
        project(p C)
        add_library(util STATIC util.c)
        target_compile_definitions(util PRIVATE "TEXT=\\"a b\\"")
        add_executable(app main.c)
        target_link_libraries(app util)"""
    write(tmp_path, PROJECT | {"CMakeLists.txt": lists})
    script = "cmake -B b -DCMAKE_EXPORT_COMPILE_COMMANDS=ON && make -j2 -C b"
    ours = compdb(tmp_path, "--", "sh", "-c", script)
    theirs = json.loads((tmp_path / "b" / "compile_commands.json").read_bytes())
    assert [(e["file"], e["directory"], e["arguments"]) for e in ours] == sorted(
        (e["file"], e["directory"], shlex.split(e["command"])) for e in theirs
    )


@needs_tool("clangd")
def test_clangd_uses_it(tmp_path):
    write(tmp_path, PROJECT | {"util.c": "int util(void) { return ANSWER; }\n"})

    def check():
        command = ["clangd", "--check=util.c"]
        return subprocess.run(command, cwd=tmp_path, env=ENV, capture_output=True).returncode

    assert check() != 0
    compdb(tmp_path, "--links", "--", "make", "CFLAGS=-DANSWER=0")
    assert check() == 0
