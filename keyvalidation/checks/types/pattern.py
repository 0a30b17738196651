"""The `regex` check. RE2 takes time in proportion to the reply, whatever the pattern."""

from functools import lru_cache
from typing import Any, Literal

from pydantic import field_validator

from keyvalidation.checks.base import Verdict, WholeCheck, judged


@lru_cache(maxsize=256)
def compiled(pattern: str) -> Any:
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        why = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error
        raise ValueError(
            f"{why}. Patterns use RE2, which has no look-around or back-references"
        ) from None


class RegexCheck(WholeCheck):
    """The pattern must match somewhere. `^` and `$` match at each line.

    The syntax is RE2's, which has no look-around and no back-references.

    {"type": "regex", "pattern": "^ORD-[0-9]+$"}
    """

    type: Literal["regex"] = "regex"
    pattern: str

    @field_validator("pattern")
    @classmethod
    def _compiles(cls, pattern: str) -> str:
        compiled(pattern)
        return pattern

    def judge(self, text: str) -> Verdict:
        plain = text.replace("\r\n", "\n\n")
        if match := compiled(f"(?m){self.pattern}").search(plain):
            return judged([], match.group()[:200], match.span())
        return judged(["nothing matches the pattern"], None, None)
