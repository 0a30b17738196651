"""Simulated people and models working on the demo's tasks, through the code that real ones use."""

import secrets
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from keyvalidation.datasets.freeze import freeze
from keyvalidation.datasets.sides import FreezeRequest
from keyvalidation.datasets.versions import open_version
from keyvalidation.decisions.desk import decide_row
from keyvalidation.decisions.queue import read_review_queue
from keyvalidation.demo.scripts import (
    DUEL_TASK,
    FINISHED_TASK,
    RECEIPTS_TASK,
    ROUTER_TASK,
    SCORED,
    as_seen,
)
from keyvalidation.grading.judging.items import JudgeRequest, judge_task
from keyvalidation.grading.judging.models import find_judges
from keyvalidation.inference.script import Script, scripted_answer
from keyvalidation.labeling.queue.assigning import assign_items
from keyvalidation.labeling.queue.saving import Save, save_labels
from keyvalidation.labeling.team import add_person, revoke_link
from keyvalidation.runs.candidates import find_candidates
from keyvalidation.runs.plan import plan_run
from keyvalidation.runs.request import RunRequest
from keyvalidation.runs.running import run_models
from keyvalidation.store.project import Project
from keyvalidation.store.tables import Role
from keyvalidation.tasks.record import Stage
from keyvalidation.validation.vote import hold_vote
from keyvalidation.validation.vote_request import VoteRequest

_LEAD, ANNOTATORS = "simulated-lead", ("simulated-1", "simulated-2")
_ANNOTATOR_ACCURACY = (0.97, 0.9)  # on the gate's rows, and on hard ones


@contextmanager
def simulated_team(project: Project) -> Iterator[tuple[Project, dict[str, Project]]]:
    """Yield a maintainer and the annotators by name. Their links are revoked afterwards."""
    lead = project.signed_in(add_person(project, _LEAD, Role.MAINTAINER, simulated=True).token)
    annotators = {
        name: project.signed_in(add_person(project, name, simulated=True).token)
        for name in ANNOTATORS
    }
    yield lead, annotators
    for name in (_LEAD, *ANNOTATORS):
        revoke_link(project, name)


def simulate(
    project: Project,
    lead: Project,
    annotators: Mapping[str, Project],
    scripts: Mapping[str, Script],
    say: Callable[[str], None],
) -> None:
    """Take three tasks to a board, and one of pairs to a ranking."""
    for task in (FINISHED_TASK, ROUTER_TASK, DUEL_TASK, RECEIPTS_TASK):
        say(f"Simulated annotators are labelling {task}…")
        # Annotators see no instruction. On one row both fall for the planted key, for the vote to catch.
        fooled = [
            {**entry, "when": entry["when"][:-1], "answer": entry["planted"] or entry["answer"]}
            for entry in scripts[task]
        ]
        for name, annotator in annotators.items():
            _label(annotator, task, name, fooled)
        _decide(lead, task, "dispute", scripts[task])
    say("Simulated models are voting on the keys…")
    thirds = {FINISHED_TASK: "voter-3", ROUTER_TASK: "voter-4", RECEIPTS_TASK: "voter-3"}
    for task, third in thirds.items():
        hold_vote(project, task, VoteRequest(["voter-1", "voter-2", third]))
        _decide(lead, task, "review", scripts[task])
        freeze(lead, task, FreezeRequest())
    say("Scoring other simulated models, and asking simulated judges…")
    score(project, FINISHED_TASK, SCORED)
    score(project, ROUTER_TASK, ["router", "router-mini", "big-router"])
    score(project, ROUTER_TASK, ["router-next"], name="router")
    score(project, RECEIPTS_TASK, ["extractor", "extractor-mini"])
    judges = find_judges(project, ["fair-judge", "wordy-judge"])
    judge_task(project, DUEL_TASK, judges, JudgeRequest())


def score(project: Project, task: str, models: Sequence[str], name: str | None = None) -> None:
    candidates = find_candidates(project, models, None, None, name, {}, {})
    run_models(project, plan_run(open_version(project, task), candidates, RunRequest()))


def _label(me: Project, task: str, name: str, script: Script) -> None:
    while (batch := assign_items(me, task, want=40)).cards:
        saves = []
        for card in batch.cards:
            seen = "".join(as_seen(card.panels))
            value = scripted_answer(name, seen, script, *_ANNOTATOR_ACCURACY)
            receipt, guideline = secrets.token_hex(16), batch.guideline
            saves.append(Save(receipt=receipt, card=card.id, value=value, guideline=guideline))
        refused = save_labels(me, task, saves).refused
        assert not refused, refused


def _decide(project: Project, task: str, stage: Stage, script: Script) -> None:
    # The first entry for a pair has it as it is stored.
    answers = {entry["item"]: entry["answer"] for entry in reversed(script)}
    while waiting := read_review_queue(project, task, stage).items:
        for row in waiting:
            reason = "A simulated maintainer took the answer from the demo's script."
            decide_row(project, task, row.item, answers[row.item], reason)
