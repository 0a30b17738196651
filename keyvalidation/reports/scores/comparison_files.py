"""A comparison as one page, in HTML or Markdown, for someone who does not use answerkey."""

from collections.abc import Iterator, Sequence

from keyvalidation.analysis.comparing import Comparisons
from keyvalidation.analysis.differences import Contender, Differences, read_differences
from keyvalidation.datasets.frozen import FrozenVersion
from keyvalidation.reports.blocks import Block, TextTable, drawn, joined
from keyvalidation.reports.documents import Bullets, Document, Folded, Heading, Headline, Part
from keyvalidation.reports.figures import EmbeddedFigures
from keyvalidation.reports.scores import plain
from keyvalidation.reports.scores.comparison_cases import example_parts
from keyvalidation.reports.scores.comparisons import (
    comparison_headline,
    comparison_notes,
    comparisons_table,
)
from keyvalidation.reports.scores.verdicts import plain_verdict, scope_of
from keyvalidation.runs.metrics import GRADE
from keyvalidation.splits import DEV
from keyvalidation.store.project import Project
from keyvalidation.wording import counted, dollars, listed, quoted

_ALIKE = 0.05  # two costs or times that differ by less than this share are about the same
_PARTS = {"label": "Answer is “{}”", "stratum": "{}", "criterion": "Meets “{}”"}


def comparison_document(
    project: Project, dataset: FrozenVersion, result: Comparisons, split: str = DEV
) -> Document:
    """`as_html` and `as_markdown`, in reports/documents.py, give the file's bytes."""
    pairs, first = read_differences(project, dataset, result, split), result.comparisons[0]
    verdicts = (plain_verdict(result, each.comparison) for each in pairs)
    runs = [pairs[0].runs[0], *(each.runs[1] for each in pairs)]
    parts: list[Part] = [Headline(each.tone, each.sentence, each.detail) for each in verdicts]
    parts += _scores(result, runs)
    parts += [Heading("Cost and speed"), Bullets([_price(*each.runs) for each in pairs])]
    if cautions := list(_cautions(dataset, result, runs)):
        parts += [Heading("Keep in mind"), Bullets(cautions)]
    for pair in pairs:
        against = f", against {pair.comparison.b}" if pairs[1:] else ""
        parts += [Heading(f"What changed most{against}"), *_changes(pair, result)]
        parts += example_parts(pair, against)
    method: list[Block] = [
        comparison_headline(result),
        comparisons_table(result),
        f"The test is {first.test}.",
    ]
    parts.append(Folded(plain.SPECIALISTS, drawn([*method, *comparison_notes(result)])))
    return Document(
        f"{first.a} compared with {listed(each.comparison.b for each in pairs)}",
        plain.about_the_test(dataset.task, dataset.version, first.rows, split),
        parts,
        EmbeddedFigures(dataset.read),
    )


def _scores(result: Comparisons, runs: Sequence[Contender]) -> Iterator[Part]:
    metric = result.comparisons[0].metric
    scores = [(each.entry, each.score) for each in runs]
    heading = "Score" if metric == GRADE else "Passes" if result.has_criteria else "Right"
    times = [None if each.seconds is None else f"{each.seconds:.2f} s" for each in runs]
    yield Heading(f"The scores{scope_of(metric)}")
    yield plain.score_bars(scores)
    yield plain.scores_table(scores, heading, {"Usual time": times})
    yield joined(
        plain.RANGE_MEANING,
        "The models are compared case by case, which can tell them apart even where ranges overlap.",
    )
    if others := [each for each in result.comparisons if each.metric != metric]:
        said = (plain_verdict(result, each).sentence for each in others)
        yield Folded(f"{counted(len(others), 'further comparison')}", list(said))


def _price(one: Contender, other: Contender) -> str:
    a, b = one.entry.shown, other.entry.shown
    costs = [plain.cost_of_a_thousand(each.entry) for each in (one, other)]
    if costs[0] is None or costs[1] is None:
        unknown = (name for name, cost in zip((a, b), costs, strict=True) if cost is None)
        said = f"The cost of {' and '.join(unknown)} was not recorded."
    else:
        figures = f"{dollars(costs[0])} against {dollars(costs[1])} for 1,000 replies"
        said = f"{a} costs {_ratio(costs[0], costs[1], 'more', 'less')} {b}: {figures}."
    if one.seconds and other.seconds:
        ratio = _ratio(one.seconds, other.seconds, "longer", "less time")
        said += f" A reply from {a} takes {ratio} one from {b}."
    return said


def _ratio(one: float, other: float, more: str, less: str) -> str:
    if abs(one - other) <= _ALIKE * other:
        return "about the same as"
    if not other:
        return f"{more} than"
    if one >= 2 * other:
        return f"{one / other:,.1f} times as {'much' if more == 'more' else 'long'} as"
    return f"{abs(one / other - 1):.0%} {more if one > other else less} than"


def _cautions(
    dataset: FrozenVersion, result: Comparisons, runs: Sequence[Contender]
) -> Iterator[str]:
    entries, a = [each.entry for each in runs], result.comparisons[0].a
    for other, labels in result.lost_labels.items():
        answers = listed(map(quoted, labels), 5)
        yield f"Unlike {other}, {a} never gets a case right whose answer is {answers}."
    for name in result.outdated:
        yield f"The latest run of {name} is unfinished, so these figures are of an earlier one."
    yield from plain.judge_cautions(entries, result.judged_by, result.judge_agreement)
    yield from plain.run_cautions(entries)
    gates = dataset.manifest["gates"]
    waived = {each["name"]: each["reason"] for each in gates if each["state"] == "waived"}
    yield from plain.set_cautions(waived, dataset.manifest["labels"]["by_source"])


def _changes(pair: Differences, result: Comparisons) -> Iterator[Part]:
    each = pair.comparison
    same = each.rows - each.a_better - each.b_better - each.open_rows
    yield joined(
        each.open_rows < each.rows
        and f"{each.a} did better on {plain.cases(each.a_better)}, and worse on {each.b_better:,}.",
        same and f"On {same:,} they did equally well.",
        each.open_rows and f"{plain.cases(each.open_rows)} cannot be compared until graded.",
        each.is_corrected
        and "These counts are before any adjustment, so they need not add up to the gap above.",
    )
    if pair.shifts:
        rows = [
            [
                _PARTS[one.kind].format(one.name),
                one.rows,
                one.won,
                one.lost,
                f"{one.won - one.lost:+,}",
            ]
            for one in pair.shifts
        ]
        yield TextTable(["Kind of case", "Cases", "Better", "Worse", "Net"], rows)
        yield joined(
            pair.further_shifts and f"{counted(pair.further_shifts, 'other kind')} changed less.",
            "This says where to look. A change of a few cases may be chance.",
        )
    if not result.has_criteria:
        yield from _mistakes(pair)


def _mistakes(pair: Differences) -> Iterator[TextTable]:
    """Count each run's replies by what became of them. A sort that neither has is left out."""
    counts = [
        {
            "Right": each.correct,
            "A wrong answer": each.wrong - each.declined,
            "Declined to answer": each.declined,
            "No answer could be found in it": each.unreadable - each.undecided,
            "Not graded yet": each.undecided,
            "Missing": each.failed,
        }
        | {f"Of the wrong ones: {name}": count for name, count in each.faults.items()}
        for each in (run.entry for run in pair.runs)
    ]
    rows = [[name, *(own.get(name, 0) for own in counts)] for name in counts[0] | counts[1]]
    header = ["Replies", pair.comparison.a, pair.comparison.b]
    yield TextTable(header, [row for row in rows if any(row[1:])])
