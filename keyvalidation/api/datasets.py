"""A frozen dataset, for users' own programs."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from keyvalidation.checks.base import Verdict
from keyvalidation.content.messages import sent_part, with_files
from keyvalidation.content.parts import Attachment
from keyvalidation.datasets.frozen import FrozenRow, FrozenVersion, read_version
from keyvalidation.datasets.schema import Manifest
from keyvalidation.errors import AnswerkeyError
from keyvalidation.splits import DEV
from keyvalidation.stats.bounds import Bounds
from keyvalidation.stats.estimate import Estimate, with_unseen
from keyvalidation.tasks.access import UNRECORDED
from keyvalidation.wording import listed

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Scores:
    """`failed` counts the rows with no reply, which `accuracy` leaves out.

    The `undecided` are among the `unreadable`, and the `declined` among the `wrong`. `verdicts` are
    by the row's id.
    """

    correct: int
    wrong: int
    unreadable: int
    failed: int
    accuracy: Estimate
    verdicts: dict[str, Verdict]
    undecided: int = 0  # of the unreadable
    declined: int = 0  # of the wrong


@dataclass(frozen=True)
class Dataset:
    """A frozen folder that has been verified.

    It makes no calls, so it refuses a rubric and leaves undecided what the rules cannot settle. It
    knows only the decisions that were frozen. Reading held-out rows through it is not entered in
    the ledger.
    """

    path: Path
    manifest: dict[str, Any]

    @property
    def task(self) -> str:
        return self._version.task

    @property
    def version(self) -> int:
        return self._version.version

    @property
    def digest(self) -> str:
        return self._version.digest

    @property
    def dev_only(self) -> bool:
        return self._version.dev_only

    @property
    def _version(self) -> FrozenVersion:
        return FrozenVersion(self.path, cast(Manifest, self.manifest))

    def rows(self, split: str = DEV) -> Iterator[FrozenRow]:
        """Iterate over the `FrozenRow`s of a split."""
        return self._version.rows(split, UNRECORDED)

    def messages(self, row: FrozenRow) -> list[dict[str, Any]]:
        """A row's prompt in OpenAI's layout, with its images and PDFs as data URLs."""
        return with_files(
            row.prompt, row.attachments, lambda one: [sent_part(one.media_type, self.read(one))]
        )

    def read(self, attachment: Attachment) -> bytes:
        """The bytes of one of a row's `attachments`."""
        return self._version.read(attachment)

    def score(self, replies: Mapping[str, str | None], split: str = DEV) -> Scores:
        """Score the text of a reply for each row's id."""
        verdicts, unanswered = {}, set()
        groups: dict[str, list[Verdict]] = defaultdict(list)
        for row in self.rows(split):
            if (reply := replies.get(row.id)) is None:
                unanswered.add(row.id)
            else:
                verdicts[row.id] = row.score(reply)
                groups[row.group].append(verdicts[row.id])
        if unknown := sorted(map(repr, replies.keys() - verdicts.keys() - unanswered)):
            raise AnswerkeyError(
                f"These are not ids of {split} rows: {listed(unknown)}. Leave them out.",
                code="unknown_ids",
            )
        count = Counter(each.verdict for each in verdicts.values())
        tallies = [
            (
                sum(each.verdict == "correct" for each in own),
                sum(each.undecided for each in own),
                len(own),
            )
            for own in groups.values()
        ]
        missing = len(unanswered) / max(len(unanswered) + len(verdicts), 1)
        accuracy = with_unseen(Bounds.of_groups(tallies).estimate, missing)
        return Scores(
            count["correct"],
            count["wrong"],
            count["unreadable"],
            len(unanswered),
            accuracy,
            verdicts,
            sum(each.undecided for each in verdicts.values()),
            sum(each.declined for each in verdicts.values()),
        )

    def to_frame(self, split: str = DEV) -> "pd.DataFrame":
        """A column for each field of a row."""
        import pandas as pd

        columns = [each.name for each in fields(FrozenRow)]
        return pd.DataFrame([vars(row) for row in self.rows(split)], columns=columns)


def load_dataset(folder: Path | str) -> Dataset:
    """Open a frozen folder, after checking every file in it against the manifest."""
    return Dataset(**vars(read_version(folder)))
