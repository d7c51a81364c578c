"""What a trained error model computes: the error, its bound, and whether it applies."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pointsure.core.arrays import Rows, Singles
from pointsure.core.cloud import Fields
from pointsure.core.fields import field_types
from pointsure.evidence.model.applicability import AreaOfApplicability
from pointsure.evidence.model.bound import Bound
from pointsure.evidence.model.sample import feature_names, visit_model_features
from pointsure.evidence.model.settings import LONGEST_MM, ModelSettings
from pointsure.evidence.model.shift import Baseline, surface_fields, wider_roughness
from pointsure.evidence.model.trees.ensemble import Trees
from pointsure.evidence.model.trees.kernel import TreePredictor
from pointsure.geometry.feature_names import PAPER
from pointsure.geometry.patch import Patch

ESTIMATES = field_types(["error_mm", "error_p95_mm", "applicable"])


@dataclass(frozen=True, eq=False)
class Estimator:
    settings: ModelSettings
    error: TreePredictor
    bound: Bound
    area: AreaOfApplicability
    baseline: Baseline

    def estimate(self, features: Singles) -> Fields:
        """Return the ``ESTIMATES`` for rows of the model's features."""
        error_mm = self.error(features).clip(0)
        bound_mm = np.maximum(self.bound.millimetres(features), error_mm)
        applicable = self.area.holds(features).view(np.uint8)
        return dict(zip(ESTIMATES, (error_mm, bound_mm, applicable), strict=True))

    def estimate_patch(self, patch: Patch, sampled_share: float = 1.0) -> Fields:
        """The step that gives a patch's own points their estimates, and their surface fields.

        Surface fields that the model's features do not give are found for only a share of them.
        """
        fixed_only = self._spares_paper()
        names = feature_names(self.settings, fixed_only)
        model, no_rows = self._reading(names), np.empty((0, len(names)), np.float32)
        kinds = ESTIMATES | dict.fromkeys(surface_fields(no_rows, names), np.float32)
        found: Fields = {name: np.empty(patch.size, kind) for name, kind in kinds.items()}

        def keep(rows: Rows, features: Singles) -> None:
            columns = model.estimate(features) | surface_fields(features, names)
            for name, column in columns.items():
                found[name][rows] = column

        visit_model_features(self.settings, patch, keep, fixed_only=fixed_only)
        if self.settings.feature_set == "cells":
            found |= wider_roughness(patch, sampled_share)
        return found

    def _spares_paper(self) -> bool:
        """Whether it has the set ``full``, and yet uses none of the paper's slow features."""
        trees = self.error.trees, self.bound.quantile.trees
        used = np.concatenate([self.area.columns, *(each.used_columns() for each in trees)])
        needs_paper = np.isin(np.take(feature_names(self.settings), used), PAPER).any()
        return self.settings.feature_set == "full" and not needs_paper

    def _reading(self, names: Sequence[str]) -> "Estimator":
        """The same estimator, for rows that hold these columns instead of the model's own."""
        numbers = np.array(
            [names.index(n) if n in names else 0 for n in feature_names(self.settings)], np.int32
        )
        error, quantile = (
            TreePredictor(each.trees.with_columns(numbers))
            for each in (self.error, self.bound.quantile)
        )
        area = replace(self.area, columns=numbers[self.area.columns])
        return replace(self, error=error, bound=replace(self.bound, quantile=quantile), area=area)

    def arrays(self) -> Fields:
        parts = self.bound.arrays() | self.baseline.arrays() | self.area.arrays()
        return self.error.trees.arrays("error") | parts

    @classmethod
    def from_arrays(cls, settings: ModelSettings, arrays: Fields) -> "Estimator":
        """Raises a ValueError for any number that training could not have given."""
        columns = len(feature_names(settings))
        error = Trees.from_arrays(arrays, "error", columns)
        # Boosting overshoots a little, but no distance that it learned was over the cut.
        cut_mm = min(settings.cut_mm, LONGEST_MM)
        if abs(error.mean()) > cut_mm or error.largest() > 100 * cut_mm:
            raise ValueError("the error's trees are out of range")
        return cls(
            settings,
            TreePredictor(error),
            Bound.from_arrays(arrays, columns),
            AreaOfApplicability.from_arrays(arrays, columns),
            Baseline.from_arrays(arrays, settings),
        )
