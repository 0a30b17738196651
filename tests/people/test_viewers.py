"""A viewer reads results and dev rows, and can change and spend nothing."""

import re
import shlex
from contextlib import closing

import pytest
from sqlalchemy import MetaData, update

from keyvalidation.analysis.audit import audit
from keyvalidation.analysis.board import read_board
from keyvalidation.analysis.comparing import compare
from keyvalidation.analysis.flips import read_flips
from keyvalidation.analysis.ranking import rank_task
from keyvalidation.analysis.replay import replay
from keyvalidation.analysis.reviews.findings import task_findings
from keyvalidation.analysis.reviews.notes import find_notes
from keyvalidation.analysis.reviews.traffic import watched_traffic
from keyvalidation.analysis.trend import read_trend
from keyvalidation.datasets.versions import list_versions, open_version
from keyvalidation.errors import AnswerkeyError, Denied
from keyvalidation.judges.assessment import assess_judges
from keyvalidation.judges.versions import next_freeze
from keyvalidation.labeling.agreement.detail import task_detail
from keyvalidation.labeling.agreement.forms import task_form_agreement
from keyvalidation.labeling.agreement.insights import annotator_reports
from keyvalidation.labeling.queue.assigning import assign_items
from keyvalidation.labeling.tasks import list_tasks, task_traits
from keyvalidation.labeling.team import change_role, closed_tasks, given_tasks
from keyvalidation.people.directory import whoami
from keyvalidation.people.signing_in import sign_in, token_for
from keyvalidation.projects.jobs import latest_job, running_jobs, start_job
from keyvalidation.projects.status import task_status
from keyvalidation.rows.filters import RowFilter
from keyvalidation.rows.finding import filter_choices, find_rows
from keyvalidation.rows.story import open_held_out, row_story
from keyvalidation.runs.attempts import list_attempts
from keyvalidation.runs.stored import current_runs
from keyvalidation.store.project import Project, open_project
from keyvalidation.store.tables import Role, Row, Run
from keyvalidation.tasks.ledger import open_for_deciding, read_ledger
from support import release
from support.app import App
from support.criteria import frozen_set
from support.illustrated import Client, illustrated_task
from support.media import picture
from support.shell import Annotator, answerkey, read_lines, sums

DERIVED = {"sampled_rows": {"outcome", "suspicion"}, "runs": {"scorer", "decided"}}


def facts(ak):
    """Return the whole database, apart from what a read may derive."""
    with ak.project.read() as session:
        (schema := MetaData()).reflect(connection := session.connection())
        return {
            name: sorted(
                repr([each for at, each in row.items() if at not in DERIVED.get(name, ())])
                for row in connection.execute(table.select()).mappings()
            )
            for name, table in schema.tables.items()
            if not name.startswith("search_")
        }


def viewer(ak, name="reader"):
    return ak.project.signed_in(ak.token(name, "viewer"))


def fall_behind(ak):
    with ak.project.write() as session:
        session.exec(update(Row).values(outcome=None))
        session.exec(update(Run).values(scorer=0))


def drawings(task, row, models):
    """The calls by which the pages of a frozen task draw."""

    def on_version(read, *rest):
        return lambda me: read(me, open_version(me, task, 1), *rest)

    def flips(me):
        runs = current_runs(me, open_version(me, task, 1), "dev")
        return read_flips(me, task, tuple(runs[name].id for name in models))

    of_task = (
        *(task_status, task_traits, running_jobs, list_versions, read_ledger, read_trend),
        *(task_form_agreement, next_freeze, lambda me, _: latest_job(me, task, "judging")),
    )
    return [
        *(list_tasks, given_tasks, closed_tasks, flips),
        *(lambda me, read=read: read(me, task) for read in of_task),
        lambda me: find_rows(me, task, RowFilter.of({"search": row}), "imported", 0, 50),
        lambda me: filter_choices(me, task, RowFilter.of({})),
        lambda me: row_story(me, task, row),
        *map(on_version, (read_board, audit, replay)),
        on_version(read_board, "heldout"),
        on_version(list_attempts, "dev"),
        on_version(compare, models[0], models[1:]),
    ]


def assert_draws_as_for_a_maintainer(ak, reads):
    me, lead = viewer(ak), ak.project.signed_in(ak.token("boss", "maintainer"))
    before = facts(ak)
    for read in reads:
        fall_behind(ak)
        drawn = [re.sub("0x[0-9a-f]+", "", repr(read(each))) for each in (me, lead)]
        assert drawn[0] == drawn[1]
    assert facts(ak) == before


