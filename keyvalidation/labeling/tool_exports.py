"""Items with their labels, in the JSON that Label Studio and Argilla import."""

import json
import uuid
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import IO, Any, Literal

from sqlmodel import Session

from keyvalidation.content.messages import as_data_url
from keyvalidation.content.parts import ATTACHMENTS, attachments_of
from keyvalidation.intake.reading.records import as_text
from keyvalidation.questions.base import Form
from keyvalidation.store.attachments import read_file
from keyvalidation.store.tables import Item
from keyvalidation.tasks.current import CurrentTask, StoredLabel

Tool = Literal["label-studio", "argilla"]
_SOLE_QUESTION = "label"
_Answer = tuple[str, Form, str]  # its question's name and form, and its value


def write_for_tool(
    session: Session,
    tool: Tool,
    task: CurrentTask,
    labels: Sequence[tuple[StoredLabel, Item, str]],
    out: IO[bytes],
) -> None:
    """Write one record at a time, since each holds its item's files."""
    record = _label_studio_task if tool == "label-studio" else _argilla_record
    separator = ""
    out.write(b"[")
    for _, own in groupby(labels, lambda each: each[1].id):
        given = list(own)
        item = given[0][1]
        answers = {person: list(_answers(task, item, label)) for label, _, person in given}
        if answered := {person: each for person, each in answers.items() if each}:
            made = record(item, _fields(session, item), answered)
            out.write(f"{separator}\n{json.dumps(made, ensure_ascii=False, indent=1)}".encode())
            separator = ","
    out.write(b"\n]")


def _answers(task: CurrentTask, item: Item, label: StoredLabel) -> Iterator[_Answer]:
    for name, value in task.answers_of(label).items():
        if own := task.questions.get(name):
            form = own.kind.layout.form(task.content(item), own.scheme)
            yield name or _SOLE_QUESTION, form, value


def _label_studio_task(
    item: Item, fields: dict[str, str], answers: dict[str, list[_Answer]]
) -> dict[str, Any]:
    annotations = [
        {
            "completed_by": {"email": person},
            "result": [result for each in own for result in _results(*each)],
        }
        for person, own in answers.items()
    ]
    return {"data": {**item.meta, "id": item.name, **fields}, "annotations": annotations}


def _results(name: str, form: Form, value: str) -> Iterator[dict[str, Any]]:
    def result(kind: str, given: object, on: str = "input") -> dict[str, Any]:
        return {"from_name": name, "to_name": on, "type": kind, "value": given}

    if form.widget == "highlight":
        for mark in json.loads(value):
            place = {part: mark[part] for part in ("start", "end", "text")}
            yield result("labels", {**place, "labels": [mark["label"]]}, mark["in"])
    elif form.widget == "written":
        yield result("textarea", {"text": [value]})
    else:
        yield result("choices", {"choices": json.loads(value) if form.widget == "any" else [value]})


def _argilla_record(
    item: Item, fields: dict[str, str], answers: dict[str, list[_Answer]]
) -> dict[str, Any]:
    """Argilla knows people by a UUID, so each gets one that follows from their name."""
    responses: dict[str, list[dict[str, Any]]] = {}
    for person, own in answers.items():
        user = str(uuid.uuid5(uuid.NAMESPACE_OID, person))
        for name, form, value in own:
            given = json.loads(value) if form.widget in ("any", "highlight") else value
            responses.setdefault(name, []).append({"value": given, "user_id": user})
    return {"id": item.name, "fields": fields, "metadata": item.meta, "responses": responses}


def _fields(session: Session, item: Item) -> dict[str, str]:
    """The texts keep their marks, so that highlights keep their offsets."""
    fields = {name: as_text(value) for name, value in item.content.items() if name != ATTACHMENTS}
    for number, file in enumerate(attachments_of(item.content), 1):
        if (data := read_file(session, file.sha256)) is not None:  # or it has just been erased
            fields[f"{file.kind}_{number}"] = as_data_url(file.media_type, data)
    return fields
