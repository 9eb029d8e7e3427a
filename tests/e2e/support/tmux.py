"""Drives a program in a tmux server of its own, and reads the screen."""

import re
import shlex
import subprocess
from pathlib import Path

from harness import ENV, wait_until

CONFIG = """
set -g status off
set -g default-terminal tmux-256color
set -g default-shell /bin/sh
set -s set-clipboard on
set -s escape-time 0
set -g prefix None
"""


class Tmux:
    """One window. The shell in it notes the pid, the exit status and the terminal's modes."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.socket = self.folder / "tmux.socket"

    def run(self, *args, check=True):
        command = ["tmux", "-u", "-S", self.socket, "-f", self.folder / "tmux.conf", *args]
        done = subprocess.run(command, env=ENV, cwd=self.folder, capture_output=True, check=check)
        return done.stdout.decode()

    def start(self, argv, width=120, height=40, env=None):
        variables = [f"{name}={value}" for name, value in (ENV | (env or {})).items()]
        words = shlex.join(str(word) for word in [*variables, *argv])
        (self.folder / "tmux.conf").write_text(CONFIG)
        (self.folder / "session.sh").write_text(
            "stty -g >modes.before\n"
            f"sh -c 'echo $$ >pid; exec \"$@\"' - env -i TERM=$TERM {words}\n"
            "status=$?\n"
            "stty -g >modes.after\n"
            'echo "finished with $status"\n'
            "read line\n"
        )
        self.run("new-session", "-d", "-x", str(width), "-y", str(height), "sh session.sh")

    def stop(self):
        self.run("kill-server", check=False)

    @property
    def pid(self):
        return int((self.folder / "pid").read_text())

    def screen(self, colors=False):
        return self.run("capture-pane", "-p", *(["-e"] if colors else []))

    def ask(self, variable):
        return self.run("display-message", "-p", f"#{{{variable}}}").strip()

    def wait_for(self, pattern):
        """The match, once the regex is found on the screen."""
        return wait_until(
            lambda: re.search(pattern, self.screen(), re.MULTILINE),
            lambda: f"{pattern!r} is not in\n{self.screen()}",
        )

    def wait_for_no(self, pattern):
        wait_until(
            lambda: not re.search(pattern, self.screen(), re.MULTILINE),
            lambda: f"{pattern!r} is still in\n{self.screen()}",
        )

    def press(self, *keys):
        self.run("send-keys", *keys)

    def type(self, text):
        self.run("send-keys", "-H", *(f"{byte:x}" for byte in text.encode()))

    def mouse(self, button, x, y):
        """Button 0 is the left one, and 64 and 65 are the wheel. The top left cell is 0, 0."""
        report = f"\033[<{button};{x + 1};{y + 1}"
        self.type(f"{report}M" if button >= 64 else f"{report}M{report}m")

    def resize(self, width, height):
        self.run("resize-window", "-x", str(width), "-y", str(height))

    def take_clipboard(self):
        text = wait_until(lambda: self.run("show-buffer", check=False), self.screen)
        self.run("delete-buffer")
        return text

    def wait_for_exit(self):
        """The exit status, after checking that the terminal is as it was."""
        status = int(self.wait_for(r"finished with (\d+)")[1])
        before, after = (self.folder / f"modes.{when}" for when in ("before", "after"))
        assert before.read_text() == after.read_text()
        modes = [self.ask(name) for name in ("alternate_on", "mouse_any_flag", "cursor_flag")]
        assert modes == ["0", "0", "1"]
        return status
