"""Finding the models that judge, and keeping a judge from judging its own family."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from statistics import fmean
from typing import Any

from keyvalidation.errors import AnswerkeyError
from keyvalidation.inference.catalog import Identity
from keyvalidation.inference.responders import Responder, plain_models
from keyvalidation.store.project import Project


def find_judges(project: Project, names: Iterable[str], **access: Any) -> list[Responder]:
    return plain_models(project, dict.fromkeys(names), "judge", **access)


def judges_beside(
    project: Project, names: Iterable[str], access: Mapping[str, str | None]
) -> list[Responder]:
    """Find the judges of a vote or a run. They go to its server too, and its key only goes there."""
    return find_judges(project, names, **(access if access["api_base"] else {}))


def default_judges(
    project: Project, candidates: Sequence[Identity], is_needed: bool
) -> tuple[list[Responder], str | None]:
    """Return the project's default judge if it names one, or else why it is left out.

    Where replies can be scored without it, a candidate of its family is no reason to stop.
    """
    judges = find_judges(project, filter(None, [project.settings.judge]))
    warning = same_family_warning([each.identity for each in judges], candidates)
    if warning and not is_needed:
        return [], f"{warning} It is the project's default judge, and was not asked."
    return judges, None


def require_judges(judges: Sequence[Responder]) -> None:
    if not judges:
        raise AnswerkeyError("Some rows have a rubric, which needs a judge.", code="judge_needed")


def same_family_warning(judges: Iterable[Identity], candidates: Sequence[Identity]) -> str | None:
    for judge, candidate in product(judges, candidates):
        if judge.shares_family_with(candidate):
            return f"The judge {judge.shown} is of one family with {candidate.shown}, and may favour it."
    return None


def reject_same_family(
    judges: Iterable[Identity], candidates: Sequence[Identity], waiver: str | None
) -> str | None:
    """Returns what must be said wherever the result shows, if the rule was waived."""
    if not (warning := same_family_warning(judges, candidates)):
        return None
    if not (waiver or "").strip():
        raise AnswerkeyError(warning, code="same_family")
    return f"{warning} That was waived: {waiver}"


def family_mean(scores: Mapping[Identity, float]) -> float:
    """Each family has one voice, however many of the judges belong to it."""
    families: dict[str, list[float]] = {}
    for judge, score in scores.items():
        families.setdefault(judge.family or judge.id, []).append(score)
    return fmean(map(fmean, families.values()))
