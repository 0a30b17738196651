import json
import shutil
import sqlite3
from collections import Counter

import pytest

from keyvalidation.projects.erasure import reach, redacting
from support.forms import KEYED_FORM, answers, give, replies
from support.items import imported, sampled, stored
from support.model_server import error
from support.planted import API_KEY, BARE_CARD, CARD, PASSWORD, everything_in, tables_of
from support.shell import read_lines, sums

AS_IT_IS = ("--redact", "none")


def unredacted(ak, rows, *flags, kind=("--kind", "answer"), by=()):
    imported(ak, rows, *AS_IT_IS, *flags, kind=kind)
    ak("sample", "t", "--all", *by)


def scores(ak, *flags):
    return [(each["model"], each["accuracy"]) for each in ak("board", *flags)["models"]]


@pytest.mark.both_databases
def test_a_secret_goes_from_all_that_quotes_it_and_the_work_stays(ak, server):
    rows = [{"id": row["id"], "input": row["input"]} for row in sums(6)]
    rows[2] |= {"input": f"What is 2 + 2? password={PASSWORD} {API_KEY}", "paid": CARD}
    unredacted(ak, [*rows, {"id": "bad", "note": API_KEY}], "--skip-bad")
    note = f"It has {PASSWORD} in it"
    given = [(f"q{n}", who, 4, note * (n == 2)) for n in range(6) for who in "xy"]
    ak("labels", "import", "t", ak.file("l.csv", [("item", "annotator", "label", "note"), *given]))
    ak.decide(("q2", "4", note), ("q3", "4", f"someone pasted {API_KEY}"))
    edit = ("--set", "context=Sums.", "--reason", "more", "--keep-labels")
    ak("row", "edit", "t", "q2", *edit)
    ak.models(server.url, "v1", "v2", "v3", "m", "n", "j", "down", extra="retries = 0")
    server.answer = lambda call: (
        error(400, call.prompt) if call.model == "down" else f"{call.prompt[-500:]}\nANSWER: 4"
    )
    ak("vote", "t", "--models", "v1,v2,v3")
    folder = ak.freeze("--heldout", 0)
    ak("run", "t", "--model", "m,n")
    ak.run("run", "t", "--model", "down")
    duel = ak("judge", "t", "--runs", "m,n", "--models", "j")["task"]
    ak("audit", "t", "--to-task", "review")
    ak("contamination", "t", "--corpus", ak.file("corpus.txt", rows[2]["input"]))
    assert len(ak("row", "find", "t", "hunter2")["rows"]) == 1

    def work():
        states = [(each["item"], each["state"], each["labels"]) for each in ak("rows", "t")]
        return states, scores(ak, "t@v1")

    before, tables = work(), tables_of(ak)
    foreseen = ak("redact", "t", "key,card", "--dry-run")
    assert (
        tables_of(ak) == tables
        and API_KEY in (ak.root / "rejected/t/items.jsonl.jsonl").read_text()
    )
    found = ak("redact", "t", "key,card")
    assert found == foreseen and found["redacted"] == {"card": 1, "key": 2}
    assert set(found["items"]) == {"t", duel, "review"} and found["versions"] == [str(folder)]
    assert (found["labels"], found["replies"], found["rejected"]) == (2, 3 + 2, 1)
    assert work() == before and before[0][2][1] == "accepted"
    assert ak("row", "find", "t", "hunter2")["rows"] == []

    calls = len(server.calls)
    assert "erased or redacted" in ak.refuses("run", folder, "--model", "m")
    assert "Freeze t again" in ak.refuses(
        "export", "t", "--format", "csv", "--out", ak.folder / "x"
    )
    ak.freeze(waive=("strata",))
    assert len(server.calls) == calls and scores(ak, "t")[:2] == before[1][:2]
    shutil.rmtree(folder)
    ak("row", "undo-edit", "t", "q2")
    ak("backup", "--out", ak.folder / "backup.zip")
    ak("restore", ak.folder / "backup.zip", ak.root / "restored")
    held = everything_in(ak)
    assert [each for each in ("hunter2", API_KEY[8:].lower(), API_KEY, CARD) if each in held] == []

    assert ak("forget", "t", "q2")["replies"] == 3 + 2 + 1


