"""Long work holds up nobody, and what others do meanwhile is neither lost nor half seen."""

import subprocess
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest
from sqlmodel import func, select, text

from keyvalidation import AnswerkeyError, load_dataset
from keyvalidation.datasets.freeze import freeze
from keyvalidation.datasets.sides import FreezeRequest
from keyvalidation.inference.completion import Completion
from keyvalidation.inference.stored import store_replies
from keyvalidation.intake.reading import InputFile
from keyvalidation.intake.requests import ImportRequest
from keyvalidation.labeling.queue.save_lines import SaveLines
from keyvalidation.labeling.queue.saving import Save, save_together
from keyvalidation.projects.items import import_items
from keyvalidation.store import engines
from keyvalidation.store.arrivals import with_names
from keyvalidation.store.database import Busy
from keyvalidation.store.locks import REPLIES, WHOLE_PROJECT, shared_task_lock, whole_task
from keyvalidation.store.tables import Item
from support.app import wait_until
from support.shell import COMMAND, sums, texts

both_databases = pytest.mark.both_databases
on_postgres = pytest.mark.parametrize("database", ["postgres"], indirect=True)
WAIVED = FreezeRequest(waive=("vote", "strata", "settled"), reason="a test")


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    """Whatever waits for a lock that the test itself holds fails soon."""
    monkeypatch.setattr(engines, "WAIT_SECONDS", 2)


def once(act):
    """A progress callback that does something at its first call."""
    waiting = [act]
    return lambda _: waiting and waiting.pop()()


def importing(ak, rows, meanwhile):
    request = ImportRequest(InputFile(ak.file("more.jsonl", rows)))
    return import_items(ak.project, "t", request, progress=once(meanwhile))


def lines(count):
    return [{"id": f"new{n}", "input": f"arriving {n}"} for n in range(count)]


def stored_items(ak):
    with ak.project.read() as session:
        return session.exec(select(func.count()).select_from(Item)).one()


@both_databases
def test_an_import_lets_others_write_and_its_items_appear_at_once(ak):
    ak.task(texts(3), "--labels", "yes,no", kind="label")
    person = ak.annotator("first")

    def meanwhile():
        assert stored_items(ak) > 3
        assert len(person.label_all("yes")) == 3
        assert ak("status", "t")["items"] == ak("sample", "t", "--all")["sampled"] == 3
        assert ak("row", "find", "t", "arriving")["rows"] == []
        assert len(ak("row", "find", "t")["rows"]) == 3
        assert "no item" in ak.refuses("row", "show", "t", "new0")

    assert importing(ak, lines(1500), meanwhile).imported == 1500
    assert len(ak.exported()) == 3 and len(ak("row", "find", "t", "arriving")["rows"]) == 50
    assert ak("sample", "t", "-n", 10)["traffic"] == {"all": 1503}


@both_databases
def test_an_import_that_fails_late_leaves_no_item_and_no_traffic(ak):
    ak.task([{"input": "again"}])
    rows = [{"input": "again"}, *lines(1500), {"id": "new0", "input": "another text"}]
    assert "already taken" in ak.refuses("import", "t", ak.file("more.jsonl", rows))
    assert stored_items(ak) == 1 and ak("rows", "t")[0]["weight"] == 1


@both_databases
@pytest.mark.parametrize(
    "command",
    [
        ("forget", "--containing", "arriving 7"),
        ("imports", "undo", "t", 1, "--yes"),
        ("labels", "add", "t", "maybe"),
    ],
)
def test_an_import_gives_up_whole_if_its_task_changes_under_it(ak, command):
    ak.task(texts(3), "--labels", "yes,no", kind="label")
    with pytest.raises(AnswerkeyError, match="Nothing was imported"):
        importing(ak, lines(1500), lambda: ak(*command))
    assert stored_items(ak) == ak("status", "t")["items"] <= 3


@both_databases
def test_what_a_killed_import_left_stays_hidden_and_goes_with_the_next(ak):
    ak.task(texts(3))
    process = subprocess.Popen(
        [*COMMAND, "-C", ak.root, "import", "t", ak.file("big.jsonl", lines(100_000))]
    )
    wait_until(lambda: stored_items(ak) > 3)
    process.kill()
    process.wait()
    assert ak("sample", "t", "--all")["sampled"] == 3
    assert ak("import", "t", ak.file("few.jsonl", lines(5)))["imported"] == 5
    assert stored_items(ak) == ak("status", "t")["items"] == 8


@both_databases
def test_two_imports_into_one_task_take_turns(ak):
    ak.task(texts(3))
    is_waiting, second = threading.Event(), []
    request = ImportRequest(InputFile(ak.file("few.jsonl", lines(1505)[-10:])))
    with ThreadPoolExecutor(1) as pool:

        def meanwhile():
            second.append(
                pool.submit(import_items, ak.project, "t", request, on_wait=is_waiting.set)
            )
            assert is_waiting.wait(30)

        assert importing(ak, lines(1500), meanwhile).imported == 1500
    assert (second[0].result().imported, stored_items(ak)) == (5, 1508)


@both_databases
def test_a_decision_during_a_freeze_comes_after_it_and_is_not_forgotten(ak):
    ak.task(sums(30), "--annotators", 0)
    made = freeze(ak.project, "t", WAIVED, once(lambda: ak.decide(("q1", "3", "a correction"))))
    assert (
        made.dev + made.heldout == 30 and '"key":"3"' not in (made.path / "dev.jsonl").read_text()
    )
    assert ak.freeze().name == "v2"


