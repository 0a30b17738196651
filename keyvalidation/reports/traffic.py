"""What part of the traffic some rows stand for, and how they are grouped."""

from collections.abc import Iterator

from keyvalidation.intake.groups import MAX_ROWS, GroupCounts
from keyvalidation.intake.links import Shared
from keyvalidation.wording import counted

NOTABLE_SHARE = 0.02
_SHARED = {
    Shared.COPY: "most of their text",
    Shared.PICTURE: "a picture or a PDF",
    Shared.COLUMN: "a value in the column to group by",
    Shared.CONVERSATION: "a conversation",
    Shared.TRACE: "a trace",
    Shared.DOCUMENT: "a document",
    Shared.PASSAGE: "a context",
    Shared.PARAGRAPH: "a paragraph",
}


def traffic_reach(unseen: float, rows: str = "These rows") -> str:
    if unseen < NOTABLE_SHARE:
        return f"{rows} stand for all of the imported traffic."
    return (
        f"{rows} stand for {1 - unseen:.0%} of the traffic. The rest came after their draw, or is in "
        "common inputs, or kinds of input, that they lack. The intervals allow for any result there, "
        "until a larger sample covers it."
    )


def group_sentences(found: GroupCounts | None) -> Iterator[str]:
    if found is None:
        yield f"Among more than {MAX_ROWS:,} rows, only equal inputs are grouped."
        return
    if found.near_duplicates:
        yield f"{counted(found.near_duplicates, 'near-duplicate')} joined another row's group."
    shared = [
        f"{rows:,} share {_SHARED[Shared(link)]}"
        for link, rows in found.linked.items()
        if link != Shared.COPY
        and not (link == Shared.PARAGRAPH and rows == found.linked.get(Shared.PASSAGE))
    ]
    if shared:
        reasons = " and ".join(filter(None, [", ".join(shared[:-1]), shared[-1]]))
        yield f"The rows form {counted(found.groups, 'group')}, since {reasons}."
    yield from left_apart(found)


def left_apart(found: GroupCounts | None) -> Iterator[str]:
    for link, rows in found.left_apart.items() if found else ():
        if found and not (
            link == Shared.PARAGRAPH and rows == found.left_apart.get(Shared.PASSAGE)
        ):
            yield (
                f"{counted(rows, 'row')} share {_SHARED[Shared(link)]}, but are not grouped by that, "
                "since it would leave too few groups."
            )
    if found and found.with_instructions:
        yield (
            f"{counted(found.with_instructions, 'row')} share a long paragraph in their prompts with so "
            "many others that it is taken for an instruction. If it is a passage, import it as their "
            "context, or name a column to group by."
        )
