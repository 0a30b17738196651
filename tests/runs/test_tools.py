"""An item's tools, from the import to the export."""

import json
from pathlib import Path

import jsonschema
import pytest
from sqlmodel import select

from keyvalidation.hashing import digest
from keyvalidation.store.tables import Reply
from support.items import imported, stored
from support.model_server import reply
from support.shell import read_lines

SCHEMA = {
    "type": "object",
    "properties": {"city": {"type": "string", "description": "Its name"}, "days": {"enum": [1, 7]}},
    "required": ["city"],
}
FUNCTION = {"name": "weather", "description": "Gives the forecast.", "parameters": SCHEMA}
TOOL = {"type": "function", "function": FUNCTION}
CITIES = ("北京", "Oslo")
ROWS = [
    {
        "id": city,
        "messages": [{"role": "user", "content": f"Weather in {city}?"}],
        "tools": [TOOL],
        "check": {
            "type": "tool_calls",
            "calls": [{"name": "weather", "arguments": {"city": city}}],
        },
    }
    for city in CITIES
]
ROW_SCHEMA = json.loads((Path(__file__).parents[2] / "docs/row.schema.json").read_bytes())


def calls_the_tool(call):
    if not call.body.get("tools"):
        return "I have no tools."
    raw, arguments = reply(call, None), {"city": call.prompt.split()[-1].rstrip("?")}
    if call.anthropic:
        raw.body["content"] = [
            {"type": "tool_use", "id": "c", "name": "weather", "input": arguments}
        ]
    else:
        function = {"name": "weather", "arguments": json.dumps(arguments)}
        raw.body["choices"][0]["message"]["tool_calls"] = [
            {"id": "c", "type": "function", "function": function}
        ]
    return raw


def test_a_vote_sends_the_tools_and_reads_the_calls(ak, server):
    server.answer = calls_the_tool
    ak.task(ROWS, "--annotators", 0)
    ak.models(server.url, "v1", "v2", "v3")
    for _ in range(2):
        assert ak("vote", "t", "--models", "v1,v2,v3")["review"] == []
    assert [call.body["tools"] for call in server.calls] == [[TOOL]] * 6
    assert "forecast" not in json.dumps([call.body["messages"] for call in server.calls])
    for row in read_lines(ak.freeze("--heldout", 0, waive=["strata"]) / "dev.jsonl"):
        jsonschema.validate(row, ROW_SCHEMA)
        assert row["item"]["tools"] == [TOOL]
        assert [vote["verdict"] for vote in row["evidence"]["votes"]] == ["correct"] * 3


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_a_run_sends_the_tools_and_scores_the_calls(ak, server, provider):
    server.answer = calls_the_tool
    ak.frozen(ROWS, "--heldout", 0)
    ak.models(server.url if provider == "openai" else server.origin, "m", provider=provider)
    ak("run", "t", "--model", "m")
    assert ak("board", "t")["models"][0]["accuracy"]["value"] == 1
    (sent,) = server.calls[0].body["tools"]
    assert sent == TOOL or sent["input_schema"] == SCHEMA


def test_one_question_with_other_tools_is_another_item_and_another_call(ak, server):
    other = {"type": "function", "function": {**FUNCTION, "name": "climate"}}
    rows = [
        {"input": "What is 1 + 1?", "key": "2", "Tools": each} for each in ([TOOL], [other], None)
    ]
    ak.frozen(rows, "--heldout", 0)
    ak.models(server.url, "m")
    ak("run", "t", "--model", "m")
    assert len(server.calls) == 3 and len({call.prompt for call in server.calls}) == 1
    (without,) = (call.body for call in server.calls if "tools" not in call.body)
    with ak.project.read() as session:
        requests = set(session.exec(select(Reply.request)))
    assert digest(["openai/m", server.url, {}, without["messages"]]) in requests


def test_an_item_without_tools_keeps_the_hash_that_it_had(ak):
    call = {
        "id": "c",
        "type": "function",
        "function": {"name": "f", "arguments": '{"a": "\\u5317"}'},
    }
    messages = [
        {"role": "user", "name": "ann", "content": "Hello"},
        {"role": "assistant", "content": [{"type": "tool_use", "name": "f", "input": {}}]},
        {"role": "tool", "content": "done"},
    ]
    response = {
        "choices": [{"message": {"role": "assistant", "content": None, "tool_calls": [call]}}]
    }
    imported(
        ak, [{"messages": messages, "tools": [], "response": response}], kind=["--kind", "rating"]
    )
    assert list(stored(ak)) == ["54f8c2704ead268a"]


def test_an_application_is_given_the_tools(ak):
    ak.frozen(ROWS, "--heldout", 0)
    with (ak.root / "answerkey.toml").open("a") as file:
        file.write('\n[models.app]\npython = "app_with_tools:answer"\n')
    (ak.root / "app_with_tools.py").write_text(
        "import json\n"
        "def answer(given):\n"
        "    city = given['messages'][-1]['content'].split()[-1].rstrip('?')\n"
        "    name = given['tools'][0]['function']['name']\n"
        "    return json.dumps({'name': name, 'arguments': {'city': city}})\n"
    )
    ak("run", "t", "--model", "app")
    assert ak("board", "t")["models"][0]["accuracy"]["value"] == 1


def test_an_annotator_sees_each_tool_and_its_parameters(ak):
    ak.task(ROWS[:1])
    (card,) = ak.annotator("ann").deal()
    assert [panel.title for panel in card.panels] == ["Tools", "Conversation", "Check"]
    (turn,) = card.panels[0].turns
    assert (turn.speaker, turn.text.splitlines()) == (
        "weather",
        ["Gives the forecast.", "city (required): string; Its name", 'days: {"enum": [1, 7]}'],
    )


def test_an_export_carries_the_tools_or_says_that_it_does_not(ak):
    ak.frozen(ROWS, "--heldout", 0)
    for name in ("inspect", "lm-eval", "promptfoo", "huggingface", "csv", "dev"):
        ak("export", "t", "--format", name, "--out", ak.folder / name)
    for name in ("inspect", "lm-eval", "promptfoo"):
        assert "2 rows: their tools are left out" in (ak.folder / name / "README.md").read_text(
            "utf-8"
        )
    assert "their tools are in `item`" in (ak.folder / "huggingface/README.md").read_text("utf-8")
    for path in ("csv/dev.csv", "dev/dev.jsonl"):
        assert (ak.folder / path).read_text("utf-8").count("Gives the forecast.") == 2


@pytest.mark.parametrize("kind", ["label", "answer"])
def test_a_model_that_is_asked_to_choose_reads_of_the_tools_but_is_not_offered_them(
    ak, server, kind
):
    choices = ["weather", "other"]
    more = {"key": "weather"} if kind == "label" else {"key": "A", "options": choices}
    rows = [
        {"id": city, "input": f"Weather in {city}?", "tools": [TOOL], **more} for city in CITIES
    ]
    ak.task(
        rows, "--annotators", 0, *["--labels", ",".join(choices)] * (kind == "label"), kind=kind
    )
    ak.models(server.url, "v1", "v2", "v3", "m")
    server.answer = lambda call: (
        calls_the_tool(call) if "tools" in call.body else f"ANSWER: {more['key']}"
    )
    assert ak("vote", "t", "--models", "v1,v2,v3")["kept"] == 2
    ak.freeze("--heldout", 0, waive=["strata"])
    assert ak("run", "t", "--model", "m")["models"][0]["correct"] == 2
    assert all("Gives the forecast." in call.prompt for call in server.calls)
    ak("contamination", "t", "--model", "m")
    assert not any("tools" in call.body for call in server.calls)
