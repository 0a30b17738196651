"""From what the user names to the candidates of a run."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from keyvalidation.errors import AnswerkeyError
from keyvalidation.hashing import digest
from keyvalidation.inference.applications import Application, Function, responder_for
from keyvalidation.inference.catalog import find_model
from keyvalidation.inference.responders import Responder
from keyvalidation.intake.runs import read_transcript
from keyvalidation.store.project import Project


def find_candidates(
    project: Project,
    models: Sequence[str],
    python: str | None,
    endpoint: str | None,
    name: str | None,
    shape: Mapping[str, Any],
    access: Mapping[str, Any],
) -> list[Responder]:
    """Find a run's candidates. `shape` has the settings that make another version, `access` the rest."""
    find = partial(find_model, project, **shape, **access)
    found = [find(name=each) for each in models]
    if python:
        found.append(find(name=python, python=python))
    if endpoint:  # its query may hold a key, so the name leaves that out
        found.append(find(name=endpoint.partition("?")[0], endpoint=endpoint))
    if name is not None and (len(found) != 1 or not name.strip()):
        raise AnswerkeyError(
            "A name is for one candidate. Run them one at a time.",
            code="does_not_apply",
            option="name",
        )
    # A changed version must not take the place of the plain model on the board.
    version = f"+{digest(shape)[:6]}" if any(shape.values()) else ""
    responders = [responder_for(model, project.root, read_transcript) for model in found]
    for each in responders:
        each.identity = replace(each.identity, name=name or each.identity.name + version)
    return responders


def function_candidate(project: Project, name: str, function: Function) -> Responder:
    """Make a candidate of a program's own function, which may have no name to import it by."""
    model = find_model(project, name, python=f"given:function_{digest(name)[:8]}")
    return Application(model, project.root, read_transcript, function)
