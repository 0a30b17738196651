"""The formatted view of a text, as HTML that can load nothing."""

import re

from markdown_it import MarkdownIt

from keyvalidation.content.code import is_json, split_code
from keyvalidation.content.display import unescaped
from keyvalidation.markdown import fenced


def _renderer(keeps_line_breaks: bool) -> MarkdownIt:
    """Without HTML, images and links, formatted text has no way to load anything."""
    return (
        MarkdownIt("commonmark", {"html": False, "breaks": keeps_line_breaks})
        .enable(["table", "strikethrough"])
        .disable(["image", "link", "autolink", "reference"])
    )


_GUIDELINES, _ITEMS = _renderer(keeps_line_breaks=False), _renderer(keeps_line_breaks=True)
_JSON_TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|\s+|\{\s*\}|\[\s*\]|[{}\[\],:]')
_DEEPEST_INDENT = 20


def guideline_html(text: str) -> str:
    return str(_GUIDELINES.render(text))


def item_html(text: str) -> str:
    """Code gets a fence where it has none, since Markdown would strip its indentation."""
    if is_json(text):
        return str(_ITEMS.render(fenced(_indented(unescaped(text)))))
    pieces = (
        "\n" + fenced(piece.text.strip("\n")) + "\n" if piece.style == "code" else piece.text
        for piece in split_code(text)
    )
    return str(_ITEMS.render("".join(pieces)))


def _indented(json_text: str) -> str:
    """JSON is indented by its tokens. Parsing it and writing it again could round its numbers."""
    depth = 0

    def new_line(change: int) -> str:
        nonlocal depth
        depth += change
        return "\n" + "  " * min(depth, _DEEPEST_INDENT)

    def spaced(match: re.Match[str]) -> str:
        token = match[0]
        # A string's own lines, such as those of a program, stand as lines.
        if token.startswith('"'):
            return re.sub(r"\\.", lambda one: "\n" if one[0] == "\\n" else one[0], token)
        if token in ("{", "["):
            return token + new_line(1)
        if token in ("}", "]"):
            return new_line(-1) + token
        if token == ",":
            return token + new_line(0)
        return ": " if token == ":" else "".join(token.split())

    return _JSON_TOKEN.sub(spaced, json_text)
