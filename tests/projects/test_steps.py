"""Step tests. The agents and the reviewers are simulated."""

import json

import pytest

from support.agents import (
    TOOLS,
    calling,
    freeze,
    mark,
    native_call,
    order_in,
    request,
    result,
    review,
    reviewed,
    run,
)
from support.shell import read_lines

STEPS = "t-steps"


def rows_of(ak, name=STEPS):
    return {each["id"]: each for each in read_lines(freeze(ak, name) / "dev.jsonl")}


def counts(made):
    return [made[name] for name in ("rows", "added", "changed", "dropped")]


@pytest.mark.both_databases
def test_a_marked_step_becomes_a_row_that_a_repeating_agent_fails(ak, server):
    reviewed(ak)
    assert counts(ak("steps", "t")) == [4, 4, 0, 0]
    row = rows_of(ak)["run1-turn-5"]
    assert [each["role"] for each in row["prompt"]] == ["system", "user", "assistant", "tool"]
    assert row["item"]["tools"] == TOOLS
    assert "simulated reviewers" in (ak.root / "datasets" / STEPS / "v1/README.md").read_text()
    ak.models(server.url, "A", "B", "C")
    server.answer = lambda call: native_call(
        call, "cancel", order=f"{call.model}{order_in(call.body['messages'])}"
    )
    board = ak("run", STEPS, "--model", "A", "--model", "B", "--model", "C")
    found = {
        one["model"]: (one["correct"], one["wrong"], one["undecided"]) for one in board["models"]
    }
    assert found == {"A": (4, 0, 0), "B": (0, 4, 0), "C": (0, 0, 4)}


def test_a_correction_in_words_goes_to_a_judge(ak, server):
    ak("task", "add", "t", "--form", "agent")
    ak.add([run(1)])
    review(ak, {1: [mark(7, "Say which order it was."), mark(7, "Own up to the mistake.")]})
    assert ak("steps", "t")["in_words"] == 1
    assert "add --judge MODEL" in ak.run("steps", "t").out
    freeze(ak, STEPS)
    server.answer = lambda call: '{"reason": "Simulated.", "verdict": "yes"}'
    ak.models(server.url, "judge")
    replies = {"same": "I have cancelled order B1.", "other": "Sorry, I stopped the wrong order."}
    lines = [{"id": "run1-turn-7", "model": name, "reply": text} for name, text in replies.items()]
    board = ak("score", STEPS, "--replies", ak.file("r.jsonl", lines), "--judge", "judge")
    assert {each["model"]: each["correct"] for each in board["models"]} == {"same": 0, "other": 1}
    assert board["baseline"]["value"] is None
    [asked] = server.calls
    assert "Own up to the mistake.\nSay which order it was." in asked.prompt


@pytest.mark.parametrize(
    ("other", "agrees"),
    [
        (mark(6, "cancel(order='A1')"), True),
        (mark(5, {"name": "cancel", "arguments": {"order": "A1"}}), True),
        (mark(5, 'cancel {"order": "A1", "refund": true}'), True),
        (mark(5, 'cancel {"order": "A1", "refund": false}'), False),
        (mark(5, 'cancel {"order": "A2"}'), False),
        (mark(5, "Cancel the right one."), False),
        (mark(5, 'cancel {"order": "B1"}'), False),
        (mark(3, 'cancel {"order": "A1"}'), False),
    ],
)
def test_people_must_agree_on_the_step_and_on_its_correction(ak, other, agrees):
    ak("task", "add", "t", "--form", "agent")
    ak.add([run(1)])
    review(ak, {1: [mark(5, 'cancel {"order": "A1"}'), other]})
    if agrees:
        assert ak("steps", "t")["added"] == 1
    else:
        assert "Decide the disputed marks first" in ak.refuses("steps", "t")
        assert STEPS not in ak.run("status").out


@pytest.mark.parametrize(
    ("given", "said"),
    [
        (mark(2), "not on a step of the agent"),
        (mark(2), "such as turn 3 (assistant calls look_up (call 1))."),
        (mark(8), "such as turn 7 (assistant)."),
        (mark(5, 'cancel {"order": A1}'), "valid JSON"),
        (mark(5, "cancl(order='A1')"), 'no tool called "cancl"'),
    ],
)
def test_a_mark_that_cannot_be_tested_is_refused(ak, given, said):
    ak("task", "add", "t", "--form", "agent")
    ak.add([run(1)])
    rows = [("item", "annotator", "question", "label"), ("run1", "ann", "step", given)]
    assert said in ak.refuses("labels", "import", "t", ak.file("l.csv", rows))


