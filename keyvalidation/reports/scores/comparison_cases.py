"""The few rows that a comparison's page shows, each with both replies."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from keyvalidation.analysis.differences import ComparedRow, Differences
from keyvalidation.analysis.replay import ReplayedReply
from keyvalidation.content.display import brief
from keyvalidation.content.types import ACCEPT
from keyvalidation.reports.blocks import joined
from keyvalidation.reports.documents import Case, Heading, Part, Quote
from keyvalidation.reports.states import Tone
from keyvalidation.wording import counted, listed, marked, shorten

_SHOWN, _FOLDED, _NOTE = 900, 20_000, 400  # characters
_AROUND_AN_ANSWER = 40


def example_parts(pair: Differences, against: str) -> Iterator[Part]:
    """The rows that bear out the verdict come first. Undecided ones stand in if none changed."""
    each = pair.comparison
    ways = [(pair.lost, each.b_better, False), (pair.won, each.a_better, True)]
    for examples, total, won in ways[:: -1 if each.a_better > each.b_better else 1]:
        if examples:
            way = "better" if won else "worse"
            yield Heading(f"Where {each.a} did {way}{against}: {len(examples)} of {total:,}")
            yield from (_case(one, (won, not won)) for one in examples)
    if pair.undecided and not (pair.lost or pair.won):
        yield Heading(f"Cases to be graded{against}: {len(pair.undecided)} of {each.open_rows:,}")
        yield from (_case(one, (None, None)) for one in pair.undecided)


def _case(example: ComparedRow, wins: tuple[bool | None, bool | None]) -> Case:
    row, (first, second) = example.row, example.replies
    asked = first.asked
    given = [_quote("Given with the question", first.given)] if first.given else []
    given.append(_quote("Question", asked))
    if not first.has_criteria and first.key != ACCEPT:
        given.append(_quote("Expected answer", first.expected if row.tools else first.key))
    shared = None
    if (
        first.calls is not None
        and second.calls is not None
        and sorted(first.calls) != sorted(second.calls)
    ):
        shared = Counter(first.calls) & Counter(second.calls)
    replies = [_reply(*each, shared) for each in zip(example.replies, wins, strict=True)]
    start = shorten(" ".join(brief(asked, row.attachments).split()), 70)
    return Case(f"Case {shorten(row.id, 60)}", start, given, replies, row.attachments)


def _reply(reply: ReplayedReply, won: bool | None, shared: Counter[str] | None) -> Quote:
    """An agent's run is shown by its actions, apart from those `shared` with the other run."""
    tone, said = _grade(reply, won)
    title = f"{marked(reply.model, reply.simulated)}: {said}"
    quote = _quote(title, reply.reply.strip() or "(an empty reply)")
    if shared is not None:
        own = [f"→ {each}" for each in (Counter(reply.calls) - shared).elements()]
        both = [f"Besides {counted(shared.total(), 'action')} that both took:"] if shared else []
        actions = "\n".join([*both, *(own or ["(no further action)" if shared else "(no action)"])])
        whole = ("The whole conversation", _cut(reply.reply, _FOLDED))
        quote = Quote(title, _cut(actions, _SHOWN), more=whole)
    return replace(quote, tone=tone, note=shorten(_why(reply, won), _NOTE))


def _grade(reply: ReplayedReply, won: bool | None) -> tuple[Tone, str]:
    if won is None:
        return "warning", "not compared yet"
    if won != (reply.verdict == "correct"):  # the comparison is on a part of the verdict
        return ("good", "better") if won else ("error", "worse")
    if won:
        return "good", "passes" if reply.has_criteria else "right"
    return "error", "fails" if reply.has_criteria else "wrong"


def _why(reply: ReplayedReply, won: bool | None) -> str:
    if won is not False:
        return ""
    missed = [name for name, is_met in (reply.fields or {}).items() if not is_met]
    reasons = [
        each.reason
        for each in reply.judge_reasons
        if each.reason and _bears_on(each.question, missed)
    ]
    if reasons:
        return joined(
            bool(missed) and f"It missed: {listed(missed)}.", f"The AI judge said: {reasons[0]}"
        )
    if reply.calls is not None and not reply.has_criteria:
        return f"Why: {'; '.join(dict.fromkeys(reply.reason.split('; ')))}."
    if missed:
        return f"It missed: {listed(missed)}."
    if reply.verdict == "unreadable":
        return "No answer could be found in it."
    is_buried = (
        reply.span and reply.answer and len(reply.reply) > len(reply.answer) + _AROUND_AN_ANSWER
    )
    return f"Its answer was read as “{reply.answer}”." if is_buried else ""


def _bears_on(question: str, missed: list[str]) -> bool:
    return not (question and missed) or any(each in question for each in missed)


def _quote(title: str, text: str) -> Quote:
    whole = ("In full", _cut(text, _FOLDED)) if len(text) > _SHOWN else None
    return Quote(title, _cut(text, _SHOWN), more=whole)


def _cut(text: str, most: int) -> str:
    """Keep both ends, since an answer usually comes last."""
    if len(text) <= most:
        return text
    start, end = text[: most // 2].rsplit(" ", 1)[0], text[-most // 3 :].split(" ", 1)[-1]
    return f"{start}\n[… {len(text) - len(start) - len(end):,} characters left out …]\n{end}"
