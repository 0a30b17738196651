import re
from dataclasses import asdict

import pytest

from keyvalidation.errors import Denied
from keyvalidation.labeling.queue.assigning import assign_items, open_tasks
from keyvalidation.labeling.queue.saving import Save, save_labels
from keyvalidation.people.signing_in import sign_in
from keyvalidation.projects.backups import back_up
from keyvalidation.projects.status import task_status
from support.shell import Annotator, texts


def label(person, card, value, receipt=None):
    save = Save(receipt=receipt or f"receipt-{card.id}", card=card.id, value=value, guideline=1)
    return save_labels(person.project, "t", [save])


def label_task(ak, count, name="t"):
    ak.task(texts(count), "--labels", "a,b", kind="label", name=name)


def set_aside(ak, purpose, *items):
    table = ak.file(
        "known.csv", [("item", "label", "why"), *[(each, "b", "It is a b.") for each in items]]
    )
    return ak.run("known", "add", "t", table, "--for", purpose)


@pytest.mark.both_databases
def test_an_annotator_who_is_given_tasks_labels_only_those(ak):
    for name in "tu":
        label_task(ak, 2, name)
    person = ak.annotator("one")
    person.deal()
    ak("people", "tasks", "one", "u")
    assert list(open_tasks(person.project)) == ["u"]
    with pytest.raises(Denied, match="not given to you"):
        person.deal()
    assert [len(ak.annotator(name).deal()) for name in ("two", "three")] == [2, 2]
    ak("people", "tasks", "one", "--clear")
    assert list(open_tasks(person.project)) == ["t", "u"]


@pytest.mark.both_databases
def test_a_task_is_closed_to_a_maintainer_until_they_have_labelled_it(ak):
    for name in "tu":
        label_task(ak, 2, name)
    ak.labels(("m0", "x", "a"), ("m1", "x", "a"))
    lead = Annotator(ak.project.signed_in(ak.token("lead", "maintainer")), "t")
    with pytest.raises(Denied):
        lead.deal()
    ak("people", "tasks", "lead", "t")
    for card in (cards := lead.deal()):
        assert task_status(lead.project, "u").waiting == 2
        for look in (
            lambda: task_status(lead.project, "t"),
            lambda: back_up(lead.project, ak.folder / "b.zip"),
        ):
            with pytest.raises(Denied, match="closed to you"):
                look()
        label(lead, card, "a")
    assert task_status(lead.project, "t").unvoted == 2
    assert (
        "can no longer change"
        in label(lead, cards[0], "b", "second-thought").refused["second-thought"]
    )
    assert "1 annotator was also a maintainer" in (ak.freeze() / "README.md").read_text()


@pytest.mark.both_databases
def test_known_answers_are_dealt_and_counted_apart_from_the_set(ak):
    label_task(ak, 24)
    assert (
        set_aside(ak, "practice", "m0", "m1").code
        == set_aside(ak, "attention", "m2", "m3").code
        == 0
    )
    for name, value in (("careful", "b"), ("careless", "a")):
        person, seen = ak.annotator(name), []
        while cards := assign_items(person.project, "t", 10).cards:
            seen += cards
            for card in cards * 2:
                assert label(person, card, value).saved
        assert [bool(card.lesson) for card in seen] == [True] * 2 + [False] * 22
        assert (seen[0].lesson.answers, seen[0].lesson.why) == ({"": "b"}, "It is a b.")
        assert len({str({**asdict(card), "id": 0, "panels": 0}) for card in seen[2:]}) == 1
    results = [
        (each["practice_right"], each["checks_right"], sorted(each["missed"]))
        for each in ak("known", "list", "t")["people"]
    ]
    assert results == [(2, 2, []), (0, 0, ["m2", "m3"])]
    assert (ak("agreement", "t")["items"], ak("status", "t")["dropped"], len(ak.exported())) == (
        20,
        4,
        40,
    )


def test_an_item_stays_out_of_a_later_sample_until_it_is_returned(ak):
    ak("task", "add", "t", "--kind", "label", "--labels", "a,b")
    ak("import", "t", ak.file("a.jsonl", texts(3)))
    set_aside(ak, "practice", "m0")
    ak("sample", "t", "--all")
    assert ak("status", "t")["dropped"] == 1
    ak("known", "remove", "t", "m0")
    assert ak("status", "t")["waiting"] == 3
    ak.labels(("m1", "x", "a"))
    assert (
        "line 3" in set_aside(ak, "attention", "m2", "m1").err
        and ak("known", "list", "t")["items"] == []
    )


def test_a_maintainer_who_stepped_down_cannot_return_in_that_round(ak):
    label_task(ak, 2)
    lead = Annotator(ak.project.signed_in(ak.token("lead", "maintainer")), "t")
    ak("people", "tasks", "lead", "t")
    label(lead, lead.deal()[0], "a")
    ak("people", "tasks", "lead", "--clear")
    assert "may have seen" in ak.refuses("people", "tasks", "lead", "t")


def signed_in_lead(ak):
    browser = ak.project.in_browser("")
    return Annotator(browser.in_browser(sign_in(browser, ak.token("lead", "maintainer"))), "t")


def texts_of(cards):
    return sorted(re.search(r"message \d", str(asdict(card)))[0] for card in cards)


@pytest.mark.both_databases
@pytest.mark.parametrize("steps_down", [True, False])
def test_a_maintainer_gets_no_row_whose_labels_were_open_to_them(ak, steps_down):
    label_task(ak, 3)
    lead = signed_in_lead(ak)
    if steps_down:
        ak("people", "tasks", "lead", "t")
        early = lead.deal()
    ak.labels(("m0", "x", "a"))
    ak("people", "tasks", "lead", "--clear")
    assert "1 row goes to others" in ak.run("people", "tasks", "lead", "t").out
    ak.labels(("m1", "x", "a"))  # while the task is closed to them
    ak("people", "tasks", "lead", "t")
    assert texts_of(lead.deal()) == ["message 1", "message 2"]
    if steps_down:  # nor can they save the card that their browser kept
        refused = [card for card in early if label(lead, card, "a").refused]
        assert texts_of(refused) == ["message 0"]


def test_a_maintainer_cannot_return_to_a_task_of_which_they_may_have_seen_every_row(ak):
    for name in "tu":
        label_task(ak, 2, name)
    lead = Annotator(ak.project.signed_in(ak.token("lead", "maintainer")), "t")
    ak("people", "tasks", "lead", "t")
    cards = lead.deal()
    ak.labels(("m0", "x", "a"), ("m1", "x", "a"))
    ak("people", "tasks", "lead", "u")
    assert "cannot label blind" in ak.refuses("people", "tasks", "lead", "t")
    assert label(lead, cards[0], "a").refused


def test_what_a_maintainer_saw_after_finishing_stays_seen_when_they_get_more_rows(ak):
    label_task(ak, 2)
    lead = signed_in_lead(ak)
    ak("people", "tasks", "lead", "t")
    ak.labels(("m0", "x", "a"), ("m0", "y", "a"), ("m1", "x", "b"))
    label(lead, card := lead.deal()[0], "a")
    assert task_status(lead.project, "t").disputed == 1
    ak("people", "exclude", "y", "t", "--reason", "careless")
    ak.add(texts(3))
    assert texts_of(lead.deal()) == ["message 2"]
    assert label(lead, card, "b", "second-thought").refused
