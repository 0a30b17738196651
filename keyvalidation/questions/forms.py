"""A form: the questions that a task asks of each item, and the rules between them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from keyvalidation.checks.types.actions import ActionsCheck
from keyvalidation.checks.types.rubric import RubricCheck
from keyvalidation.content.types import Content, Prompt, Scheme
from keyvalidation.errors import AnswerkeyError, first_problem
from keyvalidation.questions.base import Kind, parse_label
from keyvalidation.questions.form_kinds import (
    QUESTION_KINDS,
    REVIEW,
    SETTINGS,
    CriteriaPrompting,
    PairReviewLayout,
    question_kind,
)
from keyvalidation.questions.highlight import MARKABLE
from keyvalidation.questions.pairwise import PAIRWISE
from keyvalidation.wording import listed, quoted, suggestion

MAX_QUESTIONS = 30
MAX_HIGHLIGHT_LABELS = 10  # one for each digit key
CORRECTIONS = ("reference", "correction")  # a written question of this name starts from the reply
_NAME = re.compile(r"[^\W_][\w-]{0,39}")


def _as_texts(given: Any) -> Any:
    """One text stands for a list of one, and a number for its digits."""
    members = given if isinstance(given, list | tuple) else [given]
    return [str(each) if type(each) is int else each for each in members]


_Texts = Annotated[tuple[str, ...], BeforeValidator(_as_texts)]


class FormQuestion(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", str_strip_whitespace=True, serialize_by_alias=True
    )

    name: str
    """A `text` or `answer` question named `reference` or `correction` starts from the reply."""
    ask: str = Field(default="", max_length=500)
    """The question as people read it."""
    kind: str
    """Any task kind, `text` for free text, or `highlight`."""
    labels: _Texts = ()
    """The choices, or a rating's scale from worst to best."""
    passing: _Texts = Field(default=(), alias="pass")
    """The labels with which a reply passes. They make the question a criterion, which must be a
    `label`, `rating` or `pairwise` question that is always asked.
    """
    key: bool = False
    """Models must give people's answer to this question. At most one has it, and only on a form
    with no criteria.
    """
    optional: bool = False
    """It can be left unanswered. The key cannot."""
    when: dict[str, _Texts] = {}
    """It is asked only if each of these earlier questions got this label, or one in a list."""
    otherwise: Literal["response"] | None = None
    """With `"response"`, the logged response is the key where this `answer` key is not asked.
    Without it, that row stays out of the set.
    """
    marks: _Texts = ()
    """What a highlight can be in: `response`, which is the default, `context` and `turns`."""
    about: Literal["input"] | None = None
    """With `"input"`, models that answer this `label` or `multilabel` key see no logged response."""

    @property
    def is_always_answered(self) -> bool:
        return not (self.when or self.optional)

    @property
    def is_correction(self) -> bool:
        """Whether a written answer is the logged response as it should have been."""
        return self.name.casefold() in CORRECTIONS or bool(self.otherwise)


