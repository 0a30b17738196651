"""Showing text as it is.

Streamlit reads its own labels, alerts and tables as Markdown, which changes text and fetches the
images in it. Whatever a user or a model wrote goes through these functions or `st.text` instead.
"""

import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from html import escape
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator
from streamlit.runtime.uploaded_file_manager import UploadedFile

from annotate.addresses import address
from keyvalidation.analysis.replay import ReplayedReply
from keyvalidation.content.display import attachments_in, brief
from keyvalidation.content.parts import Attachment
from keyvalidation.content.passages import as_prose
from keyvalidation.content.types import Panel
from keyvalidation.errors import AnswerkeyError
from keyvalidation.intake.reading import InputFile
from keyvalidation.intake.reading.text import FoundEncoding
from keyvalidation.reports.blocks import (
    Badge,
    Block,
    Surface,
    TextTable,
    drawn,
    html_cell,
    html_table,
    joined,
)
from keyvalidation.reports.errors import explain
from keyvalidation.reports.figures import text_html
from keyvalidation.reports.intake import encoding_notice
from keyvalidation.reports.scores.audit import reply_finding
from keyvalidation.reports.states import Tone, tone_of
from keyvalidation.wording import marked

_UI = Path(__file__).with_name("ui")
_LOADER = """
export default function ({ parentElement, data, setStateValue }) {
  import(new URL(`ui/${data.module}.js`, document.baseURI)).then((ui) => {
    parentElement.dataset.running = data.module;
    return ui.mount(parentElement, data, setStateValue);
  });
}
"""
_SORTED_FROM, _SEARCHED_FROM = 3, 16  # rows
_SENTENCE_END = re.compile(r"(?<=[.?])\s+")
_LONGEST_LEAD = 200  # characters
_ENCODINGS = "encodings of the uploads"
_UPLOADS = "uploads done"
_AFTER_RERUN = "notices after rerun"


def apply_styles() -> None:
    st.html(_UI / "pages.css")
    st.html(_UI / "figures.css")


def heading(text: str, aside: str = "", level: int = 2) -> None:
    st.html(
        f'<h{level} class="ak-heading">{escape(text)} <small>{escape(aside)}</small></h{level}>'
    )


def notice(text: str, tone: Tone = "info") -> None:
    role = "alert" if tone == "error" else "status"
    st.html(f'<p class="ak-notice ak-{tone}" role="{role}">{escape(text)}</p>')


def answer(text: str, tone: Tone = "info") -> DeltaGenerator:
    """Open a page on its answer, whose first sentence is large. Return the place for the next step."""
    first, *rest = _SENTENCE_END.split(text, 1)
    lead = f"<strong>{escape(first)}</strong> " if len(first) <= _LONGEST_LEAD else ""
    said = lead + escape("".join(rest) if lead else text)
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        st.html(f'<p class="ak-notice ak-answer ak-{tone}" role="status">{said}</p>')
        return st.container(horizontal=True, width="content", gap="xsmall")


def footnotes(notes: Iterable[str], tone: Tone = "warning") -> None:
    """What a reader must know of a result, in less room than the result."""
    if items := "".join(f"<li>{escape(each)}</li>" for each in notes):
        st.html(f'<ul class="ak-footnotes ak-{tone}">{items}</ul>')


def links(*values: object) -> None:
    """Links, states and times, on one line."""
    spans = " ".join(f"<span>{html_cell(each, address)}</span>" for each in values if each)
    st.html(f'<p class="ak-links" dir="auto">{spans}</p>')


def check(state: str, title: str, detail: str) -> None:
    """One point of a checklist."""
    said = f'<strong>{escape(title)} <span class="ak-unseen">({state})</span></strong> {escape(detail)}'
    st.html(f'<p class="ak-check ak-{tone_of(state)}">{said}</p>')


