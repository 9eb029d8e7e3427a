"""Building with plugins switched off, installing, the lists of packages, and the man pages."""

import json
import os
import re
import shutil
import subprocess

import pytest
from harness import BUILD, ENV, ROOT, needs_tool, tracewire

PACKAGES = dict(line.split() for line in (ROOT / "plugins/packages").read_text().splitlines())
FEATURES = sorted(folder.name for folder in (ROOT / "plugins").glob("*-*"))


def call(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def planned_plugins(build):
    targets = json.loads((build / "meson-info/intro-targets.json").read_text())
    return sorted(t["name"] for t in targets if t["type"] == "shared module" and t["installed"])


@pytest.mark.slow
@pytest.mark.parametrize("start", ["enabled", "disabled"])
def test_each_plugin_has_a_switch_of_its_own(tmp_path, start):
    """From all on, and from all off, one more switch is thrown at a time."""
    call("meson", "setup", tmp_path, ROOT, f"--auto-features={start}", "-Dtests=enabled")
    other = "disabled" if start == "enabled" else "enabled"
    for count, name in enumerate(FEATURES, 1):
        call("meson", "setup", "--reconfigure", tmp_path, ROOT, f"-D{name}={other}")
        expected = FEATURES[count:] if start == "enabled" else FEATURES[:count]
        assert planned_plugins(tmp_path) == expected


@pytest.mark.slow
@needs_tool("git")
def test_a_clone_installs_elsewhere_and_outlives_its_checkout(tmp_path):
    clone, prefix = tmp_path / "clone", tmp_path / "prefix"
    call("git", "-c", "safe.directory=*", "clone", "--depth=1", ROOT.as_uri(), clone)
    options = ["--auto-features=disabled", "-Dbackend-ptrace=enabled", "-Dsink-log=enabled"]
    call("meson", "setup", "build", "--prefix", prefix, "-Doptimization=0", *options, cwd=clone)
    call("meson", "install", "-C", "build", cwd=clone)
    shutil.rmtree(clone)
    moved = prefix.rename(tmp_path / "moved")

    here = {"program": moved / "bin/tracewire", "cwd": "/"}
    assert b"/bin/echo" in tracewire("--", "sh", "-c", "/bin/echo hi; true", **here).stderr
    assert {p.name for p in moved.glob("**/tracewire/*.so")} == {"backend-ptrace.so", "sink-log.so"}
    for words, package in [
        (["tui", "--", "true"], b"tracewire-tui"),
        (["perfetto", "-o", os.devnull, "--", "true"], b"tracewire-perfetto"),
        (["log", "--backend", "ebpf", "--", "true"], b"tracewire-ebpf"),
        (["log", "--parser", "ftrace", "-i", os.devnull], b"tracewire-ftrace"),
    ]:
        assert b"package " + package in tracewire(*words, status=125, **here).stderr


def test_the_list_of_plugins_has_each_folder_switch_and_package():
    switches = re.findall(r"option\('(\w+-\w+)'", (ROOT / "meson_options.txt").read_text())
    packages = re.findall(r"(?m)^Package: (tracewire.*)", (ROOT / "debian/control").read_text())
    assert sorted(switches) == FEATURES == sorted(PACKAGES.keys() - {"backend-ftrace"})
    assert {p.stem for p in (BUILD / "plugins").glob("*.so")} <= PACKAGES.keys()
    assert set(packages) == set(PACKAGES.values())


def test_debian_builds_with_what_the_scripts_install():
    wanted = set(re.findall(r"(?m)^[a-z]\S+", (ROOT / "scripts/packages-build.txt").read_text()))
    control = (ROOT / "debian/control").read_text()
    declared = set(re.findall(r"(?m)^ ([a-z][^ ,]+)", control.split("\n\n")[0]))
    implied = {"gcc", "g++", "libc6-dev", "ninja-build"}
    assert wanted - implied <= declared


@pytest.mark.slow
@needs_tool("readelf")
def test_the_basic_package_needs_neither_libbpf_nor_ncurses():
    basic = [BUILD / f"plugins/{name}.so" for name in FEATURES if PACKAGES[name] == "tracewire"]
    files = [BUILD / "cli/tracewire", BUILD / "core/libtracewire.so", *basic]
    needed = " ".join(re.findall(r"Shared library: \[(.*)\]", call("readelf", "-d", *files)))

    assert "libyaml" in needed
    assert not re.search("bpf|curses|tinfo|vterm", needed)


def page_text(prefix, name):
    (page,) = prefix.glob(f"share/man/man?/{name}")
    call("mandoc", "-T", "lint", "-W", "error", page)
    return re.sub(".\b", "", call("mandoc", "-T", "ascii", page, env=ENV))


def flags_in(text):
    return set(re.findall(r"--[a-z\[][-a-z\]]+", text))


@needs_tool("mandoc")
def test_the_man_page_has_every_flag(installed):
    flags = flags_in(tracewire("--help").stdout.decode())
    assert flags_in(page_text(installed, "tracewire.1")) == flags
    assert "sources, sinks" in page_text(installed, "tracewire-pipeline.5")


@pytest.mark.slow
@needs_tool("mandoc")
def test_the_plugins_page_says_all_that_their_tables_do(installed):
    page = "".join(page_text(installed, "tracewire-plugins.7").split())
    for plugin in (BUILD / "plugins").glob("*.so"):
        told = tracewire("plugins", plugin.stem).stdout.decode().replace(":", "", 1)
        assert "".join(told.split()) in page
