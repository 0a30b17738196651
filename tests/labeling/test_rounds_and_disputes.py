import pytest

from keyvalidation.decisions.desk import send_to_another_annotator
from support.shell import read_lines, texts

LABELS = ("--labels", "yes,no,maybe")


def counts(ak, *names):
    status = ak("status", "t")
    return tuple(status[name] for name in names)


@pytest.mark.parametrize(("agreeing", "passes"), [(8, True), (7, False)])
def test_the_gate_is_80_percent(ak, agreeing, passes):
    ak.task(texts(10), *LABELS, kind="label")
    ak.labels(
        *[(f"m{n}", "x", "yes") for n in range(10)],
        *[(f"m{n}", "y", "yes" if n < agreeing else "no") for n in range(10)],
    )
    assert ak("agreement", "t")["passes"] is passes
    assert ak("status", "t")["next"]["stage"] == ("adjudicate" if passes else "guideline")


def test_a_failed_rounds_labels_settle_nothing_and_the_gate_reads_the_new_round(ak):
    ak.task(texts(10), *LABELS, "--pilot", 4, kind="label")
    first, second = ak.annotator("x"), ak.annotator("y")
    pilot = {card.panels[0].text for card in first.label_all("yes")}
    second.label_all(lambda card: "yes" if card.panels[0].text == min(pilot) else "no")
    assert len(pilot) == 4 and counts(ak, "unvoted", "disputed") == (1, 3)
    ak("guideline", "revise", "t", ak.file("new.md", "Clearer."), "--rows", "fresh")
    assert counts(ak, "unvoted", "disputed", "waiting") == (0, 0, 10)
    fresh = {card.panels[0].text for card in first.label_all("no", guideline=2)}
    second.label_all("no", guideline=2)
    assert len(fresh) == 4 and not fresh & pilot
    report = ak("agreement", "t")
    assert (report["round"], report["items"], report["passes"]) == (2, 4, True)
    assert ak("round", "list", "t")[0]["result"]["percent"]["value"] == 0.25
    assert ak("round", "open", "t")["added"] == 6 == len(first.deal())
    assert {(row["round"], row["guideline"]) for row in ak.exported("--history")} == {
        (1, 1),
        (2, 2),
    }


def test_a_new_label_set_starts_a_round(ak):
    ak.task(texts(2), *LABELS, kind="label")
    ak.labels(*[(item, who, "maybe") for item in ("m0", "m1") for who in "xy"])
    assert ak("guideline", "revise", "t", "--labels", "yes,no")["new_round"]["round"] == 2
    assert counts(ak, "waiting") == (2,)


def test_a_majority_never_breaks_a_tie(ak):
    ak.task(texts(3), *LABELS, "--annotators", 3, kind="label")
    votes = {"m0": "yes yes no", "m1": "yes no maybe", "m2": "yes yes no no"}
    ak.labels(
        *[
            (item, f"p{n}", label)
            for item, said in votes.items()
            for n, label in enumerate(said.split())
        ]
    )
    result = ak("resolve", "t", "--majority")
    assert (result["resolved"], result["remaining"]) == (1, 2)


def test_an_imported_key_is_one_more_opinion_and_numbers_agree_by_value(ak):
    ak.task([{"id": "same", "input": "a", "key": "36"}, {"id": "other", "input": "b", "key": "35"}])
    ak.labels(
        *[
            (item, who, said)
            for item in ("same", "other")
            for who, said in [("x", "36.0"), ("y", "36")]
        ]
    )
    assert counts(ak, "unvoted", "disputed") == (1, 1)
    assert ak("agreement", "t")["percent"]["value"] == 1


def test_a_third_label_settles_a_dispute_without_raising_agreement(ak):
    ak.task(texts(1), *LABELS, kind="label")
    ak.labels(("m0", "x", "yes"), ("m0", "y", "no"))
    third = ak.annotator("z")
    assert not third.deal()
    send_to_another_annotator(ak.project.signed_in(ak.token("lead", "maintainer")), "t", "m0")
    third.label_all("no")
    assert counts(ak, "unvoted", "disputed") == (1, 0)
    assert ak("agreement", "t")["percent"]["value"] == 0


