"""Where plugins are looked for, and what a bad one gets."""

import shutil

import pytest
from harness import BUILD, TEST_PLUGINS, needs_root, tracewire
from probing import WITH_TEST_PLUGINS, only_line

BROKEN = ["broken", *WITH_TEST_PLUGINS, "--backend", "flood"]


@pytest.mark.parametrize(
    ("flaw", "says"),
    [
        ("abi", "is built for plugin ABI 2; this tracewire has 1"),
        ("short", "has a descriptor that is too short"),
        ("short-option", "its option table is missing or has the wrong size"),
        ("empty", "it describes no sink called 'broken'"),
        ("endless", "it describes no sink called 'broken'"),
        ("name", "it describes no sink called 'broken'"),
        ("role", "it describes no sink called 'broken'"),
        ("no-write", "it has no write callback"),
        ("filter", "unknown event kind 'nonsense'"),
        ("default", "'first' takes a whole number, not 'one'"),
        ("type", "option 'second' has no valid type"),
        ("twice", "two options called 'first'"),
    ],
)
def test_a_broken_plugin_is_named(flaw, says):
    line = only_line(tracewire(*BROKEN, env={"FLAW": flaw}, status=125))
    assert "sink-broken.so" in line and says in line
    assert b"sink-broken.so" in tracewire("plugins", *WITH_TEST_PLUGINS, env={"FLAW": flaw}).stdout


def test_a_plugin_with_a_later_releases_longer_structs_works():
    assert tracewire(*BROKEN).stdout == b"two\n"
    assert tracewire(*BROKEN, "--second", "2nd").stdout == b"2nd\n"


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (lambda: b"#!/bin/sh\n" * 20, "it is not a shared object"),
        (lambda: (TEST_PLUGINS / "sink-probe.so").read_bytes()[:5000], "it is cut short"),
        (lambda: (BUILD / "core" / "libtracewire.so").read_bytes(), "it has no tw_plugin_entry"),
    ],
)
def test_a_file_that_is_no_plugin(tmp_path, content, says):
    (tmp_path / "sink-junk.so").write_bytes(content())
    env = {"ASAN_OPTIONS": "detect_odr_violation=0"}
    done = tracewire("junk", "--plugin-dir", tmp_path, "--", "true", env=env, status=125)
    assert only_line(done) == f"{tmp_path}/sink-junk.so is not a plugin: {says}"


def test_the_order_of_folders(tmp_path):
    (tmp_path / "sink-probe.so").write_text("junk")
    (tmp_path / "sink-log.so").write_text("junk")
    env = {"TRACEWIRE_PLUGIN_PATH": f"/proc/absent:{tmp_path}"}
    tracewire("plugins", "probe", *WITH_TEST_PLUGINS, env=env)
    assert "not a plugin" in only_line(tracewire("plugins", "log", env=env, status=125))


def test_never_the_current_or_home_directory():
    env = {"TRACEWIRE_PLUGIN_PATH": ":", "HOME": str(TEST_PLUGINS)}
    assert "unknown" in only_line(tracewire("probe", cwd=TEST_PLUGINS, env=env, status=125))


@needs_root
@pytest.mark.parametrize(
    ("part", "mode", "loads"),
    [
        ("a/b/sink-probe.so", 0o757, False),
        ("a/b", 0o777, False),
        ("a/b", 0o1777, False),
        ("a", 0o777, False),
        ("a", 0o1777, True),
    ],
)
def test_root_loads_nothing_that_others_could_replace(tmp_path, part, mode, loads):
    (tmp_path / "a/b").mkdir(parents=True)
    shutil.copy(TEST_PLUGINS / "sink-probe.so", tmp_path / "a/b")
    (tmp_path / part).chmod(mode)
    done = tracewire(
        "plugins", "probe", "--plugin-dir", tmp_path / "a/b", status=0 if loads else 125
    )
    assert loads or f"{tmp_path / part} is world-writable" in only_line(done)
