"""What the labels of a cloud add up to, counted chunk by chunk."""

import math
from dataclasses import dataclass

import numpy as np

from pointsure.core.arrays import Floats, Integers
from pointsure.core.cloud import Fields
from pointsure.core.tally import Tally
from pointsure.formats.source import Source
from pointsure.labels.patches import PatchFinder
from pointsure.labels.settings import PredictSettings
from pointsure.stats.regions import RegionFinder

_BINS = 40
_AVERAGED = ("confidence", "u_total", "u_aleatoric", "u_epistemic", "set_size")


@dataclass(frozen=True)
class LabelFigures:
    points: int
    doubtful_share: float
    mean: dict[str, float]
    """The means of ``confidence``, the three uncertainties and ``set_size``."""
    applicable_share: float | None
    """None if the model cannot tell."""


@dataclass(frozen=True)
class LabelHistogram:
    edges: list[float]
    counts: list[int]


class LabelTally(Tally):
    summed = ("_sums", "_by_file", "_counts", "doubts", "patches")

    def __init__(
        self, codes: Integers, asked: PredictSettings, source: Source, patch_m: float
    ) -> None:
        self._codes, self._doubtful_below = codes, asked.doubtful_below
        self._sums = np.zeros((3 + len(_AVERAGED), len(codes)))
        self._by_file = np.zeros((2, len(source.readers)))
        most = math.log(len(codes)) if asked.measure == "pe" else 1.0
        self._edges = {name: np.linspace(0, most, _BINS + 1) for name in _AVERAGED}
        self._edges["confidence"] = np.linspace(0, 1, _BINS + 1)
        self._edges["set_size"] = np.linspace(0.5, len(codes) + 0.5, len(codes) + 1)
        self._counts = {name: np.zeros(len(e) - 1, np.int64) for name, e in self._edges.items()}
        self.doubts = RegionFinder(source.point_count, source.template.metres_per_unit)
        """Finds the regions where doubtful points gather."""
        self.patches = PatchFinder(patch_m, source.template.metres_per_unit)

    def add(self, xyz_m: Floats, fields: Fields, file: Integers | None) -> None:
        number = np.searchsorted(self._codes, fields["label"])
        doubtful = fields["confidence"] < self._doubtful_below
        applicable = fields.get("label_applicable", np.full(len(number), np.nan))
        for row, weights in enumerate([None, doubtful, applicable, *map(fields.get, _AVERAGED)]):
            self._sums[row] += np.bincount(number, weights, len(self._codes))
        file = np.zeros(len(number), np.intp) if file is None else file
        self._by_file += [
            np.bincount(file, each, self._by_file.shape[1]) for each in (None, applicable)
        ]
        for name, edges in self._edges.items():
            bins = ((fields[name] - edges[0]) / (edges[1] - edges[0])).astype(np.intp)
            self._counts[name] += np.bincount(bins.clip(0, len(edges) - 2), None, len(edges) - 1)
        self.doubts.add(xyz_m, doubtful, 1 - fields["confidence"])
        self.patches.add(xyz_m, number, 1 - fields["confidence"])

    def overall(self) -> LabelFigures:
        return _figures(self._sums.sum(1))

    def applicable_shares(self) -> dict[int, float]:
        """Return the share in each file that has points, by its place. It is NaN if unknown."""
        return {
            n: float(each / points) for n, (points, each) in enumerate(self._by_file.T) if points
        }

    def classes(self) -> dict[int, LabelFigures]:
        pairs = zip(self._codes.tolist(), self._sums.T, strict=True)
        return {code: _figures(sums) for code, sums in pairs if sums[0]}

    def histograms(self) -> dict[str, LabelHistogram]:
        return {
            name: LabelHistogram(edges.tolist(), self._counts[name].tolist())
            for name, edges in self._edges.items()
        }


def _figures(sums: Floats) -> LabelFigures:
    doubtful, applicable, *values = (sums[1:] / sums[0]).tolist()
    means = dict(zip(_AVERAGED, values, strict=True))
    return LabelFigures(
        int(sums[0]), doubtful, means, None if math.isnan(applicable) else applicable
    )
