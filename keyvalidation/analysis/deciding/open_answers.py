"""The distinct answers that wait for people, in the order in which to decide them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from sqlmodel import col

from keyvalidation.analysis.deciding.sample import (
    LEAST_SAMPLE,
    Mark,
    find_draw,
    place_in_draw,
    sampled_pools,
)
from keyvalidation.checks import Check, parse_check
from keyvalidation.checks.registry import with_markers
from keyvalidation.datasets.frozen import FrozenRow, FrozenVersion
from keyvalidation.datasets.unshown import rules_of
from keyvalidation.errors import AnswerkeyError
from keyvalidation.grading.reply_decisions import StatedAnswer, stated_answer
from keyvalidation.runs.scoring import is_open
from keyvalidation.runs.stored import ScoredReply, require_runs, scored_replies
from keyvalidation.store.history import add_history
from keyvalidation.store.project import Project
from keyvalidation.store.tables import ReplyDraw, Run
from keyvalidation.tasks.access import Access

_CODE_LENGTH = 10
AnswerName = tuple[str, str]  # a row, and the form of an answer to it


@dataclass
class AnswerToRow:
    """One distinct answer, with each reply that gives it."""

    row: FrozenRow
    check: Check
    stated: StatedAnswer
    replies: list[ScoredReply] = field(default_factory=list)
    in_sample: bool = False

    @property
    def code(self) -> str:
        return code_of(self.stated.answer_hash)

    @property
    def name(self) -> AnswerName:
        return self.row.id, self.stated.answer_hash


def code_of(form: str) -> str:
    """Name an answer in a way that gives away no model."""
    return f"answer-{form[:_CODE_LENGTH]}"


def answer_in(row: FrozenRow, scored: ScoredReply) -> AnswerToRow:
    """Read the answer that a stored reply gives to its row."""
    assert scored.reply
    check = parse_check(with_markers(row.check, scored.run.markers))
    return AnswerToRow(row, check, stated_answer(check, scored.reply.text), [scored])


def draw_sample(
    project: Project, dataset: FrozenVersion, split: str, size: int, seed: int | None = None
) -> None:
    """Draw or enlarge the sample to decide. Another seed starts it afresh, and loses no decision."""
    if size < LEAST_SAMPLE:
        raise AnswerkeyError(
            f"A sample needs at least {LEAST_SAMPLE} replies of each model.",
            code="out_of_range",
            option="decide",
        )
    require_runs(project, dataset, split)
    rules = rules_of(dataset, split)
    with project.write_task(dataset.task) as session:
        draw = session.get(ReplyDraw, (dataset.task, rules))
        if draw and seed in (None, draw.seed):
            if size <= draw.size:
                return
            seed = draw.seed
        session.merge(ReplyDraw(task=dataset.task, rules=rules, seed=seed or 0, size=size))
        what = f"{size:,} replies a model, of v{dataset.version}"
        add_history(session, dataset.task, "drew", what)


def sample_size(project: Project, dataset: FrozenVersion, split: str) -> int:
    with project.read() as session:
        draw = find_draw(session, dataset, split)
        return draw.size if draw else 0


def open_answers(
    project: Project,
    dataset: FrozenVersion,
    split: str,
    access: Access | None = None,
    size: int | None = None,
) -> list[AnswerToRow]:
    """List the sample's undecided answers, then other open ones. With a `size`, only the sample's."""
    runs = require_runs(project, dataset, split)
    with project.read() as session:
        draw = find_draw(session, dataset, split)
        order, drawn = (draw.order, size or draw.size) if draw else ("", 0)
        replies = scored_replies(session, dataset, split, col(Run.name).in_(runs), access=access)
        waiting = [each for each in _waiting(replies, order, drawn) if each[1] or not size]
    names = {scored.score.row for scored, _ in waiting}
    rows = {row.id: row for row in dataset.rows(split, access) if row.id in names}
    found: dict[AnswerName, AnswerToRow] = {}
    for scored, in_sample in waiting:
        new = answer_in(rows[scored.score.row], scored)
        answer = found.setdefault(new.name, new)
        answer.in_sample |= in_sample
        if answer is not new:
            answer.replies.append(scored)

    def turn(answer: AnswerToRow) -> tuple[bool, int, str]:
        places = (place_in_draw(order, answer.row.id, each.score.repeat) for each in answer.replies)
        return not answer.in_sample, min(places), answer.stated.answer_hash

    return sorted(found.values(), key=turn)


def _waiting(
    replies: Iterable[ScoredReply], order: str, size: int
) -> Iterator[tuple[ScoredReply, bool]]:
    """Each reply that waits, and whether it is in the sample."""
    by_run: dict[int, list[ScoredReply]] = defaultdict(list)
    for each in replies:
        if each.reply:
            by_run[each.run.id].append(each)
    for own in by_run.values():
        pools = sampled_pools((Mark.of(each.score) for each in own), order, size) if size else []
        drawn = {(each.row, each.repeat) for pool in pools for each in pool.members[: pool.drawn]}
        for each in own:
            in_sample = (each.score.row, each.score.repeat) in drawn
            if not each.score.by_people and (in_sample or is_open(each.score)):
                yield each, in_sample
