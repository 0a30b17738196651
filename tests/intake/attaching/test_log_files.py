"""Images and PDFs in the messages of logs. The records are invented, in the libraries' layouts."""

import base64
import json

import pytest
from sqlmodel import col, delete

from keyvalidation.content.types import question_text
from keyvalidation.store.tables import Erasure
from support.attaching import ONE, PDF, TWO, b64, kept_files, mark, marks_of, put, url
from support.items import imported, stored

A, B, FORM = map(mark, (ONE, TWO, PDF))
DATA, URL, PDF_URL = b64(ONE), url(ONE), url(PDF, "application/pdf")
RATING = ("--kind", "rating")
TEXT = {"type": "text", "text": "What is it?"}
IMAGE = {"type": "image_url", "image_url": {"url": URL}}
BLOCK = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": DATA}}
INLINE = {"inlineData": {"mimeType": "image/png", "data": DATA}}
REFERENCE = "@@@langfuseMedia:type=image/png|id=abc|source=base64_data_uri@@@"


def asked(*parts):
    return [{"role": "user", "content": [TEXT, *parts]}]


def only(ak, record, *flags):
    result = imported(ak, [record], *flags, kind=RATING)
    (item,) = stored(ak).values()
    assert len(json.dumps([item.content, item.meta])) < 1200, "bytes were stored as text"
    return result, item


def generation(given, output="A box.", **more):
    named = {"id": "g", "traceId": "t", "projectId": "p", "type": "GENERATION"}
    return {**named, "input": json.dumps(given), "output": output, **more}


def span(attributes):
    return {"span_id": "s", "attributes": attributes | {"gen_ai.completion.0.content": "A box."}}


PARTS = {
    "openai": IMAGE,
    "openai file": {"type": "file", "file": {"filename": "a.pdf", "file_data": PDF_URL}},
    "responses": {"type": "input_image", "image_url": URL, "detail": "auto"},
    "responses file": {"type": "input_file", "filename": "a.pdf", "file_data": PDF_URL},
    "anthropic": BLOCK,
    "anthropic file": {"type": "document", "source": {"type": "base64", "data": b64(PDF)}},
    "gemini": INLINE,
    "gemini sdk": {
        "inline_data": {"mime_type": "image/png", "data": base64.urlsafe_b64encode(ONE).decode()}
    },
    "bedrock": {"image": {"format": "png", "source": {"bytes": DATA}}},
    "bedrock printed": {"image": {"format": "png", "source": {"bytes": str(ONE)}}},
    "bedrock file": {"document": {"format": "pdf", "name": "a", "source": {"bytes": b64(PDF)}}},
    "vercel": {"type": "image", "image": DATA, "mediaType": "image/png"},
    "vercel file": {"type": "file", "data": b64(PDF), "mediaType": "application/pdf"},
    "vercel ui": {"type": "file", "url": URL, "mediaType": "image/png"},
    "langchain": {"type": "image", "source_type": "base64", "data": DATA, "mime_type": "image/png"},
    "langchain 1": {"type": "image", "base64": DATA, "mime_type": "image/png"},
    "otel": {"type": "blob", "modality": "image", "mime_type": "image/png", "content": DATA},
}


@pytest.mark.parametrize("column", ["messages", "input"])
@pytest.mark.parametrize("name", PARTS)
def test_a_part_is_attached_in_its_place(ak, name, column):
    result, item = only(
        ak,
        {column: asked(PARTS[name], {"type": "text", "text": "Be brief."}), "response": "A box."},
    )
    own = FORM if name.endswith("file") else A
    assert item.content["input"] == [{"role": "user", "content": f"What is it?\n{own}\nBe brief."}]
    assert (marks_of(item), result["losses"], result["warnings"]) == ([own], {}, [])


