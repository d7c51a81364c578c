"""What a trained error model computes: the error, its bound, and whether it applies."""

from dataclasses import dataclass

import numpy as np

from pointsure.accuracy.applicability import Area
from pointsure.accuracy.bound import Bound, Quantile
from pointsure.accuracy.sample import feature_names, model_columns, recipe_for
from pointsure.accuracy.settings import ModelSettings
from pointsure.accuracy.tree_kernel import Predictor
from pointsure.accuracy.trees import Singles, Trees
from pointsure.cloud import Fields
from pointsure.geometry.features import visit_features
from pointsure.geometry.patch import Patch
from pointsure.geometry.tree import Rows

ESTIMATES = {"error_mm": np.float32, "error_p95_mm": np.float32, "applicable": np.uint8}


@dataclass(frozen=True, eq=False)
class Estimator:
    settings: ModelSettings
    error: Predictor
    bound: Bound
    area: Area

    def estimate(self, features: Singles) -> Fields:
        """Return the ``ESTIMATES`` for rows of the model's features."""
        error_mm = self.error(features).clip(0)
        bound_mm = np.maximum(self.bound.millimetres(features), error_mm)
        applicable = self.area.holds(features).view(np.uint8)
        return dict(zip(ESTIMATES, (error_mm, bound_mm, applicable), strict=True))

    def estimate_patch(self, patch: Patch) -> Fields:
        """The step that gives each of a patch's own points its estimates."""
        found = {name: np.empty(patch.size, kind) for name, kind in ESTIMATES.items()}

        def keep(rows: Rows, values: Singles) -> None:
            for name, column in self.estimate(model_columns(self.settings, values)).items():
                found[name][rows] = column

        visit_features(patch, recipe_for(self.settings), keep)
        return found

    def arrays(self) -> Fields:
        quantile = self.bound.quantile
        return (
            self.error.trees.arrays("error")
            | quantile.predictor.trees.arrays("bound")
            | {"bound_floor_mm": np.array([quantile.floor_mm]), "residuals": self.bound.residuals}
            | self.area.arrays()
        )

    @classmethod
    def from_arrays(cls, settings: ModelSettings, arrays: Fields) -> "Estimator":
        columns = len(feature_names(settings))
        error, bound = (
            Predictor(Trees.from_arrays(arrays, n, columns)) for n in ("error", "bound")
        )
        quantile = Quantile(bound, float(arrays["bound_floor_mm"].item()))
        residuals = arrays["residuals"].astype(np.float64)
        return cls(settings, error, Bound(quantile, residuals), Area.from_arrays(arrays, columns))
