import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic_core import to_json

from annotate.formatting import item_html
from keyvalidation.content.code import split_code
from keyvalidation.content.display import displayed, unescaped
from keyvalidation.content.passages import read_passages
from keyvalidation.content.types import Content, Scheme, input_panels
from keyvalidation.questions import KINDS


def turns(content):
    return displayed(input_panels(content), content)[0].turns


def call(name, arguments, call_id=None):
    return {"id": call_id, "function": {"name": name, "arguments": json.dumps(arguments)}}


def headings(*messages):
    return [turn.speaker for turn in turns(Content(list(messages)))]


def test_parallel_results_name_their_calls_and_the_prompt_stays_as_it_was():
    calls = [
        call("weather", {"city": "北京"}, "toolu_1"),
        call("weather", {"city": "Oslo"}, "toolu_2"),
    ]
    content = Content(
        [
            {"role": "assistant", "tool_calls": calls},
            {"role": "tool", "tool_call_id": "toolu_2", "content": "3 °C"},
            {"role": "tool", "tool_call_id": "toolu_1", "content": json.dumps({"sky": "晴"})},
        ]
    )
    assert [(turn.speaker, turn.text) for turn in turns(content)] == [
        ("assistant calls weather (call 1)", '{"city": "北京"}'),
        ("assistant calls weather (call 2)", '{"city": "Oslo"}'),
        ('result of call 2: weather {"city": "Oslo"}', "3 °C"),
        ('result of call 1: weather {"city": "北京"}', '{"sky": "晴"}'),
    ]
    assert b"toolu" not in to_json(turns(content))
    (message,) = KINDS["answer"].prompting.prompt(content, Scheme())
    assert '[assistant calls weather]\n{"city": "\\u5317\\u4eac"}\n\n' in message["content"]
    assert "\n\n[tool]\n3 °C" in message["content"]


def test_a_result_without_an_id_is_matched_only_where_there_is_no_doubt():
    asked = {"role": "assistant", "tool_calls": [call("a", 1), call("b", 2), call("b", 3)]}
    results = [{"role": "tool", "name": name, "content": "x"} for name in ("a", "b", None)]
    assert headings(asked, *results)[3:] == [
        "result of call 1: a 1",
        "result from b",
        "result from a tool",
    ]
    again = [{"role": "assistant", "tool_calls": [call("a", n, "call_0")]} for n in (1, 2)]
    result = {"role": "tool", "tool_call_id": "call_0", "content": "x"}
    assert headings(*again, result)[2] == "result of call 2: a 2"
    assert headings(again[0], {**result, "tool_call_id": "other"})[1] == "result from a tool"


@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        (r'"\u5317\u4EAC \ud83d\ude00"', '"北京 😀"'),
        (r'"\\u5317 \u0022 \u005c \n \u0000 \u202e \ud83d"', None),
        (r'{"id": 12345678901234567890, "cut": "\u53', None),
    ],
)
def test_only_escapes_of_visible_characters_are_decoded(stored, shown):
    assert unescaped(stored) == (shown or stored)


def test_a_tool_call_in_a_logged_response_is_decoded_and_other_text_is_not():
    said = 'Write \\u5317 so.\n\n[assistant calls f]\n{"q": "\\u5317"}\n\nDone \\u5317.'
    content = Content("hi", response=said)
    (turn,) = displayed(KINDS["rating"].layout.panels(content), content)[-1].turns
    assert turn.text == said.replace('"\\u5317"', '"北"')


@pytest.mark.parametrize(
    ("context", "details"),
    [
        ([{"title": "T", "text": "x"}], ""),
        ([{"page_content": "x", "metadata": {"source": "T", "page": 3}}], "metadata.page: 3"),
        (
            [{"pageContent": "x", "metadata": {"title": "T", "tags": ["a", "b"]}}],
            "metadata.tags: a, b",
        ),
        ([{"node": {"text": "x", "metadata": {"file_name": "T"}}, "score": 0.5}], "score: 0.5"),
        ([{"id": "T", "content": "x", "meta": {}, "blob": None}], ""),
        ([["T", ["x"]]], ""),
        ([{"filename": "T", "content": [{"type": "text", "text": "x"}]}], ""),
        (
            {"documents": [["x"]], "metadatas": [[{"title": "T"}]], "distances": [[2]]},
            "distances: 2",
        ),
        ({"title": ["T"], "sentences": [["x"]]}, ""),
        ({"query": "q", "results": [{"title": "T", "snippet": "x"}]}, ""),
    ],
)
def test_passages_are_read_from_the_usual_layouts(context, details):
    for text in (json.dumps(context), *([repr(context)] if isinstance(context, list) else [])):
        (passage,) = read_passages(text).passages
        assert (passage.title, passage.text, passage.details) == ("T", "x", details)


