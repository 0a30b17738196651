"""Logs in which a few inputs hold much of the traffic."""

from collections import Counter

import pytest

from support.shell import read_lines, sums

COUNTS = [max(400 // (n + 1), 1) for n in range(400)]
COMMON = 20
TRUTH = sum(COUNTS[:COMMON]) / sum(COUNTS)  # for a model that gets only the common inputs right


@pytest.fixture
def logs(ak):
    lines = [
        {"input": row["input"], "key": row["key"]}
        for row, count in zip(sums(400), COUNTS, strict=True)
        for _ in range(count)
    ]
    ak("task", "add", "t", "--kind", "answer", "--annotators", 0)
    ak("import", "t", ak.file("logs.jsonl", lines))
    return ak


def board(ak):
    rows = read_lines(ak.freeze("--heldout", 0) / "dev.jsonl")
    said = [
        {
            "id": row["id"],
            "model": "m",
            "reply": f"ANSWER: {row['key'] if int(row['key']) < 2 * COMMON else 1}",
        }
        for row in rows
    ]
    return ak("score", "t", "--replies", ak.file("replies.jsonl", said))


def test_the_default_draw_takes_the_common_inputs_and_its_weights_add_up(logs):
    logs("sample", "t", "-n", 30)
    assert logs("sample", "t", "-n", 80)["draw"] == "traffic"
    rows = logs("rows", "t")
    assert sum(row["weight"] for row in rows) == pytest.approx(sum(COUNTS))
    assert sorted((row["weight"] for row in rows), reverse=True)[:5] == COUNTS[:5]
    found = board(logs)
    assert found["unseen_traffic"] == 0
    assert found["models"][0]["weighted_to_traffic"]["value"] == pytest.approx(TRUTH, abs=0.06)
    assert "in proportion to their traffic" in (logs.root / "datasets/t/v1/README.md").read_text()


def test_an_even_draw_that_misses_the_common_inputs_says_so(logs):
    assert logs("sample", "t", "-n", 25, "--seed", 1, "--draw", "even")["unseen_traffic"] > 0.2
    found = board(logs)
    rate = found["models"][0]["weighted_to_traffic"]
    assert found["unseen_traffic"] > 0.2 and rate["value"] < TRUTH < rate["high"]
    assert "These rows stand for" in logs.run("board", "t").out


def test_an_even_sample_can_be_topped_up_by_traffic(logs):
    logs("sample", "t", "-n", 25, "--seed", 1, "--draw", "even")
    assert logs("sample", "t", "-n", 80, "--draw", "traffic")["unseen_traffic"] == 0
    assert sorted((row["weight"] for row in logs("rows", "t")), reverse=True)[:5] == COUNTS[:5]


def test_a_shrunk_sample_has_the_rows_and_weights_of_a_smaller_draw(logs):
    logs("sample", "t", "-n", 30, "--seed", 4)
    small = {row["item"]: row["weight"] for row in logs("rows", "t")}
    logs("sample", "t", "-n", 90)
    logs("sample", "t", "-n", 30, "--shrink")
    assert {row["item"]: row["weight"] for row in logs("rows", "t")} == pytest.approx(
        small, rel=0.1
    )


def week(number, count=600):
    return [
        {"id": f"{number}-{n}", "input": f"Case {number}-{n}", "response": "Done."}
        for n in range(count)
    ]


def label_the_sample(ak, rating):
    ak.labels(*[(row["item"], "simulated", rating(row)) for row in ak("rows", "t")])


def good_in_week_one(row):
    return 2 if row["item"].startswith("1-") else 1


@pytest.fixture
def two_weeks(ak):
    """Every reply of the first week is good, and none of the second. Only the first is sampled."""
    ak("task", "add", "t", "--kind", "rating", "--labels", "1,2", "--annotators", 1)
    ak("import", "t", ak.file("one.jsonl", week(1)))
    ak("sample", "t", "-n", 150)
    label_the_sample(ak, good_in_week_one)
    ak("import", "t", ak.file("two.jsonl", week(2)))
    return ak


def corrected(ak):
    verdicts = [(each["id"], "j", 2 - n % 2) for n, each in enumerate(week(1) + week(2))]
    file = ak.file("verdicts.csv", [("item", "judge", "verdict"), *verdicts])
    return ak("judge", "t", "--verdicts", file)["rates"][-1]["corrected"]


def test_after_a_top_up_each_week_weighs_as_much_as_its_traffic(two_weeks):
    two_weeks("sample", "t", "-n", 200, "--seed", 9)
    weights = Counter(row["weight"] for row in two_weeks("rows", "t"))
    assert weights == {4: 150, 12: 50}
    label_the_sample(two_weeks, good_in_week_one)
    (found,) = two_weeks("findings", "t")["questions"]
    assert (found["unseen_traffic"], found["answers"][1]["rate"]["value"]) == (
        0,
        pytest.approx(0.5),
    )
    assert corrected(two_weeks)["value"] == pytest.approx(0.5, abs=0.01)
    folder = two_weeks.freeze("--heldout", 0, waive=("vote", "strata", "agreement"))
    assert Counter(row["weight"] for row in read_lines(folder / "dev.jsonl")) == weights


@pytest.mark.parametrize("is_topped_up", [False, True])
def test_until_the_new_week_is_reviewed_rates_say_that_they_stand_for_half(two_weeks, is_topped_up):
    if is_topped_up:
        two_weeks("sample", "t", "-n", 200)
    (found,) = two_weeks("findings", "t")["questions"]
    assert found["unseen_traffic"] == 0.5
    assert found["answers"][1]["rate"]["low"] < 0.5 and corrected(two_weeks)["low"] < 0.5
    for command in ("findings", "judge"):
        said = " ".join(two_weeks.run(command, "t").out.split())
        assert "stand for 50% of the traffic" in said and "all traffic" not in said


def test_undoing_the_new_week_leaves_the_first_standing_for_all(two_weeks):
    two_weeks("sample", "t", "-n", 200)
    two_weeks("imports", "undo", "t", 2, "--yes")
    assert two_weeks("findings", "t")["questions"][0]["unseen_traffic"] == 0
    assert {row["weight"] for row in two_weeks("rows", "t")} == {4}


def test_a_common_input_that_nobody_has_reviewed_is_unseen_and_no_rare_row_stands_for_it(ak):
    ak("task", "add", "t", "--kind", "rating", "--labels", "1,2", "--annotators", 1)
    lines = [{"input": f"Case {n}", "response": "Done."} for n in [0] * 300 + [*range(1, 301)]]
    ak("import", "t", ak.file("logs.jsonl", lines))
    ak("sample", "t", "-n", 40)
    rare = [row["item"] for row in ak("rows", "t") if row["weight"] < 300]
    ak.labels(*[(item, "simulated", 2) for item in rare[:20]])
    assert ak("findings", "t")["questions"][0]["unseen_traffic"] == 0.5


def test_rows_that_are_reviewed_so_far_stand_for_a_whole_sample_of_every_item(ak):
    ak.task(week(1, 100), "--labels", "1,2", "--annotators", 1, kind="rating")
    ak.labels(*[(each["id"], "simulated", 2) for each in week(1, 20)])
    assert ak("findings", "t")["questions"][0]["unseen_traffic"] == 0


def test_a_stratum_that_redaction_renames_keeps_its_waves(ak):
    ak("task", "add", "t", "--kind", "rating", "--labels", "1,2", "--annotators", 1)
    for number, size in ((1, 150), (2, 200)):
        rows = [{**each, "stratum": "desk@example.org"} for each in week(number)]
        ak("import", "t", ak.file("week.jsonl", rows))
        ak("sample", "t", "-n", size)
    ak("redact", "t", "email")
    ak(
        "import",
        "t",
        ak.file("week.jsonl", [{**each, "stratum": "desk@example.org"} for each in week(3)]),
    )
    assert ak("sample", "t", "-n", 200, "--dry-run")["unseen_traffic"] == 0.3333
    assert Counter(row["weight"] for row in ak("rows", "t")) == {4: 150, 12: 50}


def test_the_board_says_what_part_of_todays_traffic_its_version_stands_for(logs):
    logs("sample", "t", "-n", 80)
    before = board(logs)
    logs("import", "t", logs.file("later.jsonl", sums(sum(COUNTS), 1000)))
    assert logs("board", "t")["traffic_since"] == before["traffic"] == sum(COUNTS)
    assert "which are 50% of today's" in " ".join(logs.run("board", "t").out.split())
