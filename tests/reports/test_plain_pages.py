"""A comparison or a board as one page, for someone who does not use answerkey."""

import re

import pytest
from markdown_it import MarkdownIt

from keyvalidation import markdown
from keyvalidation.reports.documents import COMMENT_CHARACTERS
from support.accessibility import serious_faults
from support.criteria import frozen_set
from support.illustrated import illustrated_task
from support.media import picture
from support.shell import read_lines, sums

JARGON = (
    r"\b(dev|held-out|strat(um|a)|significant|interval|gate|baseline|rows?|p [=<]|Holm|undecided)\b"
)
HOSTILE = (
    "@octocat #12 !7 GH-3 https://example.org www.example.org :tada: ![x](y) [a](b) <img src=x> "
    "a|b `@c` \\`@d </details> ```\n/close\n@e"
)
LIVE = r"@|[#!]\d|://|www\.|GH-\d|:tada:"


def score(ak, rights, rows, *flags, said="ANSWER: {}", costs=(), code=0):
    """`rights` says for each model whether it gets the nth row right."""
    replies = [
        {"id": row["id"], "model": model, "reply": said.format(row["key"] if right(n) else -1)}
        | ({"cost": costs[model]} if costs else {})
        for model, right in rights.items()
        for n, row in enumerate(rows)
    ]
    ak("score", "t", "--replies", ak.file("replies.jsonl", replies), *flags, code=code)


def written(ak, *command, suffix="md"):
    ak(*command, "--out", out := ak.folder / f"page.{suffix}")
    return out.read_text("utf-8")


def plain_part(text):
    return re.split("In detail|The statistics, for specialists", text)[0]


@pytest.fixture
def scored(ak):
    rows = [row | {"topic": "large" if n >= 40 else "small"} for n, row in enumerate(sums(60))]
    ak("task", "add", "t", "--kind", "answer", "--annotators", 0)
    ak("import", "t", ak.file("sums.jsonl", rows))
    ak("sample", "t", "--all", "--by", "topic")
    ak.freeze("--heldout", 0)
    rights = {"new": lambda n: n != 3, "old": lambda n: n < 45, "twin": lambda n: n not in (4, 5)}
    score(ak, rights, rows, costs={"new": 0.003, "old": 0.001, "twin": 0.003})
    return ak


def test_a_comparison_says_which_is_better_by_how_much_at_what_cost_and_where(scored):
    text = written(scored, "compare", "t", "new", "old")
    for said in (
        "✅ **new is better than old.**",
        "23.3 percentage points higher",
        "| new | 98.3% |",
        r"new costs 3.0 times as much as old: \$3.00 against \$1.00 for 1,000 replies",
        "| large | 20 | 15 | 0 | +15 |\n| small | 40 | 0 | 1 | -1 |",
        "Where new did better: 3 of 15",
        "Case q3: What is 3 + 3?",
    ):
        assert said in text
    assert "❌ **old is worse than new.**" in written(scored, "compare", "t", "old", "new")
    both = written(scored, "compare", "t", "new", "old", "twin")
    assert "better than old" in both and "no clear difference between new and twin" in both
    assert "does not show that they are equally good" in both
    board = written(scored, "board", "t")
    assert "new and twin share first place" in board
    for each in (text, both, board):
        assert not re.search(JARGON, plain_part(each))


def test_the_page_is_written_even_when_the_gate_fails_and_a_bad_name_is_refused(scored):
    out = scored.folder / "page.html"
    scored("compare", "t", "old", "new", "--fail-if-worse", "--out", out, code=1)
    assert "old is worse than new." in out.read_text("utf-8")
    assert ".md or .html" in scored.refuses("compare", "t", "old", "new", "--out", "page.pdf")


def test_an_unfinished_run_gives_no_verdict(ak):
    ak.frozen(rows := sums(40), "--heldout", 0)
    score(ak, {"old": lambda n: False}, rows)
    score(ak, {"new": lambda n: True}, rows[:30], code=1)
    text = written(ak, "compare", "t", "new", "old")
    assert (
        "not known yet whether new is better or worse" in text and "10 replies are missing" in text
    )


