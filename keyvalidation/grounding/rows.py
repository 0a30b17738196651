"""Puzzles as rows to import: in a paragraph, a long document or a table."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from random import Random
from typing import Any, Literal

from keyvalidation.checks.reading.abstention import ABSTENTION
from keyvalidation.grounding.chinese import CHINESE
from keyvalidation.grounding.english import ENGLISH
from keyvalidation.grounding.facts import Fact, Puzzle
from keyvalidation.grounding.formulas import value_of, written
from keyvalidation.grounding.puzzles import HARD, STRATA
from keyvalidation.grounding.world import World
from keyvalidation.hashing import digest

LANGUAGES = {"en": ENGLISH, "zh": CHINESE}
MAX_LENGTH = 500_000  # much more would use up the invented names and years
_IN_TIME = ("planned", "actual", "first correction", "second correction")
_SENTENCES_IN_A_PARAGRAPH = 7


@dataclass(frozen=True)
class Recipe:
    """A long form has about `length` characters. `position` runs from 0, its start, to 1."""

    seed: int = 0
    language: str = "en"
    strata: Sequence[str] = tuple(STRATA)
    form: Literal["paragraph", "document", "table"] = "paragraph"
    length: int = 0
    position: float = 0.5


def generate(recipe: Recipe, rows: int) -> Iterator[dict[str, Any]]:
    """The strata take turns. A row does not depend on how many are asked for."""
    for number in range(rows):
        stratum = recipe.strata[number % len(recipe.strata)]
        for attempt in count():
            random = Random(f"{recipe.seed} {number} {stratum} {attempt}")
            world = World(LANGUAGES[recipe.language], random)
            puzzle = STRATA[stratum](world)
            key = _answer(puzzle.formula)
            traps = {name: _answer(each) for name, each in puzzle.traps.items()}
            values = [each and value_of(each) for each in (puzzle.formula, *puzzle.traps.values())]
            # A model could fairly round a key with more decimals, and be marked wrong.
            if len(set(values)) == len(values) and len(key.partition(".")[2]) <= 2:
                break
        question = world.language.question(puzzle.question, random)
        context = _context(world, puzzle, recipe)
        yield {
            "id": f"ng-{digest([context, question])[:12]}",
            "context": context,
            "input": question,
            "key": key,
            "stratum": stratum,
            "sanity_gate": stratum != HARD,
            "traps": traps,
            "formula": puzzle.formula,
            "entities": sorted({each.site for each in puzzle.facts}),
        }


def _answer(formula: str | None) -> str:
    if formula is None:
        return ABSTENTION
    value = value_of(formula)
    assert value is not None, formula
    return written(value, formula)


def _context(world: World, puzzle: Puzzle, recipe: Recipe) -> str:
    language, random = world.language, world.random
    notes = [language.note(each, random) for each in puzzle.notes]
    facts = _shuffled(puzzle.facts, random)
    if recipe.form == "table":

        def line(fact: Fact) -> str:
            return f"| {' | '.join(language.table_row(fact))} |"

        lines = list(map(line, facts))
        before, after = _padding(world, puzzle, recipe, line, sum(map(len, lines + notes)))
        titles = language.table_header
        header = [f"| {' | '.join(titles)} |", "|---" * len(titles) + "|"]
        return "\n".join([*header, *before, *lines, *after, "", language.space.join(notes)]).strip()
    worded = partial(language.statement, random=random)
    sentences = list(map(worded, facts))
    for sort, note in zip((each.sort for each in puzzle.notes), notes, strict=True):
        sentences.insert(random.randint(0, len(sentences)) if sort == "unit" else 0, note)
    before, after = _padding(world, puzzle, recipe, worded, sum(map(len, sentences)))
    paragraphs = [*_in_paragraphs(before), sentences, *_in_paragraphs(after)]
    return "\n\n".join(map(language.space.join, paragraphs))


def _in_paragraphs(sentences: list[str]) -> list[list[str]]:
    step = _SENTENCES_IN_A_PARAGRAPH
    return [sentences[start : start + step] for start in range(0, len(sentences), step)]


def _shuffled(facts: list[Fact], random: Random) -> list[Fact]:
    """The facts in any order, except that the versions of one figure follow each other in time."""
    versions = defaultdict(list)
    for fact in sorted(facts, key=lambda each: -_IN_TIME.index(each.status)):
        versions[fact.site, fact.measure, fact.period].append(fact)
    order = random.sample(facts, len(facts))
    return [versions[each.site, each.measure, each.period].pop() for each in order]


def _padding(
    world: World, puzzle: Puzzle, recipe: Recipe, worded: Callable[[Fact], str], used: int
) -> tuple[list[str], list[str]]:
    """The same sorts of figure, for other companies."""
    measures = list(dict.fromkeys(each.measure for each in puzzle.facts))
    lines, seen = [], set()
    while used < recipe.length:
        figure = world.any_site(), world.random.choice(measures), world.period()
        if figure not in seen:
            seen.add(figure)
            lines.append(worded(Fact(*figure, world.any_value(figure[1]))))
            used += len(lines[-1]) + len(world.language.space)
    cut = round(recipe.position * len(lines))
    return lines[:cut], lines[cut:]
