"""Calls that give no answer: whether the row or the model is at fault, and what the score then says."""

import json
import re
import shutil
import sqlite3
import tomllib
from collections import Counter
from contextlib import closing

import pytest

from support.model_server import HANG_UP, Raw, adds_correctly, error, reply
from support.shell import answerkey, rubrics, sums, texts
from support.source import ROOT

RUN = ("run", "t", "--model", "m")
VOTE = ("vote", "t", "--models", "a,b,c")
UNHEARD_OF = "Das geht leider nicht"
ROWS = 100


@pytest.fixture
def frozen(ak, server):
    """The rows are asked in the order of their ids, and so of their numbers."""
    ak.frozen([{**row, "id": f"q{n:03}"} for n, row in enumerate(sums(ROWS))], "--heldout", 0)
    ak.models(server.url, "m", "other")
    return ak


@pytest.mark.parametrize(
    ("status", "refused"),
    [
        (400, [3]),
        (403, [ROWS - 1]),
        (404, [0, 50]),
        (422, range(0, ROWS, 3)),
        (400, range(91, ROWS)),
    ],
)
def test_rows_that_are_refused_in_any_words_end_the_run_and_widen_its_interval(
    frozen, server, status, refused
):
    server.answer = lambda call: (
        error(status, UNHEARD_OF) if call.number in refused else adds_correctly(call)
    )
    found = frozen(*RUN)
    (entry,) = found["models"]
    assert (entry["complete"], entry["blocked"]) == (True, {"rejected": len(refused)})
    assert UNHEARD_OF in " ".join(found["warnings"])
    score, floor = entry["accuracy"], 1 - len(refused) / ROWS
    assert score["low"] < floor and score["high"] == 1
    assert score["value"] == (pytest.approx(floor) if len(refused) <= 5 else None)
    server.calls.clear()
    assert frozen(*RUN)["models"] == [entry]
    assert sorted(call.number for call in server.calls) == list(refused)
    server.answer = adds_correctly
    again = frozen(*RUN)
    assert (again["calls"], again["models"][0]["correct"]) == (len(refused), ROWS)


def nearly_out_of_credit(rows):
    """It still answers the trial question."""
    return lambda call: error(400, UNHEARD_OF) if call.number in rows else adds_correctly(call)


def test_a_streak_of_rejections_with_no_row_answered_after_it_is_never_complete(frozen, server):
    server.answer = nearly_out_of_credit(range(70, ROWS))
    for _ in range(2):
        found = frozen(*RUN, code=1)
        assert found["models"][0]["failed"] == 30
        assert "30 rows in a row were rejected" in " ".join(found["warnings"])
    server.answer = adds_correctly
    assert frozen(*RUN)["calls"] == 30


def test_a_streak_of_rejections_among_answers_is_believed_the_second_time(frozen, server):
    server.answer = nearly_out_of_credit(range(10, 40))
    assert frozen(*RUN, code=1)["models"][0]["failed"] == 30
    assert frozen(*RUN)["models"][0]["blocked"] == {"rejected": 30}


def test_an_empty_reply_in_a_run_is_no_zero_and_is_asked_for_once_more(frozen, server):
    server.answer = lambda call: "" if call.number % 4 == 0 else adds_correctly(call)
    found = frozen(*RUN, code=1)
    assert (found["models"][0]["failed"], found["models"][0]["unreadable"]) == (25, 0)
    assert "25 replies are missing: its reply was empty" in " ".join(found["warnings"])
    server.answer = lambda call: "" if call.number % 10 == 0 else adds_correctly(call)
    (entry,) = frozen(*RUN)["models"]
    assert (entry["correct"], entry["blocked"]) == (95, {"twice empty": 5})
    server.calls.clear()
    assert "5 prompts that twice got an empty reply" in frozen.run(*RUN).out and not server.calls


def test_one_rows_403_does_not_blame_the_key_and_its_advice_is_valid_toml(frozen, server):
    server.answer = lambda call: error(403) if call.number == 3 else adds_correctly(call)
    said = frozen.run("run", "t", "--model", "openai/gpt-4.1", "--api-base", server.url).err
    assert "If every row gets this, the API key was refused" in said
    heading = re.search(r"\[models.*?\]", said)[0]
    assert tomllib.loads(heading) == {"models": {"openai/gpt-4.1": {}}}


def test_a_refusal_that_does_not_come_again_is_no_result(frozen, server):
    faults = iter([error(400, UNHEARD_OF)])
    server.answer = lambda call: (call.number == 40 and next(faults, None)) or adds_correctly(call)
    assert frozen(*RUN)["models"][0]["correct"] == ROWS


