"""Widgets whose choice is kept in the page's address, so that it can be linked to and gone back to."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import streamlit as st

from annotate import widgets
from annotate.addresses import asked_number, remembered


def _shown(options: Iterable[str]) -> dict[str, str]:
    return dict(options) if isinstance(options, Mapping) else {each: each for each in options}


def choose(
    label: str, name: str, options: Iterable[str], placeholder: str = "Any", width: int = 140
) -> str | None:
    """Options that are a mapping are shown as its values. One from the address is offered, known or not."""
    shown = _shown(options)
    asked = st.query_params.get(name) or None
    offered: list[str] = list(dict.fromkeys([*shown, *filter(None, [asked])]))
    settings = remembered(name, asked, "page")
    settings.update(placeholder=placeholder, width=width)
    return st.selectbox(label, offered, None, lambda each: shown.get(each, each), **settings)


def pick(
    label: str,
    name: str,
    options: Iterable[str],
    usual: str | None = None,
    reset: Sequence[str] = ("page",),
    width: int = 260,
) -> str:
    """A choice that always has a value: the address's, or else the `usual` one, or else the first."""
    shown = _shown(options)
    now = next(each for each in (st.query_params.get(name), usual, *shown) if each in shown)
    kept = remembered(name, now, *reset)
    return str(st.selectbox(label, list(shown), 0, shown.__getitem__, width=width, **kept))


def pick_several(
    label: str, name: str, options: Mapping[str, str], usual: Sequence[str] = (), **look: Any
) -> list[str]:
    now = [each for each in st.query_params.get_all(name) if each in options] or list(usual)
    kept = remembered(name, list(dict.fromkeys(now)), "page", "label")
    return st.multiselect(label, list(options), format_func=options.__getitem__, **kept, **look)


def segments(label: str, name: str, options: Mapping[str, str], reset: Sequence[str] = ()) -> str:
    """As `pick`, with every option in view."""
    asked = st.query_params.get(name, "")
    kept = remembered(name, asked if asked in options else next(iter(options)), "page", *reset)
    kept.update(horizontal=True, label_visibility="collapsed")
    return str(st.radio(label, list(options), 0, options.__getitem__, **kept))


def switch(label: str, name: str) -> bool:
    return st.checkbox(label, **remembered(name, name in st.query_params))


def tabs(drawings: Mapping[str, Callable[[], object]]) -> None:
    """Only the open tab is drawn."""
    asked = st.query_params.get("tab", "")
    now = asked if asked in drawings else next(iter(drawings))
    for name, tab in zip(drawings, st.tabs(list(drawings), **remembered("tab", now)), strict=True):
        if name == now:
            with tab, widgets.explained():
                drawings[name]()


def typed(label: str, name: str, **look: Any) -> str:
    kept = remembered(name, st.query_params.get(name, ""), "page")
    return st.text_input(label, **kept, **look) or ""


def search_field(label: str, placeholder: str = "") -> str:
    return typed(label, "search", placeholder=placeholder, icon=":material/search:")


def page_asked() -> int:
    return max(asked_number("page"), 1)


def pager(has_more: bool, key: str = "") -> None:
    def turn(to: int) -> None:
        st.query_params["page"] = str(to)

    if (page := page_asked()) == 1 and not has_more:
        return
    with st.container(horizontal=True, vertical_alignment="center", width="content"):
        st.button(
            "Previous", f"previous {key}", on_click=turn, args=(page - 1,), disabled=page == 1
        )
        st.text(f"Page {page:,}")
        st.button("Next", f"next {key}", on_click=turn, args=(page + 1,), disabled=not has_more)
