"""A form's criteria as the test: from the review, through the vote and the freeze, to a run."""

import json

import jsonschema
import pytest

from keyvalidation.decisions.desk import decide_row
from keyvalidation.decisions.queue import read_review_queue
from keyvalidation.decisions.undo import undo_action
from support.criteria import (
    ONE_CRITERION,
    cast,
    frozen_set,
    judged_text,
    logs,
    reply_to,
    review,
    reviewed_task,
    truth,
)
from support.forms import form_task, give
from support.shell import read_lines
from support.source import ROOT

VOTE = ("vote", "t", "--models", "one,two,three")


def manifest_of(folder):
    return json.loads((folder / "manifest.json").read_text())


def by_model(board):
    return {each["model"]: each for each in board["models"]}


def judge_calls(server):
    return [call for call in server.calls if "impartial judge" in call.prompt]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (('pass = ["yes"]', 'pass = ["yse"]'), 'Did you mean "yes"'),
        (('pass = ["yes"]', 'pass = ["yes", "no"]'), "no reply could fail"),
        (('pass = ["yes"]', 'pass = "yes"\noptional = true'), "about every reply"),
        (('pass = ["yes"]', 'pass = "yes"\nkey = true'), "has both"),
        (('kind = "label"', 'kind = "multilabel"'), "label, rating or pairwise"),
    ],
)
def test_a_criterion_that_cannot_score_a_reply_is_refused(ak, change, said):
    form = ak.file("form.toml", ONE_CRITERION.replace(*change))
    assert said in ak.refuses("task", "add", "t", "--form", form)


@pytest.mark.both_databases
def test_a_review_freezes_with_no_key_and_no_waiver_and_scores_a_new_bot(ak, server):
    folder = frozen_set(ak, server, "bot", form="rag")
    manifest = manifest_of(folder)
    assert {each["state"] for each in manifest["gates"]} <= {"passed"}
    assert (manifest["format"], manifest["judge"]) == (3, "one")
    assert len(server.calls) == 60 * 2 * 3
    for name, values in (("manifest", [manifest]), ("row", read_lines(folder / "dev.jsonl"))):
        schema = json.loads((ROOT / "docs" / f"{name}.schema.json").read_text())
        for each in values:
            jsonschema.validate(each, schema)
    rows = read_lines(folder / "dev.jsonl")
    sound = sum(set(truth(row["item"]["response"]).values()) == {"yes"} for row in rows)
    logged = by_model(ak("board", "t"))["logged"]
    assert (logged["correct"], logged["by_people"]) == (sound, len(rows))
    assert "run" in str(ak("status", "t")["next"])

    server.calls.clear()
    ran = ak("run", "t", "--model", "bot")
    assert ran["judged_by"] == "one" and list(by_model(ran)) == ["bot"]
    assert ran["models"][0]["correct"] == sum(int(row["id"][1:]) % 10 > 0 for row in rows)
    asked = [call.prompt for call in server.calls if call.model == "bot"]
    assert sorted(asked) == sorted(
        f"# Context\n{row['item']['context']}\n\n{row['item']['input']}" for row in rows
    )
    assert len(judge_calls(server)) == 2 * len(rows)
    assert ak("run", "t", "--model", "bot")["calls"] == 0


def test_a_judge_is_asked_of_a_new_reply_just_what_it_was_asked_of_the_logged_one(ak, server):
    folder = frozen_set(ak, server, "echo")
    rows = read_lines(folder / "dev.jsonl")
    changed = [{"id": row["id"], "model": "m", "reply": row["item"]["response"]} for row in rows]
    server.calls.clear()
    entry = ak("score", "t", "--replies", ak.file("replies.jsonl", changed))["models"][0]
    assert (entry["by_people"], server.calls) == (len(rows), [])
    # A judge that the version lacks is measured on the logged replies, in the vote's own words.
    ak("judge", "t", "--question", "grounded", "--models", "echo")
    server.calls.clear()
    new = [each | {"reply": reply_to(n, bot="new")} for n, each in enumerate(changed)]
    ak("score", "t", "--replies", ak.file("new.jsonl", new), "--judge", "echo")
    assert sorted(judged_text(each.prompt) for each in server.calls) == sorted(
        each["reply"] for each in new
    )


def test_two_voters_against_the_people_send_that_criterion_to_review(ak, server):
    cast(ak, server)
    rows = logs(40)
    form_task(ak, "rag", rows)
    review(ak, rows, ("correct", "grounded"))
    give(ak, *[("r3", who, {"grounded": "yes"}) for who in "xy"])
    voted = ak(*VOTE)
    assert (voted["kept"], voted["contested"], voted["review"]) == (39, 1, ["r3"])
    assert not any("People" in call.prompt for call in server.calls)
    assert "contested" in ak.refuses("freeze", "t", code=1)
    me = ak.project.signed_in(ak.token("boss", "maintainer"))
    assert read_review_queue(me, "t", "review:correct").total == 0
    (waiting,) = read_review_queue(me, "t", "review:grounded").items
    assert [each.said for each in waiting.votes] == ["no"] * 3
    assert waiting.votes[0].detail == "A simulated judge finds no."
    for answer, outcome in (("yes", "reviewed"), ("no", "kept")):
        decide_row(me, "t", "r3", answer, desk="review:grounded")
        assert ak(*VOTE)[outcome] == (1 if answer == "yes" else 40)
        undo_action(me, "t", "r3", None)
        assert ak("status", "t")["contested"] == 1
    decide_row(me, "t", "r3", None, desk="review:grounded")
    assert (ak("status", "t")["dropped"], ak("freeze", "t", "--heldout", 0)["dev"]) == (1, 39)
    assert len(server.calls) == 40 * 2 * 3


def test_the_vote_gives_three_cards_for_the_same_money(ak, server):
    cast(ak, server, accuracy={"three": 0.5})
    reviewed_task(ak)
    assert ak(*VOTE, "--dry-run")["calls"] == ak(*VOTE)["calls"] == 180
    cards = ak("judge", "t", "--question", "grounded", "--models", "one,two,three")["judges"]
    assert len(server.calls) == 180
    assert [each["agreed"] == 60 for each in cards] == [True, True, False]


def test_a_vote_stands_after_a_rename_and_lapses_with_a_new_guideline(ak, server):
    cast(ak, server)
    reviewed_task(ak, 30)
    ak(*VOTE)
    ak("labels", "rename", "t", "yes", "supported", "--question", "grounded")
    assert ak("status", "t")["accepted"] == 30
    (first, *_) = read_lines(ak.freeze(waive=()) / "dev.jsonl")
    assert first["check"]["criteria"][0]["pass"] == ["supported"]
    ak("guideline", "revise", "t", ak.file("guideline.md", "Be stricter."))
    assert ak("status", "t")["unvoted"] == 30
