"""Saying which columns of an uploaded file hold what, and seeing how it then reads."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace

import streamlit as st

from annotate import asking, widgets
from annotate.file_form import Fold
from annotate.shaping import Shaped
from keyvalidation.intake.attaching import MOST_FILES_TRIED
from keyvalidation.intake.attaching.choosing import NO_IMAGES
from keyvalidation.intake.columns import column_list, listed_columns, offered_fields
from keyvalidation.intake.first_row import Reading
from keyvalidation.intake.formats import FORMATS
from keyvalidation.intake.importing import ImportResult
from keyvalidation.intake.pairs import SOURCE_FIELDS, can_build
from keyvalidation.intake.preview import Preview, names_in, preview
from keyvalidation.intake.published.habits import Habits
from keyvalidation.intake.reading import InputFile
from keyvalidation.intake.reading.records import find_column, is_derived
from keyvalidation.intake.recipes import FileRecipe
from keyvalidation.intake.redaction.policy import NONE, PERSONAL
from keyvalidation.intake.requests import ImportRequest
from keyvalidation.questions.base import Kind
from keyvalidation.reports.blocks import Surface, joined
from keyvalidation.reports.intake import import_sentence
from keyvalidation.reports.reading import reading_blocks, reading_warnings
from keyvalidation.reports.redaction import left_unredacted
from keyvalidation.reports.states import Tone
from keyvalidation.wording import counted

ROWS_TRIED = 1000
_KEYS_ARE = {"As they seem": None, "Places, counted from 0": 0, "Places, counted from 1": 1}
_TYPED = "Choose a column, or type a path or a text that names several, as in `{title}: {body}`."


def show_start(shaped: Shaped, start: Preview) -> None:
    place = f", at {start.path}" if start.path.startswith("$") else ""
    widgets.heading("First rows", f"{start.format} format{place}", level=3)
    widgets.table(start.columns, start.rows)
    for problem in start.problems:
        widgets.notice(problem, "warning")
    if start.is_one_value:
        shaped.form.open(Fold.SHAPE)


def item_request(shaped: Shaped, kind: Kind, has_form: bool) -> ImportRequest:
    """Draw all the choices of an import into a task of this kind."""
    start, kept = preview(shaped.file, shaped.question, shaped.recipe.columns), shaped.form.kept
    show_start(shaped, start)
    budget = None
    if can_build(kind) and not (
        find_column(start.columns, kind.fields[0]) or kind.fields[0] in shaped.recipe.columns
    ):
        label = "If each row is one model's response, build this many pairs"
        budget = st.number_input(label, 1, 10**6, None, **kept("pairs"))
    fields = [*SOURCE_FIELDS, "context", "stratum"] if budget else offered_fields(kind)
    needed = ["input", *kind.fields, *(SOURCE_FIELDS if budget else ())]
    request = with_columns(
        shaped, start, fields, needed, () if has_form or kind.fields else ["response"]
    )
    with shaped.form.folds[Fold.MORE]:
        request = with_images(shaped, request, start.columns)
        when, shared = st.columns(2)
        time = when.selectbox(
            "Time of each request",
            start.names,
            None,
            placeholder="Found by its name",
            **kept("time"),
        )
        group = shared.selectbox(
            "Keep rows together by",
            start.columns,
            None,
            placeholder="Their passage, conversation or trace",
            **kept("group"),
        )
        request = with_redaction(shaped, request, "Redact, in this and every later import")
        skip_bad = st.checkbox("Leave out bad rows, and write them to a file", **kept("skip"))
    return replace(request, skip_bad=skip_bad, pairs=budget, time=time, group=group)


def with_columns(
    shaped: Shaped,
    start: Preview,
    fields: Sequence[str],
    needed: Sequence[str],
    unmatched: Sequence[str] = ("response",),
) -> ImportRequest:
    """A column that was matched by its name and is then cleared stays as metadata.

    The `unmatched` fields get a column only if one is chosen.
    """
    recipe, unmapped, places = shaped.recipe, [], st.columns(4)
    mapping = {field: each for field, each in recipe.columns.items() if field not in fields}
    for place, field in enumerate(fields):
        is_matched = field in needed or field not in unmatched
        match = find_column(start.names, field) if is_matched else None
        first = recipe.columns.get(field) or (None if field in recipe.unmap else match)
        with places[place % 4]:
            chosen = (
                _option_columns(shaped, start.names, first)
                if field == "options"
                else _column(shaped, field, start.names, first, placeholder="None")
            )
        if chosen and chosen != match:
            mapping[field] = chosen
        elif match and not chosen and field not in needed:
            unmapped.append(field)
    return ImportRequest(
        shaped.file,
        mapping,
        # The columns that were offered are those of this format.
        start.format if start.format in FORMATS else shaped.file.format,
        shaped.question,
        unmapped=[*unmapped, *(field for field in recipe.unmap if field not in fields)],
        habits=_habits(shaped, "options" in fields),
        has_earlier_maps=shaped.is_reused and shaped.file.options.maps == recipe.map,
    )


def _column(
    shaped: Shaped, field: str, names: list[str], first: str | None, placeholder: str
) -> str | None:
    hint = _TYPED if field == "input" else None
    return shaped.box(f"Column for {field}", names, first, placeholder=placeholder, help=hint)


def _option_columns(shaped: Shaped, names: list[str], first: str | None) -> str:
    given = listed_columns(first or "")
    if first and (first in names or (is_derived(first) and not first.startswith('"'))):
        given = [first]
    chosen = st.multiselect(
        "Columns for options",
        list(dict.fromkeys([*names, *given])),
        given,
        placeholder="None",
        accept_new_options=True,
        **shaped.kept(f"options {first}"),
    )
    return column_list(chosen) if chosen[1:] else "".join(chosen)


def _habits(shaped: Shaped, has_options: bool) -> Habits:
    recipe, ways = shaped.recipe, list(_KEYS_ARE.values())
    with st.container(horizontal=True, vertical_alignment="bottom"):
        at, kept = ways.index(recipe.key_index), shaped.kept("keys are")
        first = _KEYS_ARE[st.selectbox("Keys are", list(_KEYS_ARE), at, width=260, **kept)]
        if not has_options:
            return Habits(first)
        label = "Several options may be right"
        several = st.checkbox(label, recipe.several, **shaped.kept("several"))
    place = shaped.form.about_rows
    shuffle = place.checkbox("Shuffle the options", recipe.shuffle, **shaped.kept("shuffle"))
    return Habits(first, several, shuffle=shuffle)


def with_images(shaped: Shaped, request: ImportRequest, columns: list[str]) -> ImportRequest:
    chosen, other = st.columns(2, vertical_alignment="bottom")
    given = [each for each in shaped.recipe.image if each != NO_IMAGES]
    is_off = other.checkbox(
        "Attach nothing",
        NO_IMAGES in shaped.recipe.image,
        help="Images and PDFs are then left out.",
        **shaped.kept("no images"),
    )
    images = chosen.multiselect(
        "Columns of images or PDFs",
        list(dict.fromkeys([*columns, *given])),
        given,
        placeholder="Found by themselves",
        help="For a column of paths, upload a zip of the table with its files.",
        disabled=is_off,
        **shaped.kept("images"),
    )
    return replace(request, images=[NO_IMAGES] if is_off else images)


def with_redaction(shaped: Shaped, request: ImportRequest, label: str) -> ImportRequest:
    kept = shaped.form.kept
    kinds, pattern = st.columns(2)
    is_off = st.checkbox(
        "Redact nothing in this file",
        help="Credentials and card numbers are otherwise redacted.",
        **kept("no redaction"),
    )
    more = kinds.multiselect(
        label,
        [each.kind for each in PERSONAL],
        placeholder="Only credentials and card numbers",
        disabled=is_off,
        **kept("redact"),
    )
    own = pattern.text_input(
        "Also redact this regular expression", disabled=is_off, **kept("pattern")
    )
    if is_off:
        return replace(request, redact=[NONE])
    return replace(request, redact=more, redact_patterns=[own] if own else [])


def show_reading(
    shaped: Shaped, request: ImportRequest, read: Callable[[ImportRequest], Reading]
) -> ImportRequest:
    """Return the request, which passes over a stop if the person has said so."""
    shaped.offer_recipe(FileRecipe.of(request))
    if reading := shaped.form.tried(lambda as_is: read(replace(request, as_is=as_is))):
        for warning in reading_warnings(reading, Surface.PAGE):
            widgets.notice(warning, "warning")
        widgets.report(*reading_blocks(reading, Surface.PAGE))
        has_files = any(each.code == "unused_files" for each in reading.doubts)
        if has_files or list(left_unredacted(reading.redactions, Surface.PAGE)):
            shaped.form.open(Fold.MORE)  # which has the controls that those notes name
        st.caption(
            f"This preview reads up to {ROWS_TRIED:,} rows, or {MOST_FILES_TRIED} attachments."
        )
    return replace(request, as_is=shaped.form.as_is)


def with_fields(shaped: Shaped, fields: Sequence[str]) -> InputFile:
    """Return a file of labels, replies or verdicts, with the columns that were chosen for it."""
    names, given = names_in(shaped.file, fields), shaped.recipe.columns
    chosen: dict[str, str | None] = dict(given)
    places = shaped.form.folds[Fold.LAYOUT].columns(len(fields))
    for place, field in zip(places, fields, strict=True):
        with place:
            chosen[field] = _column(shaped, field, names, given.get(field), "By its name")
    file = replace(shaped.file, columns={field: each for field, each in chosen.items() if each})
    shaped.offer_recipe(FileRecipe.of_file(file))
    return file


def show_first(fields: Sequence[str], rows: Sequence[Sequence[str]] | None) -> None:
    if rows:
        widgets.heading("First rows", "as they were read", level=4)
        widgets.table(fields, rows)


def importing() -> AbstractContextManager[Callable[[int], None]]:
    return asking.stoppable(
        lambda rows: f"{counted(rows, 'row')} read. Leaving this page stops the import."
    )


def import_notice(result: ImportResult) -> tuple[str, Tone]:
    warnings = reading_warnings(result.reading, Surface.PAGE)
    warnings += [str(result.reading.stop)] if result.reading.stop else []
    left = left_unredacted(result.reading.redactions, Surface.PAGE)
    return joined(import_sentence(result), *left, *warnings), "warning" if warnings else "good"
