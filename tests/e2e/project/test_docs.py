"""The manual shows what its commands print, its links lead somewhere, and its pipelines work."""

import re
import shutil
import subprocess

import pytest
from console_blocks import agrees, examples
from harness import BUILD, CORPORA, ENV, ROOT, TRACEWIRE, needs_root, tracewire

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("corpora/*.md")])
PIPELINES = ROOT / "examples" / "pipelines"


@pytest.fixture
def project(tmp_path):
    built = shutil.ignore_patterns("hello", "*.o", "*.a")
    folder = shutil.copytree(ROOT / "examples" / "project", tmp_path / "project", ignore=built)
    (folder / "corpora").symlink_to(CORPORA)
    return folder


@pytest.mark.parametrize(
    "page", [p for p in PAGES if examples(p.read_text())], ids=lambda p: p.name
)
def test_a_pages_commands_print_what_it_shows(project, page):
    env = ENV | {"PATH": f"{TRACEWIRE.parent}:{ENV['PATH']}"}
    for command, shown in examples(page.read_text()):
        done = subprocess.run(
            ["bash", "-c", f"exec 2>&1; {command}"],
            cwd=project,
            env=env,
            input=b"",
            stdout=subprocess.PIPE,
        )
        printed = done.stdout.decode().replace(str(project), "/tmp/hello")
        told = f"$ {command}\n{printed[:4000]}\nbut the page shows:\n{shown}"
        assert done.returncode == 0 and agrees(shown, printed), told
        # Behind a `…`, at the head of a pipe or before `||`, a mistake would go unseen.
        mistake = re.compile(r"tracewire: (unknown|unexpected|cannot read)")
        assert mistake.search(shown) or not mistake.search(printed), told


@pytest.mark.parametrize(
    ("shown", "printed", "verdict"),
    [
        ("#12 cc  375 ms /tmp/ccAQsxiq.s", "#7 cc 1.20 s /tmp/cc0bcdEF.s", True),
        ("a\n…\nd …", "a\nb\nc\nd e f", True),
        ("a\n…", "a", True),
        ("a", "a\nb", False),
        ("", "a", False),
        ("a …\nc", "a\nb\nc", False),
        ("cc exited with 1", "cc exited with 2", False),
        ("#12 cc", "#12 ld", False),
    ],
)
def test_what_may_differ_from_a_page(shown, printed, verdict):
    assert agrees(shown, printed) == verdict


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?ms)^```.*?^```|`[^`\n]*`", "x", page.read_text())
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [p for p in ROOT.glob("docs/**/*.md") if f"({p.relative_to(ROOT)})" not in readme] == []


def test_the_option_reference_is_current():
    env = ENV | {"TRACEWIRE_BUILD": str(BUILD)}
    made = subprocess.check_output([ROOT / "scripts" / "options-page"], env=env, text=True)
    assert made == (ROOT / "docs/reference/options.md").read_text()


def test_the_build_and_report_pipelines(project):
    assert (
        b"greet.c" in tracewire("run", PIPELINES / "build.yaml", "--", "make", cwd=project).stderr
    )
    assert b"cc1 greet.c" in (project / "build.pftrace").read_bytes()
    assert b"cc1" in tracewire("run", PIPELINES / "reports.yaml", cwd=project).stdout
    assert "greet.c" in (project / "compile_commands.json").read_text()
    assert (project / "leaks.txt").read_text()


@needs_root
def test_the_kernel_pipeline(project):
    tracewire("run", PIPELINES / "kernel.yaml", "--", "make", cwd=project)
    trace = (project / "kernel.pftrace").read_bytes()
    assert b"cc1 greet.c" in trace and b"sched_waking" in trace
