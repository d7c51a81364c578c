"""Saving a Matplotlib figure. No window and no global state is involved."""

from pathlib import Path

from matplotlib.figure import Figure

from pointsure.core.errors import OutputError
from pointsure.core.outputs import writing

_SUFFIXES = (".png", ".pdf", ".svg")


def check_picture(path: Path) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise OutputError(f"{path} names no picture format. End it in {', '.join(_SUFFIXES)}.")


def save_picture(figure: Figure, draft: Path) -> None:
    with writing(draft):
        figure.savefig(draft, dpi=140)