OPEN = "llm.input_messages.0.message"
CALL = {"type": "tool_use", "id": "c", "name": "look", "input": {}}
RECORDS = {
    "litellm": {
        "call_type": "completion",
        "startTime": 1,
        "id": "c",
        "messages": asked(IMAGE),
        "response": "A box.",
        "metadata": {"echo": URL},
    },
    "langfuse": generation(
        asked(IMAGE), metadata={"attributes": {"raw": json.dumps(asked(BLOCK))}}
    ),
    "langfuse trace": generation({"photo": DATA, "land": "Peru"}, type=None),
    "langsmith": {
        "run_type": "llm",
        "id": "r",
        "outputs": {"output": "A box."},
        "inputs": {
            "messages": [[{"lc": 1, "id": ["HumanMessage"], "kwargs": {"content": [TEXT, IMAGE]}}]]
        },
    },
    "openllmetry": span({"gen_ai.prompt.0.content": json.dumps([TEXT, IMAGE])}),
    "openinference": span(
        {
            f"{OPEN}.role": "user",
            f"{OPEN}.contents.0.message_content.type": "image",
            f"{OPEN}.contents.0.message_content.image.image.url": URL,
        }
    ),
    "vercel": span({"ai.prompt.messages": json.dumps(asked(PARTS["vercel"]))}),
    "gemini": {"contents": [{"role": "user", "parts": [{"text": "What?"}, INLINE]}]},
    "ollama": {"messages": [{"role": "user", "content": "What?", "images": [DATA]}]},
    "llava": {"conversations": [{"from": "human", "value": "<image>\nWhat?"}], "image": "1.png"},
    "chat set": {"messages": asked({"type": "image", "text": None}), "images": ["1.png"]},
    "label studio": {
        "id": 1,
        "annotations": [],
        "data": {"image": "/data/local-files/?d=1.png", "response": "A box."},
    },
    "argilla": {"fields": {"text": "What?", "photo": URL, "response": "A box."}, "responses": {}},
    "tool result": {
        "messages": [
            *asked(),
            {"role": "assistant", "content": [CALL]},
            {
                "role": "user",
                "content": [{"type": "tool_result", "tool_use_id": "c", "content": [BLOCK]}],
            },
        ]
    },
    "tool's JSON": {
        "messages": [*asked(), {"role": "tool", "content": json.dumps({"shot": DATA})}]
    },
    "gemini result": {
        "contents": [
            {
                "role": "user",
                "parts": [
                    {"text": "What?"},
                    {"functionResponse": {"name": "look", "response": {}, "parts": [INLINE]}},
                ],
            }
        ]
    },
    "computer use": {
        "messages": [
            *asked(),
            {
                "type": "computer_call_output",
                "call_id": "c",
                "output": {"type": "computer_screenshot", "image_url": URL},
            },
        ]
    },
}


@pytest.mark.parametrize("name", RECORDS)
def test_every_format_brings_its_picture(ak, name):
    put(ak.folder, {"1.png": ONE})
    result, item = only(ak, RECORDS[name], *["--as-is"] * (name == "langfuse trace"))
    assert question_text(item.content).count(A) == 1 and "left out" not in json.dumps(item.content)
    assert (marks_of(item), kept_files(ak), result["images"]) == ([A], {ONE}, 1)
    assert "1.png" not in question_text(item.content)


RESPONSES = {
    "responses": {
        "object": "response",
        "output": [{"type": "image_generation_call", "result": DATA}],
    },
    "gemini": {"candidates": [{"content": {"role": "model", "parts": [INLINE]}}]},
    "images": {"choices": [{"message": {"role": "assistant", "content": None, "images": [IMAGE]}}]},
    "b64_json": {"created": 1, "data": [{"b64_json": DATA}]},
    "markdown": f"![A chart]({URL})",
}


@pytest.mark.parametrize("flags", [(), ("--input", "messages")])
@pytest.mark.parametrize("name", RESPONSES)
def test_a_generated_picture_is_the_response(ak, name, flags):
    result, item = only(ak, {"messages": asked(), "response": RESPONSES[name]}, *flags)
    assert (item.content["response"], marks_of(item), result["losses"]) == (A, [A], {})


@pytest.mark.parametrize("code", ["`{}`", "```md\n{}\n```", "~~~\n{}", "<img src='{}'>"])
def test_markdown_in_code_stays_text(ak, code):
    image = RESPONSES["markdown"]
    reply = code.format(URL if "src" in code else image)
    imported(ak, [{"input": image, "response": f"{image} Write:\n{reply}"}], kind=RATING)
    (item,) = stored(ak).values()
    assert (item.content["input"], item.content["response"]) == (A, f"{A} Write:\n{reply}")


@pytest.mark.parametrize("flags", [(), ("--input", "messages")])
@pytest.mark.parametrize("as_cell", [list, json.dumps])
def test_a_markdown_image_in_a_user_s_turn_is_attached(ak, as_cell, flags):
    turns = [{"role": "user", "content": f"What is {RESPONSES['markdown']}?"}]
    _, item = only(ak, {"messages": as_cell(turns), "response": "A box."}, *flags)
    assert (item.content["input"][0]["content"], marks_of(item)) == (f"What is {A}?", [A])


