"""Benchmarks in the layouts in which they are published. The questions are invented."""

import json
from pathlib import Path

import openpyxl
import pytest

from keyvalidation import check_reply
from support.items import stored
from support.shell import read_lines

FILES = Path(__file__).with_name("published")
ASKED = ("--input", "question", "--key", "answer")
TREES = ["oak", "fern", "moss"]


@pytest.fixture
def task(ak):
    ak("task", "add", "t", "--kind", "answer", "--annotators", 0)
    return ak


def keys(ak):
    return [item.key for item in stored(ak).values()]


def first_row(ak, *rows, flags=()):
    lines = [{"input": f"Which is it, {n}?", **row} for n, row in enumerate(rows)]
    return ak("import", "t", ak.file("rows.jsonl", lines), "--dry-run", *flags)["first_row"]


@pytest.mark.parametrize(
    ("name", "flags", "expected", "said"),
    [
        ("worked-key.jsonl", ASKED, ["24"], "taken from after ####"),
        ("list-key.jsonl", ASKED, ['["Netherlands", "Holland"]'], "Netherlands | Holland"),
        ("latex-key.jsonl", ASKED, [r"\frac7{23}"], "Check (math)"),
        ("option-columns.csv", (*ASKED, "--options", "A,B,C,D"), list("ABDA"), "大葱"),
        ("option-columns.csv", ASKED, list("ABDA"), "from the columns A, B, C, D"),
        (
            "option-objects.jsonl",
            ("--input", "question.stem", "--options", "question.choices", "--key", "answerKey"),
            ["A"],
            "A. oak",
        ),
        (
            "index-key.jsonl",
            (*ASKED, "--options", "choices", "--key-index", 0),
            list("BA"),
            "from 0",
        ),
        ("index-key.jsonl", (*ASKED, "--options", "choices"), list("BA"), "from 0"),
        (
            "no-header.csv",
            ("--no-header", "--input", 1, "--options", "2,3,4,5", "--key", 6),
            list("AB"),
            "kelp",
        ),
        ("tsv-quote.tsv", ASKED, ["the Larks", "a colour"], '"Blue Lamp" is a song'),
        ("turkish.csv", (), ["kargo", "iade", "ücret", "hesap"], "Siparişim nerede?"),
    ],
)
def test_a_published_file_is_read_shown_and_frozen(task, name, flags, expected, said):
    result = task.run("import", "t", FILES / name, *flags)
    assert result.code == 0 and said in result.out, result.out + result.err
    assert keys(task) == expected
    assert "Warning" not in result.err or name == "turkish.csv"
    task("sample", "t", "--all")
    assert len(read_lines(task.freeze("--heldout", 0) / "dev.jsonl")) == len(expected)


def test_a_header_without_a_name_for_the_row_numbers_is_still_the_header(task):
    assert "the columns are Question, Answer" in task.refuses(
        "import", "t", FILES / "wrong-header.csv", "--input", "body"
    )


@pytest.mark.parametrize(
    "options",
    [
        "['oak', 'fern', 'moss']",
        "['oak' 'fern'\n 'moss']",
        ["A. oak", "B. fern", "C. moss"],
        ["(A)oak", "(B)fern", "(C)moss"],
        ["A、oak", "B、fern", "C、moss"],
        "a ) oak , b ) fern , c ) moss",
        "A. oak\nB. fern\nC. moss",
        {"B": "fern", "A": "oak", "C": "moss", "D": None},
        {"text": TREES, "label": ["A", "B", "C"]},
        "{'text': array(['oak', 'fern', 'moss'], dtype=object), "
        "'label': array(['A', 'B', 'C'], dtype=object)}",
        [{"key": letter, "value": text} for letter, text in zip("ABC", TREES, strict=True)],
    ],
)
def test_options_in_any_shape_are_the_same_options(task, options):
    row = first_row(task, {"options": options, "key": "B"})
    assert (row["options"], row["key"]) == (TREES, "B")


def test_initials_are_no_letters_of_options(task):
    names = ["A. Lincoln", "G. Washington"]
    assert first_row(task, {"options": names, "key": "A"})["options"] == names


@pytest.mark.parametrize(
    "row",
    [
        {"options": TREES, "key": "(b)"},
        {"options": TREES, "key": "Fern"},
        {"options": TREES, "key": "B) fern"},
        {"options": TREES, "key": ["B"]},
        {"options": {"text": TREES, "label": ["1", "2", "3"]}, "key": "2"},
        {"options": {"choices": TREES, "labels": [0, 1, 0]}},
        {"options": {"oak": 0, "fern": 1, "moss": 0}},
        {"opa": "oak", "opb": "fern", "opc": "moss", "opd": "", "key": "B"},
        {"Choice 1": "oak", "Choice 2": "fern", "Choice 3": "moss", "key": "fern"},
    ],
)
def test_a_key_names_its_option_in_any_notation(task, row):
    read = first_row(task, row)
    assert (read["options"], read["key"]) == (TREES, "B")


