"""An order of models from pairwise choices."""

from collections.abc import Iterator

from keyvalidation.analysis.ranking import RankedModel, Ranking
from keyvalidation.reports.blocks import Block, Columns, TextTable, joined, table_of
from keyvalidation.reports.labels.origins import labels_not_by_people
from keyvalidation.reports.output import JsonObject, json_of
from keyvalidation.reports.scores.judges import held_out_notes
from keyvalidation.wording import counted, listed


def ranking_json(ranking: Ranking) -> JsonObject:
    printed = json_of(
        ranking, without="lead is_shrunk unnamed judged artificial_labels", missing=ranking.missing
    )
    return printed | {"sentence": _sentence(ranking), "notes": list(_notes(ranking))}


def ranking_blocks(ranking: Ranking) -> list[Block]:
    columns: Columns[RankedModel] = {
        "Model": lambda each: each.model,
        "Log-strength (95% interval)": lambda each: each.strength.as_number(),
        "Wins": lambda each: each.wins,
        "Ties": lambda each: each.ties,
        "Losses": lambda each: each.losses,
    }
    if any(each.rating for each in ranking.models):
        columns["Rating"] = lambda each: each.rating and each.rating.as_number()
    if ranking.models[-1].set > 1:
        columns["Set"] = lambda each: each.set
    return [_sentence(ranking), table_of(ranking.models, columns), *_notes(ranking)]


def win_table(ranking: Ranking) -> TextTable:
    names = [each.model for each in ranking.models]
    met = {
        (each.model, each.against): f"{each.wins}–{each.ties}–{each.losses}"
        for each in ranking.matrix
    }
    rows = [[name, *(met.get((name, other)) for other in names)] for name in names]
    return TextTable(["Won–tied–lost", *names], rows, "Win matrix")


def _sentence(ranking: Ranking) -> str:
    first, second = (each.model for each in ranking.models[:2])
    pairs = ranking.comparisons + ranking.unnamed + ranking.missing
    missing = (
        f"{ranking.missing:,} of {pairs:,} pairs are left out, because a call failed, was not made or gave "
        "no verdict, so this order may change. Judge them again to finish."
    )
    return joined(
        ranking.missing and missing,
        f"On {counted(ranking.comparisons, 'comparison')}, {first} leads. Against {second}, the next, "
        f"its expected win rate is {ranking.lead.as_percent()}.",
        not ranking.lead.excludes(0.5) and "No significant difference observed between the two.",
    )


def _notes(ranking: Ranking) -> Iterator[str]:
    for each in labels_not_by_people(ranking.artificial_labels):
        yield f"The order rests on {each}."
    if judged := ranking.judged:
        yield f"These are the verdicts of {listed(judged.judges)}."
        if judged.is_uncontrolled:
            yield "They are uncontrolled: some pairs were judged in one order only."
        yield from judged.cautions
        yield from held_out_notes(judged.held_out)
    if (sets := ranking.models[-1].set) > 1:
        yield (
            f"The comparisons fall into {sets} sets that never meet. Strengths compare only within "
            "a set. Add pairs that cross them."
        )
    if ranking.is_shrunk:
        extremes = [
            f"{each.model} {'is unbeaten' if each.wins else 'never won'}"
            for each in ranking.models
            if not each.ties and not (each.wins and each.losses)
        ]
        yield (
            f"{listed(extremes) or 'Some models never lost to the rest'}, so the data set no limit "
            "on the gap. A weak prior keeps the strengths finite: trust the order more than the sizes."
        )
    if ranking.length_effect:
        yield (
            f"Strengths are at equal length. The effect of length is {ranking.length_effect.as_number()}; "
            "above 0, longer responses win more."
        )
    if any(each.rating for each in ranking.models):
        yield "The ratings' intervals take the anchors as exact."
    if ranking.unnamed:
        yield f"Left out: {counted(ranking.unnamed, 'pair')} without two different models' names."
