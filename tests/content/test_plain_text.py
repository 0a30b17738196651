"""Passages and turns where only text can be shown."""

import csv
import json

from support.agents import calling, mark, request, result
from support.shell import sums

PASSAGES = ["Parcels leave\non Mondays.", {"title": "Returns", "text": "They are free."}]
SHOWN = "[1] Parcels leave\non Mondays.\n\n[2] Returns\nThey are free."


def test_people_get_numbered_passages_and_models_get_the_stored_list(ak):
    ak.task([each | {"context": PASSAGES} for each in sums(30)], "--annotators", 0)
    assert "[1] Parcels leave on Mondays." in ak.run("row", "find", "t", "parcels").out
    assert SHOWN in ak.run("row", "show", "t", sums(1)[0]["id"]).out
    voters = ("--models", "openai/a,openai/b,openai/c")
    assert "leave\\non Mondays" in ak.run("vote", "t", *voters, "--dry-run").out

    def replies(*models):
        rows = [
            {"id": each["id"], "model": model, "reply": f"ANSWER: {each['key']}"}
            for each in sums(30)
            for model in models
        ]
        return ak.file("replies.jsonl", rows)

    ak("vote", "t", "--models", "a,b,c", "--replies", replies(*"abc"))
    ak("freeze", "t")
    ak("score", "t", "--replies", replies("new"))
    ak("audit", "t", "--decide", 10, "--out", out := ak.folder / "to-check.csv")
    with out.open(encoding="utf-8-sig", newline="") as file:
        assert SHOWN in next(csv.DictReader(file))["question"]


def test_a_row_is_printed_with_the_turn_numbers_that_marks_use(ak):
    both = calling("cancel", order="A1") | {"content": "One moment."}
    messages = [*request(1), both, result("Cancelled."), {"role": "assistant", "content": "Done."}]
    ak("task", "add", "t", "--form", "agent")
    ak.add([{"id": "r", "messages": messages}])
    said = ak.run("row", "show", "t", "r").out
    for line in ("turn 1: system]", "turn 3: assistant]\nOne moment.", "turn 4: assistant calls"):
        assert line in said
    given = mark(4, f"cancel {json.dumps({'order': 'A7'})}")
    rows = [("item", "annotator", "question", "label")]
    answers = {"succeeded": "no", "problem": "wrong arguments", "step": given}
    ak(
        "labels",
        "import",
        "t",
        ak.file("l.csv", rows + [("r", "v", *one) for one in answers.items()]),
    )
    assert "in turn 4: “cancel”" in ak.run("row", "show", "t", "r").out
