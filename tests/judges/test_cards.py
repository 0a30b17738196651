"""What a judge's card says, comparing two judges, and choosing one. All judges are simulated."""

import json

import pandas as pd
import pytest

from keyvalidation import AnswerkeyError, open_project
from keyvalidation.rows.filters import RowFilter
from keyvalidation.rows.finding import find_rows
from support.criteria import ONE_CRITERION, cast, logs, review, reviewed_task
from support.forms import form_task, give

HEADER = ("item", "judge", "verdict")


def record(ak, count, **judges):
    """Each judge is a function that says whether it fails row n."""
    lines = [
        (f"r{n}", name, "no" if fails(n) else "yes")
        for name, fails in judges.items()
        for n in range(count)
    ]
    return ak("judge", "t", "--verdicts", ak.file("v.csv", [HEADER, *lines]))


def keen(n):
    """It misses r0 and r3 of the faults, which are every third row, and wrongly fails r1."""
    return n == 1 or (n % 3 == 0 and n > 3)


def test_a_card_leads_with_catches_and_false_alarms_and_each_opens_its_rows(ak):
    reviewed_task(ak)
    report = record(ak, 60, idle=lambda n: False, keen=keen)
    idle, card = report["judges"]
    assert [card[name] for name in ("caught", "faults", "alarms", "sound")] == [18, 20, 1, 40]
    assert (card["catches"]["value"], card["false_alarms"]["value"]) == (0.9, 0.025)
    assert (card["beats_guessing"], idle["beats_guessing"]) == (True, False)
    assert idle["agreement"] == idle["guessing"]["agreement"]
    first, second, *_ = ak.run("judge", "t").out.splitlines()
    assert first.startswith("keen catches 18 of 20 faults, 90.0% (")
    assert second.startswith("idle does not beat guessing.") and '"yes" scores 66.7%' in second

    def opened(figure):
        found = ak("row", "find", "t", "--judge", "keen", "--judged", figure)
        return [each["item"] for each in found["rows"]]

    assert (opened("missed"), opened("false alarms")) == (["r0", "r3"], ["r1"])
    assert len(opened("caught")) == 18 and len(opened("differs")) == 3
    assert "is not one of" in ak.refuses("row", "find", "t", "--judge", "keen", "--judged", "x")


def test_one_annotator_is_measured_as_a_judge_of_the_other(ak):
    form_task(ak, ONE_CRITERION, logs(20))
    fails = {"x": range(8), "y": range(4, 12)}
    cards = [
        (f"r{n}", who, {"grounded": "no" if n in own else "yes"})
        for who, own in fails.items()
        for n in range(20)
    ]
    give(ak, *cards)
    report = record(ak, 20, j=keen)
    assert report["annotators_catches"]["value"] == 0.5
    assert report["annotators_false_alarms"]["value"] == pytest.approx(1 / 3)
    assert find_rows(ak.project, "t", RowFilter(judged="labelled twice")).total == 20


def test_an_evident_fault_is_assumed_and_named_and_other_labels_need_alpha(ak):
    form = ONE_CRITERION.replace('pass = ["yes"]', "")
    form_task(ak, form, rows := logs(60), name="u")
    review(ak, rows, name="u")
    lines = [(f"r{n}", "j", "no" if keen(n) else "yes", "grounded") for n in range(60)]
    file = ak.file("v.csv", [("id", "judge", "verdict", "question"), *lines])
    report = ak("judge", "u", "--verdicts", file)
    assert (report["fault_labels"], report["judges"][0]["caught"]) == (["no"], 18)
    assert '"no" is taken as the fault' in report["notes"][0]
    ak("labels", "rename", "u", "no", "blue", "--question", "grounded")
    (card,) = ak("judge", "u")["judges"]
    assert (card["catches"], card["beats_guessing"]) == (None, True)
    assert "has no criteria" in ak.refuses("judge", "u", "--choose", "j")


def test_a_rating_fails_at_or_below_its_middle(ak):
    rows = [{"id": f"r{n}", "input": f"q{n}", "response": "x", "key": str(n + 1)} for n in range(5)]
    ak.task(rows, "--annotators", 0, kind="rating")
    file = ak.file("v.csv", [HEADER, *((f"r{n}", "j", "42124"[n]) for n in range(5))])
    (card,) = ak("judge", "t", "--verdicts", file)["judges"]
    assert [card[name] for name in ("caught", "faults", "alarms", "sound")] == [2, 3, 1, 2]


def test_a_form_reports_on_each_criterion_with_rates_and_says_when_a_card_is_stale(ak, server):
    cast(ak, server)
    reviewed_task(ak, 30, "rag")
    report = ak("judge", "t", "--models", "one")
    assert [(one["question"], one["caught"]) for one in report["judges"]] == [
        ("correct", 6),
        ("grounded", 10),
    ]
    assert [each["rates"][0]["judged"]["value"] for each in report["questions"]] == [
        pytest.approx(24 / 30),
        pytest.approx(20 / 30),
    ]
    assert "length" in report["judges"][0]["leans"]
    assert "--question" in ak.refuses("judge", "t", "--verdicts", ak.file("v.csv", [HEADER, "abc"]))
    ak("labels", "rename", "t", "no", "invented", "--question", "grounded")
    card = ak("judge", "t")["judges"][1]
    assert (card["caught"], card["up_to_date"]) == (10, True)
    ak("guideline", "revise", "t", ak.file("guideline.md", "Be stricter."))
    assert "The card of one is out of date" in ak.run("judge", "t").out
    assert "Ask it first" in ak.refuses("judge", "t", "--choose", "one")


