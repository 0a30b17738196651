import pytest

from keyvalidation.rows import indexing
from keyvalidation.rows.filters import RowFilter
from keyvalidation.rows.finding import every_row, find_rows
from keyvalidation.tasks.current import read_task
from support.app import wait_until
from support.router import labelled, score, without_fraud
from support.shell import read_lines, texts

pytestmark = pytest.mark.both_databases


def ids(ak, *arguments):
    return [each["item"] for each in ak("row", "find", "t", *arguments)["rows"]]


def matching(ak, **filters):
    return [each.item for each in every_row(ak.project, "t", RowFilter.of(filters))]


@pytest.mark.parametrize("indexed", [500, 0])
def test_a_search_finds_words_in_any_case_and_script_in_its_own_task_only(ak, monkeypatch, indexed):
    monkeypatch.setattr(indexing, "_AT_A_TIME", indexed)
    inputs = [
        "Where is my Parcel?",
        "我的订单还没有到",
        "Café crème, order 4121",
        [{"role": "user", "content": "parcels and refunds"}],
        "订书机 单独",
    ]
    ak.task([{"id": f"r{n}", "input": each} for n, each in enumerate(inputs)])
    ak.task([{"id": "other", "input": "parcel 订单"}], name="u")
    for search, found in {
        "PARCEL": ["r0", "r3"],
        "parcel refund": ["r3"],
        "订单": ["r1"],
        "订": ["r1", "r4"],
        "cafe 4121": ["r2"],
        "r2": ["r2"],
        'parcel" OR *': [],
        "role": [],
        "arcel": [],
        "wh": [],
    }.items():
        assert ids(ak, search) == found, search
    assert "no letter or digit" in ak.refuses("row", "find", "t", "%%")
    ak("import", "t", ak.file("more.jsonl", [{"id": "late", "input": "a late parcel"}]))
    assert ids(ak, "parcel", "--state", "unsampled") == ["late"]
    ak(
        "row",
        "edit",
        "t",
        "r0",
        "--set",
        "input=Where is my box?",
        "--keep-labels",
        "--reason",
        "typo",
    )
    assert (ids(ak, "parcel"), ids(ak, "box")) == (["r3", "late"], ["r0"])


def test_a_search_is_whole_while_the_index_is_not_and_the_app_fills_it(ak, monkeypatch):
    def is_behind():
        with read_task(ak.project, "t") as (session, task):
            return indexing.is_behind(session, task.id)

    monkeypatch.setattr(indexing, "_AT_A_TIME", 3)
    ak.task([{"id": f"r{n:02}", "input": f"late\n{('card', 'parcel')[n % 2]}"} for n in range(40)])
    parcels = [f"r{n:02}" for n in range(1, 40, 2)]

    def check():
        wanted = RowFilter("Parcel late")
        page = find_rows(ak.project, "t", wanted, "-id", skip=5, limit=5)
        assert [each.item for each in page.rows] == parcels[::-1][5:10] and page.total == 20
        assert matching(ak, search="parcel") == parcels

    check()
    assert is_behind()
    indexing.index_in_background(ak.project, "t")
    wait_until(lambda: not is_behind())
    check()


def test_each_filter_gives_the_rows_behind_its_count(ak):
    labelled(ak)
    ak.labels(("m0", "y", "fraud"))
    assert (
        ids(ak, "--state", "disputed") == matching(ak, given="billing", against="fraud") == ["m0"]
    )
    assert ids(ak, "--label", "fraud") == [f"m{n}" for n in range(3, 24, 4)]
    assert len(matching(ak, annotator="y", given="fraud")) == 7
    ak("row", "correct", "t", "m0", "--key", "billing", "--reason", "It is a charge.")
    ak.freeze("--heldout", 0)
    entry = score(ak, "bot", without_fraud)["models"][0]
    wrong = ids(ak, "--model", "bot", "--verdict", "wrong")
    assert len(wrong) == entry["wrong"] == entry["confusion"]["fraud"]["billing"] == 6
    assert matching(ak, model="bot", key="fraud", answer="billing") == wrong
    assert len(matching(ak, within=1)) == 24


def test_pages_follow_the_order_and_repeat_nothing(ak):
    ak.task(texts(25))
    pages = [find_rows(ak.project, "t", RowFilter(), "-id", skip, 10) for skip in (0, 10, 20)]
    assert [row.item for page in pages for row in page.rows] == sorted(
        (f"m{n}" for n in range(25)), reverse=True
    )
    assert {page.total for page in pages} == {25}


def test_a_held_out_row_is_in_no_search_and_opens_only_through_the_ledger(ak):
    labelled(ak)
    row, other, *_ = read_lines(ak.freeze("--heldout", 0.5) / "heldout.jsonl")
    found = ak("row", "find", "t", row["item"]["input"])
    assert (found["rows"], found["total"], found["held_out"]) == ([], 0, 12)
    assert len(ids(ak)) == 12
    for command in (
        ["show"],
        ["correct", "--key", "fraud", "--reason", "x"],
        ["drop", "--reason", "x"],
    ):
        assert "held out" in ak.refuses("row", command[0], "t", row["id"], *command[1:])
    assert ak("ledger", "t") == []
    assert ak("row", "show", "t", row["id"], "--heldout")["versions"][0]["split"] == "heldout"
    assert len(ak("ledger", "t")) == 1
    assert "held out" in ak.refuses("row", "show", "t", other["id"])


def test_a_story_holds_labels_decisions_versions_and_replies(ak):
    labelled(ak)
    ak.freeze("--heldout", 0)
    score(ak, "bot")
    ak("row", "correct", "t", "m0", "--key", "fraud", "--reason", "The card was stolen.")
    assert "v1 still has it as it was" in ak.run("row", "show", "t", "m0").out
    ak.freeze()
    story = ak("row", "show", "t", "m0")
    assert [(each["who"], each["answers"][""]) for each in story["labels"]] == [
        ("x", "billing"),
        ("y", "billing"),
    ]
    assert [each["reason"] for each in story["decisions"]] == ["The card was stolen."]
    assert [(each["key"], each["replies"][0]["verdict"]) for each in story["versions"]] == [
        ("fraud", "wrong"),
        ("billing", "correct"),
    ]