@pytest.mark.parametrize("suffix", ["md", "html"])
def test_no_held_out_row_is_shown(ak, suffix):
    rows = read_lines(ak.frozen(sums(40), "--heldout", 0.5) / "heldout.jsonl")
    rights = {"new": lambda n: True, "old": lambda n: n < 5}
    score(ak, rights, rows, "--split", "heldout")
    text = written(ak, "compare", "t", "new", "old", "--split", "heldout", suffix=suffix)
    assert "new is better than old" in text and not re.search(r"What is|\bq\d|ANSWER", text)


def test_a_judged_comparison_shows_the_judges_reasons_and_says_what_it_assumes(ak, server):
    frozen_set(ak, server, "bot", flags=("--heldout", 0), invents={"bot": lambda n: False})
    ak("run", "t", "--model", "bot")
    text = written(ak, "compare", "t", "logged", "bot")
    for said in (
        "An AI judge",
        "if the AI judge makes mistakes",
        "existing bot",
        "logged: fails",
        "bot: passes",
        "left out …]",
    ):
        assert said in text
    assert not re.search(JARGON, plain_part(text))


def live_text(source):
    """Return what a Markdown text has outside code, and its raw HTML and links."""
    tokens = MarkdownIt("commonmark").enable("table").parse(source)
    tokens += [child for each in tokens for child in each.children or ()]
    markup = {each.content.strip() for each in tokens if each.type.startswith("html")}
    markup |= {each.type for each in tokens if each.type in ("link_open", "image")}
    return "\n".join(each.content for each in tokens if each.type == "text"), markup


def test_models_text_stays_text_in_markdown_and_in_html(ak):
    rows = [row | {"id": f"@{n}", "input": f"{HOSTILE} {n}"} for n, row in enumerate(sums(12))]
    ak.frozen(rows, "--heldout", 0)
    names = ["/close @team <b>x</b>", "www.example.org|#1"]
    rights = dict(zip(names, (lambda n: n > 1, lambda n: n < 2), strict=True))
    score(ak, rights, rows, said=HOSTILE + "\nANSWER: {}")
    for command in (("compare", "t", *names), ("board", "t")):
        text, markup = live_text(source := written(ak, *command))
        assert not re.search(f"{LIVE}|^/", text, re.MULTILINE) and "@team" in source
        assert markup == {"<details><summary>", "</summary>", "</details>"}
        assert not re.search("<(img|b>x|a )", written(ak, *command, suffix="html"))
    assert not re.search(LIVE, live_text(markdown.inert(HOSTILE))[0])


def test_markdown_fits_a_comment_and_says_that_it_was_cut(ak):
    ak.frozen(rows := sums(8), "--heldout", 0)
    rights = {f"m{at}": lambda n, at=at: n % 2 == (at > 0) for at in range(8)}
    score(ak, rights, rows, said="So it goes on. " * 500 + "\nANSWER: {}")
    text = written(ak, "compare", "t", *rights)
    assert 60_000 < len(text) <= COMMENT_CHARACTERS and "Some parts are left out" in text
    assert text.count("<details>") == text.count("</details>")


def test_a_rows_picture_is_in_the_page_itself(ak):
    rows = [{"id": "a", "input": "How many? <a>", "key": "2"}]
    illustrated_task(ak, rows, {"a": picture(1)}, "--annotators", 0)
    ak.freeze("--heldout", 0)
    score(ak, {"new": lambda n: True, "old": lambda n: False}, rows)
    assert '<img src="data:image/' in written(ak, "compare", "t", "new", "old", suffix="html")
    assert "How many? [image]" in written(ak, "compare", "t", "new", "old")


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_the_pages_fit_a_phone_load_nothing_and_are_accessible(scored, browser, theme):
    page = browser.new_page(viewport={"width": 360, "height": 700}, color_scheme=theme)
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    for command in (("compare", "t", "new", "old"), ("board", "t")):
        page.set_content(written(scored, *command, suffix="html"))
        page.evaluate("document.querySelectorAll('details').forEach((each) => each.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert serious_faults(page) == []
    page.close()
    assert asked == []
