"""The one limit on what a person types. annotate/ui/typed.js has the same number."""

from keyvalidation.errors import AnswerkeyError

MAX_TYPED_CHARACTERS = 50_000


def within_limit(text: str, code: str = "bad_answer") -> str:
    """Return the text whole, or refuse it. Nothing that a person types is ever cut."""
    if len(text) > MAX_TYPED_CHARACTERS:
        raise AnswerkeyError(
            f"A text can have {MAX_TYPED_CHARACTERS:,} characters, and this one has {len(text):,}. "
            "Shorten it.",
            code=code,
        )
    return text


def typed_answer(text: str) -> str:
    if not text:
        raise AnswerkeyError("An answer cannot be empty.", code="bad_answer")
    return within_limit(text)
