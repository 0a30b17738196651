"""Adding a model, which is tried at once, and saying how many a vote still lacks."""

import streamlit as st

from annotate import widgets
from annotate.view import View
from keyvalidation.errors import AnswerkeyError
from keyvalidation.inference.providers import PROVIDERS, OfferedProvider, listed_models
from keyvalidation.inference.trial import try_models
from keyvalidation.projects.settings_file import save_model
from keyvalidation.validation.voters import VOTER_COUNT
from keyvalidation.wording import counted, quoted

WHY_VOTERS = (
    "Before rows are frozen, three models answer each of them blind, to test its key. "
    "They cannot be the models that you score."
)


def lacks_voters(view: View) -> bool:
    return len(view.project.settings.models) < VOTER_COUNT


def voters_sentence(view: View) -> str:
    have = len(view.project.settings.models)
    if have >= VOTER_COUNT:
        return f"{counted(have, 'model is', 'models are')} set up, enough for a vote."
    return f"A vote takes three models, and this project has {have or 'none yet'}."


def say_voters_needed(view: View) -> None:
    if lacks_voters(view):
        with st.container(horizontal=True, vertical_alignment="center"):
            widgets.notice(f"{voters_sentence(view)} {WHY_VOTERS}")
            view.button_to("models", "Set up models")


def offer_adding(view: View) -> None:
    """The fields are new after each model, apart from the provider and its server."""
    models = view.project.settings.models
    first, second = st.columns(2)
    title = first.selectbox("Provider", list(PROVIDERS), None, key="provider")
    if not title:
        return
    provider, key = PROVIDERS[title], f"new model {title} {len(models)}"
    with second:
        chosen = _model(provider, key)
    fields = {"id": provider.model_id(chosen)} | _server(view, provider, title)
    usual = chosen.rpartition("/")[2]
    name = st.text_input("Short name", placeholder=usual, key=f"name {key}", width=320)
    name = name.strip() or usual
    if provider.lacks_key:
        widgets.notice(
            f"The app has no key for {title}. Set {provider.key_variables[0]} in its environment, "
            "and start it again. Keys are never stored.",
            "warning",
        )
    label = "Add it" if provider.lacks_key else "Add it, and try it"
    if st.button(label, type="primary"):
        with widgets.explained():
            if not chosen:
                raise AnswerkeyError("Enter a model name.", code="bad_name")
            if name in models:
                said = f"There is a model named {quoted(name)} already. Give another short name."
                raise AnswerkeyError(said, code="bad_name")
            save_model(view.project, name, fields)
            if provider.lacks_key:
                widgets.finish(f"Saved {name}. It cannot be tried without its key.", "warning")
            finish_with_trial(view, name)


def finish_with_trial(view: View, name: str) -> None:
    with st.spinner("Asking it one short question", show_time=True):
        (trial,) = try_models(view.project, [name])
    if trial.ok:
        widgets.finish(f"Saved {name}. It works, and said {quoted(trial.detail)}.")
    widgets.finish(f"Saved {name}, but it did not answer: {trial.detail}", "warning")


def _model(provider: OfferedProvider, key: str) -> str:
    if not (prices := listed_models(provider)):
        hint = "As the server names it" if provider.prefix else "provider/model"
        return st.text_input("Model name", placeholder=hint, key=f"model {key}").strip()
    shown = {
        name: f"{name}  (${given:g} in, ${written:g} out)"
        for name, (given, written) in prices.items()
    }
    chosen = st.selectbox(
        "Model name",
        list(shown),
        None,
        lambda name: shown.get(name, name),
        key=f"model {key}",
        placeholder="Choose one, or type its name",
        help="Prices are in US dollars for a million tokens, as LiteLLM lists them.",
        accept_new_options=True,
    )
    return (chosen or "").strip()


def _server(view: View, provider: OfferedProvider, title: str) -> dict[str, str | None]:
    if provider.key_variables:
        return {}
    first, second = st.columns(2)
    label = "Its server's address" if provider.address else "Its server's address, if it has one"
    address = first.text_input(label, provider.address or "", key=f"address {title}").strip()
    if provider.address and not address:
        raise AnswerkeyError("Enter the server's address.", code="bad_settings")
    with second:
        return {"api_base": address or None, "api_key_env": key_variable(view)}


def key_variable(view: View, now: str | None = None) -> str | None:
    """A page can choose only among the variables that answerkey.toml names already."""
    named = {each.api_key_env or "" for each in view.project.settings.models.values()}
    if not (variables := sorted(named - {""})):
        return None
    return st.selectbox(
        "Variable that holds its API key",
        [None, *variables],
        [None, *variables].index(now),
        lambda variable: variable or "None, or the provider's own",
    )