@pytest.mark.parametrize("has_ids", [True, False])
def test_doing_it_twice_or_importing_the_file_again_changes_nothing(ak, has_ids):
    texts = [f"{API_KEY} a@x.org", f"{API_KEY} a@x.org", f"{API_KEY} A@X.org", "plain"]
    rows = [{"input": text} | ({"id": n} if has_ids else {}) for n, text in enumerate(texts)]
    unredacted(ak, rows)
    ak.labels(*[(name, "x", f"answer {n}") for n, name in enumerate(stored(ak))])
    labels = [(each["item"], each["label"]) for each in ak.exported()]
    assert ak("redact", "t", "key")["items"] and ak("redact", "t", "email")["items"]
    after = {name: (each.content, each.traffic) for name, each in stored(ak).items()}
    assert "Nothing that is stored" in ak.run("redact", "t", "all").out
    for flags in ((), AS_IT_IS):
        again = imported(ak, rows, *flags)
        assert (again["imported"], again["forgotten"]) == (0, 0)
        assert "already had" not in str(again["notes"])
    assert {name: (each.content, each.traffic) for name, each in stored(ak).items()} == after
    # The items that have become equal keep their own labels, and count as one piece of evidence.
    assert [(each["item"], each["label"]) for each in ak.exported()] == labels
    assert len({each.group for each in sampled(ak).values()}) == 2
    imported(ak, [{"id": "later", "input": texts[0]}])
    assert stored(ak)["later"].content == next(iter(after.values()))[0]


@pytest.mark.parametrize("wrap", [str, lambda text: json.dumps({"text": text}, indent=4)])
def test_highlights_and_written_answers_follow_the_text(ak, wrap):
    rows = replies(3)
    rows[0]["response"] = response = wrap(f"Use {API_KEY} now. Postage is free.")
    unredacted(ak, rows, kind=("--form", ak.file("form.toml", KEYED_FORM)))
    words = (API_KEY[:9], API_KEY[-9:], "Postage is free.")
    marks = [{"start": (at := response.rindex(each)), "end": at + len(each)} for each in words]
    said = answers(0) | {"where": json.dumps(marks), "reference": f"Use {API_KEY} now."}
    give(ak, *[(f"r{n}", who, answers(n) if n else said) for n in range(3) for who in "xy"])
    folder = ak.freeze("--heldout", 0, waive=("vote", "strata", "agreement"))
    ak("redact", "t", "key")
    now = stored(ak)["r0"].content["response"]
    placeholder = now[now.index("[KEY_") :][:14]
    given = {each["question"]: each["label"] for each in ak.exported() if each["item"] == "r0"}
    kept = [(now[each["start"] : each["end"]], each["text"]) for each in json.loads(given["where"])]
    assert kept == [(placeholder, placeholder), ("Postage is free.",) * 2]
    assert sampled(ak)["r0"].key == given["reference"] == f"Use {placeholder} now."
    shutil.rmtree(folder)
    assert API_KEY[:9] not in everything_in(ak)


def test_held_out_rows_are_redacted_unseen_and_their_copies_stay_hidden(ak):
    rows = [row | {"input": f"{row['input']} asks p{n}@x.org"} for n, row in enumerate(sums(8))]
    unredacted(ak, rows, kind=("--kind", "answer", "--annotators", 0))
    hidden = {row["id"] for row in read_lines(ak.freeze("--heldout", 0.5) / "heldout.jsonl")}
    said = ak.run("redact", "t", "email").out
    assert "8 items" in said and "What is" not in said and ak("ledger", "t") == []
    imported(ak, [row | {"id": f"copy-{row['id']}"} for row in rows])
    for name in hidden:
        assert "held out" in ak.refuses("row", "show", "t", f"copy-{name}")
    later = read_lines(ak.freeze() / "heldout.jsonl")
    assert {row["id"] for row in later} == hidden and "@" not in str(later)


def test_a_key_that_is_a_secret_and_the_decisions_on_its_answers_still_hold(ak):
    rows = [
        {"id": "card", "input": f"Which card? My card is {BARE_CARD}", "key": BARE_CARD},
        {"id": "mail", "input": "Who wrote? From ann@x.org", "key": "Ann, at ann@x.org"},
    ]
    rows[0]["check"] = {"type": "number", "value": int(BARE_CARD)}
    unredacted(ak, rows, kind=("--kind", "answer", "--annotators", 0))
    folder = ak.freeze("--heldout", 0, waive=("vote", "strata", "checks"))
    said = {"card": f"ANSWER: {BARE_CARD}", "mail": "ANSWER: the owner of ann@x.org"}
    lines = [{"id": name, "model": "m", "reply": reply} for name, reply in said.items()]
    ak("score", "t", "--replies", ak.file("replies.jsonl", lines))
    ak(
        "audit",
        "t",
        "--decisions",
        ak.file("d.csv", [("id", "model", "correct"), ("mail", "m", "yes")]),
    )
    assert ak("board", "t")["models"][0]["correct"] == 2
    ak("redact", "t", "card,email")
    ak.freeze(waive=("vote", "strata", "checks"))
    assert [ak("board", each)["models"][0]["correct"] for each in ("t@v1", "t@v2")] == [2, 2]
    shutil.rmtree(folder)
    assert BARE_CARD not in everything_in(ak) and "ann@" not in everything_in(ak)


