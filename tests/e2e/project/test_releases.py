"""What was written against a release, or made by one, works with HEAD.

scripts/build-releases builds the releases from git history.
"""

import json
import re
import shutil
import subprocess

import pytest
from harness import BUILD, ENV, ROOT, TRACEWIRE, events, needs_root, parse_records, tracewire

pytestmark = pytest.mark.slow

ABI = ROOT / "tests/abi"
COMMITS = re.findall(r"(?m)^\w+", (ABI / "releases.txt").read_text())
WITH_HEADS_CORE = {"LD_LIBRARY_PATH": str(BUILD / "core")}
# It has a failed exec, a failing program, bytes that are not UTF-8, and a secret.
SCRIPT = r"make -sB; env /no/such 2>&-; API_TOKEN=made-up /bin/echo $(printf '\377') >&-; true"


class Release:
    def __init__(self, folder):
        self.source = folder / "source"
        self.prefix = folder / "prefix"
        self.program = self.prefix / "bin/tracewire"
        self.plugins = self.prefix / "lib/tracewire"

    def run(self, *args, **options):
        return tracewire(*args, program=self.program, **options)


@pytest.fixture(scope="module", params=COMMITS)
def release(request):
    folder = ROOT / "build-releases" / request.param
    if not (folder / "done").exists():
        pytest.skip("needs scripts/build-releases, and the release in git history")
    return Release(folder)


@pytest.fixture
def project(release, tmp_path):
    return shutil.copytree(release.source / "examples/project", tmp_path / "project")


@pytest.fixture(scope="module")
def recording(release, tmp_path_factory):
    folder = tmp_path_factory.mktemp("recorded") / "project"
    shutil.copytree(release.source / "examples/project", folder)
    args = ["-o", "build.jsonl", "--redact-secrets", "--", "sh", "-c", SCRIPT]
    release.run("json", *args, cwd=folder)
    return folder / "build.jsonl"


@pytest.fixture(scope="module")
def old_plugins(release, tmp_path_factory):
    """Runs HEAD's command and core with no plugins but the release's."""
    folder = tmp_path_factory.mktemp("core")
    shutil.copy(BUILD / "core/libtracewire.so.1", folder)
    (folder / "tracewire").symlink_to(release.plugins)
    env = {"LD_LIBRARY_PATH": str(folder)}
    return lambda *args, **options: tracewire(*args, env=env, **options)


