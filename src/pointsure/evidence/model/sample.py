"""The even sample of measured points that a model learns from."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats, Mask, Rows, Singles
from pointsure.core.cloud import Cloud, Fields
from pointsure.core.errors import InputError
from pointsure.core.fields import MATCHED, UNSEEN
from pointsure.evidence.model.settings import MIN_POINTS, ModelSettings
from pointsure.geometry.cell_features import suitable_side_m, visit_cell_features
from pointsure.geometry.feature_names import (
    CELLS,
    FROM_PASSES,
    INPUT_FIELDS,
    PAPER,
    SITE,
    FeatureSet,
)
from pointsure.geometry.features import Recipe, visit_features
from pointsure.geometry.index import PointIndex
from pointsure.geometry.patch import Patch
from pointsure.geometry.samples import coordinate_hash, drawn, in_lot_order
from pointsure.stats.distribution import Distribution
from pointsure.stats.metrics import LEVEL

_DOUBT_RATIO = 3
"""Even a heavy tail of errors, such as Student's with four degrees of freedom, has only one point
in a thousand beyond this multiple of its 95th percentile."""


@dataclass(frozen=True, eq=False)
class TrainingSample:
    """Points in a random order that does not depend on the input's order, or on its tiles."""

    xyz_m: Floats
    features: Singles
    distance_mm: Singles
    """The size of the measured distance."""
    pair: NDArray[np.intp]
    """Which scan and reference each point is from. Each pair has its own frame."""

    @classmethod
    def of(cls, points: Fields) -> "TrainingSample":
        """Take what ``draw`` returned, for one tile or many."""
        order = np.argsort(points["lot"], kind="stable")
        xyz_m, distance_mm = points["xyz_m"][order], points["distance_mm"][order]
        return cls(xyz_m, points["features"][order], distance_mm, np.zeros(len(order), np.intp))

    @classmethod
    def join(cls, samples: Sequence["TrainingSample"]) -> "TrainingSample":
        """Interleave the pairs, so that the first rows are still an even sample."""
        parts = [[s.xyz_m, s.features, s.distance_mm, s.pair + n] for n, s in enumerate(samples)]
        whole = cls(*map(np.concatenate, zip(*parts, strict=True)))
        places = np.concatenate([np.arange(len(sample)) / len(sample) for sample in samples])
        return whole[np.argsort(places, kind="stable")]

    def __len__(self) -> int:
        return len(self.xyz_m)

    def __getitem__(self, rows: NDArray | slice) -> "TrainingSample":
        return TrainingSample(*(getattr(self, each.name)[rows] for each in fields(self)))


def with_cells_for(settings: ModelSettings, scan: PointIndex) -> ModelSettings:
    """Choose the size of the cells, if the settings need one and have none."""
    if settings.feature_set != "cells" or settings.feature_cell_m:
        return settings
    return replace(settings, feature_cell_m=suitable_side_m(scan))


def _recipe(settings: ModelSettings, fixed_only: bool) -> Recipe:
    feature_set: FeatureSet = "paper" if settings.feature_set == "paper" else "full"
    inputs = settings.neighbour_inputs
    return Recipe(feature_set, settings.verticality, inputs, settings.uses_site, fixed_only)


@cache
def feature_names(settings: ModelSettings, fixed_only: bool = False) -> tuple[str, ...]:
    """The columns that a model with these settings learns from. See ``Recipe`` for the flag."""
    names = CELLS if settings.feature_set == "cells" else _recipe(settings, fixed_only).names
    return (*(n for n in names if settings.uses_site or n not in SITE), *settings.pass_columns)


def learned_columns(settings: ModelSettings, count: int) -> NDArray[np.intp]:
    """Of a sample's ``count`` columns, those that the learner is offered. The paper's are first."""
    return np.arange((len(PAPER) - len(SITE)) * settings.learns_fixed_only, count)


