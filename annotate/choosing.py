"""Widgets whose choice is kept in the page's address, so that it can be linked to and gone back to."""

from collections.abc import Iterable, Mapping

import streamlit as st

from annotate.addresses import asked_number, remembered


def choose(
    label: str, name: str, options: Iterable[str], placeholder: str = "Any", width: int = 140
) -> str | None:
    """Options that are a mapping are shown as its values. One from the address is offered, known or not."""
    shown = dict(options) if isinstance(options, Mapping) else {each: each for each in options}
    asked = st.query_params.get(name) or None
    offered: list[str] = list(dict.fromkeys([*shown, *filter(None, [asked])]))
    settings = remembered(name, asked, "page")
    settings.update(placeholder=placeholder, width=width)
    return st.selectbox(label, offered, None, lambda each: shown.get(each, each), **settings)


def search_field(label: str, placeholder: str = "") -> str:
    kept = remembered("search", st.query_params.get("search", ""), "page")
    return st.text_input(label, placeholder=placeholder, **kept) or ""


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
