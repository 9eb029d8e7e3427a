"""What a third party relies on: the installed headers, the frozen ABI and `plugins --test`."""

import os
import re
import shlex
import shutil
import subprocess

import pytest
from harness import BUILD, ENV, ROOT, events, parse_records, tracewire
from probing import WITH_TEST_PLUGINS, messages

HEADERS = ROOT / "core" / "include"
FROZEN = ROOT / "tests" / "abi" / "v1"
EXAMPLE = ROOT / "examples" / "sink-count"


def output_of(*command, **options):
    return subprocess.check_output(command, text=True, **options)


def exported(library):
    rows = [line.split() for line in output_of("nm", "-D", "--defined-only", library).splitlines()]
    return sorted(row[2] for row in rows if row[1] != "A" and not row[2].startswith("_"))


def test_the_library_exports_exactly_the_listed_symbols():
    listed = (ROOT / "tests" / "abi" / "symbols.txt").read_text().split()
    assert exported(BUILD / "core" / "libtracewire.so") == listed
    declared = output_of("cc", "-E", "-I", HEADERS, HEADERS / "tracewire" / "pipeline.h")
    declared = re.sub(r"(?m)^typedef .*", "", declared)
    functions = set(re.findall(r"\b(tw_\w+)\(", declared)) - {"tw_plugin_entry"}
    assert functions == {symbol.split("@")[0] for symbol in listed}


def test_a_plugin_exports_only_its_entry():
    plugins = list((BUILD / "plugins").glob("*.so"))
    assert plugins
    for plugin in plugins:
        assert exported(plugin) == ["tw_plugin_entry"], plugin


def test_every_frozen_constant_and_prototype_still_stands(tmp_path):
    def surface(folder):
        header = folder / "tracewire" / "pipeline.h"
        lines = output_of("cc", "-E", "-dM", "-I", folder, header).splitlines()
        subprocess.check_call(
            ["gcc", "-fsyntax-only", "-aux-info", "aux", "-I", folder, "-xc", header], cwd=tmp_path
        )
        lines += [line.split("*/")[-1] for line in (tmp_path / "aux").read_text().splitlines()]
        return {line for line in lines if re.search(r"\b(tw|TW)_", line)}

    frozen = surface(FROZEN)
    assert len(frozen) > 200
    assert frozen - surface(HEADERS) == set()


@pytest.mark.parametrize("language", [["-xc", "-std=c99"], ["-xc++", "-std=c++11"]])
def test_each_header_stands_alone(installed, language):
    headers = list((installed / "include" / "tracewire").glob("**/*.h"))
    flags = ["-fsyntax-only", "-Wall", "-Wextra", "-pedantic", "-Werror"]
    flags += ["-Wno-unused-function", "-Wno-empty-translation-unit"]
    assert len(headers) > 25
    assert not output_of("clang", *language, *flags, "-I", installed / "include", *headers)
    assert all('extern "C"' in h.read_text() for h in headers if h.name not in ("sdk.h", "names.h"))


def test_one_header_has_the_whole_sdk(installed):
    include = installed / "include"
    umbrella = (include / "tracewire" / "sdk.h").read_text()
    headers = [str(h.relative_to(include)) for h in include.glob("tracewire/sdk/**/*.h")]
    assert headers and [h for h in headers if f"<{h}>" not in umbrella] == []


def test_the_sdk_keeps_to_its_prefix(installed):
    (archive,) = installed.glob("**/libtracewire-sdk.a")
    rows = [row.split() for row in output_of("nm", "-g", "--defined-only", archive).splitlines()]
    names = {row[2] for row in rows if len(row) == 3 and not row[2].startswith("__")}
    for header in (installed / "include" / "tracewire").glob("**/*.h"):
        code = re.sub(r"(?s)/\*.*?\*/", "", header.read_text())
        names |= set(re.findall(r"(?m)^#define (\w+)", code))
        names |= set(re.findall(r"(?m)^(?:struct|enum|union) (\w+)", code))
        names |= set(re.findall(r"(?m)^[a-z][\w *]*[ *](\w+)\(", code))
    names.discard("timespec")
    assert len(names) > 400
    assert [name for name in names if not re.match("tw_|TW_|TRACEWIRE_.*_H$", name)] == []


@pytest.fixture
def sdk(installed, tmp_path):
    """A private installed copy, and the environment in which pkg-config finds it."""
    prefix = shutil.copytree(installed, tmp_path / "prefix", symlinks=True)
    for description in prefix.glob("**/pkgconfig/*.pc"):
        text = re.sub(r"(?m)^prefix=.*", f"prefix={prefix}", description.read_text())
        description.write_text(text)
    return prefix / "bin" / "tracewire", ENV | {"PKG_CONFIG_PATH": str(description.parent)}


def check_count_is_a_subcommand(program, *args):
    script = "/bin/false; /bin/echo; /bin/false; /bin/echo; /bin/echo"
    done = tracewire("count", *args, "--top", "2", "--", "sh", "-c", script, program=program)
    assert done.stderr.split() == b"runs failed program 3 0 echo 2 2 false".split()
    assert b"--top N" in tracewire("count", *args, "--help", program=program).stdout


