"""Wording facts and questions. A language is a set of templates; this fills them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from random import Random

from keyvalidation.grounding.facts import Fact, Note, Period, Question

GOODS, EVENTS, ACTIONS = 10, 6, 4  # every language lists this many


@dataclass(frozen=True)
class Language:
    site_parts: Sequence[Sequence[str]]
    unit_parts: Sequence[Sequence[str]]
    money_parts: Sequence[Sequence[str]]
    annex: str
    goods: Sequence[str]
    events: Sequence[str]
    actions: Sequence[tuple[str, str, str]]  # the verb, its past, and its noun
    nouns: Mapping[str, str]  # by sort of measure
    periods: Mapping[str, str]  # by basis
    statements: Mapping[str, Sequence[str]]  # by status and sort, or by status alone
    notes: Mapping[str, Sequence[str]]
    questions: Mapping[str, Sequence[str]]  # by sort of question and of measure
    table_header: Sequence[str]
    table_words: Mapping[str, str]  # for each status, and for "none"
    plural: Callable[[str], str]
    space: str

    def statement(self, fact: Fact, random: Random) -> str:
        names = [f"{fact.status} {fact.measure.sort}", fact.status] if fact.value else ["none"]
        choices = [each for name in names for each in self.statements.get(name, ())]
        return self._filled(random.choice(choices), fact)

    def table_row(self, fact: Fact) -> list[str]:
        amount = "{amount}" if fact.value else self.table_words["none"]
        cells = ["{site}", "{noun}", "{period}", self.table_words[fact.status], amount]
        return [self._filled(each, fact) for each in cells]

    def note(self, note: Note, random: Random) -> str:
        template = random.choice(self.notes[note.sort])
        many = self._amount(note.factor, note.second)
        return _sentence(template.format(first=note.first, second=note.second, many=many))

    def question(self, question: Question, random: Random) -> str:
        fact, other = question.fact, question.other or question.fact
        return self._filled(
            random.choice(self.questions[f"{question.sort} {fact.measure.sort}"]),
            fact,
            other_site=other.site,
            other_period=self._period(other.period),
            quantity=self._amount(question.quantity, fact.measure.unit),
            target=self.plural(question.unit),
        )

    def _filled(self, template: str, fact: Fact, **words: str) -> str:
        measure = fact.measure
        words["verb"], words["past"], words["act"] = self.actions[measure.action]
        words["subject"] = (self.events if measure.sort == "count" else self.goods)[measure.subject]
        words["unit"], words["units"] = measure.unit, self.plural(measure.unit)
        words["money"] = self.plural(measure.money)
        words["noun"] = self.nouns[measure.sort].format(**words)
        unit = {"amount": measure.unit, "count": ""}.get(measure.sort, measure.money)
        period, amount = self._period(fact.period), self._amount(fact.value, unit)
        return _sentence(template.format(site=fact.site, period=period, amount=amount, **words))

    def _period(self, period: Period) -> str:
        return self.periods[period.basis].format(period.year)

    def _amount(self, value: Decimal, unit: str) -> str:
        return f"{value:,f}{self.space}{self.plural(unit)}" if unit else f"{value:,f}"


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:]
