"""How far each key is in doubt, from all that is known before a person looks at it.

A score adds up log odds: the models' answers, the row's stratum, its flaws and a second look. The
weights of the last two are judgements, which `validation.learning` corrects as decisions come in.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import log

from sqlmodel import Session, col, select

from keyvalidation.inference.recorded import RecordedModel, ReplySlot
from keyvalidation.questions.queries import query_check
from keyvalidation.store.database import batches
from keyvalidation.store.tables import KeyDoubt, Row, State
from keyvalidation.tasks.access import UNSHOWN
from keyvalidation.tasks.current import CurrentTask
from keyvalidation.tasks.rows import RowWithLabels, rows_where
from keyvalidation.validation.ballots import first_wordings, with_ballots
from keyvalidation.validation.flaws import Flaw, KeyedRow, find_flaws
from keyvalidation.validation.suspect_keys import ModelAnswer, SuspectKey, weighed_keys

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


@dataclass(frozen=True)
class RowDoubt:
    suggested: str | None = None
    against: int = 0
    with_key: int = 0
    further_models: int = 0
    flaws: Mapping[str, str] | None = None
    second_look: Mapping[str, str] | None = None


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
        for each in session.exec(select(KeyDoubt).where(col(KeyDoubt.item_id).in_(batch)))
        if task.named(each.key) == keys[each.item_id]
    }


def keyed_row(task: CurrentTask, sampled: RowWithLabels) -> KeyedRow:
    content, key = task.content(sampled.item), sampled.row.key or ""
    normal = task.kind.values.normal(key, content)
    return KeyedRow(sampled.item.name, content, normal, query_check(key, content))


def rank_keys(session: Session, task: CurrentTask, further: Sequence[RecordedModel] = ()) -> None:
    """`further` models are not voters. What they answered is remembered for later rankings."""
    stored = select(KeyDoubt).where(KeyDoubt.task_id == task.id)
    doubts = {each.item_id: each for each in session.exec(stored)}
    rows, opinions = list[RowWithLabels](), list[ModelAnswer]()
    settled = rows_where(session, task, Row.state == State.SETTLED, access=UNSHOWN)
    for sampled, ballots in with_ballots(session, task, settled):
        name, doubt = sampled.item.name, _doubt_on(session, task, sampled, doubts)
        rows.append(sampled)
        if further and not sampled.is_reviewed:
            doubt.others = {**doubt.others, **dict(_answers(task, sampled, further))}
        said = {
            each.voter.name: [each.voter.family or each.voter.id, each.verdict, each.answer]
            for each in ballots
            if each.answer
        }
        others = {model: [*own[:2], task.named(own[2])] for model, own in doubt.others.items()}
        answers, first = {**others, **said}, {}
        if query := query_check(sampled.row.key or "", task.content(sampled.item)):
            first = first_wordings(query, (own[2] or "" for own in {**said, **answers}.values()))
        opinions += [
            ModelAnswer(
                name,
                model,
                family or "",
                verdict == "correct",
                first.get(answer or "", answer or ""),
            )
            for model, (family, verdict, answer) in answers.items()
        ]
    weighed = {each.id: each for each in weighed_keys(opinions)}
    flaws = find_flaws([keyed_row(task, each) for each in rows])
    # A reviewed row keeps the doubt on which it was decided, for the order to learn from.
    unreviewed = [each for each in rows if not each.is_reviewed]
    for sampled in unreviewed:
        name, doubt = sampled.item.name, doubts[sampled.item.id]
        found = weighed.setdefault(name, SuspectKey(name, "", 0, 0, 1))
        doubt.against = found.against
        doubt.with_key = found.with_key
        doubt.flaws = flaws.get(name, {})
        doubt.suggested = task.identified(found.answer) if found.is_outvoted else None
    lifts = _stratum_lifts(rows, doubts)
    for sampled in unreviewed:
        ratio, lift = weighed[sampled.item.name].ratio, lifts[sampled.row.stratum]
        _score(doubts[sampled.item.id], ratio, lift)
    session.flush()


def _doubt_on(
    session: Session, task: CurrentTask, sampled: RowWithLabels, doubts: dict[int, KeyDoubt]
) -> KeyDoubt:
    item_id, key = sampled.item.id, task.identified(sampled.row.key or "")
    if (doubt := doubts.get(item_id)) is None:
        doubt = doubts[item_id] = KeyDoubt(item_id=item_id, task_id=task.id, key=key)
        session.add(doubt)
    elif doubt.key != key and not sampled.is_reviewed:
        doubt.key, doubt.others, doubt.second_look = key, {}, None
    return doubt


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


def _stratum_lifts(
    rows: Sequence[RowWithLabels], doubts: Mapping[int, KeyDoubt]
) -> dict[str, float]:
    """Errors cluster. This is each stratum's share of strongly contested rows, over the task's.

    A row is strongly contested when models agree on another answer, and none gives the key. Shares
    are drawn towards the task's as far as chance explains their spread: a beta-binomial prior, by
    the method of moments (Kleinman, 1973).
    """
    sizes, strong = Counter(each.row.stratum for each in rows), Counter[str]()
    for sampled in rows:
        doubt = doubts[sampled.item.id]
        strong[sampled.row.stratum] += doubt.against > 1 and not doubt.with_key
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


def _score(doubt: KeyDoubt, ratio: float, lift: float) -> None:
    found = [*doubt.flaws, *([doubt.second_look["verdict"]] if doubt.second_look else [])]
    parts = {OUTVOTED if doubt.suggested else SCATTERED: log(ratio)}
    parts |= {each: WEIGHTS[each] for each in found}
    doubt.score = round(sum(parts.values()) + log(lift), 6)
    doubt.cause = max(parts, key=lambda each: (parts[each], each))
    doubt.is_suspect = bool(doubt.suggested) or any(WEIGHTS[each] > 0 for each in found)
