import random

from keyvalidation.analysis.reviews import linkage
from keyvalidation.analysis.reviews.notes import WrittenNote, group_notes

THEMES = [
    "invented refund policy deadline clause".split(),
    "wrong language replied spanish german".split(),
    "rude tone sarcastic curt dismissive".split(),
]


def simulated_notes(count):
    chance = random.Random(0)
    return [
        WrittenNote(f"m{n}", "note", " ".join([*chance.sample(THEMES[n % 3], 3), str(n)]))
        for n in range(count)
    ]


def members(grouped):
    return sorted([each.item for each in group.notes] for group in grouped.groups)


def test_the_notes_of_two_people_on_thousands_of_rows_are_grouped():
    grouped = group_notes(simulated_notes(4500))
    assert [len(each.notes) for each in grouped.groups] == [1500] * 3


def test_notes_beyond_those_that_are_linked_join_their_groups_or_form_their_own(monkeypatch):
    texts = ["timeout server", "server timeout again", "unlike anything"]
    notes = [*simulated_notes(300), *(WrittenNote(each, "note", each) for each in texts)]
    whole = group_notes(notes)
    monkeypatch.setattr(linkage, "MOST_LINKED", 30)
    in_parts = group_notes(notes)
    assert members(in_parts) == members(whole) and len(whole.groups) == 4
    assert [each.text for each in in_parts.alone] == ["unlike anything"]