class RunSettings(BaseModel):
    """A form has these if each item is an agent's whole run.

    On a run that people passed, its calls to the tools in `actions` are what a new run must make.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    actions: _Texts = ()
    """The tools that change something. In a name, `*` stands for anything."""
    failed_if: str = ""
    """A call whose result matches this pattern did nothing."""

    @property
    def check(self) -> ActionsCheck:
        """A check that knows which calls count, and expects none yet."""
        return ActionsCheck(calls=(), among=self.actions, failed_if=self.failed_if)


class TaskForm(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    run: RunSettings | None = None
    """This table makes each item an agent's whole run. That is fixed once the task has items."""
    questions: tuple[FormQuestion, ...] = Field(min_length=1, max_length=MAX_QUESTIONS)
    """A table for each question, in the order in which they are asked."""
    chinese: dict[str, str] = {}
    """A table that translates the questions and labels, for people who work in Chinese."""

    @cached_property
    def key(self) -> FormQuestion | None:
        return next((each for each in self.questions if each.key), None)

    @property
    def findings(self) -> list[FormQuestion]:
        return [each for each in self.questions if not each.key]

    @property
    def criteria(self) -> list[FormQuestion]:
        return [each for each in self.questions if each.passing]

    @property
    def makes_a_test(self) -> bool:
        return bool(self.key or self.criteria)

    @property
    def reply_field(self) -> str:
        """The field of an item whose place a new bot's reply takes: in a pair, the side that passes."""
        sides = (each for one in self.criteria for each in one.passing if each in PAIRWISE.fields)
        return next(sides, "") if self.is_about_pairs else "response"

    @property
    def measured(self) -> list[FormQuestion]:
        return [each for each in self.questions if self.kinds[each.name].agreement != "none"]

    @property
    def gated(self) -> list[FormQuestion]:
        """The questions that must be agreed on before a freeze. Beside criteria, no other is tested."""
        return self.criteria or self.measured

    @property
    def has_highlights(self) -> bool:
        return any(each.marks for each in self.questions)

    @cached_property
    def is_about_pairs(self) -> bool:
        return any(each.kind == PAIRWISE.name for each in self.questions)

    @property
    def step_questions(self) -> list[str]:
        """The names of the questions that mark turns, from which step tests are made."""
        return [each.name for each in self.questions if "turns" in each.marks]

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        panels = (PAIRWISE if self.is_about_pairs else REVIEW).layout
        return {
            each.name: question_kind(
                each.kind, each.marks, panels, bool(self.run), each.is_correction
            )
            for each in self.questions
        }

    @cached_property
    def task_kind(self) -> Kind:
        """The key question's kind, with the fields that any question needs."""
        kind = self.kinds[self.key.name] if self.key else REVIEW
        if self.criteria:
            criteria = [
                {"name": each.name, "text": each.ask or each.name, "pass": each.passing}
                for each in self.criteria
            ]
            prompting = CriteriaPrompting(
                kind.layout, RubricCheck.model_validate({"criteria": criteria})
            )
            kind = replace(kind, prompting=prompting, voted=True)
        if self.is_about_pairs:
            review = replace(kind, layout=PairReviewLayout(), fields=PAIRWISE.fields)
            return kind if self.key else review
        needs_response = any(
            each.otherwise or each.marks == ("response",) or self.kinds[each.name].fields
            for each in self.questions
        )
        needs_response = (needs_response or bool(self.criteria)) and not self.run
        return replace(kind, fields=("response",) if needs_response else ())

    @cached_property
    def _by_name(self) -> dict[str, FormQuestion]:
        return {each.name.casefold(): each for each in self.questions}

    @cached_property
    def _schemes(self) -> dict[str, Scheme]:
        return {each.name: Scheme(each.labels) for each in self.questions}

    def question(self, name: str) -> FormQuestion:
        if (found := self._by_name.get(name.strip().casefold())) is None:
            names = [each.name for each in self.questions]
            raise AnswerkeyError(
                f"The form has no question {quoted(name)}. It has {listed(names, MAX_QUESTIONS)}."
                + suggestion(name, names),
                code="no_such_question",
            )
        return found

    def is_asked(self, question: FormQuestion, answers: Mapping[str, str | None]) -> bool:
        """`answers` hold a value only for the earlier questions that were asked and answered."""
        for name, wanted in question.when.items():
            if (value := answers.get(name)) is None:
                return False
            given = self.kinds[name].values.labels_in(value, self._schemes[name])
            if set(given).isdisjoint(wanted):
                return False
        return True

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)

    def without_wording(self) -> list[dict[str, Any]]:
        """What labels depend on. A form can be worded anew in the middle of a round."""
        return [each.model_dump(exclude={"ask", "about", "passing"}) for each in self.questions]


def prompt_for(
    kind: Kind, form: TaskForm | None, content: Content, scheme: Scheme, swapped: bool = False
) -> Prompt:
    key = form.key if form else None
    if key and key.about:
        content = replace(content, response=None)
    if key and key.otherwise:  # the guideline says how to review a reply, and not how to write one
        scheme = replace(scheme, guideline="")
    return kind.prompting.prompt(content, scheme, swapped)


def settings_for(kind: str, is_key: bool, is_conditional: bool) -> set[str]:
    """The fields that such a question can have, beside its name, its words, its kind and `when`."""
    ruled_out = {"optional", "pass"} if is_key else {"otherwise", "about"}
    return {"optional", *SETTINGS[kind]} - ruled_out - {"pass" if is_conditional else "otherwise"}


def labels_of(kind: str, given: Sequence[str]) -> Sequence[str]:
    """A pair and a rating have labels even if none is given."""
    try:
        return given or question_kind(kind, (), REVIEW.layout).values.label_set(())
    except AnswerkeyError:
        return ()


def checked_form(given: Mapping[str, Any]) -> TaskForm:
    """A form as a person wrote it, with its defaults filled in."""
    try:
        form = TaskForm.model_validate(given)
    except ValidationError as error:
        raise _refusal(_placed(error, given)) from error
    done: dict[str, FormQuestion] = {}
    for question in form.questions:
        try:
            done[question.name] = _checked_question(question, done)
        except AnswerkeyError as error:
            raise _refusal(f"Question {quoted(question.name)}: {error}") from error
    form = TaskForm(questions=tuple(done.values()), chinese=form.chinese, run=form.run)
    if len(keys := [each.name for each in form.questions if each.key]) > 1:
        raise _refusal(f"Only one question can be the key, and {listed(keys)} are. Choose one.")
    if form.is_about_pairs and form.key and not form.kinds[form.key.name].preferences:
        raise _refusal("In a form about two responses, only a pairwise question can be the key.")
    _check_criteria(form)
    _check_run(form)
    return form


