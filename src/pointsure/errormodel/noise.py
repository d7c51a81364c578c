"""Whether a whole scan is noisier than the one that a model learned from.

Point by point, a noisy wall passes for the edges and far corners of a clean scan, and gets a bound
that is too low. Only the scan as a whole gives it away: even its smoothest surfaces are rough.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from pointsure.errormodel.sample import feature_names
from pointsure.errormodel.settings import ModelSettings
from pointsure.errormodel.trees import Singles
from pointsure.stats.distribution import Distribution

ROUGHNESS = "roughness_mm"
MAX_RATIO = 1.7
"""No point of a scan is applicable if it is this many times as noisy."""

_SMOOTHEST = 0.25


@dataclass(frozen=True)
class Noise:
    level_mm: float
    """The lower quartile of the roughness."""
    floor_mm: float
    """Roughness far under the errors does not count, such as that of rounded coordinates."""

    def __post_init__(self) -> None:
        if not (self.level_mm >= 0 and self.floor_mm > 0):
            raise ValueError("the noise level is out of order")

    @classmethod
    def learn(cls, features: Singles, settings: ModelSettings, bound_floor_mm: float) -> "Noise":
        return cls(_level_mm([roughness_mm(features, settings)]), bound_floor_mm / 4)

    def ratio(self, roughness: Iterable[Singles]) -> float:
        """How many times as noisy a scan is, given the roughness of all its points, in parts."""
        return (_level_mm(roughness) + self.floor_mm) / (self.level_mm + self.floor_mm)


def roughness_mm(features: Singles, settings: ModelSettings) -> Singles:
    column = feature_names(settings).index
    if settings.features == "full":
        return 1000 * features[:, column("k30_roughness_m")]
    least = features[:, column("change_of_curvature")] * features[:, column("sum_EVs")]
    return 1000 * np.sqrt(abs(least))


def _level_mm(roughness: Iterable[Singles]) -> float:
    distribution = Distribution()
    for part in roughness:
        distribution.add(part)
    return distribution.percentiles([_SMOOTHEST])[0]
