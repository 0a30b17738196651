"""The parts of a guideline.

A guideline is one Markdown text. A heading that is a label's name starts that label's
definition, and a line that starts with "Example:" is an example.
"""

import re
from collections.abc import Sequence

from keyvalidation.checks.types.label import label_form, labels_by_form
from keyvalidation.content.types import Scheme

_HEADING = re.compile(r"#{1,6} +(.+)")
_EXAMPLE = re.compile(r"\s*(?:[-*] +)?(?:example|例如?|示例)\s*[:：]", re.IGNORECASE)


def scheme_from(text: str, labels: Sequence[str], markers: Sequence[str] = ()) -> Scheme:
    """Examples stay out of the scheme, and so out of prompts: they are often rows with their keys."""
    known = labels_by_form(tuple(labels))
    general: list[str] = []
    defined: dict[str, list[str]] = {}
    section = general
    for line in text.splitlines():
        if heading := _HEADING.fullmatch(line):
            label = known.get(label_form(heading[1]))
            section = defined.setdefault(label, []) if label else general
            if label:
                continue
        if not _EXAMPLE.match(line):
            section.append(line)
    definitions = {label: " ".join(" ".join(lines).split()) for label, lines in defined.items()}
    return Scheme(tuple(labels), definitions, "\n".join(general).strip(), tuple(markers))


def with_heading_renamed(text: str, old: str, new: str) -> str:
    """The guideline with the old label's definition under the new one."""
    lines = []
    for line in text.splitlines():
        heading = _HEADING.fullmatch(line)
        is_its_own = heading is not None and label_form(heading[1]) == label_form(old)
        lines.append(line[: heading.start(1)] + new if heading and is_its_own else line)
    return "\n".join(lines)
