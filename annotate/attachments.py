"""The route that serves attachments as images, and a sign-in for Streamlit's own files.

Only images are sent, under a policy that lets them run nothing, and a PDF's pages are drawn on the
server. Each process keeps some smaller copies in memory, which nobody can fetch once their row is
erased.
"""

from asyncio import Semaphore

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from annotate.signin import as_visitor
from keyvalidation.content.parts import Attachment
from keyvalidation.errors import AnswerkeyError, Denied
from keyvalidation.media.images import Picture
from keyvalidation.media.renditions import rendition
from keyvalidation.people.directory import is_only_viewing
from keyvalidation.rows.attachments import attachment_bytes, visible_attachment
from keyvalidation.store.database import Unavailable
from keyvalidation.store.project import Project

_HEADERS = {
    "Cache-Control": "no-store",  # so that nothing outlasts a sign-in or an erasure
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; sandbox",
    "Cross-Origin-Resource-Policy": "same-origin",
}
_REPORT_SUFFIXES = (".html", ".md")
_DRAWN_AT_ONCE = 2  # a large photo takes 200 MB while it is drawn
_KEPT_BYTES = 64_000_000

_Wanted = tuple[Attachment, str, int]  # with a size and a page


class _Renditions:
    """Keeps the latest renditions in memory, since each row goes to several people."""

    def __init__(self) -> None:
        self._kept: dict[_Wanted, Picture] = {}
        self._drawing = Semaphore(_DRAWN_AT_ONCE)

    async def get(self, visitor: Project, wanted: _Wanted) -> Picture:
        if kept := self._kept.get(wanted):
            return kept
        async with self._drawing:
            picture = await run_in_threadpool(_drawn, visitor, *wanted)
        if wanted[1] != "full":
            self._kept[wanted] = picture
            excess = sum(len(each.data) for each in self._kept.values()) - _KEPT_BYTES
            while excess > 0:
                excess -= len(self._kept.pop(next(iter(self._kept))).data)
        return picture


def _drawn(visitor: Project, attachment: Attachment, size: str, page: int) -> Picture:
    return rendition(attachment, attachment_bytes(visitor, attachment), size, page)


def attachment_route(project: Project, base: str) -> Route:
    renditions = _Renditions()

    async def serve(request: Request) -> Response:
        visitor, asked = as_visitor(project, request.cookies), request.path_params
        try:
            attachment = await run_in_threadpool(visible_attachment, visitor, asked["sha256"])
            picture = await renditions.get(visitor, (attachment, asked["size"], asked["page"]))
        except AnswerkeyError as error:
            return _refusal(error)
        return Response(picture.data, 200, _HEADERS, picture.media_type)

    return Route(base + "/attachments/{sha256}/{page:int}/{size}", serve)


def _refusal(error: AnswerkeyError) -> Response:
    status = 403 if isinstance(error, Denied) else 503 if isinstance(error, Unavailable) else 404
    said = "The database cannot be read just now." if status == 503 else str(error)
    return PlainTextResponse(said, status, _HEADERS)


class DownloadsGuard:
    """Streamlit serves a page's downloads to anyone with their address.

    A maintainer gets any of them. A viewer gets only reports, which hold no held-out row.
    """

    def __init__(self, app: ASGIApp, project: Project, base: str) -> None:
        self.app, self.project, self.prefix = app, project, f"{base}/media/"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self.app
        if scope["type"] == "http" and scope["path"].startswith(self.prefix):
            visitor = as_visitor(self.project, Request(scope).cookies)
            try:
                if await run_in_threadpool(is_only_viewing, visitor):
                    answer = self._reports_only
            except AnswerkeyError as error:
                answer = _refusal(error)
        await answer(scope, receive, send)

    async def _reports_only(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Streamlit ignores the suffix in an address, so this goes by the name that it sends."""
        is_refused = False

        async def send_a_report(message: Message) -> None:
            nonlocal is_refused
            if message["type"] == "http.response.start":
                name = Headers(scope=message).get("content-disposition", "").rstrip('"')
                if is_refused := not name.endswith(_REPORT_SUFFIXES):
                    denied = Denied("Only maintainers may do this.", code="wrong_role")
                    await _refusal(denied)(scope, receive, send)
            if not is_refused:
                await send(message)

        await self.app(scope, receive, send_a_report)
