"""--show-cmdline: bash runs each printed command, and the exec that it makes is compared."""

import random
import shutil

import pytest
from harness import ENV, events, record, tracewire
from recordings import decode, encode, exec_event, replay, source

TRUE = b"/usr/bin/true"
SHELL_ENV = ENV | {"KEPT": "1", "GONE": "1", "odd-name": "1", "SHLVL": "0", "HISTFILE": "/dev/null"}
START = [f"{name}={value}".encode() for name, value in SHELL_ENV.items()]
EVERY_BYTE = bytes(range(1, 256))


def command_for(argv, env, cwd, *options, filename=TRUE, **fields):
    fields |= {"filename": encode(filename), "cwd": encode(bytes(cwd))}
    fields |= {"argv": [*map(encode, argv)], "env": [*map(encode, env)]}
    # As if tracewire had been started by the shell that the command is pasted into.
    start = source(env=[*map(encode, START), "PWD=/"])
    return replay("log", [start, exec_event(1, **fields)], "--show-cmdline", *options)


def paste(folder, text, *bash_options):
    """The execs that bash makes for that text."""
    bash = ["bash", "--norc", "--noediting", *bash_options]
    records = record(folder, "--", *bash, input=text.encode(), env=SHELL_ENV, cwd="/", status=None)
    return events(records, "exec")[1:]


def set_by_bash(entry):
    return entry.startswith((b"_=", b"SHLVL="))


def check(folder, argv, env, *options, filename=TRUE, cwd=None, bash_options=()):
    command = command_for(argv, env, cwd or folder, *options, filename=filename)
    assert command.count("\n") == 1
    made = paste(folder, command, *bash_options)[-1]
    made_env = [*map(decode, made["env"])]
    assert (made["result"], decode(made["filename"])) == (0, filename)
    assert [*map(decode, made["argv"])] == argv
    assert decode(made["cwd"]) == bytes(cwd or folder)
    if command.startswith("env -i"):
        assert made_env == env
    else:
        assert {e for e in made_env if not set_by_bash(e)} == {e for e in env if not set_by_bash(e)}
    return command


ENVIRONMENTS = {
    "same": [*START, b"PWD=/"],
    "changed": [e for e in START if e != b"GONE=1"] + [b"NEW=a b", b"EMPTY=", b"T=~", b"OLDPWD=/x"],
    "every-byte": [*START, b"NEW=" + EVERY_BYTE],
    "options": [*START, b"-i=1", b"--chdir=/", b"-S=x"],
    "odd-names": [e for e in START if e != b"odd-name=1"] + [b"a b=1", b"\xff\n=2", b"1=3"],
    "bash-names": [*START, b"UID=5", b"RANDOM=1", b"SHELLOPTS=x", b"BASH_FUNC_f%%=() { :; }"],
    "duplicates": [b"A=1", b"B=1", b"A=2"],
    "no-equals": [b"A=1", b"bare", b"-", b"", b"=x"],
    "empty": [],
}


@pytest.mark.parametrize("argv0", [TRUE, b"true", b"-login", b""])
@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_environments(tmp_path, argv0, name):
    check(tmp_path, [argv0, b"", b"a b", b"--", b""], ENVIRONMENTS[name])


@pytest.mark.parametrize("argv0", [TRUE, b"true"])
def test_the_whole_environment(tmp_path, argv0):
    assert check(tmp_path, [argv0], [b"Z=1", b"-u=2", b"_=x"], "--env=all").startswith("env -i")


@pytest.mark.parametrize("bash_options", [(), ("-i",)])
@pytest.mark.parametrize("argv0", [TRUE, EVERY_BYTE], ids=["env", "exec"])
def test_any_bytes(tmp_path, argv0, bash_options):
    pieces = [bytes([byte]) for byte in b"'\"\\!$`~#*{,} \n\x01\x7f\xffa0"] + ["é\u202e".encode()]
    chance = random.Random(1)
    words = [b"".join(chance.choices(pieces, k=chance.randrange(6))) for _ in range(400)]
    cwd = tmp_path / "-it's\n!\udcff"
    cwd.mkdir()
    argv = [argv0, EVERY_BYTE, *(bytes([byte]) for byte in EVERY_BYTE), *words]
    check(tmp_path, argv, START, cwd=cwd, bash_options=bash_options)


