"""A table that names its scans: a start attaches them or stops, and no import adds the rows twice."""

import pytest

from support.attaching import ONE, PDF, TWO, kept_files, put

FILES = {"a.png": ONE, "b.png": TWO, "c.pdf": PDF}


def table(ak, *columns, name="sheets.csv", files=FILES):
    put(ak.folder, FILES)
    rows = [(f"Read sheet {each[-5]}.", *[each] * len(columns)) for each in files]
    return ak.file(name, [("Instruction", *columns), *rows])


def test_a_start_attaches_the_one_column_of_files_and_later_imports_do_too(ak):
    made = ak("start", table(ak, "File", "answer_scan"), "--all")
    assert (made["images"], made["imported"]["images"], len(kept_files(ak))) == (["File"], 2, 3)
    assert ak("import", "sheets", table(ak, "File", "answer_scan"))["imported"] == 0


def test_a_table_of_nothing_but_files_has_them_as_its_inputs(ak):
    put(ak.folder, FILES)
    file = ak.file("sheets.csv", [("File",), *zip(FILES)])
    assert ak("start", file, "--labels", "sharp,blurred")["imported"]["images"] == 2


@pytest.mark.parametrize("columns", [("Front", "Back"), ("source_file",), ("evidence",)])
def test_a_start_stops_at_files_that_may_not_be_the_questions_and_its_advice_works(ak, columns):
    said = ak.refuses("start", file := table(ak, *columns))
    assert columns[-1] in said and "--image COLUMN" in said and "--as-is" in said
    assert (ak("status"), ak("people", "list"), kept_files(ak)) == ([], [], set())
    assert ak("start", file, "--as-is", "--task", "texts")["imported"]["images"] == 0
    assert ak("start", file, "--image", columns[0])["imported"]["images"] == 2


def test_a_start_follows_no_path_out_of_the_folder(ak):
    (ak.folder / "inner").mkdir()
    file = table(ak, "File", name="inner/sheets.csv", files=["../a.png", f"{ak.folder}/b.png"])
    assert "would not be attached" in ak.refuses("start", file)
    assert not kept_files(ak)


def test_a_plain_import_still_attaches_only_what_is_named(ak):
    ak("task", "add", "t", "--kind", "answer")
    assert ak("import", "t", table(ak, "File"))["images"] == 0


@pytest.mark.parametrize(
    ("first", "second", "name"),
    [("none", "File", "sheets.csv"), ("File", "none", "sheets.csv"), ("none", "File", "copy.csv")],
)
def test_the_same_rows_with_and_without_their_pictures_are_not_added_twice(ak, first, second, name):
    ak("start", table(ak, "File"), "--all", "--image", first)
    again = ("import", "sheets", table(ak, "File", name=name), "--image", second)
    assert "in the task twice" in ak.refuses(*again)
    ak("imports", "undo", "sheets", 1, "--yes")
    assert ak(*again)["imported"] == ak("sample", "sheets", "--all")["sampled"] == 3


def test_a_table_of_the_same_name_with_other_pictures_is_new(ak):
    put(ak.folder, FILES)
    ak("task", "add", "t", "--kind", "answer")
    for each in FILES:
        file = ak.file("today.csv", [("input", "File"), ("Read it.", each)])
        assert ak("import", "t", file, "--image", "File")["imported"] == 1
