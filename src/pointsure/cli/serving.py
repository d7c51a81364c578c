"""Running the app from a terminal."""

import sys
from collections.abc import Mapping
from typing import Any

from pointsure.app.settings import AppOptions
from pointsure.cli.terminal import EXIT_BAD_INPUT
from pointsure.core.errors import PointsureError, printable, spelling_options
from pointsure.core.options import declared


def run_app(typed: Mapping[str, Any]) -> None:
    from pointsure.app.launch import launch

    options = declared(AppOptions)
    try:
        with spelling_options(lambda name: options[name].spelling):
            given = {n: options[n].parse(e) if isinstance(e, str) else e for n, e in typed.items()}
            launch(AppOptions.of(given), _announce)
    except PointsureError as error:
        print(printable(f"Error: {error}"), file=sys.stderr)
        raise SystemExit(EXIT_BAD_INPUT) from None


def _announce(address: str) -> None:
    print(address, flush=True)
    print("The app runs at that address until you press Ctrl-C here.", file=sys.stderr, flush=True)
