"""Runs of an agent, from the log to the board. The agents, reviewers and judges are simulated."""

import json
import sys

import pytest

from keyvalidation.labeling.form_files import form_text, starting_form
from keyvalidation.store.tables import LOGGED_BOT
from support.agents import (
    TOOLS,
    calling,
    freeze,
    native_call,
    request,
    result,
    reviewed,
    run,
    steps,
    tool,
)
from support.shell import read_lines

AGENT = """
from support.agents import order_in, steps
asked = []

def mended(payload):
    n = order_in(payload["messages"])
    return [*payload["messages"], {"role": "assistant", "content": "One moment."}, *steps(n, f"A{n}")]

def careless(payload):
    return steps(n := order_in(payload["messages"]), f"C{n}")

def unsteady(payload):
    asked.append(n := order_in(payload["messages"]))
    return steps(n, "C" if n < 2 and asked.count(n) == 1 else f"A{n}")

def in_anthropics_layout(payload):
    order = f"A{order_in(payload['messages'])}"
    use = {"type": "tool_use", "id": "u", "name": "cancel", "input": {"order": order}}
    done = {"type": "tool_result", "tool_use_id": "u", "content": "Cancelled."}
    return {"messages": [{"role": "assistant", "content": [use]}, {"role": "user", "content": [done]}]}
"""


@pytest.fixture
def agents(ak, monkeypatch):
    (ak.root / "shop_agents.py").write_text(AGENT)
    monkeypatch.delitem(sys.modules, "shop_agents", raising=False)
    return lambda name, *flags: ak(
        "run", "t", "--python", f"shop_agents:{name}", "--name", name, *flags
    )


def entry(board, name):
    return next(each for each in board["models"] if each["model"] == name)


def cancels(n):
    calls = [{"name": "cancel", "arguments": {"order": f"A{n}"}}]
    check = {"type": "actions", "calls": calls, "among": ["cancel"]}
    return {"id": f"run{n}", "input": request(n), "check": check}


def test_a_run_is_an_item_however_it_ends(ak):
    whole = run(0)["messages"]
    ak("task", "add", "t", "--form", "agent")
    rows = [{"id": f"r{end}", "traj": [*request(end), *whole[2:end]]} for end in (2, 3, 4, 7, 8)]
    assert ak("import", "t", ak.file("runs.jsonl", rows))["imported"] == 5
    ak("sample", "t", "--all")
    cards = sorted((card.panels[-1].turns for card in ak.annotator("ann").deal()), key=len)
    assert list(map(len, cards)) == [2, 3, 4, 7, 8]
    shape = [(turn.is_step, turn.is_folded, turn.result_of) for turn in cards[-1]]
    assert shape[:4] == [
        (False, True, None),
        (False, False, None),
        (True, False, None),
        (False, True, 3),
    ]


def test_the_calls_that_a_tracer_logged_of_one_run_are_one_item(ak):
    def logged(n):
        messages = run(n)["messages"]
        return [
            {"messages": messages[:at], "response": {"choices": [{"message": messages[at]}]}}
            for at in (4, 6, 2)
        ]

    ak("task", "add", "t", "--form", "agent")
    found = ak("import", "t", ak.file("calls.jsonl", logged(0) + logged(1)))
    assert (found["imported"], found["nested"]) == (2, 4)
    ak("sample", "t", "--all")
    assert [len(card.panels[-1].turns) for card in ak.annotator("ann").deal()] == [7, 7]


def test_an_application_returns_its_transcript_and_the_board_says_how_steady_it_is(ak, agents):
    ak.frozen([cancels(n) for n in range(8)], "--heldout", 0)
    assert entry(agents("in_anthropics_layout"), "in_anthropics_layout")["correct"] == 8
    once = entry(agents("careless"), "careless")
    assert (once["faults"], once["every_time"]) == ({"wrong value": 8}, None)
    found = entry(agents("unsteady", "--repeats", 3), "unsteady")
    assert (found["accuracy"]["value"], found["every_time"]["value"]) == (
        pytest.approx(22 / 24),
        0.75,
    )
    assert "Right every time" in ak.run("board", "t").out
    rows = ak("row", "find", "t", "--model", "unsteady", "--fault", "wrong value")["rows"]
    assert sorted(each["item"] for each in rows) == ["run0", "run1"]


def test_a_missing_repeat_may_go_either_way(ak):
    ak.frozen([cancels(n) for n in range(4)], "--heldout", 0)
    lines = [
        {"id": f"run{n}", "model": "m", "repeat": at, "reply": steps(n, f"A{n}")}
        for n in range(4)
        for at in (1, 2)
    ]
    board = ak("score", "t", "--replies", ak.file("r.jsonl", lines[1:]), code=1)
    assert (
        board["models"][0]["every_time"]["value"],
        board["models"][0]["every_time"]["high"],
    ) == (None, 1)