def test_a_resolution_outlasts_a_late_label_and_the_maintainer_is_told(ak):
    ak.task(texts(1), *LABELS, kind="label")
    ak.labels(("m0", "x", "yes"), ("m0", "y", "no"))
    ak.decide(("m0", "no", "the guideline says so"))
    ak.labels(("m0", "y", "yes"))
    assert counts(ak, "unvoted", "late_labels") == (1, ["m0"])
    assert ak("agreement", "t")["percent"]["value"] == 0


def test_a_bad_line_leaves_no_decision_behind(ak):
    ak.task(texts(2), *LABELS, kind="label")
    file = ak.file("decisions.csv", [("item", "label"), ("m0", "yes"), ("m1", "mabye")])
    message = ak.refuses("resolve", "t", "--from", file)
    assert (
        'decisions.csv, line 3: "mabye" is not a label' in message
        and 'Did you mean "maybe"?' in message
    )
    assert counts(ak, "waiting") == (2,)


@pytest.mark.parametrize(
    ("kind", "flags", "fields", "one", "other", "level", "reply"),
    [
        ("label", LABELS, {}, "yes", "no", "nominal", "Yes"),
        ("multilabel", LABELS, {}, '["no","yes"]', "[]", "set", "yes, no"),
        ("answer", (), {}, "Paris", "Lyon", "nominal", "paris"),
        ("pairwise", (), {"a": "x", "b": ""}, "b", "tie", "nominal", "B"),
        ("rating", (), {"response": "x"}, "5", "2", "ordinal", None),
        ("checklist", LABELS, {"response": "x"}, '["yes"]', '["no"]', "per criterion", None),
    ],
)
@pytest.mark.both_databases
def test_every_kind_goes_from_labels_to_a_frozen_set(
    ak, kind, flags, fields, one, other, level, reply
):
    ak.task(texts(20, **fields), *flags, kind=kind)
    ak.labels(
        *[(f"m{n}", who, other if (n, who) == (0, "y") else one) for n in range(20) for who in "xy"]
    )
    report = ak("agreement", "t")
    assert (report["level"], report["passes"], bool(report["parts"])) == (
        level,
        True,
        one[0] == "[",
    )
    ak.decide(("m0", one, "a reason"))
    if reply:
        replies = [
            {"id": f"m{n}", "model": model, "reply": f"ANSWER: {reply}"}
            for n in range(20)
            for model in "ABC"
        ]
        assert (
            ak("vote", "t", "--models", "A,B,C", "--replies", ak.file("r.jsonl", replies))["kept"]
            == 20
        )
    else:
        assert "No vote applies" in ak.refuses("vote", "t", "--models", "A,B,C")
    made = ak("freeze", "t")
    assert made["gates"][3]["state"] == ("passed" if reply else "not applicable")
    assert {row["key"] for row in read_lines(ak.root / "datasets/t/v1/dev.jsonl")} == {one}
    ak("labels", "export", "t", "--heldout", "--out", ak.folder / "all.csv")
    assert ak("labels", "import", "t", ak.folder / "all.csv")["unchanged"] == 40


def test_a_majority_goes_when_a_later_label_ties_it(ak):
    ak.task(texts(1), "--labels", "yes,no", "--annotators", 3, kind="label")
    ak.labels(("m0", "x", "yes"), ("m0", "y", "yes"), ("m0", "z", "no"))
    assert ak("resolve", "t", "--majority")["resolved"] == 1
    ak.labels(("m0", "w", "no"))
    assert [each["item"] for each in ak("rows", "t", "--state", "disputed")] == ["m0"]


def test_a_majority_goes_when_the_people_who_made_it_are_excluded(ak):
    ak.task(texts(2), "--labels", "yes,no", "--annotators", 3, kind="label")
    said = {"x": "yes yes", "y": "yes no", "z": "no no"}
    ak.labels(*((f"m{n}", who, each.split()[n]) for who, each in said.items() for n in range(2)))
    ak("resolve", "t", "--majority")
    assert len(ak("rows", "t", "--state", "unvoted")) == 2
    ak("people", "exclude", "x", "t", "--reason", "careless")
    assert [
        (each["item"], each["settled_key"]) for each in ak("rows", "t", "--state", "unvoted")
    ] == [("m1", "no")]
