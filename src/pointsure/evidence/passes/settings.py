"""What a user can say about the scanner's passes."""

from dataclasses import dataclass
from typing import Annotated

from pointsure.core.options import TEXT, Option, Options
from pointsure.core.values import INPUT_FILE, AnyPath

PassSource = Annotated[
    str,
    Option(
        TEXT,
        "How to tell the scanner's passes apart. Give auto, none, file, time or the name of a "
        "field.",
    ),
]
TrajectoryFile = Annotated[
    AnyPath | None,
    Option(INPUT_FILE, "A table of the scanner's time, x, y and z, in the scan's coordinates."),
]


@dataclass(frozen=True, kw_only=True)
class PassSettings(Options):
    heading = "The scanner's passes"

    passes: PassSource = "auto"
    trajectory: TrajectoryFile = None