def test_compare_shows_where_two_runs_part(ak, agents):
    ak.frozen([cancels(n) for n in range(3)], "--heldout", 0)
    agents("mended"), agents("careless")
    first = ak("compare", "t", "careless", "mended")["partings"][0]
    calls = ['cancel {"order": "C0"}', 'cancel {"order": "A0"}']
    assert (first["id"], first["shared"], first["calls"]) == ("run0", 0, calls)
    assert first["only_actions"] and not first["first_passes"]
    assert "0 actions" in ak.run("compare", "t", "careless", "mended").out
    reply = ak("replay", "t", "--model", "mended", "--limit", 1)[0]["reply"]
    assert reply.startswith("[assistant]\nOne moment.\n\n[assistant calls look_up]")


def test_whole_runs_are_graded_by_criteria_and_by_a_good_runs_actions(ak, agents, server):
    form = form_text(starting_form("agent").form).replace("actions = []", 'actions = ["cancel"]')
    reviewed(ak, form=ak.file("form.toml", form))
    rows = {each["id"]: each for each in read_lines(freeze(ak, "t") / "dev.jsonl")}
    assert rows["run0"]["prompt"] == request(0)
    assert rows["run0"]["check"]["actions"]["calls"] == cancels(0)["check"]["calls"]
    assert "actions" not in rows["run1"]["check"]
    server.answer = lambda call: '{"reason": "Simulated.", "verdict": "yes"}'
    ak.models(server.url, "judge")
    board = agents("careless", "--judge", "judge")
    assert entry(ak("board", "t"), LOGGED_BOT)["correct"] == 4
    careless = entry(board, "careless")
    assert (careless["wrong"], careless["faults"]) == (4, {"wrong value": 4})
    assert (
        "[assistant calls cancel]" in server.calls[0].prompt
        and "transcript" not in server.calls[0].prompt
    )
    assert entry(agents("mended", "--judge", "judge"), "mended")["wrong"] == 0
    assert "returns its transcript" in ak.refuses("run", "t", "--model", "judge")
    assert "whole runs" in ak.refuses(
        "export", "t", "--format", "inspect", "--out", ak.folder / "x"
    )


def test_a_misspelt_action_stops_a_freeze(ak):
    form = form_text(starting_form("agent").form).replace("actions = []", 'actions = ["cancle"]')
    reviewed(ak, form=ak.file("form.toml", form))
    waivers = "--waive", "vote", "--waive", "strata", "--reason", "a test"
    assert "No accepted run calls or defines cancle" in ak.refuses("freeze", "t", *waivers, code=1)


def test_a_task_with_items_does_not_become_one_of_runs(ak):
    ak("task", "add", "t", "--form", "rag")
    ak.add([{"input": "Hello?", "response": "Hello."}])
    assert "add a new task" in ak.refuses("guideline", "revise", "t", "--form", "agent", "--yes")


BFCL = {
    "id": "b0",
    "question": [[{"role": "user", "content": "How far is it?"}]],
    "function": [
        {
            "name": "geo.distance",
            "parameters": {
                "type": "dict",
                "properties": {
                    "año": {"type": "float"},
                    "via": {"type": "tuple", "optional": True},
                    "type": {"type": "any"},
                },
                "required": ["año"],
            },
        }
    ],
}


def test_bfcls_tools_are_sent_as_providers_take_them_and_its_keys_are_read(ak, server):
    key = {"id": "b0", "ground_truth": [{"geo.distance": {"año": [2.5, 3], "via": ["", ["x"]]}}]}
    ak("task", "add", "t", "--kind", "answer", "--annotators", 0)
    columns = ("--input", "question", "--tools", "function", "--key", "ground_truth")
    rows = ak.file("q.jsonl", [BFCL, BFCL | {"id": "b1"}])
    assert 'no row with the id "b1"' in ak.refuses(
        "import", "t", rows, *columns, "--join", ak.file("k.jsonl", [key])
    )
    ak(
        "import",
        "t",
        rows,
        *columns,
        "--join",
        ak.file("k.jsonl", [key, {"id": "b1", "ground_truth": []}]),
    )
    ak("sample", "t", "--all")
    ak.freeze("--heldout", 0)
    server.answer = lambda call: native_call(call, "geo_distance", a_o=3)
    ak.models(server.url, "m")
    found = ak("run", "t", "--model", "m")["models"][0]
    assert (found["correct"], found["faults"]) == (1, {"extra call": 1})
    sent = server.calls[0].body
    assert sent["messages"] == BFCL["question"][0]
    properties = {"a_o": {"type": "number"}, "via": {"type": "array", "items": {}}, "type": {}}
    schema = {"type": "object", "properties": properties, "required": ["a_o"]}
    assert sent["tools"][0]["function"] == {"name": "geo_distance", "parameters": schema}