def state_bar(counts: Mapping[str, int]) -> None:
    """Draw the shares of rows in each state. Links beside it give the figures."""
    parts = (
        f'<span class="ak-{tone_of(name)}" style="flex-grow: {count}"></span>'
        for name, count in counts.items()
        if count
    )
    st.html(f'<div class="ak-bar" aria-hidden="true">{"".join(parts)}</div>')


def marked_text(before: str, within: str = "", after: str = "") -> None:
    highlighted(before + within + after, [(len(before), len(before) + len(within))])


def highlighted(
    text: str, marks: Iterable[tuple[int, int]] = (), attachments: Sequence[Attachment] = ()
) -> None:
    """Each mark is a start and an end. They may overlap."""
    st.html(_scrolling(text_html(text, attachments, marks)))


def panel(shown: Panel, marks: Sequence[tuple[int, int]] = ()) -> None:
    heading(shown.title, level=4)
    is_plain = marks or shown.holds != "context"  # marks count characters of the stored text
    highlighted(shown.text if is_plain else as_prose(shown.text), marks, attachments_in(shown))


def question(each: ReplayedReply) -> None:
    """The question comes first, with the row's attachments. What was given with it is folded."""
    elsewhere = " ".join(one.mark for one in each.attachments if one.mark not in each.asked)
    highlighted(f"{each.asked}\n{elsewhere}" if elsewhere else each.asked, (), each.attachments)
    if each.given:
        summary = "<summary>Given with the question</summary>"
        given = _scrolling(escape(brief(each.given, each.attachments)))
        st.html(f'<details class="ak-given">{summary}{given}</details>')


def _scrolling(html: str, look: str = "") -> str:
    return f'<div class="ak-raw {look}" dir="auto" tabindex="0">{html}</div>'


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    report(TextTable(header, list(rows)))


def report(*blocks: Block) -> None:
    for block in drawn(blocks):
        if isinstance(block, str):
            st.text(block)
            continue
        if block.title:
            heading(block.title, level=3)
        st.html(table_html(block, is_whole=True))


def table_html(table: TextTable, is_whole: bool) -> str:
    """A table that is whole, and no single page of many, is sorted and searched by ui/tables.js."""
    html, find = html_table(table, address), ""
    if is_whole and len(table.rows) >= _SORTED_FROM:
        html = html.replace('<th scope="col">', '<th scope="col" tabindex="0" aria-sort="none">')
    if is_whole and len(table.rows) >= _SEARCHED_FROM:
        label = "Find in the table"
        find = f'<input class="ak-find" type="search" aria-label="{label}" placeholder="{label}">'
    return f'<div class="ak-table" tabindex="0">{find}{html}</div>'


def stages(names: Sequence[str], current: int) -> None:
    marks = [('class="ak-done"', "✓ "), ('aria-current="step"', ""), ("", "")]
    items = (
        "<li {}>{}{}</li>".format(*marks[(place >= current) + (place > current)], escape(name))
        for place, name in enumerate(names)
    )
    st.html(f'<ol class="ak-stages" aria-label="Stages">{"".join(items)}</ol>')


def reply(each: ReplayedReply, before: str = "") -> None:
    """A model's reply and its verdict, with the answer that was read from it marked."""
    verdict = html_cell(Badge("undecided" if each.undecided else each.verdict), address)
    who = escape(before + marked(each.model, each.simulated))
    st.html(f'<h4 class="ak-heading">{who}: {verdict}</h4>')
    marked_text(*each.pieces)
    aside(reply_finding(each))


def aside(text: str) -> None:
    """A remark under a long text. It scrolls if it is long too."""
    st.html(_scrolling(escape(text), "ak-why"))


def figures(*named: tuple[str, object]) -> None:
    """A page's answer, large."""
    cells = (
        f"<div><dt>{escape(name)}</dt><dd>{html_cell(value, address)}</dd></div>"
        for name, value in named
    )
    st.html(f'<dl class="ak-figures">{"".join(cells)}</dl>')


