"""The largest attachment that is taken. docs/reference.md is made from these."""

from keyvalidation.errors import AnswerkeyError
from keyvalidation.wording import quoted

MAX_FILE_BYTES = 20_000_000
MAX_DATABASE_BYTES = 100_000_000
MAX_PIXELS = 50_000_000
MAX_PAGES = 100
MISSING_FONT = "missing_font"  # an error's code


def require_size(size: int, most: int = MAX_FILE_BYTES) -> None:
    if size > most:
        raise too_large(f"is larger than the limit of {most // 10**6} MB")


def too_large(clause: str, fix: str = "Save a smaller copy.") -> AnswerkeyError:
    return AnswerkeyError(f"{clause}. {fix}", code="attachment_too_large")


def unreadable(clause: str) -> AnswerkeyError:
    return AnswerkeyError(clause, code="bad_attachment")


def lacks_font(name: str) -> AnswerkeyError:
    return AnswerkeyError(
        f"is a PDF with text that cannot be drawn, since neither it nor this machine has the font "
        f"{quoted(name)}. Install a font for that script, or save the PDF with its fonts embedded.",
        code=MISSING_FONT,
    )
