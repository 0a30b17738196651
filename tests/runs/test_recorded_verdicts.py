"""Scoring a set with criteria from a file of a judge's verdicts."""

import pytest

from support.criteria import INVENTED, logs, reply_to, reviewed_task, truth


@pytest.fixture
def recorded(ak):
    """A set whose judges' verdicts all came in files. `sharp` errs on every tenth reply."""

    def verdicts(rows):
        for n, row in enumerate(rows):
            is_sound = (INVENTED in row["response"]) == (n % 10 == 9)
            for judge, passes in (("sharp", is_sound), ("kind", True), ("coin", n % 2 == 0)):
                yield row["id"], judge, "yes" if passes else "no"

    lines = [("item", "judge", "verdict"), *verdicts(reviewed_task(ak))]
    ak("judge", "t", "--question", "grounded", "--verdicts", ak.file("logged.csv", lines))
    assert ak("vote", "t", "--models", "sharp,kind,coin")["calls"] == 0
    ak("resolve", "t", "--contested", "keep")
    ak("freeze", "t", "--heldout", 0)
    rows = [row | {"response": reply_to(n, n % 6 == 0, bot="new")} for n, row in enumerate(logs())]
    replies = [{"id": row["id"], "model": "new", "reply": row["response"]} for row in rows]
    lines = [(item, "new", judge, "grounded", said) for item, judge, said in verdicts(rows)]
    header = ("id", "model", "judge", "question", "verdict")

    def score(*flags, lines=lines, code=0):
        files = ak.file("replies.jsonl", replies), ak.file("verdicts.csv", [header, *lines])
        command = ("score", "t", "--replies", files[0], "--verdicts", files[1], *flags)
        return ak.refuses(*command) if code == 2 else ak(*command, code=code)

    return score, lines


def test_recorded_verdicts_stand_in_for_the_judge(ak, recorded):
    score, lines = recorded
    scored = score()
    passed = sum(each[2:] == ("sharp", "grounded", "yes") for each in lines)
    assert (scored["judged_by"], scored["models"][0]["correct"]) == ("sharp", passed)
    assert score("--judge", "kind")["judged_by"] == "kind"
    assert "--judge" in ak.refuses("run", "t", "--model", "openai/bot")
    assert "Did you mean" in score("--judge", "sharb", code=2)
    assert "another verdict" in score(lines=[*lines, (*lines[0][:4], "maybe")], code=2)
    assert "no question" in score(lines=[(*lines[0][:3], "polite", "yes")], code=2)


def test_a_file_with_no_verdict_on_a_model_is_refused(recorded):
    score, lines = recorded
    assert "It has verdicts for nwe" in score(
        lines=[(one[0], "nwe", *one[2:]) for one in lines], code=2
    )


def test_verdicts_on_the_logged_replies_measure_a_judge_that_the_version_lacks(recorded):
    score, lines = recorded
    new = [(item, model, "late", *rest) for item, model, judge, *rest in lines if judge == "sharp"]
    assert score(lines=new)["models"][0]["distrust"] == "unmeasured"
    said = [(row["id"], truth(row["response"])["grounded"]) for row in logs()]
    logged = [(item, "logged", "late", "grounded", each) for item, each in said]
    (entry,) = score(lines=[*new, *logged])["models"]
    assert entry["assumes_judge"] and entry["accuracy"]["value"] == pytest.approx(
        entry["correct"] / 60
    )


def test_a_reply_with_no_recorded_verdict_leaves_the_run_incomplete(recorded):
    score, lines = recorded
    assert score(lines=lines[3:], code=1)["models"][0]["failed"] == 1
