"""Serves the page and its questions. This module and `api` need the `viewer` extra."""

import asyncio
import contextlib
import ipaddress
import json
import mimetypes
import re
import signal
import socket
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from quarterturn.core.errors import QuarterturnError, quote
from quarterturn.viewer.api import SEARCHES, Answer, Api
from quarterturn.viewer.questions import Json
from quarterturn.viewer.uploads import MAX_BYTES, Gone

MAX_BODY = 1_000_000  # bytes, of a question that is not a file
MAX_SEARCHES = 3  # at one time
# A browser keeps a page's games by its address, so the port should be the same at every start.
USUAL_PORTS = range(8490, 8500)

_STATIC = Path(__file__).with_name("static")
_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def application(api: Api, host: str = "127.0.0.1") -> Starlette:
    """`host` is the address that the server listens on."""
    for suffix, kind in _TYPES.items():  # Windows' registry may say otherwise, and a browser then refuses the file
        mimetypes.add_type(kind, suffix)
    searches = asyncio.Semaphore(MAX_SEARCHES)

    async def answer(function: Answer, request: Request) -> Response:
        """In a thread, so that other requests go on."""
        question = await _question(request, is_file=function == api.upload)
        if function in SEARCHES and searches.locked():
            raise HTTPException(429, "the server is busy with earlier requests; try again in a moment")
        async with searches if function in SEARCHES else contextlib.nullcontext():
            try:
                found = await run_in_threadpool(api.call, function, question)
            except QuarterturnError as error:
                raise HTTPException(410 if isinstance(error, Gone) else 400, error.plain) from None
        return Response(json.dumps(found, separators=(",", ":")), media_type="application/json")

    def route(function: Answer, limit: int = MAX_BODY) -> Route:
        return Route(f"/{function.__name__}", partial(answer, function), methods=["POST"], max_body_size=limit)

    async def guard(request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
        cause = _why_foreign(request, host)
        response = PlainTextResponse(cause, 403) if cause else await proceed(request)
        response.headers.update(_HEADERS | {"Quarterturn-Run": api.opponents.run})
        return response

    routes = [route(api.upload, MAX_BYTES), *map(route, api.answers)]
    mounts = [Mount("/api", routes=routes), Mount("/", StaticFiles(directory=_STATIC, html=True))]
    return Starlette(routes=mounts, middleware=[Middleware(BaseHTTPMiddleware, dispatch=guard)])


def listen(host: str, port: int) -> socket.socket:
    """Port 0 is the first usual one that is free, or else any."""
    for usual in () if port else USUAL_PORTS:
        with contextlib.suppress(QuarterturnError):
            return listen(host, usual)
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise QuarterturnError(f"cannot listen on {quote(host)}, port {port}: {cause}") from None


class Server(uvicorn.Server):
    """Start it with `.run([listener])`."""

    def __init__(self, app: Starlette) -> None:
        super().__init__(uvicorn.Config(app, log_level="warning", lifespan="off", ws="none"))

    def handle_exit(self, sig: int, frame: object) -> None:
        """End the process at once. It keeps no game, and an orderly end would wait for every search."""
        signal.signal(sig, signal.SIG_DFL)
        signal.raise_signal(sig)


def _why_foreign(request: Request, listening_on: str) -> str | None:
    """Another site can make a browser send requests here, under that site's Origin or under a name that it owns."""
    host, origin = request.headers.get("host", ""), request.headers.get("origin")
    name = re.sub(r":[0-9]+$", "", host).strip("[]").lower()  # any port, as a tunnel may change it
    is_ours = name in ("localhost", "127.0.0.1", "::1", listening_on.lower())
    with contextlib.suppress(ValueError):
        is_ours |= ipaddress.ip_address(listening_on).is_unspecified and bool(ipaddress.ip_address(name))
    if not is_ours:
        return f"this server does not answer to the Host {quote(host)}"
    if origin not in (None, f"http://{host}"):
        return f"this server does not answer pages from the Origin {quote(origin)}"
    return None


async def _question(request: Request, is_file: bool) -> Json:
    """A file is the whole body, so the other fields of its question are in the address."""
    try:
        return {**request.query_params, "content": await request.body()} if is_file else {**await request.json()}
    except (ValueError, TypeError, RecursionError, ClientDisconnect):
        raise HTTPException(400, "the request is cut short, or is no JSON object") from None
