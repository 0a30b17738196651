"""The judges that a version of a form's set is frozen with, and their errors on its logged replies."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlmodel import Session, col

from keyvalidation.datasets.evidence import Pseudonyms
from keyvalidation.datasets.frozen import FrozenRow
from keyvalidation.datasets.schema import ExampleShown, FrozenCriterion, FrozenJudge
from keyvalidation.grading.judging import roster
from keyvalidation.grading.judging.verdicts import read_verdicts
from keyvalidation.questions.briefs import Brief
from keyvalidation.stats.detection import BothVerdicts, ErrorRates
from keyvalidation.store.tables import PICKED, Judge, Row, State
from keyvalidation.tasks.access import UNSHOWN
from keyvalidation.tasks.current import CurrentTask
from keyvalidation.tasks.rows import RowWithLabels, load_rows, row_ids
from keyvalidation.validation.tally import IN_REVIEW

ALL_CRITERIA = ""  # in place of a criterion's name: a reply passes if it meets every one
# A folder may come from anyone, so it can set how a model writes, and not where a call goes.
_FROZEN_PARAMETERS = (
    *("temperature", "top_p", "top_k", "seed", "max_tokens", "max_completion_tokens"),
    *("reasoning_effort", "thinking", "verbosity"),
)


@dataclass(frozen=True)
class MeasuredJudge:
    """A judge's current version on each criterion. `errors` have `ALL_CRITERIA` too."""

    name: str
    versions: Mapping[str, Judge]
    briefs: Mapping[str, Brief]
    errors: Mapping[str, ErrorRates]

    @property
    def first(self) -> Judge:
        return next(iter(self.versions.values()))

    @property
    def shown(self) -> str:
        return roster.identity_of(self.first).shown

    @property
    def merit(self) -> tuple[bool, bool, bool, float]:
        """A run can ask only a live judge, and would refuse one of the bot's family."""
        errors, first = self.errors[ALL_CRITERIA], self.first
        can_be_asked = first.terms != roster.RECORDED
        return errors.beats_guessing, can_be_asked, not first.caution, errors.lead.low or -1


def measured_judges(
    session: Session, task: CurrentTask, rows: Sequence[RowWithLabels]
) -> list[MeasuredJudge]:
    """List, best first, the judges that were asked every criterion as these rows can ask it again.

    Rows that wait for review measure them too. Those are where judges differ from people.
    """
    in_review = row_ids(session, task, Row.state == State.SETTLED, col(Row.outcome).in_(IN_REVIEW))
    waiting = sorted(set(in_review) - {each.item.id for each in rows})
    measuring = [*rows, *load_rows(session, task, waiting, UNSHOWN)]
    current = [{one.name: one for one in roster.task_judges(session, own)} for own in task.criteria]
    names = sorted(set.intersection(*map(set, current))) if current else []
    usable = {each.item.name for each in rows}
    found = (
        _measured(session, task, measuring, usable, [own[name] for own in current])
        for name in names
    )
    return sorted(filter(None, found), key=lambda each: each.merit, reverse=True)


def _measured(
    session: Session,
    task: CurrentTask,
    rows: Sequence[RowWithLabels],
    usable_as_examples: set[str],
    judges: Sequence[Judge],
) -> MeasuredJudge | None:
    asked = list(zip(task.criteria, judges, strict=True))
    briefs = {own.finding: roster.brief_of(session, own, judge) for own, judge in asked}
    examples = {each.row for brief in briefs.values() for each in brief.examples}
    is_one_model = len({str([model_terms(each), each.max_length]) for each in judges}) == 1
    is_current = all(roster.is_up_to_date(session, own, judge) for own, judge in asked)
    if not (is_one_model and is_current and examples <= usable_as_examples):
        return None
    verdicts = {own.finding: dict(_beside_people(session, own, one, rows)) for own, one in asked}
    errors = error_rates(verdicts)
    versions = {own.finding: judge for own, judge in asked}
    is_measured = errors[ALL_CRITERIA].faults + errors[ALL_CRITERIA].sound
    return MeasuredJudge(judges[0].name, versions, briefs, errors) if is_measured else None


def _beside_people(
    session: Session, task: CurrentTask, judge: Judge, rows: Sequence[RowWithLabels]
) -> Iterator[tuple[str, BothVerdicts]]:
    tuned = roster.tuned_groups(session, [judge])
    verdicts = read_verdicts(session, task, [judge], [each.item.id for each in rows])
    drawn = (each for each in rows if each.row.chance != PICKED)  # a judge picked the others
    for each in (one for one in drawn if one.row.group not in tuned and one.item.id in verdicts):
        if (said := verdicts[each.item.id][judge.id].value) is not None:
            people = task.passes(each.findings[task.finding].value or "")
            yield (
                each.item.name,
                BothVerdicts(each.row.group, bool(people), bool(task.passes(said))),
            )


def error_rates(verdicts: Mapping[str, Mapping[str, BothVerdicts]]) -> dict[str, ErrorRates]:
    """`verdicts` are by criterion and row. Return the rates on each criterion, and on them all."""
    own = list(verdicts.values())
    together = [
        BothVerdicts(
            own[0][row].group,
            all(each[row].by_people for each in own),
            all(each[row].by_judge for each in own),
        )
        for row in own[0]
        if all(row in each for each in own)
    ]
    rates = {name: ErrorRates.of(each.values()) for name, each in verdicts.items()}
    return {ALL_CRITERIA: ErrorRates.of(together), **rates}


def chosen_judge(
    task: CurrentTask, judges: Sequence[MeasuredJudge], default: str | None
) -> MeasuredJudge | None:
    """Return the judge that a maintainer chose, or the project's default, or else the best."""
    by_name = {each.name: each for each in judges}
    if task.record.judge:
        return by_name.get(task.record.judge)
    return by_name.get(default or "") or next(iter(judges), None)


def model_terms(judge: Judge) -> dict[str, Any]:
    return frozen_terms(judge.settings or {})


def frozen_terms(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return what a version keeps of a model's settings, beside its id."""
    given = settings.get("parameters") or {}
    parameters = {name: given[name] for name in _FROZEN_PARAMETERS if name in given}
    return {"system": settings.get("system"), "parameters": parameters}


def add_examples(
    rows: Sequence[FrozenRow], judges: Sequence[MeasuredJudge], names: Pseudonyms
) -> None:
    """Note in each row's evidence the judges that are shown it."""
    by_id = {row.id: row for row in rows} if judges else {}
    for judge in judges:
        for question, brief in judge.briefs.items():
            for each in brief.examples:
                why = names.within(each.why)
                shown = ExampleShown(judge=judge.name, question=question, why=why)
                by_id[each.row].evidence.setdefault("examples", []).append(shown)


def frozen_judge(judge: MeasuredJudge) -> FrozenJudge:
    first, terms = judge.first, model_terms(judge.first)
    return FrozenJudge(
        name=judge.name,
        model=first.identity["name"],
        id=first.identity["id"],
        family=first.identity["family"],
        simulated=first.identity["simulated"],
        recorded=first.terms == roster.RECORDED,
        own_server=bool(first.server),
        system=terms["system"],
        parameters=terms["parameters"],
        max_length=first.max_length,
        errors=judge.errors[ALL_CRITERIA].to_json(),
        criteria={
            name: FrozenCriterion(
                version=judge.versions[name].version,
                brief=brief.fingerprint,
                instructions=brief.instructions,
                examples=len(brief.examples),
                errors=judge.errors[name].to_json(),
            )
            for name, brief in judge.briefs.items()
        },
    )
