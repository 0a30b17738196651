"""Records that lie inside other values, and fields that no one column holds."""

import io
import json
import zipfile

import pyarrow
import pytest

from support.items import imported, stored

PASSAGE = "The mill at Harby is of oak."
ASKED = [{"question": "Where is it?", "answer": "Harby"}, {"question": "Of what?", "answer": "oak"}]
PLAIN = [{"input": each["question"], "key": each["answer"]} for each in ASKED]
NAMED = ("--input", "question", "--key", "answer")
RIGHT = [("Where is it?", "Harby"), ("Of what?", "oak")]


def pairs(ak):
    return [(each.content["input"], each.key) for each in stored(ak).values()]


def document(ak, value, *flags):
    return imported(ak, json.dumps(value, indent=1), *flags, name="rows.json")


@pytest.mark.parametrize(
    ("value", "flags"),
    [
        ({"name": "quiz", "tags": [{"tag": "a"}], "examples": PLAIN}, ()),
        ({"conversations": PLAIN}, ()),
        ({"set": {"rows": [{"row": each} for each in PLAIN]}}, ()),
        ({"version": 2, "x": PLAIN[0], "y": PLAIN[1]}, ()),
        ([{"id": 7, "qas": ASKED[:1]}, {"id": 8, "qas": []}, {"id": 9, "qas": ASKED[1:]}], NAMED),
        ({"input": ["Where is it?", "Of what?"], "key": ["Harby", "oak"]}, ()),
        ({"input": {"0": "Where is it?", "1": "Of what?"}, "key": {"0": "Harby", "1": "oak"}}, ()),
        ({"dev": PLAIN, "train": PLAIN[:1]}, ("--records", "dev")),
        ({"题目": [{"题": ASKED}]}, NAMED),
        ({"a": [{"b": ASKED}]}, ("--records", "a.b", *NAMED)),
        ([{"b": ASKED}], ("--records", "$[*].b[*]", *NAMED)),
        ([*PLAIN, {"input": "Skip"}], ("--records", "$[?@.key]")),
        (
            {
                "data": [
                    {
                        "asked": [{"text": q} for q, _ in RIGHT],
                        "said": [{"text": a} for _, a in RIGHT],
                    }
                ]
            },
            ("--records", "asked", "--input", "text", "--key", "said.text"),
        ),
        (
            [{"questions": [q for q, _ in RIGHT], "answers": [a for _, a in RIGHT]}],
            ("--records", "$.questions[*]", "--input", "questions", "--key", "answers"),
        ),
    ],
)
def test_records_are_found_wherever_they_lie(ak, value, flags):
    document(ak, value, *flags)
    assert pairs(ak) == RIGHT


def test_a_record_inherits_all_but_its_parents_id(ak):
    story = {"id": "s1", "context": PASSAGE, "answer": "none", "qas": ASKED}
    said = imported(ak, [story, {"id": "s2", "qas": []}], *NAMED)
    first, second = stored(ak).values()
    assert first.content["context"] == second.content["context"] == PASSAGE
    assert first.meta == {"answer": "Harby", "parent_id": "s1", "parent_answer": "none"}
    assert "$.qas[*]" in said["notes"][0]


def test_what_stands_at_the_top_of_a_file_is_inherited_only_when_it_is_used(ak):
    value = {"exported": "today", "story": PASSAGE, "data": PLAIN}
    document(ak, value, "--context", "story")
    assert all(one.content["context"] == PASSAGE for one in stored(ak).values())
    assert all("exported" not in one.meta for one in stored(ak).values())


@pytest.mark.parametrize(
    ("value", "flags", "said"),
    [
        (
            {"dev": PLAIN, "test": PLAIN},
            (),
            "$.dev[*], $.test[*]. Say which, as in --records '$.dev[*]'",
        ),
        (
            {"data": [{"title": "Mill", "qas": [{"asked": "Where?", "answer": "Harby"}]}]},
            (),
            "at $.data[*].qas[*] have asked, answer",
        ),
        ({"data": PLAIN}, ("--records", "$.rows[*]"), "no record at $.rows[*]"),
        ({"data": PLAIN}, ("--records", "$.data["), "is not a JSONPath"),
        ({"data": PLAIN}, ("--where", "key=elm"), "no row has key=elm. Its rows have key=Harby"),
        ({"data": PLAIN}, ("--map", "elm=ash"), "no key is any of elm"),
        ([{"q": {"stem": "Why?"}}], (), "the columns are q, q.stem"),
        (ASKED, ("--input", "{question} {hint}"), 'no column "hint"'),
    ],
)
def test_an_unclear_place_is_refused_with_the_choices(ak, value, flags, said):
    ak("task", "add", "t", "--kind", "answer")
    assert said in ak.refuses("import", "t", ak.file("rows.json", json.dumps(value)), *flags)
    assert not stored(ak)