@contextmanager
def explained() -> Iterator[None]:
    """Show a user's error in place, and go on with the rest of the page."""
    try:
        yield
    except AnswerkeyError as error:
        notice(explain(error, Surface.PAGE), "error")


def finish(text: str, tone: Tone = "good") -> None:
    """Draw the page afresh after an action, with this notice at its top."""
    say_next(text, tone)
    st.rerun()


def say_next(text: str, tone: Tone = "good") -> None:
    """Have this notice stand at the top of the next page that is drawn."""
    st.session_state[_AFTER_RERUN] = (text, tone)


def prompt_language(now: str = "en", key: str | None = None) -> str:
    names = {"en": "English", "zh": "简体中文"}
    codes = list(names)
    return st.selectbox("Language of the prompts", codes, codes.index(now), names.__getitem__, key)


def download(label: str, data: bytes | Callable[[], bytes], name: str, **look: Any) -> None:
    """A button whose click does not draw the page again."""
    st.download_button(label, data, name, on_click="ignore", **look)


def share(name: str, files: Mapping[str, Callable[[], bytes]]) -> None:
    """Offer a result to people who do not use the app. Each file is made when it is asked for."""
    with st.popover("Share", icon=":material/share:"):
        st.text("The .html page is for anyone to read, and the .md for a pull request.")
        for suffix, made in files.items():
            download(f"Download as {suffix}", made, name + suffix)


class Upload:
    """A file chosen in the browser, which is on disk while the context lasts."""

    def __init__(self, given: UploadedFile) -> None:
        self._given = given
        self.id = given.file_id  # which is new each time that a file is chosen

    def __enter__(self) -> InputFile:
        self._folder = tempfile.TemporaryDirectory()
        name = re.sub(r"[^\w.-]", "_", self._given.name)[-60:].strip(".") or "upload"
        (path := Path(self._folder.name, name)).write_bytes(self._given.getbuffer())
        st.session_state[_ENCODINGS] = []
        return InputFile(path, on_encoding=_say_encoding)

    def __exit__(self, *error: object) -> None:
        self._folder.cleanup()


def uploaded(label: str, key: str = "") -> Upload | None:
    key = key or f"upload {label} {st.session_state.get(_UPLOADS, 0)}"
    given = st.file_uploader(label, key=key)
    return None if given is None else Upload(given)


def _say_encoding(name: str, encoding: FoundEncoding) -> None:
    said = encoding_notice(name, encoding, Surface.PAGE)
    if said not in st.session_state[_ENCODINGS]:
        notice(said, "warning")
        st.session_state[_ENCODINGS].append(said)


def finish_upload(text: str, tone: Tone = "good") -> None:
    """Finish as `finish` does, and forget the uploaded file."""
    forget_uploads(text, tone)
    st.rerun()


def forget_uploads(text: str, tone: Tone = "good") -> None:
    st.session_state[_UPLOADS] = st.session_state.get(_UPLOADS, 0) + 1
    say_next(joined(text, *st.session_state.get(_ENCODINGS, ())), tone)


@contextmanager
def after_finish() -> Iterator[DeltaGenerator]:
    """Show the notice from `finish` above a page. It may hold a link, so it stays until a run ends."""
    with (top := st.container()):  # always there, so that what follows keeps its place
        if waiting := st.session_state.get(_AFTER_RERUN):
            notice(*waiting)
    yield top
    st.session_state.pop(_AFTER_RERUN, None)


def mount(module: str, **data: Any) -> Any:
    """Run one of the scripts in ui/, and return the state "value" if it has set one.

    Its styles are not isolated, so that the page's fonts apply. The script arrives later than the
    page, so pages.css holds back the controls that need it until `data-running` names it.
    """
    css = (_UI / "bench.css").read_text("utf-8")
    component = st.components.v2.component(module, js=_LOADER, css=css, isolate_styles=False)
    return component(
        key=module, data={"module": module, **data}, on_value_change=lambda: None
    ).value
