"""The records here are invented, in the layouts that each tool's own types give."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from keyvalidation.content.types import Content, input_panels
from support.items import imported, stored

CALL = {"id": "c1", "type": "function", "function": {"name": "track", "arguments": '{"order": 7}'}}
OPENAI = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": [{"type": "text", "text": "Where is 7?"}]},
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "c1", "content": "depot"},
]
ANTHROPIC = {
    "system": [{"type": "text", "text": "Be brief."}],
    "messages": [
        {"role": "user", "content": "Where is 7?"},
        {
            "role": "assistant",
            "content": [{"type": "tool_use", "id": "c1", "name": "track", "input": {"order": 7}}],
        },
        {
            "role": "user",
            "content": [{"type": "tool_result", "tool_use_id": "c1", "content": "depot"}],
        },
    ],
}
RESPONSES_API = [
    {"role": "user", "content": [{"type": "input_text", "text": "Where is 7?"}]},
    {"type": "function_call", "call_id": "c1", "name": "track", "arguments": '{"order": 7}'},
    {"type": "function_call_output", "call_id": "c1", "output": "depot"},
]
SAID = {"role": "assistant", "content": "At the depot."}
COMPLETION = {"choices": [{"message": SAID}]}
SPAN = {
    "gen_ai.request.model": "m",
    "gen_ai.system_instructions": json.dumps([{"type": "text", "content": "Be brief."}]),
    "gen_ai.input.messages": json.dumps(
        [
            {"role": "user", "parts": [{"type": "text", "content": "Where is 7?"}]},
            {
                "role": "assistant",
                "parts": [
                    {"type": "tool_call", "id": "c1", "name": "track", "arguments": {"order": 7}}
                ],
            },
            {
                "role": "tool",
                "parts": [{"type": "tool_call_response", "id": "c1", "response": "depot"}],
            },
        ]
    ),
    "gen_ai.output.messages": json.dumps(
        [{"role": "assistant", "parts": [{"type": "text", "content": "At the depot."}]}]
    ),
}
OTLP_SPANS = [
    {"spanId": "s0", "attributes": [{"key": "http.route", "value": {"stringValue": "/"}}]},
    {
        "spanId": "s1",
        "attributes": [{"key": key, "value": {"stringValue": text}} for key, text in SPAN.items()],
    },
]
LITELLM = {"call_type": "acompletion", "startTime": 1, "response": COMPLETION, "api_key": "SECRET"}
LANGFUSE = {"id": "o1", "traceId": "t", "projectId": "p", "type": "GENERATION"}
LOGS = [
    ("chat", [{"messages": [*OPENAI, SAID]}]),
    (
        "chat",
        [{"custom_id": "b1", "body": {"model": "m", "messages": OPENAI}, "response": COMPLETION}],
    ),
    (
        "chat",
        [
            {
                "request": ANTHROPIC,
                "response": {**SAID, "content": [{"type": "text", "text": "At the depot."}]},
            }
        ],
    ),
    (
        "chat",
        [
            {
                "request": {"instructions": "Be brief.", "input": RESPONSES_API},
                "response": {"output": [SAID]},
            }
        ],
    ),
    (
        "litellm",
        [
            {**LITELLM, "id": "r", "messages": OPENAI},
            {**LITELLM, "call_type": "embedding", "messages": []},
        ],
    ),
    (
        "litellm",
        [{**LITELLM, "request_id": "r", "messages": "{}", "proxy_server_request": ANTHROPIC}],
    ),
    (
        "langfuse",
        [
            {**LANGFUSE, "type": "SPAN", "input": "x", "output": ""},
            {**LANGFUSE, "input": json.dumps(OPENAI), "output": SAID},
        ],
    ),
    (
        "langfuse",
        [
            {
                "id": "t",
                "userId": "u",
                "sessionId": "s",
                "input": {"messages": OPENAI},
                "output": "At the depot.",
            }
        ],
    ),
    ("otel", [{"resourceSpans": [{"scopeSpans": [{"spans": OTLP_SPANS}]}]}]),
    ("otel", [{"name": "chat", "context": {"span_id": "0x1"}, "attributes": SPAN}]),
]


def choice(who, label, question="topic", **more):
    return {
        "completed_by": who,
        "result": [{"from_name": question, "value": {"choices": [label]}}],
        **more,
    }


FLAT = {"id": 1, "text": "Where is 7?", "lead_time": 2}
EXPORTS = [
    [
        {
            "id": 1,
            "data": {"text": "Where is 7?"},
            "annotations": [
                choice(1, "yes"),
                choice({"email": "x@example.com"}, "no"),
                choice(3, "no", was_cancelled=True),
            ],
        }
    ],
    [
        {**FLAT, "annotator": n, "annotation_id": n, "topic": label}
        for n, label in enumerate(["yes", "no"])
    ],
    [
        {
            "id": "1",
            "fields": {"text": "Where is 7?"},
            "responses": {
                "topic": [{"value": "yes", "user_id": "u1"}, {"value": "no", "user_id": "u2"}]
            },
            "suggestions": {"topic": {"value": "yes"}},
        }
    ],
    [
        {
            "id": "1",
            "_server_id": "s",
            "text": "Where is 7?",
            "topic.responses": ["yes", "no", "no"],
            "topic.responses.users": ["u1", "u2", "u3"],
            "topic.responses.status": ["submitted", "submitted", "draft"],
        }
    ],
]
LABEL_TASK = ["--kind", "label", "--labels", "yes,no"]


@pytest.mark.parametrize("as_csv", [False, True])
@pytest.mark.parametrize(("name", "records"), LOGS)
def test_every_log_gives_the_same_conversation(ak, name, records, as_csv):
    if as_csv:
        columns = list(dict.fromkeys(column for record in records for column in record))
        cells = [[record.get(column, "") for column in columns] for record in records]
        records = [
            columns,
            *(
                [cell if isinstance(cell, str) else json.dumps(cell) for cell in row]
                for row in cells
            ),
        ]
    result = imported(
        ak, records, name="logs.csv" if as_csv else "logs.jsonl", kind=["--kind", "rating"]
    )
    (item,) = stored(ak).values()
    assert (result["format"], item.content["response"]) == (name, "At the depot.")
    assert [
        (turn.speaker, turn.text) for turn in input_panels(Content(**item.content))[0].turns
    ] == [
        ("system", "Be brief."),
        ("user", "Where is 7?"),
        ("assistant calls track", '{"order": 7}'),
        ("tool", "depot"),
    ]
    assert "SECRET" not in str(item.meta)


def test_older_span_attributes_and_a_log_without_messages(ak):
    older = {"gen_ai.prompt.0.role": "user", "gen_ai.prompt.0.content": "Hi", "feature": "search"}
    imported(ak, [{"span_id": "s", "attributes": older}], "--stratum", "feature")
    item = stored(ak)["s"]
    assert (item.content["input"], item.meta["stratum"]) == (
        [{"role": "user", "content": "Hi"}],
        "search",
    )
    assert "no record has a chat" in ak.refuses("import", "t", ak.file("x.jsonl", OTLP_SPANS[:1]))


@pytest.mark.parametrize("records", EXPORTS)
def test_labelling_tools_bring_their_labels(ak, records):
    result = imported(
        ak,
        json.dumps(records),
        "--question",
        "topic",
        "--source",
        "people",
        name="export.json",
        kind=LABEL_TASK,
    )
    assert (result["imported"], result["labels"], stored(ak)["1"].content["input"]) == (
        1,
        2,
        "Where is 7?",
    )
    ak("sample", "t", "--all")
    assert [(row["label"], row["source"]) for row in ak.exported()] == [
        ("yes", "people"),
        ("no", "people"),
    ]
    assert ak("status", "t")["disputed"] == 1


def test_several_questions_need_a_choice_and_a_later_export_adds_its_labels(ak):
    ak("task", "add", "t", *LABEL_TASK)
    task = {
        "id": 1,
        "data": {"text": "x"},
        "annotations": [choice(1, "yes"), choice(1, "calm", "tone")],
    }
    assert "tone, topic. Say which belongs" in ak.refuses("import", "t", ak.file("a.jsonl", [task]))
    assert stored(ak) == {}
    imported(ak, [task], "--question", "topic")
    task["annotations"].append(choice(2, "no"))
    assert imported(ak, [task], "--question", "topic")["labels"] == 1


JUNK = st.recursive(
    st.sampled_from([None, True, 0, 1.5, "", "x", "[", "{}", "user"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["role", "type", "content", "text"]), inner, max_size=2)
    ),
    max_leaves=4,
)


def damaged(value, draw):
    if not isinstance(value, dict | list) or not value or draw(st.integers(0, 4)) == 0:
        return draw(JUNK)
    place = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    copy = value.copy()
    copy[place] = damaged(value[place], draw)
    return copy


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from([records for _, records in LOGS] + EXPORTS), st.data())
def test_a_damaged_log_is_imported_or_cleanly_refused(ak, records, data):
    name = f"t{len(list(ak.folder.iterdir()))}"
    file = ak.file(f"{name}.json", json.dumps(damaged(records, data.draw)))
    ak("task", "add", name, *LABEL_TASK)
    result = ak.run("import", name, file, "--question", "topic", "--redact", "all")
    assert result.code == 0 or (result.code == 2 and file.name in result.err)
    assert result.code or ak("sample", name, "--all", "--by", "script")["sampled"]
