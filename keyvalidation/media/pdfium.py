"""What runs in the process that reads PDFs. See `media.documents`."""

import base64
from collections.abc import Callable
from io import BytesIO
from typing import Any

import pypdfium2
from pypdfium2.raw import FLAT_NORMALDISPLAY, FPDF_ERR_PASSWORD, FPDFPage_Flatten

from keyvalidation.media.glyphs import missing_font


def measure(path: str) -> Any:
    return _reading(path, lambda document: [len(document), *document.get_page_size(0)])


def draw(path: str, page: int, longest: int) -> Any:
    def drawn(document: Any) -> Any:
        document.init_forms()  # or a filled-in form would be drawn blank
        sheet = document[page]
        image = sheet.render(scale=(longest - 0.5) / max(sheet.get_size())).to_pil()
        FPDFPage_Flatten(sheet, FLAT_NORMALDISPLAY)  # so that the text of fields is checked too
        sheet.close()
        if (font := missing_font(document[page])) is not None:
            return {"font": font}
        image.convert("RGB").save(saved := BytesIO(), "JPEG", quality=88)
        return base64.b64encode(saved.getvalue()).decode()

    return _reading(path, drawn)


def _reading(path: str, read: Callable[[Any], Any]) -> Any:
    try:
        with pypdfium2.PdfDocument(path) as document:
            return read(document)
    except pypdfium2.PdfiumError as error:
        if error.err_code == FPDF_ERR_PASSWORD:
            return {"problem": "is a PDF that needs a password. Save a copy without one."}
        return {"problem": "is a damaged PDF. Save it again."}
