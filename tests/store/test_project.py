from collections import Counter

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from keyvalidation.datasets.freeze import freeze
from keyvalidation.datasets.sides import FreezeRequest
from keyvalidation.decisions.desk import decide_row
from keyvalidation.decisions.in_bulk import resolve_by_majority
from keyvalidation.errors import AnswerkeyError, Denied
from keyvalidation.labeling import team as people
from keyvalidation.labeling.agreement.rounds import task_agreement
from keyvalidation.labeling.guidelines import revise_guideline
from keyvalidation.labeling.label_exports import export_labels
from keyvalidation.labeling.queue.assigning import assign_items
from keyvalidation.projects.status import task_status
from keyvalidation.store.database import Unavailable
from keyvalidation.store.tables import Table
from keyvalidation.validation.vote import hold_vote
from keyvalidation.validation.vote_request import VoteRequest
from support.shell import Workspace, answerkey, texts


@pytest.mark.both_databases
def test_the_migrations_build_the_tables_that_the_code_declares(ak):
    with ak.project.database.engine.connect() as connection:
        # The search index is of each database's own kind, and no class declares it.
        declared = {"include_name": lambda name, *_: not (name or "").startswith("search_index")}
        context = MigrationContext.configure(connection, opts=declared)
        assert compare_metadata(context, Table.metadata) == []


@pytest.mark.both_databases
def test_a_database_from_a_newer_version_is_refused(ak):
    with ak.project.write() as session:
        session.exec(text("UPDATE alembic_version SET version_num = '9999'"))
    assert "a newer answerkey wrote this project" in ak.refuses("status")


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ("format = 99", "a newer answerkey wrote this project"),
        ("[models.x\n", "not valid TOML"),
        ('[models.x]\nid = "a"\nconcurency = 2', '"models.x.concurency" is not a known field'),
        ('[models.x]\nid = "a"\napi_key_env = "sk-12345"', "not the key itself"),
    ],
)
def test_bad_settings_are_named(ak, settings, said):
    (ak.root / "answerkey.toml").write_text(settings)
    message = ak.refuses("status")
    assert "answerkey.toml" in message and said in message and "sk-12345" not in message


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_a_missing_or_damaged_project_gets_a_clear_error(ak, tmp_path):
    assert "is not a project" in answerkey("-C", tmp_path, "status").err
    assert "already a project" in answerkey("init", ak.root).err
    ak.project.database.close()
    (tmp_path / "answerkey.toml").write_text("")
    (tmp_path / "answerkey.db").write_text("not a database, " * 50)
    assert "answerkey.db: file is not a database" in answerkey("-C", tmp_path, "status").err


@pytest.mark.both_databases
def test_roles_are_enforced_in_the_core(ak):
    ak.task(texts(2))
    annotator = ak.project.signed_in(ak.token("first"))
    for act in [
        lambda me: task_status(me, "t"),
        lambda me: task_agreement(me, "t"),
        lambda me: export_labels(me, "t", ak.folder / "out.csv"),
        lambda me: resolve_by_majority(me, "t"),
        lambda me: revise_guideline(me, "t", "new"),
        lambda me: hold_vote(me, "t", VoteRequest(["a", "b", "c"])),
        lambda me: freeze(me, "t", FreezeRequest()),
        lambda me: people.add_person(me, "second"),
        lambda me: people.reissue_link(me, "first"),
    ]:
        for actor in (annotator, ak.project.signed_in(""), ak.project.signed_in("guess")):
            with pytest.raises(Denied):
                act(actor)
    with pytest.raises(Denied):
        assign_items(ak.project.signed_in(ak.token("lead", "maintainer")), "t", 1)


def test_a_token_is_stored_only_as_its_hash(ak):
    link = ak("people", "add", "first")["link"]
    assert link.startswith("http://127.0.0.1:8501/join/")
    token = link.rpartition("/")[2]
    assert len(token) > 40
    assert not any(token.encode() in path.read_bytes() for path in ak.root.iterdir())


@pytest.mark.both_databases
def test_any_text_is_stored_as_it_came(ak):
    odd = "nul \0 percent %s colon :x \\ 😀"
    ak.frozen([{"id": "r", "input": odd, "key": "1", "stratum": odd}], "--heldout", 0)
    ak("score", "t", "--replies", ak.file("r.jsonl", [{"id": "r", "model": "m", "reply": odd}]))
    (shown,) = ak("replay", "t")
    assert shown["reply"] == shown["input"] == shown["stratum"] == odd


@pytest.mark.both_databases
def test_the_history_says_who_did_what_and_cannot_be_changed(ak):
    ak.task(texts(2), "--labels", "yes,no", kind="label")
    ak.annotator("first").label_all("yes")
    ak.annotator("second").label_all("no")
    lead = ak.project.signed_in(ak.token("lead", "maintainer"))
    for item in ("m0", "m1"):
        decide_row(lead, "t", item, "yes", "it is")
    freeze(lead, "t", FreezeRequest(0.5, waive=("agreement", "strata", "vote"), reason="a test"))
    export_labels(lead, "t", ak.folder / "out.csv", heldout=True)
    did = Counter((each["who"], each["action"]) for each in ak("history", "t"))
    assert did >= Counter(
        {
            ("first", "labelled"): 2,
            ("second", "labelled"): 2,
            ("lead", "resolved"): 2,
            ("lead", "waived"): 3,
            ("lead", "froze"): 1,
            ("lead", "opened"): 1,
        }
    )
    for statement in ("UPDATE history SET who = 'x'", "DELETE FROM history"):
        with pytest.raises(AnswerkeyError, match="append-only"), ak.project.write() as session:
            session.exec(text(statement))


def test_a_database_url_is_checked_and_never_holds_a_password(tmp_path):
    for url, said in (
        ("mysql://127.0.0.1/x", "postgresql://"),
        ("postgresql://me:hunter2@127.0.0.1/x", "PGPASSWORD"),
    ):
        result = answerkey("init", tmp_path / "p", "--database", url)
        assert result.code == 2 and said in result.err and "hunter2" not in result.err
    assert not (tmp_path / "p").exists()


def test_a_restart_of_postgres_gives_a_clear_error_and_then_none(tmp_path, postgres):
    ak = Workspace(tmp_path, postgres.new_database())
    assert "already a project" in answerkey("init", ak.root).err
    ak.task(texts(2), "--labels", "yes,no", kind="label")
    person = ak.annotator("first")
    first, second = person.deal()
    person.save(first, "yes")
    postgres.stop()
    try:
        assert "that the server is running" in ak.refuses("status")
        with pytest.raises(Unavailable):
            person.save(second, "no")
    finally:
        postgres.start()
    assert person.save(second, "no").saved
    assert sorted(row["label"] for row in ak.exported()) == ["no", "yes"]
