import json
import shutil
from pathlib import Path

import pytest

from keyvalidation import load_dataset
from support import release, release_of_kinds
from support.shell import answerkey

RELEASES = sorted(Path(__file__).with_name("released").iterdir())
WITH_KINDS = [each for each in RELEASES if (each / "kinds").exists()]


def each_of(releases):
    return pytest.mark.parametrize("folder", releases, ids=lambda each: each.name)


def promised(folder):
    return json.loads((folder / "promised.json").read_bytes())


@each_of(RELEASES)
def test_its_api_and_flags_are_still_there(folder):
    now = release.api()
    for name, parameters in promised(folder)["api"].items():
        in_order = [each for each in parameters if each != "columns"]  # **columns always comes last
        assert now[name][: len(in_order)] == in_order and set(parameters) <= set(now[name]), name
    assert set(promised(folder)["flags"]) <= set(release.flags())


@each_of(RELEASES)
@pytest.mark.parametrize(
    "stored", ["project", "backup", pytest.param("backup onto PostgreSQL", marks=pytest.mark.slow)]
)
def test_its_project_opens_whole_with_every_json_field(folder, stored, tmp_path, request):
    if stored == "project":
        shutil.unpack_archive(folder / "project.zip", tmp_path)
    else:
        target = (
            ["--database", request.getfixturevalue("postgres").new_database()]
            if "onto" in stored
            else []
        )
        assert answerkey("restore", folder / "backup.zip", tmp_path, *target).code == 0
    found = release.reports(tmp_path, promised(folder)["fields"])
    assert release.stored_facts(found) == promised(folder)["facts"]
    for line, fields in promised(folder)["fields"].items():
        assert set(fields) <= release.fields(found[line]), line


@each_of(RELEASES)
def test_its_dataset_verifies_and_scores(folder):
    for dataset in map(load_dataset, [folder / "dataset", *folder.glob("dataset-*")]):
        scores = dataset.score({row.id: f"ANSWER: {row.key}" for row in dataset.rows()})
        assert scores.correct == dataset.manifest["rows"]["dev"] > 0


@each_of(WITH_KINDS)
def test_its_criteria_files_and_runs_open_and_no_reply_is_paid_for_again(folder, tmp_path):
    kinds = promised(folder)["kinds"]
    assert answerkey("restore", folder / "kinds/backup.zip", tmp_path).code == 0
    assert release_of_kinds.stored_facts(tmp_path) == kinds["facts"]
    for name, facts in kinds["frozen"].items():
        assert release_of_kinds.frozen_facts(folder / "kinds" / name) == facts
    planned = answerkey("-C", tmp_path, *release_of_kinds.RUN, "--dry-run", "--json").json
    assert planned["stored"] and (planned["calls"], planned["judge_calls"]) == (0, 0)


@each_of(WITH_KINDS)
def test_its_dev_copy_carries_the_projects_scores(folder, tmp_path):
    copy = shutil.copytree(folder / "kinds/dev-copy", tmp_path / "copy")
    assert release_of_kinds.scores(tmp_path, copy) == promised(folder)["kinds"]["facts"]["scores"]
