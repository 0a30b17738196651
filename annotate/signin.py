"""A personal link is exchanged for a cookie, which survives a refresh and which Sign out ends."""

from collections.abc import Mapping
from functools import cache

from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from keyvalidation.errors import AnswerkeyError
from keyvalidation.hashing import digest
from keyvalidation.people.signing_in import LINK_SECONDS, end_sign_in, sign_in
from keyvalidation.reports.blocks import Surface
from keyvalidation.reports.errors import explain
from keyvalidation.store.project import Project


@cache
def cookie_name(project: Project) -> str:
    """Browsers share cookies between ports, so each project has a name of its own."""
    settings = project.settings
    return f"answerkey-{digest(settings.public_url or settings.database or str(project.root.resolve()))[:8]}"


def as_visitor(project: Project, cookies: Mapping[str, str]) -> Project:
    """The project as the holder of these cookies may use it, which may be not at all."""
    return project.in_browser(cookies.get(cookie_name(project), ""))


def join_route(project: Project, base: str) -> Route:
    behind_tls = (project.settings.public_url or "").startswith("https:")

    def join(request: Request) -> Response:
        try:
            token = sign_in(as_visitor(project, request.cookies), request.path_params["token"])
        except AnswerkeyError as error:
            return PlainTextResponse(explain(error, Surface.PAGE), 403)
        response = RedirectResponse("../", 303, {"Cache-Control": "no-store"})
        # The app itself speaks plain HTTP, which on this machine is as good as TLS.
        is_local = (
            request.url.hostname in ("127.0.0.1", "localhost")
            and "x-forwarded-proto" not in request.headers
        )
        secure = request.url.scheme == "https" or (behind_tls and not is_local)
        response.set_cookie(
            cookie_name(project),
            token,
            LINK_SECONDS,
            path=f"{base}/",
            httponly=True,
            secure=secure,
        )
        return response

    return Route(base + "/join/{token}", join)


def sign_out_route(project: Project, base: str) -> Route:
    """It answers with where to go next, since a provider's session would sign the person in again."""

    def sign_out(request: Request) -> Response:
        end_sign_in(as_visitor(project, request.cookies))
        response = PlainTextResponse(
            "auth/logout" if project.settings.oidc else "", headers={"Cache-Control": "no-store"}
        )
        response.delete_cookie(cookie_name(project), path=f"{base}/", httponly=True)
        return response

    return Route(f"{base}/sign-out", sign_out, methods=["POST"])
