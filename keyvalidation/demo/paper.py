"""Setting lines of text as a PDF, and making a page look like a photo of a slip of paper."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO

from keyvalidation.media.documents import page_images

# Fonts that every PDF reader has. A character of Courier is 0.6 of its size wide.
_FONTS = ("Courier", "Courier-Bold", "Helvetica", "Helvetica-Bold")
_MARGIN = 60  # pixels of table around a slip


@dataclass(frozen=True)
class Line:
    text: str = ""
    size: float = 10
    font: str = "Courier"


def pdf_of(pages: Sequence[Sequence[Line]], width: int, height: int, margin: int) -> bytes:
    """The sizes are in points. The same lines always give the same bytes."""
    fonts = " ".join(f"/{each} <</Type/Font/Subtype/Type1/BaseFont/{each}>>" for each in _FONTS)
    kids = " ".join(f"{3 + 2 * place} 0 R" for place in range(len(pages)))
    shared = f"/MediaBox[0 0 {width} {height}]/Resources<</Font<<{fonts}>>>>"
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"]
    for lines in pages:
        shown = (
            f"/{one.font} {one.size} Tf 0 {-1.4 * one.size:.1f} Td <{one.text.encode('ascii').hex()}> Tj"
            for one in lines
        )
        stream = f"BT {margin} {height - margin} Td {' '.join(shown)} ET"
        objects.append(f"<</Type/Page/Parent 2 0 R{shared}/Contents {len(objects) + 2} 0 R>>")
        objects.append(f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream")
    body, index = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, each in enumerate(objects, 1):
        index += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{each}\nendobj\n"
    trailer = f"trailer\n<</Size {len(objects) + 1}/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF\n"
    return (body + index + trailer).encode("ascii")


def photo_of(lines: Sequence[Line], width: int, chance: random.Random) -> bytes:
    """Return a JPEG of the lines on a slip, which lies a little askew on a table."""
    from PIL import Image, ImageChops, ImageFilter, ImageOps

    height = int(sum(1.4 * each.size for each in lines)) + 36
    (page,) = page_images(pdf_of([lines], width, height, 16), [0], int(2.6 * height))
    ink = Image.open(BytesIO(page)).convert("L").filter(ImageFilter.BoxBlur(0.4))
    slip = ImageOps.colorize(ink, "#101018", "#fbf9f1", blackpoint=70).convert("RGBA")
    slip = slip.rotate(chance.uniform(-3, 3), Image.Resampling.BICUBIC, expand=True)
    size = (slip.width + 2 * _MARGIN, slip.height + 2 * _MARGIN)
    light = Image.linear_gradient("L").rotate(chance.choice([0, 90, 180, 270])).resize(size)
    dark = chance.choice(["#4a3728", "#2f3e46", "#5b5147", "#3d405b"])
    table = ImageOps.colorize(ImageChops.add(light, light, 5), dark, "#d9cfc0")
    table.paste(
        "#1b1b1b", (_MARGIN + 5, _MARGIN + 7), slip.getchannel("A").point(lambda each: each // 2)
    )
    table.paste(slip, (_MARGIN, _MARGIN), slip)
    table.save(saved := BytesIO(), "JPEG", quality=85)
    return saved.getvalue()