def test_places_are_counted_from_0_only_where_a_0_says_so(task):
    rows = [{"input": f"Which, {n}?", "options": TREES, "key": n} for n in (1, 2, 3)]
    file = task.file("a.jsonl", rows)
    assert "--key-index" in task.refuses("import", "t", file)
    assert "the key 3 names nothing" in task.refuses("import", "t", file, "--key-index", 0)
    task("import", "t", file, "--key-index", 1)
    assert keys(task) == list("ABC")


def test_numbers_among_numbers_are_texts_only_where_they_cannot_be_places(task):
    small, large = {"options": [2, 1, 0], "key": 0}, {"options": [7, 8, 9], "key": 9}
    assert first_row(task, small, large)["key"] == "C"
    assert first_row(task, small, large | {"key": 1})["key"] == "A"
    alone = task.file("a.jsonl", [{"input": "Which?", **small}])
    assert "--key-index" in task.refuses("import", "t", alone)


def test_a_flag_that_has_no_options_to_work_on_says_so(task):
    file = task.file("a.jsonl", [{"input": "Which?", "key": 1}])
    assert "none were found" in task.refuses("import", "t", file, "--key-index", 0)
    assert 'no column "E"' in task.refuses(
        "import", "t", FILES / "option-columns.csv", *ASKED, "--options", "A,B,E"
    )


def test_a_label_may_be_given_by_its_place(ak):
    ak("task", "add", "t", "--kind", "label", "--labels", "bad,good")
    assert first_row(ak, {"key": 1}, flags=("--key-index", 0))["key"] == "good"


@pytest.mark.parametrize("key", ["AC", "A, C", ["A", "C"], "[0, 2]", "A、C"])
def test_several_right_options_must_all_be_named_and_no_prompt_tells_how_many(task, key):
    task.add(
        [
            {"id": n, "input": f"Which, {n}?", "options": TREES, "key": each}
            for n, each in enumerate([key, "B"])
        ]
    )
    both, one = read_lines(task.freeze("--heldout", 0) / "dev.jsonl")
    assert both["prompt"][0]["content"].replace("0", "1") == one["prompt"][0]["content"]
    replies = (
        "ANSWER: C and A",
        "**Answer:** AC",
        "ANSWER: A",
        "ANSWER: A, B, C",
        "ANSWER: A or C",
    )
    verdicts = [check_reply(both["check"], each).verdict for each in replies]
    assert verdicts == ["correct", "correct", "wrong", "wrong", "unreadable"]


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ("First 2 * 3 = 6.\n#### 1,200", "1,200"),
        (r"So $x = \boxed{\frac{1}{2}}$.", r"\frac{1}{2}"),
        ("There are 3 cars, and 2 more arrive. So the answer is 5.", "5"),
        ("['Holland', \"the Hague's land\"]", json.dumps(["Holland", "the Hague's land"])),
        (
            {"text": ["Delft", "Delft", "in Delft"], "answer_start": [3, 3, 0]},
            '["Delft", "in Delft"]',
        ),
        ([{"text": "Delft", "answer_start": 3}], '["Delft"]'),
        ({"value": "Delft", "aliases": ["Delph"], "type": "place"}, '["Delft", "Delph"]'),
        ({"text": [], "answer_start": []}, "CANNOT BE DETERMINED"),
        ("#### Heading\nand a text", "#### Heading and a text"),
        ("[0, 1)", "[0, 1)"),
    ],
)
def test_a_written_key_is_taken_out_of_its_wrapping(task, key, expected):
    assert first_row(task, {"key": key})["key"].upper() == expected.upper()


@pytest.mark.parametrize(
    ("rows", "warning", "gate"),
    [
        (
            [{"input": f"Which, {n}?", "key": "B", "choices": TREES} for n in range(3)],
            "--options",
            "no options",
        ),
        (
            [{"input": "How many?", "key": "4 * 6 = <<4*6=24>>24 plums in all"}],
            "whole solution",
            "whole solution",
        ),
        (
            [{"input": "Is it so?", "key": "yes", "passage": f"Text {n}."} for n in range(3)],
            "differ in passage",
            "merged 2 rows",
        ),
    ],
)
def test_what_looks_wrong_is_said_at_the_import_and_fails_the_gate(task, rows, warning, gate):
    (said,) = task("import", "t", task.file("a.jsonl", rows))["warnings"]
    task("sample", "t", "--all")
    waivers = ("--waive", "vote", "--waive", "strata", "--reason", "a test")
    assert warning in said and gate in task.refuses("freeze", "t", *waivers, code=1)


