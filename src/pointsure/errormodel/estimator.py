"""What a trained error model computes: the error, its bound, and whether it applies."""

from dataclasses import dataclass

import numpy as np

from pointsure.core.cloud import Fields
from pointsure.errormodel.applicability import AreaOfApplicability
from pointsure.errormodel.bound import Bound, BoundCalibration, Quantile
from pointsure.errormodel.noise import ROUGHNESS, Noise, roughness_mm
from pointsure.errormodel.sample import feature_names, model_columns, recipe_for
from pointsure.errormodel.settings import ModelSettings
from pointsure.errormodel.tree_kernel import TreePredictor
from pointsure.errormodel.trees import Singles, Trees
from pointsure.spatial.features import visit_features
from pointsure.spatial.patch import Patch
from pointsure.spatial.tree import Rows

ESTIMATES: dict[str, type] = {
    "error_mm": np.float32,
    "error_p95_mm": np.float32,
    "applicable": np.uint8,
}


@dataclass(frozen=True, eq=False)
class Estimator:
    settings: ModelSettings
    error: TreePredictor
    bound: Bound
    area: AreaOfApplicability
    noise: Noise

    def estimate(self, features: Singles) -> Fields:
        """Return the ``ESTIMATES`` for rows of the model's features."""
        error_mm = self.error(features).clip(0)
        bound_mm = np.maximum(self.bound.millimetres(features), error_mm)
        applicable = self.area.holds(features).view(np.uint8)
        return dict(zip(ESTIMATES, (error_mm, bound_mm, applicable), strict=True))

    def estimate_patch(self, patch: Patch) -> Fields:
        """The step that gives each of a patch's own points its estimates, and its roughness."""
        kinds = ESTIMATES | {ROUGHNESS: np.float32}
        found = {name: np.empty(patch.size, kind) for name, kind in kinds.items()}

        def keep(rows: Rows, values: Singles) -> None:
            features = model_columns(self.settings, values)
            found[ROUGHNESS][rows] = roughness_mm(features, self.settings)
            for name, column in self.estimate(features).items():
                found[name][rows] = column

        visit_features(patch, recipe_for(self.settings), keep)
        return found

    def arrays(self) -> Fields:
        bound, calibration = self.bound, self.bound.calibration
        return (
            self.error.trees.arrays("error")
            | bound.quantile.predictor.trees.arrays("bound")
            | {
                "bound_scale": np.array([calibration.floor_mm, bound.shift]),
                "calibration_strata": calibration.strata,
                "calibration_residuals": calibration.residuals,
                "noise_mm": np.array([self.noise.level_mm, self.noise.floor_mm]),
            }
            | self.area.arrays()
        )

    @classmethod
    def from_arrays(cls, settings: ModelSettings, arrays: Fields) -> "Estimator":
        columns = len(feature_names(settings))
        error, quantile = (
            TreePredictor(Trees.from_arrays(arrays, n, columns)) for n in ("error", "bound")
        )
        floor_mm, shift = map(float, np.asarray_chkfinite(arrays["bound_scale"]))
        tables = (arrays[f"calibration_{n}"].astype(np.float64) for n in ("strata", "residuals"))
        bound = Bound(Quantile(quantile, floor_mm), shift, BoundCalibration(floor_mm, *tables))
        noise = Noise(*map(float, np.asarray_chkfinite(arrays["noise_mm"])))
        return cls(settings, error, bound, AreaOfApplicability.from_arrays(arrays, columns), noise)