def test_an_empty_passage_or_an_embedding_does_not_spoil_the_list():
    documents = [{"page_content": ""}, {"page_content": "x", "embedding": [0.125] * 999}]
    first, second = read_passages(json.dumps([[each, 0.5] for each in documents])).passages
    assert (first.text, first.details, second.text) == ("", "score: 0.5", "x")
    assert len(second.details) < 100


def test_a_passages_numbers_and_the_fields_beside_the_list_are_kept():
    found = read_passages('{"query": "q", "docs": [{"text": "x", "price": 1.10, "new": false}]}')
    assert (found.details, found.passages[0].details) == ("query: q", "price: 1.10 · new: false")


@pytest.mark.parametrize(
    "text",
    [
        "[1] A note",
        "[1, 2]",
        "[]",
        "{}",
        "['a' 'b']",
        '[{"text": "x"}, {"price": 3}]',
        '{"name": "shirt", "sizes": ["S", "M"]}',
        '["\\ud83d"]',
        "[" * 100_000,
    ],
    ids=lambda text: text[:20],
)
def test_anything_else_is_shown_as_it_is(text):
    (turn,) = turns(Content("q", context=text))
    assert turn.text == text and not getattr(turn, "passages", None)


@pytest.mark.parametrize(
    ("before", "code", "after"),
    [
        (
            "Here is the fix:\n",
            "def __f__(x):\n    # why\n    if x:\n\n        return 1\n",
            "That is all.\n",
        ),
        ("", "    total = 0\n    return total", ""),
        ("Try this.\n\n", "int main() {\n\treturn 0;\n}\n", ""),
        ("", "server:\n  port: 80\nname: x\n", "\nIt should work now."),
        ("请看代码：\n", "import os\nprint(os.name)\n", ""),
        ("", "SELECT a FROM t\nWHERE b = 1\nORDER BY a;", ""),
    ],
)
def test_code_without_a_fence_is_found_and_keeps_its_indentation_when_formatted(
    before, code, after
):
    text = before + code + after
    assert [each.text for each in split_code(text) if each.style == "code"] == [code]
    assert f"{code.rstrip()}\n</code></pre>" in item_html(text)


@pytest.mark.parametrize(
    "text",
    [
        "Please import the file; then class is over.\nfrom here import taxes apply",
        "1. First\n   goes on\n\n   and on\n2. Second\n    - inner",
        "  A first line set in.\nx = 5 + 3\nSo the total = 8 (in all).",
        "| a | b |\n|---|---|\n| 1 | 2 |",
    ],
)
def test_prose_is_not_taken_for_code(text):
    assert [each.style for each in split_code(text)] == ["prose"]


def test_a_fence_inside_a_list_stays_in_the_list():
    text = "1. Run:\n   ```sh\n   make\n     test\n   ```\n2. Look."
    assert [each.style for each in split_code(text)] == ["prose", "fenced", "prose"]
    assert item_html(text).count("<ol") == 1 and "make\n  test\n" in item_html(text)


FRAGMENTS = st.sampled_from(
    [
        *'\n\n \t[]{}",:`',
        "    ",
        "```",
        "def f():",
        "- ",
        "\\u5317",
        "\\ud83d",
        '"text"',
        "word",
        "\r",
    ]
)


@given(st.lists(FRAGMENTS, max_size=30).map("".join))
def test_any_text_can_be_shown_and_its_pieces_give_it_back(text):
    assert "".join(each.text for each in split_code(text)) == text
    chat = [{"role": "x", "tool_calls": [{"function": {"arguments": text}}, text]}]
    content = Content([*chat, {"role": "tool", "content": text}], context=text)
    assert to_json([displayed(input_panels(content), content), item_html(text)])
