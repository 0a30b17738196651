"""The choices that say how an uploaded file is read. Every page that reads a user's table has them."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any

import streamlit as st

from annotate import widgets
from annotate.file_form import FileForm, Fold
from keyvalidation.hashing import digest
from keyvalidation.intake.formats import FORMATS, PLAIN
from keyvalidation.intake.preview import record_places
from keyvalidation.intake.reading import InputFile
from keyvalidation.intake.reading.records import ReadOptions
from keyvalidation.intake.reading.sheet_names import sheet_option
from keyvalidation.intake.recipes import FileRecipe, written_conditions, written_maps
from keyvalidation.intake.sheet_choices import SheetChoices, sheet_choices
from keyvalidation.reports.reading import reused_sentence

FILE_KINDS = "CSV, TSV, JSON, JSON Lines, YAML, xlsx, Parquet or Inspect's .eval"


@dataclass(frozen=True)
class FileUse:
    """What a page reads a file for, which decides the choices that it offers."""

    is_given_back: bool = False  # so it is one table, and nothing is joined to it
    has_question: bool = False  # of a labelling tool's export
    folds: Sequence[Fold] = (Fold.MORE,)  # that it has, beside those of every file
    last_recipe: Callable[[InputFile], FileRecipe | None] = lambda file: None


@dataclass(frozen=True)
class Shaped:
    """A file with the person's choices. The page's own widgets start from `recipe`."""

    form: FileForm
    recipe: FileRecipe
    file: InputFile
    question: str | None = None
    is_reused: bool = False  # the recipe is that of the task's last import

    def kept(self, name: str) -> dict[str, Any]:
        """As `FileForm.kept`, for a choice that another recipe sets anew."""
        return self.form.kept(f"{digest(self.recipe.choices)[:8]} {name}")

    def starting_from(
        self, columns: Mapping[str, str], unmap: Sequence[str], images: Sequence[str]
    ) -> "Shaped":
        """These guesses fill in what the recipe leaves open."""
        own = self.recipe
        filled = {"columns": {**columns, **own.columns}, "unmap": own.unmap or tuple(unmap)}
        filled["image"] = own.image or tuple(images)
        return replace(self, recipe=own.model_copy(update=filled))

    def box(self, label: str, offered: list[str], start: str | None, **look: Any) -> str | None:
        """Only a box that starts empty can be cleared, so `start` goes in through the session's state."""
        kept = self.kept(f"{label} {start}")
        st.session_state.setdefault(kept["key"], start)
        offered = list(dict.fromkeys([*offered, *filter(None, [start])]))
        return st.selectbox(label, offered, None, accept_new_options=True, **kept, **look)

    def offer_recipe(self, recipe: FileRecipe) -> None:
        name = f"{PurePath(self.file.name).stem}.recipe.toml"
        with self.form.folds[Fold.SHAPE]:
            label = "Download these choices as a recipe"
            widgets.download(label, recipe.text.encode(), name, disabled=not recipe.choices)


def offer(upload: widgets.Upload, use: FileUse, work: Callable[[Shaped], None]) -> None:
    """Draw the choices, and then the rest of the page by `work`, while the files are on disk."""
    with widgets.explained(), ExitStack() as files:
        file = replace(files.enter_context(upload), is_alone=True)
        choices = sheet_choices(file)
        sheet = _sheets(upload, choices, use) if choices.names[1:] or choices.hidden else None
        if not sheet and choices.is_unclear and (use.is_given_back or not choices.are_tables):
            what = "one of this zip's tables" if choices.are_tables else "one or more sheets"
            widgets.notice(f"Choose {what} to go on.")
            return
        form = FileForm(upload, [*use.folds, Fold.TEXT, Fold.SHAPE])
        with form.explained():
            file = replace(file, options=_text_options(form, sheet))
            work(_shaped(form, file.sole_table() if use.is_given_back else file, use, files))


