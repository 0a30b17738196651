"""Rows that were found, and one row's story."""

from collections.abc import Iterable, Iterator
from typing import Any

from keyvalidation.content.display import attachments_in, brief, plain_text, with_turn_numbers
from keyvalidation.content.types import chat_turns
from keyvalidation.intake.writing import table_bytes
from keyvalidation.reports.blocks import (
    Badge,
    Block,
    Columns,
    TextTable,
    When,
    answers_cell,
    cells_of,
    joined,
    table_of,
    to_row,
    to_rows,
    with_figures,
)
from keyvalidation.reports.output import JsonObject, json_of, json_of_each
from keyvalidation.reports.scores.audit import replies_json
from keyvalidation.rows.filters import RowFilter
from keyvalidation.rows.finding import MatchedRow, RowList
from keyvalidation.rows.story import MadeDecision, MadeEdit, RecordedLabel, RowInVersion, RowStory
from keyvalidation.splits import DEV
from keyvalidation.store.search import plain_form, search_terms
from keyvalidation.store.tables import Cause, State
from keyvalidation.validation.voters import Ballot
from keyvalidation.wording import counted, listed, marked, moment, quoted, shorten

_EXCERPT = 130
_CAUSES: dict[str, str] = {
    Cause.LABELS: "It waits for labels.",
    Cause.NOT_IN_A_ROUND: "It is outside the current round.",
    Cause.SKIPPED: "It was skipped, and nobody is left to label it.",
    Cause.FLAGGED: "An annotator flagged it.",
    Cause.NO_KEY: "It has no key.",
    Cause.LABELS_DIFFER: "The annotators differ.",
    Cause.KEY_DIFFERS: "The annotators differ from the imported key.",
    Cause.AGREEMENT: "The annotators agree.",
    Cause.IMPORTED_KEY: "Its key was imported.",
    Cause.FURTHER_LABEL: "A further label made a majority.",
    Cause.RESOLUTION: "A decision settled it.",
    Cause.REJECTED: "The annotators rejected its check.",
    Cause.EARLIER_QUESTION: "One of its questions is in dispute.",
    Cause.ASKED_OF_SOME: "Only some annotators were asked the key question.",
    Cause.UNANSWERED: "One of its criteria was left without an answer.",
    Cause.NOT_ASKED: "The key question did not apply.",
}


def story_json(story: RowStory) -> JsonObject:
    told = ("item", "state", "content", "meta", "key", "imported_key", "check", "findings")
    ballots = [
        {
            "voter": each.voter.shown,
            "verdict": each.verdict,
            "answer": each.answer,
            "reply": each.reply,
        }
        for each in story.ballots
    ]
    versions = [
        json_of(each, without="prompt basis", replies=replies_json(each.replies))
        for each in story.versions
    ]
    return {
        **{name: getattr(story, name) for name in told},
        "labels": json_of_each(story.labels, without="when"),
        "decisions": json_of_each(story.decisions, without="when"),
        "edits": json_of_each(story.edits, without="when"),
        "ballots": ballots,
        "versions": versions,
    }


def found_sentence(found: RowList, wanted: RowFilter) -> str:
    total = (
        counted(found.total, "item") if found.total_is_exact else f"More than {found.total:,} items"
    )
    said = (
        f"{total} {'matches' if found.total == 1 else 'match'}." if wanted.chosen else f"{total}."
    )
    if not found.held_out:
        return said
    rows = counted(found.held_out, "held-out row is", "held-out rows are")
    return f"{said} The task's {rows} {'included' if found.shows_held_out else 'left out'}."


_FURTHER = {
    "imported": "from import {}",
    "question": "on the question {}",
    "judge": "that measure the judge {}",
    "judged": "counted as “{}”",
    "given": "given {} by an annotator",
    "against": "and {} by another",
    "passed": "{} by an annotator",
    "round": "in round {}",
    "act": "decided by act {}",
    "counted": "that count towards the {}",
    "within": "in the dev split of version {}",
    "version": "on version {}",
    "attempt": "in attempt {}",
    "key": "with the frozen key {}",
    "answer": "answered {}",
    "field": "with the field {} missed",
    "fault": "with the fault {}",
}


