"""Exports of Label Studio and Argilla, which bring their labels with them."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from keyvalidation.intake.formats.base import (
    Fields,
    GivenLabel,
    LogEntry,
    LogFormat,
    as_object,
    as_objects,
    without,
)
from keyvalidation.intake.formats.losses import Loss, Losses
from keyvalidation.intake.reading.records import as_structure, find_column

_USUAL_INPUTS = ("input", "text", "prompt", "question", "messages", "image", "ocr", "pdf")
_OUR_TEXTS = re.compile(r"response|context|a|b|(?:passage|turn) \d+")
_BOOKKEEPING = ("annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement")


class LabelStudioFormat(LogFormat):
    """The full JSON export, or the JSON_MIN and CSV exports, which have a row for each annotation."""

    name = "label-studio"
    marks = ("annotations", "annotation_id")
    brings_labels = True

    def __init__(self, question: str | None = None, form: Sequence[str] = ()) -> None:
        """A flat export's labels are in the columns of a `form`'s questions, or of this one."""
        self._question, self._form = question, form

    def recognises(self, fields: Fields) -> bool:
        names = fields.keys()
        return {"data", "annotations"} <= names or {"annotator", "annotation_id"} <= names

    def entries(self, fields: Fields) -> Iterator[LogEntry]:
        if "annotations" not in fields:
            yield self._flat_annotation(fields)
            return
        labels: dict[tuple[str, str], Any] = {}
        for each in as_objects(fields["annotations"]):
            own: dict[str, Any] = {}
            for result in () if each.get("was_cancelled") else as_objects(each.get("result")):
                if not isinstance(name := result.get("from_name"), str):
                    continue
                if marks := _marks([result.get("value")], result.get("to_name")):
                    own[name] = [*as_objects(own.get(name)), *marks]
                else:
                    own[name] = _chosen(result.get("value"))
            who = _annotator(each.get("completed_by"))
            labels |= {(name, who): value for name, value in own.items()}
        given = [GivenLabel(name, who, value) for (name, who), value in labels.items()]
        yield LogEntry(_with_input({"id": fields.get("id")}, as_object(fields.get("data"))), given)

    def _flat_annotation(self, fields: Fields) -> LogEntry:
        data, who = without(fields, "id", *_BOOKKEEPING), _annotator(fields.get("annotator"))
        given, losses = [], Losses()
        for name in self._form or [self._question or "label"]:
            if (column := find_column(data, name)) is None:
                # JSON_MIN leaves out a question that the annotator did not answer.
                losses[Loss.MISSING_LABELS] += not self._form
            elif not self._form:
                if (value := _chosen(data.pop(column))) not in (None, ""):
                    given.append(GivenLabel(self._question or column, who, value))
            elif (value := data.pop(column)) not in (None, ""):
                given.append(GivenLabel(name, who, _marks(value) or _chosen(value)))
        return LogEntry(_with_input({"id": fields.get("id")}, data), given, losses)


def _marks(regions: Any, on: object = None) -> list[Fields]:
    """The regions of a Labels tag, as highlights. Its text is named only if we call it the same."""
    place = {"in": on} if isinstance(on, str) and _OUR_TEXTS.fullmatch(on) else {}
    return [
        place | {name: each.get(name) for name in ("start", "end", "text")} | {"label": label}
        for each in as_objects(regions)
        if "start" in each and isinstance(each.get("labels"), list)
        for label in each["labels"]
    ]


def _annotator(who: Any) -> str:
    if isinstance(who, dict):
        who = who.get("email") or who.get("id")
    return f"label-studio-{who}" if str(who).isdigit() else str(who)


def _chosen(value: Any) -> Any:
    """The value of a Choices, TextArea, Rating, Number or Pairwise tag."""
    value = as_structure(value)
    if isinstance(value, list) and len(value) == 1:
        return _chosen(value[0])
    if not isinstance(value, dict):
        return value
    if "selected" in value:
        return {"left": "a", "right": "b"}.get(str(value["selected"]), value["selected"])
    names = [name for name in ("choices", "text", "rating", "number") if name in value]
    return _chosen(value[names[0]]) if names and "start" not in value else value


class ArgillaFormat(LogFormat):
    """Records from `to_json`, or the flattened ones of `to_datasets` and the Hub."""

    name = "argilla"
    marks = ("responses", "_server_id")
    brings_labels = True

    def recognises(self, fields: Fields) -> bool:
        return {"fields", "responses"} <= fields.keys() or "_server_id" in fields

    def entries(self, fields: Fields) -> Iterator[LogEntry]:
        if "fields" in fields:
            data, rest = as_object(fields["fields"]), as_object(fields.get("metadata"))
            answers = [
                (name, each.get("user_id"), each.get("value"))
                for name, given in as_object(fields.get("responses")).items()
                for each in as_objects(given)
            ]
        else:
            opinions = [name for name in fields if ".responses" in name or ".suggestion" in name]
            data, rest = without(fields, "id", "status", "_server_id", *opinions), {}
            answers = list(_flat_responses(fields))
        # Suggestions are a model's, so they are left behind.
        given = [GivenLabel(name, f"argilla-{str(who)[:8]}", value) for name, who, value in answers]
        yield LogEntry(_with_input({**rest, "id": fields.get("id")}, data), given)


def _flat_responses(fields: Fields) -> Iterator[tuple[str, Any, Any]]:
    for column in (name for name in fields if name.endswith(".responses")):
        values, users, states = (
            each if isinstance(each := as_structure(fields.get(column + part)), list) else []
            for part in ("", ".users", ".status")
        )
        for place, (value, user) in enumerate(zip(values, users, strict=False)):
            if states[place : place + 1] not in (["draft"], ["discarded"]):
                yield column.removesuffix(".responses"), user, value


def _with_input(outer: Fields, data: Fields) -> Fields:
    usual = next((column for name in _USUAL_INPUTS if (column := find_column(data, name))), None)
    column = usual or (next(iter(data)) if len(data) == 1 else None)
    return {**outer, **data, **({"input": data[column]} if column else {})}
