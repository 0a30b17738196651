"""A form as a TOML file, and the starting forms."""

import json
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass

from keyvalidation.errors import AnswerkeyError
from keyvalidation.files import bundled
from keyvalidation.intake.reading import InputFile
from keyvalidation.questions.forms import TaskForm, checked_form

STARTING_FORMS = {
    "reply": "A reply",
    "rag": "A RAG answer",
    "agent": "An agent's run",
    "pair": "A pair, with reasons",
}
_MAX_CHARACTERS = 1_000_000


@dataclass(frozen=True)
class FormFile:
    form: TaskForm
    guideline: str  # to start from, where the task is given no other


def read_form(text: str, name: str) -> FormFile:
    try:
        if len(text) > _MAX_CHARACTERS:
            raise ValueError(f"it is longer than {_MAX_CHARACTERS:,} characters")
        fields = tomllib.loads(text.removeprefix("\ufeff"))
        guideline = str(fields.pop("guideline", ""))
        return FormFile(checked_form(fields), guideline)
    except AnswerkeyError as error:
        raise AnswerkeyError(f"{name}: {error}", code=error.code) from error
    except (ValueError, RecursionError) as error:
        raise AnswerkeyError(
            f"{name}: this is not a form in TOML: {error}. Correct it.", code="bad_form"
        ) from error


def starting_form(name: str) -> FormFile:
    return read_form((bundled("data") / "forms" / f"{name}.toml").read_text("utf-8"), name)


def form_in(file: InputFile) -> FormFile:
    """Read a form's file or, where there is no such file, the starting form of its name."""
    if (name := str(file.path)) in STARTING_FORMS and not file.path.is_file():
        return starting_form(name)
    return read_form(file.text(), name)


def form_text(form: TaskForm) -> str:
    """What `read_form` reads as this form."""
    tables = [("[run]", form.run.model_dump(mode="json"))] if form.run else []
    tables += [("[[questions]]", each) for each in form.as_json()["questions"]]
    tables += [("[chinese]", form.chinese)] if form.chinese else []
    return "\n".join("\n".join([title, *_pairs(own), ""]) for title, own in tables)


def _pairs(table: Mapping[str, object]) -> list[str]:
    def name_of(name: str) -> str:
        return name if name.isascii() and name.isidentifier() else _value(name)

    return [f"{name_of(name)} = {_value(value)}" for name, value in table.items()]


def _value(value: object) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(_pairs(value))} }}"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
