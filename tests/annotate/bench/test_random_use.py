from support.random_annotator import RandomAnnotator
from support.random_maintainer import RandomMaintainer


def test_after_random_use_the_export_is_what_the_person_meant(studio):
    """benchmarks/random_use.py runs this at length."""
    kinds = ("label", "multisearch", "checklist", "answer")
    person = RandomAnnotator(studio, seed=1, actions=200, kinds=kinds, outage_every=200)
    assert person.check() > 20
    assert all(person.counts[each] for each in ("reload", "back", "actions in an outage"))


def test_after_random_use_of_the_desks_by_one_who_labels_the_record_is_what_they_meant(studio):
    person = RandomMaintainer(studio, seed=2, actions=200)
    assert person.check() > 25
    assert all(
        person.counts[each]
        for each in ("undo", "label", "corrections", "labels and decisions waiting")
    )
