"""What the page can ask for."""

import json
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, Response
from starlette.routing import Mount, Route

from pointsure._version import __version__
from pointsure.app.filled import FormError, Value, read_form
from pointsure.app.folder import Folder, OutsideError
from pointsure.app.forms import KINDS, form_of
from pointsure.app.guard import POLICY
from pointsure.app.record import COPY, PAGE, SCENE, Run, is_own
from pointsure.app.ruler import Assurance, End, measure_between
from pointsure.app.runs import Runs
from pointsure.core.errors import InputError, PointsureError

Body = TypeVar("Body")

_STATIC = Path(__file__).with_name("static")
_TYPES = {".js": "text/javascript", ".css": "text/css", ".wasm": "application/wasm"}
"""Not from ``mimetypes``, which on Windows may call a script plain text."""
_MOST_BYTES = 2**22
_REPORT_POLICY = (
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'self'"
)
_BY_ITSELF = _REPORT_POLICY + "; script-src 'unsafe-inline'; sandbox allow-scripts allow-modals"
"""A report gets either the page's origin or its own scripts, and never both."""
_SCRIPTS = re.compile(rb"<script.*?</script>", re.DOTALL)
_DECODER_POLICY = POLICY.replace("script-src 'self'", "script-src 'self' 'unsafe-eval'")
"""laz-perf builds its bindings from text. Only the worker that decodes points may."""


@dataclass(frozen=True)
class _Listing:
    path: str


@dataclass(frozen=True)
class _Start:
    job: str
    values: dict[str, Value]
    replace: list[str] = field(default_factory=list)
    """The files that the user agreed to replace."""


@dataclass(frozen=True)
class _Ruler:
    ends: tuple[End, End]
    assurance: Assurance


class _Endpoints:
    def __init__(self, folder: Folder, runs: Runs, token: str) -> None:
        self._folder, self._runs, self._token = folder, runs, token
        found = (path for path in _STATIC.rglob("*") if path.suffix in _TYPES)
        self._assets = {path.relative_to(_STATIC).as_posix(): path for path in found}

    def first_page(self, request: Request) -> Response:
        page = (_STATIC / "index.html").read_text("utf-8")
        return HTMLResponse(page.replace("{token}", self._token))

    def asset(self, request: Request) -> Response:
        if (path := self._assets.get(request.path_params["name"])) is None:
            raise HTTPException(404, "There is no such file.")
        policy = _DECODER_POLICY if path.name == "decoder.js" else POLICY
        return _file(path, _TYPES[path.suffix], policy)

    def about(self, request: Request) -> Response:
        forms = list(map(form_of, KINDS))
        return _json({"version": __version__, "folder": str(self._folder.root), "forms": forms})

    def files(self, asked: _Listing) -> Response:
        return _json(self._folder.entries(asked.path))

    def runs(self, request: Request) -> Response:
        return _json(list(self._runs))

    def start(self, asked: _Start) -> Response:
        if asked.job not in KINDS:
            raise InputError(f"There is no job {asked.job}.")
        filled = read_form(asked.job, asked.values, self._folder)
        if set(filled.replaces) - set(asked.replace):
            return _json({"replaces": sorted({*filled.replaces, *asked.replace})}, 409)
        return _json(self._runs.start(filled, asked.replace))

    def cancel(self, request: Request) -> Response:
        self._runs.cancel(run := self._run(request))
        return _json(run)

    def forget(self, request: Request) -> Response:
        self._runs.forget(self._run(request))
        return _json({})

    def page(self, request: Request) -> Response:
        """The report, without the sample of points that its own viewer needs."""
        page = _SCRIPTS.sub(b"", self._own(request, PAGE).read_bytes())
        page = page.replace(b"</style>", self._assets["beside.css"].read_bytes() + b"</style>", 1)
        return HTMLResponse(page, headers={"Content-Security-Policy": _REPORT_POLICY})

    def report(self, request: Request) -> Response:
        return _file(self._own(request, PAGE), "text/html", _BY_ITSELF)

    def scene(self, request: Request) -> Response:
        return _file(self._own(request, SCENE), "application/json")

    def cloud(self, request: Request) -> Response:
        """The viewer asks for ranges of it."""
        if (stamp := self._run(request).streams) is None:
            return _file(self._own(request, COPY), "application/octet-stream")
        path = self._folder.place(stamp.path)
        if self._folder.stamp(stamp.path) != stamp or not path.is_file():
            raise HTTPException(410, f"{stamp.path} has been changed or removed since this run.")
        return _file(path, "application/octet-stream")

    def ruler(self, asked: _Ruler) -> Response:
        return _json(measure_between(*asked.ends, asked.assurance))

    def _run(self, request: Request) -> Run:
        if (run := self._runs.get(request.path_params["id"])) is None:
            raise HTTPException(404, "There is no such run.")
        return run

    def _own(self, request: Request, name: str) -> Path:
        if not is_own(path := self._runs.place(self._run(request)) / name):
            raise HTTPException(404, f"This run has no {name}. Run it again.")
        return path


def build_app(folder: Folder, runs: Runs, token: str) -> Starlette:
    """It checks no token. A ``Guard`` must stand before it."""
    serve = _Endpoints(folder, runs, token)
    routes = [
        Route("/static/{name:path}", serve.asset),
        Route("/about", serve.about),
        Route("/files", _taking(_Listing, serve.files), methods=["POST"]),
        Route("/ruler", _taking(_Ruler, serve.ruler), methods=["POST"]),
        Route("/runs", serve.runs),
        Route("/runs", _taking(_Start, serve.start), methods=["POST"]),
        Route("/runs/{id}", serve.forget, methods=["DELETE"]),
        Route("/runs/{id}/cancel", serve.cancel, methods=["POST"]),
        Route("/runs/{id}/page", serve.page),
        Route("/runs/{id}/report", serve.report),
        Route("/runs/{id}/scene", serve.scene),
        Route("/runs/{id}/cloud", serve.cloud),
    ]
    return Starlette(
        routes=[Route("/", serve.first_page), Mount(f"/{token}", routes=routes)],
        exception_handlers={PointsureError: _refusal, HTTPException: _refusal},
    )


def _taking(
    kind: type[Body], answer: Callable[[Body], Response]
) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        content = b""
        async for block in request.stream():
            if len(content := content + block) > _MOST_BYTES:
                raise HTTPException(413, "The request is too large.")
        try:
            # msgspec's own JSON refuses the file names that are not valid Unicode.
            asked = msgspec.convert(json.loads(content), kind)
        except (ValueError, RecursionError) as error:
            raise HTTPException(400, f"The request cannot be read: {error}.") from error
        return await run_in_threadpool(answer, asked)

    return endpoint


def _refusal(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return _json({"message": error.detail}, error.status_code)
    if isinstance(error, FormError):
        status = 403 if error.leaves_folder else 422
        return _json({"message": str(error), "fields": error.messages}, status)
    return _json({"message": str(error)}, 403 if isinstance(error, OutsideError) else 422)


def _json(content: Any, status: int = 200) -> Response:
    return Response(json.dumps(msgspec.to_builtins(content)), status, media_type="application/json")


def _file(path: Path, media_type: str, policy: str = POLICY) -> Response:
    return FileResponse(path, media_type=media_type, headers={"Content-Security-Policy": policy})
