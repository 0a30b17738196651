"""Attachments as HTML: from the app's own route in a page, and as data in a file."""

import json
from collections.abc import Callable, Iterable, Sequence
from html import escape

from keyvalidation.content.display import brief
from keyvalidation.content.messages import as_data_url
from keyvalidation.content.parts import Attachment, parts_of
from keyvalidation.errors import AnswerkeyError
from keyvalidation.media.renditions import rendition
from keyvalidation.wording import counted

Draw = Callable[[Attachment], str]
_REPORT_BYTES = 15_000_000
_REPORT_PAGES = 3  # of each document


def alt_text(attachment: Attachment) -> str:
    if attachment.kind == "document":
        return f"A document of {counted(attachment.pages, 'page')}"
    return f"An image of {attachment.width} by {attachment.height} pixels"


def served_figure(attachment: Attachment, size: str = "card") -> str:
    """A link to the full size, which annotate/ui/page-figures.js opens in its viewer instead."""
    address, alt = f"attachments/{attachment.sha256}/1", alt_text(attachment)
    pages = counted(attachment.pages, "page") if attachment.kind == "document" else ""
    shape = "; ".join(f"--{side}: {getattr(attachment, side)}" for side in ("width", "height"))
    return (
        f'<a class="ak-figure ak-{size}" href="{address}/full" data-caption="{pages}" '
        f'data-attachment="{escape(json.dumps(attachment.to_json()))}" '
        f'style="{shape}">'
        f'<img src="{address}/{size}" alt="{alt}" loading="lazy"></a>'
    )


def text_html(
    text: str,
    attachments: Sequence[Attachment] = (),
    highlights: Iterable[tuple[int, int]] = (),
    draw: Draw = served_figure,
) -> str:
    """Escape a text, and draw each attachment at its mark. Highlights are ranges, and may overlap."""
    html, ranges, start = [], sorted(highlights), 0
    for part in parts_of(text, attachments):
        end = start + len(part if isinstance(part, str) else part.mark)
        own = [(max(a, start) - start, min(b, end) - start) for a, b in ranges]
        if isinstance(part, str):
            html.append(_highlighted(part, own))
        else:
            html.append(f"<mark>{draw(part)}</mark>" if any(a < b for a, b in own) else draw(part))
        start = end
    return "".join(html)


def _highlighted(text: str, ranges: Iterable[tuple[int, int]]) -> str:
    html, done = "", 0
    for start, end in ranges:
        if end > (start := max(start, done)):
            html += f"{escape(text[done:start])}<mark>{escape(text[start:end])}</mark>"
            done = end
    return html + escape(text[done:])


class EmbeddedFigures:
    """Draws attachments into one file, until they have taken the room that it has for them."""

    def __init__(self, read: Callable[[Attachment], bytes], room: int = _REPORT_BYTES) -> None:
        self._read, self._room = read, room

    def __call__(self, attachment: Attachment) -> str:
        name = brief(attachment.mark, [attachment])
        if self._room <= 0:
            return f"<em>{name} (This report has no room for more. The row's page shows it.)</em>"
        pages = range(1, min(attachment.pages, _REPORT_PAGES) + 1)
        try:
            data = self._read(attachment)
            html = "".join(self._image(attachment, data, page) for page in pages)
        except AnswerkeyError:
            return f"<em>{name} (It cannot be shown.)</em>"
        self._room -= len(html)
        more = attachment.pages - len(pages)
        return html + (f"<em>and {counted(more, 'more page')}</em>" if more else "")

    def _image(self, attachment: Attachment, data: bytes, page: int) -> str:
        picture = rendition(attachment, data, "report", page)
        source = as_data_url(picture.media_type, picture.data)
        alt = alt_text(attachment) + (f", page {page}" if attachment.pages > 1 else "")
        return f'<img src="{source}" alt="{alt}">'
