"""Rows far over the limit are refused by a process that has 1 GB of memory."""

import gzip
import json
import os
import resource
import struct
import zipfile
import zlib

import openpyxl
import pyarrow.parquet
import pytest

from support.attaching import ONE, parquet, url, zipped
from support.media import document
from support.shell import in_own_process, texts

MEGABYTE = b"a" * 1_000_000
TOO_LONG = "a" * 10_000_001


def capped(*arguments):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (10**9, 10**9))

    result = in_own_process(
        *arguments, preexec_fn=cap, env={**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    )
    assert result.code in (1, 2) and "Traceback" not in result.err, result.err
    return result.err


def pad(file, megabytes):
    for _ in range(megabytes):
        file.write(MEGABYTE)


def with_vast_text(source, target, member, mark, megabytes):
    with (
        zipfile.ZipFile(source) as old,
        zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new,
    ):
        for name in old.namelist():
            with new.open(name, "w") as file:
                before, found, after = old.read(name).partition(mark)
                file.write(before)
                pad(file, megabytes if found and member in name else 0)
                file.write(found + after)
    return target


@pytest.fixture
def task(ak):
    ak.task(texts(1))
    yield ak
    assert ak("status", "t")["items"] == 1


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("one.jsonl", b'{"input": "', b'"}'),
        ("second.jsonl", b'{"input": "short"}\n{"input": "', b'"}\n'),
        ("table.csv", b"input\n", b"\n"),
    ],
)
@pytest.mark.slow
def test_a_small_gzip_with_a_600_mb_line(task, name, before, after):
    with gzip.open(path := task.folder / f"{name}.gz", "wb", 1) as file:
        file.write(before)
        pad(file, 600)
        file.write(after)
    said = capped("-C", task.root, "import", "t", path)
    assert name in said and "10,000,000" in said and "memory" not in said


@pytest.mark.slow
def test_a_small_backup_with_a_600_mb_line(task):
    task("backup", "--out", task.folder / "good.zip")
    path = with_vast_text(
        task.folder / "good.zip", task.folder / "bad.zip", "items", b"message", 600
    )
    assert "not an intact answerkey backup" in capped("restore", path, task.folder / "restored")
    assert not (task.folder / "restored").exists()


@pytest.mark.slow
def test_a_workbook_with_a_500_mb_cell(task):
    book = openpyxl.Workbook()
    for cell in ("input", "vast"):
        book.active.append([cell])
    book.save(task.folder / "good.xlsx")
    path = with_vast_text(task.folder / "good.xlsx", task.folder / "bad.xlsx", ".xml", b"vast", 500)
    assert "bad.xlsx: a cell is longer than the limit" in capped(
        "-C", task.root, "import", "t", path
    )


@pytest.mark.parametrize(("times", "where"), [(1, "row 2"), (12, "rows 1 to 2")])
@pytest.mark.slow
def test_a_long_row_in_parquet(task, times, where):
    table = pyarrow.table({"input": ["short", TOO_LONG * times]})
    pyarrow.parquet.write_table(table, path := task.folder / "rows.parquet")
    said = capped("-C", task.root, "import", "t", path)
    assert where in said and "longer than the limit" in said


@pytest.mark.parametrize("wrap", [lambda rows: rows, lambda rows: {"data": rows}])
@pytest.mark.slow
def test_a_long_row_inside_one_json_document(task, wrap):
    path = task.file("rows.json", json.dumps(wrap([{"input": "short"}, {"input": TOO_LONG}])))
    assert "longer than the limit" in capped("-C", task.root, "import", "t", path)


def vast_png(side):
    """A small file of this many white pixels each way."""

    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    packer, row = zlib.compressobj(1), b"\0" + b"\xff" * (side // 8)
    pixels = b"".join(packer.compress(row) for _ in range(side)) + packer.flush()
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 1, 0, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", pixels) + chunk(b"IEND", b"")


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (lambda: vast_png(40_000), "50 million pixels"),
        (lambda: document(0, pages=101), "has 101 pages"),
        (lambda: ONE + bytes(20_000_000), "limit of 20 MB"),
    ],
)
@pytest.mark.parametrize("given", ["zip", "parquet", "log"])
@pytest.mark.slow
def test_an_attachment_past_a_limit(task, make, said, given):
    if given == "zip":
        path = zipped(task.folder / "t.zip", {"t.csv": "input,image\na,1.png\n", "1.png": make()})
    elif given == "parquet":
        path = task.file("t.parquet", parquet([{"input": "a", "image": make()}]))
    else:
        part = {"type": "input_image", "image_url": url(make())}
        path = task.file("t.jsonl", [{"messages": [{"role": "user", "content": [part]}]}])
    error = " ".join(capped("-C", task.root, "import", "t", path).split())
    assert said in error and len(error) < 400


@pytest.mark.parametrize("member", ["t.csv", "1.png"])
@pytest.mark.slow
def test_a_small_zip_that_unpacks_to_600_mb(task, member):
    small = zipped(task.folder / "small.zip", {"t.csv": "input,image\na,1.png\n", "1.png": "png"})
    path = with_vast_text(small, task.folder / "bomb.zip", member, b"png", 600)
    assert "it unpacks to 600 MB" in capped("-C", task.root, "import", "t", path)


@pytest.mark.slow
def test_a_small_parquet_file_that_repeats_a_large_cell(task):
    cells = pyarrow.DictionaryArray.from_arrays([0] * 60, [ONE + bytes(21_000_000)])
    table = pyarrow.table({"input": ["a"] * 60, "image": cells})
    pyarrow.parquet.write_table(table, path := task.folder / "t.parquet", store_schema=False)
    assert "60 bad rows" in capped("-C", task.root, "import", "t", path)


@pytest.mark.slow
def test_a_file_within_its_limit_does_not_count_against_its_row_s(ak):
    ak("task", "add", "t", "--kind", "answer")
    large = ONE + bytes(19_000_000)
    assert (
        ak("import", "t", ak.file("t.jsonl", [{"input": "a", "image": url(large)}]))["images"] == 1
    )
    assert (
        ak("import", "t", ak.file("t.parquet", parquet([{"input": "b", "image": large}])))["images"]
        == 1
    )


@pytest.mark.parametrize(
    ("name", "before", "line"),
    [
        ("one.jsonl", b'{"input": "', 1),
        ("third.jsonl", b'{"input": "a"}\n{"input": "b"}\n{"input": "', 3),
        ("table.csv", b"input\n", 2),
    ],
)
def test_a_gzip_is_unpacked_only_as_far_as_a_vast_row(task, name, before, line):
    packed = (
        gzip.compress(before) + gzip.compress(MEGABYTE) * 60 + b"\x1f\x8b and damaged from here"
    )
    said = task.refuses("import", "t", task.file(f"{name}.gz", packed))
    assert f"{name}.gz, line {line}: it is longer than the limit" in said


@pytest.mark.parametrize(
    ("name", "text", "advice"),
    [
        ("a.jsonl.gz", '{"input": "%s"}', "line 1: it is longer than the limit"),
        ("a.jsonl.gz", '[{"input": "%s"}]', "Put each row on a line of its own."),
        ("a.json.gz", '[{"input": "%s"}]', "Save it as JSON Lines"),
    ],
)
def test_json_lines_are_never_told_to_become_json_lines(task, monkeypatch, name, text, advice):
    monkeypatch.setattr("keyvalidation.intake.reading.json_files.MAX_DOCUMENT_CHARACTERS", 100)
    path = task.file(name, gzip.compress((text % ("a" * 200)).encode()))
    assert advice in " ".join(task.refuses("import", "t", path).split())
