"""What each column of a record is to an item, and what its name says about the files in it."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from keyvalidation.intake.columns import Columns, listed_columns
from keyvalidation.intake.published.options import option_columns
from keyvalidation.intake.reading.records import column_form, find_column

_PICTURE = re.compile(
    r"(?:image|img|picture|pic|photo|screenshot|figure|fig|diagram|chart|scan|receipt|invoice"
    r"|pdf|document|attachment)s?"
)
_RECORDING = re.compile(r"(?:audio|video|speech|recording)s?")
_ANSWER = re.compile(
    r"(?:solution|answer|explanation|rationale|target|label|mask|truth|gt|gold|expected|annotated"
    r"|annotation|edited|output|result|response|generated|chosen|rejected|winner|correct|key)s?"
)
_BESIDE = re.compile(r"(?:thumbnail|thumb|preview|avatar|icon|logo|citation)s?")
_CITED = {"source", "id", "name", "title"}
_WAYS = re.compile(
    r"(?:image|img|decoded|encoded|byte|base|b|64|data|path|url|uri|file|name|filename)s?"
)


@dataclass(frozen=True)
class Roles:
    """Each is a column, or a path into one."""

    input: str
    context: list[str]
    options: list[str]
    responses: list[str]
    metadata: list[str]  # apart from the key's

    @classmethod
    def among(
        cls, names: Sequence[str], fields: Collection[str], mapping: Mapping[str, str]
    ) -> "Roles":
        given = mapping.get("options", "")
        apart = listed_columns(given) if not find_column(names, given) else []
        layout = Columns.among(names, fields, mapping, apart if apart[1:] else ())
        own = layout.named | layout.paths
        rest = [name for name in layout.metadata if name != own.get("key")]
        options = [own["options"]] if "options" in own else list(layout.options)
        if not options and "options" in fields:
            options = option_columns(rest)
        return cls(
            own.get("input", "input"),
            [own["context"]] if "context" in own else [],
            options,
            [own[each] for each in ("response", "a", "b") if each in own],
            [name for name in names if name in rest and name not in options],
        )

    @property
    def asked(self) -> list[str]:
        return [*self.context, self.input, *self.options]


@dataclass(frozen=True)
class ColumnName:
    says_picture: bool
    says_recording: bool
    says_answer: bool
    is_beside: bool  # it is about a picture that is no part of the question
    number: int | None
    family: tuple[str, ...]  # the same for `image`, `image_path` and `decoded_image`


@lru_cache(maxsize=4096)
def read_name(column: str) -> ColumnName:
    words = re.findall(r"[a-z]+|\d{1,9}", column_form(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", column)))
    family = tuple(each for each in words if not _WAYS.fullmatch(each))
    numbers = [int(each) for each in family if each.isdecimal() and len(each) < 3]

    def says(pattern: re.Pattern[str]) -> bool:
        return any(map(pattern.fullmatch, words))

    # `source_document` and `pdf_name` say where a question came from.
    is_cited = _CITED & set(words) and not {"image", "img"} & set(words)
    return ColumnName(
        says(_PICTURE) and not is_cited,
        says(_RECORDING),
        says(_ANSWER),
        says(_BESIDE),
        numbers[-1] if numbers else None,
        family,
    )
