"""Serves the page and its questions. This is the only module that needs the `viewer` extra."""

import contextlib
import functools
import ipaddress
import json
import mimetypes
import re
import signal
import socket
import threading
from collections.abc import Awaitable, Callable
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from quarterturn.core.errors import QuarterturnError, quote
from quarterturn.viewer.api import Api
from quarterturn.viewer.questions import Json
from quarterturn.viewer.uploads import MAX_BYTES, Gone

MAX_BODY = 1_000_000  # bytes, of a question that is not a file
MAX_SEARCHES = 3  # at one time
MAX_OTHER_WORK = 16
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
    searches, others = threading.Semaphore(MAX_SEARCHES), threading.Semaphore(MAX_OTHER_WORK)

    def question(answer: Callable[[Json], Json], places: threading.Semaphore) -> Route:
        async def endpoint(request: Request) -> Response:
            return await _work(functools.partial(answer, _read_json(await _body(request))), places)

        return Route(f"/{answer.__name__}", endpoint, methods=["POST"])

    async def upload(request: Request) -> Response:
        return await _work(functools.partial(api.upload, await _body(request, MAX_BYTES), _file_name(request)), others)

    async def load(request: Request) -> Response:
        number = request.query_params.get("number", "1")
        if not re.fullmatch("[0-9]{1,9}", number):
            raise HTTPException(400, f"a record's number is a whole number, not {quote(number)}")
        content = await _body(request, MAX_BYTES)
        return await _work(functools.partial(api.load, content, _file_name(request), int(number)), others)

    async def guard(request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
        cause = _why_foreign(request, host)
        response = _json({"error": cause}, 403) if cause else await proceed(request)
        response.headers.update(_HEADERS | {"Quarterturn-Run": api.run})
        return response

    routes = [
        *(question(answer, others) for answer in (api.setup, api.new, api.describe, api.view, api.guide, api.save)),
        *(question(answer, others) for answer in (api.pick, api.games, api.puzzles, api.puzzle)),
        *(question(answer, others) for answer in (api.policy, api.values)),
        *(question(answer, searches) for answer in (api.act, api.hint, api.solve, api.results, api.review, api.slip)),
        Route("/upload", upload, methods=["POST"]),
        Route("/load", load, methods=["POST"]),
    ]
    mounts = [Mount("/api", routes=routes), Mount("/", StaticFiles(directory=_STATIC, html=True))]
    middleware = [Middleware(BaseHTTPMiddleware, dispatch=guard)]
    return Starlette(routes=mounts, middleware=middleware, exception_handlers={HTTPException: _refusal})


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


def _file_name(request: Request) -> str:
    """Only for messages: nothing is opened by it."""
    return request.query_params.get("name", "the file")[:200]


async def _body(request: Request, limit: int = MAX_BODY) -> bytes:
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > limit:
                raise HTTPException(413, f"a request may have {limit:,} bytes at most")
    except ClientDisconnect:
        raise HTTPException(400, "the request was cut short") from None
    return bytes(body)


def _read_json(body: bytes) -> Json:
    try:
        question = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise HTTPException(400, f"the request is not JSON: {error}") from None
    if not isinstance(question, dict):
        raise HTTPException(400, "the request must be a JSON object")
    return question


async def _work(answer: Callable[[], Json], places: threading.Semaphore) -> Response:
    """In a thread, so that other requests go on."""
    if not places.acquire(blocking=False):
        raise HTTPException(429, "the server is busy with earlier requests; try again in a moment")
    try:
        return _json(await run_in_threadpool(answer))
    except QuarterturnError as error:
        raise HTTPException(410 if isinstance(error, Gone) else 400, error.plain) from None
    finally:
        places.release()


def _refusal(_: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    return _json({"error": error.detail}, error.status_code)


def _json(answer: Json, status: int = 200) -> Response:
    return Response(json.dumps(answer, separators=(",", ":")), status, media_type="application/json")
