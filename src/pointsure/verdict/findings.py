"""What evidence may say of the error of each point. It decides nothing.

Every finding has three readings: the least error that it allows, its best estimate, and the most.
A fail rests on the first, the fields on the second, and a pass on the third.

Evidence that can tell the parts of the error apart gives one finding for each set of ``parts``.
The budget takes, from each source, the widest one that the accuracy includes.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from pointsure.verdict.accuracies import ErrorPart
from pointsure.verdict.tails import Tail

Reading = Literal["least", "best", "most"]
Values = Any
"""A number for all the points, or an array with a row for each."""
Value = TypeVar("Value")

PLAN, HEIGHT, ALL_WAYS = 1, 2, 3
"""The directions in which evidence bounds a part of the error, as bits."""
Sight = Mapping[ErrorPart, Values]


class Readings(NamedTuple, Generic[Value]):
    least: Value
    best: Value
    most: Value


_NO_SPREAD = Readings((0.0, 0.0), (0.0, 0.0), (0.0, 0.0))


@dataclass(frozen=True, eq=False, kw_only=True)
class _Finding:
    source: str
    """The name of its evidence. It is only compared and handed on."""
    parts: frozenset[ErrorPart]
    """The parts of the error that its sizes hold."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Scatter(_Finding):
    """How far each point lies off its surface, to a side that is not known."""

    tail: Tail
    sizes_mm: Readings[NDArray[np.floating]]
    """As the ``tail`` takes them. The best is NaN where it says nothing of a point."""
    bounds: Sight = field(default_factory=dict)
    """A scatter that bounds nothing is a floor, unless an offset confirms it."""
    trust: Values = 1.0
    """The chance that its most reading holds."""
    normals: NDArray[np.floating] | None = None
    """(n, 3), of either sign. NaN where the surface's direction is not known."""
    new_drift: Values | None = None
    """If it may hold some of the drift already, the share that it does not."""
    learned: bool = False
    """It was learned from distances, which may have held any offset of their own scan."""
    replaces_estimates: bool = False
    """It is each point's own error, so no guess at that error counts beside it."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Offset(_Finding):
    """How far the place of each point is moved, as a vector that its neighbours share."""

    least_mm: NDArray[np.floating]
    best_mm: NDArray[np.floating]
    """(n, 3)."""
    doubt_mm: tuple[Values, Values] = (0.0, 0.0)
    """How much further it may reach, in plan and in height."""
    spread_mm: Readings[tuple[Values, Values]] = _NO_SPREAD
    """The standard deviation of places about that vector, in plan and in height."""
    bounds: Sight = field(default_factory=dict)
    between_passes: bool = False
    """It then comes on top of the others, which see only the middle of the passes.
    The others are rival measurements of one motion."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Suspicion(_Finding):
    """An error that some points may have, whatever the other findings say of them."""

    sizes_mm: Readings[Values]
    heights_mm: Readings[Values]
    """Its length, and its height. Both are 0 for the other points, and infinite if not known."""
    chances: Readings[Values]
    """That a point does have it."""
    spares_measured: bool = False
    """It does not fall on a point whose own error was measured."""
    voids_estimates: bool = False
    """The points that may have it lie on no surface, so they get no bound and no best chance."""


ErrorFinding = Scatter | Offset | Suspicion
