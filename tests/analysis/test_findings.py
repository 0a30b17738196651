import json

import pytest

from support.forms import (
    KEYED_FORM,
    answers,
    form_task,
    give,
    is_wrong,
    reference,
    replies,
    reviewed,
)
from support.shell import texts


def rates(ak, question, *flags):
    (found,) = [
        each for each in ak("findings", "t", *flags)["questions"] if each["question"] == question
    ]
    return found, {each["answer"]: each for each in found["answers"]}


def test_rates_are_of_all_rows_by_stratum_and_by_day_and_open_their_rows(ak):
    reviewed(ak)
    invented = rates(ak, "problem")[1]["invented a fact"]
    assert (invented["rows"], invented["rate"]["value"], invented["where_asked"]["value"]) == (
        10,
        pytest.approx(1 / 3),
        1,
    )
    assert invented["rate"]["low"] < 1 / 3 < invented["rate"]["high"]
    assert {each["name"]: each["rate"]["value"] for each in invented["strata"]} == pytest.approx(
        {"web": 7 / 20, "phone": 3 / 10}
    )
    assert [(each["name"], each["rows"]) for each in invented["periods"]] == [
        ("2026-03-01", 5),
        ("2026-03-02", 5),
    ]
    ak.freeze("--heldout", 0.5)
    rows = ak("findings", "t", "--rows", "problem=invented a fact")
    assert rows["total"] == 10 == len(rows["rows"]) + rows["held_out"] and rows["held_out"]
    assert "simulated annotators" in ak.run("findings", "t").out


def test_a_stratum_that_was_sampled_more_heavily_counts_by_its_traffic(ak):
    ak("task", "add", "t", "--kind", "label", "--labels", "good,bad", "--annotators", 0)
    rows = [
        {
            "input": f"text {n} {n * n}",
            "stratum": "rare" if n < 30 else "usual",
            "key": "bad" if n < 30 else "good",
        }
        for n in range(300)
    ]
    ak("import", "t", ak.file("a.jsonl", rows))
    ak("sample", "t", "-n", 60)
    bad = rates(ak, "label")[1]["bad"]
    assert bad["rows"] / 60 > 0.3 and bad["rate"]["value"] == pytest.approx(0.1)


def test_a_disputed_row_counts_in_part_and_an_unreviewed_stratum_widens_the_interval(ak):
    form_task(ak)
    give(
        ak,
        ("r0", "x", answers(0)),
        ("r0", "y", answers(1)),
        *[(f"r{n}", who, answers(1)) for n in range(1, 20) for who in "xy"],
    )
    found, by_answer = rates(ak, "problem")
    assert (found["disputed"], by_answer["invented a fact"]["rows"]) == (1, 0.5)
    assert (
        found["unseen_traffic"] == pytest.approx(1 / 3, abs=1e-3)
        and by_answer["refused"]["rate"]["high"] > 1 / 3
    )


def test_a_board_is_cut_by_a_finding(ak):
    reviewed(ak)
    ak.freeze("--heldout", 0)
    given = [
        {
            "id": row["id"],
            "model": "new",
            "reply": "" if n in (0, 3) else reference(n) if is_wrong(n) else row["response"],
        }
        for n, row in enumerate(replies())
    ]
    ak("score", "t", "--replies", ak.file("r.jsonl", given))
    (cut,) = ak("board", "t", "--finding", "problem=Invented a fact")["findings"]
    assert (cut["rows"], cut["accuracy"]["new"]["value"]) == (10, 0.8)
    assert "is not one of" in ak.refuses("board", "t", "--finding", "problem=refused")


NOTES = [
    "invented a refund policy",
    "It invents a policy on refunds",
    "the refund policy is invented",
    "rude tone",
    "the tone is rude and cold",
    "语气很差",
    "语气太差了",
    "a typo",
]


