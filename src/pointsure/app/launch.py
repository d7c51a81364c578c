"""Starting the app, and stopping it with nothing left running."""

import secrets
import signal
import socket
import threading
import webbrowser
from collections.abc import Callable
from contextlib import closing, suppress
from importlib.util import find_spec
from pathlib import Path

from pointsure.app.folder import Folder
from pointsure.app.runs import Runs
from pointsure.app.settings import AppOptions
from pointsure.core.errors import SetupError, option

_FAREWELL_S = 1
"""How long an answer that is under way may hold up the end."""


def launch(options: AppOptions, announce: Callable[[str], None]) -> None:
    """Serve until Ctrl-C or a stop signal. ``announce`` gets the address, which then works."""
    if not (find_spec("starlette") and find_spec("uvicorn")):
        raise SetupError(
            'The app needs the extra app. In a checkout, run pip install ".[app]"; or else run '
            "pip install starlette uvicorn."
        )
    import uvicorn

    from pointsure.app.guard import LOOPBACK, Guard
    from pointsure.app.server import build_app

    folder, token = Folder(Path(options.folder)), secrets.token_urlsafe(24)
    try:
        listener = socket.create_server((LOOPBACK, options.port))
    except OSError as error:
        raise SetupError(
            f"The port {options.port} cannot be used. Give another {option('port')}, or leave it "
            "out."
        ) from error
    with suppress(KeyboardInterrupt), listener, folder.held(), closing(Runs(folder)) as runs:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        port = listener.getsockname()[1]
        config = uvicorn.Config(
            Guard(build_app(folder, runs, token), token, port),
            log_level="error",
            access_log=False,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=_FAREWELL_S,
        )
        announce(address := f"http://{LOOPBACK}:{port}/?token={token}")
        if not options.no_browser:
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        uvicorn.Server(config).run([listener])
