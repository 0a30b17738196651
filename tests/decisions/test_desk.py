import pytest

from keyvalidation.decisions.desk import decide_row, send_to_another_annotator
from keyvalidation.decisions.queue import QueueOrder, read_review_queue
from keyvalidation.decisions.undo import undo_action
from keyvalidation.errors import AnswerkeyError
from support.shell import texts

pytestmark = pytest.mark.both_databases


def disputed(ak, count=3):
    ak.task(texts(count))
    ak.labels(*[(f"m{n}", who, who) for n in range(count) for who in "xy"])
    ak.token("third")
    return [ak.project.signed_in(ak.token(name, "maintainer")) for name in ("one", "other")]


def docket(person, **order):
    return read_review_queue(person, "t", "dispute", order=QueueOrder(**order))


def test_an_action_is_refused_once_the_row_differs_from_what_was_seen(ak):
    one, other = disputed(ak)
    first, second, third = (each.version for each in docket(other).items)
    decide_row(one, "t", "m0", "x", "", first)
    send_to_another_annotator(one, "t", "m1", second)
    ak.labels(("m2", "z", "z"))
    for item, version, said in (
        ("m0", first, 'one already gave this row the key "x"'),
        ("m0", None, "one already gave"),
        ("m1", second, "one already sent this row to another annotator"),
        ("m2", third, "has changed since you saw it"),
    ):
        with pytest.raises(AnswerkeyError, match=said):
            decide_row(other, "t", item, "y", "", version)
        with pytest.raises(AnswerkeyError, match=said):
            send_to_another_annotator(other, "t", item, version)
    assert [each["what"] for each in ak("history", "t", "--action", "asked")] == [
        "for another label on m1"
    ]
    undo_action(one, "t", "m0")
    undo_action(one, "t", "m1")
    assert [each.version for each in docket(other).items[:2]] == [first, second]


def test_undo_takes_back_only_ones_own_action_while_it_stands(ak):
    one, other = disputed(ak)
    decide_row(one, "t", "m0", "x", "Mine.", receipt="receipt-0")
    send_to_another_annotator(one, "t", "m1", receipt="receipt-1")
    decide_row(one, "t", "m2", None, "")
    assert [(each.item, each.reason) for each in docket(one).undoable] == [
        ("m0", "Mine."),
        ("m1", ""),
        ("m2", ""),
    ]
    assert docket(other).undoable == []
    for item, receipt in (("m0", "receipt-0"), ("m1", "receipt-1"), ("m2", None)):
        with pytest.raises(AnswerkeyError, match="No decision of yours"):
            undo_action(other, "t", item, receipt)
    undo_action(one, "t", "m0", "receipt-0")
    decide_row(other, "t", "m0", "y", "")
    undo_action(one, "t", "m0", "receipt-0")  # sent twice
    decide_row(one, "t", "m0", "x", "Mine.", receipt="receipt-0")  # and so is this
    ak.labels(("m1", "third", "x"))
    ak.decide(("m2", "y", "From a file."))
    for item, said in (("m1", "new labels"), ("m2", "at the command line already gave")):
        with pytest.raises(AnswerkeyError, match=said):
            undo_action(one, "t", item)
    assert docket(one).undoable == []
    assert {row["item"]: row["settled_key"] for row in ak("rows", "t")} == {
        "m0": "y",
        "m1": "x",
        "m2": "y",
    }


def test_undo_stops_at_a_freeze_and_no_desk_changes_a_held_out_row(ak):
    one, _ = disputed(ak, 4)
    for n in range(4):
        decide_row(one, "t", f"m{n}", "x", "")
    ak.freeze("--heldout", 0.5, waive=("agreement", "strata", "vote"))
    assert docket(one).undoable == []
    said = []
    for n in range(4):
        for act in (undo_action, lambda *row: decide_row(*row, "y", "")):
            with pytest.raises(AnswerkeyError) as error:
                act(one, "t", f"m{n}")
            said.append(str(error.value))
    assert sum("held out" in each for each in said) == 4
    assert sum("frozen since" in each for each in said) == 2


def test_a_desk_chooses_which_rows_come_first_and_last(ak):
    one, _ = disputed(ak, 45)
    last = [f"m{n}" for n in range(42, 1, -1)]
    found = docket(one, first=["m44", "gone", "m42"], last=last, without=["m0"])
    assert [each.item for each in found.items[:6]] == ["m44", "m42", "m1", "m43", "m41", "m40"]
    assert (len(found.items), found.total) == (40, 44)


def test_forgetting_an_item_erases_what_was_done_to_it_at_a_desk(ak):
    one, _ = disputed(ak)
    decide_row(one, "t", "m0", "x", "")
    ak("forget", "t", "m0")
    assert docket(one).undoable == []
