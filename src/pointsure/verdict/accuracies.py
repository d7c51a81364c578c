"""The parts of a point's error, and the accuracies that include them. This loads no NumPy."""

from typing import Literal, get_args

ErrorPart = Literal["local", "drift", "shape", "frame"]
"""Noise and strays; a pass against the others; scale and bending; a shift or turn of the whole."""
Accuracy = Literal["absolute", "vertical", "relative", "local"]

ERROR_PARTS: tuple[ErrorPart, ...] = get_args(ErrorPart)
ACCURACIES: tuple[Accuracy, ...] = get_args(Accuracy)

INCLUDED: dict[Accuracy, frozenset[ErrorPart]] = {
    "absolute": frozenset(ERROR_PARTS),
    "vertical": frozenset(ERROR_PARTS),
    "relative": frozenset(("local", "drift", "shape")),
    "local": frozenset(("local", "drift")),
}
