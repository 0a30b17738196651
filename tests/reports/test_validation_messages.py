"""No message that a user sees is Pydantic's."""

import json
import re
from typing import Annotated, Literal, get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from pydantic_core import PydanticKnownError
from pydantic_core.core_schema import ErrorType

from keyvalidation.checks.registry import _TYPES, parse_check
from keyvalidation.errors import AnswerkeyError, first_problem
from keyvalidation.intake.recipes import FileRecipe
from keyvalidation.questions.forms import TaskForm
from keyvalidation.store.settings import ModelSettings, Settings
from support.shell import sums

PYDANTICS = re.compile(
    r"Input should|Field required|(Tuple|List|String|Value|Dictionary|Set) (should|error)"
    r"|valid (tuple|list|string|integer|dict)|after validation|instance of|validation error"
    r"|pydantic|function-|constrained-|\[(key|str)\]"
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["name", "check", "type", "text", "input"]), inner)
    ),
    max_leaves=6,
)


class Inner(BaseModel):
    name: str


@pytest.mark.parametrize(
    ("shape", "value", "said"),
    [
        (int, "many", "field should be a whole number."),
        (float, "x", "field should be a number."),
        (bool, "perhaps", "field should be true or false."),
        (str, 1, "field should be text."),
        (tuple[str, ...], 1, "field should be a list."),
        (Inner, 1, "field should be a set of named fields."),
        (int | list[str], 1.5, "field should be a whole number or a list."),
        (list[Inner], [{"name": "a"}, {}], "field, entry 2, name is missing. Add it."),
        (dict[str, int], {"date": "x"}, "field.date should be a whole number."),
        (Literal["a", "b"], "c", 'field should be "a" or "b".'),
        (Annotated[int, Field(le=1000)], 1001, "field should be 1,000 or less."),
        (Annotated[float, Field(gt=0)], 0, "field should be more than 0."),
        (Annotated[str, Field(min_length=1)], "", "field cannot be empty."),
        (
            Annotated[str, Field(max_length=2)],
            "abc",
            "field is too long. The most is 2 characters.",
        ),
        (
            Annotated[tuple[int, ...], Field(max_length=30)],
            [1] * 31,
            "field has too many entries. The most is 30.",
        ),
    ],
)
def test_the_usual_faults_say_where_and_what_is_wanted(shape, value, said):
    with pytest.raises(ValidationError) as raised:
        TypeAdapter(dict[str, shape]).validate_python({"field": value})
    assert first_problem(raised.value) == said


@pytest.mark.parametrize("kind", get_args(ErrorType))
def test_no_kind_of_error_keeps_pydantics_words_or_quotes_the_value(kind):
    facts = {}
    while True:  # Pydantic names each fact that this kind needs
        try:
            own = PydanticKnownError(kind, facts or None).message()
            break
        except TypeError as error:
            name = re.search(r"'(\w+)'", str(error))[1]
            facts[name] = 3 if facts.get(name, 0) == "three" else "three"
    details = {"type": kind, "loc": ("field",), "input": "sk-secret", "ctx": facts}
    said = first_problem(ValidationError.from_exception_data("Title", [details]))
    assert own not in said and "secret" not in said and "field" in said
    assert not PYDANTICS.search(said) and said.endswith(".")


def fields_of(model):
    names = [own.alias or name for name, own in model.model_fields.items()]
    return st.dictionaries(st.sampled_from(names), VALUES, max_size=3)


@given(st.data())
def test_whatever_a_check_a_form_a_recipe_or_a_setting_holds_the_refusal_is_ours(data):
    for name, model in _TYPES.items():
        try:
            parse_check(data.draw(fields_of(model)) | {"type": name})
        except AnswerkeyError as error:
            assert not PYDANTICS.search(str(error))
    for model in (TaskForm, FileRecipe, ModelSettings, Settings):
        try:
            model.model_validate(data.draw(fields_of(model)))
        except ValidationError as error:
            assert not PYDANTICS.search(first_problem(error))


def test_commands_refuse_in_plain_words(ak):
    ak.frozen(sums(2), "--heldout", 0)
    question = '[[questions]]\nname = "q{}"\nkind = "text"\n'
    form = ak.file("form.toml", "".join(map(question.format, range(31))))
    check = {"id": "a", "reply": "1", "check": {"type": "keywords", "required": 3}}
    recipe = ("--recipe", ak.file("recipe.toml", "key_index = 2"))
    for command, said in {
        ("task", "add", "u", "--form", form): "questions has too many entries. The most is 30.",
        (
            "run",
            "t",
            "--model",
            "m",
            "--concurrency",
            0,
        ): "The model's concurrency should be 1 or more.",
        ("run", "t", "--model", "m", "--template", "x"): "template should hold {prompt} or {input}",
        ("run", "t", "--python", "bot"): "python should name a module and a function in it",
        ("check", ak.file("checks.jsonl", [check])): "required should be a list.",
        ("import", "t", ak.file("more.jsonl", sums(1)), *recipe): "key_index should be 0 or 1.",
    }.items():
        assert said in " ".join(ak.refuses(*command).split())
    (ak.root / "answerkey.toml").write_text("[models.m]\nconcurrency = 2")
    assert "models.m: id is missing. Enter its name" in ak.refuses("board", "t")


ODD_KEYS = [
    *([""], ["", "a"], [" ", " "], ["a", ""], [{"name": ""}], [{"name": " ", "arguments": {}}]),
    *(
        [{"name": "f", "arguments": {"$one_of": []}}],
        {"name": "f", "arguments": 3},
        [{"f": {"a": []}}],
    ),
    *({"type": "all", "parts": [{"type": "citations"}]}, {"type": "all", "parts": [{"check": 1}]}),
    *("1e999", "1." + "0" * 400, "\u200b", "$$", [], {}, [[]], [None]),
]


@pytest.mark.parametrize("key", ODD_KEYS, ids=lambda key: json.dumps(key)[:30])
def test_an_odd_key_is_taken_or_refused_in_our_words(ak, key):
    ak("task", "add", "t", "--kind", "answer", "--annotators", 0)
    lines = [{"id": "a", "input": "Which?", "key": key}]
    for command in (
        ("import", "t", ak.file("items.jsonl", lines)),
        ("sample", "t", "--all"),
        ("rows", "t"),
    ):
        assert not PYDANTICS.search(ak.run(*command).err)
    assert not PYDANTICS.search(
        ak.run("freeze", "t", "--waive", "vote", "--waive", "strata", "--reason", "x").err
    )
