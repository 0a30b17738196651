"""Verdicts that were recorded elsewhere: item, judge, verdict, and optionally order."""

import re
from collections import defaultdict
from dataclasses import replace

from sqlmodel import Session

from keyvalidation.checks.reading.markup import fold
from keyvalidation.content.types import Content
from keyvalidation.errors import AnswerkeyError
from keyvalidation.inference.catalog import find_model
from keyvalidation.inference.judging import same_family_warning
from keyvalidation.intake.reading import InputFile
from keyvalidation.intake.reading.records import Record
from keyvalidation.intake.writing import restored
from keyvalidation.judges.judging import store_judgements
from keyvalidation.judges.roster import RECORDED, candidates_of, judging_of, register_judge
from keyvalidation.questions.base import Judging
from keyvalidation.store.project import Project
from keyvalidation.tasks.current import CurrentTask, load_task
from keyvalidation.tasks.rows import item_id_of
from keyvalidation.wording import quoted

_Verdicts = dict[tuple[int, str], str | None]  # by item and part


def import_verdicts(
    project: Project, task_name: str, file: InputFile, question: str | None = None
) -> None:
    """Store a file's verdicts. A later file adds to a judge's recorded verdicts, and corrects them."""
    with project.write_task(task_name) as session:
        task = load_task(session, task_name).about(question)
        by_judge, simulated = _read(session, task, file)
        candidates = candidates_of(project, session, task)
        for name, verdicts in by_judge.items():
            identity = find_model(project, name).identity
            identity = replace(identity, simulated=identity.simulated or name in simulated)
            caution = same_family_warning([identity], candidates)
            judge = register_judge(session, task, identity, RECORDED, caution)
            rows = [
                {"judge_id": judge, "item_id": item, "part": part, "value": value}
                for (item, part), value in verdicts.items()
            ]
            store_judgements(session, task, rows)


def _read(
    session: Session, task: CurrentTask, file: InputFile
) -> tuple[dict[str, _Verdicts], set[str]]:
    judging = judging_of(task)
    by_judge: dict[str, _Verdicts] = defaultdict(dict)
    simulated, items, spellings = set(), dict[str, int](), dict[str, str]()
    for record in file.records(("item", "judge", "verdict")):
        with record.blamed():
            name, judge = restored(record.required("item")), restored(record.required("judge"))
            judge = spellings.setdefault(judge.casefold(), judge)
            items[name] = items.get(name) or item_id_of(session, task, name)
            if record.text("simulated").strip().lower() == "true":
                simulated.add(judge)
            parts = judging.findings(_value(task, record), _order(judging, record), task.scheme)
            for part, value in parts.items():
                if by_judge[judge].setdefault((items[name], part), value) != value:
                    hint = ' For the other order, give ab or ba in a column "order".'
                    raise AnswerkeyError(
                        f"{quoted(judge)} already has another verdict on {quoted(name)}. Keep one."
                        + (hint if judging.orders else ""),
                        code="conflicting_records",
                    )
    for judge, verdicts in by_judge.items():
        if not any(verdicts.values()) and len(by_judge) == 1:
            raise AnswerkeyError(
                f"{file.name}: no verdict of {quoted(judge)} is a label of this task "
                f"({', '.join(task.scheme.labels)}). Write them as labels.",
                code="unknown_label",
            )
    return by_judge, simulated


def _value(task: CurrentTask, record: Record) -> str | None:
    text = record.figure(restored(record.present("verdict").strip()))
    try:
        return task.kind.values.parse(text, Content(""), task.scheme) if text else None
    except AnswerkeyError:
        return None


def _order(judging: Judging, record: Record) -> str:
    order = re.sub(r"\W", "", fold(record.text("order"))) if judging.orders else ""
    if order not in ("", *judging.orders):
        raise AnswerkeyError(
            f"the order {quoted(order)} should be ab, ba or empty.", code="bad_value"
        )
    return order
