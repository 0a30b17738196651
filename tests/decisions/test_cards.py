"""A form's dispute is decided once, for its whole card."""

import json

import pytest

from keyvalidation.decisions.cards import decide_card
from keyvalidation.decisions.desk import decide_row, send_to_another_annotator
from keyvalidation.decisions.queue import read_review_queue
from keyvalidation.decisions.undo import undo_action
from keyvalidation.errors import AnswerkeyError
from keyvalidation.tasks.current import read_task
from keyvalidation.tasks.rows import find_row
from support.forms import KEYED_FORM, answers, form_task, give, reference, replies

YES = {"correct": "yes", "grounded": "yes"}
FAULTED = answers(0) | {"problem": '["invented a fact"]'}


@pytest.fixture
def lead(ak):
    return ak.project.signed_in(ak.token("lead", "maintainer"))


def disputed(ak, one, other, form="rag"):
    form_task(ak, form, replies(1))
    give(ak, ("r0", "x", one), ("r0", "y", other))


def queue(lead):
    return read_review_queue(lead, "t", "dispute")


def stored(ak):
    """The row, and the questions that have a decision."""
    with read_task(ak.project, "t") as (session, task):
        row = find_row(session, task, "r0")
    return row, {each.question for each in row.history if not each.voided_by}


@pytest.mark.both_databases
@pytest.mark.parametrize("form", ["rag", KEYED_FORM], ids=["criteria", "key"])
def test_one_act_settles_every_question_once_and_one_undo_opens_them_all(ak, lead, form):
    disputed(ak, FAULTED, YES, form)
    before = queue(lead)
    (card,) = before.items
    for _ in range(2):
        decide_card(lead, "t", "r0", FAULTED, "It made up the postage.", card.version, "receipt-1")
    status, after = ak("status", "t"), queue(lead)
    assert (after.total, status["disputed"], status["disputed_findings"]) == (0, 0, {})
    assert stored(ak)[0].answers["correct"] == stored(ak)[0].answers["grounded"] == "no"
    assert [(each.receipt, each.reason) for each in after.undoable] == [
        ("receipt-1", "It made up the postage.")
    ]
    with pytest.raises(AnswerkeyError, match="You already"):
        decide_card(lead, "t", "r0", YES, "", card.version, "receipt-2")
    undo_action(lead, "t", "r0", "receipt-1")
    assert queue(lead) == before


def test_what_people_agree_on_is_passed_over_and_stays_theirs(ak, lead):
    disputed(ak, FAULTED, FAULTED | {"problem": "refused"})
    questions = queue(lead).items[0].questions
    assert [each.name for each in questions if not each.is_settled] == ["problem"]
    given = {each.name: each.value for each in questions} | {"problem": '["incomplete"]'}
    decide_card(lead, "t", "r0", given)
    assert stored(ak)[1] == {"problem"}


def test_a_card_that_fails_part_way_stores_nothing(ak, lead):
    disputed(ak, FAULTED, YES, KEYED_FORM)
    for wrong, why in (
        ({"reference": None}, "needs an answer"),
        ({"problem": "rude"}, "is not a label"),
        ({"reference": replies()[0]["response"]}, "contradicts"),
        ({"reference": "x" * 50_001}, "50,000 characters"),
    ):
        with pytest.raises(AnswerkeyError, match=why):
            decide_card(lead, "t", "r0", FAULTED | wrong)
        assert stored(ak)[1] == set()


def test_a_card_is_refused_once_another_has_decided_one_of_its_questions(ak, lead):
    disputed(ak, FAULTED, YES)
    (card,) = queue(lead).items
    ak.decide(("r0", "correct", "yes"), header=("item", "question", "label"))
    with pytest.raises(AnswerkeyError, match="has changed"):
        decide_card(lead, "t", "r0", FAULTED, "", card.version)


def test_free_text_that_is_left_alone_keeps_what_each_person_wrote(ak, lead):
    disputed(ak, FAULTED, FAULTED | {"problem": "refused", "reference": "No."})
    decide_card(lead, "t", "r0", FAULTED | {"reference": None}, receipt="receipt-1")
    assert stored(ak)[0].answers["reference"] == f"{reference(0)}\nNo."
    undo_action(lead, "t", "r0", "receipt-1")
    decide_card(lead, "t", "r0", FAULTED | {"reference": "No."})
    assert stored(ak)[0].answers["reference"] == "No."


def test_corrections_that_make_the_key_are_matched_or_replaced(ak, lead):
    disputed(ak, FAULTED, FAULTED | {"reference": "Send lamps back in time."}, KEYED_FORM)
    for match, key in (("same", "Send lamps back"), ("another", "My own."), ("neither", None)):
        given = FAULTED | {"reference:match": match, "reference": "My own."}
        decide_card(lead, "t", "r0", given, receipt=f"receipt-{match}")
        row = stored(ak)[0].row
        assert key in row.key if key else row.state == "dropped"
        undo_action(lead, "t", "r0", f"receipt-{match}")


def test_both_peoples_marks_are_offered_apart_and_together(ak, lead):
    disputed(ak, FAULTED, FAULTED | {"where": '[{"start": 0, "end": 2}]'})
    (where,) = (each for each in queue(lead).items[0].questions if not each.is_settled)
    marked = [[mark["text"] for mark in json.loads(each.value)] for each in where.opinions]
    assert sorted(marked) == [["Postage is free."], ["好的"], ["好的", "Postage is free."]]
    assert [each.person for each in where.opinions] == [1, 2, 0]


@pytest.mark.parametrize("form", ["rag", KEYED_FORM], ids=["criteria", "key"])
def test_answering_a_flagged_card_keeps_its_row(ak, lead, form):
    form_task(ak, form, replies(1))
    one, other = ak.annotator("one"), ak.annotator("other")
    one.label_all(json.dumps(YES))
    other.label_all(None, passed="ambiguous", note="Which lamp?")
    (card,) = queue(lead).items
    assert [(each.said, each.detail) for each in card.labels] == [("ambiguous", "Which lamp?")]
    decide_card(lead, "t", "r0", {each.name: each.value for each in card.questions})
    row = stored(ak)[0]
    assert (row.row.state, row.answers["correct"], queue(lead).total) == ("settled", "yes", 0)


def test_a_card_can_be_dropped_or_sent_to_a_third_person_whose_answers_settle_it(ak, lead):
    disputed(ak, FAULTED, YES)
    third, (card,) = ak.annotator("third"), queue(lead).items
    decide_row(lead, "t", "r0", None, "", card.version, "receipt-1", desk="dispute")
    assert (queue(lead).total, ak("status", "t")["dropped"]) == (0, 1)
    undo_action(lead, "t", "r0", "receipt-1")
    send_to_another_annotator(lead, "t", "r0", card.version)
    assert queue(lead).total == 0
    third.label_all(json.dumps(YES))
    assert (queue(lead).total, stored(ak)[0].answers["correct"]) == (0, "yes")
