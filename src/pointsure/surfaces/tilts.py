"""How far a surface is from level or plumb."""

import math
from typing import NamedTuple

import numpy as np

from pointsure.core.arrays import Floats
from pointsure.geometry.vectors import unit
from pointsure.surfaces.budget import Term, u95
from pointsure.surfaces.control import Control
from pointsure.surfaces.fitting import Plane

_ANY_WAY = 2.448 / 1.96
"""A level surface seems to slope some way, by up to so many times its uncertainty along one."""


class Tilt(NamedTuple):
    slope: float
    u95: float
    levelled: bool
    """Check points bound the scan's level there."""


def find_tilt(plane: Plane, level_error: Term, control: Control | None) -> Tilt:
    """``level_error`` is what the passes show of the scan's level, unless check points do."""
    normal, is_wall = plane.normal, plane.panel.kind == "wall"
    slope, uphill = _slope(normal, is_wall), unit([0, 0, 1] - normal[2] * normal)
    uphill = uphill if uphill @ uphill > 0.5 else plane.panel.axes[0]
    weights = np.r_[0, plane.panel.axes[:2] @ uphill]
    terms = [*plane.terms(weights), Term(float(np.mean((plane.drift.draws_m @ weights) ** 2)))]
    frame, bias = control and control.of_tilt(plane.centre_m, np.cross(normal, uphill)), 0.0
    if control and frame:
        bias = slope - _slope(normal - np.cross(control.turn, normal), is_wall)
    size = u95([*terms, *(frame or [level_error])], bias / (1 + slope**2)) * (1 + slope**2)
    if not is_wall and slope < _ANY_WAY * size:
        size = max(size, slope)
    return Tilt(slope, size, bool(frame))


def _slope(normal: Floats, is_wall: bool) -> float:
    level, up = math.hypot(*normal[:2]), abs(float(normal[2]))
    return up / level if is_wall else level / up
