"""The page, in a real browser."""

import shutil

import pytest
from harness import ENV, ROOT, needs_tool, tracewire
from playwright.sync_api import expect, sync_playwright
from reports import Run, write

pytestmark = needs_tool("chromium")

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def show(browser):
    """Opens a file. It must make no request and have no error."""
    trouble, pages = [], []

    def opened(path, **options):
        page = browser.new_page(**options)
        pages.append(page)
        page.on("pageerror", trouble.append)
        page.on("console", lambda message: trouble.append(message.text))
        page.on("request", lambda r: r.url == path.as_uri() or trouble.append(r.url))
        page.goto(path.as_uri())
        return page

    yield opened
    for page in pages:
        page.close()
    assert trouble == []


def page_of(run, folder):
    tracewire("html", "-i", run.save(folder / "r.jsonl"), "-o", folder / "page.html")
    return folder / "page.html"


def serial_build(jobs, ms):
    run = Run(collected=["file"])
    tool = run.start(None, "scons", at=0)
    for number in range(jobs):
        pid = run.start(tool, ["cc", "-c", f"unit{number}.c", f"-D{'X' * 300}{number}"], at=run.now)
        run.file(pid, "read", f"unit{number}.c")
        run.file(pid, "write", f"unit{number}.o")
        run.exit(pid, at=run.now + ms, cpu=ms, rss=2048)
    run.exit(tool, at=run.now)
    return run


def test_a_failed_build_leads_with_its_cause(show, tmp_path):
    project = shutil.copytree(ROOT / "examples/project", tmp_path / "project")
    write(
        tmp_path,
        {"home/.toolrc": "", "project/greet.c": '#include "../home/.toolrc"\nint x = oops;\n'},
    )
    env = ENV | {"HOME": str(tmp_path / "home"), "API_TOKEN": "made-up-1234567890"}
    command = ("make", "-sB", "CFLAGS=-DAPI_TOKEN=made-up-1234567890")
    tracewire("html", "-o", "page.html", "--", *command, cwd=project, env=env, status=2)
    assert "made-up-1234567890" not in (project / "page.html").read_text()
    page = show(project / "page.html")
    expect(page.locator("#status")).to_have_text("Failed")
    expect(page.locator("#outcome h2")).to_have_text(
        "The failure began when cc1 greet.c exited with 1"
    )
    expect(page.locator("#outcome > pre")).to_contain_text("oops")
    page.locator("#list").get_by_text("main.c").click()
    expect(page.locator("#details")).to_contain_text("greet.h")
    page.locator("#outcome button").click()
    expect(page.locator("#details")).to_contain_text("Error output")
    expect(page.locator("#outside details[open]")).to_contain_text(".toolrc")


def test_the_timeline_by_mouse_and_by_keyboard(show, tmp_path):
    page = show(page_of(serial_build(10, 1000), tmp_path))
    canvas, title = page.locator("#timeline"), page.locator("#details h3")
    width = canvas.bounding_box()["width"]
    canvas.click(position={"x": width * 0.35, "y": 30})
    expect(title).to_contain_text("unit3.c")
    page.keyboard.press("ArrowRight")
    expect(title).to_contain_text("unit4.c")
    page.keyboard.press("+")
    expect(canvas).to_have_attribute("data-span", "5000000")
    page.get_by_role("button", name="Fit").click()
    expect(canvas).to_have_attribute("data-span", "10000000")
    page.keyboard.type("/unit7.o\n")
    expect(page.locator("#list-title")).to_have_text("1 step found")
    expect(title).to_contain_text("unit7.c")
    expect(page.locator("#predictions tr").last).to_contain_text("101.00 s20.0 MiB")


def test_traced_text_stays_text(show, tmp_path):
    name = "<!--<script><img src=x onerror=alert(1)>\udcff\x1b"
    write(tmp_path, {name: "#!/bin/sh\necho 'error: </script><b>\\0' >&2; exit 3"})
    tracewire("html", "-o", "page.html", "--", f"./{name}", "</script>", cwd=tmp_path, status=3)
    page = show(tmp_path / "page.html")
    expect(page.locator("#outcome h2")).to_contain_text("<img src=x onerror=alert(1)>\\xff\\e")
    expect(page.locator("#outcome > pre")).to_contain_text("error: </script><b>")
    assert page.locator("img, b").count() == 0


def test_dark_and_narrow(show, tmp_path):
    page = show(
        page_of(serial_build(4, 1000), tmp_path),
        color_scheme="dark",
        viewport={"width": 340, "height": 700},
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(18, 21, 26)"


def test_what_the_trace_lacks_is_said(show, tmp_path):
    run = Run()
    run.start(None, "make")
    page = show(page_of(run, tmp_path))
    expect(page.locator("#status")).to_have_text("Outcome unknown")
    expect(page.locator("#outside")).to_contain_text("Files were not recorded")
    expect(show(page_of(Run(), tmp_path)).locator("#status")).to_have_text("Outcome unknown")


@pytest.mark.slow
def test_a_large_build_is_folded_and_says_so(show, tmp_path):
    path = page_of(serial_build(26_000, 1), tmp_path)
    assert path.stat().st_size < 5_000_000
    expect(show(path).locator("#folded")).to_contain_text("the 1,000 shortest steps")
