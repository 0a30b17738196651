"""The addresses that cells and chart points lead to, and the choices that an address keeps."""

from typing import Any
from urllib.parse import urlencode

import streamlit as st

from keyvalidation.reports.blocks import Link

# The pages that are about one frozen version, and those that stand between them.
_KEEP_THE_VERSION = {
    *("versions", "contamination", "board", "run", "compare"),
    *("audit", "replay", "decide", "trend", "judges", "rank"),
}
_KEEP_THE_SPLIT = {"board", "decide"}


def query_for(page: str, **given: object) -> dict[str, str]:
    """A link keeps this page's task, version and split, unless it names its own."""
    query: dict[str, object] = {"task": st.session_state.get("task")}
    if given.get("task") in (None, query["task"]):
        for name, pages in (("version", _KEEP_THE_VERSION), ("split", _KEEP_THE_SPLIT)):
            query[name] = st.query_params.get(name) if page in pages else None
    query |= {name: each for name, each in given.items() if each is not None}
    return {name: str(each) for name, each in query.items() if each is not None}


def address(link: Link) -> str:
    """It is relative, so that it holds under any base path."""
    return f"{link.page}?{urlencode(query_for(link.page, **link.query))}"


def address_of(cell: object) -> str | None:
    return address(cell) if isinstance(cell, Link) else None


def asked_number(name: str, default: int = 0) -> int:
    """A whole number from this page's address."""
    text = st.query_params.get(name, "")
    return int(text) if text.isascii() and text.isdigit() and len(text) < 10 else default


def remembered(name: str, value: object, *reset: str) -> dict[str, Any]:
    """The arguments for a widget that shows `value`, which is this parameter of the address.

    A change is written back to the address, and also removes the parameters in `reset`.
    """
    key = " ".join(["in the address", name, *reset])
    st.session_state[key] = value

    def write_back() -> None:
        for each in reset:
            st.query_params.pop(each, None)
        if chosen := st.session_state[key]:
            st.query_params[name] = chosen if isinstance(chosen, list) else str(chosen)
        else:
            st.query_params.pop(name, None)

    return {"key": key, "on_change": write_back}
