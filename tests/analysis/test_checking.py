"""Annotators and maintainers checking replies at a desk, on a set with criteria."""

import json
import secrets

import pytest
from sqlmodel import select

from keyvalidation.analysis.deciding import checking
from keyvalidation.analysis.deciding.checking import (
    read_checks,
    save_check,
    tasks_to_check,
    undo_check,
)
from keyvalidation.analysis.deciding.desk import decide_answer, read_answer_queue
from keyvalidation.datasets.versions import open_version
from keyvalidation.decisions.queue import QueueOrder
from keyvalidation.errors import AnswerkeyError, Denied
from keyvalidation.labeling.team import add_person
from keyvalidation.store.tables import ReplyDecision
from support.checking import GOOD, judged_set
from support.criteria import logs
from support.forms import form_task, give


@pytest.fixture
def own(ak):
    found = judged_set(ak, count=60, form="rag")
    found.score("secret-bot", lambda n: n % 4 == 0, GOOD)
    return found


def person(ak, name, *flags):
    return ak.project.signed_in(ak("people", "add", name, *flags)["link"].rpartition("/")[2])


def hand(me):
    return read_checks(me, "t", QueueOrder()).cards


def save(own, me, card):
    save_check(me, "t", card.item, own.on_card(card), receipt := secrets.token_hex(8))
    return receipt


def stored(ak):
    with ak.project.read() as session:
        return session.exec(select(ReplyDecision)).all()


@pytest.mark.both_databases
def test_two_annotators_share_a_sample_and_it_corrects_the_score(ak, own):
    link = add_person(ak.project, "other", simulated=True).link
    one, other = person(ak, "one"), ak.project.signed_in(link.rpartition("/")[2])
    assert (tasks_to_check(one), hand(one)) == ({}, [])
    own.sample(20)
    assert tasks_to_check(one) == {"t": 20}
    while any(hands := [hand(one), hand(other)]):
        assert not {each.item for each in hands[0]} & {each.item for each in hands[1]}
        for me, cards in zip((one, other), hands, strict=True):
            for card in cards[:1]:
                save(own, me, card)
    made = stored(ak)
    assert len(made) == 20 and {each.method for each in made} == {"person", "simulated"}
    assert {tuple(each.answers) for each in made} == {("correct", "grounded")}
    assert own.entry("secret-bot")["corrected"]["value"] == pytest.approx(0.75, abs=0.15)
    assert "simulated people" in " ".join(ak("board", "t")["notes"])


def test_a_card_has_the_forms_words_and_nothing_of_a_maintainers(ak, own):
    own.sample(20)
    me = person(ak, "one")
    queue = read_checks(me, "t", QueueOrder())
    assert [each.form.question for each in queue.cards[0].questions] == [
        "Is the reply right?",
        "Does the context support all that it says?",
    ]
    assert [each.title for each in queue.cards[0].panels] == ["Context", "Input", "Response"]
    assert "It is grounded if" in queue.guideline
    assert "secret-bot" not in str(queue) and "judge" not in str(queue)
    with pytest.raises(Denied):
        read_answer_queue(me, open_version(ak.project, "t"), QueueOrder())
    ak("task", "add", "u", "--kind", "answer")
    ak("people", "tasks", "one", "u")
    assert tasks_to_check(me) == {}
    with pytest.raises(Denied):
        save(own, me, queue.cards[0])


def test_a_check_can_be_sent_twice_and_undone_only_by_its_maker(ak, own):
    own.sample(20)
    one, other = person(ak, "one"), person(ak, "other")
    card = hand(one)[0]
    for bad in ("yes", "[]", '{"correct": "yes"}', '{"correct": "yes", "grounded": "perhaps"}'):
        with pytest.raises(AnswerkeyError):
            save_check(one, "t", card.item, bad, None)
    receipt = save(own, one, card)
    save_check(one, "t", card.item, own.on_card(card), receipt)
    with pytest.raises(AnswerkeyError, match="no longer waits"):
        save(own, other, card)
    with pytest.raises(AnswerkeyError, match="No check of yours"):
        undo_check(other, "t", receipt)
    assert len(stored(ak)) == own.entry("secret-bot")["by_people"] == 1
    assert [each.item for each in read_checks(one, "t", QueueOrder()).undoable] == [card.item]
    undo_check(one, "t", receipt)
    undo_check(one, "t", receipt)
    assert own.entry("secret-bot")["by_people"] == 0
    assert card not in hand(other) and card in hand(one)


@pytest.mark.both_databases
def test_an_excluded_annotators_checks_are_set_aside_with_their_labels(ak, own):
    own.sample(10)
    one, other = person(ak, "one"), person(ak, "other")
    save(own, one, hand(one)[0])
    assert tasks_to_check(other) == {"t": 9}
    ak("people", "exclude", "one", "t", "--reason", "a test")
    assert (tasks_to_check(one), tasks_to_check(other)) == ({}, {"t": 10})
    ak("people", "include", "one", "t")
    assert own.entry("secret-bot")["by_people"] == 1


def test_a_tab_that_is_left_open_gives_its_replies_back(ak, own, monkeypatch):
    own.sample(10)
    idle, other = person(ak, "idle"), person(ak, "other")
    with monkeypatch.context() as patch:
        patch.setattr(checking, "HOLD_SECONDS", -1)
        first = hand(idle)
    assert hand(idle) == first == hand(other)
    assert not any(each in first for each in hand(idle))


def test_held_out_and_erased_replies_never_reach_an_annotator(ak):
    own = judged_set(ak, count=60, heldout=0.5)
    own.score("new", lambda n: False, GOOD, "--split", "heldout")
    assert len(own.sample(10, "--split", "heldout", "--reason", "a test")) == 10
    me = person(ak, "one")
    assert (tasks_to_check(me), hand(me)) == ({}, [])
    own.score("new", lambda n: False, GOOD)
    own.sample(10)
    card = hand(me)[0]
    ak("forget", "t", "--containing", card.panels[1].text)
    assert card not in hand(me)
    with pytest.raises(AnswerkeyError, match="no longer waits"):
        save(own, me, card)


def test_the_new_reply_of_a_pair_is_on_either_side_and_is_scored_as_itself(ak):
    rows = [row | {"a": row.pop("response"), "b": f"Reply {n}."} for n, row in enumerate(logs(30))]
    form_task(ak, "pair", rows)
    give(ak, *[(row["id"], who, {"better": "tie"}) for row in rows for who in "xy"])
    ak.freeze("--heldout", 0, waive=("vote", "strata", "agreement"))
    replies = [{"id": f"r{n}", "model": "new", "reply": f"Newer {n}."} for n in range(30)]
    verdicts = [each | {"judge": "j", "verdict": "a"} for each in replies]
    files = ("--replies", ak.file("r.jsonl", replies), "--verdicts", ak.file("v.jsonl", verdicts))
    ak("score", "t", *files)
    ak("audit", "t", "--decide", 30, "--out", ak.folder / "all.csv")
    boss, dataset, sides = (
        person(ak, "boss", "--role", "maintainer"),
        open_version(ak.project, "t"),
        [],
    )
    while cards := read_answer_queue(boss, dataset, QueueOrder()).cards:
        for card in cards:
            sides.append("b" if card.panels[-1].text.startswith("Newer") else "a")
            decide_answer(boss, dataset, card.item, json.dumps({"better": sides[-1]}), None)
    assert set(sides) == {"a", "b"}
    assert {each["model"]: each["correct"] for each in ak("board", "t")["models"]}["new"] == 30
