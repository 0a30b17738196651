"""Telling whether two images are the same picture, saved again or resized.

A sketch is a tiny grey copy, which finds the candidates. It cannot tell two receipts of one template
apart, so each candidate is then compared with the other at full detail.

A copy that was cropped, turned, photographed again or resized without smoothing is usually missed,
as is a PDF that was saved again. It was measured on six copies of each picture: JPEG of quality 85
and 40, and scales of 0.3, 0.5, 0.75 and 1.5. At 0.3 a receipt's digits cannot be read.

- Of 152 pictures of MATH-Vision, it found 911 of 912 copies, and joined no different pictures.
- Of 300 generated receipts of one template, it found 600 of 600, and joined 14 through copies at
  0.3.
- Of 30 receipts that differ in one or two digits, it found 153 of 180. It joined none directly, 1
  through copies at 0.5, and 28 at 0.3.
"""

import base64
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from keyvalidation.content.parts import Attachment
from keyvalidation.media.images import in_a_usual_mode, on_a_background, opened

if TYPE_CHECKING:
    from PIL import Image

SIDE = 40  # of a sketch
_COARSE_SIDE = 20
_NEIGHBOURS = 24
_COMPARED = 2  # of those, in full. A chain of such pairs joins any number of copies
_BLOCK = 1_000_000  # distances at a time
# The most that a point of two copies' sketches differs, of 255. A copy of few pixels is blurred, so
# the second number over its shorter side is added.
_SKETCH_GAP, _SMALL_GAP = 4, 1500
_DETAIL_SIDE = 1024
_BLURS = 1, 3, 3  # of brightness and of colour, which JPEG keeps at a much lower resolution
_DETAIL_GAP = 30  # copies differ by up to 18, and a changed digit by over 100


def sketch_of(data: bytes) -> str:
    from PIL import Image

    small = _drawn(data, (SIDE, SIDE), Image.Resampling.BILINEAR, "L")
    return base64.b64encode(small.tobytes()).decode()


def sketch_points(sketch: str) -> NDArray[np.uint8]:
    return np.frombuffer(base64.b64decode(sketch), np.uint8)


def candidates(
    sketches: NDArray[np.uint8], images: Sequence[Attachment]
) -> Iterator[tuple[int, int]]:
    """Yield the places of each image and of its nearest few, if they could be copies.

    Each row of `sketches` has the points of one of the images.
    """
    sizes = np.array([(each.width, each.height) for each in images])
    seen: set[tuple[int, int]] = set()
    for one, others in _nearest(sketches, images):
        gaps = np.abs(sketches[others].astype(np.int16) - sketches[one]).max(1)
        shortest = np.minimum(sizes[others].min(1), sizes[one].min())
        is_near = gaps <= _SKETCH_GAP + _SMALL_GAP / shortest
        near = others[is_near][gaps[is_near].argsort(kind="stable")].tolist()
        shaped = (other for other in near if _have_one_shape(*sizes[one], *sizes[other]))
        for other in islice(shaped, _COMPARED):
            if (pair := (min(one, other), max(one, other))) not in seen:
                seen.add(pair)
                yield pair


def _nearest(
    sketches: NDArray[np.uint8], images: Sequence[Attachment]
) -> Iterator[tuple[int, NDArray[np.intp]]]:
    """Yield each image twice: with the nearest of its own size and type, and with those of others.

    Images that were all resized in one way can be nearer to each other than to their originals.
    """
    if (count := len(images)) < 2:
        return
    step = SIDE // _COARSE_SIDE
    cells = sketches.reshape(count, _COARSE_SIDE, step, _COARSE_SIDE, step)
    coarse = cells.mean((2, 4), dtype=np.float32).reshape(count, -1)
    coarse -= coarse.mean(0)  # which keeps the small differences within a float's precision
    lengths, most = np.einsum("ij,ij->i", coarse, coarse), min(_NEIGHBOURS, count - 1)
    made = np.unique(
        [f"{each.width} {each.height} {each.media_type}" for each in images], return_inverse=True
    )[1]
    for start in range(0, count, rows := max(1, _BLOCK // count)):
        distances = lengths - 2 * coarse[start : start + rows] @ coarse.T
        np.fill_diagonal(distances[:, start:], np.inf)
        is_alike = made[start : start + rows, None] == made
        for among in (is_alike, ~is_alike):
            own = np.where(among, distances, np.inf)
            for at, others in enumerate(own.argpartition(most - 1)[:, :most]):
                others = others[own[at, others].argsort(kind="stable")]
                if len(others := others[np.isfinite(own[at, others])]):
                    yield start + at, others


def _have_one_shape(width: int, height: int, other_width: int, other_height: int) -> bool:
    rounding = 1 / min(width, other_width) + 1 / min(height, other_height)
    return abs(width * other_height / (height * other_width) - 1) <= 0.01 + rounding


def are_one_picture(one: bytes, other: bytes) -> bool:
    """Whether no spot differs more than compression and resampling can explain.

    They are compared at the smaller one's size, after a quick look that tells most pairs apart.
    """
    from PIL import Image, ImageChops, ImageFilter

    width, height = min((opened(each).size for each in (one, other)), key=sum)
    scale = min(1, _DETAIL_SIDE / (width * height) ** 0.5)

    def both(scale: float, resample: int, mode: str) -> list["Image.Image"]:
        size = max(1, round(width * scale)), max(1, round(height * scale))
        return [_drawn(each, size, resample, mode) for each in (one, other)]

    def gap(images: Iterable["Image.Image"], blur: float) -> int:
        smooth = (each.filter(ImageFilter.GaussianBlur(blur)) for each in images)
        return int(np.asarray(ImageChops.difference(*smooth)).max())

    if gap(both(scale / 3, Image.Resampling.BILINEAR, "L"), 0) > _DETAIL_GAP:
        return False
    bands = zip(
        *(each.split() for each in both(scale, Image.Resampling.LANCZOS, "YCbCr")), strict=True
    )
    return all(gap(pair, blur) <= _DETAIL_GAP for pair, blur in zip(bands, _BLURS, strict=True))


def _drawn(data: bytes, size: tuple[int, int], resample: int, mode: str) -> "Image.Image":
    """Return a kept image at this size and in this mode, on a background."""
    with opened(data) as file:
        # The last pixels of a reduced JPEG are fractions, which the box allows for.
        reduced = file.draft("L" if mode == "L" else None, (4 * size[0], 4 * size[1]))
        whole = on_a_background(in_a_usual_mode(file))
        return whole.resize(size, resample, reduced[1] if reduced else None).convert(mode)
