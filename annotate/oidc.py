"""Signing in through an OIDC provider. Streamlit does the protocol, and the result becomes our cookie."""

import os
from importlib.util import find_spec
from typing import Any

import streamlit as st

from annotate import widgets
from keyvalidation.errors import AnswerkeyError
from keyvalidation.hashing import sha256
from keyvalidation.people.signing_in import token_for
from keyvalidation.store.project import Project
from keyvalidation.store.settings import Settings


def auth_secrets(settings: Settings, address: str) -> dict[str, Any] | None:
    if not (oidc := settings.oidc):
        return None
    if not find_spec("authlib"):
        raise AnswerkeyError(
            "OIDC needs an extra. In answerkey's folder, run: pip install '.[oidc]'",
            code="missing_extra",
        )
    if not (secret := os.environ.get(oidc.client_secret_env)):
        raise AnswerkeyError(
            f"Put the OIDC client's secret in the environment variable {oidc.client_secret_env}.",
            code="bad_settings",
        )
    auth = {
        "redirect_uri": f"{settings.public_url or address}/oauth2callback",
        # It is the same in every process.
        "cookie_secret": sha256(f"answerkey cookies {secret}".encode()),
        "client_id": oidc.client_id,
        "client_secret": secret,
        "server_metadata_url": f"{oidc.issuer}/.well-known/openid-configuration",
    }
    return {"auth": auth}


def offer_sign_in(project: Project, was_signed_in: bool) -> None:
    """A tab keeps the provider's claims that it opened with, even after Sign out in another."""
    if was_signed_in:
        widgets.mount("join", token=None)
        return
    if not st.user.is_logged_in:
        st.button("Sign in with your organisation", type="primary", on_click=st.login)
        return
    with widgets.explained():
        widgets.mount("join", token=token_for(project, st.user.to_dict()))
    st.button("Use another account", on_click=st.logout)
