"""Fixtures, and the rule that CI skips no main path."""

import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness", "tmux", "tui_session")

from harness import BUILD  # noqa: E402
from tui_session import Tui  # noqa: E402


def pytest_configure():
    """Under nohup or a script's `&` these are ignored, and every command would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for number in signal.SIGHUP, signal.SIGQUIT, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU:
        signal.signal(number, signal.SIG_DFL)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if os.environ.get("CI") and report.skipped and not item.get_closest_marker("optional"):
        report.outcome = "failed"
        report.longrepr = f"a main path was skipped in CI: {report.longrepr}"
    return report


def folder_with_mode(mode):
    path = Path(tempfile.mkdtemp(prefix="tracewire-test-"))
    path.chmod(mode)
    return path


@pytest.fixture
def open_dir():
    """A scratch folder that an ordinary user can reach and write, unlike tmp_path."""
    path = folder_with_mode(0o1777)
    yield path
    shutil.rmtree(path)


@pytest.fixture(scope="session")
def installed():
    """The prefix of an installed copy, which any user can run. TRACEWIRE_INSTALLED names one."""
    if "TRACEWIRE_INSTALLED" in os.environ:
        yield Path(os.environ["TRACEWIRE_INSTALLED"])
        return
    stage = folder_with_mode(0o755)
    install = ["meson", "install", "-C", BUILD, "--quiet", "--no-rebuild", "--destdir", stage]
    subprocess.run(install, check=True, stdout=subprocess.DEVNULL, umask=0o022)
    yield next(stage.glob("**/bin/tracewire")).parents[1]
    shutil.rmtree(stage)


@pytest.fixture
def tui(open_dir):
    """`tracewire tui` in a tmux server of its own."""
    session = Tui(open_dir)
    yield session
    session.stop()
