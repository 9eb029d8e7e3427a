"""Reports as Markdown, read back by a real parser."""

import pytest
from harness import tracewire
from markdown_it import MarkdownIt
from reports import write

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
NAMES = [
    "`a``b`",
    "<img src=x>",
    "[x](y)",
    "*a*_b_~~c~~",
    "a|b\\|c",
    "@me #1 www.x.example",
    "&amp;",
]
MARKUP = {
    "html_inline",
    "html_block",
    "link_open",
    "image",
    "em_open",
    "s_open",
    "blockquote_open",
    "hr",
}


def tokens(text):
    for token in PARSER.parse(text):
        yield token
        yield from token.children or []


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    """Programs with awkward names, which write files of such names, and fail."""
    folder = tmp_path_factory.mktemp("markdown")
    script = '#!/bin/sh\necho > "$0.out"; printf \'error: ```\\n# %s\\n\' "$0" >&2\n'
    script += '/bin/false 9>"$0.fd"\n'
    write(folder, dict.fromkeys(NAMES, script))
    for name, programs in ("all", NAMES), ("one", NAMES[:1]):
        command = ("sh", "-c", 'for p; do "./$p"; done; cat ./*.out; false', "sh", *programs)
        tracewire(
            "json",
            "-o",
            name,
            "--files",
            "--network",
            "--stderr",
            "--",
            *command,
            cwd=folder,
            status=1,
        )
    return folder


@pytest.mark.parametrize(
    ("report", "status"),
    [
        ("summary", 0),
        ("summary --tree", 0),
        ("files", 0),
        ("fds", 0),
        ("deps", 0),
        ("why", 0),
        ("why --file *.out", 0),
        ("diff -i one", 1),
        ("stats --by filename", 0),
    ],
)
def test_traced_text_stays_text(recordings, report, status):
    options = ("-i", "all", "--top", "0", "--format", "markdown")
    text = tracewire(*report.split(), *options, cwd=recordings, status=status).stdout.decode()
    found = list(tokens(text))
    code = " ".join(token.content for token in found if token.type in ("code_inline", "fence"))
    prose = " ".join(token.content for token in found if token.type == "text")
    assert not MARKUP & {token.type for token in found}
    assert NAMES[-1] in code and not set("@#`<[|&\x1b\x01\x05") & set(prose)


def test_tables_and_headings_are_real_ones(recordings):
    text = tracewire(
        "summary", "-i", "all", "--top", "0", "--format", "markdown", cwd=recordings
    ).stdout.decode()
    page = PARSER.render(text)
    assert "<h3>Programs</h3>" in page and '<th style="text-align:right">self</th>' in page
    assert "<td><code>a|b\\|c</code></td>" in page and "<td><code>`a``b`</code></td>" in page


def test_wide_characters_keep_a_table_aligned(tmp_path):
    write(tmp_path, {"編集": "#!/bin/sh\n", "abcd": "#!/bin/sh\n"})
    tracewire("json", "-o", "r", "--", "sh", "-c", "./編集; ./abcd; :", cwd=tmp_path)
    lines = (
        tracewire("stats", "--by", "filename", "-i", "r", cwd=tmp_path).stdout.decode().splitlines()
    )
    wide, narrow = (next(line for line in lines if name in line) for name in ("編集", "abcd"))
    assert wide.replace("編集", "abcd") == narrow
