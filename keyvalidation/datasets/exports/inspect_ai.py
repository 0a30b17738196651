"""A task for Inspect."""

from keyvalidation.datasets.exports.bundle import Bundle

_TASK = """
from anyio import to_thread  # noqa: E402
from inspect_ai import Task, task  # noqa: E402
from inspect_ai.dataset import Sample  # noqa: E402
from inspect_ai.scorer import CORRECT, INCORRECT, NOANSWER, Score, metric, scorer, stderr  # noqa: E402
from inspect_ai.scorer import SampleScore, value_to_float  # noqa: E402
from inspect_ai.solver import generate  # noqa: E402


def marks(scores):
    right = value_to_float()
    return [(right(each.score.value), each.score.metadata["undecided"]) for each in scores]


@metric
def accuracy():
    def compute(scores: list[SampleScore]):
        return accuracy_of(marks(scores))

    return compute


@metric
def at_least():
    def compute(scores: list[SampleScore]):
        return sum(right for right, _ in marks(scores)) / len(scores)

    return compute


@metric
def undecided():
    def compute(scores: list[SampleScore]):
        return sum(is_undecided for _, is_undecided in marks(scores)) / len(scores)

    return compute


@scorer(metrics=[accuracy(), stderr(cluster="group"), at_least(), undecided()])
def answerkey():
    async def score(state, target):
        given = state.metadata, state.output.completion
        # A judge's call must not hold up the others, and Math-Verify needs the main thread.
        found = await to_thread.run_sync(verdict_on, *given) if "judged" in given[0] else verdict_on(*given)
        value = CORRECT if found.verdict == "correct" else NOANSWER if found.undecided else INCORRECT
        return Score(
            value=value, answer=found.answer, explanation=why(found), metadata={"undecided": found.undecided}
        )

    return score


def located(turn):
    # Inspect looks for a file from the working directory.
    if isinstance(turn["content"], str):
        return turn
    paths = ({"image": str(HERE / each["image"])} if "image" in each else {} for each in turn["content"])
    return {**turn, "content": [each | path for each, path in zip(turn["content"], paths)]}


@task
def NAME():
    samples = [
        Sample(
            id=row["id"],
            input=list(map(located, row["prompt"])),
            target=row["key"],
            metadata={name: row[name] for name in row.keys() - {"id", "prompt", "key", "canary"}},
        )
        for row in ROWS
    ]
    return Task(dataset=samples, solver=generate(), scorer=answerkey())
"""


def write(bundle: Bundle) -> None:
    bundle.add_scorer("task.py", _TASK.replace("NAME", bundle.name))
    bundle.describe(
        f"pip install inspect-ai {bundle.requirements}\ninspect eval task.py --model PROVIDER/MODEL"
    )
