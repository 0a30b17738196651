"""All that is known of a task's judges, and what they say of its models."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from keyvalidation.blocks import Block, Grid
from keyvalidation.errors import AnswerkeyError, require_known
from keyvalidation.evaluation.bouts import Bout, pairwise_task
from keyvalidation.evaluation.judges import biases
from keyvalidation.evaluation.judges.cards import Card, report_card
from keyvalidation.evaluation.judges.hearing import Hearing, load_hearing
from keyvalidation.evaluation.judges.panel import authors_in, judged_task, task_judges
from keyvalidation.evaluation.judges.rates import Rate, model_rates, stratum_weights
from keyvalidation.intake.strata import Census, latest_sample
from keyvalidation.kinds.pairwise import ORDERS
from keyvalidation.labeling.agreement import round_agreement
from keyvalidation.labeling.cases import find_item
from keyvalidation.models.catalog import Identity
from keyvalidation.stats.estimate import Estimate
from keyvalidation.store.project import Project
from keyvalidation.store.tasks import load_task
from keyvalidation.wording import counted, dollars, listed, shorten


@dataclass(frozen=True)
class JudgeReport:
    """`annotators` and `annotators_alpha` are their agreement with each other."""

    task: str
    paired: bool
    judges: list[Card]
    annotators: Estimate
    annotators_alpha: Estimate
    people_prefer_longer: Estimate | None
    rates: list[Rate]
    notes: list[str]

    @property
    def blocks(self) -> list[Block]:
        if not self.judges:
            return ["No judge has seen this task yet."]
        return [
            *(each.sentence for each in self.judges),
            *self.notes,
            *self._cards(),
            self._rates(),
        ]

    def _cards(self) -> Iterator[Block]:
        cards = self.judges
        rows: list[list[object]] = [
            [
                each.shown,
                each.compared,
                _percent(each.agreement),
                _shown(each.alpha, Estimate.as_number),
                dollars(each.cost),
            ]
            for each in cards
        ]
        if self.annotators.value is not None:
            rows.append(
                [
                    "Annotators, with each other",
                    None,
                    _percent(self.annotators),
                    _shown(self.annotators_alpha, Estimate.as_number),
                    None,
                ]
            )
        yield Grid(["Judge", "Rows", "Agreement", "Alpha", "Cost"], rows, "Against people")
        rows = [
            [
                each.shown,
                each.consistent,
                each.flipped,
                each.uncontrolled,
                each.unreadable,
                each.failed,
                _percent(each.consistency),
                _percent(each.first_slot),
            ]
            for each in cards
            if self.paired or each.unreadable or each.failed
        ]
        yield Grid(
            [
                "Judge",
                "Consistent",
                "Flipped",
                "Uncontrolled",
                "Unreadable",
                "Failed",
                "Same both ways",
                "First slot",
            ],
            rows,
            "Verdicts",
        )
        rows = [
            [
                each.shown,
                *(_shown(lean, Estimate.as_points) for lean in each.leans.values()),
                *[_percent(each.prefers_longer)] * self.paired,
            ]
            for each in cards
        ]
        rows += [["People", None, None, None, _percent(self.people_prefer_longer)]] * self.paired
        header = [
            "Judge",
            "Length",
            "Formatting",
            "Own family",
            *["Prefers the longer"] * self.paired,
        ]
        yield Grid(header, rows, "Leanings, beyond the people's")
        yield (
            "A leaning is what a feature adds to the judge's score among rows that people scored alike. "
            "So a judge can lean to length, and yet pick the longer response no more often than people do."
        )

    def _rates(self) -> Grid:
        header = [
            "Model",
            "Items",
            "Judged",
            *["At equal length"] * self.paired,
            "Labelled",
            "By people",
            "Corrected",
            "Labels saved",
        ]
        rows = [
            [
                each.model,
                each.items,
                _percent(each.judged),
                *[_percent(each.length_controlled)] * self.paired,
                each.labelled,
                _percent(each.people),
                _percent(each.corrected),
                each.labels_saved,
            ]
            for each in self.rates
        ]
        return Grid(header, rows, "Win rates" if self.paired else "Pass rates")


def _shown(figure: Estimate | None, style: Callable[[Estimate], str]) -> str | None:
    return None if figure is None or figure.value is None else style(figure)


def _percent(figure: Estimate | None) -> str | None:
    return _shown(figure, Estimate.as_percent)


def judge_report(project: Project, task_name: str) -> JudgeReport:
    with project.read() as session:
        task = judged_task(session, task_name)
        hearing, annotators = load_hearing(session, task), round_agreement(session, task).figures
        sample = latest_sample(session, task.id)
    authors = authors_in(project, task, (each.item.meta for each in hearing.items))
    sizes = Census(**sample.census).items if sample else {}
    weights, paired = stratum_weights(hearing, sizes), task.kind.has_sides
    settled = [(each, each.people) for each in hearing.items if each.people]
    notes = list(_notes(hearing))
    if weights and (missing := sorted(sizes.keys() - weights.keys())):
        notes.append(
            f"Nobody has labelled a judged row in {listed(missing)}, so the corrected rates may be off."
        )
    return JudgeReport(
        task.name,
        paired,
        [report_card(hearing, judge, authors) for judge in hearing.judges],
        annotators.percent,
        annotators.alpha,
        biases.prefers_longer(settled) if paired else None,
        model_rates(hearing, weights),
        notes,
    )


def _notes(hearing: Hearing) -> Iterator[str]:
    for judge in hearing.judges:
        shown = Identity(**judge.identity).shown
        if judge.caution:
            yield judge.caution
        if judge.max_length:
            yield f"{shown} saw only the first {counted(judge.max_length, 'character')} of each response."
    if len(hearing.judges) > 1:
        yield "The rates average the judges, with one voice for each family."
    if keys := hearing.sources["key"]:
        yield f"On {counted(keys, 'row')} nobody labelled here, so “people” is the key as it was given."
    for source, makers in (("simulated", "simulated annotators"), ("model", "a model")):
        if count := hearing.sources[source]:
            yield f"“People” here includes {counted(count, 'label')} by {makers}."


def differing_rows(project: Project, task_name: str, card: Card, limit: int = 30) -> Grid:
    with project.read() as session:
        task, rows = load_task(session, task_name), []
        for each in card.differs[:limit]:
            item = find_item(session, task, each.item)
            said = [
                task.kind.describe(value, task.content(item)) for value in (each.judge, each.people)
            ]
            shown = "\n".join(
                f"{panel.title}: {shorten(panel.text, 300)}" for panel in task.panels(item)
            )
            rows.append([each.item, *said, shown])
    return Grid(["Item", "The judge", "People", "Text"], rows, "Rows where it differs")


def judge_names(project: Project, task_name: str) -> dict[str, str]:
    """Each judge's name, and how it is shown."""
    with project.read() as session:
        return {
            each.name: Identity(**each.identity).shown
            for each in task_judges(session, load_task(session, task_name))
        }


def judges_bouts(
    project: Project, task_name: str, names: Sequence[str]
) -> tuple[list[Bout], list[str]]:
    """What these judges chose, for a ranking, and what must be said beside it."""
    with project.read() as session:
        task = pairwise_task(session, task_name)
        if not (known := {each.name: each for each in task_judges(session, task)}):
            raise AnswerkeyError(f"No judge has seen {task.name}. Use `answerkey judge` first.")
        for name in names:
            require_known("--judge", name, known)
        hearing = load_hearing(session, task, [known[name] for name in dict.fromkeys(names)])
    outcomes = ((each, hearing.panel_outcome(each)) for each in hearing.items)
    bouts = [
        Bout.of(each.item, each.group, 0.5 if abs(mean - 0.5) < 1e-9 else round(mean))
        for each, mean in outcomes
        if mean is not None
    ]
    notes = [
        f"These are the verdicts of {listed(Identity(**each.identity).shown for each in hearing.judges)}."
    ]
    if any(
        set(ORDERS) - own.parts.keys() for each in hearing.items for own in each.opinions.values()
    ):
        notes.append("They are uncontrolled: some pairs were judged in one order only.")
    return bouts, notes + [each.caution for each in hearing.judges if each.caution]
