"""A report for someone outside the project, as one HTML page or as Markdown for a pull request."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import TypeVar

from keyvalidation import markdown
from keyvalidation.content.display import brief
from keyvalidation.content.parts import Attachment
from keyvalidation.errors import AnswerkeyError
from keyvalidation.files import bundled
from keyvalidation.reports.blocks import TextTable, cell_text, html_table
from keyvalidation.reports.figures import Draw, text_html
from keyvalidation.reports.html_pages import html_page
from keyvalidation.reports.states import Tone
from keyvalidation.wording import without_controls

COMMENT_CHARACTERS = 65_536  # GitHub refuses a longer comment
_LEFT_OUT = "Some parts are left out, to fit a comment. The HTML version has them all."
_SIGNS = {"info": "i", "good": "✓", "warning": "?", "error": "✕"}
_EMOJI = {"info": "🔵", "good": "✅", "warning": "❔", "error": "❌"}
_T = TypeVar("_T")


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Headline:
    """The answer, which comes first and large."""

    tone: Tone
    sentence: str
    detail: str = ""


@dataclass(frozen=True)
class Bullets:
    lines: Sequence[str]


@dataclass(frozen=True)
class Drawing:
    """HTML that repeats what the text says, so Markdown does without it."""

    html: str


@dataclass(frozen=True)
class Folded:
    title: str
    blocks: Sequence[str | TextTable]


@dataclass(frozen=True)
class Quote:
    """Users' or models' text. A page folds `more` under it, and Markdown leaves that out."""

    title: str
    text: str
    tone: Tone | None = None
    note: str = ""
    more: tuple[str, str] | None = None  # its title and its text


@dataclass(frozen=True)
class Case:
    title: str
    gist: str  # which Markdown adds to the title, since it folds the rest
    given: Sequence[Quote]
    replies: Sequence[Quote]
    attachments: Sequence[Attachment] = ()


Part = str | TextTable | Heading | Headline | Bullets | Drawing | Folded | Case


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    parts: Sequence[Part]
    draw: Draw = lambda each: escape(brief(each.mark, [each]))


def format_for(path: Path, formats: Mapping[str, _T]) -> _T:
    if path.suffix.lower() not in formats:
        *others, last = formats
        raise AnswerkeyError(
            f"{path}: the name should end in {', '.join(others)} or {last}.", code="bad_file_name"
        )
    return formats[path.suffix.lower()]


def as_markdown(document: Document) -> bytes:
    """A part that would make the text too long for a comment is left out, and the text says so."""
    top = [f"## {markdown.inert(document.title[:300])}", markdown.inert(document.subtitle[:1000])]
    kept, room = [], COMMENT_CHARACTERS - len(_LEFT_OUT) - 3
    parts = [*top, *filter(None, map(_markdown, document.parts))]
    for text in parts:
        if len(text) + 2 <= room:
            kept.append(text)
            room -= len(text) + 2
    return ("\n\n".join(kept if kept == parts else [*kept, _LEFT_OUT]) + "\n").encode()


def _markdown(part: Part) -> str:
    plain = markdown.inert
    match part:
        case Heading(text):
            return f"### {plain(text)}"
        case Headline(tone, sentence, detail):
            return f"{_EMOJI[tone]} **{plain(sentence)}**\n\n{plain(detail)}".strip()
        case Bullets(lines):
            return "\n".join(f"- {plain(each)}" for each in lines)
        case TextTable(header, rows, title):
            table = markdown.table(header, [list(map(cell_text, row)) for row in rows], plain)
            return f"**{plain(title)}**\n\n{table}" if title else table
        case Folded(title, blocks):
            return _details(title, map(_markdown, blocks))
        case Case(title, gist, given, replies, files):
            quotes = (_quote_markdown(each, files) for each in (*given, *replies))
            return _details(f"{title}: {gist}", quotes)
        case Drawing():
            return ""
    return plain(part)


def _details(title: str, texts: Iterable[str]) -> str:
    """Empty lines make the title Markdown again, in which alone it can be kept inert."""
    inside = ["<details><summary>", markdown.inert(title), "</summary>", *texts, "</details>"]
    return "\n\n".join(inside)


def _quote_markdown(quote: Quote, files: Sequence[Attachment]) -> str:
    title = f"{_EMOJI[quote.tone] if quote.tone else ''} **{markdown.inert(quote.title)}**".strip()
    text = markdown.fenced(brief(quote.text, files))
    return "\n\n".join(filter(None, [title, text, markdown.inert(quote.note)]))


def as_html(document: Document) -> bytes:
    body = [f'<p class="quiet">{_safe(document.subtitle)}</p>']
    body += [_html(each, document.draw) for each in document.parts]
    style = (bundled("data") / "report.css").read_text("utf-8")
    return html_page(without_controls(document.title), body, style)


def _safe(text: str) -> str:
    return escape(without_controls(text))


def _sign(tone: Tone | None) -> str:
    return f'<span class="sign" aria-hidden="true">{_SIGNS[tone]}</span>' if tone else ""


def _html(part: Part, draw: Draw) -> str:
    match part:
        case Heading(text):
            return f"<h2>{_safe(text)}</h2>"
        case Headline(tone, sentence, detail):
            said = f'<p class="lead">{_safe(sentence)}</p>' + (detail and f"<p>{_safe(detail)}</p>")
            return f'<div class="finding {tone}">{_sign(tone)}<div>{said}</div></div>'
        case Bullets(lines):
            return f"<ul>{''.join(f'<li>{_safe(each)}</li>' for each in lines)}</ul>"
        case TextTable(title=title):
            table = f'<div class="scrolls" tabindex="0">{without_controls(html_table(part))}</div>'
            return f"<h3>{_safe(title)}</h3>{table}" if title else table
        case Folded(title, blocks):
            return _folded(title, "".join(_html(each, draw) for each in blocks))
        case Case(title, _, given, replies, files):
            above, beside = (
                "".join(_quote_html(each, files, draw) for each in own) for own in (given, replies)
            )
            return (
                f'<article><h3>{_safe(title)}</h3>{above}<div class="pair">{beside}</div></article>'
            )
        case Drawing(html):
            return html
    return f"<p>{_safe(part)}</p>"


def _folded(title: str, html: str) -> str:
    return f"<details><summary>{_safe(title)}</summary>{html}</details>"


def _quote_html(quote: Quote, files: Sequence[Attachment], draw: Draw) -> str:
    def text(given: str) -> str:
        shown = text_html(without_controls(given.replace("\r\n", "\n")), files, draw=draw)
        return f'<div class="text" dir="auto">{shown}</div>'

    html = f"<h4>{_sign(quote.tone)}{_safe(quote.title)}</h4>{text(quote.text)}"
    html += _folded(quote.more[0], text(quote.more[1])) if quote.more else ""
    html += f'<p class="quiet">{_safe(quote.note)}</p>' if quote.note else ""
    return f'<div class="quote {quote.tone or ""}">{html}</div>'


DOCUMENT_FORMATS: dict[str, Callable[[Document], bytes]] = {".md": as_markdown, ".html": as_html}
