"""Signing in by an email address that an OIDC provider has vouched for."""

import secrets
import time
from collections.abc import Mapping

from sqlalchemy import delete
from sqlmodel import col, select

from keyvalidation.errors import Denied
from keyvalidation.store.project import Project, hash_token
from keyvalidation.store.tables import Person, SignIn
from keyvalidation.wording import quoted

_SECONDS = 12 * 3600


def token_for(project: Project, claims: Mapping[str, object]) -> str:
    """A token like a personal link's, which lapses. Revoking the person's link ends it too."""
    email = str(claims.get("email") or "").casefold()
    claim = oidc.verified_by if (oidc := project.settings.oidc) else "email_verified"
    if str(claims.get(claim)).lower() not in ("true", "1"):
        raise Denied(
            "The provider has not verified your email address. Use your personal link.",
            code="unverified_email",
        )
    with project.database.write() as session:
        active = col(Person.token_hash).is_not(None)
        if not (
            person := session.exec(select(Person).where(Person.email == email, active)).first()
        ):
            raise Denied(
                f"Nobody in this project has the address {quoted(email)}. Ask a maintainer to add it.",
                code="unknown_email",
            )
        token = secrets.token_urlsafe(32)
        session.exec(delete(SignIn).where(col(SignIn.expires_at) < time.time()))
        until = time.time() + _SECONDS
        session.add(SignIn(token_hash=hash_token(token), person_id=person.id, expires_at=until))
    return token


def end_sign_in(project: Project) -> None:
    """A personal link keeps working, so that its owner can come back."""
    with project.database.write() as session:
        session.exec(
            delete(SignIn).where(col(SignIn.token_hash) == hash_token(project.token or ""))
        )
