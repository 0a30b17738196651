"""A vote and a check of keys do each piece of their work once."""

from collections import Counter
from unittest.mock import patch

import pytest
from sqlmodel import select

from keyvalidation.hashing import digest
from keyvalidation.inference.catalog import Identity
from keyvalidation.inference.completion import Completion
from keyvalidation.inference.recorded import RecordedModel, ReplySlot
from keyvalidation.inference.requests import ModelRequest
from keyvalidation.intake.item_reading import ItemReader
from keyvalidation.intake.reading import InputFile
from keyvalidation.rows.editing import edit_item
from keyvalidation.store.tables import Item, KeyDoubt
from keyvalidation.validation import ballots, ranking, vote_request
from keyvalidation.validation.vote import hold_vote
from keyvalidation.validation.vote_request import VoteRequest
from keyvalidation.validation.voter_agreement import voter_agreement
from keyvalidation.validation.voters import Voter
from support.shell import sums

pytestmark = pytest.mark.both_databases
ROWS = 120


def recorded(ak):
    """Two simulated voters give the same reply to each row. The third is wrong on every tenth."""
    replies = [
        {"id": f"q{n}", "model": model, "reply": reply, "simulated": True}
        for n in range(ROWS)
        for model, reply in zip(
            "abc", [f"ANSWER: {2 * n}"] * 2 + [f"So, ANSWER: {2 * n + (n % 10 == 0)}"], strict=True
        )
    ]
    return ak.file("replies.jsonl", replies)


def watched(owner, name):
    return patch.object(owner, name, autospec=True, side_effect=getattr(owner, name))


def test_a_vote_grades_each_distinct_reply_once(ak):
    ak.task(sums(ROWS), "--annotators", 0)
    with watched(ballots, "grade") as grade:
        result = hold_vote(ak.project, "t", VoteRequest(list("abc"), InputFile(recorded(ak))))
        agreement = result.ballots.agreement()
    assert Counter(Counter(call.args[1] for call in grade.mock_calls).values()) == {1: 2 * ROWS}
    assert result.kept == ROWS and agreement == voter_agreement(ak.project, "t")


def test_a_check_reads_its_file_and_its_replies_once(ak):
    given = (ak.file("sums.jsonl", sums(ROWS)), "--models", "a,b,c", "--replies", recorded(ak))
    with watched(ItemReader, "every_record") as rows, watched(vote_request, "read_replies") as read:
        assert ak("check-keys", *given, "--out", ak.folder / "out.jsonl")["kept"] == ROWS
    assert (rows.call_count, read.call_count) == (1, 1)


@pytest.mark.parametrize(
    "change",
    [
        lambda ak: edit_item(ak.project, "t", "q1", {"input": "What is 7 - 5?"}, "a test", False),
        lambda ak: ak("forget", "t", "q1"),
    ],
)
def test_a_row_can_change_while_keys_are_ranked(ak, monkeypatch, change):
    ak.task(sums(ROWS), "--annotators", 0)
    weigh = ranking.weighed_keys

    def meanwhile(opinions):
        monkeypatch.setattr(ranking, "weighed_keys", weigh)
        change(ak)
        return weigh(opinions)

    monkeypatch.setattr(ranking, "weighed_keys", meanwhile)
    hold_vote(ak.project, "t", VoteRequest(list("abc"), InputFile(recorded(ak))))
    with ak.project.read() as session:
        ranked = set(session.exec(select(Item.name).join(KeyDoubt)))
    assert ranked == {f"q{n}" for n in range(ROWS)} - {"q1"}


def test_a_shared_prompt_gives_the_hashes_that_are_stored():
    request = ModelRequest('r"1', [{"role": "user", "content": 'é\n"\\\0😀'}])
    model = RecordedModel(
        Identity("m", "p/m", None), {ReplySlot('r"1'): Completion("A", "complete")}
    )
    whole = ["recorded", "p/m", 'r"1', request.prompt, ["A", None, "complete"]]
    assert model.fingerprint(request) == digest(whole)
    assert Voter("m", "p/m", None).asked(request.prompt) == digest(["p/m", request.prompt])