def _check_run(form: TaskForm) -> None:
    if not form.run:
        return
    if form.key or form.is_about_pairs:
        raise _refusal(
            "A form about runs is scored on criteria, so it has no key and no pairwise question. "
            "Take those out, or take out [run]."
        )
    if marking := [each.name for each in form.questions if "response" in each.marks]:
        raise _refusal(f'Question {quoted(marking[0])}: in a run, write marks = ["turns"].')
    try:
        _ = form.run.check
    except ValidationError as error:
        raise _refusal(f"In [run], {first_problem(error)}") from error


def _check_criteria(form: TaskForm) -> None:
    if form.key and form.criteria:
        raise _refusal(
            f"Models are scored on a key or on criteria, and this form has both. Take key from "
            f"{quoted(form.key.name)}, or pass from {quoted(form.criteria[0].name)}."
        )
    for each in form.criteria if form.is_about_pairs else ():
        sides = set(each.passing).intersection(PAIRWISE.fields)
        if not form.kinds[each.name].preferences or sides != {form.reply_field}:
            raise _refusal(
                f"Question {quoted(each.name)}: in a form about two responses, a criterion is "
                "pairwise, and each passes the same one side, which a new bot takes. "
                'Write pass = ["b"], or ["b", "tie"].'
            )


def _checked_passing(question: FormQuestion, labels: tuple[str, ...]) -> tuple[str, ...]:
    if not question.passing:
        return ()
    if "pass" not in SETTINGS[question.kind.lower()]:
        raise _refusal(
            "pass is for a question of the kind label, rating or pairwise. Leave it out."
        )
    if question.when or question.optional:
        raise _refusal("a criterion is asked about every reply. Leave out when and optional.")
    passing = {parse_label(each, Scheme(labels)) for each in question.passing}
    if len(passing) == len(labels):
        raise _refusal("every label passes, so no reply could fail. Take one out of pass.")
    return tuple(each for each in labels if each in passing)


def _placed(error: ValidationError, given: Mapping[str, Any]) -> str:
    place = error.errors()[0]["loc"]
    if len(place) > 2 and place[0] == "questions" and isinstance(place[1], int):
        fields = listed((own.alias or name for name, own in FormQuestion.model_fields.items()), 20)
        return f"Question {place[1] + 1}: {first_problem(error, skip=2)} A question takes {fields}."
    if given.get("questions"):
        return first_problem(error)
    return "A form needs at least one [[questions]] table."


def _refusal(what: str) -> AnswerkeyError:
    return AnswerkeyError(what, code="bad_form")


def _checked_question(question: FormQuestion, earlier: Mapping[str, FormQuestion]) -> FormQuestion:
    name, kind = question.name, question.kind.lower()
    if not _NAME.fullmatch(name):
        raise _refusal("a name is up to 40 letters, digits, - or _. Rename it.")
    if name.casefold() in map(str.casefold, earlier):
        raise _refusal("an earlier question has this name. Rename one.")
    if kind not in QUESTION_KINDS:
        raise _refusal(
            f"{quoted(kind)} is not a kind ({listed(QUESTION_KINDS)}).{suggestion(kind, QUESTION_KINDS)}"
        )
    settings = settings_for(kind, question.key, bool(question.when))
    if question.key and ("key" not in settings or question.optional):
        raise _refusal(
            "the key cannot be free text, highlights or optional. Choose another question."
        )
    if question.otherwise and "otherwise" not in settings:
        raise _refusal(
            "otherwise is for a key question of the kind answer, with a when. Leave it out."
        )
    if question.about and "about" not in settings:
        raise _refusal("about is for a key question of the kind label or multilabel. Leave it out.")
    marks = _checked_marks(question, kind)
    labels = question_kind(kind, marks, REVIEW.layout).values.label_set(question.labels)
    when = {
        other: _checked_condition(other, wanted, earlier) for other, wanted in question.when.items()
    }
    checked = {"kind": kind, "labels": labels, "marks": marks, "when": when}
    return question.model_copy(update=checked | {"passing": _checked_passing(question, labels)})


def _checked_marks(question: FormQuestion, kind: str) -> tuple[str, ...]:
    if kind != "highlight":
        if question.marks:
            raise _refusal("marks is for a highlight question. Leave it out.")
        return ()
    if unknown := [each for each in question.marks if each not in MARKABLE]:
        raise _refusal(f"{quoted(unknown[0])} cannot be marked. Choose among {listed(MARKABLE)}.")
    if not 0 < len(question.labels) <= MAX_HIGHLIGHT_LABELS:
        raise _refusal(f"highlights need 1 to {MAX_HIGHLIGHT_LABELS} labels.")
    return tuple(each for each in MARKABLE if each in (question.marks or ("response",)))


def _checked_condition(
    name: str, wanted: tuple[str, ...], earlier: Mapping[str, FormQuestion]
) -> tuple[str, ...]:
    if name not in earlier:
        raise _refusal(
            f"when names {quoted(name)}, which is not an earlier question.{suggestion(name, earlier)}"
        )
    if not (earlier[name].labels and wanted):
        raise _refusal(
            f"when needs one or more labels of {quoted(name)}. Name a question that has labels."
        )
    return tuple(parse_label(each, Scheme(earlier[name].labels)) for each in wanted)
