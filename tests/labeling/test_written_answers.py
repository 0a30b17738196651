"""Written answers on their way to a key: matching, reviewing facts, the vote and corrections."""

import json

import pytest

from keyvalidation.content.types import DISSENT
from keyvalidation.decisions.desk import decide_row
from keyvalidation.decisions.queue import read_review_queue
from keyvalidation.decisions.undo import undo_action
from support.shell import read_lines, texts

HOLD, PRESS = "Hold the power button", "Keep the on switch pressed"
FACTS = json.dumps({"type": "reference", "value": HOLD, "must": ["hold the button"]})


def frozen_checks(ak):
    return {row["id"]: row for row in read_lines(ak.freeze("--heldout", 0) / "dev.jsonl")}


def vote(ak, *replies, flags=(), code=0):
    lines = [
        {"id": "m0", "model": name, "reply": each}
        for name, each in zip("abc", replies, strict=True)
    ]
    return ak(
        "vote",
        "t",
        "--models",
        "a,b,c",
        "--replies",
        ak.file("votes.jsonl", lines),
        *flags,
        code=code,
    )


@pytest.mark.both_databases
def test_the_gate_reads_agreement_after_matching(ak):
    ak.task(texts(20))
    ak.labels(*[(f"m{n}", *said) for n in range(20) for said in (("x", HOLD), ("y", PRESS))])
    report = ak("agreement", "t")
    assert (report["written"]["unmatched"], report["confusion"]["labels"], report["parts"]) == (
        20,
        [],
        [],
    )
    assert "yet to be matched" in report["sentence"] and "guideline" not in report["sentence"]
    assert report["differences"][0]["answers"] == [HOLD, PRESS]
    assert ak("status", "t")["next"]["stage"] == "match"
    actions = ["both", "first", "second", "neither", *["same"] * 16]
    ak.decide(*[(f"m{n}", each) for n, each in enumerate(actions)], header=("item", "action"))
    report = ak("agreement", "t")
    assert (
        report["percent"]["value"],
        report["written"]["as_typed"]["value"],
        report["passes"],
    ) == (0.8, 0, True)
    rows = frozen_checks(ak)
    accepted = {name: [row["key"], *row["check"].get("aliases", [])] for name, row in rows.items()}
    assert [accepted.get(f"m{n}") for n in range(5)] == [
        [HOLD, PRESS],
        [HOLD],
        [PRESS],
        None,
        [HOLD, PRESS],
    ]
    assert rows["m1"]["check"]["rejected"] == [PRESS]


def test_an_undone_match_no_longer_counts_and_numbers_need_none(ak):
    ak.task(texts(2))
    ak.labels(("m0", "x", HOLD), ("m0", "y", PRESS), ("m1", "x", "12"), ("m1", "y", "13"))
    maintainer = ak.project.signed_in(ak.token("lead", "maintainer"))
    assert [len(each.matches) for each in read_review_queue(maintainer, "t", "dispute").items] == [
        5,
        0,
    ]
    decide_row(maintainer, "t", "m0", None, "", match="same")
    assert ak("agreement", "t")["percent"]["value"] == 0.5
    undo_action(maintainer, "t", "m0")
    assert ak("agreement", "t")["percent"]["value"] == 0
    path = ak.file("d.csv", [("item", "action"), ("m1", "same")])
    assert "no written answers that differ" in ak.refuses("resolve", "t", "--from", path)


def test_json_and_a_listed_answer_agree_without_a_third_person(ak):
    ak.task([{"id": "m0", "input": "a"}, {"id": "m1", "input": "b", "key": ["UK", "Britain"]}])
    ak.labels(
        ("m0", "x", '{"a": 1, "b": "X"}'),
        ("m0", "y", '{"b":"x","a":1.0}'),
        ("m1", "x", "uk"),
        ("m1", "y", "UK"),
    )
    assert ak("status", "t")["disputed"] == 0
    assert [row["check"]["type"] for row in frozen_checks(ak).values()] == ["json_value", "written"]


