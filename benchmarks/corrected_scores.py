"""How near the corrected score comes to people's, over many draws, and how often its interval covers.

Usage: python benchmarks/corrected_scores.py FOLDER [DRAWS]. FOLDER is the public data's evouna.

Errors are from people's score on all the replies. The interval also allows for the choice of rows,
which is why it covers that score more often than 95%.
"""

import random
import sys
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import numpy as np
from public_written import read_lines

from keyvalidation.analysis.deciding.sample import Draw, Mark, decided_sample, sampled_pools
from keyvalidation.analysis.run_scores import RunScores
from keyvalidation.runs.scoring import score_fields

DECISIONS = 100


def scores_by_model(folder, name):
    rows = {each["id"]: each for each in read_lines(folder / f"{name}-questions.jsonl")}
    found = defaultdict(list)
    for each in read_lines(folder / f"{name}-replies.jsonl"):
        value, *aliases = (row := rows[each["id"]])["key"]
        check = {"type": "written", "value": value, "aliases": aliases, "question": row["input"]}
        pool = score_fields(check, each["reply"])["pool"]
        verdict = "correct" if each["people_correct"] else "wrong"
        own = {"row": each["id"], "repeat": 0, "reply_id": 1, "pool": pool, "verdict": verdict}
        score = Mark(**dict.fromkeys(Mark._fields) | own)
        found[each["model"]].append(score)
    return found


def one_draw(scores, seed):
    pools = sampled_pools(scores, str(seed), DECISIONS)
    drawn = {each.row for pool in pools for each in pool.members[: pool.drawn]}
    marks = [each._replace(by_people=each.row in drawn) for each in scores]
    places, size = {each.row: at for at, each in enumerate(scores)}, len(scores)
    found = RunScores(np.arange(size), np.ones(size), *np.zeros((5, size)))
    found.sample, _ = decided_sample(marks, Draw(str(seed), DECISIONS), places)
    return found.score(np.ones(size, dtype=bool))


def main():
    folder, draws = Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 300
    print("Set       Model      Mean error  Plain sample's  Bias   Coverage  Half-width")
    for name in ("nq", "triviaqa"):
        for model, scores in scores_by_model(folder, name).items():
            rights = [each.verdict == "correct" for each in scores]
            truth, found = fmean(rights), [one_draw(scores, seed) for seed in range(draws)]
            plain = [fmean(random.Random(seed).sample(rights, DECISIONS)) for seed in range(draws)]
            print(
                f"{name:9} {model:10} {100 * fmean(abs(each.value - truth) for each in found):10.2f}"
                f"  {100 * fmean(abs(each - truth) for each in plain):14.2f}"
                f"  {100 * fmean(each.value - truth for each in found):+.2f}"
                f"  {fmean(each.low <= truth <= each.high for each in found):8.1%}"
                f"  {50 * fmean(each.high - each.low for each in found):10.1f}"
            )


if __name__ == "__main__":
    main()