@pytest.mark.parametrize(
    "source",
    [
        REFERENCE,
        "data:image/png;base64,[base64_data truncated: 2.86MB]",
        pytest.param(URL[:300], id="cut"),
        "gs://bucket/1.png",
        "1.png",
        "file://{folder}/1.png",
        "{folder}/1.png",
    ],
)
def test_a_part_whose_bytes_the_log_lacks_is_left_out_and_no_path_is_read(ak, source):
    put(ak.folder, {"1.png": ONE})
    part = {"type": "image_url", "image_url": {"url": source.format(folder=ak.folder)}}
    result, item = only(ak, generation(asked(part)))
    assert item.content["input"][0]["content"] == "What is it?\n[image left out]"
    assert (result["losses"], kept_files(ak)) == ({"images": 1}, set())


def test_a_reference_among_a_trace_s_arguments_is_left_out(ak):
    _, item = only(ak, generation({"photo": REFERENCE, "land": "Peru"}, type=None), "--as-is")
    assert json.loads(item.content["input"])["photo"] == "[image left out]"


def test_a_training_set_without_its_folder_is_still_read(ak):
    result, item = only(ak, RECORDS["llava"])
    assert item.content["input"][0]["content"] == "[image left out]\nWhat?"
    assert "were not attached" in result["warnings"][0]


def receipts(**named):
    parts = ({"type": "image_url", "image_url": {"url": url(each)}} for each in (ONE, TWO))
    return [
        {
            "messages": asked(each),
            "response": "9.50",
            **{name: f"{given}{at}" for name, given in named.items()},
        }
        for at, each in enumerate(parts)
    ]


def test_records_that_differ_only_in_their_pictures_stay_apart(ak):
    assert imported(ak, receipts(), kind=RATING)["imported"] == 2
    assert (imported(ak, receipts())["duplicates"], kept_files(ak)) == (2, {ONE, TWO})


def test_an_item_with_an_id_that_came_without_its_picture_is_known_again(ak):
    imported(ak, receipts(id="r"), "--image", "none", kind=RATING)
    result = imported(ak, receipts(id="r"))
    assert (result["imported"], result["duplicates"], kept_files(ak)) == (0, 2, set())
    assert "without its images" in result["warnings"][0] and len(ak("imports", "list", "t")) == 1
    ak("imports", "undo", "t", 1, "--yes")
    assert imported(ak, receipts(id="r"))["images"] == 2


def test_an_item_without_an_id_does_not_swallow_later_pictures(ak):
    assert imported(ak, receipts(), "--image", "none", kind=RATING)["imported"] == 1
    again = ak.file("later.jsonl", receipts())
    assert "in the task twice" in ak.refuses("import", "t", again)
    result = ak("import", "t", again, "--as-is")
    assert result["imported"] == 2 and "without its images" in result["warnings"][0]


@pytest.mark.parametrize(
    ("record", "before"),
    [
        (RECORDS["computer use"], {"messages": asked()}),
        (
            RECORDS["llava"],
            {"conversations": [{"from": "human", "value": "[image left out]\nWhat?"}]},
        ),
        (
            {"messages": asked(), "response": RESPONSES["responses"]},
            {"messages": asked(), "response": "[image left out]"},
        ),
    ],
)
def test_a_record_that_was_forgotten_as_0_2_0_read_it_stays_out(ak, record, before):
    put(ak.folder, {"1.png": ONE})
    imported(ak, [before | {"id": "r"}], kind=RATING)
    ak("forget", "t", "r")
    assert imported(ak, [record])["forgotten"] == 1
    with ak.project.write() as session:  # that release kept nothing but the subject
        session.exec(delete(Erasure).where(col(Erasure.subject).contains(" ")))
    assert imported(ak, [record | {"id": "other"}])["forgotten"] == 1


@pytest.mark.parametrize("first", [(), ("--image", "none")])
def test_a_forgotten_record_stays_out_with_its_picture(ak, first):
    imported(ak, receipts(id="r")[:1], *first, kind=RATING)
    ak("forget", "t", "r0")
    result = imported(ak, receipts(id="r")[:1])
    assert (result["forgotten"], result["images"], stored(ak)) == (1, 0, {})
