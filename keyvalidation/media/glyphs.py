"""Finding text that PDFium cannot draw. It leaves a gap there, and reports no error.

This runs in the process that reads PDFs. See `media.documents`.

The 14 standard fonts are not checked, nor is text that the PDF does not map to Unicode. Every
server and worker that draws the pages needs the same fonts as the machine that imported them.
"""

import re
import sys
import unicodedata
from ctypes import addressof, c_uint, create_string_buffer
from typing import Any

from pypdfium2 import raw

_INVISIBLE_MODES = (raw.FPDF_TEXTRENDERMODE_INVISIBLE, raw.FPDF_TEXTRENDERMODE_CLIP)
_BLANK_CATEGORIES = ("Zs", "Zl", "Zp", "Cc", "Cf", "Cs")
# PDFium carries these itself.
_STANDARD_FONT = re.compile(
    r"(?:Helvetica|Times|Courier)(?:-(?:Roman|Bold)?(?:Italic|Oblique)?)?|Symbol|ZapfDingbats"
)
_SYMBOL_SPACE = 0xF020  # in fonts such as Wingdings


def missing_font(page: Any) -> str | None:
    """Return the name of a font that is not embedded, and whose stand-in lacks a visible character.

    The page is changed, so draw it first.
    """
    objects = list(page.get_objects(max_depth=64))
    places = {_identity(each.raw): at for at, each in enumerate(objects) if _may_lack_glyphs(each)}
    if not places:
        return None
    for at in places.values():
        _widen(objects[at])
    covers = [(at, each.get_bounds()) for at, each in enumerate(objects) if _is_cover(each)]
    text, lacking = page.get_textpage(), dict[tuple[int, int], bool]()
    for index in range(text.count_chars()):
        run = raw.FPDFText_GetTextObject(text, index)  # none, for a space that PDFium has added
        if not run or (place := places.get(_identity(run))) is None:
            continue
        font, code = raw.FPDFTextObj_GetFont(run), raw.FPDFText_GetUnicode(text, index)
        if (key := (_identity(font), code)) not in lacking:
            lacking[key] = not (_is_blank(code) or raw.FPDFFont_GetGlyphPath(font, code, 12))
        if not lacking[key] or raw.FPDFText_HasUnicodeMapError(text, index):
            continue
        box = text.get_charbox(index, loose=True)
        later = (area for at, area in covers if at > place)
        if _is_in(box, page.get_bbox()) and not any(_is_in(box, area) for area in later):
            return _name(font)
    return None


def _may_lack_glyphs(run: Any) -> bool:
    if run.type != raw.FPDF_PAGEOBJ_TEXT:
        return False
    font = raw.FPDFTextObj_GetFont(run)
    if raw.FPDFFont_GetIsEmbedded(font) or _STANDARD_FONT.fullmatch(_name(font)):
        return False
    return not _is_invisible(run)


def _widen(run: Any) -> None:
    """PDFium lists no text of an object with no width, such as one missing character. A stroke adds some."""
    left, _, right, _ = run.get_bounds()
    if right - left < 1:
        raw.FPDFTextObj_SetTextRenderMode(run, raw.FPDF_TEXTRENDERMODE_STROKE)
        raw.FPDFPageObj_SetStrokeWidth(run, 1)
        raw.FPDFPageObj_Transform(run, 1, 0, 0, 1, 0, 0)  # which measures it again


def _is_blank(code: int) -> bool:
    if code == _SYMBOL_SPACE or code > sys.maxunicode:
        return True
    return unicodedata.category(chr(code)) in _BLANK_CATEGORIES


def _is_invisible(run: Any) -> bool:
    """A scan's recognised text is often there only to be searched."""
    if (mode := raw.FPDFTextObj_GetTextRenderMode(run)) != raw.FPDF_TEXTRENDERMODE_FILL:
        return mode in _INVISIBLE_MODES
    *colour, alpha = (c_uint() for _ in range(4))
    return bool(raw.FPDFPageObj_GetFillColor(run, *colour, alpha)) and not alpha.value


def _is_cover(drawn: Any) -> bool:
    """Some scanners hide that text under the page's image."""
    is_image = drawn.type == raw.FPDF_PAGEOBJ_IMAGE and not drawn.level
    return is_image and not raw.FPDFPageObj_HasTransparency(drawn)


def _name(font: Any) -> str:
    name = create_string_buffer(raw.FPDFFont_GetBaseFontName(font, None, 0) or 1)
    raw.FPDFFont_GetBaseFontName(font, name, len(name))
    return name.value.decode(errors="replace")


def _is_in(box: Any, area: Any) -> bool:
    x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
    return bool(area[0] <= x <= area[2] and area[1] <= y <= area[3])


def _identity(handle: Any) -> int:
    return addressof(handle.contents)
