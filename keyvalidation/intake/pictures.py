"""Which rows show the same picture or the same PDF.

A picture is taken for a logo, which makes no group, if over half of the rows have it, or over 16
rows that each have another too.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from sqlmodel import Session, col, select

from keyvalidation.content.copies import COMMON
from keyvalidation.content.parts import Attachment, attachments_of
from keyvalidation.media.sketches import SIDE, are_one_picture, candidates, sketch_of, sketch_points
from keyvalidation.store.attachments import read_file
from keyvalidation.store.database import batches
from keyvalidation.store.tables import AttachedFile


class SharedPicture(NamedTuple):
    rows: list[int]
    files: set[str]  # the hashes of its copies
    is_decoration: bool  # as a logo is: many rows have it, and each has another picture too


class Pictures:
    """Collects the files of rows, which are known by their places."""

    def __init__(self) -> None:
        self._rows = defaultdict[str, list[int]](list)
        self._images: dict[str, Attachment] = {}
        self._counts: dict[int, int] = {}

    def add(self, row: int, content: Mapping[str, Any]) -> None:
        for each in (files := attachments_of(content)):
            self._rows[each.sha256].append(row)
            self._counts[row] = len(files)
            if each.kind == "image":
                self._images[each.sha256] = each

    def shared(self, session: Session) -> Iterator[SharedPicture]:
        from scipy.cluster.hierarchy import DisjointSet

        same, names = DisjointSet(self._rows), sorted(self._images)
        for pair in candidates(_sketches(session, names), [self._images[each] for each in names]):
            if not same.connected(one := names[pair[0]], other := names[pair[1]]):
                first, second = read_file(session, one), read_file(session, other)
                if first and second and are_one_picture(first, second):
                    same.merge(one, other)
        for files in same.subsets():
            if len(rows := sorted({row for each in files for row in self._rows[each]})) > 1:
                is_beside = len(rows) > COMMON and all(self._counts[row] > 1 for row in rows)
                yield SharedPicture(rows, files, is_beside)


def _sketches(session: Session, names: Sequence[str]) -> Any:
    """A file that came from a backup or a frozen version may have no sketch stored."""
    points, places = (
        np.zeros((len(names), SIDE**2), np.uint8),
        {each: at for at, each in enumerate(names)},
    )
    for batch in batches(names, 500):
        query = select(AttachedFile.sha256, AttachedFile.sketch).where(
            col(AttachedFile.sha256).in_(batch)
        )
        for name, sketch in session.exec(query).all():
            points[places[name]] = sketch_points(
                sketch or sketch_of(read_file(session, name) or b"")
            )
    return points
