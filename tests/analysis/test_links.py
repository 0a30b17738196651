"""Every count that is a link equals what the link opens. The runs are simulated, from a seed."""

import random

import pytest

from keyvalidation.analysis.audit import audit
from keyvalidation.analysis.board import read_board
from keyvalidation.analysis.comparing import compare
from keyvalidation.analysis.flips import WAYS, read_flips
from keyvalidation.analysis.trend import read_trend
from keyvalidation.datasets.versions import open_version
from keyvalidation.reports.scores.audit import audit_tables
from keyvalidation.reports.scores.board import board_details
from keyvalidation.reports.scores.board_metrics import metrics_table
from keyvalidation.reports.scores.label_scores import confusion_grid, mistakes_table
from keyvalidation.reports.scores.trend import trend_table
from keyvalidation.rows.filters import RowFilter
from keyvalidation.rows.finding import find_rows
from keyvalidation.runs.stored import current_runs
from support.forms import answers, form_task, give, replies
from support.model_server import error
from support.record_rules import links
from support.shell import read_lines, sums

LABELS = ("billing", "delivery", "fraud")
MODELS = ("first", "second")


def three_versions(ak, server, seed):
    """Each version adds rows, drops some and corrects keys. Each model is then run afresh."""
    draw, is_labelled = random.Random(seed), seed % 2 == 0
    values = LABELS if is_labelled else ("11", "22", "33")
    rows = [row | {"key": draw.choice(values), "stratum": draw.choice("ab")} for row in sums(48)]
    flags = ("--labels", ",".join(LABELS)) if is_labelled else ()
    ak.task(rows[:24], "--annotators", 0, *flags, kind="label" if is_labelled else "answer")
    ak.models(server.url, *MODELS, extra="retries = 0\nconcurrency = 1")
    for version in (1, 2, 3):
        if version > 1:
            ak.add(rows[12 * version : 12 * version + 12])
            dropped, *corrected = rows[4 * version : 4 * version + 4]
            ak.decide(
                (dropped["id"], "", "unclear", "drop"),
                *[(row["id"], draw.choice(values), "a slip", "") for row in corrected],
                header=("item", "label", "reason", "action"),
            )
        ak.freeze("--heldout", 0)

        def answer(call, version=version):
            own = random.Random(f"{seed} {version} {call.model} {call.number}")
            if (version, call.model) == (3, "second") and own.random() < 0.2:
                return error(400)
            one, other = own.sample(values, 2)
            key = rows[call.number]["key"]
            hedged, declined = f"It is {one} or {other}.", "I don't have that report."
            return own.choice([f"ANSWER: {key}", f"ANSWER: {one}", hedged, declined, "Hmm."])

        server.answer = answer
        for model in MODELS:
            ak.run("run", "t", "--model", model, "--fresh")
        ak.run("run", "t", "--model", "second", "--name", f"build-{version}")
    decide_at_random(ak, draw)
    path = ak.file("few.jsonl", [{"id": "q0", "model": "partial", "reply": "ANSWER: 0"}])
    ak.run("score", "t", "--replies", path)


def decide_at_random(ak, draw):
    """People decide half of the open replies."""
    path = ak.folder / "decisions.jsonl"
    ak("audit", "t", "--decide", "all", "--out", path)
    lines = [each | {"correct": draw.random() < 0.5} for each in read_lines(path)[::2]]
    if lines:
        ak("audit", "t", "--decisions", ak.file(path.name, lines))


def opened(ak, link):
    """Count what the link's page lists."""
    asked = link.query
    if link.page == "rows":
        return find_rows(ak.project, "t", RowFilter.of(asked)).total
    attempts, versions = (asked["attempt"], asked["before"]), str(asked["versions"]).split(",")
    return read_flips(
        ak.project, "t", attempts, asked["show"], versions=[*map(int, versions)]
    ).total


def mismatches(ak, found):
    counts = [each for each in found if isinstance(each.value, int)]
    assert counts
    return [(each, total) for each in counts if (total := opened(ak, each)) != each.value]


@pytest.mark.parametrize("seed", range(4))
def test_each_count_equals_the_rows_behind_its_link(ak, server, seed):
    three_versions(ak, server, seed)
    for since in (1, 2):
        assert mismatches(ak, links(trend_table(read_trend(ak.project, "t", since)))) == []
    for dataset in (open_version(ak.project, "t", number) for number in (1, 3)):
        board = read_board(ak.project, dataset)
        blocks = [metrics_table(board, "standings"), *board_details(board)]
        for entry in board.models:
            blocks += [confusion_grid(board, entry), mistakes_table(board, entry)]
        assert mismatches(ak, links(*blocks)) == []

        found = audit(ak.project, dataset)
        suspects = {each.model: each.suspects for each in found.models}
        for link in links(*audit_tables(found)):
            assert link.query["version"] == dataset.version
            if link.query.get("verdict") == "suspect":
                assert opened(ak, link) == suspects[link.query["model"]]

        gap = compare(ak.project, dataset, MODELS[0], MODELS[1:]).comparisons[0]
        attempts = tuple(current_runs(ak.project, dataset, "dev")[name].id for name in MODELS)
        for way, count in zip(WAYS, (gap.b_better, gap.a_better, gap.open_rows), strict=True):
            flips = read_flips(ak.project, "t", attempts, way, limit=100)
            assert flips.total == len(flips.shown) == count
            for label, rows in flips.by_label.items():
                assert read_flips(ak.project, "t", attempts, way, label).total == rows


def test_a_findings_count_opens_the_rows_of_its_own_version_and_split(ak):
    form_task(ak, rows=replies(20))
    give(ak, *[(f"r{n}", who, answers(n)) for n in range(20) for who in "xy"])
    ak.freeze("--heldout", 0.3, waive=("vote", "strata", "agreement"))
    ak.add(replies()[20:])
    give(ak, *[(f"r{n}", who, answers(n)) for n in range(20, 30) for who in "xy"])
    ak.freeze(waive=("vote", "strata", "agreement"))
    lines = [{"id": f"r{n}", "model": "m", "reply": "No."} for n in range(20)]
    ak.run("score", "t@v1", "--replies", ak.file("replies.jsonl", lines))
    board = read_board(ak.project, open_version(ak.project, "t", 1))
    assert mismatches(ak, links(*board_details(board))) == []
