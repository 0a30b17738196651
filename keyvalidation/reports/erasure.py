"""What `forget` and `redact` have done, or would do."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from keyvalidation.reports.output import JsonObject, json_of
from keyvalidation.wording import counted, listed

if TYPE_CHECKING:
    from keyvalidation.projects.erasure.forgetting import Forgotten
    from keyvalidation.projects.erasure.redacting import Redacted


def forgotten_json(result: "Forgotten") -> JsonObject:
    return json_of(result, without="set_aside")


def forgotten_lines(result: "Forgotten", done: bool) -> Iterator[str]:
    count = sum(map(len, result.items.values())) + result.set_aside
    yield f"{'Forgot' if done else 'This would forget'} {_counts(result, count)}."
    yield from (f"{task}: {listed(names, 20)}" for task, names in result.items.items())
    if result.attachments:
        yield f"That includes {counted(result.attachments, 'image or PDF', 'images and PDFs')}."
    if result.shared_attachments:
        files = counted(result.shared_attachments, "of their files stays", "of their files stay")
        yield f"{files}, because other items have the same. Forget those too."
        yield from (f"{task}: {listed(names, 20)}" for task, names in result.shared_with.items())
    yield from _beyond_reach(result, "Forget")
    if count:
        yield "No later import can bring this text back. For a mistaken import, undo that instead."
        yield "Earlier backups and exports are yours to delete."


def redacted_lines(result: "Redacted", done: bool) -> Iterator[str]:
    from keyvalidation.reports.redaction import values_text

    count = sum(result.items.values())
    if count or result.labels or result.replies or result.rejected:
        yield f"{'Changed' if done else 'This would change'} {_counts(result, count)}."
        if result.redacted:
            yield f"Placeholders take the place of {values_text(result.redacted)} in the items."
        yield "Labels, decisions and scores stand. The values cannot be brought back."
    else:
        yield "Nothing that is stored needs redacting."
    yield f"Later imports {'will' if done else 'would'} redact the same."
    if result.ids:
        ids = counted(result.ids, "id holds", "ids hold")
        yield f"{ids} such a value. Ids never change, since files and the history name them."
    yield from _beyond_reach(result, "Redact")
    if count:
        yield "Earlier backups and exports are yours to delete."
    if result.redacted.get("key"):
        yield "People and providers may have seen the credentials, so revoke them."


def _counts(result: "Forgotten | Redacted", items: int) -> str:
    counts = [
        counted(items, "item"),
        counted(result.labels, "label"),
        counted(result.replies, "reply", "replies"),
        *([counted(result.rejected, "rejected row")] if result.rejected else []),
    ]
    return f"{listed(counts[:-1])} and {counts[-1]}"


def _beyond_reach(result: "Forgotten | Redacted", verb: str) -> Iterator[str]:
    if result.other_tasks:
        yield f"The same text is also in {listed(result.other_tasks)}. {verb} it there too."
    if result.backups:
        yield f"These backups, from before an upgrade, may still hold the text: {listed(result.backups)}."
    if result.versions:
        yield (
            f"These frozen folders never change, and still hold the text: {listed(result.versions, 100)}. "
            "Freeze again, then delete those folders and any copies."
        )