def assert_kept(old, new, path=""):
    """All that `old` says stands in `new`, which may have more keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old.keys() - {"version"}:
            assert key in new, f"{path}.{key}"
            assert_kept(old[key], new[key], f"{path}.{key}")
    elif isinstance(old, list) and isinstance(new, list):
        for index, (a, b) in enumerate(zip(old, new, strict=True)):
            assert_kept(a, b, f"{path}[{index}]")
    else:
        assert old == new, path


def shape(value, path=""):
    """Every path in a JSON value, with its type."""
    if isinstance(value, dict):
        return {found for key, item in value.items() for found in shape(item, f"{path}.{key}")}
    if isinstance(value, list):
        return {found for item in value for found in shape(item, f"{path}[]")}
    return {(path, "number" if type(value) in (int, float) else type(value).__name__)}


def test_abidiff_finds_only_additions(release):
    done = subprocess.run(
        [
            *["abidiff", "--no-added-syms", "--fail-no-debug-info"],
            *["--suppressions", ABI / "additions.abignore"],
            *["--headers-dir1", release.prefix / "include/tracewire"],
            *["--headers-dir2", ROOT / "core/include/tracewire"],
            *[release.prefix / "lib/libtracewire.so.1", BUILD / "core/libtracewire.so.1"],
        ],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_its_sinks_and_parser_answer_as_they_did(release, old_plugins, recording):
    listed = re.findall(r"(?m)^  (\w+) ", old_plugins("plugins").stdout.decode())
    assert set(listed) == {path.stem.split("-")[1] for path in release.plugins.glob("*.so")}
    for words in ["log"], ["json"], ["summary"], ["why", "--env", "MAKEFLAGS"], ["fds"]:
        words = [*words, "-i", recording]
        now, then = (
            re.sub(rb'"version":"[^"]*"', b"", run(*words).stdout)
            for run in (old_plugins, release.run)
        )
        assert now == then != b"", words
    old_plugins("diff", "-i", recording, "-i", recording)
    assert b"cc1 greet.c" in old_plugins("perfetto", "-o", "-", "-i", recording).stdout


@pytest.mark.parametrize("backend", ["ptrace", pytest.param("ebpf", marks=needs_root)])
def test_its_backends_trace(old_plugins, project, backend):
    old_plugins("compdb", "--backend", backend, "--", "make", "-s", cwd=project)
    entries = json.loads((project / "compile_commands.json").read_text())
    assert {entry["file"] for entry in entries} == {f"{project}/main.c", f"{project}/greet.c"}


def test_its_ftrace_parser_reads(release, old_plugins):
    words = ["log", "-i", release.source / "corpora/x64-7.3-exec"]
    assert old_plugins(*words).stdout == release.run(*words).stdout != b""


def test_its_example_plugin_loads(release, tmp_path):
    (source,) = release.source.glob("examples/sink-count/*.c")
    flags = ["-I", release.prefix / "include", *release.prefix.glob("lib/libtracewire-sdk.a")]
    flags += ["-L", release.prefix / "lib", "-ltracewire"]
    subprocess.check_call(
        ["cc", "-shared", "-fPIC", "-o", tmp_path / "sink-count.so", source, *flags]
    )
    done = tracewire("count", "--plugin-dir", tmp_path, "--", "/bin/true")
    assert re.search(rb"(?m)^ *1 .*\btrue$", done.stderr)


def test_a_program_that_embeds_it_runs_with_heads_core(release, tmp_path):
    flags = ["-I", release.prefix / "include", "-L", release.prefix / "lib", "-ltracewire"]
    subprocess.check_call(["cc", "-o", tmp_path / "embed", ABI / "embed.c", *flags])
    command = ["/bin/sh", "-c", "/bin/true; exit 3"]
    done = tracewire(*command, program=tmp_path / "embed", env=WITH_HEADS_CORE, status=3)
    assert done.stdout == b"ran /bin/sh\nran /bin/true\n"


def test_its_command_runs_with_heads_core(release):
    loaded = subprocess.check_output(["ldd", release.program], env=ENV | WITH_HEADS_CORE)
    assert str(BUILD / "core").encode() in loaded
    done = release.run("json", "-o", "-", "--", "/bin/true", env=WITH_HEADS_CORE)
    assert [e["filename"] for e in events(parse_records(done.stdout), "exec")] == ["/bin/true"]


def test_its_pipeline_files_run(release, project):
    pipelines = release.source / "examples/pipelines"
    tracewire("check", pipelines / "kernel.yaml", "--", "make", cwd=project)
    assert b"cc1" in tracewire("run", pipelines / "build.yaml", "--", "make", cwd=project).stderr
    assert b"cc1" in tracewire("run", pipelines / "reports.yaml", cwd=project).stdout
    assert "greet.c" in (project / "compile_commands.json").read_text()


def test_a_pipeline_that_it_printed_runs(release, tmp_path):
    words = ["log", "--filter", "exec", "--env", "none", "--", "/bin/echo", "${HOME}"]
    (tmp_path / "p.yaml").write_bytes(release.run(words[0], "--print-pipeline", *words[1:]).stdout)
    assert tracewire("run", tmp_path / "p.yaml").stdout == b"${HOME}\n"


def test_its_flags_remain(release):
    def flags(program, *words):
        told = tracewire(*words, program=program).stdout.decode()
        return set(re.findall(r"(?m)^ +(?:-\w, )?(--[][\w-]+)", told))

    for words in ["--help"], *(["plugins", p.stem] for p in release.plugins.glob("*.so")):
        assert flags(release.program, *words) <= flags(TRACEWIRE, *words), words
    assert "--redact-secrets" in flags(release.program, "--help")


@pytest.mark.parametrize("name", ["again.jsonl", "again.jsonl.zst"])
def test_its_recording_of_a_build_opens_whole(release, recording, tmp_path, name):
    release.run("json", "-i", recording, "-o", tmp_path / name)
    done = tracewire("json", "-i", tmp_path / name)
    assert_kept(parse_records(recording.read_bytes()), parse_records(done.stdout))
    assert done.stderr == b""


@pytest.mark.parametrize("release", COMMITS[1:], indirect=True)  # the first could not rotate
@pytest.mark.parametrize("name", ["execs.jsonl", "execs.jsonl.zst"])
def test_its_rotated_pieces_open_whole_and_rotation_goes_on(release, recording, tmp_path, name):
    flags = ["-i", recording, "-o", tmp_path / name, "--rotate-size=1"]
    release.run("json", *flags)
    pieces = sorted(tmp_path.iterdir())
    whole = parse_records(recording.read_bytes())
    for inputs in [tmp_path], [tmp_path / name], pieces:
        done = tracewire("json", *[word for path in inputs for word in ("-i", path)])
        assert_kept(whole, parse_records(done.stdout))
        assert done.stderr == b""
    done = tracewire("json", "-i", tmp_path, "--since=1h")
    assert_kept(events(whole, "exec"), events(parse_records(done.stdout), "exec"))
    tracewire("json", *flags, "--rotate-keep=1")
    (last,) = tmp_path.iterdir()
    assert len(pieces) > 3 and last > pieces[-1]


@pytest.mark.parametrize("capture", ["x64-7.3-exec", "x64-7.3-overrun-raw", "x64-6.1-graph/trace"])
def test_its_recording_of_a_kernel_trace_opens_whole(release, capture):
    made = release.run("json", "-i", release.source / "corpora" / capture).stdout
    assert_kept(parse_records(made), parse_records(tracewire("json", "-i", "-", input=made).stdout))


@pytest.mark.parametrize(
    "words",
    [["summary"], ["fds"], ["why", "--env", "MAKEFLAGS"], ["why", "--arg", "-O2"]],
    ids=" ".join,
)
def test_its_reports_keep_their_json_fields(release, recording, words):
    words = [*words, "--format", "json", "-i", recording]
    old, new = (json.loads(run(*words).stdout) for run in (release.run, tracewire))
    assert shape(old) - {(".caveats[]", "str")} <= shape(new) and "caveats" in new