def test_the_steps_follow_their_runs_through_corrections_and_renames(ak):
    reviewed(ak)
    ak("steps", "t")
    assert counts(ak("steps", "t")) == [4, 0, 0, 0]
    review(ak, {1: mark(5, 'cancel {"order": "A1", "refund": false}'), 3: mark(3, "Ask first.")})
    ak("row", "drop", "t", "run5", "--reason", "It is a copy.")
    ak("task", "rename", "t", "runs")
    ak("task", "rename", STEPS, "mine")
    assert counts(ak("steps", "runs")) == [3, 1, 1, 2]
    rows = rows_of(ak, "mine")
    assert sorted(rows) == ["run1-turn-5", "run3-turn-3", "run7-turn-5"]
    assert rows["run1-turn-5"]["check"]["calls"][0]["arguments"] == {"order": "A1", "refund": False}
    review(ak, {3: mark(5, 'cancel {"order": "A3"}')}, name="runs")
    ak("row", "drop", "mine", "run7-turn-5", "--reason", "It is unfair.")
    assert counts(ak("steps", "runs")) == [2, 0, 1, 1]
    assert sorted(rows_of(ak, "mine")) == ["run1-turn-5", "run3-turn-5"]


def test_the_calls_of_good_runs_are_rows_and_a_runs_rows_are_one_group(ak):
    reviewed(ak, 12)
    assert counts(ak("steps", "t", "--good")) == [18, 18, 0, 0]
    assert counts(ak("steps", "t")) == [18, 0, 0, 0]
    rows = rows_of(ak)
    assert rows["run0-turn-3"]["group"] == rows["run0-turn-5"]["group"]
    assert len({each["group"] for each in rows.values()}) == 12
    assert rows["run0-turn-5"]["stratum"] == "good step"


@pytest.mark.parametrize("first", ["t", STEPS])
def test_a_run_and_its_steps_are_on_one_side_whichever_is_frozen_first(ak, first):
    def held_out(name):
        folder = freeze(ak, name, "--heldout", 0.5)
        return {each["id"].partition("-")[0] for each in read_lines(folder / "heldout.jsonl")}

    reviewed(ak, 12)
    if first == "t":
        held = held_out("t")
    ak("steps", "t", "--good")
    if first == STEPS:
        held = held_out(STEPS)
    for name in ("t", STEPS):
        shown = {each["item"].partition("-")[0] for each in ak("row", "find", name)["rows"]}
        assert held and shown == {f"run{n}" for n in range(12)} - held
    assert held_out(STEPS if first == "t" else "t") == held


def test_forgetting_and_redacting_a_run_reach_its_steps(ak):
    reviewed(ak)
    review(ak, {3: mark(5, "Write to kim@example.org first.")})
    ak("steps", "t")
    ak("forget", "t", "run1")
    ak("redact", "t", "email")
    assert counts(ak("steps", "t")) == [3, 0, 0, 0]
    assert "run1-turn-5" not in (rows := rows_of(ak))
    assert "Write to [EMAIL_" in rows["run3-turn-5"]["check"]["words"]
    assert b"kim@example.org" not in (ak.root / "answerkey.db").read_bytes()


def test_a_log_with_no_definitions_offers_the_tools_that_were_called(ak):
    reviewed(ak, tools=None)
    review(ak, {3: mark(5, 'hand_over {"to": ["a person"]}')})
    assert ak("steps", "t")["tools_inferred"]
    functions = [each["function"] for each in rows_of(ak)["run1-turn-5"]["item"]["tools"]]
    assert [each["name"] for each in functions] == ["cancel", "hand_over", "look_up"]
    assert functions[1]["parameters"]["properties"] == {
        "to": {"type": "array", "items": {"type": "string"}}
    }


def test_the_calls_made_beside_a_faulted_one_are_still_wanted(ak):
    both = calling("look_up", "a", order="A1")
    both["tool_calls"] += calling("cancel", "b", order="B1")["tool_calls"]
    ak("task", "add", "t", "--form", "agent")
    ak.add(
        [
            {
                "id": "run1",
                "messages": [*request(1), both, result("Done.", "b"), result("Here.", "a")],
            }
        ]
    )
    review(ak, {1: mark(5, 'cancel {"order": "A1"}')})
    ak("steps", "t")
    check = rows_of(ak)["run1-turn-4"]["check"]
    assert [each["name"] for each in check["calls"]] == ["cancel", "look_up"]
    assert check["faulted_calls"] == [{"name": "cancel", "arguments": {"order": "B1"}}]


def test_turns_that_were_marked_on_a_form_without_runs_make_steps_too(ak):
    form = '[[questions]]\nname = "step"\nkind = "highlight"\nlabels = ["wrong"]\nmarks = ["turns"]'
    ak("task", "add", "t", "--form", ak.file("form.toml", form), "--annotators", 1)
    ak.add([run(1), run(3)])
    rows = [("item", "annotator", "label"), ("run1", "ann", mark(5)), ("run3", "ann", mark(2))]
    ak("labels", "import", "t", ak.file("l.csv", rows), "--question", "step")
    made = ak("steps", "t")
    assert (made["added"], made["uncorrected"], made["unusable"]) == (1, 1, 1)
    assert "B1" in json.dumps(rows_of(ak)["run1-turn-5"]["check"])
