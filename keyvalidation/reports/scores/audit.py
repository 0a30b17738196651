"""The audit of the scorer and the keys, and the raw replies behind it."""

from collections.abc import Iterable, Iterator

from keyvalidation.analysis.audit import Audit, ModelAudit
from keyvalidation.analysis.deciding.scorer_review import ScorerErrors
from keyvalidation.analysis.entries import BoardEntry
from keyvalidation.analysis.replay import ReplayedReply
from keyvalidation.checks.lenient import Suspicion
from keyvalidation.reports.blocks import Columns, TextTable, joined, table_of, to_row, to_rows
from keyvalidation.reports.output import JsonObject, json_of
from keyvalidation.reports.scores.checks import basis_sentences
from keyvalidation.wording import counted, listed, marked

_SUSPICIONS: dict[str, str] = {
    Suspicion.RUN_ON: "it answers, then runs on into another question",
    Suspicion.PLAINLY: "it passes when written plainly",
    Suspicion.OTHER_WORDS: "it names the right option in other words",
    Suspicion.DECLINES: "it declines in other words",
    Suspicion.AMONG_OTHERS: "its answer holds the key among other things",
    Suspicion.LAST_VALUE: "its last number or letter is the key",
}


def audit_json(found: Audit) -> JsonObject:
    return json_of(
        found,
        without="version board",
        suspect_replies=[
            json_of(each, why=_SUSPICIONS[each.why]) for each in found.suspect_replies
        ],
        models=[json_of(each, without="complete", accuracy=each.accuracy) for each in found.models],
        sentence=audit_sentence(found),
    )


def replies_json(replies: Iterable[ReplayedReply]) -> list[JsonObject]:
    return [
        json_of(each, "has_criteria asked given", suspicion=_SUSPICIONS.get(each.suspicion or ""))
        for each in replies
    ]


def audit_sentence(found: Audit) -> str:
    if found.board.criteria:
        return joined(*basis_sentences(found.board)) or "No score here rests on a judge."
    worst = max(found.models, key=lambda each: each.suspects)
    model = marked(worst.model, worst.simulated)
    said = joined(
        found.undecided and f"{counted(found.undecided, 'reply is', 'replies are')} undecided.",
        worst.suspects and f"The scorer may wrong {model} most: {_wronged(worst)}.",
    )
    said = said or "No reply that scored zero passes a more lenient reading."
    order = "could change" if found.order_could_change else "cannot change"
    keys = counted(len(found.suspect_keys), "row")
    if found.reviewed_keys:
        keys += f", apart from {len(found.reviewed_keys):,} that a person has already reviewed"
    return f"{said} Misread replies {order} the board's order. Suspect keys: {keys}."


def _wronged(each: ModelAudit) -> str:
    if each.accuracy is None or each.lenient == each.accuracy:
        return f"{counted(each.suspects, 'zero')} would pass on a lenient reading"
    return (
        f"it scores {each.accuracy:.1%}, would score {each.lenient:.1%} on a lenient reading, "
        f"and at most {each.ceiling:.1%}"
    )


def audit_tables(found: Audit) -> Iterator[TextTable]:
    def link(value: str, each: ModelAudit, verdict: str | None = None) -> object:
        return to_rows(value, version=found.version, model=each.model, verdict=verdict)

    if found.board.criteria:
        yield _judged_table(found)
        return
    unread = "Unreadable or undecided" if found.undecided else "Unreadable"
    columns: Columns[ModelAudit] = {
        "Model": lambda each: marked(each.model, each.simulated),
        "Accuracy": lambda each: link(each.score.as_percent(), each),
        "If suspects pass": lambda each: (
            None if each.lenient is None else link(f"{each.lenient:.1%}", each, "suspect")
        ),
        "At most": lambda each: f"{each.ceiling:.1%}",
        "Place by accuracy": lambda each: (
            " to ".join(map(str, sorted({each.best_rank, each.worst_rank})))
            if each.complete
            else "none: it is incomplete"
        ),
        unread: lambda each: (
            each.unreadable.as_percent()
            if found.undecided
            else link(each.unreadable.as_percent(), each, "unreadable")
        ),
        "Cut off": lambda each: each.cut_off.as_percent(),
    }
    yield table_of(found.models, columns)
    if len(found.families) < len(found.models):
        rows = [
            [each.family, each.unreadable.as_percent(), each.cut_off.as_percent()]
            for each in found.families
        ]
        yield TextTable(["Family", unread, "Cut off"], rows)


