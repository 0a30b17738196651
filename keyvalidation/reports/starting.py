"""What was chosen for a task that starts from a file."""

from keyvalidation.intake.requests import ImportRequest
from keyvalidation.people.links import Invitation
from keyvalidation.projects.starting import NewTask
from keyvalidation.reports.intake import ImportJson, SampleJson
from keyvalidation.reports.output import Output
from keyvalidation.reports.projects import StepJson


class ChoicesJson(Output):
    task: str
    kind: str
    form: str | None
    labels: list[str]
    columns: dict[str, str]
    images: list[str]


class StartJson(ChoicesJson):
    path: str
    imported: ImportJson
    sample: SampleJson
    invitations: list[Invitation]
    next: StepJson


def choices_json(new: NewTask, items: ImportRequest, form: str | None) -> ChoicesJson:
    """`form` is what the user called it, if they named one."""
    return ChoicesJson(
        task=new.name,
        kind=new.kind.name,
        form=new.form if isinstance(new.form, str) else form,
        labels=list(new.labels),
        columns=dict(items.mapping),
        images=list(items.images),
    )
