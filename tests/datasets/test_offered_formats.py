"""A page offers a format only if the export would be made."""

from keyvalidation.datasets.exports import FORMATS, formats_for, zipped
from keyvalidation.datasets.versions import open_version
from support.shell import sums


def test_pairs_are_not_offered_for_answers_nor_a_harness_for_whole_runs(ak):
    ak.frozen(sums(30), "--heldout", 0)
    answers = open_version(ak.project, "t", 1)
    assert formats_for(answers) == [each for each in FORMATS if each != "pairs"]

    check = {"type": "actions", "calls": [{"name": "cancel", "arguments": {}}], "among": ["cancel"]}
    ak.add([{"id": "run", "input": "Cancel my order.", "check": check}])
    ak.freeze("--heldout", 0)
    runs = open_version(ak.project, "t", 2)
    assert all(zipped(runs, each) for each in formats_for(runs))
    assert formats_for(runs) == ["dev", "huggingface", "csv", "xlsx"]
