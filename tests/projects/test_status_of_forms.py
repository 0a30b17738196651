"""Home, Agreement and a row's page say the same of a form with criteria as its desk does."""

from support import forms


def test_a_dispute_beside_the_criteria_is_counted_and_named_but_is_no_gate(ak):
    forms.form_task(ak, "rag")
    second = {n: forms.answers(n) for n in range(30)}
    for n in range(0, 30, 3):
        second[n] |= {"problem": "incomplete"}
    second[1] = {"correct": "no", "grounded": "yes", "problem": "refused"}
    first = [(f"r{n}", "x", forms.answers(n)) for n in range(30)]
    forms.give(ak, *first, *[(f"r{n}", "y", given) for n, given in second.items()])

    assert ak("status", "t")["next"]["sentence"] == "Adjudicate 11 disputed rows."
    said = {each["question"]: each["sentence"] for each in ak("agreement", "t")["questions"]}
    assert "80% gate" in said["correct"]
    assert "gate" not in said["problem"] and "A freeze does not wait" in said["problem"]
    story = ak.run("row", "show", "t", "r3").out
    assert "Still disputed: problem." in story and "The annotators agree" not in story
    assert "reference: no answer" in ak.run("row", "show", "t", "r2").out
