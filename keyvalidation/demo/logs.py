"""What the demo's logs of a support bot and of an agent have in common."""

import json
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from string import Template
from typing import Any

from keyvalidation.files import bundled
from keyvalidation.questions.forms import TaskForm

_GOODS = (
    *("floor lamp", "oak stool", "wool rug", "wall clock", "kettle", "mirror", "laundry basket"),
    *("desk fan", "glass vase", "coat stand", "toaster", "bedside table", "picture frame"),
)


@dataclass(frozen=True)
class LoggedCase:
    """A row of a log, with what a careful reviewer would answer about its reply."""

    row: dict[str, Any]
    ending: str  # of the reply, by which a simulated judge knows it
    answers: dict[str, str]
    reasons: dict[str, str]  # for each criterion that it fails
    is_subtle: bool = False


def read_data(name: str) -> dict[str, Any]:
    return tomllib.loads((bundled("data") / "demo" / name).read_text("utf-8"))


def order_of(number: int) -> str:
    return f"A-{20417 + 139 * number}"


def filled(text: str, number: int) -> str:
    """Put in the order and the goods of the case with this number."""
    own = {"order": order_of(number), "other": order_of(number + 500)}
    return Template(text).safe_substitute(own, item=_GOODS[number % len(_GOODS)])


def judge_entries(case: LoggedCase, form: TaskForm) -> Iterator[dict[str, Any]]:
    """Yield what a simulated judge says about the case, on each criterion of the form."""
    for question in form.criteria:
        passing = _verdict("yes", "I found nothing that speaks against it.")
        reason = case.reasons.get(question.name)
        failing = _verdict("no", reason or "One statement is worded more firmly than its source.")
        yield {
            "when": [case.ending, question.ask],
            "answer": failing if reason else passing,
            "slips": [passing if reason else failing],
            "hard": bool(reason) and case.is_subtle,
        }


def _verdict(verdict: str, reason: str) -> str:
    return json.dumps({"reason": reason, "verdict": verdict})


def label_rows(
    case: LoggedCase, by_person: Mapping[str, Mapping[str, str]]
) -> list[dict[str, str]]:
    return [
        {"item": case.row["id"], "annotator": name, "question": question, "label": label}
        for name, answers in by_person.items()
        for question, label in answers.items()
    ]