@both_databases
def test_a_freeze_starts_again_if_an_item_is_erased_meanwhile(ak):
    ak.task(sums(30), "--annotators", 0)

    def erase():
        # The rewriting that follows an erasure waits for readers, and the freeze is one.
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("keyvalidation.projects.erasure.reach.scrub", lambda _: None)
            ak("forget", "t", "q1")

    made = freeze(ak.project, "t", WAIVED, once(erase))
    assert made.dev + made.heldout == 29 and load_dataset(made.path).version == 1
    assert not any(b"What is 1 + 1?" in each.read_bytes() for each in made.path.iterdir())


@both_databases
def test_a_dry_run_of_a_vote_or_a_run_takes_no_lock(ak, server):
    ak.frozen(sums(5))
    ak.models(server.url, "a", "b", "c")
    with ak.project.write():
        assert ak("vote", "t", "--models", "a,b,c", "--dry-run")["calls"] == 15
        assert ak("run", "t", "--model", "a", "--dry-run")["calls"] == 4


@on_postgres
def test_tasks_do_not_block_each_other_and_replies_wait_for_none(ak):
    ak.task(texts(2), "--labels", "yes,no", kind="label")
    person = ak.annotator("first")
    with ak.project.write(whole_task("other")), ak.project.write(shared_task_lock("t")):
        assert len(person.label_all("yes")) == 2
    with ak.project.write(whole_task("t")), pytest.raises(Busy):
        person.deal()
    with ak.project.write(WHOLE_PROJECT), ak.project.write(REPLIES) as session:
        assert store_replies(session, {("r", 0): ("m", "s", Completion("text", "complete"))}, ())


@on_postgres
def test_annotators_who_reach_for_the_same_rows_never_share_too_many(ak, monkeypatch):
    monkeypatch.setattr(engines, "WAIT_SECONDS", 30)
    ak.task(texts(40), "--labels", "yes,no", kind="label")
    people = [ak.annotator(f"person-{n}") for n in range(8)]

    def work(person):
        for _ in range(25):
            for card in person.deal(want=2):
                assert person.save(card, "yes").saved

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, people))
    assert Counter(Counter(each["item"] for each in ak.exported()).values()) == {2: 40}
    assert ak("status", "t")["unvoted"] == 40


@both_databases
def test_saves_that_share_a_transaction_stay_each_persons_own(ak, monkeypatch):
    monkeypatch.setattr(engines, "WAIT_SECONDS", 30)
    ak.task(texts(20), "--labels", "yes,no", kind="label")
    people = {name: ak.annotator(name) for name in ("a", "b", "c", "gone")}
    cards = {name: person.deal(want=1)[0].id for name, person in people.items()}
    ak("people", "revoke", "gone")

    def sent(name, card):
        save = Save(receipt=f"receipt {name} {card}", card=cards[card], value="yes", guideline=1)
        return people[name].project, [save]

    own, stolen, other = save_together("t", [sent("a", "a"), sent("a", "b"), sent("b", "b")])
    assert own.saved and other.saved and "not assigned to you" in str(stolen.refused)
    assert {each["who"] for each in ak("history", "--action", "labelled")} == {"a", "b"}

    lines = SaveLines()
    with ThreadPoolExecutor(3) as pool:
        with ak.project.write():  # so that the first waits here, and the others behind it
            outcomes = []
            for name in ("a", "gone", "c"):
                project, saves = sent(name, name)
                outcomes.append(pool.submit(lines.save, project, "t", saves))
                wait_until(outcomes[-1].running)
        again, refused, saved = outcomes
        assert (
            again.result().saved and saved.result().saved and refused.exception().code == "bad_link"
        )
    assert sorted(each["annotator"] for each in ak.exported()) == ["a", "b", "c"]


def test_an_imports_batches_grow_unless_people_are_labelling(ak):
    def batch_sizes(name):
        counts = [0]
        rows = [{"input": f"{name} {n}"} for n in range(4000)]
        request = ImportRequest(InputFile(ak.file(f"{name}.jsonl", rows)))
        assert import_items(ak.project, "t", request, progress=counts.append).imported == 4000
        return [after - before for before, after in pairwise(counts)]

    ak.task([{"id": "a", "input": "a"}])
    assert batch_sizes("quiet") == [512, 1024, 2048, 416]
    ak.labels(("a", "x", "yes"))
    assert set(batch_sizes("busy")) == {512, 416}


@on_postgres
def test_a_batch_of_names_is_found_without_reading_a_task_that_has_just_grown(ak):
    odd = ["a,b", 'say "{x}"', "NULL", "back\\slash"]
    ak.task([*lines(3000), *({"id": each, "input": f"about {each}"} for each in odd)])
    read = text(
        "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 'items'"
    )
    with ak.project.read() as session:
        before = session.scalar(read)
        wanted = with_names(session, 1, [*odd, *(f"missing\0{n}" for n in range(500))])
        assert sorted(session.exec(select(Item.name).where(wanted))) == sorted(odd)
        assert session.scalar(read) - before < 100
        assert not session.exec(select(Item.name).where(with_names(session, 1, []))).all()
