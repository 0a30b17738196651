"""Failed calls and MCP calls in each provider's layout. The runs are invented."""

import json

import pytest

from keyvalidation.checks import check_reply
from keyvalidation.checks.calls.transcripts import transcript_text
from keyvalidation.intake.runs import read_transcript
from support.agents import freeze, review
from support.shell import read_lines

ASKED = {"role": "user", "content": "Cancel order A7."}
KEY = {
    "type": "actions",
    "calls": [{"name": "cancel", "arguments": {"order": "A7"}}],
    "failed_if": "^Error",
}


def anthropic(order, fails, prefix=""):
    use = {"type": f"{prefix}tool_use", "id": order, "name": "cancel", "input": {"order": order}}
    done = {"type": f"{prefix}tool_result", "tool_use_id": order, "content": "."}
    return [
        {"role": "assistant", "content": [use]},
        {"role": "user", "content": [done | {"is_error": fails}]},
    ]


def anthropic_mcp(order, fails):
    parts = [each["content"][0] for each in anthropic(order, fails, "mcp_")]
    return [{"role": "assistant", "content": [*parts, {"type": "text", "text": "Done."}]}]


def openai_mcp(order, fails):
    call = {"type": "mcp_call", "id": order, "name": "cancel", "server_label": "shop"}
    return [call | {"arguments": json.dumps({"order": order}), "error" if fails else "output": "."}]


def gemini(order, fails, failure=None):
    response = (failure or {"result": "Error: none"}) if fails else {"result": ".", "error": None}
    return [
        {
            "role": "model",
            "parts": [{"functionCall": {"name": "cancel", "args": {"order": order}}}],
        },
        {"role": "user", "parts": [{"functionResponse": {"name": "cancel", "response": response}}]},
    ]


def gemini_error(order, fails):
    return gemini(order, fails, {"error": "none"})


def langchain(order, fails):
    call = {"id": order, "name": "cancel", "args": {"order": order}}
    done = {"type": "tool", "tool_call_id": order, "content": "."}
    return [
        {"type": "ai", "content": "", "tool_calls": [call]},
        done | {"status": "error" if fails else "success"},
    ]


def vercel(order, fails):
    own = {"toolCallId": order, "toolName": "cancel"}
    output = {"type": "error-text" if fails else "text", "value": "."}
    return [
        {"role": "assistant", "content": [own | {"type": "tool-call", "input": {"order": order}}]},
        {"role": "tool", "content": [own | {"type": "tool-result", "output": output}]},
    ]


LAYOUTS = [anthropic, anthropic_mcp, openai_mcp, gemini, gemini_error, langchain, vercel]


def retried(layout):
    return [ASKED, *layout("7", True), *layout("A7", False)]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_failed_call_did_nothing_and_any_other_counts(layout):
    runs = retried(layout), [ASKED, *layout("A7", True)], retried(layout) + layout("B7", False)
    found = [check_reply(KEY, transcript_text(read_transcript(each))).fault for each in runs]
    assert found == [None, "missing call", "extra call"]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_failed_call_of_a_good_run_is_no_step_test(ak, layout):
    ak("task", "add", "t", "--form", "agent")
    ak.add([{"id": "run0", "messages": retried(layout)}])
    review(ak, {}, [0])
    ak("steps", "t", "--good")
    [row] = read_lines(freeze(ak, "t-steps") / "dev.jsonl")
    assert row["check"]["calls"] == KEY["calls"]
