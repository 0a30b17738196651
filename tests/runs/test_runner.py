import pytest

from keyvalidation.grading import grade
from keyvalidation.runs import scoring, stored
from support.model_server import adds_correctly, error, reply
from support.shell import answerkey, read_lines, sums

PRICE = "price = { input = 1.0, output = 10.0 }\nretries = 0"


def tally(entry):
    return entry["correct"], entry["wrong"], entry["unreadable"], entry["failed"]


def replies(ak, model, ids, text="ANSWER: 2"):
    return ak.file("replies.jsonl", [{"id": each, "model": model, "reply": text} for each in ids])


def test_verdicts_stand_apart_and_a_failed_call_is_left_out(ak, server):
    ak.frozen(sums(10), "--heldout", 0)
    ak.models(server.url, "m", extra=PRICE)
    odd = {0: "ANSWER: 1", 1: "I would rather not.", 2: "Hm.", 3: error(500)}
    server.answer = lambda call: odd.get(call.number, adds_correctly(call))
    (entry,) = ak("run", "t", "--model", "m", code=1)["models"]
    assert (tally(entry), entry["complete"]) == ((6, 1, 2, 1), False)
    assert (entry["accuracy"]["value"], entry["cost"]) == pytest.approx((6 / 9, 9 * 0.0002))
    assert ak("board", "t")["models"] == [entry]
    server.answer = adds_correctly
    assert tally(ak("run", "t", "--model", "m")["models"][0]) == (7, 1, 2, 0)
    assert sum(call.number < 10 for call in server.calls) == 11


def test_an_unknown_cost_is_null(ak, server):
    ak.frozen(sums(3), "--heldout", 0)
    ak.models(server.url, "unpriced")
    ak.models(server.url, "uncounted", extra=PRICE)
    server.answer = lambda call: reply(
        call, "1", usage=(call.model, call.number) != ("uncounted", 0) and (100, 10)
    )
    assert [each["cost"] for each in ak("run", "t", "--model", "unpriced,uncounted")["models"]] == [
        None,
        None,
    ]


def test_repeats_are_new_calls_but_no_new_evidence(ak, server):
    ak.frozen(sums(10), "--heldout", 0)
    ak.models(server.url, "m")
    server.answer = lambda call: "ANSWER: 2"
    (once,) = ak("run", "t", "--model", "m")["models"]
    (thrice,) = ak("run", "t", "--model", "m", "--repeats", 3)["models"]
    assert (tally(thrice), len(server.calls)) == ((3, 27, 0, 0), 30)
    assert thrice["accuracy"] == pytest.approx(once["accuracy"])


def test_a_voter_is_not_scored_unless_waived_and_its_kin_get_a_warning(ak, server):
    ak.task(sums(3), "--annotators", 0)
    ak.models(server.url, "v1", "v2", "qwen-big", "qwen-small")
    ak("vote", "t", "--models", "v1,v2,qwen-big")
    ak.freeze("--heldout", 0)
    for name in ("v1", "together_ai/v1"):
        assert "voted on this dataset" in ak.refuses("run", "t", "--model", name)
    assert "a voter is not scored" in ak.refuses(
        "score", "t", "--replies", replies(ak, "v2", ["q1"])
    )
    assert "same family" in ak("run", "t", "--model", "qwen-small")["warnings"][0]
    ak("run", "t", "--model", "v1", "--waive", "voter", "--reason", "curious")
    assert (
        ak("board", "t")["notes"][-1] == "v1 voted on the keys, and is scored regardless: curious"
    )


def test_held_out_rows_are_used_only_by_name_and_again_only_with_a_reason(ak, server):
    folder = ak.frozen(sums(10))
    held = {int(row["id"][1:]) for row in read_lines(folder / "heldout.jsonl")}
    ak.models(server.url, "m")
    ak("run", "t", "--model", "m")
    assert len(held) == 2 and not held & {call.number for call in server.calls}
    confirm = ("run", "t", "--model", "m", "--split", "heldout")
    assert ak(*confirm)["heldout_uses"] == 1
    assert "--reason" in ak.refuses(*confirm)
    assert ak(*confirm, "--reason", "a new prompt")["heldout_uses"] == 2


def test_score_skips_other_rows_and_counts_missing_replies_as_failed(ak):
    folder = ak.frozen(sums(10))
    dev, held = (
        [row["id"] for row in read_lines(folder / name)] for name in ("dev.jsonl", "heldout.jsonl")
    )
    result = ak("score", "t", "--replies", replies(ak, "any", dev[1:] + held), code=1)
    assert (result["skipped_replies"], result["models"][0]["failed"]) == (2, 1)
    assert "no id in it is among the dev rows" in ak.refuses(
        "score", "t", "--replies", replies(ak, "any", ["x"])
    )


def test_a_corrected_file_replaces_the_scores(ak):
    ak.frozen(sums(1), "--heldout", 0)
    for text, correct in [("ANSWER: 1", 0), ("ANSWER: 0", 1)]:
        ak("score", "t", "--replies", replies(ak, "any", ["q0"], text))
        assert [entry["correct"] for entry in ak("board", "t")["models"]] == [correct]


def test_a_new_scorer_reads_the_stored_replies_again(ak, monkeypatch):
    ak.frozen(sums(1), "--heldout", 0)
    with monkeypatch.context() as older:
        check = grade.check_reply
        older.setattr(grade, "check_reply", lambda spec, _: check(spec, ""))
        assert (
            ak("score", "t", "--replies", replies(ak, "any", ["q0"], "ANSWER: 0"))["models"][0][
                "correct"
            ]
            == 0
        )
    for module in (stored, scoring):
        monkeypatch.setattr(module, "SCORER_VERSION", 999)
    assert ak("board", "t")["models"][0]["correct"] == 1


def test_check_needs_no_project_and_names_a_bad_line(ak):
    good = {"id": "x", "check": {"type": "number", "value": "36"}, "reply": "ANSWER: 36.0"}
    (found,) = answerkey("check", ak.file("ok.jsonl", [good]), "--json").json
    assert (found["id"], found["verdict"], found["answer"]) == ("x", "correct", "36")
    result = answerkey("check", ak.file("bad.jsonl", [good, {**good, "check": {"type": "numbr"}}]))
    assert result.code == 2 and 'bad.jsonl, line 2: "numbr" is not a type of check' in result.err
