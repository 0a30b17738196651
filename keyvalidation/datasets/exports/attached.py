"""Attachments in an export. Each is written only when its turn comes, so that few are in memory."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from keyvalidation.content.messages import SentPart
from keyvalidation.content.parts import Attachment, with_marks_as
from keyvalidation.datasets.frozen import FrozenRow, FrozenVersion
from keyvalidation.files import Writer
from keyvalidation.media.documents import page_images
from keyvalidation.media.images import fitted
from keyvalidation.splits import FILES


class ExportedFiles:
    """The files that an export's rows have asked for, by their paths in it."""

    def __init__(self, dataset: FrozenVersion) -> None:
        self._dataset = dataset
        self.writers: dict[str, Writer] = {}

    def copy(self, file: Attachment, path: str = "") -> str:
        return self._add(path or f"{FILES}/{file.file_name}", file, self._dataset.read)

    def images(self, file: Attachment) -> list[str]:
        """Return the path of an image, or of each page of a PDF, which not every tool can send."""
        if file.media_type == "image/jpeg":
            return [self.copy(file)]
        if file.kind == "image":
            return [self._add(f"{FILES}/{file.sha256}.png", file, self._as_png)]
        return [
            self._add(f"{FILES}/{file.sha256}-{page + 1}.jpg", file, partial(self._page, page))
            for page in range(file.pages)
        ]

    def parts(self, file: Attachment) -> list[SentPart]:
        return [{"type": "image", "image": path} for path in self.images(file)]

    def _as_png(self, file: Attachment) -> bytes:
        return fitted(self._dataset.read(file), sys.maxsize, sys.maxsize, ("image/png",)).data

    def _page(self, page: int, file: Attachment) -> bytes:
        (image,) = page_images(self._dataset.read(file), [page])
        return image

    def _add(self, path: str, file: Attachment, read: Callable[[Attachment], bytes]) -> str:
        self.writers[path] = lambda out: out.write(read(file))
        return path


def with_placeholders(row: FrozenRow, value: Any) -> Any:
    """Put <image1>, <image2>… where a row's attachments stand, as published sets do."""
    files = row.attachments
    return with_marks_as(value, files, lambda file: f"<image{files.index(file) + 1}>")