def test_the_example_builds_as_the_guide_says(sdk, tmp_path):
    program, env = sdk
    folder = shutil.copytree(EXAMPLE, tmp_path / "outside")
    folder.chmod(0o755)
    source = (folder / "count.c").read_text()
    assert len(source.splitlines()) <= 60
    guide = (ROOT / "docs" / "guides" / "writing-a-plugin.md").read_text()
    assert "".join(re.findall(r"(?ms)^```c\n(.*?)^```", guide)).split() == source.split()
    subprocess.check_call(re.search(r"cc -shared.*", guide)[0], shell=True, cwd=folder, env=env)
    check_count_is_a_subcommand(program, "--plugin-dir", folder)
    done = tracewire("plugins", "--test", "count", "--plugin-dir", folder, program=program)
    assert b"This answer may be incomplete" in done.stdout and b"\x1b" not in done.stdout


@pytest.mark.slow
def test_the_example_installs_with_meson(sdk, tmp_path):
    program, env = sdk
    output_of("meson", "setup", tmp_path / "build", EXAMPLE, env=env)
    output_of("meson", "install", "-C", tmp_path / "build", env=env)
    check_count_is_a_subcommand(program)


def test_a_third_partys_backend_and_parser(sdk):
    program, env = sdk
    flags = shlex.split(output_of("pkg-config", "--cflags", "--libs", "tracewire", env=env))
    folder = output_of("pkg-config", "--variable=plugindir", "tracewire", env=env).strip()
    source = ROOT / "tests" / "plugins" / "flood.c"
    output_of("cc", "-shared", "-fPIC", "-o", f"{folder}/backend-flood.so", source, *flags)
    os.symlink("backend-flood.so", f"{folder}/parser-flood.so")
    args = ["json", "--backend", "flood", "--count", "3", "-i", "-"]
    records = parse_records(tracewire(*args, input=b"flood\nhi\n", program=program).stdout)
    assert [e["number"] for e in events(records, "trace-event")] == [0, 1, 2]
    assert [(e["source"], e["message"]) for e in events(records, "info")] == [
        (1, "flood"),
        (1, "hi"),
    ]


def test_the_samples_have_every_kind_and_state():
    got = {
        m[:2] for m in messages(tracewire("plugins", "--test", "probe", *WITH_TEST_PLUGINS).stdout)
    }
    names = (HEADERS / "tracewire" / "names.h").read_text()
    for number, prefix in enumerate(["EVENT_", "STATE_", "FATAL", "STREAM_"], 1):
        kinds = re.findall(rf'#define TW_{prefix}\w* +"([a-z][^"]*)"', names)
        assert kinds and {(number, kind) for kind in kinds} <= got
    assert {(1, "from-a-later-release"), (200, "from-a-later-release")} <= got
    text = tracewire("plugins", "--test", "json").stdout
    assert all(
        f'"${form}"'.encode() in text for form in ["hex", "int", "partial", "error", "redacted"]
    )


SINKS = sorted(p.stem.removeprefix("sink-") for p in (BUILD / "plugins").glob("sink-*.so"))


@pytest.mark.parametrize("sink", [*(name for name in SINKS if name != "tui"), "count"])
def test_every_sink_takes_the_samples(tmp_path, sink):
    done = tracewire("plugins", "--test", sink, *WITH_TEST_PLUGINS, cwd=tmp_path)
    assert f"the sink {sink} took every sample".encode() in done.stderr
    assert "\x1b" not in done.stdout.decode()
    assert os.listdir(tmp_path) == []


def test_a_sink_that_fails_the_samples():
    done = tracewire(
        "plugins", "--test", "probe", "--fail-in=write", *WITH_TEST_PLUGINS, status=125
    )
    assert b"took every sample" not in done.stderr


@pytest.mark.parametrize("backend", ["ptrace", "backend-flood"])
def test_a_backend_passes(backend):
    done = tracewire("plugins", "--test", backend, *WITH_TEST_PLUGINS)
    assert f"the backend {backend.removeprefix('backend-')} passed".encode() in done.stderr


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("type", b"argv is not a list"),
        ("pid", b"the pid is missing"),
        ("argv", b"0 of the 2 execs"),
    ],
)
def test_a_backend_fails(fault, words):
    args = ["backend-faulty", "--fault", fault, *WITH_TEST_PLUGINS]
    assert words in tracewire("plugins", "--test", *args, status=125).stderr


def test_a_parser_passes(tmp_path):
    args = ["parser-json", "-i", ROOT / "tests" / "data" / "schema-1.jsonl"]
    done = tracewire("plugins", "--test", *args, env={"TMPDIR": str(tmp_path)})
    assert b"the parser json passed" in done.stderr and b"64 damaged copies" in done.stderr
    assert os.listdir(tmp_path) == []


def test_the_input_that_kills_a_parser_is_kept(tmp_path):
    (tmp_path / "sample").write_text("one\ntwo\n")
    args = ["parser-faulty", "-i", tmp_path / "sample", *WITH_TEST_PLUGINS]
    done = tracewire("plugins", "--test", *args, env={"TMPDIR": str(tmp_path)}, status=125)
    (kept,) = tmp_path.glob("tracewire-damaged-*")
    assert f"failed on {kept}: it was killed by SIGKILL".encode() in done.stderr