def visit_model_features(
    settings: ModelSettings,
    patch: Patch,
    visit: Callable[[Rows, Singles], object],
    wanted: Mask | None = None,
    fixed_only: bool = False,
) -> None:
    """As ``visit_features``, for the columns that ``feature_names`` gives."""

    def add_passes(rows: Rows, values: Singles) -> None:
        more = {name: patch.known[name][rows] for name in settings.pass_columns}
        if (name := FROM_PASSES["drift"]) in more:  # Drift that no overlap shows is taken for none.
            more[name] = np.nan_to_num(more[name])
        visit(rows, np.column_stack([values, *more.values()]) if more else values)

    if settings.feature_set == "cells":
        assert settings.feature_cell_m, "with_cells_for chooses it"
        return visit_cell_features(patch, settings.feature_cell_m, add_passes, wanted)
    recipe = _recipe(settings, fixed_only)
    kept = [settings.uses_site or name not in SITE for name in recipe.names]

    def pick(rows: Rows, values: Singles) -> None:
        add_passes(rows, values if all(kept) else values.compress(kept, axis=1))

    return visit_features(patch, recipe, pick, wanted)


def require_inputs(settings: ModelSettings, cloud: Cloud) -> None:
    for name in settings.inputs:
        if missing := [field for field in INPUT_FIELDS[name] if field not in cloud.fields]:
            raise InputError(
                f"{cloud.name} has no {missing[0]} field (found: "
                f"{', '.join(['x', 'y', 'z', *cloud.fields])}), but the model's input `{name}` "
                "needs one. Export the scan again with it, or train a model without that input."
            )


def require_enough(matched: int, name: str) -> None:
    if matched < MIN_POINTS:
        raise InputError(
            f"Only {matched:,} distinct points of {name} match the reference, and learning needs "
            f"{MIN_POINTS}. Give more of both, or only measure them, with `pointsure distance`."
        )


def doubt_limit_mm(measured: Iterable[Fields]) -> float:
    """Return the distance under which an unseen point may be an error all the same.

    Such points are the scan's worst, so a bound that left them out would be too narrow. A surface
    that is really unseen soon leads farther off, and so it cannot widen a bound past this limit.
    """
    matched_mm = Distribution()
    for tile in measured:
        matched_mm.add(tile["distance_mm"][tile["status"] == MATCHED])
    return _DOUBT_RATIO * matched_mm.percentiles([LEVEL])[0]


def draw(
    settings: ModelSettings,
    share: float,
    patch: Patch,
    doubt_mm: float = 0.0,
) -> Fields:
    """Draw a share of a patch's points, with their features.

    If the patch has been measured, only matched points are drawn, and the unseen
    ones that are nearer than ``doubt_mm``.
    Each point's lot is a hash of its coordinates, so duplicates are drawn once at most.
    """
    tree, order, seed = patch.tree, patch.order, settings.seed
    wanted = patch.own
    if measured := "status" in patch.known:
        found, distance_mm = patch.known["status"], patch.known["distance_mm"]
        doubtful = (found == UNSEEN) & (abs(distance_mm) < doubt_mm)
        wanted[wanted] = ((found == MATCHED) | doubtful)[order[wanted]]
    candidates = np.flatnonzero(wanted & drawn(tree, share, seed))
    picked = candidates[in_lot_order(tree.xyz_at(candidates), seed)]
    xyz_m = tree.xyz_at(picked)
    points = {"lot": coordinate_hash(xyz_m, seed), "xyz_m": xyz_m}
    points["distance_mm"] = np.full(len(picked), np.nan, np.float32)
    if measured:
        points["distance_mm"] = abs(patch.known["distance_mm"][order[picked]])
    wanted[:], slots = False, np.empty(patch.size, np.int32)
    wanted[picked], slots[order[picked]] = True, np.arange(len(picked))
    points["features"] = np.empty((len(picked), len(feature_names(settings))), np.float32)

    def keep(rows: Rows, values: Singles) -> None:
        points["features"][slots[rows]] = values

    visit_model_features(settings, patch, keep, wanted)
    return points
