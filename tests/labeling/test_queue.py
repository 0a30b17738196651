import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from keyvalidation.errors import Denied
from keyvalidation.labeling.queue import assigning as queue
from support.shell import texts

LABELS = ("--labels", "yes,no")

pytestmark = pytest.mark.both_databases


def shown(cards):
    return [card.panels[0].text for card in cards]


def test_people_working_at_once_give_each_row_exactly_its_labels(ak):
    ak.task(texts(60), *LABELS, "--annotators", 3, kind="label")
    people = [ak.annotator(f"p{n}") for n in range(6)]

    def work(person):
        while cards := person.deal(4):
            person.save(cards[0], "yes")

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, people))
    assert Counter(row["item"] for row in ak.exported("--history")) == {
        f"m{n}": 3 for n in range(60)
    }


def test_each_annotator_has_an_order_of_their_own(ak):
    ak.task(texts(30), *LABELS, kind="label")
    first, second = (shown(ak.annotator(name).deal()) for name in "xy")
    assert sorted(first) == sorted(second) and first != second


def test_an_abandoned_row_returns_to_the_queue(ak, monkeypatch):
    ak.task(texts(1), *LABELS, "--annotators", 1, kind="label")
    absent, present = ak.annotator("x"), ak.annotator("y")
    assert absent.deal() and not present.deal()
    later = time.time() + queue.HOLD_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert present.deal() and not absent.deal()


@pytest.mark.parametrize("passed", ["skipped", "ambiguous"])
def test_a_passed_row_goes_to_someone_else_or_to_the_maintainer(ak, passed):
    ak.task(texts(1), *LABELS, kind="label")
    first, second = ak.annotator("x"), ak.annotator("y")
    first.label_all(None, passed=passed)
    second.label_all("yes")
    assert ak("status", "t")["disputed"] == 1
    assert len(ak.annotator("z").label_all("yes")) == 1
    assert ak("status", "t")["disputed"] == (passed != "skipped")  # a flag still needs a look


def test_saving_twice_is_harmless_and_a_change_is_a_revision(ak):
    ak.task(texts(1), *LABELS, kind="label")
    person = ak.annotator("x")
    (card,) = person.deal()
    for value, receipt in [("yes", "receipt-1"), ("no", "receipt-2"), ("yes", "receipt-1")]:
        assert person.save(card, value, receipt).saved == [receipt]
    assert [(row["label"], row["revision"]) for row in ak.exported("--history")] == [
        ("yes", 1),
        ("no", 2),
    ]
    assert [row["label"] for row in ak.exported()] == ["no"]


def test_a_label_needs_a_card_of_ones_own_and_a_known_value(ak):
    ak.task(texts(1), *LABELS, kind="label")
    first, second = ak.annotator("x"), ak.annotator("y")
    (card,) = first.deal()
    assert second.save(card, "yes").refused and first.save(card, "maybe").refused
    assert ak.exported() == []


def test_revoking_keeps_labels_and_excluding_returns_their_rows(ak):
    ak.task(texts(2), *LABELS, "--annotators", 1, kind="label")
    first, second = ak.annotator("x"), ak.annotator("y")
    first.label_all("yes")
    ak("people", "revoke", "x")
    with pytest.raises(Denied):
        first.deal()
    assert len(ak.exported()) == 2 and not second.deal()
    assert ak("people", "exclude", "x", "t", "--reason", "careless")["rows"] == 2
    assert len(second.deal()) == 2


def test_the_report_shows_pace_agreement_and_a_side_bias(ak):
    ak.task(texts(60, a="good", b="bad"), kind="pairwise")
    ak.annotator("lefty").label_all("a", seconds=2)
    ak.annotator("reader").label_all(
        lambda card: "a" if card.panels[1].text == "good" else "b", seconds=9
    )
    lefty, reader = ak("people", "report", "t")
    assert (lefty["labelled"], lefty["median_seconds"], lefty["left_share"]["value"]) == (60, 2, 1)
    assert reader["left_share"]["value"] < 0.85
    assert lefty["agreement"]["value"] == pytest.approx(ak("agreement", "t")["percent"]["value"])
