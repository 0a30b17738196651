"""People and their links."""

from typing import Annotated

import typer

from keyvalidation.cli.base import Commands, Option, UsageError
from keyvalidation.cli.options import TaskName, current_project
from keyvalidation.cli.output import terminal
from keyvalidation.labeling import team as people
from keyvalidation.labeling.agreement.insights import annotator_reports
from keyvalidation.people.directory import list_people
from keyvalidation.people.links import Invitation
from keyvalidation.reports.labels.labeling import (
    annotators_table,
    given_tasks_sentence,
    invitation_text,
    people_table,
)
from keyvalidation.reports.output import json_of_each
from keyvalidation.store.tables import Role
from keyvalidation.wording import counted

commands = Commands()
people_commands = commands.group("people")
Name = Annotated[str, typer.Argument(metavar="NAME")]
Email = Annotated[str | None, Option("Their address, for signing in through OIDC.")]


@people_commands.command()
def add(
    names: Annotated[list[str], typer.Argument(metavar="NAME...")],
    role: Annotated[
        Role,
        Option(
            "A viewer reads results and dev rows, and changes nothing. "
            "A maintainer labels only the tasks that `people tasks` gives."
        ),
    ] = Role.ANNOTATOR,
    email: Email = None,
) -> None:
    """Add people, and print their personal links."""
    added = people.add_people(current_project(), names, role, email)
    terminal.show(
        added if added[1:] else added[0],
        *map(invitation_text, added),
        "A link works while the app runs. (answerkey serve)",
    )


@people_commands.command("role")
def set_role(
    name: Name,
    role: Annotated[Role, typer.Argument(metavar="ROLE", help="annotator, maintainer or viewer.")],
) -> None:
    """Change a person's role. Their link and labels stay, and any tasks given to them end."""
    now = "now" if people.change_role(current_project(), name, role) else "already"
    terminal.show({"name": name, "role": role}, f"The role of {name} is {now} {role}.")


@people_commands.command()
def reissue(name: Name, email: Email = None) -> None:
    """Print a new link. The old one stops working."""
    _show_link(people.reissue_link(current_project(), name, email))


def _show_link(invitation: Invitation) -> None:
    terminal.show(invitation, invitation_text(invitation))


@people_commands.command()
def revoke(name: Name) -> None:
    """Stop a person's link from working. Their labels stay."""
    people.revoke_link(current_project(), name)
    terminal.show({"revoked": name}, f"Revoked the link of {name}. Their labels stay.")


@people_commands.command()
def exclude(
    name: Name,
    task: TaskName,
    reason: Annotated[str, Option("It appears on the dataset's card.")],
) -> None:
    """Set aside a person's labels on a task. Their rows return to the queue."""
    rows = people.exclude_person(current_project(), task, name, reason)
    terminal.show({"rows": rows}, f"Excluded the labels of {name} on {counted(rows, 'row')}.")


@people_commands.command()
def include(name: Name, task: TaskName) -> None:
    """Undo an exclusion: the person's labels count again."""
    rows = people.include_person(current_project(), task, name)
    terminal.show({"rows": rows}, f"The labels of {name} count again on {counted(rows, 'row')}.")


@people_commands.command()
def tasks(
    name: Name,
    given: Annotated[list[str] | None, typer.Argument(metavar="[TASK]...")] = None,
    clear: Annotated[
        bool, Option("An annotator then labels every task, and a maintainer none.")
    ] = False,
) -> None:
    """Give a person the tasks that they label, in place of those before."""
    if bool(given) == clear:
        raise UsageError("Name the tasks, or give --clear.")
    barred = people.give_tasks(current_project(), name, given or [])
    terminal.show(
        {"name": name, "tasks": given or []}, given_tasks_sentence(name, given or [], barred)
    )


@people_commands.command("list")
def list_() -> None:
    """List everyone, with their role and the state of their link."""
    everyone = list_people(current_project())
    nobody = "There is nobody yet. Add someone with `answerkey people add NAME`."
    terminal.show(everyone, people_table(everyone, nobody))


@people_commands.command()
def report(task: TaskName) -> None:
    """Each annotator's progress, pace, agreement with the rest, and left/right bias."""
    reports = annotator_reports(current_project(), task)
    table = annotators_table(reports, if_empty="Nobody has labelled in this round.")
    terminal.show(json_of_each(reports, without="round person"), table)