def further_filters(wanted: RowFilter) -> str | None:
    """Those that come only with a link."""
    chosen = wanted.chosen | ({"passed": "labelled"} if wanted.passed == "no" else {})
    said = [text.format(chosen[name]) for name, text in _FURTHER.items() if name in chosen]
    return f"Only rows {', '.join(said)}." if said else None


def excerpt(row: MatchedRow, search: str | None) -> str:
    """The input and the start of any response, or the text around the first word that was searched for."""
    terms = [term for term, _ in search_terms(search or "")]
    given = (row.input, row.text, row.response)
    *texts, response = (" ".join(brief(each, row.attachments).split()) for each in given)
    if response and not terms:
        return f"{shorten(texts[0], _EXCERPT)}\n→ {shorten(response, _EXCERPT)}"
    for text in texts:
        if (at := max(plain_form(text).find(term) for term in terms[:1] or [""])) >= 0:
            start = at - _EXCERPT // 3 if at > _EXCERPT * 2 // 3 else 0
            return ("…" if start else "") + shorten(text[start:], _EXCERPT)
    return shorten(texts[0], _EXCERPT)


def _replies(row: MatchedRow) -> str:
    return "\n".join(
        f"{model}: {verdict}"
        + (f", {shorten(answer, 40)}" if answer and verdict != "correct" else "")
        for model, verdict, answer in row.replies
    )


def rows_table(found: RowList, wanted: RowFilter) -> TextTable:
    columns: Columns[MatchedRow] = {
        "Id": lambda each: to_row(each.item),
        "Text": lambda each: with_figures(excerpt(each, wanted.search), each.attachments),
        "State": lambda each: Badge(
            each.state, "" if each.split in (None, DEV) else f"{each.state}, held out"
        ),
        "Stratum": lambda each: each.stratum,
        "Key": lambda each: each.key and shorten(each.key, 40),
    }
    if wanted.is_about_replies:
        columns["Replies"] = _replies
    else:
        columns["Labels"] = lambda each: (
            " | ".join(shorten(value, 40) for _, value in each.labels) or None
        )
    if any(each.traffic > 1 for each in found.rows):
        columns["Traffic"] = lambda each: each.traffic
    return table_of(found.rows, columns)


def rows_csv(rows: Iterable[MatchedRow]) -> bytes:
    columns: Columns[MatchedRow] = {
        "item": lambda each: each.item,
        "state": lambda each: each.state,
        "stratum": lambda each: each.stratum,
        "split": lambda each: each.split,
        "settled_key": lambda each: each.key,
        "labels": lambda each: " | ".join(f"{who}: {value}" for who, value in each.labels),
        "traffic": lambda each: each.traffic,
        "text": lambda each: each.text,
        "replies": _replies,
    }
    return table_bytes(".csv", list(columns), cells_of(rows, columns))


def story_sentence(story: RowStory) -> str:
    if not (row := story.row):
        return "It is not in the sample."
    why = _CAUSES.get(row.why or "")
    if row.why == Cause.RESOLUTION and (standing := story.resolution):
        verb = "Dropped" if standing.value is None else "Decided"
        why = f"{verb} by {standing.who or 'a maintainer'}: {standing.reason}"
    disputed = listed((name for name, each in story.findings.items() if each == State.DISPUTED), 30)
    decided = listed(
        {each.question: 0 for each in story.decisions if each.question and not each.undone}, 30
    )
    if row.why == Cause.AGREEMENT and (
        decided or disputed
    ):  # on a form, that is not the whole story
        why = decided and f"A maintainer decided: {decided}."
    return joined(why, disputed and f"Still disputed: {disputed}.", row.challenge)


def frozen_sentence(story: RowStory) -> str | None:
    """How the latest version differs from the row as it is now."""
    if not story.versions or story.versions[0].version != story.latest_version:
        return (
            f"It is not in v{story.latest_version}." if story.latest_version and story.row else None
        )
    if story.differs_from_frozen:
        latest = story.versions[0]
        return (
            f"v{latest.version} still has it as it was, with the key {quoted(latest.key)}. "
            "Freeze again to change that."
        )
    return None


