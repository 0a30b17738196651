"""Held-out rows come to a desk only while the maintainer has them open, which is one use."""

import time

import pytest

from keyvalidation.decisions.desk import decide_row
from keyvalidation.decisions.queue import read_review_queue
from keyvalidation.decisions.undo import undo_action
from keyvalidation.errors import AnswerkeyError
from keyvalidation.rows.story import open_held_out
from keyvalidation.tasks import ledger
from keyvalidation.validation.review import closed_at_desk
from support.shell import read_lines, sums


@pytest.mark.both_databases
def test_held_out_rows_are_decided_and_undone_for_one_use_by_one_person(ak, monkeypatch):
    folder = ak.frozen(sums(6), "--heldout", 0.5)
    hidden = [row["id"] for row in read_lines(folder / "heldout.jsonl")]
    against = [{"id": row["id"], "model": each, "reply": "99"} for row in sums(6) for each in "abc"]
    ak("vote", "t", "--models", "a,b,c", "--replies", ak.file("votes.jsonl", against))
    lead, other = (ak.project.signed_in(ak.token(each, "maintainer")) for each in ("one", "two"))
    assert closed_at_desk(lead, "t", "review") == 3
    with pytest.raises(AnswerkeyError, match="held out"):
        decide_row(lead, "t", hidden[0], "1")

    open_held_out(lead, "t", None, None)
    queue = read_review_queue(lead, "t", "review")
    assert (queue.total, queue.held_out, closed_at_desk(lead, "t", "review")) == (6, 0, 0)
    assert {each.item for each in queue.items if each.is_held_out} == set(hidden)
    assert not set(hidden) & {each.item for each in read_review_queue(other, "t", "review").items}
    for each in hidden:
        decide_row(lead, "t", each, "1", receipt=f"receipt-{each}")
    undo_action(lead, "t", hidden[0], f"receipt-{hidden[0]}")
    assert [each.item for each in read_review_queue(lead, "t", "review").undoable] == hidden[1:]
    assert len(ak("ledger", "t")) == 1

    later = time.time() + ledger.OPEN_SECONDS
    monkeypatch.setattr(time, "time", lambda: later)
    closed = read_review_queue(lead, "t", "review")
    assert (closed.total, closed.held_out, closed.undoable) == (3, 1, [])
    decide_row(lead, "t", hidden[1], "1", receipt=f"receipt-{hidden[1]}")  # a resend is harmless
    with pytest.raises(AnswerkeyError, match="held out"):
        undo_action(lead, "t", hidden[1], f"receipt-{hidden[1]}")
