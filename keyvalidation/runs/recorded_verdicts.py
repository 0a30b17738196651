"""Judges' verdicts on replies that were recorded elsewhere: id, model, judge, question and verdict."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from sqlmodel import Session

from keyvalidation.checks.base import WHOLE
from keyvalidation.checks.questions import NO, YES
from keyvalidation.datasets.criteria import judged_criteria
from keyvalidation.datasets.frozen import FrozenVersion
from keyvalidation.errors import AnswerkeyError, require_known
from keyvalidation.grading.judging.asking import VerdictSlot, store_verdicts
from keyvalidation.grading.judging.recorded import order_in, verdict_in
from keyvalidation.grading.judging.roster import RECORDED, judge_of_replies
from keyvalidation.inference.catalog import Identity, find_model
from keyvalidation.intake.reading import InputFile
from keyvalidation.intake.reading.records import Record
from keyvalidation.intake.replies import repeat_in
from keyvalidation.intake.writing import restored
from keyvalidation.questions.criteria import JudgedCriteria
from keyvalidation.runs.stored import ScoredReply
from keyvalidation.store.project import Project
from keyvalidation.wording import listed, quoted

_YES_OR_NO = dict.fromkeys((YES, "true", "1", "correct", "pass"), YES)
_YES_OR_NO |= dict.fromkeys((NO, "false", "0", "wrong", "incorrect", "fail"), NO)


class JudgedLine(NamedTuple):
    """The reply that a verdict is about. The model's name is folded."""

    model: str
    row: str
    repeat: int

    @classmethod
    def of(cls, scored: ScoredReply) -> "JudgedLine":
        return cls(scored.run.name.casefold(), scored.score.row, scored.score.repeat)


_Verdicts = dict[tuple[str, str], str | None]  # by a form's question, or "", and by part


@dataclass(frozen=True)
class RecordedVerdicts:
    by_judge: Mapping[Identity, Mapping[JudgedLine, Mapping[tuple[str, str], str | None]]]

    @property
    def judges(self) -> list[Identity]:
        return list(self.by_judge)

    def require_on(self, model: str, criteria: Sequence[str]) -> None:
        """Refuse a file that could score none of a model's replies."""
        for judge, lines in self.by_judge.items():
            own = [said for line, said in lines.items() if line.model == model.casefold()]
            given = {question for said in own for question, _ in said}
            if lacking := [each for each in criteria if each not in given]:
                others = listed(dict.fromkeys(line.model for line in lines))
                what = f"on {listed(lacking)} for" if own else "for"
                raise AnswerkeyError(
                    f"The file has no verdict of {judge.name} {what} the model {quoted(model)}. "
                    + ("Each criterion needs one." if own else f"It has verdicts for {others}."),
                    code="missing_verdicts",
                    option="verdicts",
                )

    def store(self, session: Session, replies: Sequence[ScoredReply]) -> list[int]:
        """Put the verdicts on these replies on record, and return the ids of their judges."""
        ids: dict[tuple[Identity, str], int] = {}
        slots = {}
        for judge, lines in self.by_judge.items():
            for each in replies:
                line = JudgedLine.of(each)
                for (question, part), value in lines.get(line, {}).items():
                    if (own := (judge, question)) not in ids:
                        ids[own] = judge_of_replies(session, judge, question, RECORDED)
                    slot = VerdictSlot(ids[own], part, None, each.score.reply_id, line.row)
                    slots[slot] = {"value": value}
        store_verdicts(session, slots)
        return list(ids.values())


def read_recorded_verdicts(
    project: Project, dataset: FrozenVersion, file: InputFile, named: Sequence[str]
) -> RecordedVerdicts:
    """Of a file's several judges, those that are `named` count, or else the version's best."""
    criteria, simulated = judged_criteria(dataset, None), set()
    found = defaultdict[str, dict[JudgedLine, _Verdicts]](lambda: defaultdict(dict))
    spellings: dict[str, str] = {}
    for record in file.records(("id", "model", "judge", "verdict")):
        with record.blamed():
            row, model, judge = (restored(record.required(at)) for at in ("id", "model", "judge"))
            judge = spellings.setdefault(judge.casefold(), judge)
            if record.text("simulated").strip().lower() == "true":
                simulated.add(judge)
            own = found[judge][JudgedLine(model.casefold(), row, repeat_in(record))]
            place, value = _verdict(record, criteria)
            if own.setdefault(place, value) != value:
                raise AnswerkeyError(
                    f"{quoted(judge)} already has another verdict on this reply. Keep one.",
                    code="conflicting_records",
                )
    by_judge = {}
    for name in _chosen(dataset, file, spellings, named):
        if not any(value for own in found[name].values() for value in own.values()):
            raise AnswerkeyError(
                f"{file.name}: no verdict of {quoted(name)} can be read. Write each as one of its "
                "question's labels, or as yes or no.",
                code="unknown_label",
            )
        who = find_model(project, name).identity
        by_judge[replace(who, simulated=who.simulated or name in simulated)] = found[name]
    return RecordedVerdicts(by_judge)


def _verdict(record: Record, criteria: JudgedCriteria | None) -> tuple[tuple[str, str], str | None]:
    asked = restored(record.text("question").strip())
    if not criteria:
        return ("", asked or WHOLE), _YES_OR_NO.get(record.present("verdict").strip().lower())
    if not asked and len(criteria.briefs) > 1:
        raise AnswerkeyError(
            f'it needs a column "question", with one of {listed(criteria.briefs)}.',
            code="missing_column",
        )
    name = criteria.form.question(asked).name if asked else next(iter(criteria.briefs))
    require_known(None, name, criteria.briefs)
    brief, values = criteria.briefs[name], criteria.form.kinds[name].values
    return (name, order_in(brief.judging, record)), verdict_in(record, values, brief.scheme)


def _chosen(
    dataset: FrozenVersion, file: InputFile, spellings: Mapping[str, str], named: Sequence[str]
) -> list[str]:
    for name in named:
        require_known("judge", spellings.get(name.casefold(), name), list(spellings.values()))
    if named or len(spellings) == 1:
        return [spellings[name.casefold()] for name in named or spellings]
    manifest = dataset.manifest
    frozen = sorted(manifest.get("judges", ()), key=lambda one: one["name"] != manifest["judge"])
    for each in (each for each in frozen if each["model"].casefold() in spellings):
        return [spellings[each["model"].casefold()]]
    raise AnswerkeyError(
        f"{file.name} has the verdicts of {listed(spellings.values()) or 'no judge'}. "
        "A score rests on one set of judges.",
        code="judge_needed",
    )