def test_a_second_person_reviews_a_list_of_facts_blind(ak):
    ak.task(texts(2))
    ak.annotator("writer").label_all(FACTS)
    second = ak.annotator("reader")
    cards = second.deal()
    assert cards[0].panels[-1].text == f"{HOLD}\nMust state:\n- hold the button"
    assert "writer" not in repr(cards)
    for card, choice in zip(cards, cards[0].form.choices, strict=True):
        assert second.save(card, choice.value).saved
    report = ak("agreement", "t")
    assert (report["percent"]["value"], report["written"]["reviews"]) == (0.5, 2)
    (disputed,) = read_review_queue(ak.project, "t", "dispute").items
    assert (disputed.labels[0].said, disputed.labels[0].value) == (DISSENT, None)


def test_an_undecided_ballot_is_no_vote_against(ak):
    ak.task(texts(1, key="the Netherlands"), "--annotators", 0)
    found = vote(ak, "It is in the Netherlands.", "ANSWER: Holland", "ANSWER: holland")
    assert (found["contested"], found["undecided"], found["review"]) == (0, 1, ["m0"])
    assert ak("resolve", "t", "--contested", "drop")["dropped"] == 0
    assert "Review them, or vote with a judge" in ak.refuses("freeze", "t", code=1)
    maintainer = ak.project.signed_in(ak.token("lead", "maintainer"))
    (row,) = read_review_queue(maintainer, "t", "review").items
    assert [bool(each.also) for each in row.votes] == [False, True, True]
    decide_row(maintainer, "t", "m0", row.votes[1].also, "")
    frozen = frozen_checks(ak)["m0"]
    assert (frozen["check"]["aliases"], frozen["evidence"]["outcome"]) == (["Holland"], "kept")


@pytest.mark.parametrize(("verdict", "outcome"), [("yes", "kept"), ("no", "contested")])
def test_a_judge_decides_the_ballots_that_the_rules_leave(ak, server, verdict, outcome):
    ak.task(texts(1, key=HOLD), "--annotators", 0)
    ak.models(server.url, "judge", extra='family = "judging"')
    server.answer = lambda call: json.dumps({"verdict": verdict})
    found = vote(
        ak, f"Just {HOLD.lower()}.", PRESS, "Press it for a while", flags=("--judge", "judge")
    )
    assert (found[outcome], len(server.calls)) == (1, 2)
    warnings = vote(ak, HOLD, HOLD, HOLD, flags=("--judge", "judge"))["warnings"]
    assert any("nothing to judge" in each for each in warnings)


@pytest.mark.parametrize("column", ["label", "check"])
def test_any_check_can_be_corrected_by_file(ak, column):
    words = {"type": "keywords", "required": ["lamp"]}
    ak.task(
        [{"id": "m0", "input": "a", "check": words}, {"id": "m1", "input": "b", "key": "7"}],
        "--annotators",
        0,
    )
    new = [
        words | {"required": ["bulb"]},
        {"type": "number", "value": "7", "tolerance": "0.5", "question": "b"},
    ]
    ak.decide(*[(f"m{n}", json.dumps(each)) for n, each in enumerate(new)], header=("item", column))
    rows = frozen_checks(ak)
    assert [(row["key"], row["check"]) for row in rows.values()] == list(
        zip(["accept", "7"], new, strict=True)
    )
    path = ak.file("d.csv", [("item", column), ("m0", '{"type": "keywords", "require": ["x"]}')])
    assert '"require" is not a known field' in ak.refuses("resolve", "t", "--from", path)
    ak(
        "score",
        "t",
        "--replies",
        ak.file("r.jsonl", [{"id": "m0", "model": "m", "reply": "lamp"}]),
        code=1,
    )
    assert "Expected: Has the words: bulb." in ak.run("replay", "t").out


def test_an_imported_key_that_looks_like_a_check_is_data(ak):
    key = {"type": "date", "when": "today"}
    ak.task(texts(1, key=key), "--annotators", 0)
    assert frozen_checks(ak)["m0"]["check"] == {"type": "json_value", "value": key}