@pytest.mark.parametrize("answered", [0, 40, ROWS - 3])
@pytest.mark.parametrize(
    "fault",
    [error(400, UNHEARD_OF), error(429, UNHEARD_OF, Retry_After=0), ""],
    ids=["400", "429", "empty"],
)
def test_a_fault_that_holds_for_every_row_stops_the_model_and_is_no_rows_result(
    frozen, server, fault, answered
):
    server.answer = lambda call: adds_correctly(call) if call.number < answered else fault
    (entry,) = frozen(*RUN, code=1)["models"]
    assert (entry["correct"], entry["failed"]) == (answered, ROWS - answered)
    assert len({call.number for call in server.calls}) < answered + 30
    server.answer = adds_correctly
    again = frozen(*RUN)
    assert (again["calls"], again["models"][0]["correct"]) == (ROWS - answered, ROWS)


def test_a_model_that_answers_the_trial_but_no_row_has_no_score(frozen, server):
    server.answer = lambda call: error(400) if call.number < ROWS else adds_correctly(call)
    assert "no row was answered" in frozen.refuses(*RUN, code=1)


def test_calls_that_are_lost_one_after_another_stop_the_model(ak, server):
    ak.frozen(sums(ROWS), "--heldout", 0)
    ak.models(server.url, "m", extra="retries = 0")
    server.answer = lambda call: HANG_UP if call.number < ROWS else adds_correctly(call)
    assert "10 calls in a row were lost" in ak.refuses(*RUN, code=1) and len(server.calls) < 30


def test_the_interval_of_an_incomplete_run_allows_for_what_it_lacks(frozen, server):
    server.answer = lambda call: adds_correctly(call) if call.number < 40 else error(402)
    score = frozen(*RUN, code=1)["models"][0]["accuracy"]
    assert score["low"] < 0.4 and score["high"] == 1


def test_blocked_prompts_neither_pass_a_gate_nor_make_a_model_the_worse(frozen, server):
    server.answer = lambda call: (
        error(400) if call.model == "m" and call.number % 3 == 0 else adds_correctly(call)
    )
    said = frozen.refuses(*RUN, "--model", "other", "--fail-under", 0.9, code=1)
    assert "depends on 34 blocked prompts" in said
    compared = frozen("compare", "t", "m", "other")
    assert (compared["significant"], compared["unsettled"]) == (False, True)


def test_an_endpoint_that_refuses_one_row_finishes_and_is_asked_nothing_else(frozen, server):
    server.answer = lambda call: (
        error(422) if call.number == ROWS - 1 else Raw(200, {"reply": adds_correctly(call)})
    )
    (entry,) = frozen("run", "t", "--endpoint", server.origin)["models"]
    assert entry["blocked"] == {"rejected": 1}
    assert max(call.number for call in server.calls) < ROWS


def test_a_check_of_models_does_not_pass_one_that_gives_no_answer(frozen, server):
    server.answer = lambda call: error(404) if call.model == "m" else ""
    assert [each["ok"] for each in frozen("models", "check", code=1)] == [False, False]


@pytest.fixture
def voting(ak, server):
    ak.task(sums(30), "--annotators", 0)
    ak.models(server.url, *"abc")
    return ak


def outcomes(found):
    return {
        name: found[name]
        for name in ("kept", "contested", "undecided", "incomplete")
        if found[name]
    }


@pytest.mark.both_databases
@pytest.mark.parametrize("silent", [range(0, 30, 3), range(9999)], ids=["some rows", "an outage"])
def test_an_empty_reply_is_no_vote_and_the_next_vote_asks_again(voting, server, silent):
    server.answer = lambda call: (
        "" if call.model != "a" and call.number in silent else adds_correctly(call)
    )
    rows = min(len(silent), 30)
    assert Counter(outcomes(voting(*VOTE, code=1))) == Counter(kept=30 - rows, incomplete=rows)
    server.answer = adds_correctly
    assert voting(*VOTE, "--dry-run")["calls"] == 2 * rows
    again = voting(*VOTE)
    assert (outcomes(again), again["calls"]) == ({"kept": 30}, 2 * rows)


def test_a_row_that_voters_never_answer_goes_to_review_as_undecided(voting, server):
    odd = {
        1: lambda call: "",
        2: lambda call: error(400),
        3: lambda call: reply(call, "No.", "content_filter"),
    }
    server.answer = lambda call: odd.get(call.number, adds_correctly)(call)
    first = voting(*VOTE, code=1)
    assert outcomes(first) == {"kept": 27, "undecided": 2, "incomplete": 1}
    assert "a: 1 reply was empty, which is no vote" in " ".join(first["warnings"])
    second = voting(*VOTE)
    assert outcomes(second) == {"kept": 27, "undecided": 3}
    said = " ".join(second["warnings"])
    for cause in ("empty twice", "rejected the prompt", "refused to answer"):
        assert cause in said
    assert "with a judge" not in said
    server.calls.clear()
    voting(*VOTE)
    assert {call.number for call in server.calls} == {2}
    server.answer = adds_correctly
    assert outcomes(voting(*VOTE)) == {"kept": 28, "undecided": 2}


