"""Redacting the tables that quote items: the record, the replies, and what was read from them."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from sqlalchemy import bindparam, update
from sqlmodel import Session, col, select

from keyvalidation.projects.erasure.rewriting import Rewriter
from keyvalidation.runs.revisions import revise_runs
from keyvalidation.store import tables
from keyvalidation.store.database import batches
from keyvalidation.store.tables import Reply, Row, Score, Vote
from keyvalidation.tasks.settle import count_votes_again

_Change = Callable[[Rewriter, Any, Any], Any]  # takes a column's value, and its whole row


def _text(rewriter: Rewriter, value: Any, _: Any) -> Any:
    return rewriter.text(value)


def _answer(rewriter: Rewriter, value: Any, row: Any) -> Any:
    return rewriter.answer(value, getattr(row, "question", ""))


def _answers(rewriter: Rewriter, value: Any, _: Any) -> Any:
    return rewriter.answers(value)


def _content(rewriter: Rewriter, value: Any, _: Any) -> Any:
    return rewriter.own(value)


# Each table that belongs to an item, with its columns that can hold the item's text.
OF_AN_ITEM: dict[Any, dict[str, _Change]] = {
    tables.Label: {"value": _answer, "answers": _answers, "note": _text},
    tables.Decision: {"key": _answer, "reason": _text, "undo_reason": _text},
    tables.ItemEdit: {"before": _content, "reason": _text},
    tables.Assignment: {"reviews": _answer},
    tables.Exercise: {"answers": _answers, "why": _text},
    tables.ExerciseAttempt: {"answers": _answers},
    tables.KeyDoubt: {"key": _answer, "suggested": _answer}
    | dict.fromkeys(("flaws", "others", "second_look"), _text),
    tables.Vote: {"error": _text},
    tables.Judgement: {"error": _text},
    tables.JudgeExample: {"why": _text},
}


def _rewrite(
    session: Session,
    model: Any,
    changes: Mapping[str, _Change],
    rewriter_of: Callable[[Any], Rewriter | None],
) -> list[Any]:
    """Change these columns in each row that has a rewriter. Return the rows that changed."""
    table, changed, updates = model.__table__, [], []
    for row in session.connection().execute(table.select().execution_options(yield_per=2000)):
        if rewriter := rewriter_of(row):
            old = {name: getattr(row, name) for name in changes}
            new = {name: changes[name](rewriter, value, row) for name, value in old.items()}
            if new != old:
                changed.append(row)
                keys = {f"its_{each.name}": getattr(row, each.name) for each in table.primary_key}
                updates.append(new | keys)
    same = (each == bindparam(f"its_{each.name}") for each in table.primary_key)
    statement = table.update().where(*same)
    for batch in batches(updates):
        session.connection().execute(statement, batch)
    return changed


def redact_work(session: Session, by_item: Mapping[int, Rewriter]) -> dict[Any, list[int]]:
    """Redact what belongs to these items. Return, by table, the item of each row that changed."""
    return {
        model: [
            row.item_id
            for row in _rewrite(session, model, changes, lambda row: by_item.get(row.item_id))
        ]
        for model, changes in OF_AN_ITEM.items()
    }


def redact_instructions(session: Session, rewriter: Rewriter) -> bool:
    """Redact what the task's judges are told, which may quote any item. Say whether any changed."""
    columns, task_id = {"instructions": _text}, rewriter.task.id
    return bool(
        _rewrite(
            session, tables.Judge, columns, lambda row: rewriter if row.task_id == task_id else None
        )
    )


def redact_replies(
    session: Session, by_subject: Mapping[str, Rewriter], new_subjects: Mapping[str, str]
) -> int:
    """Redact the replies about these subjects and count them. They are filed under the new text."""
    columns = dict.fromkeys(("text", "response"), _text)
    changed = _rewrite(session, Reply, columns, lambda row: by_subject.get(row.subject))
    for batch in batches(row.id for row in changed):
        voted = select(Vote.item_id).where(col(Vote.reply_id).in_(batch))
        count_votes_again(session, col(Row.item_id).in_(voted))
    refiling = update(Reply).where(col(Reply.subject) == bindparam("old"))
    for pairs in batches({"old": old, "new": new} for old, new in new_subjects.items()):
        session.connection().execute(refiling.values(subject=bindparam("new")), pairs)
    revise_runs(session)
    return len(changed)


def redact_scores(
    session: Session, run_ids: Collection[int], by_name: Callable[[str], Rewriter]
) -> None:
    """A score keeps its verdict, so that the board of a frozen version stands."""
    columns = {"answer": _answer, "reason": _text, "suspicion": _text}
    _rewrite(
        session, Score, columns, lambda row: by_name(row.row) if row.run_id in run_ids else None
    )
    revise_runs(session)
