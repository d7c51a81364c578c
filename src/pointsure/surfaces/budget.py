"""Adding the parts of a figure's error up to its 95% uncertainty."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from scipy.special import stdtrit

from pointsure.stats.metrics import LEVEL

_NORMAL_FREEDOM = 1e6


class Term(NamedTuple):
    variance: float
    freedom: float = math.inf
    """The degrees of freedom of its estimate."""


def u95(terms: Iterable[Term], bias: float = 0.0) -> float:
    """Half the width of the range, by Welch and Satterthwaite's degrees of freedom.

    A ``bias`` is an error that evidence has shown, but that the figure still holds.
    """
    terms = list(terms)
    total = sum(each.variance for each in terms)
    doubt = sum(each.variance**2 / each.freedom for each in terms)
    freedom = min(total**2 / doubt, _NORMAL_FREEDOM) if doubt else _NORMAL_FREEDOM
    both_sides, one_side = stdtrit(freedom, [(1 + LEVEL) / 2, LEVEL])
    return float(max(both_sides * math.sqrt(total), abs(bias) + one_side * math.sqrt(total)))
