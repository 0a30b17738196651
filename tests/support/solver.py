"""A reader of Numeric Grounding rows. It sees only their text, and shares no code with the generator."""

import re
from fractions import Fraction

ABSTAIN = "CANNOT BE DETERMINED"
SITE = r"[A-Z][a-z]+ (?:Works|Mill|Depot|Yard|Foundry|Trading)(?: Annex)?"
SITE += r"|\w\w(?:工坊|商行|货栈|实业)(?:新厂)?"
PERIOD = r"(?:(?:[Ff]iscal|[Cc]alendar) year )?(?<![\d,.])20\d\d(?:财年|自然年|年)?"
SUBJECT = (
    r"(?i)\b(?:resin|barley|copper|timber|dye|wool|salt|glass|clay|rope"
    r"|safety|outages|complaints|deliveries|breakdowns|inspections)\b"
    "|树脂|大麦|铜料|木材|染料|羊毛|海盐|玻璃|黏土|麻绳|安全|停电|投诉|交货|故障|质检"
)
NUMBER = r"\d[\d,]*(?:\.\d+)?"
UNIT = r"(?: ([a-z]+)s\b|(\w\w))"
RANKS = {
    -1: r"\bplan|forecast|计划|预计",
    2: "second|once more|再次|再度",
    1: "corrected|restated|revised|更正|修订|改为",
}


def numbers(text):
    return [Fraction(each.replace(",", "")) for each in re.findall(NUMBER, text)]


def _parts(sentence):
    sort = "fee" if re.search("[Hh]andling fee|手续费", sentence) else "figure"
    periods = [each.lower() for each in re.findall(PERIOD, sentence)]
    return (
        re.findall(SITE, sentence),
        periods,
        re.search(SUBJECT, sentence),
        sort,
        re.sub(PERIOD, " ", sentence),
    )


def _read(context):
    figures, factors = {}, {}
    for sentence in re.split(r"(?<=\.) |。|\n", context):
        sites, periods, subject, sort, rest = _parts(sentence)
        amount = re.search(f"({NUMBER}){UNIT}?", rest)
        unit = amount and (amount[2] or amount[3])
        if not sites and amount:
            larger = re.search(r"\b[Oo]ne ([a-z]+)|[一每](\w\w)", sentence)
            larger, factor = larger[1] or larger[2], numbers(rest)[0]
            factors[larger, unit], factors[unit, larger] = factor, 1 / factor
        elif periods:
            rank = next(
                (rank for rank, words in RANKS.items() if re.search(words, sentence, re.I)), 0
            )
            assert amount or re.search(r"\b[Nn]o(ne)?\b|未发生|没有发生", sentence), sentence
            versions = figures.setdefault((sites[0], periods[0], subject[0].lower(), sort), {})
            assert rank not in versions, sentence
            versions[rank] = (numbers(rest)[0] if amount else 0, unit)
    return {name: own[max(own)] for name, own in figures.items() if max(own) >= 0}, factors


def solve(context, question):
    figures, factors = _read(context)
    sites, periods, subject, sort, rest = _parts(question)
    wanted = [(site, period, subject[0].lower(), "figure") for site in sites for period in periods]
    if not all(each in figures for each in wanted):
        return ABSTAIN
    (value, unit), *others = (figures[each] for each in wanted)
    if sort == "fee":
        return value * numbers(rest)[0] + figures[*wanted[0][:3], "fee"][0]
    if others:
        return value + others[0][0] if len(periods) == 2 else value - others[0][0]
    reached = {unit: value}
    for _ in factors:
        reached |= {
            to: reached[start] * factor
            for (start, to), factor in factors.items()
            if start in reached
        }
    asked = [each for each in reached if each and re.search(rf"\b{each}s\b|多少{each}", question)]
    return reached[asked[0]] if asked else value
