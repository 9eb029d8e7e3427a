"""sbom on real builds, held against the linker's map and dpkg-query."""

import hashlib
import json
import re
import subprocess

import pytest
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
from harness import ENV, needs_tool, tracewire
from packageurl import PackageURL
from reports import live, write

PROJECT = {
    "Makefile": """all: app static other
app: app.o; cc -o $@ $^ -lz -Wl,-Map=app.map
static: app.o; cc -o $@ $^ -l:libz.a
app.o: made.h
made.h: gen; ./gen | cat - piped.in | sed s/x/y/ > $@
other: other.c
""",
    "app.c": '#include <zlib.h>\n#include "made.h"\nint main(void) { return !zlibVersion(); }\n',
    "gen.c": "int main(void) {}\n",
    "other.c": "int main(void) {}\n",
    "piped.in": "",
}

pytestmark = needs_tool("dpkg-query")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    write(folder, PROJECT)
    tracewire("json", "-o", "build.jsonl", "--hashes", "--", "make", cwd=folder)
    return folder


def sbom(folder, *args, recording="build.jsonl", **options):
    return tracewire("sbom", "-i", recording, *args, cwd=folder, **options).stdout


def answer(folder, *args, **options):
    return json.loads(sbom(folder, "--format", "json", *args, **options))


def roles(found):
    sources = (file for file in found["files"] if file["origin"] != "package")
    return {package["name"]: package["role"] for package in found["packages"]} | {
        file["path"].rpartition("/")[2]: file["role"] for file in sources
    }


def test_what_went_in_what_is_loaded_and_what_only_ran(built):
    found = answer(built, "--for", "app")
    wanted = {"app.c": "input", "piped.in": "input", "zlib1g-dev": "input", "gen.c": "tool"}
    wanted |= {"zlib1g": "runtime", "libc6": "runtime", "make": "tool", "gcc": "tool"}
    assert wanted.items() <= roles(found).items() and "other.c" not in roles(found)
    assert found["caveats"] == []
    assert roles(answer(built, "--for", built / "static"))["zlib1g"] == "tool"  # ld's own
    assert roles(answer(built))["other.c"] == "input"


def test_the_linkers_map_and_dpkg_agree(built):
    found = answer(built, "--for", "app")
    files = {file["path"]: file for file in found["files"]}
    loaded = re.findall(r"(?m)^LOAD (/.*)", (built / "app.map").read_text())
    assert loaded and {str((built / path).resolve()) for path in loaded} <= set(files)
    for package in found["packages"]:
        purl = PackageURL.from_string(package["purl"])
        name = f"{purl.name}:{purl.qualifiers['arch']}"
        listed = subprocess.check_output(["dpkg-query", "-L", name], env=ENV, text=True)
        version = subprocess.check_output(["dpkg-query", "-Wf${Version}", name], env=ENV, text=True)
        assert (purl.version, purl.to_string()) == (version, package["purl"])
        for path, file in files.items():
            assert file.get("purl") != package["purl"] or path.removeprefix("/usr") in listed


def test_the_document_is_valid_and_always_the_same(built):
    text = sbom(built, "--for", "app")
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(text.decode()) is None
    assert text == sbom("/", "--for", "app", recording=built / "build.jsonl")
    document = json.loads(text)
    components = {component["name"]: component for component in document["components"]}
    assert (components["zlib1g-dev"]["scope"], components["make"]["scope"]) == (
        "required",
        "excluded",
    )
    [digest] = components[f"{built}/app.c"]["hashes"]
    assert digest["content"] == hashlib.sha256(PROJECT["app.c"].encode()).hexdigest()
    assert document["compositions"][0]["aggregate"] == "complete"


def test_the_text_leads_with_the_packages(built):
    lines = sbom(built, "--format", "text").decode().splitlines()
    assert (lines[0], lines[2].split()[0]) == ("Packages that went in", "libc6-dev")


def test_a_recording_from_a_machine_with_other_packages(built):
    text = (built / "build.jsonl").read_text()
    for name in "zlib.h", "zconf.h":
        with open(f"/usr/include/{name}", "rb") as header:
            text = text.replace(hashlib.file_digest(header, "sha256").hexdigest(), "0" * 64)
    (built / "other.jsonl").write_text(text)
    found = answer(built, "--for", "app.o", recording="other.jsonl")
    assert "zlib1g-dev" not in roles(found) and "other packages" in found["caveats"][0]
    assert b'"aggregate":"incomplete"' in sbom(built, recording="other.jsonl")


def test_a_file_that_the_run_did_not_make(built):
    done = tracewire("sbom", "-i", "build.jsonl", "--for", "app.c", cwd=built, status=125)
    assert b"did not make the file app.c" in done.stderr and not done.stdout


def test_an_earlier_build_hides_the_sources(tmp_path):
    write(tmp_path, {"a.c": "int main(void) {}"})
    subprocess.run(["cc", "-c", "a.c"], cwd=tmp_path, env=ENV, check=True)
    assert "earlier build" in live(tmp_path, "sbom", "--", "cc", "a.o")["caveats"][0]


@needs_tool("ccache")
def test_a_warm_cache_hides_the_sources(tmp_path):
    write(tmp_path, {"a.c": "int main(void) {}"})
    args = "--for", "a.o", "--", "ccache", "cc", "-c", "a.c"
    cold, warm = (live(tmp_path, "sbom", *args, env={"CCACHE_DIR": tmp_path / "c"}) for _ in "12")
    assert (roles(cold)["a.c"], cold["caveats"]) == ("input", [])
    assert "cache" in warm["caveats"][0]


def test_a_copy_is_made_from_its_original_alone(tmp_path):
    write(tmp_path, {"a": "a", "b": "b", "out/.keep": ""})
    found = roles(live(tmp_path, "sbom", "--for", "out/a", "--", "cp", "a", "b", "out"))
    assert (found["a"], found["b"]) == ("input", "tool")


def test_a_name_that_is_not_text(tmp_path):
    (tmp_path / "\udcff\n").write_text("x")
    tracewire("sbom", "-o", "bom", "--", "sh", "-c", "cat ?? > out", cwd=tmp_path)
    text = (tmp_path / "bom").read_text()
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(text) is None and "xff" in text
