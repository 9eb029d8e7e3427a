"""The command line: its flags, its mistakes and its exit status."""

import os
import signal

import pytest
import yaml
from harness import events, needs_root, record, tracewire
from probing import WITH_TEST_PLUGINS, messages, only_line, probe, run_pipeline


@pytest.mark.parametrize(
    ("args", "says"),
    [
        ([], "nothing to do"),
        (["log"], "nothing to trace"),
        (["lgo", "--", "true"], "did you mean 'log'?"),
        (["chekc", "p.yaml"], "did you mean 'check'?"),
        (["./build.sh"], "write 'tracewire -- ./build.sh'"),
        (["log", "true"], "a command goes after --"),
        (["log", "--"], "the command is missing"),
        (["log", "--show-cw", "--", "true"], "did you mean '--show-cwd'?"),
        (["log", "--\x1b[2J", "--", "true"], r"'--\x1b[2J'"),
        (["log", "--filter", "exce", "--", "true"], "did you mean 'exec'?"),
        (["log", "--until", "never", "--", "true"], "all-exit, root-exit"),
        (["log", "--seccomp", "maybe", "--", "true"], "takes auto|on|off, not 'maybe'"),
        (["log", "--seccomp", "--", "true"], "--seccomp needs a value"),
        (["log", "--system-wide"], "give --backend ebpf"),
        (["log", "--backend", "../x", "--", "true"], "is a path"),
        (["log", "-u", "nobody-here", "--", "true"], "no user 'nobody-here'"),
        (["log", "-C", "/proc/absent", "--", "true"], "in /proc/absent: No such file"),
        (["log", "-i", "/proc/absent"], "cannot read /proc/absent"),
        (["log", "-o"], "-o needs a value"),
        (["json", "--", "true"], "json needs -o PATH"),
        (["summary", "--top=-1", "--", "true"], "--top: must not be negative"),
        (["run"], "needs a pipeline file"),
        (["run", "p.yaml", "-o", "x"], "are set in the file"),
        (["plugins", "ptrac"], "did you mean 'ptrace'?"),
    ],
)
def test_a_mistake_gets_one_line(args, says):
    assert says in only_line(tracewire(*args, status=125))


@pytest.mark.parametrize(
    ("script", "status"),
    [("exit 0", 0), ("exit 42", 42), ("kill -TERM $$", -signal.SIGTERM), ("kill -9 $$", -9)],
)
def test_the_status_is_the_commands_whatever_the_filter(script, status):
    done = tracewire("--filter-exclude", "all", "--", "sh", "-c", script, status=status)
    assert done.stderr == b""


@pytest.mark.parametrize(
    ("command", "status", "says"),
    [
        ("no-such-command", 127, "no-such-command: command not found"),
        ("/etc/passwd", 126, "cannot run /etc/passwd: Permission denied"),
        ("/etc", 126, "cannot run /etc: Is a directory"),
    ],
)
def test_a_command_that_cannot_run_touches_no_file(tmp_path, command, status, says):
    (tmp_path / "old").write_text("precious")
    for name in "old", "new":
        done = tracewire("json", "-o", tmp_path / name, "--", command, status=status)
        assert only_line(done) == says
    assert {p.name: p.read_text() for p in tmp_path.iterdir()} == {"old": "precious"}


def test_scripts_without_a_working_interpreter(tmp_path):
    for name, text in {"bare": "exit 3\n", "lost": "#!/proc/absent\n"}.items():
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)
    tracewire("-C", tmp_path, "--", "./bare", status=3)
    assert b"interpreter" in tracewire("--", tmp_path / "lost", status=127).stderr


def test_the_sink_has_the_short_name_of_a_shared_option():
    for flag in "--flood.count=2", "--backend-flood.count=2":
        output = probe("--count", "5", flag).stdout
        assert output.startswith(b"options count=5 ")
        assert [m[3] for m in messages(output) if m[0] == 1] == [1, 2]


def test_options_of_every_type_survive_print_pipeline(tmp_path):
    awkward = ["", "null", "yes", "-", "a: b", "#x", "tab\tnew\nline", "é\u2028", "\udcff\udcfe"]
    args = ["--size", "2M", "--no-lines", "--map", "k=v=w", "--sink-probe.map=~=", "--color=always"]
    args += [f"--list={text}" for text in awkward]
    direct = probe(*args).stdout
    assert direct.startswith(b"options count=7 size=2097152 color=1 list[]= list[]=null ")
    assert direct.endswith(b"list[]=\xff\xfe map[k]=v=w map[~]=\nfinished after 4\n")
    printed = probe(*args, "--print-pipeline").stdout
    assert run_pipeline(tmp_path, printed).stdout == direct
    listed = yaml.safe_load(printed)["sinks"][0]["options"]["list"]
    assert listed == [*awkward[:-1], b"\xff\xfe"]


def test_print_pipeline_runs_and_writes_nothing(tmp_path):
    args = "json -o out --filter-include info --until root-exit --print-pipeline -- touch ran"
    assert yaml.safe_load(tracewire(*args.split(), cwd=tmp_path).stdout) == {
        "version": 1,
        "until": "root-exit",
        "sources": [{"backend": "ptrace", "command": ["touch", "ran"]}],
        "filter": {"include": ["info"]},
        "sinks": [{"sink": "json", "output": "out"}],
    }
    assert os.listdir(tmp_path) == []


def test_help_comes_from_the_option_tables():
    text = tracewire("probe", *WITH_TEST_PLUGINS, "--help").stdout.decode()
    assert "--size SIZE               A size. Default: 1K." in text
    assert "--seccomp auto|on|off" in text
    assert b"Write down what the core does." in tracewire("plugins", *WITH_TEST_PLUGINS).stdout
    both = tracewire("plugins", "flood", *WITH_TEST_PLUGINS).stdout
    assert b"backend-flood" in both and b"parser-flood" in both


def test_a_verdict_is_status_1_unless_the_command_failed():
    probe("--verdict", status=1)
    probe("--verdict", "--", "sh", "-c", "exit 3", status=3)


@needs_root
def test_user_and_directory(open_dir):
    (run,) = events(record(open_dir, "-u", "nobody", "-C", "/usr", "--", "true"), "exec")
    assert (run["cwd"], run["cred"]["uid"], run["cred"]["groups"]) == ("/usr", 65534, [65534])
    assert (open_dir / "recording.jsonl").stat().st_uid == 65534


@pytest.mark.parametrize(
    ("flags", "warning"),
    [
        ("--backend ebpf --backend ptrace", "--backend takes one value; the last, 'ptrace', c"),
        ("--backend ebpf --uid 1 --ebpf.uid=2", "--uid takes one value; the last, '2', counts"),
        ("-o a --output b", "the last, 'b', counts and 'a' does not"),
        ("--show-exits --no-show-exits", "--show-exits takes one value; the last, 'false'"),
        ("-C /tmp -C /tmp --filter exec --filter info --redact A --redact B", None),
    ],
)
def test_a_value_that_a_later_one_replaces_is_warned_of(flags, warning):
    errors = tracewire("log", *flags.split(), "--print-pipeline", "--", "true").stderr.decode()
    assert warning in errors and errors.count("\n") == 1 if warning else errors == ""


@pytest.mark.parametrize(
    ("words", "same_as"),
    [
        ("help", "--help"),
        ("help why", "why --help"),
        ("help run", "--help"),
        ("version", "--version"),
    ],
)
def test_help_and_version_are_words_too(words, same_as):
    assert tracewire(*words.split()).stdout == tracewire(*same_as.split()).stdout != b""
