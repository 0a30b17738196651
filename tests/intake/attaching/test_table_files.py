"""Images and PDFs in a table's columns."""

import json
from io import BytesIO
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

import keyvalidation
from keyvalidation.intake.redaction.policy import Selection
from keyvalidation.intake.redaction.redactor import Redactor
from support.attaching import (
    ONE,
    PDF,
    THREE,
    TWO,
    b64,
    kept_files,
    mark,
    marks_of,
    parquet,
    put,
    url,
)
from support.items import imported, stored
from support.media import saved

A, B, C = map(mark, (ONE, TWO, THREE))
LOST = "[image left out]"
PAIRWISE = ("--kind", "pairwise")


@pytest.fixture(autouse=True)
def _files(ak):
    put(ak.folder, {"img/1.png": ONE, "img/2.png": TWO, "img/3.png": THREE, "form.pdf": PDF})


def only(ak, content, *flags, **options):
    result = imported(ak, content, *flags, **options)
    (item,) = stored(ak).values()
    return result, item


def refused(ak, content, *flags, name="items.jsonl"):
    ak("task", "add", "t", "--kind", "answer")
    said = ak.refuses("import", "t", ak.file(name, content), *flags)
    assert not stored(ak) and not kept_files(ak)
    return " ".join(said.split())


@pytest.mark.parametrize("flags", [(), ("--image", "Image")])
@pytest.mark.parametrize(
    "cell",
    [
        "img/1.png",
        "img\\1.png",
        " ./img/1.png",
        ["img/1.png"],
        '["img/1.png"]',
        "['img/1.png']",
        {"bytes": None, "path": "img/1.png"},
        pytest.param(url(ONE), id="data URL"),
        pytest.param(b64(ONE), id="base64"),
        pytest.param({"bytes": b64(ONE), "path": "gone.png"}, id="struct"),
        pytest.param(str({"bytes": ONE, "path": None}), id="printed struct"),
        pytest.param(str([{"path": "x.png", "bytes": ONE}]), id="printed list"),
        pytest.param(str(ONE), id="printed bytes"),
    ],
)
def test_every_form_of_a_cell_gives_the_same_item(ak, cell, flags):
    result, item = only(ak, [{"input": "What is it?", "image": cell}], *flags)
    assert item.content["input"] == f"What is it?\n{A}" and marks_of(item) == [A]
    assert (result["images"], result["documents"], result["warnings"]) == (1, 0, [])
    assert kept_files(ak) == {ONE} and len(json.dumps(item.meta)) < 100


@pytest.mark.parametrize(
    ("text", "cell", "expected"),
    [
        ("<image2> or <image1>?", "img/1.png;img/2.png", f"{B} or {A}?"),
        ("<image 1> or <IMAGE_2>?", ["img/1.png", "img/2.png"], f"{A} or {B}?"),
        ("<image0> or <|image_1|>?", ["img/1.png", "img/2.png"], f"{A} or {B}?"),
        ("<image> or <image>?", ["img/1.png", "img/2.png"], f"{A} or {B}?"),
        ("<image>?", ["img/1.png", "img/2.png"], f"{A}?\n{B}"),
        ("<image1> <image2> <image3>", ["img/1.png", "img/2.png"], f"{A} {B} {LOST}"),
        ("See <image1>. In <image1>?", "img/1.png", f"See <image1> {A}. In <image1>?"),
        ("<image1> and <image2>?", "img/1.png", f"<image1> and <image2>?\n{A}"),
        ("<img> in <figure>?", "img/1.png", f"<img> in <figure>?\n{A}"),
        ("", "img/1.png", A),
        ("<image1>?", None, f"{LOST}?"),
        ("Why?", "", "Why?"),
    ],
)
def test_a_file_stands_where_its_placeholder_does(ak, text, cell, expected):
    assert only(ak, [{"input": text, "images": cell}])[1].content["input"] == expected


def test_one_file_for_several_placeholders_is_noted(ak):
    result, _ = only(ak, [{"input": "<image1> <image2>", "image": "img/1.png"}])
    assert "1 row has several placeholders and one file" in " ".join(result["notes"])


def test_numbered_columns_fill_the_context_and_the_options(ak):
    def struct(data):
        return {"bytes": data, "path": "x.png"}

    blank = dict.fromkeys(f"image_{n}" for n in range(1, 5))
    rows = [
        blank
        | {
            "id": "a",
            "input": "Like <image 4>?",
            "options": "['<image 1>', '<image 2>']",
            "key": "B",
            "context": "None.",
        }
        | {"image_1": struct(ONE), "image_2": struct(TWO), "image_4": struct(THREE)},
        blank
        | {
            "id": "b",
            "input": "<image 2>?",
            "options": "['x', 'y']",
            "key": "A",
            "context": "<image 1>",
            "image_1": struct(ONE),
        },
    ]
    result = imported(ak, parquet(rows), name="mmmu.parquet")
    first, second = (stored(ak)[name].content for name in "ab")
    assert (first["input"], first["options"]) == (f"Like {C}?", [A, B])
    assert (second["context"], second["input"]) == (A, f"{LOST}?")
    assert (result["images"], result["losses"]) == (3, {"images": 1})


