"""Geometric features for each point of a cloud."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pointsure.core.arrays import Rows, Singles
from pointsure.core.errors import check_choice
from pointsure.core.notices import done_share, warn
from pointsure.geometry._kernels.features import shape
from pointsure.geometry._kernels.features.context import Columns, input_columns
from pointsure.geometry._kernels.kdtree import STEPS_PER_M
from pointsure.geometry.feature_names import (
    FIXED,
    FROM_INPUT,
    FULL,
    PAPER,
    SETS,
    FeatureSet,
    Verticality,
)
from pointsure.geometry.index import visit_neighbourhoods
from pointsure.geometry.patch import Patch

NEIGHBOURS = shape.K_MAX + 1
"""A patch must hold this many points round each of its own, counting the point."""

_GRID = slice(PAPER.index("frequency_acc_map"), PAPER.index("std_z") + 1)
_HEIGHT = PAPER.index("Z_vals")


@dataclass(frozen=True, eq=False)
class Features:
    """``values`` is (n, len(names)) float32. An undefined feature is NaN."""

    values: Singles
    names: tuple[str, ...]


@dataclass(frozen=True)
class Recipe:
    """Which columns to compute."""

    feature_set: FeatureSet = "full"
    verticality: Verticality = "normal"
    inputs: tuple[str, ...] = ()
    grid: bool = True
    """If False, the three grid columns hold nothing of use, and the time for them is saved."""
    fixed_only: bool = False
    """If True, ``full`` leaves out the paper's columns, and so takes a third of the time."""

    def __post_init__(self) -> None:
        check_choice("feature_set", self.feature_set, get_args(FeatureSet))
        check_choice("verticality", self.verticality, get_args(Verticality))

    @property
    def shape_names(self) -> tuple[str, ...]:
        return FIXED if self.fixed_only else SETS[self.feature_set]

    @property
    def names(self) -> tuple[str, ...]:
        return self.shape_names + tuple(n for each in self.inputs for n in FROM_INPUT[each])


def compute_features(
    xyz_m: ArrayLike, feature_set: FeatureSet = "full", *, verticality: Verticality = "normal"
) -> Features:
    """Describe the shape around each of (n, 3) points, given in metres.

    ``"paper"`` gives the 27 features of Xu, Wysocki and Holst (2025); ``"full"`` adds 32 more.
    ``verticality`` is 1 - |nz| of the normal, or as in the paper 1 - vz of the major axis.
    Where a point's neighbours all coincide or lie in a line, some features are NaN.
    """
    recipe, patch = Recipe(feature_set, verticality), Patch.of(xyz_m)
    warn_if_few("The cloud", patch.size)
    return Features(patch_features(patch, recipe), recipe.names)


def warn_if_few(name: str, points: int) -> None:
    if points <= shape.K_MIN:
        warn(f"{name} has {points} points, and features need {shape.K_MIN + 1}, so they are NaN.")
    elif points < NEIGHBOURS:
        warn(f"{name} has only {points} points, so k stops at {points - 1} instead of 100.")


def patch_features(patch: Patch, recipe: Recipe) -> Singles:
    """Return the features of the patch's own rows."""
    values = np.empty((patch.size, len(recipe.names)), np.float32)
    visit_features(patch, recipe, values.__setitem__)
    return values


def visit_features(
    patch: Patch,
    recipe: Recipe,
    visit: Callable[[Rows, Singles], object],
    wanted: NDArray[np.bool_] | None = None,
) -> None:
    """Call ``visit(rows, values)`` on the pool, for chunks of the patch's own rows.

    ``wanted``, in tree order, picks fewer. The features of a large cloud are never held at once.
    """
    points, order, local = patch.tree.kd.points, patch.order, threading.local()
    wanted = patch.own if wanted is None else wanted
    if not (count := np.count_nonzero(wanted)):
        return
    columns = Columns(points, patch.whole.forest) if recipe.grid and not recipe.fixed_only else None
    kept = width = len(recipe.shape_names)
    if recipe.inputs:  # They need the normal, which follows all the kernel's features.
        width = len(FIXED if recipe.fixed_only else FULL) + 3

    def describe(centres: Rows, neighbours: Rows) -> None:
        if not hasattr(local, "scratch"):
            local.scratch = shape.new_scratch()
        values = np.empty((len(centres), width), np.float32)
        if len(points) <= shape.K_MIN:
            values[:] = np.nan
            if not recipe.fixed_only:
                values[:, _HEIGHT] = points[centres, 2] / STEPS_PER_M
        elif recipe.fixed_only:
            shape.describe_fixed(points, neighbours, local.scratch, values)
        else:
            major_axis = recipe.verticality == "major-axis"
            shape.describe(points, neighbours, major_axis, local.scratch, values)
        if columns:
            values[:, _GRID] = columns.of(centres)
        if recipe.inputs:
            offsets = points[neighbours, :3] - points[centres, None, :3]
            heights_m = (offsets @ values[:, -3:, None])[..., 0] / STEPS_PER_M
            rows = order[neighbours]
            more = [input_columns(name, patch.fields, rows, heights_m) for name in recipe.inputs]
            values = np.column_stack([values[:, :kept], *chain(*more)]).astype(np.float32)
        visit(order[centres], values)
        done_share(len(centres) / count)

    visit_neighbourhoods(patch.tree, min(NEIGHBOURS, len(points)), describe, wanted)
