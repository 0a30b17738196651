"""Writing Markdown in which users' and models' text stays text."""

import re
from collections.abc import Callable, Iterable, Sequence

from keyvalidation.wording import without_controls

# An underscore inside a word has no meaning in CommonMark, and names are full of them.
_ACTIVE = re.compile(r"[\\`*\[\]<>|$&~#]|(?<![^\W_])_|_(?![^\W_])")
# GitHub and GitLab make mentions, links and commands of these, with a backslash or without.
_LIVE = re.compile(r"@|[#!]\d|://|www\.|gh-\d|:[a-z_]+:|^/", re.IGNORECASE)


def literal(text: object) -> str:
    return _ACTIVE.sub(r"\\\g<0>", without_controls(" ".join(str(text).split())))


def inert(text: object) -> str:
    """Like `literal`, for a comment on a pull request. There only a code span keeps a word from acting."""
    pieces = re.split(r"([ |`\\])", without_controls(" ".join(str(text).split())))
    return "".join(
        f"`{each}`" if _LIVE.search(each) else _ACTIVE.sub(r"\\\g<0>", each) for each in pieces
    )


def fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    shown = without_controls(text.replace("\r\n", "\n"))
    return f"{fence}text\n{shown}\n{fence}"


def table(
    header: Sequence[str],
    rows: Iterable[Sequence[object]],
    written: Callable[[object], str] = literal,
) -> str:
    lines = [
        list(map(written, header)),
        ["---"] * len(header),
        *([written(cell) for cell in row] for row in rows),
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
