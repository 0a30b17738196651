"""Rows that show the same picture stay on one side of the split."""

from collections import Counter

import pytest
from sqlalchemy import update

from keyvalidation.store.tables import AttachedFile
from keyvalidation.tasks.held_out import held_out_items, repeating_held_out
from support.attaching import ONE, PDF, url
from support.items import sampled, stored
from support.media import document, drawing, picture, saved
from support.receipts import copy_of, receipt
from support.shell import sums

LONG = (
    "Read the receipt below with care, and give the total that the customer paid, as a number with "
    "two decimals and no currency sign, counting every tax and tip that is printed on it but none "
    "that was written in by hand afterwards, whatever the ink or the language may be"
)


def shown(files, start=0):
    rows = sums(len(files), start)
    lists = (each if isinstance(each, list) else [each] for each in files)
    return [row | {"images": list(map(url, own))} for row, own in zip(rows, lists, strict=True)]


def sizes(ak):
    return sorted(Counter(each.group for each in sampled(ak).values()).values(), reverse=True)


def held_out(ak, task_id=1):
    with ak.project.read() as session:
        ids = held_out_items(session, task_id)
    return {name for name, item in stored(ak).items() if item.id in ids}


@pytest.mark.parametrize("has_sketches", [True, False])
def test_copies_of_a_picture_share_a_group_whatever_the_question(ak, has_sketches):
    copies = [ONE, copy_of(ONE, quality=60), copy_of(ONE, 0.5), copy_of(ONE, 1.5, "PNG")]
    ak("task", "add", "t", "--kind", "answer")
    ak(
        "import",
        "t",
        ak.file("t.jsonl", shown([*copies, PDF, PDF, document(1), *map(picture, range(1, 9))])),
    )
    if not has_sketches:
        with ak.project.write() as session:
            session.exec(update(AttachedFile).values(sketch=None))
    assert "6 share a picture or a PDF" in ak("sample", "t", "--all")["notes"][0]
    assert sizes(ak) == [4, 2, *[1] * 9]


@pytest.mark.parametrize("question", ["Total?", LONG])
def test_thirty_receipts_of_one_template_are_thirty_groups(ak, question):
    files = [saved(receipt(n)) for n in range(20)] + [
        saved(receipt(0, 20 + n / 100)) for n in range(10)
    ]
    ak.task([{"input": question, "image": url(each)} for each in files])
    assert sizes(ak) == [1] * 30


def test_a_long_question_that_a_few_rows_ask_of_different_pictures_joins_none(ak):
    rows = shown(list(map(picture, range(20))))
    ak.task([row | {"input": LONG} for row in rows[:4]] + rows[4:])
    assert sizes(ak) == [1] * 20


def test_a_picture_in_other_colours_is_another_picture(ak):
    red, green = drawing(0), drawing(0)
    red.paste((200, 60, 60), (0, 0, 60, 60))
    green.paste((60, 131, 60), (0, 0, 60, 60))  # as bright as the red
    ak.task(shown([saved(red), saved(green)]))
    assert sizes(ak) == [1, 1]


@pytest.mark.parametrize(("with_logo", "others"), [(20, 0), (17, 60)])
def test_a_logo_makes_no_group(ak, with_logo, others):
    files = [picture(n, size=(60, 40)) for n in range(1, 1 + with_logo + others)]
    ak.task(shown([[ONE, each] for each in files[:with_logo]] + files[with_logo:]))
    assert set(sizes(ak)) == {1}


@pytest.fixture
def frozen(ak):
    """A picture of a held-out row and one of a dev row. Every row has a logo too."""
    files = {f"q{n}": picture(n + 1) for n in range(20)}
    ak.frozen(shown([[ONE, each] for each in files.values()]), "--heldout", 0.3)
    hidden = held_out(ak)
    return files[min(hidden)], files[min(files.keys() - hidden)]


@pytest.mark.parametrize("task", ["t", "u"])
def test_a_held_out_picture_holds_out_every_new_row_that_shows_it(ak, frozen, task):
    before, (hidden, seen) = held_out(ak), frozen
    rows = shown([*[[ONE, copy_of(hidden, 0.6)]] * 12, [ONE, seen], [ONE, picture(99)]], start=100)
    if task == "u":
        ak.task(rows, "--annotators", 0, name="u")
    else:
        ak.add(rows)
    assert held_out(ak, 1 + (task == "u")) - before == {row["id"] for row in rows[:12]}


def test_a_row_whose_picture_only_another_task_has_is_not_said_to_form_a_group(ak, frozen):
    ak("task", "add", "u", "--kind", "answer")
    ak("import", "u", ak.file("u.jsonl", shown([[frozen[0]], [picture(99)]], start=100)))
    assert "share a picture" not in ak.run("sample", "u", "--all").out


def test_an_item_outside_the_sample_repeats_a_held_out_row_by_its_picture(ak, frozen):
    ak("import", "t", ak.file("more.jsonl", shown([[ONE, each] for each in frozen], start=100)))
    items = stored(ak)
    with ak.project.read() as session:
        found = repeating_held_out(
            session, {name: items[name].content for name in ("q100", "q101")}
        )
    assert found == {"q100"}