def test_sound_rows_that_look_alike_get_no_warning(task):
    rows = [
        {"input": "Which? (A) oak (B) fern", "key": "A"},
        *(
            {"input": "Which vitamin?", "key": "C", "row_id": n, "date": f"2024-01-0{n} 10:00"}
            for n in (1, 2)
        ),
        *({"input": f"What is {n} + 1?", "key": n + 1} for n in range(3)),
    ]
    assert task("import", "t", task.file("a.jsonl", rows))["warnings"] == []


def test_stray_quotes_never_join_rows_in_silence(task):
    lines = [
        "id,input,key",
        '1,"Blue is by whom?,Larks',
        "2,What is red?,a colour",
        '3,Who is 6 ft 2",Al',
    ]
    text = "\n".join(lines)
    assert (
        "a quote joins lines"
        in task("import", "t", task.file("a.csv", text), "--dry-run")["warnings"][0]
    )
    assert task("import", "t", task.file("a.tsv", text.replace(",", "\t")))["imported"] == 3


def test_a_column_that_has_a_fields_name_can_be_left_as_metadata(task):
    rows = [{"id": 1, "input": f"Which, {n}?", "context": "the answer", "key": n} for n in range(2)]
    file = task.file("a.jsonl", rows)
    assert "--unmap id" in task.refuses("import", "t", file)
    task("import", "t", file, "--unmap", "id,context")
    assert [(each.content.keys(), each.meta["context"]) for each in stored(task).values()] == [
        ({"input"}, "the answer")
    ] * 2


def test_a_dry_run_stores_nothing(task):
    printed = task.run("import", "t", FILES / "worked-key.jsonl", *ASKED, "--dry-run").out
    assert "Would import 1 item" in printed and not stored(task)


def test_a_sheet_with_no_header(task):
    book = openpyxl.Workbook()
    book.active.append(["Which is a tree?", *TREES, "A"])
    book.save(path := task.folder / "a.xlsx")
    task("import", "t", path, "--no-header", "--input", 1, "--options", "2,3,4", "--key", 5)
    assert keys(task) == ["A"]


def test_an_arena_names_its_winner_in_several_ways(ak):
    ak("task", "add", "t", "--kind", "pairwise")
    sides = ("--a", "conversation_a.1.content", "--b", "conversation_b.1.content")
    ak(
        "import",
        "t",
        FILES / "arena.jsonl",
        "--input",
        "conversation_a.0.content",
        *sides,
        "--key",
        "winner",
    )
    assert keys(ak) == ["a"]
    pair = {"a": "Oak.", "b": "Moss.", "model_a": "m1", "model_b": "m2"}
    ways = [
        {"key": "tie (bothbad)"},
        {"key": "m2"},
        {"winner_model_a": 0, "winner_model_b": 1, "winner_tie": 0},
    ]
    assert [first_row(ak, pair | each)["key"] for each in ways] == ["tie", "b", "b"]


@pytest.mark.parametrize(
    "above", ["Nature quiz", "Nature quiz,,,,", "sep=,", "```csv", "Saved,May"]
)
def test_without_a_header_a_title_is_not_taken_for_a_question(task, above):
    (path := task.folder / "a.csv").write_text(
        f"{above}\nTree?,oak,fern,moss,A\nFish?,crab,cod,seal,B\n"
    )
    flags = ("--no-header", "--input", 1, "--options", "2,3,4", "--key", 5)
    said = task.refuses("import", "t", path, *flags)
    assert "line 1" in said and "seems to be a title" in said


def test_without_a_header_spaces_after_commas_are_not_part_of_a_cell(task):
    (path := task.folder / "a.csv").write_text('Tree?, "oak, old", fern, A\nFish?, crab, cod, B\n')
    task("import", "t", path, "--no-header", "--input", 1, "--options", "2,3", "--key", 4)
    assert keys(task) == ["A", "B"]


@pytest.mark.parametrize(
    ("column", "said"),
    [("question", "the input is empty"), ("request.text", 'no column "request.text"')],
)
def test_a_named_column_with_nothing_in_it_is_explained(task, column, said):
    file = task.file("a.jsonl", [{"question": None, "request": {"body": "Hi"}}])
    assert said in task.refuses("import", "t", file, "--input", column)