def test_an_empty_recorded_reply_is_no_vote_and_does_not_leave_the_vote_incomplete(ak):
    ak.task(sums(4), "--annotators", 0)
    said = [("0", "0", ""), ("2", "", ""), ("4", "5", ""), ("", "", "")]
    replies = [
        {"id": f"q{n}", "model": model, "reply": reply, "simulated": True}
        for n, own in enumerate(said)
        for model, reply in zip("abc", own, strict=True)
    ]
    found = ak("vote", "t", "--models", "a,b,c", "--replies", ak.file("replies.jsonl", replies))
    assert [found[each] for each in ("kept", "contested", "undecided")] == [1, 1, 2]


def test_rows_that_were_contested_by_stored_empty_replies_come_right(tmp_path):
    shutil.unpack_archive(ROOT / "tests/released/0.2.0/project.zip", tmp_path)
    with closing(sqlite3.connect(tmp_path / "answerkey.db")) as old, old:
        (item,) = old.execute("SELECT item_id FROM votes LIMIT 1").fetchone()
        (name,) = old.execute("SELECT name FROM items WHERE id = ?", [item]).fetchone()
        own = "id IN (SELECT reply_id FROM votes WHERE item_id = ?)"
        old.execute(
            f"UPDATE replies SET text = '', ending = 'empty', seconds = 1 WHERE {own}", [item]
        )
        old.execute(
            "UPDATE sampled_rows SET outcome = 'contested', side = NULL WHERE item_id = ?", [item]
        )
    listed = answerkey("-C", tmp_path, "rows", "t", "--state", "incomplete", "--json")
    assert name in listed.out, listed.err


def test_a_judges_empty_reply_is_asked_for_again(ak, server):
    ak.models(server.url, "j")
    ak.task(texts(4, a="x", b="y"), kind="pairwise")
    tie = json.dumps({"reason": "", "verdict": "tie"})
    server.answer = lambda call: "" if "message 1." in call.prompt else tie
    assert "its reply was empty" in ak.refuses("judge", "t", "--models", "j", code=1)
    server.answer = lambda call: tie
    assert ak("judge", "t", "--models", "j")["judges"][0]["consistent"] == 4


@pytest.mark.parametrize("verdict", [error(400), "Perhaps."], ids=["refused", "unreadable"])
def test_a_row_on_which_the_judge_gives_no_verdict_is_undecided(ak, server, verdict):
    ak.frozen(rubrics(3), "--heldout", 0)
    ak.models(server.url, "m", "judge")
    server.answer = lambda call: (
        "Hello." if call.model == "m" else verdict if call.number == 1 else '{"verdict": "yes"}'
    )
    (entry,) = ak(*RUN, "--judge", "judge")["models"]
    assert (entry["correct"], entry["undecided"], entry["accuracy"]["value"]) == (2, 1, None)
    decisions = ak.file("d.csv", [("id", "model", "correct"), ("q1", "m", "yes")])
    ak("audit", "t", "--decisions", decisions)
    assert ak("board", "t")["models"][0]["correct"] == 3


@pytest.mark.parametrize(("verdict", "flags"), [("", ()), ("VERDICT: yes", ("--max-cost", 0))])
def test_a_judge_that_leaves_undecided_replies_unjudged_fails_the_command(
    ak, server, verdict, flags
):
    rows = [{**row, "key": "Sales rose because of new stores"} for row in sums(3)]
    ak.task(rows, "--annotators", 0)
    ak.models(server.url, "m", *"abc", extra="price = { input = 0, output = 0 }")
    ak.models(server.url, "judge", extra="price = { input = 1, output = 1 }")
    vague = "It seems that the business did reasonably, on the whole, over that period."
    server.answer = lambda call: verdict if call.model == "judge" else vague
    judged = ("--judge", "judge", *flags)
    assert "verdicts from its judges" in ak.refuses(*VOTE, *judged, code=1)
    ak.freeze("--heldout", 0)
    replies = ak.file("r.jsonl", [{"id": row["id"], "model": "x", "reply": vague} for row in rows])
    for command in (RUN, ("score", "t", "--replies", replies)):
        found = ak(*command, *judged, code=1)
        assert (found["complete"], found["models"][0]["undecided"]) == (False, 3)
        assert "it lacks 3 verdicts from its judges" in " ".join(found["warnings"])
