import gc
import os
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright
from sqlalchemy import select
from sqlalchemy.util import LRUCache

from keyvalidation.checks.types.own import own_checks
from keyvalidation.cli import root
from keyvalidation.runs import revisions
from keyvalidation.store import engines
from keyvalidation.store.tables import Reply, Score
from support.app import BROWSER, App, find_browser, launch
from support.model_server import ModelServer
from support.postgres import Postgres, find_postgres
from support.shell import Workspace

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.register_profile(
    "fuzz", deadline=None, max_examples=int(os.environ.get("FUZZ_EXAMPLES", "20000")), database=None
)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "seeded"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs everything, so there a skipped test is a failure."""
    report = yield
    if report.skipped and os.environ.get("ANSWERKEY_NO_SKIPS"):
        report.outcome = "failed"
    return report


def pytest_generate_tests(metafunc):
    """A test marked `both_databases` runs on each. With ANSWERKEY_ALL_ON_POSTGRES, all run on that."""
    if "ak" in metafunc.fixturenames and metafunc.definition.get_closest_marker("both_databases"):
        metafunc.parametrize("database", ["sqlite", "postgres"], indirect=True)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A test that needs a browser or PostgreSQL is slow, whether or not it is marked so."""
    for item in items:
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        if {"browser", "postgres"} & set(item.fixturenames) or parameters.get(
            "database"
        ) == "postgres":
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session", autouse=True)
def _commands_start_warm(tmp_path_factory):
    """Each command is a process of its own for a user. Here thousands share one, so what is the
    same for all of them is made once: their parsers, and SQLite's compiled statements."""
    make_engine, statements = engines.sqlite_engine, LRUCache(5000)
    first = make_engine(tmp_path_factory.mktemp("engine") / "empty.db")
    first.connect().close()

    def sharing(path):
        engine = make_engine(path)
        engine.dialect = first.dialect  # which is part of a compiled statement's key
        engine.update_execution_options(compiled_cache=statements)
        return engine

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(engines, "sqlite_engine", sharing)
        patch.setattr(root, "parser_of", cache(root.parser_of))
        yield


@pytest.fixture(autouse=True)
def _a_runs_revision_changes_with_its_scores(monkeypatch):
    """Results are remembered by it, so any code that changes scores in silence fails its test."""
    revision_of, seen = revisions.run_revision, {}
    columns = [each for each in Score.__table__.c if each.name != "reason"]
    scores = (
        select(*columns, Reply.text, Reply.ending)
        .outerjoin(Reply)
        .order_by(Score.row, Score.repeat)
    )

    def checked(session, run):
        if (revision := revision_of(session, run)) and not session.info.get(revision):
            session.info[revision] = True
            now = session.connection().execute(scores.where(Score.run_id == run.id)).all()
            assert seen.setdefault(revision, now) == now, "Call `revise_runs`."
        return revision

    monkeypatch.setattr(revisions, "run_revision", checked)


@pytest.fixture(autouse=True)
def _no_checks_of_an_earlier_project():
    own_checks.use(Path(), dict)


@pytest.fixture(scope="session")
def postgres():
    if not find_postgres():
        pytest.skip(
            "PostgreSQL is needed: install it (`apt install postgresql`). The tests start their own."
        )
    with Postgres() as cluster:
        yield cluster


@pytest.fixture
def database(request):
    """The URL of an empty database, or None for SQLite."""
    default = "postgres" if os.environ.get("ANSWERKEY_ALL_ON_POSTGRES") else "sqlite"
    if getattr(request, "param", default) == "sqlite":
        yield None
        return
    cluster = request.getfixturevalue("postgres")
    url = cluster.new_database()
    yield url
    cluster.drop(url)


@pytest.fixture
def ak(tmp_path, database):
    workspace = Workspace(tmp_path, database)
    yield workspace
    workspace.project.database.close()


@pytest.fixture
def server():
    started = ModelServer()
    yield started
    started.close()


@pytest.fixture(scope="module")
def browser():
    if not find_browser():
        pytest.skip(f"Install {BROWSER.title()}, or set {BROWSER.upper()} to its path.")
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def app(ak, browser):
    served = App(ak.root, browser)
    yield served
    served.close()
    assert served.script_errors == []


def pytest_collection_finish():
    """The libraries are loaded by now, and no collection of garbage need walk them again."""
    gc.freeze()
    gc.set_threshold(50_000)
