"""The strata. Each of the sanity gate's tests one failure; the hard one stacks traps."""

from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from typing import Any

from keyvalidation.grounding.facts import Fact, Note, Period, Puzzle, Question
from keyvalidation.grounding.world import World

HARD = "ng-hard"


def _like(world: World, fact: Fact, **changes: Any) -> Fact:
    return replace(fact, value=world.near(fact.value), **changes)


def _other_year(world: World, fact: Fact) -> Fact:
    year = fact.period.year + world.random.choice((-1, 1))
    return _like(world, fact, period=replace(fact.period, year=year))


def _other_site(world: World, fact: Fact) -> tuple[Fact, list[Note]]:
    """A near-miss name always comes with a note that it is another company."""
    if world.random.random() < 0.35:
        annex = world.language.annex.format(fact.site)
        return _like(world, fact, site=annex), [Note("separate", fact.site, annex)]
    return _like(world, fact, site=world.site()), []


def _any_fact(world: World) -> Fact:
    measure = world.random.choice([world.amount, world.amount, world.count])()
    return world.fact(world.site(), measure, world.period())


def _unrelated(world: World, least: int, most: int) -> list[Fact]:
    return [_any_fact(world) for _ in range(world.random.randint(least, most))]


def lookup(world: World) -> Puzzle:
    others = _unrelated(world, 2, 3)
    if world.random.random() < 0.2:
        fact = Fact(world.site(), world.count(), world.period(), Decimal(0))
        none_traps = {"none taken for missing": None}
        return Puzzle(Question("read", fact), [fact, *others], "0", none_traps)
    fact = _any_fact(world)
    traps = {"unrelated figure": str(others[0].value)}
    return Puzzle(Question("read", fact), [fact, *others], str(fact.value), traps)


def abstain(world: World) -> Puzzle:
    missing = _any_fact(world)
    beside = {
        "other year": _other_year(world, missing),
        "other company": _like(world, missing, site=world.site()),
    }
    beside = dict(world.random.sample(sorted(beside.items()), world.random.randint(1, 2)))
    elsewhere = world.fact(missing.site, world.amount(), missing.period)
    traps = {name: str(each.value) for name, each in beside.items()}
    facts = [*beside.values(), elsewhere, *_unrelated(world, 0, 1)]
    return Puzzle(Question("read", missing), facts, None, traps | {"missing taken for none": "0"})


def distractor(world: World) -> Puzzle:
    fact = _any_fact(world)
    year, (site, notes) = _other_year(world, fact), _other_site(world, fact)
    both = _like(world, site, period=year.period)
    wrong = {"other year": year, "other company": site, "other company and year": both}
    traps = {name: str(each.value) for name, each in wrong.items()}
    return Puzzle(Question("read", fact), [fact, *wrong.values()], str(fact.value), traps, notes)


def multistep(world: World) -> Puzzle:
    sort, others = world.random.choice(["sum", "difference", "cost"]), _unrelated(world, 1, 2)
    if sort == "cost":
        price = world.fact(world.site(), world.price(), world.period())
        puzzle = _cost(world, price)
        return replace(puzzle, facts=[price, *puzzle.facts, *others])
    fact = world.fact(world.site(), world.amount(), world.period())
    if sort == "sum":
        other = _other_year(world, fact)
        fact, other = sorted((fact, other), key=lambda each: each.period.year)
        question, formula = Question("sum", fact, other), f"{fact.value} + {other.value}"
    else:
        other = _like(world, fact, site=world.site())
        other, fact = sorted((fact, other), key=lambda each: each.value)
        question, formula = Question("difference", fact, other), f"{fact.value} - {other.value}"
    return Puzzle(question, [fact, other, *others], formula, {"one figure alone": str(fact.value)})


def _cost(world: World, price: Fact) -> Puzzle:
    """The puzzle without the fact of its price. Its formula opens with that price."""
    fee = world.fact(price.site, replace(price.measure, sort="fee"), price.period)
    quantity = world.quantity()
    traps = {
        "fee left out": f"{price.value} * {quantity}",
        "fee on each unit": f"({price.value} + {fee.value}) * {quantity}",
    }
    formula = f"{price.value} * {quantity} + {fee.value}"
    return Puzzle(Question("cost", price, quantity=quantity), [fee], formula, traps)


def _conversion(world: World, fact: Fact, steps: int) -> Puzzle:
    """Likewise, for a chain of units that the notes define."""
    unit, formula, notes = fact.measure.unit, str(fact.value), []
    traps = {"no conversion": formula}
    for step in range(steps):
        following, factor = world.unit(), world.factor()
        is_smaller = world.random.random() < 0.7 or "/" in formula
        larger, smaller = (unit, following) if is_smaller else (following, unit)
        notes.append(Note("unit", larger, smaller, factor))
        traps |= {"conversion inverted": f"{formula} {'/' if is_smaller else '*'} {factor}"}
        traps |= {"one step of two": formula} if step else {}
        unit, formula = following, f"{formula} {'*' if is_smaller else '/'} {factor}"
    return Puzzle(Question("convert", fact, unit=unit), [], formula, traps, notes)


def units(world: World) -> Puzzle:
    fact = world.fact(world.site(), world.amount(), world.period())
    return replace(_conversion(world, fact, 1), facts=[fact, *_unrelated(world, 1, 2)])


def hard(world: World) -> Puzzle:
    random = world.random
    sort = random.choices(["cost", "convert", "read"], [4, 4, 2])[0]
    bases = random.sample(["fiscal", "calendar"], 2) if random.random() < 0.6 else ["", ""]
    period, other_basis = (Period(year, each) for year in [world.period().year] for each in bases)  # type: ignore[arg-type]
    fact = world.fact(world.site(), world.price() if sort == "cost" else world.amount(), period)

    wrong, notes = {}, list[Note]()
    if random.random() < 0.8:  # not always, or "take the second correction" would be a shortcut
        wrong["first figure"] = fact
        wrong["first correction"] = _like(world, fact, status="first correction")
        fact = _like(world, fact, status="second correction")
    original = replace(fact, status="actual")
    neighbour = _other_year(world, original)
    if random.random() < 0.5:
        neighbour, notes = _other_site(world, original)
    wrong["neighbour's figure"] = neighbour
    wrong["neighbour's correction"] = _like(world, neighbour, status="first correction")
    if random.random() < 0.4:
        wrong["neighbour's second correction"] = _like(world, neighbour, status="second correction")
    if period.basis:
        wrong["calendar against fiscal"] = _like(world, original, period=other_basis)
        notes.append(Note("fiscal"))
    if random.random() < 0.7 or not period.basis:
        wrong["planned for actual"] = _like(world, fact, status="planned")

    puzzle = Puzzle(Question("read", fact), [], str(fact.value), {})
    if sort != "read":
        puzzle = _cost(world, fact) if sort == "cost" else _conversion(world, fact, 2)
    puzzle.facts += [fact, *wrong.values()]
    puzzle.notes += notes
    working = (puzzle.formula or "").removeprefix(str(fact.value))
    traps = {name: f"{each.value}{working}" for name, each in wrong.items()}
    return replace(puzzle, traps={**puzzle.traps, **traps})


STRATA: dict[str, Callable[[World], Puzzle]] = {
    "lookup": lookup,
    "abstain": abstain,
    "distractor": distractor,
    "multistep": multistep,
    "units": units,
    HARD: hard,
}
