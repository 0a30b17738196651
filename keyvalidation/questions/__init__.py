"""Task kinds. Each module owns its values, their comparison, its prompt and its check."""

from keyvalidation.errors import AnswerkeyError
from keyvalidation.questions.answer import ANSWER
from keyvalidation.questions.base import Kind
from keyvalidation.questions.checklist import CHECKLIST
from keyvalidation.questions.label import LABEL
from keyvalidation.questions.multilabel import MULTILABEL
from keyvalidation.questions.pairwise import PAIRWISE
from keyvalidation.questions.rating import RATING
from keyvalidation.wording import listed, quoted, suggestion

KINDS = {kind.name: kind for kind in (LABEL, MULTILABEL, ANSWER, PAIRWISE, RATING, CHECKLIST)}


def find_kind(name: str) -> Kind:
    if name not in KINDS:
        raise AnswerkeyError(
            f"{quoted(name)} is not a kind of task ({listed(KINDS)}).{suggestion(name, KINDS)}",
            code="unknown_kind",
        )
    return KINDS[name]
