"""Where an import may read files from, and what it leaves behind."""

import gzip
import json
import tempfile
import threading
import zipfile

import pytest

from keyvalidation.errors import AnswerkeyError
from keyvalidation.intake.reading import InputFile
from keyvalidation.intake.requests import ImportRequest
from keyvalidation.projects.items import import_items
from keyvalidation.store.attachments import attach_to_items, drop_unheld_files
from keyvalidation.store.locks import shared_task_lock
from keyvalidation.store.tables import AttachedFile
from support.attaching import ONE, TWO, kept_files, mark, marks_of, put, zipped
from support.items import stored
from support.media import picture


@pytest.fixture
def task(ak):
    ak("task", "add", "t", "--kind", "answer")
    return ak


@pytest.fixture(params=["folder", "zip"])
def packed(request, task):
    if request.param == "zip":
        return lambda files: zipped(task.folder / "set.zip", files)
    return lambda files: put(task.folder / "set", files)


def table(*paths):
    return "".join(
        json.dumps({"input": f"q{at}", "image": each}) + "\n" for at, each in enumerate(paths)
    )


def refusal(ak, *arguments):
    return " ".join(ak.refuses("import", "t", *arguments).split())


def test_paths_start_at_the_folder_of_their_table(task, packed):
    files = {"a/t.jsonl": table("é.png", "..\\all\\2.png"), "a/é.png": ONE, "all/2.png": TWO}
    task("import", "t", packed(files | {"__MACOSX/a/._t.jsonl": "\0"}))
    assert [marks_of(each) for each in stored(task).values()] == [[mark(ONE)], [mark(TWO)]]


def test_an_image_folder_of_hugging_face_needs_no_flag(task, packed):
    files = {
        f"{split}/{name}": data
        for split, own in (("train", ONE), ("test", TWO))
        for name, data in (("metadata.csv", "file_name,input\n1.png,What?\n"), ("1.png", own))
    }
    assert task("import", "t", packed(files | {"dataset_infos.json": "{}"}))["images"] == 2


def test_a_picture_alone_may_be_the_input(task, packed):
    task(
        "import",
        "t",
        packed({"metadata.csv": "file_name,key\n1.png,cat\n", "1.png": ONE}),
        "--input",
        "file_name",
    )
    assert [each.content["input"] for each in stored(task).values()] == [mark(ONE)]


@pytest.mark.parametrize(
    "path", ["../out.png", "..\\out.png", "{}/out.png", "file://{}/out.png", "C:\\out.png"]
)
def test_a_path_may_not_leave_the_folder(task, packed, path):
    put(task.folder, {"out.png": ONE})
    given = packed({"t.jsonl": table(path.format(task.folder)), "../out.png": ONE})
    assert "outside the imported folder" in refusal(task, given, "--image", "image")
    assert not kept_files(task)


def test_a_link_may_not_leave_the_folder(task):
    put(task.folder, {"out.png": ONE, "set/t.jsonl": table("link.png", "loop.png")})
    (task.folder / "set/link.png").symlink_to(task.folder / "out.png")
    (task.folder / "set/loop.png").symlink_to("loop.png")
    said = refusal(task, task.folder / "set/t.jsonl", "--image", "image")
    assert "outside the imported folder" in said and "2 bad rows" in said


def test_an_uploaded_table_cannot_read_what_lies_beside_it(task):
    put(task.folder, {"1.png": ONE, "t.jsonl": table("1.png")})
    request = ImportRequest(InputFile(task.folder / "t.jsonl", is_alone=True), images=["image"])
    with pytest.raises(AnswerkeyError, match="Put both in a zip"):
        import_items(task.project, "t", request)


def test_one_table_of_a_zip_is_chosen_as_a_sheet_is(task):
    files = {"q.jsonl": table("1.png"), "replies.jsonl": '{"reply": "x"}', "1.png": ONE}
    assert (
        task("import", "t", zipped(task.folder / "set.zip", files), "--sheet", "q.jsonl")["images"]
        == 1
    )


@pytest.mark.parametrize(
    ("files", "method", "said"),
    [
        ({"1.png": ONE}, zipfile.ZIP_STORED, "the zip has no file that ends in"),
        ({"t.jsonl": table("1.png")}, zipfile.ZIP_BZIP2, "rare compression"),
        ({"t.jsonl.gz": gzip.compress(b"{}")}, zipfile.ZIP_STORED, "is gzipped"),
    ],
)
def test_a_zip_that_cannot_be_used_is_refused(task, files, method, said):
    assert said in refusal(task, zipped(task.folder / "set.zip", files, method))


def test_a_zip_that_was_cut_short_is_refused(task):
    whole = zipped(task.folder / "set.zip", {"t.jsonl": table("1.png"), "1.png": ONE}).read_bytes()
    assert "the zip is damaged" in refusal(task, task.file("cut.zip", whole[:-40]))


@pytest.mark.both_databases
def test_only_a_finished_import_leaves_bytes(ak, monkeypatch, tmp_path_factory):
    monkeypatch.setattr(tempfile, "tempdir", str(waiting := tmp_path_factory.mktemp("waiting")))
    monkeypatch.setattr("keyvalidation.intake.staging._AT_A_TIME", 1)
    put(ak.folder, {"1.png": ONE, "2.png": TWO})
    for name in "tu":
        ak("task", "add", name, "--kind", "answer")
    ak("import", "u", ak.file("u.jsonl", table("1.png")))
    good = ak.file("t.jsonl", table("1.png", "2.png"))
    ak.refuses("import", "t", ak.file("bad.jsonl", table("1.png", "2.png", "gone.png")))
    ak("import", "t", good, "--dry-run")
    assert kept_files(ak) == {ONE}
    ak("import", "t", good)
    assert kept_files(ak) == {ONE, TWO}
    ak("imports", "undo", "t", 1, "--yes")
    assert kept_files(ak) == {ONE} and not list(waiting.iterdir())


def test_a_file_stops_waiting_once_it_is_stored(task, monkeypatch, tmp_path_factory):
    monkeypatch.setattr(tempfile, "tempdir", str(waiting := tmp_path_factory.mktemp("waiting")))
    monkeypatch.setattr("keyvalidation.intake.staging._AT_A_TIME", 5)
    files = {f"{n}.png": picture(n, size=(40, 30)) for n in range(60)}
    put(task.folder, files | {"t.jsonl": table(*files, "0.png")})
    counts = []
    request = ImportRequest(InputFile(task.folder / "t.jsonl"))
    import_items(
        task.project, "t", request, progress=lambda _: counts.append(len(list(waiting.glob("*/*"))))
    )
    assert counts[-2:] == [0, 0] and len(kept_files(task)) == 60


@pytest.mark.both_databases
def test_a_file_that_another_import_is_taking_is_not_dropped(ak):
    ak.task([{"id": "a", "input": "a"}])
    item = stored(ak)["a"]
    with ak.project.write() as session:
        session.add(AttachedFile(sha256="unheld", data=ONE))
    dropped = []

    def drop():
        with ak.project.write(shared_task_lock("u")) as other:
            dropped.append(drop_unheld_files(other))

    with ak.project.write(shared_task_lock("t")) as session:
        attach_to_items(session, [(item.id, "unheld")], {}.__getitem__)
        (thread := threading.Thread(target=drop)).start()
        thread.join(1)
    thread.join(30)
    assert (dropped, kept_files(ak)) == ([0], {ONE})
