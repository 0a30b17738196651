"""The distinct answers that wait for people, in the order in which to decide them."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from sqlalchemy import false
from sqlmodel import Session, col

from keyvalidation.analysis.deciding.sample import (
    LEAST_SAMPLE,
    Draw,
    find_draw,
    place_in_draw,
    stored_marks,
)
from keyvalidation.analysis.judge_agreement import is_shown_to_guess
from keyvalidation.checks import Check, parse_check
from keyvalidation.checks.registry import with_markers
from keyvalidation.datasets.criteria import criteria_names
from keyvalidation.datasets.frozen import FrozenRow, FrozenVersion, frozen_rows
from keyvalidation.datasets.unshown import rules_of
from keyvalidation.errors import AnswerkeyError, require_known
from keyvalidation.grading.reply_decisions import StatedAnswer, stated_answer
from keyvalidation.hashing import digest
from keyvalidation.runs.revisions import remembered
from keyvalidation.runs.scoring import IS_OPEN
from keyvalidation.runs.stored import ScoredReply, require_runs, scored_replies
from keyvalidation.store.database import batches
from keyvalidation.store.history import add_history
from keyvalidation.store.project import Project
from keyvalidation.store.tables import LOGGED_BOT, ReplyDraw, Run, Score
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
    def is_decided(self) -> bool:
        return all(each.score.by_people for each in self.replies)

    @property
    def name(self) -> AnswerName:
        return self.row.id, self.stated.answer_hash


def code_of(form: str) -> str:
    """Name an answer in a way that gives away no model."""
    return f"answer-{form[:_CODE_LENGTH]}"


def card_id(row: str, answer_hash: str) -> str:
    """Name an answer to a row in a way that gives away neither."""
    return digest(["card", row, answer_hash])[:16]


def answer_in(row: FrozenRow, scored: ScoredReply) -> AnswerToRow:
    """Read the answer that a stored reply gives to its row."""
    assert scored.reply
    check = parse_check(with_markers(row.check, scored.run.markers))
    return AnswerToRow(row, check, stated_answer(check, scored.reply.text), [scored])


def draw_sample(
    project: Project,
    dataset: FrozenVersion,
    split: str,
    size: int | Mapping[str, int],
    seed: int | None = None,
    models: Sequence[str] = (),
) -> None:
    """Draw or enlarge the sample to decide. Another seed starts it afresh, and loses no decision.

    On a set with criteria, it is of these `models`, or of the runs that are on the board now.
    Each can have its own size.
    """
    if isinstance(size, int) and size < LEAST_SAMPLE:
        raise AnswerkeyError(
            f"A sample needs at least {LEAST_SAMPLE} replies of each model.",
            code="out_of_range",
            option="decide",
        )
    runs, rules = require_runs(project, dataset, split), rules_of(dataset, split)
    sizes = dict.fromkeys(models or runs, size) if isinstance(size, int) else size
    for name in sizes:
        require_known("model", name, runs)
    if has_criteria := bool(criteria_names(dataset.manifest)):
        sizes = {name: each for name, each in sizes.items() if name != LOGGED_BOT}
    if not sizes:
        raise AnswerkeyError(
            "People have reviewed all of the logged replies. Score a new bot first.", code="no_runs"
        )
    with project.write_task(dataset.task) as session:
        draw, most = session.get(ReplyDraw, (dataset.task, rules)), max(sizes.values())
        looks = draw.looks or {} if draw else {}
        if draw and seed in (None, draw.seed):
            grown = {name: each for name, each in sizes.items() if each > looks.get(name, [0])[-1]}
            if not grown if has_criteria else most <= draw.size:
                return
            seed, sizes = draw.seed, grown
        else:  # the looks at the last sample have been had
            looks = {name: [0] * len(own) for name, own in looks.items()}
        looks = looks | {name: [*looks.get(name, ()), each] for name, each in sizes.items()}
        draw = ReplyDraw(task=dataset.task, rules=rules, seed=seed or 0, size=most)
        draw.looks = looks if has_criteria else None
        session.merge(draw)
        what = f"{most:,} replies a model, of v{dataset.version}"
        add_history(session, dataset.task, "drew", what)


def sample_size(project: Project, dataset: FrozenVersion, split: str) -> int:
    """Return the size of the largest sample that any run has."""
    with project.read() as session:
        draw = find_draw(session, dataset, split)
        return max([draw.size, *(each[-1] for each in draw.looks.values())]) if draw else 0


def open_answers(
    project: Project,
    dataset: FrozenVersion,
    split: str,
    access: Access | None = None,
    size: int | None = None,
    only_drawn: bool = False,
    with_decided: bool = False,
) -> list[AnswerToRow]:
    """List the sample's undecided answers, then other open ones. With a `size`, only the sample's.

    A judged reply is open too, on a set with criteria or where the judge is shown to be guessing.
    `with_decided` adds the answers of the sample that have been decided.
    """
    runs, has_criteria = (
        require_runs(project, dataset, split),
        bool(criteria_names(dataset.manifest)),
    )
    with project.read() as session:
        draw = find_draw(session, dataset, split) or Draw("", 0)
        draw = replace(draw, size=size) if size and not has_criteria else draw
        judged = next((run for run in runs.values() if run.judged_by and not has_criteria), None)
        is_guessing = bool(judged and is_shown_to_guess(session, dataset, judged))
        beyond: Any = (
            IS_OPEN | col(Score.judged).is_not(None) if has_criteria or is_guessing else IS_OPEN
        )
        beyond = false() if size or only_drawn else beyond
        waiting: list[tuple[ScoredReply, bool]] = []
        for run in runs.values():
            read = partial(
                scored_replies, session, dataset, split, access=access, attempts=[run.id]
            )
            waiting += _waiting(read, _drawn(session, run, draw), beyond, with_decided)
    waiting.sort(key=lambda each: (each[0].run.name, each[0].score.row, each[0].score.repeat))
    rows = frozen_rows(dataset, {scored.score.row for scored, _ in waiting}, split, access)
    found: dict[AnswerName, AnswerToRow] = {}
    for scored, in_sample in waiting:
        new = answer_in(rows[scored.score.row], scored)
        answer = found.setdefault(new.name, new)
        answer.in_sample |= in_sample
        if answer is not new:
            answer.replies.append(scored)

    def turn(answer: AnswerToRow) -> tuple[bool, int, str]:
        if has_criteria:  # the draw's order would end on the replies that the judge failed
            return not answer.in_sample, 0, card_id(*answer.name)
        places = (
            place_in_draw(draw.order, answer.row.id, each.score.repeat) for each in answer.replies
        )
        return not answer.in_sample, min(places), answer.stated.answer_hash

    return sorted(found.values(), key=turn)


def _drawn(session: Session, run: Run, draw: Draw) -> set[tuple[str, int]]:
    """Return the row and the repeat of each of the run's replies that is in the sample."""

    def find() -> set[tuple[str, int]]:
        marks = [each for each in stored_marks(session, run) if each.reply_id]
        marks.sort(key=lambda each: (each.row, each.repeat))
        return {(each.row, each.repeat) for each in draw.drawn(run.name, marks)}

    return remembered(session, run, (Draw, repr(draw)), find) if draw.size or draw.looks else set()


def _waiting(
    read: Callable[..., Iterable[ScoredReply]],
    drawn: Collection[tuple[str, int]],
    beyond: Any,
    with_decided: bool,
) -> Iterator[tuple[ScoredReply, bool]]:
    """Yield each of a run's replies that waits, and whether it is in the sample.

    `read` gives those that meet a condition, and `beyond` is the one on replies outside the sample.
    """
    for rows in batches(sorted({row for row, _ in drawn})):
        for each in read(col(Score.row).in_(rows)):
            is_drawn = (each.score.row, each.score.repeat) in drawn
            if is_drawn and (with_decided or not each.score.by_people):
                yield each, True
    for each in read(beyond, col(Score.by_people).is_not(True)):
        if each.reply and (each.score.row, each.score.repeat) not in drawn:
            yield each, False
