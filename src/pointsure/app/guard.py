"""Only the page that this app opened may use it.

The token is the first part of every path but the first page's, which has it in its query. It is
in no cookie, since a browser would send that to every other port of this machine.
"""

import secrets

from starlette.datastructures import Headers, MutableHeaders, QueryParams
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK = "127.0.0.1"
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; frame-src 'self'; worker-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": POLICY,
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_HTTP_PORT = 80


class Guard:
    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app, self._token, names = app, token, (LOOPBACK, "localhost")
        self._hosts = {f"{name}:{port}" for name in names} | set(names * (port == _HTTP_PORT))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        refusal = self._refusal(scope)
        app = PlainTextResponse(refusal, 403) if refusal else self._app
        await app(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> str | None:
        headers = Headers(scope=scope)
        # A site whose name was pointed at this machine still sends that name.
        if (host := headers.get("host")) not in self._hosts:
            return "This app serves only this machine."
        if any(origin != f"http://{host}" for origin in headers.getlist("origin")):
            return "This app serves only its own page."
        in_query = QueryParams(scope["query_string"]).get("token", "")
        given = scope["path"].lstrip("/").partition("/")[0] or in_query
        if not secrets.compare_digest(given.encode(errors="replace"), self._token.encode()):
            return "Open the address that pointsure app printed. It changes with each start."
        return None
