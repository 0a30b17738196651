import json

import pytest

from keyvalidation.decisions.queue import read_review_queue
from keyvalidation.reports.keys.voting import why_it_waits
from support.model_server import adds_correctly, error
from support.shell import sums

VOTERS = ("v1", "v2", "v3")
VOTE = ("vote", "t", "--models", ",".join(VOTERS))


def recorded(ak, rows, wrong, models=VOTERS):
    """`wrong` gives the models that answer 999 on a row."""
    lines = [
        (row["id"], model, "999" if model in wrong.get(row["id"], ()) else row["key"])
        for row in rows
        for model in models
    ]
    return "--replies", ak.file("replies.csv", [("id", "model", "reply"), *lines])


def in_strata(ak, count):
    rows = [{**row, "stratum": "xy"[n % 2]} for n, row in enumerate(sums(count))]
    ak.task(rows, "--annotators", 0)
    return rows


def test_a_row_comes_sooner_where_its_stratum_has_many_contested_keys(ak):
    rows = in_strata(ak, 80)
    wrong = {f"q{n}": VOTERS for n in (0, *range(1, 24, 2))}
    assert ak(*VOTE, *recorded(ak, rows, wrong))["review"][-1] == "q0"


@pytest.mark.both_databases
def test_further_models_order_the_review_and_change_no_outcome(ak):
    ak.task(rows := sums(20), "--annotators", 0)
    further = ("m1", "m2", "m3", "m4")
    wrong = {"q0": VOTERS, "q1": (*VOTERS, *further), "q2": ("v1", *further)}
    found = ak(*VOTE, *recorded(ak, rows, wrong, (*VOTERS, *further)))
    assert (found["kept"], found["review"], found["doubted"]) == (18, ["q1", "q0"], ["q2"])
    assert ak(*VOTE, *recorded(ak, rows, wrong))["review"] == ["q1", "q0"]
    ak(*VOTE, *recorded(ak, rows, wrong), "--review-kept")
    waiting = {
        each.item: why_it_waits(each) for each in read_review_queue(ak.project, "t", "review").items
    }
    assert '5 models answer "999", and 2 give the key' in waiting["q2"]
    ak.decide(("q2", "4", "checked"))
    assert ak(*VOTE, *recorded(ak, rows, wrong))["doubted"] == []


@pytest.mark.both_databases
def test_the_order_learns_from_decisions(ak):
    rows = in_strata(ak, 120)
    vote = (*VOTE, *recorded(ak, rows, {f"q{n}": VOTERS for n in range(60)}))
    before = ak(*vote)
    assert before["review"][:2] == ["q0", "q1"]
    ak.decide(*[(f"q{n}", "999" if n % 2 else 2 * n, "seen") for n in range(20)])
    queue = read_review_queue(ak.project, "t", "review")
    assert [each.item for each in queue.items[:20]] == [f"q{n}" for n in range(21, 60, 2)]
    after = ak(*vote)
    assert after["review"] == [each.item for each in queue.items]


@pytest.fixture
def looked_at(ak, server):
    def answer(call):
        if call.model != "look":
            return "ANSWER: 999" if call.number < 2 else adds_correctly(call)
        verdict = "wrong" if call.number in (1, 3) else "hard"
        return json.dumps({"reason": f"<i>Row {call.number}</i>", "verdict": verdict})

    server.answer = answer
    ak.models(server.url, *VOTERS, "look", extra="retries = 0")
    ak.task(sums(5), "--annotators", 0)
    return (*VOTE, "--second-look", "look")


def test_a_second_look_orders_the_review_and_decides_nothing(ak, server, looked_at):
    assert ak(*looked_at, "--dry-run")["calls"] == 20
    found = ak(*looked_at)
    assert (found["kept"], found["review"], found["calls"]) == (3, ["q1", "q0"], 17)
    assert all("999" in call.prompt for call in server.calls if call.model == "look")
    first = read_review_queue(ak.project, "t", "review").items[0]
    assert "look says that the key is wrong: <i>Row 1</i>" in why_it_waits(first)
    found = ak(*looked_at, "--look-at-kept")
    assert (found["kept"], found["doubted"], found["calls"]) == (3, ["q3"], 3)


def test_a_second_look_that_fails_is_said_and_leaves_the_vote_whole(ak, server, looked_at):
    voters = server.answer
    server.answer = lambda call: (
        voters(call) if call.model != "look" else error(500) if call.number else "Hm."
    )
    found = ak(*looked_at)
    assert (found["contested"], found["incomplete"]) == (2, 0)
    assert sum(each.startswith("look: 1 reply is missing") for each in found["warnings"]) == 2
