import pytest

from keyvalidation.errors import AnswerkeyError
from keyvalidation.rows.changes import correct_key
from keyvalidation.rows.story import row_story
from support.router import TOPICS, given, labelled, stored_labels
from support.shell import read_lines

pytestmark = pytest.mark.both_databases


def test_a_change_from_a_stale_page_is_refused(ak):
    labelled(ak)
    seen = row_story(ak.project, "t", "m0").version
    correct_key(ak.project, "t", "m0", "fraud", "first tab", seen)
    with pytest.raises(AnswerkeyError, match="has changed since"):
        correct_key(ak.project, "t", "m0", "delivery", "second tab", seen)
    ak("row", "undo-decision", "t", "m0", "--reason", "It was right before.")
    assert ak("row", "show", "t", "m0")["key"] == "billing"
    assert "No decision stands" in ak.refuses(
        "row", "undo-decision", "t", "m0", "--reason", "again"
    )


def test_an_edit_keeps_labels_or_sets_them_aside_until_it_is_undone(ak):
    labelled(ak)
    before = given(ak)
    ak("row", "edit", "t", "m0", "--set", "input=mended", "--keep-labels", "--reason", "typo")
    assert given(ak) == before
    edited = ak(
        "row",
        "edit",
        "t",
        "m1",
        "--set",
        "input=another",
        "--label-again",
        "--reason",
        "wrong text",
    )
    assert (edited["labels_set_aside"], ak("status", "t")["labels_needed"]) == (2, 2)
    assert ak("row", "undo-edit", "t", "m1")["labels_returned"] == 2
    assert given(ak) == before and ak("row", "show", "t", "m1")["content"]["input"] == "birch hcrib"


def test_a_bulk_drop_is_undone_with_the_keys_that_it_covered(ak):
    labelled(ak)
    ak("row", "correct", "t", "m0", "--key", "fraud", "--reason", "stolen")
    assert ak("row", "drop", "t", "--import", 1, "--reason", "a slip")["rows"] == 24
    assert ak("row", "drop", "t", "--import", 1, "--reason", "a slip")["passed_over"] == 24
    (drop,) = ak("drops", "list", "t")
    assert ak("drops", "undo", "t", drop["number"])["rows"] == 24
    assert (ak("status", "t")["dropped"], stored_labels(ak)) == (0, 48)
    assert ak("row", "show", "t", "m0")["key"] == "fraud"
    assert "No drop" in ak.refuses("drops", "undo", "t", drop["number"])


def test_a_row_that_is_sent_to_review_waits_there(ak):
    labelled(ak)
    ak("row", "review", "t", "m2", "--reason", "It looks like fraud.")
    assert ak("status", "t")["contested"] == 1
    assert "It looks like fraud." in ak.run("row", "show", "t", "m2").out


def test_an_edit_cannot_copy_a_held_out_row_into_dev(ak):
    labelled(ak)
    folder = ak.freeze()
    dev, hidden = (read_lines(folder / f"{split}.jsonl")[0] for split in ("dev", "heldout"))
    editing = ("row", "edit", "t", dev["id"], "--keep-labels", "--reason", "a typo", "--set")
    assert "give away a held-out one" in ak.refuses(
        *editing, f"input={hidden['item']['input'].upper()}!"
    )
    assert ak.freeze() == folder
    ak(*editing, "input=something else")


def test_dropping_an_import_takes_its_held_out_rows_too(ak):
    labelled(ak)
    ak.freeze()
    assert ak("row", "drop", "t", "--import", 1, "--reason", "the wrong file")["rows"] == 24
    assert ak("ledger", "t") == []


def frozen_stories(ak):
    """Return a dev row and a held-out one, which are long enough to be nearly copied."""
    rows = [
        {"id": f"s{n}", "input": " ".join(f"{topic}{ending}" for ending in "abcdefgh"), "key": n}
        for n, topic in enumerate(TOPICS)
    ]
    folder = ak.frozen(rows)
    return (read_lines(folder / f"{split}.jsonl")[0] for split in ("dev", "heldout"))


def refused_freeze(ak):
    waivers = ("--waive", "vote", "--waive", "strata", "--reason", "a test")
    return " ".join(ak.refuses("freeze", "t", *waivers, code=1).split())


def test_a_freeze_refuses_an_edit_that_nearly_copies_a_held_out_row(ak):
    dev, hidden = frozen_stories(ak)
    text = f"input=Some 7 words come first. {hidden['item']['input']}"
    ak("row", "edit", "t", dev["id"], "--keep-labels", "--reason", "a typo", "--set", text)
    assert f"Since the edit of {dev['id']}, a dev row would give away" in refused_freeze(ak)
    ak("row", "drop", "t", dev["id"], "--reason", "a copy")
    ak.freeze()
    ak("row", "restore", "t", dev["id"], "--reason", "a slip")
    assert dev["id"] in refused_freeze(ak)
    ak("row", "undo-edit", "t", dev["id"])
    assert ak.freeze().name == "v3"


def test_a_freeze_refuses_an_edit_that_copies_a_dev_row_into_the_held_out_ones(ak):
    dev, hidden = frozen_stories(ak)
    ak("row", "show", "t", hidden["id"], "--heldout")
    text = f"input={dev['item']['input']}"
    ak("row", "edit", "t", hidden["id"], "--keep-labels", "--reason", "a typo", "--set", text)
    assert f"Since the edit of {hidden['id']}," in refused_freeze(ak)


def test_a_new_row_that_is_edited_into_a_copy_follows_the_held_out_row(ak):
    _, hidden = frozen_stories(ak)
    ak.add([{"id": name, "input": f"A {name} row.", "key": "1"} for name in ("same", "near")])
    for name, opening in (("same", ""), ("near", "Some 7 words come first. ")):
        text = f"input={opening}{hidden['item']['input']}"
        ak("row", "edit", "t", name, "--keep-labels", "--reason", "a typo", "--set", text)
    assert "held out" in ak.refuses("row", "show", "t", "same")
    assert {"same", "near"} <= {each["id"] for each in read_lines(ak.freeze() / "heldout.jsonl")}