def test_options_may_be_pictures_in_columns_of_their_own(ak):
    rows = [("input", "A", "B", "C", "key"), ("Which?", "img/1.png", "img/2.png", "img/3.png", "C")]
    assert only(ak, rows, name="t.csv")[1].content["options"] == [A, B, C]


def test_a_picture_is_attached_once_and_a_solution_never(ak):
    row = {
        "input": "Sum?",
        "image": "images/gone.jpg",
        "decoded_image": {"bytes": ONE, "path": None},
    }
    result, item = only(ak, parquet([row | {"solution_image": TWO}]), name="t.parquet")
    assert (marks_of(item), kept_files(ak), result["warnings"]) == ([A], {ONE}, [])
    assert item.meta["solution_image"] == LOST and "solution_image" in result["notes"][1]


@pytest.mark.parametrize(
    "named",
    [
        {"document": "gone.pdf"},
        {"file_name": "form.pdf"},
        {"document_id": "form.pdf"},
        {"pdf_url": "https://example.invalid/a.pdf?page=2"},
    ],
)
def test_metadata_that_only_names_files_stays_as_it_is(ak, named):
    result, item = only(ak, [{"input": "Why?", **named}])
    assert (item.content, item.meta) == ({"input": "Why?"}, named)
    assert f"named under {next(iter(named))} were not attached" in result["warnings"][0]


@pytest.mark.parametrize("column", ["image", "photo_path", "receipt"])
def test_a_table_that_comes_without_its_images_is_refused(ak, column):
    said = refused(ak, [{"input": "What is the total?", column: "gone.png"}])
    assert "is not in the imported folder" in said and "--image none" in said


@pytest.mark.parametrize("end", ["a.png", "81?size=large"])
def test_a_row_whose_image_was_not_fetched_has_lost_a_part(ak, end):
    result, item = only(ak, [{"input": "Why?", "image_url": f"https://example.invalid/{end}"}])
    assert (item.content, result["losses"]) == ({"input": f"Why?\n{LOST}"}, {"images": 1})


def test_an_image_is_attached_though_its_name_has_no_suffix(ak):
    put(ak.folder, {"img/81": ONE})
    assert marks_of(only(ak, [{"input": "Why?", "image": "img/81"}])[1]) == [A]


def test_a_column_of_other_files_is_only_metadata(ak):
    result, item = only(ak, [{"input": "Why?", "document": "items.jsonl"}])
    assert (item.content, result["warnings"]) == ({"input": "Why?"}, [])


def test_none_attaches_nothing_and_marks_what_the_text_asks_for(ak):
    rows = [
        {"id": "a", "input": "<image1>?", "image": "gone.png"},
        {"id": "b", "input": "Why?", "image": "img/1.png"},
    ]
    result = imported(ak, rows, "--image", "none")
    assert [each.content for each in stored(ak).values()] == [
        {"input": f"{LOST}?"},
        {"input": "Why?"},
    ]
    assert (kept_files(ak), result["warnings"], result["losses"]) == (set(), [], {"images": 1})


@pytest.mark.parametrize(
    ("mode", "kind"),
    [
        ("P", "GIF"),
        ("CMYK", "JPEG"),
        ("I;16", "PNG"),
        ("1", "PNG"),
        ("LA", "PNG"),
        ("RGBA", "WEBP"),
    ],
)
@pytest.mark.parametrize("size", [(1, 1), (900, 3)])
def test_a_picture_of_any_mode_and_shape_is_taken(ak, mode, kind, size):
    data = saved(Image.new(mode, size), kind)
    assert only(ak, [{"input": "What?", "image": url(data)}])[0]["images"] == 1


def test_a_text_is_never_read_as_a_path_or_a_mark(ak):
    rows = [
        {"id": "a", "input": "img/1.png", "context": "img/2.png"},
        {"id": "b", "input": f"{B}?", "image": "img/1.png"},
    ]
    imported(ak, rows)
    assert [marks_of(each) for each in stored(ak).values()] == [[], [A]]


