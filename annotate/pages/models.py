"""The models in answerkey.toml: adding, editing and removing one, and trying them."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from annotate import asking, widgets
from annotate.view import View
from keyvalidation.inference.catalog import find_model
from keyvalidation.inference.dispatch import live_workers
from keyvalidation.inference.trial import try_models
from keyvalidation.projects.settings_file import remove_model, save_model, set_default_judge
from keyvalidation.reports.sweeps import trials_table
from keyvalidation.wording import counted

_ABLE = {None: "As LiteLLM lists it", True: "Yes", False: "No"}


def show(view: View) -> None:
    models = [find_model(view.project, name) for name in view.project.settings.models]
    rows = [
        [each.identity.shown, each.id, each.settings.api_base, each.identity.family]
        for each in models
    ]
    widgets.table(["Name", "Model", "Server", "Family"], rows)
    if not models:
        widgets.notice(
            "There is no model yet. A vote takes three, and they cannot be the ones that you score."
        )
    elif st.button("Try each once"):
        widgets.report(trials_table(try_models(view.project, [])))
    if workers := live_workers(view.project.database):
        st.text(f"Calls are made by {counted(workers, 'worker')}.")
    names = list(view.project.settings.models)
    if names:
        _default_judge(view, names)
    name = (
        st.selectbox("Model to edit", names, None, placeholder="None: add a new one", width=320)
        if names
        else None
    )
    _form(view, name)
    plan = f"This takes {name} out of answerkey.toml. Its runs, votes and replies stay."
    if name and asking.confirmed("Remove this model", lambda: plan, name):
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


def _form(view: View, known: str | None) -> None:
    """Only what is changed here is written, so settings that the form lacks stay as they are."""
    models = view.project.settings.models
    now = models[known].model_dump(exclude_defaults=True) if known else {}
    fields = dict(now)
    with st.form(f"model {known} {len(models)}"):
        widgets.heading(f"Edit {known}" if known else "Add a model", level=3)
        first, second, third = st.columns(3)
        name = first.text_input("Short name", known or "", disabled=bool(known)).strip()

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

        text(second, "LiteLLM model name", "id", "provider/model")
        text(third, "Family, if the name does not show it", "family")
        text(first, "Server, if not the provider's own", "api_base")
        variables = sorted({each.api_key_env or "" for each in models.values()} - {""})
        fields["api_key_env"] = second.selectbox(
            "Variable that holds its API key",
            [None, *variables],
            [None, *variables].index(now.get("api_key_env")),
            format_func=lambda variable: variable or "None, or the provider's own",
        )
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
        if not st.form_submit_button("Save", type="primary"):
            return
    if not known and name in models:
        widgets.notice(
            f"There is a model named {name} already. Choose it under “Model to edit”.", "error"
        )
        return
    changed = {field: each for field, each in fields.items() if each != now.get(field)}
    save_model(view.project, name, changed)
    widgets.finish(f"Saved {name}.")