def test_two_tools_never_come_to_one_name(ak, server):
    row = {
        "input": "Go.",
        "tools": [tool("a.b"), tool("a_b")],
        "key": [{"name": "a.b", "arguments": {}}],
    }
    ak.frozen([row], "--heldout", 0)
    server.answer = lambda call: native_call(call, call.body["tools"][0]["function"]["name"])
    ak.models(server.url, "m")
    assert ak("run", "t", "--model", "m")["models"][0]["correct"] == 1


@pytest.mark.parametrize(
    ("key", "right", "wrong"),
    [
        ([{"name": "cancel", "input_parameters": {"order": "A"}, "output": None}], "A", "B"),
        ([{"name": "cancel", "description": None}], "B", None),
        (["cancel"], "B", None),
    ],
)
def test_deepevals_expected_tools_are_keys(ak, key, right, wrong):
    ak("task", "add", "t", "--kind", "answer", "--annotators", 0)
    file = ak.file("g.jsonl", [{"id": "g", "input": "Stop it.", "expected_tools": key}])
    ak("import", "t", file, "--key", "expected_tools")
    ak("sample", "t", "--all")
    ak.freeze("--heldout", 0)
    replies = {
        "right": f"cancel(order='{right}')",
        "wrong": f"cancel(order='{wrong}')" if wrong else "look_up()",
    }
    lines = [{"id": "g", "model": name, "reply": text} for name, text in replies.items()]
    board = ak("score", "t", "--replies", ak.file("r.jsonl", lines))
    assert {each["model"]: each["correct"] for each in board["models"]} == {"right": 1, "wrong": 0}


def replayed(ak, server, model, settings=""):
    """Send a logged conversation that reuses an id, and that lacks a result."""
    messages = [
        *request(1),
        calling("look_up", order="A1"),
        result("Found."),
        calling("look_up", order="B1"),
    ]
    messages += [
        {"role": "user", "content": "Well?"},
        calling("look_up", order="C1"),
        result("Gone."),
    ]
    check = {"type": "step", "calls": [{"name": "cancel", "arguments": {"order": "A1"}}]}
    ak.frozen([{"input": messages, "tools": TOOLS, "check": check}], "--heldout", 0)
    server.answer = lambda call: native_call(call, "cancel", order="A1")
    base = server.origin if model.startswith("anthropic") else server.url
    with (ak.root / "answerkey.toml").open("a") as file:
        file.write(
            f'[models.m]\nid = "{model}"\napi_base = "{base}"\napi_key_env = "PATH"\n{settings}'
        )
    done = ak.run("run", "t", "--model", "m", "--json")
    assert done.json["models"][0]["correct"] == 1, done.err
    return server.calls[0].body["messages"], done


def test_mistral_gets_ids_of_nine_characters_and_a_result_for_each_call(ak, server):
    sent, _ = replayed(ak, server, "mistral/mistral-large-latest")
    ids = [call["id"] for each in sent for call in each.get("tool_calls", ())]
    assert len(set(ids)) == 3 and all(len(each) == 9 and each.isalnum() for each in ids)
    assert [each["tool_call_id"] for each in sent if each["role"] == "tool"] == ids
    assert "reasoning_content" not in json.dumps(sent)


@pytest.mark.parametrize("model", ["deepseek/deepseek-reasoner", "openai/deepseek-reasoner"])
def test_deepseek_gets_reasoning_content_on_each_of_its_turns(ak, server, model):
    sent, _ = replayed(ak, server, model)
    assert [
        bool(each.get("reasoning_content")) for each in sent if each["role"] == "assistant"
    ] == [True] * 3


@pytest.mark.parametrize("thinks", [True, False])
def test_a_run_says_so_if_claude_answered_with_thinking_off(ak, server, thinks):
    settings = 'parameters = { thinking = { type = "enabled", budget_tokens = 1024 } }' * thinks
    sent, done = replayed(ak, server, "anthropic/claude-sonnet-4-5", settings)
    uses = [part["id"] for each in sent for part in each["content"] if part["type"] == "tool_use"]
    assert len(set(uses)) == 3
    assert ("with thinking off" in done.err) == thinks
    assert ak("board", "t")["without_thinking"] == ({"m": 1} if thinks else {})