@pytest.mark.parametrize(
    ("cell", "said"),
    [
        ("img/9.png", '"img/9.png" in "image" is not in the imported folder. Add it'),
        ("items.jsonl", "is not an image or a PDF that can be read"),
        pytest.param(url(ONE[:200]), 'the file in "image" is a damaged image', id="cut"),
        pytest.param("\0\1" * 500, "holds neither a path", id="binary"),
    ],
)
def test_a_missing_or_unreadable_file_is_a_bad_row(ak, cell, said):
    rows = [{"input": "a", "image": "img/1.png"}, {"input": "b", "image": cell}]
    assert "items.jsonl, line 2: " in (error := refused(ak, rows)) and said in error
    result = ak("import", "t", ak.folder / "items.jsonl", "--skip-bad")
    assert result["imported"] == 1 and len(Path(result["rejected_file"]).read_text()) < 400


def test_placeholders_show_that_the_missing_files_are_needed(ak):
    assert "--image none" in refused(ak, [{"input": "<image1>?", "image": "gone.png"}])


def test_a_mistyped_column_is_refused(ak):
    assert 'no column "imgae"' in refused(
        ak, [{"input": "a", "image": "img/1.png"}], "--image", "imgae"
    )


def test_a_row_that_is_bad_for_another_reason_is_written_without_its_bytes(ak):
    broken = json.dumps({"input": "c", "image": url(TWO)})[:-2]
    lines = [json.dumps({"id": name, "input": "b", "image": url(ONE)}) for name in ("a", "")]
    result = imported(ak, "\n".join([*lines, broken]), "--skip-bad")
    assert result["rejected"] == 2 and "iVBOR" not in Path(result["rejected_file"]).read_text()


def test_audio_is_left_out_with_its_mark(ak):
    row = {
        "input": "Who speaks?",
        "audio": {"bytes": b"RIFF\0\0\0\0WAVE" + bytes(99), "path": "a.wav"},
    }
    result, item = only(ak, parquet([row]), name="t.parquet")
    assert (item.content, result["losses"]) == (
        {"input": "Who speaks?\n[file left out]"},
        {"files": 1},
    )
    assert "UklGR" not in item.meta["audio"]


def test_the_sides_of_a_pair_may_be_pictures(ak):
    rows = [
        {"id": "p", "input": "Draw.", "a": "img/1.png", "b": url(TWO)},
        {"id": "q", "input": "Draw me.", "a": "I cannot draw people.", "b": "img/3.png"},
    ]
    imported(ak, rows, kind=PAIRWISE)
    sides = [(each.content["a"], each.content["b"]) for each in stored(ak).values()]
    assert sides == [(A, B), ("I cannot draw people.", C)]


def test_pairs_are_built_from_generated_pictures(ak):
    rows = [
        {"input": "Edit.", "image": "img/3.png", "model": n, "response": f"img/{n}.png"}
        for n in "12"
    ]
    _, item = only(ak, rows, "--pairs", 5, kind=PAIRWISE)
    assert {item.content["a"], item.content["b"]} == {A, B} and set(marks_of(item)) == {A, B, C}


def test_a_response_that_happens_to_name_a_file_stays_a_text(ak):
    rows = [
        {"input": str(n), "response": each} for n, each in enumerate(["Yes.", "img/1.png", "No."])
    ]
    assert imported(ak, rows, kind=("--kind", "rating"))["images"] == 0


def test_the_report_counts_and_describes_the_files(ak):
    ak("task", "add", "t", "--kind", "answer")
    file = ak.file("t.jsonl", [{"input": "Total?", "image": "img/1.png", "pdf": "form.pdf"}])
    said = ak.run("import", "t", file, "--dry-run").out
    assert "with 1 image and 1 document" in said and "PDF, 3 pages" in said and not kept_files(ak)


def test_no_pattern_changes_a_mark_or_the_list_of_attachments(ak):
    pattern = "all=[0-9a-z]+"
    _, item = only(
        ak,
        [{"input": "<image1> <image2> <image3>", "image": [url(ONE), url(TWO)]}],
        "--redact-pattern",
        pattern,
    )
    assert (item.content["input"], marks_of(item)) == (f"{A} {B} {LOST}", [A, B])
    again = Redactor("salt", Selection.of([], [pattern], "redact").rules()).value([item.content])[0]
    assert again["attachments"] == item.content["attachments"]


def test_a_dataframe_takes_bytes_pictures_and_paths(ak, monkeypatch):
    monkeypatch.chdir(ak.folder)
    ak("task", "add", "t", "--kind", "answer")
    frame = pd.DataFrame(
        {"input": list("abc"), "seen": [ONE, Image.open(BytesIO(TWO)), "img/3.png"]}
    )
    assert (
        keyvalidation.open_project(ak.root).task("t").import_items(frame, image="seen").images == 3
    )
    assert [marks_of(each) for each in stored(ak).values()] == [[A], [B], [C]]
