"""A recipe: a user's choices for reading a file, to be saved and used on the next one like it."""

import tomllib
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, Literal, Self

import tomlkit
from pydantic import BaseModel, ConfigDict, ValidationError
from sqlmodel import Session, col, select

from keyvalidation.errors import AnswerkeyError, first_problem
from keyvalidation.files import write_whole
from keyvalidation.intake.attaching.choosing import NO_IMAGES
from keyvalidation.intake.columns import listed_columns
from keyvalidation.intake.formats import PLAIN
from keyvalidation.intake.formats.base import without
from keyvalidation.intake.keyed_files import quiet_reader
from keyvalidation.intake.published.habits import Habits
from keyvalidation.intake.reading import InputFile
from keyvalidation.intake.reading.records import find_column
from keyvalidation.intake.requests import ImportRequest
from keyvalidation.store.tables import Source
from keyvalidation.tasks.current import CurrentTask
from keyvalidation.wording import quoted

_MOST_CHARACTERS = 1_000_000
_ROWS_TRIED = 20


class FileRecipe(BaseModel):
    """Its keys are named as the flags are. What suits one file alone, such as an encoding, is not kept."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    format: str | None = None
    records: str | None = None
    where: tuple[str, ...] = ()
    no_header: bool = False
    question: str | None = None
    key_index: Literal[0, 1] | None = None
    several: bool = False
    shuffle: bool = False
    unmap: tuple[str, ...] = ()
    image: tuple[str, ...] = ()
    columns: dict[str, str] = {}
    map: dict[str, str] = {}

    @classmethod
    def of_file(cls, file: InputFile, **more: Any) -> Self:
        options = file.options
        own = {"format": file.format, "columns": file.columns, "map": options.maps}
        own |= {name: getattr(options, name) for name in ("records", "where", "no_header")}
        return cls.model_validate(own | more)

    @classmethod
    def of(cls, request: ImportRequest) -> Self:
        """A format is a choice only where columns would otherwise be looked for in the plain table."""
        habits = request.habits
        return cls.of_file(
            request.file,
            format=request.format if request.mapping or request.format == PLAIN else None,
            columns=request.mapping,
            question=request.question,
            key_index=habits.first_index,
            several=habits.several,
            shuffle=habits.shuffle,
            unmap=request.unmapped,
            image=request.images,
        )

    @classmethod
    def read(cls, file: InputFile) -> Self:
        try:
            if len(text := file.text()) > _MOST_CHARACTERS:
                raise ValueError(f"it is longer than {_MOST_CHARACTERS:,} characters")
            return cls.model_validate(tomllib.loads(text))
        except ValidationError as error:
            said = first_problem(error)
        except (ValueError, RecursionError) as error:
            said = f"this is not a recipe in TOML: {error}. Correct it."
        raise AnswerkeyError(f"{file.name}: {said}", code="bad_recipe", option="recipe")

    @property
    def choices(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)

    @property
    def text(self) -> str:
        return tomlkit.dumps(self.choices)

    def save(self, path: Path) -> None:
        """Only an earlier recipe is written over."""
        try:
            if path.exists():
                self.read(InputFile(path))
        except AnswerkeyError:
            said = f"{path} is there already, and is no recipe. Name another file."
            raise AnswerkeyError(said, code="bad_file_name", option="save-recipe") from None
        write_whole(path, self.text.encode())

    def as_stored(self, task: CurrentTask) -> dict[str, Any] | None:
        """Labels are kept by identity, and their places as a map, so that both outlast a change to them."""
        labels, own = task.scheme.labels, self
        if labels and (first := self.key_index) is not None:
            places = {str(at): each for at, each in enumerate(labels, first)}
            given = {old: places.get(new, new) for old, new in self.map.items()}
            own = self.model_copy(update={"key_index": None, "map": places | given})
        identities = {each.casefold(): task.choices.identities.get(each, each) for each in labels}
        targets = {old: identities.get(new.strip().casefold(), new) for old, new in own.map.items()}
        return own.model_copy(update={"map": targets}).choices or None

    def under_file(self, file: InputFile) -> InputFile:
        """Return the file with these choices, wherever it has none of its own."""
        own = file.options
        options = replace(
            own,
            records=own.records or self.records,
            where=own.where or self.where,
            no_header=own.no_header or self.no_header,
            maps={**self.map, **own.maps},
        )
        columns = {**self.columns, **file.columns}
        return replace(file, options=options, columns=columns, format=file.format or self.format)

    def under(self, request: ImportRequest) -> ImportRequest:
        """Return the request with these choices, wherever it has none of its own."""
        own = request.habits
        first = self.key_index if own.first_index is None else own.first_index
        columns = {
            name: each for name, each in self.columns.items() if name not in request.unmapped
        }
        return replace(
            request,
            file=replace(request.file, options=self.under_file(request.file).options),
            mapping={**columns, **request.mapping},
            format=request.format or self.format,
            question=request.question or self.question,
            unmapped=[
                *request.unmapped,
                *(one for one in self.unmap if one not in request.mapping),
            ],
            habits=Habits(first, own.several or self.several, shuffle=own.shuffle or self.shuffle),
            images=request.images or self.image,
        )

    def fits(self, request: ImportRequest) -> bool:
        """Whether the file has every column that this names. A pipe cannot be tried, and then read."""
        wanted = self.under(request)
        if self.no_header or not wanted.file.can_be_read_twice:
            return False
        reader = quiet_reader(wanted)
        try:
            found = reader.records([wanted.mapping.get("input", "input")])
            rows = [each for each in islice(found, _ROWS_TRIED) if not each.problem]
        except AnswerkeyError:
            return False

        def is_there(name: str) -> bool:
            return any(find_column(row.fields, name) or row.get(name) is not None for row in rows)

        names = self.columns.values()
        return all(is_there(each) or all(map(is_there, listed_columns(each))) for each in names)


def written_conditions(text: str) -> tuple[str, ...]:
    """Read a COLUMN=VALUE from each line."""
    return tuple(_equations(text, "where", "split=test"))


def written_maps(text: str) -> dict[str, str]:
    """Read a FROM=TO from each line."""
    pairs = (each.rpartition("=") for each in _equations(text, "map", "0=tie"))
    return {old.strip(): new.strip() for old, _, new in pairs}


def _equations(text: str, option: str, example: str) -> list[str]:
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    if odd := next((each for each in lines if "=" not in each), None):
        said = f"{quoted(odd)} should have = in it, as in {example}."
        raise AnswerkeyError(said, code="bad_value", option=option)
    return lines


def last_recipe(session: Session, task: CurrentTask) -> FileRecipe | None:
    """Return the choices of the task's latest import that had any, unless it has been undone."""
    standing = Source.task_id == task.id, col(Source.undone_at).is_(None)
    query = select(Source.recipe).where(*standing, col(Source.recipe).is_not(None))
    found = session.exec(query.order_by(col(Source.id).desc())).first()
    if not found:
        return None
    if found.get("image") == [NO_IMAGES]:  # the next file's pictures may well be needed
        found = without(found, "image")
    targets = {old: task.choices.names.get(new, new) for old, new in found.get("map", {}).items()}
    return FileRecipe.model_validate({**found, "map": targets})
