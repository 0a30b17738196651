"""Who judges a run: those that it names, else the version's own judge, else the project's default."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from keyvalidation.datasets.criteria import judge_named, judged_criteria, own_judge
from keyvalidation.datasets.frozen import FrozenVersion
from keyvalidation.datasets.judges import ALL_CRITERIA, frozen_terms
from keyvalidation.datasets.schema import FrozenJudge
from keyvalidation.errors import AnswerkeyError
from keyvalidation.grading.judging.models import (
    default_judges,
    find_judges,
    reject_same_family,
    require_judges,
    same_family_warning,
)
from keyvalidation.grading.judging.replies import JudgePanel
from keyvalidation.hashing import digest
from keyvalidation.inference.catalog import Identity
from keyvalidation.inference.families import is_same_model
from keyvalidation.inference.responders import Responder
from keyvalidation.runs.recorded_verdicts import RecordedVerdicts, read_recorded_verdicts
from keyvalidation.runs.request import RunRequest
from keyvalidation.store.project import Project
from keyvalidation.wording import listed


@dataclass(frozen=True)
class RunJudges:
    panel: JudgePanel = JudgePanel()  # noqa: RUF009 (it is frozen)
    frozen: FrozenJudge | None = None  # if the version has this very judge
    recorded: RecordedVerdicts | None = None
    waiver: str | None = None  # of the rule against a judge of a candidate's family
    left_out: str | None = None  # why the project's default judge is not asked

    def __bool__(self) -> bool:
        return bool(self.identities)

    @property
    def identities(self) -> list[Identity]:
        asked = [each.identity for each in self.panel.judges]
        return self.recorded.judges if self.recorded else asked

    @property
    def name(self) -> str | None:
        """Name the judges. They are part of the scorer, so any change to them changes this."""
        names = listed(sorted(each.shown for each in self.identities), len(self.identities))
        most, briefs = self.panel.max_length, self.panel.criteria and self.panel.criteria.briefs
        if briefs and any(each.is_tuned for each in briefs.values()):
            names += f", tuned ({digest([each.fingerprint for each in briefs.values()])[:6]})"
        return names + (f", on the first {most:,} characters" if most else "") if names else None

    @property
    def errors(self) -> dict[str, Any] | None:
        """The errors that the version measured, as a run stores them."""
        return frozen_errors(self.frozen) if self.frozen else None

    @property
    def reads_dev_rows(self) -> bool:
        """Whether judges get rows that the run does not ask: as examples, or to be measured on."""
        if not (self.panel.criteria and self.panel.judges):
            return False
        return not self.frozen or any(each["examples"] for each in self.frozen["criteria"].values())

    def caution(self, candidate: Identity) -> str | None:
        """Refuse to ask a judge of the candidate's family or, if that is waived, return a warning."""
        if self.recorded:
            return same_family_warning(self.identities, [candidate])
        return reject_same_family(self.identities, [candidate], self.waiver)


def frozen_errors(judge: FrozenJudge) -> dict[str, Any]:
    by_criterion = {name: each["errors"] for name, each in judge["criteria"].items()}
    return {ALL_CRITERIA: judge["errors"], **by_criterion}


def choose_judges(
    project: Project,
    dataset: FrozenVersion,
    request: RunRequest,
    candidates: Sequence[Identity],
    is_needed: bool,
) -> RunJudges:
    """`is_needed` says that some rows can have no verdict without a judge."""
    if request.verdicts:
        named = [each.identity.name for each in request.judges]
        recorded = read_recorded_verdicts(project, dataset, request.verdicts, named)
        (first, *others) = recorded.judges
        frozen = None if others else _recorded_as(dataset, first)
        return RunJudges(JudgePanel(criteria=judged_criteria(dataset, None)), frozen, recorded)
    judges, left_out, own = list(request.judges), None, own_judge(dataset.manifest)
    if not judges and own and not own["recorded"]:
        judges = [_frozen_model(project, own, request.server)]
    if not judges:
        judges, left_out = default_judges(project, candidates, is_needed)
    if is_needed and not judges and "judges" in dataset.manifest:
        raise AnswerkeyError(
            f"{dataset.task} v{dataset.version} was frozen with no judge that can be asked, and its "
            "criteria need one.",
            code="judge_needed",
        )
    if is_needed:
        require_judges(judges)
    for judge in judges if "attachments" in dataset.manifest else ():
        judge.require_sight()
    frozen = _frozen_as(dataset, judges, request.max_length)
    most = frozen["max_length"] if frozen else request.max_length
    waiver = request.reason if request.waive_family else None
    panel = JudgePanel(judges, most, judged_criteria(dataset, frozen), str(dataset.path))
    return RunJudges(panel, frozen, waiver=waiver, left_out=left_out)


def _frozen_model(
    project: Project, judge: FrozenJudge, server: Mapping[str, str | None]
) -> Responder:
    """The project's settings say where a model is reached. A frozen folder never does."""
    name, terms = judge["model"], frozen_terms(judge)
    if (known := project.settings.models.get(name)) and is_same_model(known.id or "", judge["id"]):
        return find_judges(project, [name], **terms)[0]
    if judge["own_server"] and not server.get("api_base"):
        raise AnswerkeyError(
            f"The version's judge, {name}, is {judge['id']} on a server of its own, and nothing "
            "here says where that is.",
            code="judge_server",
        )
    (model,) = find_judges(project, [judge["id"]], **terms, **server if judge["own_server"] else {})
    model.identity = replace(model.identity, name=name, family=judge["family"])
    return model


def _frozen_as(
    dataset: FrozenVersion, judges: Sequence[Responder], max_length: int | None
) -> FrozenJudge | None:
    """Find the frozen judge that this one model is, with the same settings."""
    for each in dataset.manifest.get("judges", ()) if len(judges) == 1 else ():
        model, terms = judges[0].identity, frozen_terms(judges[0].terms() or {})
        is_it = each["model"] == model.name or each["id"] == model.id
        is_alike = is_same_model(each["id"], model.id) and terms == frozen_terms(each)
        if is_it and is_alike and not each["recorded"] and max_length in (None, each["max_length"]):
            return each
    return None


def _recorded_as(dataset: FrozenVersion, judge: Identity) -> FrozenJudge | None:
    """Verdicts from elsewhere were given without the instructions and examples of a tuned judge."""
    names = (f"{judge.name} (recorded)", judge.name)
    found = filter(None, (judge_named(dataset.manifest, name) for name in names))
    return next((each for each in found if each["recorded"]), None)
