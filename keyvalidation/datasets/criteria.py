"""What a frozen version's form asks, and how its judges were told to answer."""

from collections.abc import Iterator
from dataclasses import replace

from keyvalidation.content.types import Content
from keyvalidation.datasets.frozen import FrozenVersion
from keyvalidation.datasets.schema import FrozenJudge, Manifest
from keyvalidation.hashing import digest
from keyvalidation.questions import KINDS
from keyvalidation.questions.base import Kind
from keyvalidation.questions.briefs import BriefExample
from keyvalidation.questions.criteria import JudgedCriteria
from keyvalidation.questions.forms import TaskForm
from keyvalidation.splits import DEV


def form_of(manifest: Manifest) -> TaskForm | None:
    return TaskForm.model_validate(manifest["form"]) if "form" in manifest else None


def kind_of(manifest: Manifest) -> Kind:
    return form.task_kind if (form := form_of(manifest)) else KINDS[manifest["kind"]]


def criteria_names(manifest: Manifest) -> list[str]:
    return [each.name for each in form.criteria] if (form := form_of(manifest)) else []


def judge_named(manifest: Manifest, name: str | None) -> FrozenJudge | None:
    return next((each for each in manifest.get("judges", ()) if each["name"] == name), None)


def own_judge(manifest: Manifest) -> FrozenJudge | None:
    """Return the judge that a run asks where it names none."""
    return judge_named(manifest, manifest.get("judge"))


def judged_criteria(dataset: FrozenVersion, judge: FrozenJudge | None) -> JudgedCriteria | None:
    """Return a frozen judge's briefs, or any other judge's. None if the set has no criteria."""
    if not ((form := form_of(dataset.manifest)) and form.criteria):
        return None
    plain = JudgedCriteria.untuned(form, dataset.manifest["guideline"]["text"])
    if not judge:
        return plain
    briefs = {
        name: replace(
            plain.briefs[name],
            instructions=own["instructions"],
            examples=tuple(_examples(dataset, judge["name"], name)) if own["examples"] else (),
        )
        for name, own in judge["criteria"].items()
    }
    return JudgedCriteria(form, briefs)


def _examples(dataset: FrozenVersion, judge: str, question: str) -> Iterator[BriefExample]:
    """An example stands in its own row, so that it is erased with it."""
    for row in dataset.rows(DEV):
        for each in row.evidence.get("examples", ()):
            if (each["judge"], each["question"]) == (judge, question):
                answer = row.evidence["findings"][question]["answer"]
                yield BriefExample(row.id, Content.of(row.item), answer, each["why"])


def judge_terms(manifest: Manifest) -> str | None:
    """Hash how a version's replies are judged. Scores on two versions that differ are not alike."""
    if not ((form := form_of(manifest)) and form.criteria):
        return None
    asked = [[each.name, each.ask, each.labels, each.passing] for each in form.criteria]
    judge = own_judge(manifest)
    told = judge and [
        *(judge["id"], judge["system"], judge["parameters"], judge["max_length"]),
        {name: each["brief"] for name, each in judge["criteria"].items()},
    ]
    return digest([asked, manifest["guideline"]["text"], told])
