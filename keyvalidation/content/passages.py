"""Reading retrieved passages out of the JSON that retrievers and datasets keep them in."""

import ast
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from keyvalidation.wording import shorten

# In order of preference, and without case or underscores, so that pageContent is page_content.
_TEXT_FIELDS = (
    *("text", "pagecontent", "content", "contents", "passage", "passagetext", "paragraphtext"),
    *("chunk", "chunktext", "body", "snippet", "excerpt", "sentences", "document", "documents"),
)
_TITLE_FIELDS = ("title", "doctitle", "heading", "name", "filename", "source", "url", "docid", "id")
_LONGEST_NUMBERS = 60  # a list of them, such as an embedding
_LONGEST_PYTHON_LIST = 200_000


@dataclass(frozen=True)
class RetrievedPassage:
    title: str
    text: str
    details: str  # its other fields


@dataclass(frozen=True)
class Retrieved:
    passages: list[RetrievedPassage]
    details: str = ""  # the fields beside the list, such as the query


class _Number(str):
    """A JSON number as it was written, since parsing could round it."""


def read_passages(text: str) -> Retrieved | None:
    """The passages, or None unless the text is a list of them or an object that holds one."""
    try:
        found = _retrieved(_parsed(text))
        if found:  # JSON can spell half of a surrogate pair, which cannot be sent
            for each in found.passages:
                (each.title + each.text + each.details).encode()
            found.details.encode()
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None
    return found


def as_prose(context: str) -> str:
    """Give a list of passages as paragraphs, each under its title. Any other text stays as it is."""
    if not (retrieved := read_passages(context)):
        return context
    return "\n\n".join(f"{each.title}\n{each.text}".strip() for each in retrieved.passages)


def _parsed(text: str) -> Any:
    text = text.strip()
    if text.startswith(("['", "[{'", "[['")) and len(text) <= _LONGEST_PYTHON_LIST:
        value = ast.literal_eval(text)  # as pandas writes a list into a CSV cell
        return value if repr(value) == text else None  # NumPy's ['a' 'b'] would be read as ['ab']
    if text.startswith(("[", "{")):
        return json.loads(text, parse_int=_Number, parse_float=_Number)
    return None


def _retrieved(value: Any) -> Retrieved | None:
    if not isinstance(value, dict):
        passages = _passages(value)
        return Retrieved(passages) if passages else None
    if table := _in_columns(value):
        return table
    lists = {name: found for name, each in value.items() if (found := _passages(each))}
    if len(lists) != 1:
        return None
    ((name, passages),) = lists.items()
    if len(value) > 1 and not isinstance(value[name][0], dict):
        return None  # a record that happens to hold a list of words
    return Retrieved(passages, _details({key: each for key, each in value.items() if key != name}))


def _in_columns(value: dict[Any, Any]) -> Retrieved | None:
    """A list for each field, as in HotpotQA's tables. Chroma nests each in a list of one query."""
    columns = {name: each for name, each in value.items() if isinstance(each, list)}
    texts = next(
        (each for name, each in columns.items() if _is_named(str(name), _TEXT_FIELDS)), None
    )
    if not texts or isinstance(texts[0], dict):
        return None
    columns = {name: each for name, each in columns.items() if len(each) == len(texts)}
    if len(texts) == 1 and all(isinstance(each[0], list) for each in columns.values()):
        columns = {name: each[0] for name, each in columns.items()}
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    passages = _passages(rows)
    rest = {name: each for name, each in value.items() if name not in columns}
    return Retrieved(passages, _details(rest)) if passages else None


def _passages(value: Any) -> list[RetrievedPassage] | None:
    if not isinstance(value, list):
        return None
    passages = [passage for each in value if (passage := _passage(each))]
    return passages if len(passages) == len(value) else None


def _passage(value: Any) -> RetrievedPassage | None:
    if type(value) is str:
        return RetrievedPassage("", value, "")
    if isinstance(value, list) and len(value) == 2 and isinstance(value[1], list):
        value = {"title": value[0], "sentences": value[1]}  # as in HotpotQA
    elif isinstance(value, list) and list(map(type, value)) == [dict, _Number]:
        value = {"score": value[1], **value[0]}  # as LangChain gives a document with its score
    if not isinstance(value, dict):
        return None
    fields = dict(_leaves(value))
    text = _take(fields, _TEXT_FIELDS)
    if text is None and not any(
        _is_named(path, _TEXT_FIELDS) and each == "" for path, each in fields.items()
    ):
        return None
    return RetrievedPassage(_take(fields, _TITLE_FIELDS) or "", text or "", _details(fields))


def _leaves(value: dict[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, each in value.items():
        if isinstance(each, dict):
            yield from _leaves(each, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", each


def _take(fields: dict[str, Any], names: tuple[str, ...]) -> str | None:
    """Remove and return the first of these fields that holds text, at any depth."""
    for name in names:
        for path, value in fields.items():
            if not _is_named(path, (name,)):
                continue
            parts = list(map(_text_of, value)) if isinstance(value, list) else [value]
            if value and all(isinstance(part, str) for part in parts):
                del fields[path]
                return (
                    str(parts[0])
                    if len(parts) == 1
                    else " ".join(each.strip(" ") for each in parts)
                )
    return None


def _is_named(path: str, names: tuple[str, ...]) -> bool:
    return path.rpartition(".")[2].replace("_", "").lower() in names


def _text_of(part: Any) -> Any:
    """The text of a part such as {"type": "text", "text": "…"}, or else the part itself."""
    return part.get("text") if isinstance(part, dict) and part.keys() == {"type", "text"} else part


def _details(fields: dict[str, Any]) -> str:
    return " · ".join(
        f"{path}: {_written(value)}"
        for path, value in _leaves(fields)
        if value not in (None, "", [])
    )


def _written(value: Any) -> str:
    if isinstance(value, dict):
        return f"({_details(value)})"
    if not isinstance(value, list):
        return value if isinstance(value, str) else json.dumps(value)
    text = ", ".join(map(_written, value))
    return shorten(text, _LONGEST_NUMBERS) if type(value[:1] and value[0]) is _Number else text