def _sheets(upload: widgets.Upload, choices: SheetChoices, use: FileUse) -> str | None:
    key = f"{upload.id} sheets"
    if choices.are_tables and use.is_given_back:
        return st.selectbox("Table", choices.names, None, key=key, placeholder="Choose one")
    chosen = st.multiselect(
        "Tables" if choices.are_tables else "Sheets",
        choices.names,
        format_func=lambda name: f"{name} (hidden)" if name in choices.hidden else name,
        key=key,
        placeholder="All of them" if choices.are_tables else "Choose one, several or all",
    )
    return sheet_option([each for each in choices.names if each in chosen])


def _text_options(form: FileForm, sheet: str | None) -> ReadOptions:
    with form.folds[Fold.TEXT], st.container(horizontal=True):
        encoding, separator = (
            st.text_input(label, **form.kept(label)) or None for label in ("Encoding", "Separator")
        )
        decimal = st.selectbox(
            "Decimal", ["comma", "point"], None, placeholder="As it seems", **form.kept("Decimal")
        )
    return ReadOptions(encoding, separator, decimal, sheet)  # type: ignore[arg-type]


def _shaped(form: FileForm, file: InputFile, use: FileUse, files: ExitStack) -> Shaped:
    places = form.folds[Fold.SHAPE].columns(1 if use.is_given_back else 2)
    if not use.is_given_back:
        with places[0]:
            label = "A second file, to join by id"
            if second := widgets.uploaded(label, f"{form.id} join"):
                file = replace(file, join=replace(files.enter_context(second), is_alone=True))
    with places[-1]:
        saved = widgets.uploaded("A recipe that you saved", f"{form.id} recipe")
    if saved:
        shaped = Shaped(form, FileRecipe.read(files.enter_context(saved)), file)
    elif (last := use.last_recipe(file)) and _is_wanted(form, last):
        shaped = Shaped(form, last, file, is_reused=True)
    else:
        shaped = Shaped(form, FileRecipe(), file)
    with form.folds[Fold.TEXT]:
        shaped = _with_format(shaped, use)
    with form.about_rows:
        return _with_rows(shaped)


def _is_wanted(form: FileForm, last: FileRecipe) -> bool:
    with form.body:
        said = st.empty()
        is_wanted = st.checkbox("Start from the last import's choices", True, **form.kept("last"))
    if is_wanted:
        with said:
            widgets.notice(reused_sentence(last.choices))
    return is_wanted


def _with_format(shaped: Shaped, use: FileUse) -> Shaped:
    recipe, file, question = shaped.recipe, shaped.file, None
    with st.container(horizontal=True):
        format = shaped.box("Format", [PLAIN, *FORMATS], recipe.format, placeholder="Recognised")
        if use.has_question:
            question = st.text_input("Question", recipe.question or "", **shaped.kept("Question"))
    no_header = st.checkbox("The file has no header", recipe.no_header, **shaped.kept("no header"))
    file = replace(file, format=format, options=replace(file.options, no_header=no_header))
    return replace(shaped, file=file, question=question or None)


def _with_rows(shaped: Shaped) -> Shaped:
    recipe, file = shaped.recipe, shaped.file
    left, middle, right = st.columns(3)
    with left:
        records = shaped.box(
            "Records at",
            record_places(file),
            recipe.records,
            placeholder="As found",
            help="Where the records are in nested JSON. Choose a place, or type a JSONPath.",
        )
    where = middle.text_area(
        "Only rows with",
        "\n".join(recipe.where),
        height="content",
        placeholder="split=test",
        help="COLUMN=VALUE, one on each line.",
        **shaped.kept("where"),
    )
    maps = right.text_area(
        "Read keys as",
        "\n".join(map("=".join, recipe.map.items())),
        height="content",
        placeholder="0=tie",
        help="FROM=TO, one on each line. It applies to keys, labels, verdicts and replies.",
        **shaped.kept("map"),
    )
    options = replace(
        file.options, records=records, where=written_conditions(where), maps=written_maps(maps)
    )
    return replace(shaped, file=replace(file, options=options))