def source_table(story: RowStory) -> TextTable:
    source = story.source and to_rows(
        f"{story.source[1]} (import {story.source[0]})", imported=story.source[0]
    )
    facts: list[list[object]] = [
        ["Imported from", source],
        ["Times in the traffic", story.traffic],
        ["Stratum", story.row and to_rows(story.row.stratum, stratum=story.row.stratum)],
        ["Imported key", story.imported_key],
    ]
    facts += [[name, shorten(str(value), 2000)] for name, value in story.meta.items()]
    return TextTable(["Field", "Value"], [each for each in facts if each[1] is not None])


def given_labels_table(story: RowStory) -> TextTable:
    columns: Columns[RecordedLabel] = {
        "Who": lambda each: each.who,
        "Label": lambda each: answers_cell(each.answers),
        "Note": lambda each: each.note or None,
        "Round": lambda each: each.round or None,
        "Source": lambda each: each.source,
        "Counts": lambda each: "yes" if each.stands else "no",
        "When": lambda each: When(moment(each.when)),
    }
    return table_of(story.labels, columns, if_empty="Nobody has labelled it.")


def decisions_table(story: RowStory) -> TextTable:
    def what(each: MadeDecision) -> str:
        answer = f"{each.question}: {each.value or 'no answer'}"
        said = answer if each.question else each.value or "dropped"
        return f"{said} (undone)" if each.undone else said

    columns: Columns[MadeDecision] = {
        "Who": lambda each: each.who or "command line",
        "Decision": what,
        "Reason": lambda each: each.reason,
        "By": lambda each: each.method,
        "When": lambda each: When(moment(each.when)),
    }
    return table_of(story.decisions, columns, "Decisions")


def edits_table(story: RowStory) -> TextTable:
    columns: Columns[MadeEdit] = {
        "Who": lambda each: each.who,
        "Before": lambda each: "\n".join(
            f"{name}: {shorten(str(value or '(none)'), 600)}" for name, value in each.before.items()
        ),
        "Reason": lambda each: each.reason,
        "Labels": lambda each: (
            "kept" if each.labels_set_aside is None else f"{each.labels_set_aside} set aside"
        ),
        "When": lambda each: When(moment(each.when)),
    }
    return table_of(story.edits, columns, "Edits")


def ballots_table(story: RowStory) -> TextTable:
    columns: Columns[Ballot] = {
        "Voter": lambda each: each.voter.shown,
        "Verdict": lambda each: Badge("undecided" if each.undecided else each.verdict),
        "Answer": lambda each: each.answer,
        "Reply": lambda each: shorten(each.reply, 2000),
    }
    return table_of(story.ballots, columns, if_empty="No model has voted on it as it is now.")


def versions_table(story: RowStory) -> TextTable:
    def verdicts(each: RowInVersion) -> str | None:
        said = (f"{marked(one.model, one.simulated)}: {one.verdict}" for one in each.replies)
        return listed(said, 30) or None

    rows = [[f"v{each.version}", each.split, each.key, verdicts(each)] for each in story.versions]
    header = ["Version", "Split", "Key", "Verdicts"]
    return TextTable(header, rows, if_empty="It is in no frozen version.")


def story_blocks(story: RowStory) -> Iterator[Block]:
    yield joined(f"{story.item} is {story.state}.", story_sentence(story), frozen_sentence(story))
    for panel in map(with_turn_numbers, story.card):
        yield f"{panel.title}: {brief(plain_text(panel), attachments_in(panel))}"
    yield f"Key: {story.key}" if story.key else None
    yield from (f"{name}: {value}" for name, value in story.findings.items())
    yield from (source_table(story), given_labels_table(story), decisions_table(story))
    yield from (edits_table(story), ballots_table(story), versions_table(story))


def prompt_text(prompt: Iterable[Any]) -> str:
    return "\n\n".join(
        f"{turn.speaker}: {turn.text}" for each in prompt for turn in chat_turns(each)
    )
