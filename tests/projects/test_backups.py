import shutil
import sqlite3
import threading
import zipfile

import pytest
from sqlalchemy import inspect

from keyvalidation.errors import AnswerkeyError
from keyvalidation.store import schema
from keyvalidation.store.project import open_project
from support.shell import answerkey, sums, texts

NEXT_MIGRATION = """
import sqlalchemy as sa
from alembic import op
revision, down_revision = "9000", "{}"
def upgrade():
    op.add_column("tasks", sa.Column("novelty", sa.Integer()))
    {}
"""


def worked_on(ak):
    ak.task([{"id": row["id"], "input": row["input"]} for row in sums(10)])
    person = ak.annotator("first")
    person.label_all("1", note="备注 \0")
    ak.labels(*[(f"q{n}", "second", 1) for n in range(10)])
    ak.freeze()
    ak(
        "score",
        "t",
        "--replies",
        ak.file("r.jsonl", [{"id": f"q{n}", "model": "m", "reply": n % 2} for n in range(10)]),
    )
    return person


def state(root):
    return [
        answerkey("-C", root, *each.split(), "--json").json
        for each in ("status t", "board t", "agreement t", "history", "people list")
    ]


@pytest.mark.both_databases
@pytest.mark.parametrize("onto_postgres", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_backup_restores_whole_onto_either_database(ak, request, onto_postgres):
    person = worked_on(ak)
    target = (
        ["--database", request.getfixturevalue("postgres").new_database()] if onto_postgres else []
    )
    file, copy = ak.folder / "backup.zip", ak.folder / "copy"
    assert ak("backup", "--out", file)["tables"]["labels"] == 20
    assert answerkey("restore", file, copy, *target).code == 0
    assert state(copy) == state(ak.root)
    assert (copy / "datasets/t/v1/dev.jsonl").read_bytes() == (
        ak.root / "datasets/t/v1/dev.jsonl"
    ).read_bytes()
    with open_project(copy).signed_in(person.project.token).read(None):
        assert answerkey("-C", copy, "people", "add", "third").code == 0
    assert len(ak("people", "list")) == 2  # the copy has a database of its own
    assert "not an empty folder" in answerkey("restore", file, copy).err
    if target:
        assert (
            "already holds a project"
            in answerkey("restore", file, ak.folder / "again", *target).err
        )
        assert not (ak.folder / "again").exists()


@pytest.mark.both_databases
def test_a_backup_of_a_live_project_is_of_one_moment(ak):
    ak.task(texts(150), "--labels", "yes,no", kind="label")
    labelling = threading.Thread(target=ak.annotator("first").label_all, args=["yes"])
    labelling.start()
    counts = [ak("backup", "--out", ak.folder / "backup.zip")["tables"] for _ in range(5)]
    labelling.join()
    assert {each["history"] - each["labels"] for each in counts} == {3}
    assert len({each["labels"] for each in counts}) > 1


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_a_damaged_backup_restores_nothing(ak):
    worked_on(ak)
    ak("backup", "--out", whole := ak.folder / "backup.zip")
    with (
        zipfile.ZipFile(whole) as source,
        zipfile.ZipFile(edited := ak.folder / "edited.zip", "w") as target,
    ):
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b'"second"', b'"other"'))
    for file in (
        edited,
        ak.file("cut.zip", whole.read_bytes()[:-200]),
        ak.file("text.zip", "hello"),
    ):
        result = answerkey("restore", file, ak.folder / "copy")
        assert result.code == 1 and "not an intact answerkey backup" in result.err
    assert not (ak.folder / "copy").exists()
    assert "not a backup to replace" in ak.refuses("backup", "--out", ak.root / "answerkey.db")


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_one_command_moves_a_project_and_the_old_file_takes_no_more(ak, postgres):
    person = worked_on(ak)
    before = state(ak.root)
    ak("move", postgres.new_database())
    assert state(ak.root) == before
    ak.add(sums(1, start=10))
    with (
        pytest.raises(AnswerkeyError, match="moved to PostgreSQL"),
        person.project.database.write() as session,
    ):
        session.connection().exec_driver_sql("DELETE FROM labels")
    assert sqlite3.connect(ak.root / "answerkey.db").execute(
        "SELECT count(*) FROM items"
    ).fetchone() == (10,)


@pytest.mark.both_databases
def test_an_upgrade_takes_a_backup_and_a_failed_one_changes_nothing(ak, monkeypatch):
    worked_on(ak)
    before, latest = state(ak.root), schema.revisions()[-1]
    folder = shutil.copytree(schema.MIGRATIONS, ak.folder / "migrations")
    monkeypatch.setattr(schema, "MIGRATIONS", folder)

    def columns():
        with ak.project.read() as session:
            return {each["name"] for each in inspect(session.connection()).get_columns("tasks")}

    (folder / "versions/9000_next.py").write_text(
        NEXT_MIGRATION.format(latest, "op.execute('NONSENSE')")
    )
    assert "the upgrade failed" in ak.refuses("status") and "novelty" not in columns()
    (folder / "versions/9000_next.py").write_text(NEXT_MIGRATION.format(latest, ""))
    assert state(ak.root) == before and "novelty" in columns()
    assert answerkey("restore", min((ak.root / "backups").iterdir()), ak.folder / "copy").code == 0
    assert state(ak.folder / "copy") == before
