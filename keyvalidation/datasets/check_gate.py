"""Testing the test: what the accepted rows' checks make of their own keys and of trivial candidates.

Of number keys with the same shape, such as 1.25 and 7.31, the first gets every test, and the rest
must pass as plain answers.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import NamedTuple

from keyvalidation.checks import Check
from keyvalidation.checks.probe import Prober
from keyvalidation.checks.trivial import Constants, Trivial
from keyvalidation.checks.types.own import BAD_FIELDS
from keyvalidation.content.types import last_turn
from keyvalidation.errors import AnswerkeyError
from keyvalidation.intake.doubts import KeyShapes
from keyvalidation.questions.answer_keys import json_in, names_a_check
from keyvalidation.tasks.current import CurrentTask
from keyvalidation.tasks.rows import RowWithLabels
from keyvalidation.wording import quoted

_OTHER_ROWS = 20  # the first ones, from which each row gets another's key


class CheckedRow(NamedTuple):
    sampled: RowWithLabels
    check: Check


class ProbedRow(NamedTuple):
    """A `fault` makes a check unsound. `passed` has the trivial candidates that it lets through."""

    sampled: RowWithLabels
    check: Check
    fault: str | None
    passed: dict[Trivial, str]

    @property
    def is_users(self) -> bool:
        """Whether a person wrote the check. The others were made from a key."""
        item, key = self.sampled.item, self.sampled.row.key or ""
        return item.check is not None or names_a_check(json_in(key))

    @property
    def weakness(self) -> str | None:
        """Why a check that was made from a key cannot be frozen."""
        if self.is_users or not self.passed:
            return None
        name, reply = next(iter(self.passed.items()))
        return f"{name} passes: {quoted(reply)}"


@dataclass
class CheckFindings:
    """`faults` and `weak` are by item's id, each with the row's name and what is wrong."""

    rows: int = 0
    faults: dict[int, tuple[str, str]] = field(default_factory=dict)
    weak: dict[int, tuple[str, str]] = field(default_factory=dict)
    passed: Counter[Trivial] = field(default_factory=Counter)  # of the checks that people wrote
    untried: int = 0  # rows that many replies may rightly pass, so that none of those is tried
    constant: int = 0  # rows that the best constant answer passes
    shapes: KeyShapes = field(default_factory=KeyShapes)


def probed_rows(task: CurrentTask, rows: Iterable[CheckedRow]) -> Iterator[ProbedRow]:
    rows = iter(rows)
    first = list(islice(rows, _OTHER_ROWS))
    prober = Prober([each.check for each in first])
    for sampled, check in chain(first, rows):
        content = task.content(sampled.item)
        asked = [*filter(None, [content.context]), last_turn(content)]
        try:
            fault, passed = prober.probe(check, asked)
        except AnswerkeyError as error:
            if error.code != BAD_FIELDS:
                raise
            fault, passed = str(error), {}
        yield ProbedRow(sampled, check, fault, passed)


def examine_checks(task: CurrentTask, rows: Iterable[CheckedRow]) -> CheckFindings:
    found, constants = CheckFindings(), Constants()
    takes_checks = "check" in task.kind.optional_fields
    for each in probed_rows(task, rows):
        item, key = each.sampled.item, each.sampled.row.key
        found.rows += 1
        found.untried += not each.check.tells_replies_apart
        if not each.fault:
            constants.add(each.check.to_json())
        if takes_checks and key and key == item.key and item.check is None:
            found.shapes.add(item.content, key)
        if each.fault:
            found.faults[item.id] = (item.name, each.fault)
        elif weakness := each.weakness:
            found.weak[item.id] = (item.name, weakness)
        else:
            found.passed.update(each.passed.keys())
    found.constant = sum(constants.best()[1])
    return found


def unsound_checks(task: CurrentTask, rows: Iterable[RowWithLabels]) -> Iterator[RowWithLabels]:
    """The settled rows whose check refuses its own key, or passes a reply that it should not."""
    keys = ((each, each.row.key) for each in rows if each.row.key is not None)
    checked = (CheckedRow(each, task.check(each.item, key)) for each, key in keys)
    return (each.sampled for each in probed_rows(task, checked) if each.fault or each.passed)
