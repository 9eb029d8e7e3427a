"""Pipeline files for more than one run: variables, other inputs, the schema and the examples."""

import json
import re
import shutil

import jsonschema
import pytest
import yaml
from harness import CORPORA, ROOT, events, parse_records, tracewire
from recordings import END, HEADER, as_lines, exec_event

EXAMPLES = ROOT / "examples" / "pipelines"
SINKS = {"sinks": [{"sink": "log"}]}


def printed_command(word, expand=True, status=0):
    pipeline = {"expand": expand, "sources": [{"backend": "ptrace", "command": [word]}], **SINKS}
    env = {"A": "x: [${B}", "EMPTY": ""}
    text = json.dumps(pipeline).encode()
    done = tracewire("run", "-", "--print-pipeline", input=text, env=env, status=status)
    return done.stderr.decode() if status else yaml.safe_load(done.stdout)["sources"][0]["command"]


@pytest.mark.parametrize(
    ("word", "value"),
    [
        ("<${A}>", "<x: [${B}>"),
        ("${UNSET:-a b}${EMPTY:-c}${EMPTY}${UNSET:-}", "a bc"),
        ("${UNSET:-${A:-${UNSET}}}", "x: [${B}"),
        ("$A $$ $${A} }", "$A $$ ${A} }"),
    ],
)
def test_variables_are_expanded_only_on_request(word, value):
    assert printed_command(word) == [value]
    assert printed_command(word, expand=False) == [word]


@pytest.mark.parametrize(
    ("word", "why"),
    [
        ("${UNSET}", "UNSET is not set"),
        ("${A", "neither ${NAME} nor"),
        ("${A:?x}", "neither ${NAME} nor"),
        ("${U:-" * 9, "more than 8 deep"),
    ],
)
def test_a_variable_that_cannot_be_expanded_is_refused(word, why):
    assert re.match(r"tracewire: -:1:\d+: .*" + re.escape(why), printed_command(word, status=125))


def test_inputs_take_the_place_of_the_sources(tmp_path):
    sources = [{"backend": "ptrace", "command": ["touch", "ran"]}, {"input": "${UNSET}/gone"}]
    pipeline = {"expand": True, "cwd": ".", "sources": sources, "sinks": [{"sink": "json"}]}
    (tmp_path / "p.json").write_text(json.dumps(pipeline))
    (tmp_path / "r").write_bytes(as_lines([HEADER, exec_event(1), END]))
    done = tracewire("run", "p.json", "-i", "r", "-i", "r", cwd=tmp_path)
    assert len(events(parse_records(done.stdout), "exec")) == 2
    assert not (tmp_path / "ran").exists()


@pytest.fixture(scope="module")
def schema():
    made = json.loads(tracewire("plugins", "--schema").stdout)
    jsonschema.Draft7Validator.check_schema(made)
    return jsonschema.Draft7Validator(made)


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.yaml")), ids=lambda path: path.name)
def test_the_schema_accepts_the_examples(schema, path):
    schema.validate(yaml.safe_load(path.read_text()))


@pytest.mark.parametrize(
    ("sink", "is_valid"),
    [
        ({"sink": "log", "options": {"no-show-exits": "yes", "env": "none"}}, True),
        ({"sink": "why", "options": {"top": 3}, "filter": {"where": ["pid"]}}, True),
        ({"sink": "lgo"}, False),
        ({"sink": "log", "options": {"top": 3}}, False),
        ({"sink": "log", "options": {"env": "some"}}, False),
        ({"sink": "why", "options": {"top": "many"}}, False),
        ({"sink": "why", "filter": {"wher": "pid"}}, False),
    ],
)
def test_the_schema_agrees_with_check(schema, sink, is_valid):
    source = {"backend": "ptrace", "command": ["true"], "options": {"seccomp": False}}
    pipeline = {"sources": [source], "sinks": [sink]}
    assert schema.is_valid(pipeline) == is_valid
    tracewire("check", "-", input=json.dumps(pipeline).encode(), status=0 if is_valid else 125)


@pytest.mark.parametrize(
    ("definition", "pipeline"),
    [
        (None, "{?????: 1}"),
        ("filter", "{filter: {?????: 1}}"),
        ("source", "{sources: [{?????: 1}]}"),
        ("sink", "{sources: [{backend: ptrace}], sinks: [{?????: 1}]}"),
    ],
)
def test_the_schema_has_every_key_that_the_loader_takes(schema, definition, pipeline):
    text = pipeline.replace("?????", "'?????'").encode()
    keys = tracewire("check", "-", input=text, status=125).stderr.decode().split("one of: ")[1]
    described = schema.schema["definitions"][definition] if definition else schema.schema
    assert sorted(keys.strip().split(", ")) == sorted(described["properties"])


def test_the_ci_example(tmp_path):
    shutil.copy("/bin/true", tmp_path / "curl")
    command = ["--", "sh", "-c", "./curl API_TOKEN=swordfish-42; /bin/false"]
    env = {"CI_JOB_ID": "7"}
    done = tracewire("run", EXAMPLES / "ci.yaml", *command, cwd=tmp_path, env=env, status=1)
    assert b"false" in done.stderr
    (line,) = (tmp_path / "downloads.txt").read_text().splitlines()
    assert "./curl" in line and "swordfish" not in line
    assert b"./curl" in tracewire("log", "-i", tmp_path / "job-7.jsonl.zst").stdout


def test_the_audit_example(tmp_path):
    records = [
        exec_event(1, filename="/bin/ls", cred={"uid": 0, "euid": 0}),
        exec_event(2, filename="/bin/sudo", cred={"uid": 7, "euid": 0}),
        exec_event(3, filename="/bin/id", spawn=2, cred={"uid": 0, "euid": 0}),
    ]
    data = as_lines([HEADER, *records, END])
    tracewire("run", EXAMPLES / "audit.yaml", "-i", "-", input=data, cwd=tmp_path)
    assert re.findall(r"/bin/(\w+)", (tmp_path / "privileged.00000001.log").read_text()) == [
        "sudo",
        "id",
    ]


def test_the_kernel_example(tmp_path):
    switch = "sched_switch: prev_comm=a prev_pid=7 prev_prio=120 prev_state={} ==> next_comm=b"
    lines = [
        f" a-7 [000] d..2. {time}: {switch.format(state)} next_pid=8 next_prio=120\n"
        for time, state in [("5.000000", "D"), ("6.000000", "D"), ("6.500000", "S")]
    ]
    lines.append(" a-7 [000] ..... 7.000000: sys_exit: NR 2 = -2\n")
    (tmp_path / "trace").write_text("".join(lines))
    (tmp_path / "events").symlink_to(CORPORA / "x64-6.1-dat7" / "events")
    tracewire("run", EXAMPLES / "investigate.yaml", "-i", "trace", cwd=tmp_path, env={"FROM": "1s"})
    for name, time in ("blocked.txt", " 6.000000"), ("failed-calls.txt", " 7.000000"):
        assert [
            time in line for line in (tmp_path / name).read_text().splitlines() if "[000]" in line
        ] == [True]