def test_one_bad_record_in_a_document_spoils_no_other(ak):
    text = json.dumps({"data": [*PLAIN, {"input": "half \ud83d"}]})
    assert imported(ak, text, "--skip-bad", name="rows.json")["rejected"] == 1
    assert pairs(ak) == RIGHT


def test_a_template_and_a_jsonpath_stand_for_columns(ak):
    row = {
        "a": "It rains.",
        "b": "sk-proj-" + "Ab1" * 16,
        "said": [{"text": "wet"}, {"text": "damp"}],
    }
    imported(ak, [row], "--input", r"Premise: {a}\n{b}", "--key", "$.said[*].text")
    ((asked, key),) = pairs(ak)
    assert asked.startswith("Premise: It rains.\n[KEY_") and json.loads(key) == ["wet", "damp"]


def test_only_the_rows_with_a_value_are_read(ak):
    rows = [["input", "split"], ["one", "Dev"], ["two", "train"], ["three", "test"]]
    imported(ak, rows, "--where", "split=dev", "--where", "split=test", name="rows.csv")
    assert [asked for asked, _ in pairs(ak)] == ["one", "three"]


def test_a_second_file_may_be_keyed_by_id_or_hold_a_column_of_the_same_name(ak):
    rows = [{"qid": n, "input": asked, "text": "x"} for n, (asked, _) in enumerate(RIGHT)]
    keys = ak.file("keys.json", json.dumps({"1": "oak", "0": "Harby"}))
    imported(ak, rows, "--id", "qid", "--join", keys, "--key", "value")
    assert pairs(ak) == RIGHT
    other = ak.file("keys.jsonl", [{"qid": n, "text": key} for n, (_, key) in enumerate(RIGHT)])
    flags = ("--id", "qid", "--join", other, "--key", "joined_text")
    assert imported(ak, rows, *flags)["duplicates"] == 2


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "Here it is:\n\n```csv\ninput,key\nWhere is it?,Harby\nOf what?,oak\n```\n"),
        ("a.csv", "| input | key |\n|---|:---:|\n| Where is it? | Harby |\n| Of what? | oak |\n"),
        ("a.jsonl", "```jsonl\n" + "\n".join(map(json.dumps, PLAIN)) + "\n```"),
        ("a.txt", f"```json\n{json.dumps(PLAIN, indent=1)}\n```\n"),
        ("a.yaml", "- input: Where is it?\n  key: Harby\n- {input: 'Of what?', key: oak}\n"),
    ],
)
def test_a_table_that_was_copied_from_a_chat_gives_its_rows_alone(ak, name, text):
    imported(ak, text, name=name)
    assert [(asked.strip(), key) for asked, key in pairs(ak)] == RIGHT


def test_words_after_a_closing_fence_are_no_row(ak):
    ak("task", "add", "t", "--kind", "answer")
    path = ak.file("a.csv", "```\ninput,key\nOf what?,oak\n```\nSay so, if you need more.\n")
    assert "line 5: it comes after the code fence" in ak.refuses("import", "t", path)


def test_yaml_keeps_values_as_typed_and_refuses_aliases_without_end(ak):
    imported(ak, "- {input: Code, key: 007}\n- {input: Land, key: NO}\n", name="a.yml")
    assert [key for _, key in pairs(ak)] == ["007", "NO"]
    layers = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 12)]
    vast = ak.file("b.yaml", "\n".join(["a0: &a0 text", *layers]))
    assert "aliases" in ak.refuses("import", "t", vast)
    assert "line 2: it is not valid YAML" in ak.refuses(
        "import", "t", ak.file("c.yaml", "a: 1\n b: 2")
    )


def packed_as_inspect_does(files):
    """Return a zip whose members are in Zstandard, which zipfile cannot write."""
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(name, pyarrow.compress(data, "zstd", asbytes=True))
            member = archive.getinfo(name)
            member.compress_type, member.file_size, member.CRC = 93, len(data), zipfile.crc32(data)
    return buffer.getvalue()


def test_an_inspect_log_in_zstandard_is_read_alone_and_in_a_folder(ak):
    samples = {
        f"samples/{n}_epoch_1.json": json.dumps(
            {"id": n, "epoch": 1, "input": asked, "target": key, "output": {}}
        ).encode()
        for n, (asked, key) in enumerate(RIGHT)
    }
    data = packed_as_inspect_does({"header.json": b"{}", "summaries.json": b"[]", **samples})
    (ak.folder / "logs").mkdir()
    assert imported(ak, data, name="logs/run.eval")["format"] == "inspect"
    assert pairs(ak) == RIGHT and ak("import", "t", ak.folder / "logs")["duplicates"] == 2
    assert "damaged" in ak.refuses("import", "t", ak.file("cut.eval", data[:-40]))