def test_the_labels_of_an_undone_import_come_back_to_its_redacted_items(ak):
    rows = [{"input": f"Hello {API_KEY}"}, {"input": "plain"}]
    unredacted(ak, rows)
    ak.labels(*[(name, "x", f"{n} {API_KEY}") for n, name in enumerate(stored(ak))][:1])
    ak("imports", "undo", "t", 1, "--yes")
    assert imported(ak, rows)["returned"] == 1 and API_KEY not in tables_of(ak)


@pytest.mark.parametrize("by", ["who", "cluster"])
def test_the_strata_lose_the_values_and_keep_their_rows(ak, by):
    people = ["zebediah@x.org"] * 150 + [f"quince{n}@x.org" for n in range(50)]
    rows = [{"input": f"parcel {n} of {who}", "who": who, "key": n} for n, who in enumerate(people)]
    kind = ("--kind", "answer", "--annotators", 0)
    unredacted(ak, rows, kind=kind, by=("--by", by, "--clusters", 2))
    ak("redact", "t", "email")
    assert "zebediah" not in everything_in(ak) and "quince" not in everything_in(ak)
    frozen = read_lines(ak.freeze("--heldout", 0) / "dev.jsonl")
    assert sum(row["weight"] for row in frozen) == pytest.approx(200)
    # These clusters differed by nothing else.
    sizes = sorted(Counter(row["stratum"] for row in frozen).values())
    assert sizes == ([50, 150] if by == "who" else [200])


def test_forget_reaches_the_strata_and_the_rejected_rows_too(ak):
    rows = [{"input": f"parcel {n}", "who": "ann" if n else "zebediah"} for n in range(200)]
    bad = [{"who": "Zebediah"}, {"who": "ann"}]
    unredacted(ak, rows + bad, "--skip-bad", by=("--by", "who"))
    assert ak("forget", "--containing", "input")["rejected"] == 0
    assert ak("forget", "--containing", "zebediah")["rejected"] == 1
    assert "zebediah" not in everything_in(ak).lower()
    assert len(read_lines(ak.root / "rejected/t/items.jsonl.jsonl")) == 1


def test_a_reply_that_arrives_about_the_old_text_is_not_stored(ak, server):
    unredacted(ak, [{"input": API_KEY, "key": "4"}], kind=("--kind", "answer", "--annotators", 0))
    ak.models(server.url, "v1", "v2", "v3")

    def answer(call):
        if len(server.calls) == 1:
            redacting.redact(ak.project, "t", ["key"], [], dry_run=False)
        return f"{call.prompt}\nANSWER: 4"

    server.answer = answer
    ak.run("vote", "t", "--models", "v1,v2,v3")
    assert server.calls and API_KEY not in tables_of(ak)


def test_a_failure_changes_nothing_or_says_what_is_left(ak, monkeypatch):
    unredacted(ak, [{"id": "ann@x.org", "input": API_KEY}])
    for mistake in (("cards",), (), ("none",), ("--redact-pattern", "(")):
        assert "Traceback" not in ak.refuses("redact", "t", *mistake)

    def fail(*_):
        raise sqlite3.OperationalError("database or disk is full")

    with monkeypatch.context() as patch:
        patch.setattr(reach, "drop_copies", fail)
        assert ak.run("redact", "t", "key").code and API_KEY in tables_of(ak)
    with monkeypatch.context() as patch:
        patch.setattr(reach, "scrub", fail)
        assert "The values are redacted, but" in ak.run("redact", "t", "key").err
    ak("backup", "--out", backup := ak.root / "backups" / "before-upgrade.zip")
    imported(ak, [{"id": "later", "input": "bob@x.org"}])
    found = ak("redact", "t", "all")
    assert (found["ids"], found["backups"]) == (1, [str(backup)])
    assert API_KEY not in everything_in(ak)


def test_an_item_that_was_redacted_and_then_forgotten_stays_out(ak):
    rows = [{"id": "x", "input": f"{API_KEY} a@x.org +44 20 7946 0958"}, {"id": "y", "input": "Hi"}]
    unredacted(ak, rows)
    for kind in ("email", "phone"):
        ak("redact", "t", kind)
    ak("forget", "t", "x")
    assert imported(ak, rows)["forgotten"] == 1