@pytest.mark.both_databases
def test_a_viewer_sees_the_results_even_where_they_have_first_to_be_derived(ak):
    release.build(ak)
    row = read_lines(ak.root / "datasets/t/v2/dev.jsonl")[0]["id"]
    further = [
        lambda me: task_detail(me, "t"),
        lambda me: annotator_reports(me, "t"),
        lambda me: rank_task(me, "pairs", ["j"], False, None),
        lambda me: task_findings(me, "bot"),
        lambda me: find_notes(me, "bot", ""),
    ]
    assert_draws_as_for_a_maintainer(ak, [*drawings("t", row, ["m", "n"]), *further])


def test_a_viewer_sees_judged_runs_and_the_rows_behind_a_judges_card(ak, server):
    folder = frozen_set(ak, server, "bot", count=30, accuracy=dict.fromkeys(("one", "two"), 0.8))
    ak("run", "t", "--model", "bot")
    row, calls = read_lines(folder / "dev.jsonl")[0]["id"], len(server.calls)
    mistakes = RowFilter.of({"judge": "one", "judged": "missed"})
    before, me = facts(ak), viewer(ak, "first")
    assert find_rows(me, "t", mistakes, "imported", 0, 50).total
    assert facts(ak)["judges"] == before["judges"]
    further = [lambda me: assess_judges(me, "t"), lambda me: watched_traffic(me, "t")]
    assert_draws_as_for_a_maintainer(ak, [*drawings("t", row, ["bot", "logged"]), *further])
    assert len(server.calls) == calls


REFUSED = """
people list
people add z --role maintainer
people role reader maintainer
people reissue lead
people revoke lead
history
backup --out out.zip
models check one
run t --model one
run t --model one --split heldout --reason why
score t --replies replies.jsonl
vote t --models one,two,three
judge pairs --models one
contamination t --model one
rows t --heldout --reason why
export t --format csv --split heldout --reason why --out out
labels export t --out out.jsonl
diff t --heldout --reason why
audit t --decide 10 --out out.csv
runs t@v1 --hide m
rescore t
task add u --kind answer
task rename t u
task delete t --yes
import t more.jsonl
sample t --all
row drop t q1 --reason why
resolve t --majority
undo t 1
round start t --rows same
freeze t --waive vote --waive strata --reason why
forget t q1
redact t all
""".strip().splitlines()


def test_no_use_case_changes_spends_or_opens_anything_for_a_viewer(ak, server, monkeypatch):
    release.build(ak)
    ak.models(server.url, "one", "two", "three")
    ak.file("more.jsonl", sums(3, 20))
    ak.decide(("q4", "", "drop", "vague"), header=("item", "label", "action", "reason"))
    me, before = viewer(ak), facts(ak)
    monkeypatch.chdir(ak.folder)
    with monkeypatch.context() as patch:  # so that the commands act as the viewer
        patch.setattr(Project, "__post_init__", lambda own: vars(own).update(token=me.token))
        said = {line: ak.run(*shlex.split(line)) for line in REFUSED}
    assert {line: each.err for line, each in said.items() if "Only maint" not in each.err} == {}
    for act in (
        lambda: start_job(me, "t", "vote", print),
        lambda: assign_items(me, "t", 5),
        lambda: open_held_out(me, "t", None, "why"),
        lambda: open_for_deciding(me, "t", 1, "why"),
    ):
        with pytest.raises(Denied):
            act()
    assert facts(ak) == before and not server.calls and not list(ak.folder.glob("out*"))


def test_held_out_rows_close_to_a_maintainer_who_becomes_a_viewer(ak):
    row = read_lines(ak.frozen(sums(10)) / "heldout.jsonl")[0]["id"]
    me = ak.project.signed_in(ak.token("lead", "maintainer"))
    open_held_out(me, "t", None, None)
    assert row_story(me, "t", row).item == row
    ak("people", "role", "lead", "viewer")
    with pytest.raises(AnswerkeyError, match="held out"):
        row_story(me, "t", row)
    assert not find_rows(me, "t", RowFilter.of({}), "imported", 0, 50).shows_held_out


