"""Showing personal links, each ready to be copied."""

from collections.abc import Sequence
from urllib.parse import urlsplit

import streamlit as st

from annotate import widgets
from keyvalidation.people.links import Invitation

_ONLY_HERE = ("127.0.0.1", "localhost", "::1")


def show(invitations: Sequence[Invitation]) -> None:
    for each in invitations:
        with st.container(gap="xxsmall"):
            st.text(
                f"This link signs {each.name} in as {each.role}. It is not stored, so send it now."
            )
            st.code(each.link, None, wrap_lines=True)
    if any(urlsplit(each.link).hostname in _ONLY_HERE for each in invitations):
        widgets.footnotes(
            [
                "This address opens only on the computer that runs the app. The manual's page "
                "“Deploying” says how to share it. To try a link yourself, use a private window."
            ],
            "info",
        )
