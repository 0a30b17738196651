"""The routes behind the workbench and the decision desk. They are private to those pages.

Saves go over plain HTTP, not Streamlit's socket, so they need no rerun and outlive a restart.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, Field, ValidationError
from pydantic_core import to_json
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from annotate.formatting import guideline_html, item_html
from annotate.signin import as_visitor
from keyvalidation.analysis.deciding import checking
from keyvalidation.analysis.deciding import desk as reply_desk
from keyvalidation.datasets.versions import open_version
from keyvalidation.decisions import desk
from keyvalidation.decisions.cards import decide_card
from keyvalidation.decisions.queue import QueueOrder, read_review_queue
from keyvalidation.decisions.undo import undo_action
from keyvalidation.errors import AnswerkeyError, Denied, first_problem
from keyvalidation.labeling.guidelines import guideline_for_annotator
from keyvalidation.labeling.queue import assigning as queue
from keyvalidation.labeling.queue.save_lines import SaveLines
from keyvalidation.labeling.queue.saving import Save
from keyvalidation.labeling.trying import try_check
from keyvalidation.people.directory import whoami
from keyvalidation.questions.typed import within_limit
from keyvalidation.reports.blocks import Surface
from keyvalidation.reports.errors import explain
from keyvalidation.reports.keys.voting import why_it_waits
from keyvalidation.reports.scores.deciding import why_answers_wait
from keyvalidation.splits import DEV
from keyvalidation.store.database import Unavailable
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Matching
from keyvalidation.tasks.record import Stage

_MAX_BODY_BYTES = 4_000_000
_MAX_FORMATTED_CHARACTERS = 200_000
_MAX_NAMED_ROWS = 5000
CHECKS = "checks"  # the one desk that is open to annotators


class _Body(BaseModel):
    person: str  # the handle of whoever the page was opened for


class _OfTask(_Body):
    task: str


class _Wanted(_OfTask):
    want: int = Field(ge=0, le=queue.MAX_HELD)
    have: set[int] = set()


class _Recent(_OfTask):
    also: set[Annotated[int, Field(ge=0, lt=2**31)]] = Field(default=set(), max_length=500)


class _Saves(_OfTask):
    saves: list[Save] = Field(max_length=100)


class _Texts(_Body):
    texts: list[Annotated[str, Field(max_length=_MAX_FORMATTED_CHARACTERS)]] = Field(
        max_length=1000
    )


class _QueueWanted(_OfTask):
    stage: (
        Stage
        | Literal["replies", "replies:heldout", "checks"]
        | Annotated[str, Field(pattern=f"^{desk.CRITERION}")]
    )
    frozen: int | None = Field(
        default=None, ge=1, lt=2**31
    )  # the version whose replies are decided
    names: bool = False
    beyond_sample: bool = False
    first: list[str] = Field(default=[], max_length=_MAX_NAMED_ROWS)
    last: list[str] = Field(default=[], max_length=_MAX_NAMED_ROWS)
    without: list[str] = Field(default=[], max_length=_MAX_NAMED_ROWS)


class _Action(_OfTask):
    item: str
    receipt: str | None = Field(default=None, min_length=8, max_length=64)
    version: str | None = None


class _Decision(_Action):
    key: str | None
    reason: str
    match: Matching | None = None
    answers: dict[str, str | None] | None = None  # of a form's card, in place of the key
    stage: str = ""
    frozen: int | None = Field(default=None, ge=1, lt=2**31)


class _Trial(_OfTask):
    check: str
    question: str = ""
    reply: str = ""


class _Undo(_OfTask):
    item: str
    undoes: str | None = None  # the receipt of the action
    stage: str = ""


_B = TypeVar("_B", bound=_Body)


def api_routes(project: Project, base: str) -> list[Route]:
    def route(name: str, shape: type[_B], act: Callable[[Project, _B], Any]) -> Route:
        async def endpoint(request: Request) -> Response:
            body = bytearray()
            try:
                async for chunk in request.stream():
                    body += chunk
                    if len(body) > _MAX_BODY_BYTES:
                        return _json({"error": "The request is too large."}, 413)
            except ClientDisconnect:
                return Response(status_code=400)
            visitor = as_visitor(project, request.cookies)
            return await run_in_threadpool(_answer, visitor, shape, act, bytes(body))

        return Route(f"{base}/api/{name}", endpoint, methods=["POST"])

    lines = SaveLines()
    return [
        route("tasks", _Body, lambda me, _: list(queue.open_tasks(me).items())),
        route("checks", _Body, lambda me, _: list(checking.tasks_to_check(me).items())),
        route("guideline", _OfTask, _guideline),
        route("recent", _Recent, lambda me, ask: queue.recent_cards(me, ask.task, ask.also)),
        route(
            "deal", _Wanted, lambda me, ask: queue.assign_items(me, ask.task, ask.want, ask.have)
        ),
        route("save", _Saves, lambda me, ask: lines.save(me, ask.task, ask.saves)),
        route("format", _Texts, lambda _, ask: [item_html(text) for text in ask.texts]),
        route("docket", _QueueWanted, _review_queue),
        route("decide", _Decision, _decide),
        route("another", _Action, _ask_another),
        route("undo", _Undo, _undo),
        route(
            "try",
            _Trial,
            lambda me, ask: try_check(
                me, ask.task, ask.check, ask.question, within_limit(ask.reply)
            ),
        ),
    ]


def _review_queue(me: Project, ask: _QueueWanted) -> dict[str, Any]:
    order = QueueOrder(ask.first, ask.last, ask.without)
    if ask.stage == CHECKS:
        return _answer_queue(checking.read_checks(me, ask.task, order))
    if ask.stage.startswith("replies"):
        dataset = open_version(me, ask.task, ask.frozen)
        wanted = (order, _split_of(ask.stage), ask.beyond_sample)
        return _answer_queue(reply_desk.read_answer_queue(me, dataset, *wanted))
    found = read_review_queue(me, ask.task, ask.stage, ask.names, order)
    rows = [{**vars(each), "why": why_it_waits(each)} for each in found.items]
    return {**vars(found), "items": rows}


def _split_of(stage: str) -> str:
    return stage.partition(":")[2] or DEV


def _answer_queue(found: reply_desk.AnswerQueue) -> dict[str, Any]:
    blank: dict[str, Any] = {"version": "", "key": None, "labels": [], "votes": [], "matches": []}
    cards = [
        {**blank, **vars(each), "why": why_answers_wait(each.in_sample)} for each in found.cards
    ]
    waiting = {"items": cards, "total": found.total, "held_out": 0, "undoable": found.undoable}
    return waiting | {"sample": found.sample, "guideline": guideline_html(found.guideline)}


def _decide(me: Project, ask: _Decision) -> None:
    if ask.stage == CHECKS:
        checking.save_check(me, ask.task, ask.item, ask.key or "", ask.receipt)
    elif ask.frozen:
        dataset = open_version(me, ask.task, ask.frozen)
        reply_desk.decide_answer(
            me, dataset, ask.item, ask.key or "", ask.receipt, _split_of(ask.stage)
        )
    elif ask.answers is not None:
        decide_card(me, ask.task, ask.item, ask.answers, ask.reason, ask.version, ask.receipt)
    else:
        said = (ask.key, ask.reason, ask.version, ask.receipt, ask.match)
        desk.decide_row(me, ask.task, ask.item, *said, ask.stage)


def _undo(me: Project, ask: _Undo) -> None:
    if ask.stage == CHECKS:
        checking.undo_check(me, ask.task, ask.undoes)
    else:
        undo_action(me, ask.task, ask.item, ask.undoes)


def _ask_another(me: Project, ask: _Action) -> None:
    desk.send_to_another_annotator(me, ask.task, ask.item, ask.version, ask.receipt)


def _guideline(me: Project, ask: _OfTask) -> dict[str, Any]:
    view = guideline_for_annotator(me, ask.task)
    return {"version": view.version, "html": guideline_html(view.text), "changes": view.changes}


def _parsed(visitor: Project, shape: type[_B], body: bytes) -> _B:
    try:
        return shape.model_validate_json(body)
    except ValidationError:
        whoami(visitor)  # a stranger learns only that their link is not valid
        raise


def _answer(
    visitor: Project, shape: type[_B], act: Callable[[Project, _B], Any], body: bytes
) -> Response:
    try:
        ask = _parsed(visitor, shape, body)
        visitor = replace(visitor, handle=ask.person)
        if shape not in (_Saves, _Wanted):  # these are frequent, and their transactions check it
            whoami(visitor)
        return _json(act(visitor, ask))
    except ValidationError as error:
        return _json({"error": first_problem(error)}, 400)
    except Denied as error:
        return _json({"error": explain(error, Surface.PAGE)}, 403)
    except Unavailable:
        return _json({"error": "The database cannot be written just now."}, 503)
    except AnswerkeyError as error:
        return _json({"error": explain(error, Surface.PAGE)}, 400)


def _json(value: object, status: int = 200) -> Response:
    return Response(to_json(value), status, {"Cache-Control": "no-store"}, "application/json")
