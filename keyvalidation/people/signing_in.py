"""Signing a browser in and out: by a personal link, or by an address that an OIDC provider vouches for."""

import secrets
import time
from collections.abc import Mapping
from contextlib import suppress

from sqlalchemy import delete, update
from sqlmodel import Session, col, select

from keyvalidation.errors import Denied
from keyvalidation.people.directory import whoami
from keyvalidation.store.locks import NEW_PEOPLE
from keyvalidation.store.project import Project, hash_token
from keyvalidation.store.tables import Person, SignIn
from keyvalidation.wording import quoted

LINK_SECONDS = 180 * 24 * 3600
_OIDC_SECONDS = 12 * 3600
_KEPT_SECONDS = 30 * 24 * 3600  # after its end, for the jobs that it started


def token_for(project: Project, claims: Mapping[str, object]) -> str:
    """A token like a personal link's, which lapses. Revoking the person's link ends it too."""
    email = str(claims.get("email") or "").casefold()
    claim = oidc.verified_by if (oidc := project.settings.oidc) else "email_verified"
    if str(claims.get(claim)).lower() not in ("true", "1"):
        raise Denied(
            "The provider has not verified your email address. Use your personal link.",
            code="unverified_email",
        )
    with project.database.write(NEW_PEOPLE) as session:
        active = col(Person.token_hash).is_not(None)
        if not (
            person := session.exec(select(Person).where(Person.email == email, active)).first()
        ):
            raise Denied(
                f"Nobody in this project has the address {quoted(email)}. Ask a maintainer to add it.",
                code="unknown_email",
            )
        return _begin(session, person, _OIDC_SECONDS)


def sign_in(browser: Project, token: str) -> str:
    """Return the cookie for a browser that brings a personal link's token, or one from `token_for`.

    Its open tabs go by the cookie that it had. So that stays or ends, and one Sign out ends them all.
    """
    is_a_link = not _person_of(browser.in_browser(token)) or _person_of(browser.signed_in(token))
    arriving = browser.signed_in(token) if is_a_link else browser.in_browser(token)
    person, before = whoami(arriving), _person_of(browser)
    keeps = is_a_link and before and before.id == person.id
    if before and not keeps and token != browser.token:
        end_sign_in(browser)
    if not is_a_link:
        return token
    with browser.database.write(NEW_PEOPLE) as session:
        person = arriving.join(session, None)  # the link may just have been revoked
        return _begin(session, person, LINK_SECONDS, browser.token if keeps else None)


def _person_of(project: Project) -> Person | None:
    with suppress(Denied):
        return whoami(project)
    return None


def _begin(session: Session, person: Person, seconds: float, token: str | None = None) -> str:
    token, now = token or secrets.token_urlsafe(32), time.time()
    session.exec(delete(SignIn).where(col(SignIn.expires_at) < now - _KEPT_SECONDS))
    session.merge(
        SignIn(token_hash=hash_token(token), person_id=person.id, expires_at=now + seconds)
    )
    person.has_looked = True
    return token


def end_sign_in(browser: Project) -> None:
    """A personal link keeps working, so that its owner can come back."""
    own = col(SignIn.token_hash) == hash_token(browser.token or "")
    with browser.database.write(NEW_PEOPLE) as session:
        now = time.time()
        session.exec(update(SignIn).where(own, col(SignIn.expires_at) > now).values(expires_at=now))
