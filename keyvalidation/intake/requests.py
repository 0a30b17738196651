"""What a user asks of an import."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from keyvalidation.content.parts import Attachment
from keyvalidation.intake.published.habits import Habits
from keyvalidation.intake.reading import InputFile


@dataclass(frozen=True)
class ImportRequest:
    """`mapping` gives the column or path of each field that does not go by its own name."""

    file: InputFile
    mapping: Mapping[str, str] = field(default_factory=dict)
    format: str | None = None
    question: str | None = None
    skip_bad: bool = False
    credit: str | None = None
    redact: Sequence[str] = ()
    redact_patterns: Sequence[str] = ()
    pairs: int | None = None  # build at most this many pairs from single responses
    seed: int = 0
    unmapped: Sequence[str] = ()  # fields whose columns are only metadata
    habits: Habits = Habits()  # noqa: RUF009 (it is frozen)
    numbered: bool = False  # rows with no id are named by their places, and none are merged
    labels_are_keys: bool = False  # those of a labelling tool's export
    limit: int | None = None  # on the records that are read
    as_is: bool = False  # no sign of a misreading stops it
    reuses_recipe: bool = False  # it takes the task's last choices, if it makes none of its own
    has_earlier_maps: bool = False  # they are the last import's, so this file need not use them
    time: str | None = None  # the column that says when each was logged. By default it is found
    group: str | None = None  # a column whose rows share a group, from now on
    images: Sequence[str] = ()  # columns of images or PDFs. By default they are found
    needs_its_files: bool = False  # it stops at a column of files that it would not attach
    fetch_urls: bool = False
    fetch_from: Sequence[str] = ()  # hosts to fetch from too, although they are not public
    # Files that the project has already, as `WaitingFiles.linked` listed them in an earlier import.
    known_files: Mapping[str, Attachment] = field(default_factory=dict)