def test_a_change_of_role_keeps_the_link_and_the_labels_and_frees_the_rows(ak):
    ak.task(sums(4), "--annotators", 1)
    first = ak.annotator("first")
    ak("people", "tasks", "first", "t")
    first.save(first.deal()[0], "0")
    assert "now viewer" in ak.run("people", "role", "first", "viewer").out
    assert "already viewer" in ak.run("people", "role", "first", "viewer").out
    assert whoami(first.project).role == "viewer" and len(ak.exported()) == 1
    assert given_tasks(ak.project) == {} and len(ak.annotator("second").deal()) == 3
    assert "is a viewer" in ak.refuses("people", "tasks", "first", "t")
    lead = ak.project.signed_in(ak.token("lead", "maintainer"))
    with pytest.raises(AnswerkeyError, match="your own role"):
        change_role(lead, "lead", Role.VIEWER)


def test_a_viewer_who_may_have_seen_labels_becomes_an_annotator_only_once_none_wait(ak):
    ak.task(sums(2))
    sign_in(ak.project.in_browser(""), (me := viewer(ak)).token)
    ak.annotator("first").label_all("1")
    assert "cannot label blind" in ak.refuses("people", "role", "reader", "annotator")
    ak.annotator("second").label_all("1")
    ak("people", "role", "reader", "annotator")
    ak.add(sums(1, 5))
    assert len(Annotator(me, "t").deal()) == 1


@pytest.mark.both_databases
def test_a_viewer_stays_one_through_oidc_and_a_restore(ak):
    with (settings := ak.root / "answerkey.toml").open("a") as file:
        file.write('\n[oidc]\nissuer = "https://login.example.org"\nclient_id = "a"\n')
        file.write('client_secret_env = "OIDC_SECRET"\n')
    ak("people", "add", "reader", "--role", "viewer", "--email", "reader@example.org")
    cookie = token_for(ak.project, {"email": "reader@example.org", "email_verified": True})
    ak("backup", "--out", out := ak.folder / "backup.zip")
    assert answerkey("restore", out, ak.folder / "again").code == 0
    for project in (open_project(settings.parent), open_project(ak.folder / "again")):
        with closing(project.database):
            me = project.in_browser(cookie)
            assert list_tasks(me) == []
            with pytest.raises(Denied), me.write():
                pass


@pytest.mark.slow
def test_over_http_a_viewer_gets_dev_pictures_and_no_route_that_writes(ak):
    words = "amber birch cedar delta".split()
    rows = [{"id": word, "input": f"Which {word}? <{word}>", "key": "1"} for word in words]
    files = illustrated_task(ak, rows, {word: picture(word) for word in words}, "--annotators", 0)
    dev = {row["id"] for row in read_lines(ak.freeze("--heldout", 0.5) / "dev.jsonl")}
    me = viewer(ak)
    own = f'"person": "{whoami(me).handle}", "task": "t", "item": "{min(dev)}"'
    deciding = ', "key": "2", "reason": "why"'
    asked = [
        ("deal", ', "want": 5'),
        ("save", ', "saves": []'),
        ("decide", deciding),
        ("decide", deciding + ', "stage": "checks"'),
        ("decide", deciding.replace("2", "correct") + ', "stage": "replies", "frozen": 1'),
        ("decide", deciding + ', "answers": {}'),
        ("try", ', "check": "2"'),
        ("another", ""),
        ("undo", ""),
    ]
    with closing(App(ak.root)) as app:
        client = Client(app, me.token)
        before = facts(ak)
        assert client.sees(files) == dev
        sent = [client.get(f"api/{name}", f"{{{own}{rest}}}".encode()) for name, rest in asked]
    assert [each.status for each in sent] == [403] * len(asked)
    assert facts(ak) == before


def test_a_viewer_downloads_reports_and_not_a_maintainers_other_files(ak, app):
    ak.frozen(sums(4), "--heldout", 0)
    ak(
        "score",
        "t",
        "--replies",
        ak.file("r.jsonl", [each | {"model": "m", "reply": "1"} for each in sums(4)]),
    )
    reader = Client(app, ak.token("reader", "viewer"))
    page = app.join(ak.token("lead", "maintainer"))
    page.goto(f"{app.url}/board?task=t")
    page.get_by_role("button", name="Share").click()
    for suffix, status in ((".html", 200), (".md", 200), (".csv", 403)):
        with page.expect_download() as started:
            page.get_by_role("button", name=f"Download as {suffix}").click()
        address = started.value.url.removeprefix(f"{app.url}/")
        disguised = f"{address.rpartition('.')[0]}.html"
        assert [reader.get(each).status for each in (address, disguised)] == [status] * 2
        assert Client(app).get(address).status == 403
