"""One review queue holds all of a form's criteria."""

import pytest

from keyvalidation.decisions.desk import decide_row
from keyvalidation.decisions.queue import QueueOrder, read_review_queue
from keyvalidation.validation.challenges import challenge_keys
from support.criteria import reviewed_task


@pytest.fixture
def lead(ak):
    reviewed_task(ak, 3, "rag")
    challenge_keys(ak.project, "t", {"r1": "Look again.", "r2": "Look again."})
    return ak.project.signed_in(ak.token("lead", "maintainer"))


def waiting(lead, **order):
    queue = read_review_queue(lead, "t", "review", order=QueueOrder(**order))
    assert queue.total == len(queue.items)
    return [each.item for each in queue.items]


def test_a_row_that_is_asked_for_brings_all_its_criteria_first(lead):
    order = {"first": ["r2"], "without": ["r1 · correct"]}
    assert waiting(lead, **order) == ["r2 · correct", "r2 · grounded", "r1 · grounded"]


def test_deciding_one_criterion_leaves_the_others_as_they_were_seen(lead):
    for each in read_review_queue(lead, "t", "review").items:
        decide_row(lead, "t", each.item, "no", version=each.version, desk="review")
    assert waiting(lead) == []


def test_a_decision_that_waited_in_a_browser_at_one_criterions_desk_is_taken(lead):
    decide_row(lead, "t", "r1", "no", receipt="from-before", desk="review:grounded")
    assert waiting(lead) == ["r1 · correct", "r2 · correct", "r2 · grounded"]
    (undoable,) = read_review_queue(lead, "t", "review").undoable
    assert undoable.item == "r1 · grounded"
