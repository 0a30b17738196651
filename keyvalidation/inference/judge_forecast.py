"""What the judges of a vote or a run will add to its forecast."""

import json
from collections.abc import Iterator, Mapping, Sequence

from keyvalidation.inference.budget import Forecast, Work, forecast
from keyvalidation.inference.judging import judge_request, questions_on
from keyvalidation.inference.responders import ModelRequest, Responder
from keyvalidation.inference.stored import with_stored
from keyvalidation.store.project import Project

_USUAL_REPLY = "lorem " * 130  # about 200 tokens, which no rule settles


def with_judges(
    project: Project,
    found: Forecast,
    work: Work,
    checks: Mapping[str, str],
    judges: Sequence[Responder],
) -> Forecast:
    """`checks` are by row, as JSON text. A reply that is not yet stored is taken to need the judges."""
    if not judges:
        return found
    requests = list(_questions(project, work, checks))
    more = forecast(project, [(judge, requests) for judge in judges], hidden=())
    return found.plus(more, by_judges=True)


def _questions(project: Project, work: Work, checks: Mapping[str, str]) -> Iterator[ModelRequest]:
    for responder, requests in work:
        judged = (each for each in requests if each.row in checks)
        for request, key, stored in with_stored(project, responder, judged):
            reply = stored.text if stored else f"{_USUAL_REPLY}{key}"
            for _, question in questions_on(json.loads(checks[request.row]), request.prompt, reply):
                yield judge_request(request.row, question, request.subject)
