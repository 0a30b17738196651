"""Which rules a task applies. They stay with it, so that a later import cannot forget them."""

import re
import secrets
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from sqlmodel import Session, col, select

from keyvalidation.errors import AnswerkeyError, require_known
from keyvalidation.intake.reading.records import as_text
from keyvalidation.intake.redaction.cards import CARD, passes_luhn
from keyvalidation.intake.redaction.credentials import KEY, PREFIXED, credential_rules
from keyvalidation.intake.redaction.personal import EMAIL, ID, PHONE
from keyvalidation.intake.redaction.rule import Rule, alone, digits_in
from keyvalidation.store.tables import Task
from keyvalidation.tasks.current import CurrentTask
from keyvalidation.wording import quoted

ALL, NONE = "all", "none"
BY_DEFAULT = (CARD.kind, KEY)
PERSONAL = (EMAIL, ID, PHONE)
KINDS = tuple(sorted([*BY_DEFAULT, *(each.kind for each in PERSONAL)]))
_EDITION = 2
# Items that were stored under the first edition are known again by what its rules make of a record.
_FIRST_KEY = Rule(
    KEY,
    re.compile(
        rf"(?<![A-Za-z0-9])(?:{PREFIXED}) | (?<=Bearer\ )[\w.~+/=-]{{20,}}", re.ASCII | re.VERBOSE
    ),
)
_FIRST_CARD = Rule(
    CARD.kind,
    alone(r"[2-6]\d{13,18} | [2-6]\d{3}(?:[ -]\d{4}){3} | 3\d{3}[ -]\d{6}[ -]\d{4,5}"),
    CARD.hint,
    lambda match, _: passes_luhn(match[0]),
    digits_in,
)


@dataclass(frozen=True)
class Selection:
    """The kinds of value to redact, and the user's own patterns."""

    kinds: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()
    edition: int = _EDITION  # of the rules

    @classmethod
    def of(cls, kinds: Sequence[str], patterns: Sequence[str], option: str | None) -> "Selection":
        for kind in kinds:
            require_known(option, kind, [*KINDS, ALL])
        return cls(tuple(sorted(set(KINDS if ALL in kinds else kinds))), tuple(patterns))

    @classmethod
    def read(cls, stored: Mapping[str, Any]) -> "Selection":
        return cls(tuple(stored["kinds"]), tuple(stored["patterns"]), stored.get("edition", 1))

    def __or__(self, other: "Selection") -> "Selection":
        patterns = dict.fromkeys([*self.patterns, *other.patterns])
        return Selection(tuple(sorted({*self.kinds, *other.kinds})), tuple(patterns))

    def rules(self) -> Iterator[Rule]:
        """Yield the rules in the order in which they are applied."""
        yield from map(_own_rule, self.patterns)
        is_first = self.edition == 1
        if KEY in self.kinds:
            yield from [_FIRST_KEY] if is_first else credential_rules()
        others = (EMAIL, ID, _FIRST_CARD if is_first else CARD, PHONE)
        yield from (each for each in others if each.kind in self.kinds)


@dataclass(frozen=True)
class Policy:
    """A task's rules. A task stores them once any were asked for, or have replaced something."""

    salt: str
    now: Selection = Selection(BY_DEFAULT)
    earlier: tuple[Selection, ...] = ()  # by which some of its items may have been stored

    @classmethod
    def of(cls, session: Session, task: Task) -> "Policy":
        if not (stored := task.redaction):
            return cls(_project_salt(session))
        earlier = tuple(map(Selection.read, stored.get("earlier", ())))
        return cls(stored["salt"], Selection.read(stored), earlier).adding(Selection(BY_DEFAULT))

    def adding(self, more: Selection) -> "Policy":
        if (wider := self.now | more) == self.now:
            return self
        return replace(self, now=wider, earlier=(*self.earlier, self.now))

    def stored(self) -> dict[str, Any]:
        def written(selection: Selection) -> dict[str, Any]:
            return asdict(selection) | {
                "kinds": list(selection.kinds),
                "patterns": list(selection.patterns),
            }

        return written(self.now) | {"salt": self.salt, "earlier": list(map(written, self.earlier))}


def has_answer(task: CurrentTask, key: object, check: object) -> bool:
    """Whether a row brings a written answer, as a benchmark's rows do."""
    return "check" in task.kind.optional_fields and any(map(as_text, (key, check)))


def _project_salt(session: Session) -> str:
    """Tasks share a salt, so that a text is the same in each: for its replies, and for `forget`."""
    stored = session.exec(select(Task.redaction).order_by(col(Task.id)))
    return next((each["salt"] for each in stored if each), None) or secrets.token_hex(16)


def _own_rule(given: str) -> Rule:
    named = re.fullmatch(r"([A-Za-z][A-Za-z0-9_]{0,29})=(.+)", given, re.DOTALL)
    name, pattern = named.groups() if named else ("redacted", given)
    try:
        return Rule(name.lower(), re.compile(pattern), is_whole=True)
    except (re.error, OverflowError, RecursionError) as error:
        raise AnswerkeyError(
            f"{quoted(pattern)} is not a regular expression ({error}). Correct it.",
            code="bad_value",
            option="redact-pattern",
        ) from error