@pytest.mark.parametrize("filename", ["./a=b", "bare", "-d/x", "./x"])
@pytest.mark.parametrize("renamed", [False, True])
def test_awkward_filenames(tmp_path, filename, renamed):
    (tmp_path / filename).parent.mkdir(exist_ok=True)
    shutil.copy(TRUE.decode(), tmp_path / filename)
    check(tmp_path, [b"other" if renamed else filename.encode()], START, filename=filename.encode())


def test_ordinary_commands_read_well():
    env = [e for e in START if e != b"GONE=1"] + [b"A=1 2", b"PWD=/src"]
    assert command_for([TRUE, b"-v"], env, b"/src") == (
        "env -C /src -u GONE A='1 2' PWD=/src /usr/bin/true -v  # 10\n"
    )
    assert command_for([b"true", b"-v"], env, b"/src") == (
        "(cd /src && unset OLDPWD GONE && A='1 2' exec -a true /usr/bin/true -v)  # 10\n"
    )


def test_execveat_runs_the_real_target(tmp_path):
    by_exe = command_for([b"t"], START, tmp_path, filename=b"", dirfd=3, exe=TRUE.decode())
    fds = [{"fd": 3, "path": "/usr/bin"}]
    by_folder = command_for([b"t"], START, tmp_path, filename=b"true", dirfd=3, fds=fds)
    assert [e["filename"] for e in paste(tmp_path, by_exe + by_folder)] == [TRUE.decode()] * 2


@pytest.mark.parametrize(
    "fields",
    [
        {"argv": ["rm", {"$partial": "/tmp", "reason": "cut"}]},
        {"argv": {"$partial": ["rm"], "reason": "cut"}},
        {"argv": ["rm", {"$redacted": "TOKEN="}]},
        {"argv": {"$error": "EFAULT"}},
        {"filename": {"$partial": "/bin/r", "reason": "cut"}},
        {"cwd": {"$error": "EACCES"}},
    ],
)
def test_a_command_that_is_not_known_in_full_is_a_comment(fields):
    records = [exec_event(1, **{"argv": ["rm"], "cwd": "/", "env": []} | fields)]
    assert replay("log", records, "--show-cmdline").startswith("# the ")


def test_what_is_left_out_is_named():
    fds = [{"fd": 1, "path": "pipe:[5]", "flags": 1}]
    made = exec_event(1, argv=["/bin/x"], cwd="/", env=[{"$redacted": "TOKEN="}], fds=fds)
    assert replay("log", [source(env=[], fds=[]), made], "--show-redirections") == (
        "env -C / TOKEN=\"$TOKEN\" /bin/x # without fd 1 'pipe:[5]'"
        " # needs the <redacted> value of $TOKEN  # 10\n"
    )


@pytest.mark.parametrize(
    "redirections",
    ["<in >out", ">>out 2>&1", "2>&1 >out", "3<>in 12>out <&-", "3>&1 1>&2 2>&3 3>&-", "5<&0 <in"],
)
def test_redirections(tmp_path, redirections):
    def table(script):
        with open(tmp_path / "stdout", "w") as out, open(tmp_path / "stderr", "w") as err:
            records = record(
                tmp_path, "--", "bash", "-c", script, stdout=out, stderr=err, cwd=tmp_path
            )
        return [(fd["fd"], fd["path"], fd["flags"]) for fd in events(records, "exec")[-1]["fds"]]

    (tmp_path / "in").touch()
    original = table(f"true=1 /usr/bin/true {redirections}")
    log = tracewire(
        "log", "--show-redirections", "-i", tmp_path / "recording.jsonl"
    ).stdout.decode()
    assert table(log.splitlines()[1]) == original
