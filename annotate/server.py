"""Putting the pages, the routes and the guard into one server."""

import gc
import sys
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import streamlit as st
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from annotate.api import api_routes
from annotate.attachments import DownloadsGuard, attachment_route
from annotate.guard import Guard
from annotate.navigation import show_app
from annotate.oidc import auth_secrets
from annotate.signin import join_route, sign_out_route
from keyvalidation.errors import AnswerkeyError
from keyvalidation.files import bundled
from keyvalidation.labeling.tasks import list_tasks
from keyvalidation.store.project import Project, open_project


def serve(root: Path, host: str, port: int) -> None:
    project = open_project(root)

    def main() -> None:
        show_app(project)

    settings, base = project.settings, project.settings.base_path
    app = st.App(
        main,
        secrets=auth_secrets(settings, f"http://{host}:{port}"),
        routes=[
            join_route(project, base),
            sign_out_route(project, base),
            _health_route(project, base),
            *api_routes(project, base),
            attachment_route(project, base),
            Mount(f"{base}/ui", StaticFiles(directory=Path(__file__).with_name("ui"))),
            *[Route(path, lambda _: RedirectResponse(f"{base}/")) for path in ("/", base) if base],
        ],
        middleware=[
            Middleware(Guard, public_url=settings.public_url),
            Middleware(DownloadsGuard, project=project, base=base),
        ],
    )
    config = tomllib.loads((bundled(".streamlit") / "config.toml").read_text("utf-8"))
    # A save gives up the interpreter at each query while it holds the write lock. By default it
    # then waits up to 5 ms to get it back, with every other save queued behind it.
    sys.setswitchinterval(0.0005)
    gc.freeze()  # collections need not walk the imported libraries
    gc.set_threshold(20_000)  # nor run many times in each request
    place = {"address": host, "port": port, "baseUrlPath": base.strip("/")}
    if settings.public_url:
        place["corsAllowedOrigins"] = [settings.public_url.removesuffix(base)]
    app.run(config=dict(_flattened(config)) | dict(_flattened({"server": place})))


def _health_route(project: Project, base: str) -> Route:
    def health(_: Request) -> Response:
        try:
            list_tasks(project)
        except AnswerkeyError:
            return PlainTextResponse("The database cannot be reached.", 503)
        return PlainTextResponse("ok")

    return Route(f"{base}/health", health)


def _flattened(section: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in section.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value