def _judged_table(found: Audit) -> TextTable:
    cut_off = {each.model: each.cut_off.as_percent() for each in found.models}
    columns: Columns[BoardEntry] = {
        "Model": lambda each: each.shown,
        "Accuracy": lambda each: to_rows(
            each.accuracy.as_percent(), version=found.version, model=each.model
        ),
        "Decided by people": lambda each: each.by_people,
        "By the judge alone": lambda each: each.judged,
        "Undecided": lambda each: each.undecided,
        "Cut off": lambda each: cut_off.get(each.model),
    }
    return table_of(found.board.models, columns)


def suspect_replies_table(found: Audit, limit: int) -> TextTable:
    rows = [
        [to_row(each.id), marked(each.model, each.simulated), each.verdict, _SUSPICIONS[each.why]]
        for each in found.suspect_replies[:limit]
    ]
    return TextTable(
        [f"Suspect replies ({len(found.suspect_replies):,})", "Model", "Verdict", "But"],
        rows,
        total=len(found.suspect_replies),
    )


def suspect_keys_table(found: Audit, limit: int) -> TextTable:
    rows = [
        [to_row(each.id), found.keys[each.id], each.answer, each.against, each.with_key]
        for each in found.key_evidence[:limit]
    ]
    return TextTable(
        ["Row", "Key", "Models say instead", "Against", "With the key"],
        rows,
        total=len(found.key_evidence),
    )


def scorer_errors_sentence(errors: ScorerErrors) -> str:
    return (
        f"On {errors.labelled:,} labelled replies: "
        f"wrongly credited {errors.false_credit.as_percent()}; "
        f"wrongly scored zero {errors.false_zero.as_percent()}."
    )


def reply_verdict(each: ReplayedReply) -> str:
    return (
        f"{marked(each.model, each.simulated)}: {'undecided' if each.undecided else each.verdict}"
    )


def reply_title(each: ReplayedReply) -> str:
    return f"{each.id}, {reply_verdict(each)}"


def reply_finding(each: ReplayedReply) -> str:
    """Say why a reply has its verdict, with any reasons that a judge gave."""
    reasons = (
        joined(
            f"{one.judge} said {one.verdict or 'nothing readable'}"
            + (f" on {one.question}." if one.question else "."),
            one.reason,
        )
        for one in each.judge_reasons
    )
    return "\n".join([_on_criteria(each) if each.has_criteria else _by_key(each), *reasons])


def _on_criteria(each: ReplayedReply) -> str:
    missed = [name for name, is_met in (each.fields or {}).items() if not is_met]
    return joined(f"Why: {each.reason}.", f"Missed: {listed(missed)}." if missed[1:] else None)


def _by_key(each: ReplayedReply) -> str:
    is_whole = each.answer is None or each.answer == each.reply.strip()[:200]
    read = "" if is_whole else f" Read: {(each.answer or '').removesuffix('.')}."
    doubt = f" But {_SUSPICIONS[each.suspicion]}." if each.suspicion else ""
    missed = [name for name, is_met in (each.fields or {}).items() if not is_met]
    fields = (
        f" Missed {len(missed)} of {len(each.fields or ())}: {listed(missed)}." if missed else ""
    )
    expected = f"Expected: {each.expected.removesuffix('.')}."
    finding = f"{read} Why: {each.reason}.{fields}{doubt}"
    return f"{expected}\n{finding.strip()}" if "\n" in expected else expected + finding
