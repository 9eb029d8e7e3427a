"""--redact hides a value from every sink, wherever it turns up."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from harness import events, of_type, parse_records, record, tracewire
from probing import run_pipeline
from recordings import event, exec_event, replay, source

SECRET = "correct-horse-battery"


@pytest.mark.parametrize(
    ("argument", "shown"),
    [
        ("MY_KEY=x", "MY_KEY="),
        ("MY_KEY=", "MY_KEY="),
        ("-DMY_KEY=x", "-DMY_KEY="),
        ("--env=MY_KEY=x", "--env=MY_KEY="),
        ("cd x && MY_KEY=x make", "cd x && MY_KEY="),
        ("--Api-Token=x", "--Api-Token="),
        (f"Authorization: {SECRET}.", "Authorization: "),
        ("MY_KEYS=x", None),
        ("NOT_MY_KEY=x", None),
        ("A=MY_KEY", None),
    ],
)
def test_arguments(tmp_path, argument, shown):
    flags = ["--redact", "MY_KEY", "--redact-secrets"]
    records = record(tmp_path, *flags, "--", "true", argument, env={"MY_KEY": SECRET})
    expected = ["true", argument if shown is None else {"$redacted": shown}]
    assert events(records, "exec")[0]["argv"] == expected
    assert events(records, "tracee-spawn")[0]["argv"] == expected
    assert {"$redacted": "MY_KEY="} in of_type(records, "source")[0]["env"]


def test_make_passes_a_variable_on_in_makeflags_too(tmp_path):
    (tmp_path / "Makefile").write_text("all:\n\t@true $(DB_PASSWORD)\n")
    sinks = [{"sink": name, "output": name} for name in ("json", "perfetto")]
    sinks += [{"sink": "log", "output": "log", "options": {"show-cmdline": True}}]
    pipeline = {"redact": "*PASSWORD*", "sources": [{"backend": "ptrace"}], "sinks": sinks}
    run_pipeline(tmp_path, pipeline, "--", "make", f"DB_PASSWORD={SECRET}")
    for sink in sinks:
        assert SECRET.encode() not in (tmp_path / sink["output"]).read_bytes()
    child = events(parse_records((tmp_path / "json").read_bytes()), "exec")[-1]
    assert {"$redacted": "MAKEFLAGS= -- DB_PASSWORD="} in child["env"]


def test_a_replay_changes_in_nothing_else(tmp_path):
    live = record(tmp_path, "--", "sh", "-c", "/bin/true; :", env={"GH_TOKEN": SECRET})
    done = tracewire("json", "--redact-secrets", "-i", tmp_path / "recording.jsonl")
    for each in live:
        if "env" in each:
            each["env"][each["env"].index(f"GH_TOKEN={SECRET}")] = {"$redacted": "GH_TOKEN="}
    assert parse_records(done.stdout) == live


def redacted(*records):
    """The events of a made-up recording, after --redact-secrets."""
    return of_type(parse_records(replay("json", [source(), *records], "--redact-secrets")), "event")


# Words are separated by "|", and "<" marks where the hiding must start.
HIDDEN = r"""
-DAPI_TOKEN:STRING=<x
API_TOKEN:=<x
API_TOKEN?=<x
API_TOKEN += <x
apiToken=<x
npm_config__auth=<x
--//example.org/:_authToken=<x
DB_PASS=<x
FILE_PASSWORD=<x
--with-token|<made-up-77
MYSQL_PWD=<x
GITHUB_PAT=<x
DB_PASSWORD=<1234
-DPIN_SECRET=<123456
MAX_TOKEN_LEN=<swordfish
STRIPE_KEY=<abcdefgh12345678
-Dsonar.token=<x
-PmavenPassword=<x
Server=db;Uid=me;Pwd=<x;
--token|<x
--token|<-x1y2z3w4
--client-secret|<x
--secret-string|<x
-storepass|<x
-password|<x
npm|config|set|//example.org/:_authToken|<x
aws|configure|set|aws_secret_access_key|<x
-H|PRIVATE-TOKEN: <x
-H|Authorization: <Bearer x
-H|X-Api-Key:<x
-HCookie: <a=b
--header=authorization: <Basic eDp5
-c|http.extraHeader=Authorization: <Basic eDp5
--config|registry.token = <"x"
{"password":<"x"}
{"user": "me", "password" : <"x"}
{\"password\":<\"x\"}
{'api_key': <'x'}
PIP_INDEX_URL=https://u:<x@example.org/simple
postgres://u:<p@ss/word@db:5432/x
https://me@example.org:<x@example.org/
redis://:<x@db
https://<0123456789abcdef0123456789@example.org/a.git
https://<abc123def456:@example.org
https://example.org/?a=1&access_token=<x&b=2
https://example.org/?sv=1&sig=<abcdefghijkl%3D
curl|-u|me:<x
curl|-sSu|me:<x
curl|--user=me:<x
curl|-ume:<x
curl|-x|me:<x@proxy:3128
mysql|-p<x
sshpass|-p|<x|ssh|-p|22
docker|login|-p|<x
cargo|login|--registry|mine|<x
sh|-c|cd a && deploy --token <x --fast
sh|-c|deploy --token '<x y'
sh|-c|curl -u me:<x example.org
sh|-c|curl -H "Authorization: <Bearer x" example.org
sh|-c|echo machine example.org login me password <x
echo|<ghp_0123456789abcdefghijABCDEFGHIJ012345
echo|Bearer <abc123def456
""".strip().splitlines()

INTACT = r"""
cc|-DMAX_TOKEN_LEN=64|-DTOKEN_SIZE=(1<<16)|-DTOKEN_MAX=0x40|-DTOKEN_EOF=256|-DNUM_TOKENS=4096U
cc|-DHAVE_PASSWD=1|-DUSE_TOKEN|a.c|-DWITH_AUTH:BOOL=ON|-DTOKEN_TYPE=uint32_t|-DTOKEN_MAX=PATH_MAX
cc|-D_PATH_PASSWD="/etc/passwd"|-DPASSWORD_FILE=/run/pw|-DTOKEN_H="token.h"|-DTOKENIZER=icu
cc|-Isecret|a.c|-lpasswd|b.o|-fno-token|c.o|-o|token|token.c|-Rpass=inline|-MT|token.o
collect2|-plugin-opt=-pass-through=-lgcc|-pass-exit-codes|a.o|-u|main
rustc|--crate-name|match_token|src/lib.rs|--extern|tokenizers=/x/lib.rlib
env|CARGO_PKG_AUTHORS=me|PWD=/src|OLDPWD=/|SSH_AUTH_SOCK=/tmp/ssh-a1/agent.1|GIT_ASKPASS=/bin/true
env|PATH=/opt/secret:/bin|TOKENIZERS_PARALLELISM=false|AUTH_TYPE=basic|XAUTHORITY=/run/x
docker|run|-u|1000:1000|--user|root:root|-p|80:80|--password-stdin|image:1@sha256:0a1b
psql|--no-password|db|--password-file|/run/pw|--token-ttl|30s|--key|client.pem
git|-c|credential.helper=store|clone|ssh://git@example.org:22/a@b|http://[::1]:80/@a
npm|i|https://example.org:8443/@scope/name|https://example.org/@scope/name
echo|token.c:12:3: error: expected ';' before '}' token|Token::new
""".strip().splitlines()


def test_secrets_are_hidden_from_their_first_byte():
    rows = [row.split("|") for row in HIDDEN]
    execs = [exec_event(i + 1, argv=[w.replace("<", "") for w in r]) for i, r in enumerate(rows)]
    for row, got in zip(rows, redacted(*execs), strict=True):
        assert got["argv"] == [{"$redacted": w.split("<")[0]} if "<" in w else w for w in row]


def test_what_only_speaks_of_a_secret_stays_intact():
    rows = [row.split("|") for row in INTACT]
    execs = [exec_event(i + 1, argv=row, env=row) for i, row in enumerate(rows)]
    for row, got in zip(rows, redacted(*execs), strict=True):
        assert got["argv"] == got["env"] == row


@pytest.mark.parametrize(
    "naming",
    [
        ["API_TOKEN=swordfish-42"],
        ["--token", "swordfish-42"],
        ["Authorization: Bearer swordfish-42"],
        ['{"password": "swordfish-42", "a": 1}'],
        ["https://me:swordfish%2D42@example.org"],
        ["A=1 API_TOKEN='swordfish-42' B_TOKEN=other make"],
        ["A_TOKEN=other; B_TOKEN=swordfish-42; make"],
        ["<a><password>swordfish-42</password></a>"],
    ],
)
def test_copies_are_hidden_in_the_same_message_and_in_later_ones(naming):
    files = [{"path": "args", "content": "-O2\nswordfish-42\n"}]
    got = redacted(
        exec_event(1, argv=["a-swordfish-42", *naming], cwd="/swordfish-42", response_files=files),
        event(2, "stderr", by=1, text="refused swordfish-42\n"),
        event(3, "file", by=1, op="read", path="/tmp/swordfish-42.lock"),
        event(4, "warning", message="cannot read swordfish-42"),
        exec_event(5, argv=[{"$partial": "cut at swordfi"}]),
    )
    assert len(got) == 5 and "swordfi" not in str(got)
    assert got[0]["argv"][0] == {"$redacted": "a-"}


def test_a_compilers_message_about_a_token_stays_whole():
    text = "token.c:12:9: error: unknown name\n   12 |     token = next();\n"
    text += "make: *** [token.o] Error 1\n"
    assert redacted(exec_event(1), event(2, "stderr", by=1, text=text))[1]["text"] == text


def test_a_long_token_is_found_and_hostile_text_takes_linear_time():
    long = "aB3" * 2000
    argv = [f"https://aws:{long}@example.org", f"<token>x{long}</token>"]
    hostile = [piece * 50_000 for piece in ("a://b:", "token", " a=", "'-- ", "a:", "Ab1_")]
    (got,) = redacted(exec_event(1, argv=argv + hostile))
    assert got["argv"] == [{"$redacted": "https://aws:"}, {"$redacted": "<token>"}, *hostile]


def test_a_short_value_is_a_copy_only_as_a_word_of_its_own():
    argv = ["me:hunter2", "shunter2", "root", "/root/a"]
    (got,) = redacted(exec_event(1, argv=argv, env=["A_TOKEN=hunter2", "DB_PASS=root"]))
    assert got["argv"] == [{"$redacted": "me:"}, "shunter2", {"$redacted": ""}, "/root/a"]


def test_the_first_and_the_latest_of_very_many_values_are_remembered():
    named = [f"A_TOKEN=value-{number:06}" for number in range(40000)]
    copies = ["value-000000", "value-032000", "value-039999"]
    got = redacted(exec_event(1, env=named), exec_event(2, argv=copies))
    assert got[1]["argv"] == [{"$redacted": ""}] * 3


class Refuser(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked += 1
        self.send_error(404)

    def log_message(self, *_):
        pass


@pytest.mark.slow
def test_real_tools_leave_no_credential_in_any_sink(tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Refuser)
    server.asked = 0
    threading.Thread(target=server.serve_forever, daemon=True).start()
    host = f"127.0.0.1:{server.server_port}"
    script = f"""
        curl -s -u me:made-up-1 -H 'PRIVATE-TOKEN: made-up-2' 'http://{host}/?api_key=made-up-3'
        git -c http.extraHeader='Authorization: Bearer made-up-4' clone http://me:made-up-5@{host}/a
        true"""
    sinks = [{"sink": name, "output": name} for name in ("json", "perfetto", "summary", "why")]
    sinks += [{"sink": "log", "output": "log", "options": {"show-cmdline": True}}]
    (tmp_path / "script").write_text(script)
    pipeline = {"redact": "@secrets", "sources": [{"backend": "ptrace"}], "sinks": sinks}
    run_pipeline(tmp_path, pipeline, "--", "sh", "script")
    server.shutdown()
    assert server.asked == 2
    assert b"git-remote-http" in (tmp_path / "json").read_bytes()
    for sink in sinks:
        assert b"made-up" not in (tmp_path / sink["output"]).read_bytes()
