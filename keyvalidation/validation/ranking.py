"""How far each key is in doubt, from all that is known before a person looks at it.

A score adds up log odds: the models' answers, the row's stratum, its flaws and a second look. The
weights of the last two are judgements, which `validation.learning` corrects as decisions come in.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from math import log
from sys import intern
from typing import Any, NamedTuple

from sqlalchemy import bindparam, delete
from sqlmodel import Session, col, select

from keyvalidation.inference.recorded import RecordedModel, ReplySlot
from keyvalidation.questions.queries import query_check
from keyvalidation.store.database import batches, insert_many
from keyvalidation.store.engines import json_text
from keyvalidation.store.erasures import last_erasure
from keyvalidation.store.locks import whole_task
from keyvalidation.store.project import Project
from keyvalidation.store.tables import KeyDoubt, Row
from keyvalidation.tasks.current import CurrentTask
from keyvalidation.tasks.rows import RowWithLabels
from keyvalidation.validation.ballots import first_wordings
from keyvalidation.validation.flaws import Flaw, KeyedRow, find_flaws
from keyvalidation.validation.suspect_keys import ModelAnswer, SuspectKey, weighed_keys
from keyvalidation.validation.tally import counted_ballots
from keyvalidation.validation.voter_agreement import BallotCount
from keyvalidation.validation.voters import Ballot

# A `cause` is a flaw, a verdict of the second look, or one of these.
OUTVOTED, SCATTERED = "outvoted", "scattered"
WEIGHTS = {
    Flaw.QUERY_FAILS: 4.0,
    Flaw.NO_ROWS: 2.0,
    Flaw.CUTS_A_TIE: 2.0,
    Flaw.OTHER_KEY: 2.0,
    Flaw.REPEATED_KEY: 2.0,
    Flaw.MISSING_PART: 1.0,
    Flaw.EMPTY_OPTION: 0.5,
    Flaw.REPEATED_OPTION: 0.5,
    Flaw.GIVEN_AWAY: 0.5,
    "wrong": 2.0,
    "several": 1.0,
    "unclear": 1.0,
    "hard": -1.0,
}
_LEAST_PRIOR_ROWS = 5
_STORED_AT_ONCE = 1000
_NOTHING: dict[str, Any] = {}  # which most doubts share, and none changes
_Opinions = tuple[tuple[str, str, bool, str], ...]  # on one row: `ModelAnswer`s without it


@dataclass(frozen=True)
class RowDoubt:
    suggested: str | None = None
    against: int = 0
    with_key: int = 0
    further_models: int = 0
    flaws: Mapping[str, str] | None = None
    second_look: Mapping[str, str] | None = None


@dataclass(slots=True)
class _Doubt:
    """The columns of a `KeyDoubt`, which is many times as slow to make."""

    item_id: int
    task_id: int
    key: str
    score: float = 0
    cause: str = ""
    is_suspect: bool = False
    suggested: str | None = None
    against: int = 0
    with_key: int = 0
    flaws: dict[str, str] = field(default_factory=lambda: _NOTHING)
    others: dict[str, list[str]] = field(default_factory=lambda: _NOTHING)
    second_look: dict[str, str] | None = None


class _RankedRow(NamedTuple):
    name: str
    stratum: str
    is_reviewed: bool
    changed_at: float | None
    doubt: _Doubt
    opinions: _Opinions


_COLUMNS = [each.name for each in fields(_Doubt)]
_IDS: Any = bindparam("ids", expanding=True)
_DOUBTS = select(*(getattr(KeyDoubt, name) for name in _COLUMNS))
_CHANGES = select(Row.item_id, Row.changed_at).where(col(Row.item_id).in_(_IDS))


def _stored_doubts(session: Session, *conditions: Any) -> Iterator[_Doubt]:
    return (_Doubt(*each) for each in session.exec(_DOUBTS.where(*conditions)))


def doubts_on(
    session: Session, task: CurrentTask, rows: Sequence[RowWithLabels]
) -> dict[int, RowDoubt]:
    """Return, by item, the doubts on rows whose present keys have been ranked."""
    keys = {each.item.id: each.row.key for each in rows}
    return {
        each.item_id: RowDoubt(
            task.named(each.suggested),
            each.against,
            each.with_key,
            len(each.others),
            each.flaws,
            each.second_look,
        )
        for batch in batches(keys)
        for each in _stored_doubts(session, col(KeyDoubt.item_id).in_(batch))
        if task.named(each.key) == keys[each.item_id]
    }


def keyed_row(task: CurrentTask, sampled: RowWithLabels) -> KeyedRow:
    content, key = task.content(sampled.item), sampled.row.key or ""
    normal = task.kind.values.normal(key, content)
    return KeyedRow(sampled.item.name, content, normal, query_check(key, content))


def rank_keys(
    project: Project, task: CurrentTask, further: Sequence[RecordedModel] = ()
) -> BallotCount:
    """Count the vote, and rank its keys. No transaction is longer than a batch of rows.

    `further` models are not voters. What they answered is remembered for later rankings.
    """
    with project.read() as session:
        erasure = last_erasure(session)
        stored = {
            each.item_id: each for each in _stored_doubts(session, KeyDoubt.task_id == task.id)
        }
    rows, shared, count = list[_RankedRow](), dict[_Opinions, _Opinions](), BallotCount()

    def keyed_rows() -> Iterator[KeyedRow]:
        for sampled, ballots in counted_ballots(project, task):
            row, keyed = sampled.row, keyed_row(task, sampled)
            doubt = _doubt_on(task, sampled, stored.get(row.item_id))
            if further and not sampled.is_reviewed:
                doubt.others = {**doubt.others, **dict(_answers(task, sampled, further))}
            said = shared.setdefault(own := tuple(_opinions(task, keyed, ballots, doubt)), own)
            name, stratum = intern(keyed.name), intern(row.stratum)
            rows.append(_RankedRow(name, stratum, sampled.is_reviewed, row.changed_at, doubt, said))
            count.add(task, row, ballots)
            yield keyed

    flaws = find_flaws(keyed_rows())
    _weigh(task, rows, flaws)
    changed = (each for each in rows if each.doubt != stored.get(each.doubt.item_id))
    for batch in batches(changed, _STORED_AT_ONCE):
        with project.derive(whole_task(task.name)) as session:
            _store(session, batch)
    with project.read() as session:
        is_whole = last_erasure(session) == erasure  # an erasure marks every row as changed
    return count if is_whole else rank_keys(project, task, further)


def _doubt_on(task: CurrentTask, sampled: RowWithLabels, stored: _Doubt | None) -> _Doubt:
    key = task.identified(sampled.row.key or "")
    if stored and (stored.key == key or sampled.is_reviewed):
        return replace(stored)
    return _Doubt(sampled.item.id, task.id, key)


def _opinions(
    task: CurrentTask, row: KeyedRow, ballots: Sequence[Ballot], doubt: _Doubt
) -> Iterator[tuple[str, str, bool, str]]:
    said = {
        each.voter.name: [each.voter.family or each.voter.id, each.verdict, each.answer]
        for each in ballots
        if each.answer
    }
    others = {model: [*own[:2], task.named(own[2])] for model, own in doubt.others.items()}
    answers, first = {**others, **said}, {}
    if row.query:
        first = first_wordings(row.query, (own[2] or "" for own in {**said, **answers}.values()))
    for model, (family, verdict, answer) in answers.items():
        wording = first.get(answer or "", answer or "")
        yield model, family or "", verdict == "correct", wording


def _weigh(
    task: CurrentTask,
    rows: Sequence[_RankedRow],
    flaws: Mapping[str, dict[str, str]],
) -> None:
    """A reviewed row keeps the doubt on which it was decided, for the order to learn from."""
    opinions = (ModelAnswer(row.name, *each) for row in rows for each in row.opinions)
    weighed = {each.id: each for each in weighed_keys(opinions)}
    unreviewed = [each for each in rows if not each.is_reviewed]
    for row in unreviewed:
        if not (found := weighed.get(row.name)):
            found = weighed[row.name] = SuspectKey(row.name, "", 0, 0, 1)
        row.doubt.against = found.against
        row.doubt.with_key = found.with_key
        row.doubt.flaws = flaws.get(row.name, _NOTHING)
        row.doubt.suggested = task.identified(found.answer) if found.is_outvoted else None
    lifts = _stratum_lifts(rows)
    for row in unreviewed:
        _score(row.doubt, weighed[row.name].ratio, lifts[row.stratum])


def _store(session: Session, rows: Sequence[_RankedRow]) -> None:
    """A row that has been decided, edited or erased since it was read keeps what it has."""
    connection = session.connection()
    now = connection.execute(_CHANGES, {"ids": [each.doubt.item_id for each in rows]})
    as_read = set(map(tuple, now))
    doubts = [each.doubt for each in rows if (each.doubt.item_id, each.changed_at) in as_read]
    if doubts:
        ids = [each.item_id for each in doubts]
        connection.execute(delete(KeyDoubt).where(col(KeyDoubt.item_id).in_(_IDS)), {"ids": ids})
        insert_many(connection, KeyDoubt.__tablename__, _COLUMNS, list(map(_as_stored, doubts)))


def _as_stored(doubt: _Doubt) -> list[Any]:
    values = (getattr(doubt, name) for name in _COLUMNS)
    return [
        (json_text(each) if each else "{}") if isinstance(each, dict) else each for each in values
    ]


def _answers(
    task: CurrentTask, sampled: RowWithLabels, models: Sequence[RecordedModel]
) -> Iterator[tuple[str, list[str]]]:
    check = task.check(sampled.item, sampled.row.key or "")
    for model in models if check.key is not None else ():
        if reply := model.replies.get(ReplySlot(sampled.item.name)):
            found, identity = check.apply(reply.text), model.identity
            if found.answer and not found.undecided:
                answer = task.identified(task.kind.prompting.from_answer(found.answer))
                yield identity.name, [identity.family or identity.id, found.verdict, answer]


def _stratum_lifts(rows: Sequence[_RankedRow]) -> dict[str, float]:
    """Errors cluster. This is each stratum's share of strongly contested rows, over the task's.

    A row is strongly contested when models agree on another answer, and none gives the key. Shares
    are drawn towards the task's as far as chance explains their spread: a beta-binomial prior, by
    the method of moments (Kleinman, 1973).
    """
    sizes, strong = Counter(each.stratum for each in rows), Counter[str]()
    for row in rows:
        strong[row.stratum] += row.doubt.against > 1 and not row.doubt.with_key
    total, usual = sizes.total(), strong.total() / max(sizes.total(), 1)
    spread = sum(size * (strong[name] / size - usual) ** 2 for name, size in sizes.items())
    by_chance = usual * (1 - usual) * (len(sizes) - 1)
    if spread <= by_chance + 1e-9:
        return dict.fromkeys(sizes, 1.0)
    room = total - sum(size**2 for size in sizes.values()) / total - (len(sizes) - 1)
    prior_rows = max(usual * (1 - usual) * room / (spread - by_chance) - 1, _LEAST_PRIOR_ROWS)
    return {
        name: (strong[name] / usual + prior_rows) / (size + prior_rows)
        for name, size in sizes.items()
    }


def _score(doubt: _Doubt, ratio: float, lift: float) -> None:
    found = [*doubt.flaws, *([doubt.second_look["verdict"]] if doubt.second_look else [])]
    parts = {OUTVOTED if doubt.suggested else SCATTERED: log(ratio)}
    parts |= {each: WEIGHTS[each] for each in found}
    doubt.score = round(sum(parts.values()) + log(lift), 6)
    doubt.cause = max(parts, key=lambda each: (parts[each], each))
    doubt.is_suspect = bool(doubt.suggested) or any(WEIGHTS[each] > 0 for each in found)
