"""The models in answerkey.toml: adding, editing and removing one, and trying them."""

from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from annotate import asking, choosing, model_setup, widgets
from annotate.view import View
from keyvalidation.inference.catalog import find_model
from keyvalidation.inference.dispatch import live_workers
from keyvalidation.inference.trial import try_models
from keyvalidation.projects.settings_file import remove_model, save_model, set_default_judge
from keyvalidation.reports.states import Tone
from keyvalidation.reports.sweeps import trials_table
from keyvalidation.wording import counted

_ABLE = {None: "As LiteLLM lists it", True: "Yes", False: "No"}


def show(view: View) -> None:
    models = [find_model(view.project, name) for name in view.project.settings.models]
    tone: Tone = "warning" if model_setup.lacks_voters(view) else "good"
    with widgets.answer(f"{model_setup.voters_sentence(view)} {model_setup.WHY_VOTERS}", tone):
        is_tried = bool(models) and st.button("Try each once")
    if is_tried:
        widgets.report(trials_table(try_models(view.project, [])))
    rows = [
        [each.identity.shown, each.id, each.settings.api_base, each.identity.family]
        for each in models
    ]
    widgets.table(["Name", "Model", "Server", "Family"], rows)
    if workers := live_workers(view.project.database):
        st.text(f"Calls are made by {counted(workers, 'worker')}.")
    drawings = {"Add a model": partial(model_setup.offer_adding, view)}
    if names := list(view.project.settings.models):
        drawings["Edit or remove one"] = partial(_edit, view, names)
        drawings["The default judge"] = partial(_default_judge, view, names)
    choosing.tabs(drawings)


def _edit(view: View, names: list[str]) -> None:
    name = choosing.pick("Model to edit", "model", names)
    with widgets.explained():
        _form(view, name)
    plan = f"This takes {name} out of answerkey.toml. Its runs, votes and replies stay."
    if asking.confirmed("Remove this model", lambda: plan, name):
        remove_model(view.project, name)
        widgets.finish(f"Removed {name}.")


def _default_judge(view: View, names: list[str]) -> None:
    now = view.project.settings.judge
    offered = list(dict.fromkeys([None, *names, now]))
    chosen = st.selectbox(
        "Default judge",
        offered,
        offered.index(now),
        lambda name: find_model(view.project, name).identity.shown if name else "None",
        help="It takes undecided written answers in votes and runs, where no other judge is named.",
        width=320,
    )
    if chosen != now:
        with widgets.explained():
            set_default_judge(view.project, chosen)
            widgets.finish(f"The default judge is now {chosen or 'none'}.")


def _form(view: View, name: str) -> None:
    """Only what is changed here is written, so settings that the form lacks stay as they are."""
    now = view.project.settings.models[name].model_dump(exclude_defaults=True)
    fields = dict(now)
    with st.form(f"model {name}"):
        first, second, third = st.columns(3)

        def text(place: DeltaGenerator, label: str, field: str, hint: str | None = None) -> None:
            fields[field] = (
                place.text_input(label, now.get(field, ""), placeholder=hint).strip() or None
            )

        def number(place: DeltaGenerator, label: str, field: str, part: str, least: float) -> None:
            """One part of a table of settings, whose other parts stay."""
            table = fields.get(field) or {}
            before = None if table.get(part) is None else type(least)(table[part])
            style = "%g" if isinstance(least, float) else None
            table = table | {part: place.number_input(label, least, None, before, format=style)}
            fields[field] = {name: each for name, each in table.items() if each is not None} or None

        text(first, "LiteLLM model name", "id", "provider/model")
        text(second, "Server, if not the provider's own", "api_base")
        text(third, "Family, if the name does not show it", "family")
        with first:
            fields["api_key_env"] = model_setup.key_variable(view, now.get("api_key_env"))
        fields["requests_per_minute"] = third.number_input(
            "Requests a minute, at most", 0.0, None, now.get("requests_per_minute"), 1.0, "%g"
        )
        number(first, "US dollars for a million input tokens", "price", "input", 0.0)
        number(second, "US dollars for a million output tokens", "price", "output", 0.0)
        number(first, "Temperature", "parameters", "temperature", 0.0)
        number(second, "Tokens in a reply, at most", "parameters", "max_tokens", 1)
        for label, field in (("Sees images", "vision"), ("Reads PDFs", "pdf")):
            said = list(_ABLE).index(now.get(field))
            fields[field] = third.selectbox(label, list(_ABLE), said, _ABLE.__getitem__)
        fields["system"] = (
            st.text_area("A system prompt, if any", now.get("system", ""), 68) or None
        )
        st.caption(
            "Keys are never stored. They come from the environment in which the app was started. "
            "A provider's key goes only to that provider. To send a key to another server, "
            "name both in answerkey.toml."
        )
        if not st.form_submit_button("Save it, and try it", type="primary"):
            return
    changed = {field: each for field, each in fields.items() if each != now.get(field)}
    save_model(view.project, name, changed)
    model_setup.finish_with_trial(view, name)