@pytest.mark.both_databases
def test_a_corrected_label_is_counted_against_the_judge_that_it_flatters_and_can_be_undone(ak):
    reviewed_task(ak)
    record(ak, 60, keen=keen)
    correct = (
        "row",
        "correct",
        "t",
        "r1",
        "--question",
        "grounded",
        "--key",
        "no",
        "--reason",
        "x",
    )
    ak(*correct)
    assert "already" in ak.refuses(*correct)
    report = ak("judge", "t")
    assert [report["judges"][0][name] for name in ("alarms", "corrected_labels")] == [0, 1]
    assert "flatters that judge" in report["notes"][0]
    ak("row", "undo-decision", "t", "r1", "--question", "grounded", "--reason", "x")
    (card,) = ak("judge", "t")["judges"]
    assert (card["alarms"], card["corrected_labels"]) == (1, 0)


def test_passing_everything_does_not_win_where_faults_are_rare(ak):
    form_task(ak, ONE_CRITERION, rows := logs(200, is_invented=lambda n: n < 10))
    review(ak, rows)
    record(ak, 200, idle=lambda n: False, wary=lambda n: n < 40, contrary=lambda n: n >= 10)
    found = ak("judge", "t", "--compare", "idle,wary")
    assert [each["right"] for each in found["judges"]] == [190, 170]
    assert found["difference"]["value"] == pytest.approx(0.5 - (1 + 160 / 190) / 2)
    assert found["better"] == "wary@1" and found["p"] < 0.05
    found = ak("judge", "t", "--compare", "idle,contrary")
    assert found["p"] < 0.001 and found["better"] is None
    assert "does not beat guessing" in found["sentence"]
    for wrong, said in (
        ("idle", "Name two"),
        ("idle,wory", '"wary"'),
        ("idle,wary@2", "no version"),
    ):
        assert said in ak.refuses("judge", "t", "--compare", wrong)


def test_judges_of_pairs_are_right_only_in_both_orders_and_unreadable_is_wrong(ak):
    rows = [
        {"id": f"p{n}", "input": f"q{n}", "a": "x", "b": "y", "key": "ab"[n % 2]} for n in range(30)
    ]
    ak.task(rows, "--annotators", 0, kind="pairwise")
    slips = {"old prompt": {0: "b", 1: "a", 2: "?"}, "new prompt": {3: "a"}}
    lines = [
        (row["id"], judge, own.get(n, row["key"]) if order == "ba" else row["key"], order)
        for judge, own in slips.items()
        for n, row in enumerate(rows)
        for order in ("ab", "ba")
    ]
    cards = ak("judge", "t", "--verdicts", ak.file("v.csv", [(*HEADER, "order"), *lines]))["judges"]
    assert [(each["catches"], each["beats_guessing"]) for each in cards] == [(None, True)] * 2
    found = ak("judge", "t", "--compare", "new prompt,old prompt")
    assert [each["only_right"] for each in found["judges"]] == [3, 1]
    assert (found["p"], found["difference"]["value"]) == pytest.approx((0.625, 2 / 30))


def test_the_chosen_judge_is_the_one_that_is_frozen(ak, server):
    cast(ak, server, accuracy={"two": 0.85, "three": 0.8})
    reviewed_task(ak)
    ak("vote", "t", "--models", "one,two,three")
    ak("resolve", "t", "--contested", "keep", "--reason", "a test")
    assert ak("judge", "t")["next_freeze"] == {"judge": "one", "why": "best"}
    assert "is not one of" in ak.refuses("judge", "t", "--choose", "four")
    for _ in range(2):
        assert ak("judge", "t", "--choose", "two")["next_freeze"] == {
            "judge": "two",
            "why": "chosen",
        }
    assert json.loads((ak.freeze(waive=()) / "manifest.json").read_text())["judge"] == "two"
    assert ak("judge", "t", "--no-choice")["next_freeze"]["judge"] == "one"
    assert "only one of" in ak.refuses("judge", "t", "--choose", "two", "--improve", "one")


def test_the_api_records_compares_and_chooses(ak):
    reviewed_task(ak)
    task = open_project(ak.root).task("t")
    lines = [(f"r{n}", "keen", "no" if keen(n) else "yes") for n in range(60)]
    lines += [(f"r{n}", "idle", "yes") for n in range(60)]
    cards = task.judge(verdicts=pd.DataFrame(lines, columns=HEADER))
    assert list(cards.to_frame()["catches"]) == [0.9, 0] and "keen catches 18" in str(cards)
    compared = task.judge(compare=["keen", "idle"])
    assert compared.difference.low > 0 and compared.better == "keen@1"
    assert task.judge(choose="idle").next_freeze["judge"] == "idle"
    with pytest.raises(AnswerkeyError, match="came from a file"):
        task.judge(improve="keen")
    with pytest.raises(AnswerkeyError, match="go with tune"):
        task.judge(instructions="Be strict.")


def test_fewer_false_alarms_prove_little_while_few_faults_could_show_their_cost(ak):
    form_task(ak, ONE_CRITERION, rows := logs(100, is_invented=lambda n: n < 4))
    review(ak, rows)
    record(ak, 100, wary=lambda n: n < 16, lenient=lambda n: n < 4)
    found = ak("judge", "t", "--compare", "lenient,wary")
    assert [each["only_right"] for each in found["judges"]] == [12, 0]
    assert found["better"] is None and found["difference"]["low"] < 0 < found["difference"]["value"]
