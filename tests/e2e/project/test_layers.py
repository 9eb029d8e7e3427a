"""The check of the layout, on small trees that each break one rule."""

import json
import subprocess

import pytest
from harness import ROOT

SOUND = {
    "core/layers": "low  The lower one\nhigh  The upper one\n",
    "core/low/a.c": "void a(void) {}",
    "core/high/b.h": "void b(void);",
    "core/high/b.c": "void a(void); void b(void) { a(); }",
    "plugins/sink-x/x.h": "",
}
BROKEN = {
    "core/low/c.c may not use core/high/b.c (b)": {
        "core/low/c.c": "void b(void); void c(void) { b(); }"
    },
    "core/low/c.h may not use core/high/b.h": {"core/low/c.h": '#include "high/b.h"'},
    "may not use core/high/b.h": {"plugins/sink-x/x.h": '#include "../../core/high/b.h"'},
    "may not use plugins/sink-x/x.h": {"plugins/sink-y/y.h": '#include "../sink-x/x.h"'},
    "core/other is not in core/layers": {"core/other/c.h": ""},
    "cli has 17 C files": {f"cli/{number}.c": "int x;" for number in range(17)},
    "a circle: ": {
        "cli/c.c": "void d(void); void c(void) { d(); }",
        "cli/d.c": "void c(void); void d(void) { c(); }",
    },
}


def check(root, files):
    commands = []
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
        if name.endswith(".c"):
            subprocess.check_call(["cc", "-c", name, "-o", f"{name}.o"], cwd=root)
            commands.append({"file": name, "output": f"{name}.o"})
    (root / "compile_commands.json").write_text(json.dumps(commands))
    command = [ROOT / "scripts/check-layers", root, "--root", root]
    done = subprocess.run(command, capture_output=True, text=True)
    return done.returncode, done.stderr.splitlines()


def test_a_sound_tree_passes(tmp_path):
    assert check(tmp_path, SOUND) == (0, [])


@pytest.mark.parametrize("message", BROKEN)
def test_a_broken_rule_is_named(tmp_path, message):
    status, (problem,) = check(tmp_path, SOUND | BROKEN[message])
    assert status == 1 and message in problem