def test_notes_are_searched_and_grouped_and_their_names_are_asked_next(ak):
    ak.task(texts(len(NOTES)), "--labels", "good,bad", "--annotators", 1, kind="label")
    lines = [
        ("item", "annotator", "label", "note"),
        *[(f"m{n}", "x", "bad", note) for n, note in enumerate(NOTES)],
    ]
    ak("labels", "import", "t", ak.file("l.csv", lines))
    found = ak("notes", "t")
    assert [[each["text"] for each in group["notes"]] for group in found["groups"]] == [
        NOTES[:3],
        NOTES[3:5],
        NOTES[5:7],
    ]
    assert [each["item"] for each in ak("notes", "t", "--search", "COLD rude")["alone"]] == ["m4"]
    assert (
        ak("notes", "t", "--names", "invented，rude", "--question", "themes", "--yes")["new_round"][
            "rows"
        ]
        == 8
    )
    assert ak("notes", "t") == found
    asked = ak.annotator("one").deal()[0].questions
    assert [[choice.value for choice in each.form.choices] for each in asked] == [
        ["good", "bad"],
        ["invented", "rude"],
    ]


def test_rows_that_were_never_offered_a_label_do_not_count_against_it(ak):
    form_task(ak, KEYED_FORM, None, "--pilot", 30)
    give(ak, *[(f"r{n}", who, answers(n)) for n in range(30) for who in "xy"])
    ak.add([{"id": "new", "input": "Other?", "response": "Yes.", "stratum": "web"}])
    ak("notes", "t", "--names", "rude", "--question", "problem", "--rows", "fresh")
    assert [
        (rates(ak, name)[0]["reviewed"], rates(ak, name)[0]["earlier"])
        for name in ("problem", "correct")
    ] == [(0, 30), (30, 0)]


def test_each_question_has_its_own_judges_asked_where_people_were(ak, server):
    reviewed(ak, 6)
    ak.models(server.url, "judge")
    server.answer = lambda call: json.dumps(
        {"verdict": "no" if "Postage" in call.prompt else "yes"}
    )
    (card,) = ak("judge", "t", "--question", "grounded", "--models", "judge")["judges"]
    assert (card["compared"], card["agreed"]) == (
        6,
        6,
    ) and "Does the context support" in server.calls[0].prompt
    report = ak("judge", "t", "--question", "problem", "--models", "judge")
    assert (report["judges"][0]["compared"], report["judges"][0]["agreed"], report["rates"]) == (
        2,
        0,
        [],
    )
    assert (
        len(server.calls) == 6 + 2 * 5 and ak("judge", "t", "--question", "correct")["judges"] == []
    )
    assert "no question of the kind highlight" in ak.refuses("judge", "t", "--question", "where")


def test_an_optional_answer_stands_for_its_own_rows_and_not_for_those_that_lack_one(ak):
    form = '[[questions]]\nname = "seen"\nkind = "rating"\n'
    form += '[[questions]]\nname = "tone"\nkind = "rating"\noptional = true\n'
    form_task(ak, form, texts(10, response="Hi"), "--annotators", 1)
    give(
        ak, *[(f"m{n}", "x", {"seen": 1, **({"tone": 5 - n} if n < 2 else {})}) for n in range(10)]
    )
    best = rates(ak, "tone")[1]["5"]
    assert (best["rate"]["value"], best["where_asked"]["value"]) == pytest.approx((0.1, 0.5))


def test_a_fault_that_nobody_was_asked_about_is_a_range_and_not_zero(ak):
    form_task(ak, "rag")
    said = {
        False: {"correct": "yes", "grounded": "yes"},
        True: {"correct": "no", "grounded": "yes"},
    }
    give(ak, *[(f"r{n}", who, said[is_wrong(n)]) for n in range(30) for who in "xy"])
    found, by_answer = rates(ak, "problem")
    rate = by_answer["invented a fact"]["rate"]
    assert (found["reviewed"], found["unanswered"]) == (30, 10)
    assert (rate["value"], rate["low"]) == (None, 0) and rate["high"] > 1 / 3
    assert "On 10, nobody answered it" in ak.run("findings", "t").out


def test_the_old_bot_fails_where_people_faulted_it_although_its_reply_holds_the_correction(ak):
    reviewed(ak, 6)
    ak.freeze("--heldout", 0)
    given = [{"id": row["id"], "model": "old", "reply": row["response"]} for row in replies(6)]
    (old,) = ak("score", "t", "--replies", ak.file("r.jsonl", given))["models"]
    assert (old["correct"], old["wrong"]) == (4, 2)
