"""Trying each configured model once."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from keyvalidation.errors import AnswerkeyError
from keyvalidation.inference.applications import responder_for
from keyvalidation.inference.catalog import find_model
from keyvalidation.inference.completion import CallFailed
from keyvalidation.inference.requests import TRIAL
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Role


@dataclass(frozen=True)
class Trial:
    model: str
    ok: bool
    detail: str  # the start of its reply, or why there was none
    seconds: float | None = None
    cost: float | None = None


def try_models(project: Project, names: list[str]) -> list[Trial]:
    def try_one(name: str) -> Trial:
        responder = responder_for(find_model(project, name, retries=0), project.root)
        try:
            responder.prepare()
            reply = responder.respond(TRIAL, threading.Event())
        except (AnswerkeyError, CallFailed) as error:
            return Trial(responder.identity.shown, False, str(error))
        detail = reply.text[:60] if reply.is_answer else reply.refusal
        return Trial(responder.identity.shown, reply.is_answer, detail, reply.seconds, reply.cost)

    with project.read(Role.MAINTAINER):  # since a trial spends, though it stores nothing
        names = names or list(project.settings.models)
    if not names:
        raise AnswerkeyError(
            "answerkey.toml has no [models.NAME] section. Add one, or name a model.",
            code="no_models",
        )
    first = try_one(names[0])  # alone, so that LiteLLM is imported once
    with ThreadPoolExecutor(8) as pool:
        return [first, *pool.map(try_one, names[1:])]
