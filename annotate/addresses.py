"""The addresses that cells and chart points lead to."""

from typing import Any
from urllib.parse import urlencode

import streamlit as st

from keyvalidation.reports.blocks import Link


def address(link: Link) -> str:
    """It is relative, so that it holds under any base path. A link is to the chosen task unless it says."""
    query = {"task": st.session_state.get("task"), **link.query}
    return (
        f"{link.page}?{urlencode({name: each for name, each in query.items() if each is not None})}"
    )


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
            st.query_params[name] = str(chosen)
        else:
            st.query_params.pop(name, None)

    return {"key": key, "on_change": write_back}
