"""Writing a cloud with its geometric features."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from pointsure.core.cloud import Cloud, Fields
from pointsure.core.notices import warn
from pointsure.engine.cutting import TiledCloud
from pointsure.engine.runner import Engine
from pointsure.engine.tiles import Halo, StoredSets
from pointsure.geometry.feature_names import FeatureSet, Verticality
from pointsure.geometry.features import NEIGHBOURS, Recipe, patch_features, warn_if_few
from pointsure.geometry.patch import Patch
from pointsure.jobs.common.inputs import CloudLike, Input
from pointsure.jobs.common.options import Options
from pointsure.jobs.common.pipeline import JobStep, run_steps
from pointsure.jobs.common.result import Result
from pointsure.jobs.common.run import MaybePath, start_run
from pointsure.summaries.files import FeaturesSummary

_MOST_POINTS = 2_000_000
"""A tile holds all its features at once, so it is kept smaller than for other jobs."""


def features(
    cloud: CloudLike,
    *,
    output: MaybePath = None,
    features: FeatureSet = Recipe.feature_set,
    verticality: Verticality = Recipe.verticality,
    threads: int | None = None,
    **options: Any,
) -> Result[FeaturesSummary]:
    given, settings = Input.of(cloud, "The cloud"), Options.of(options)
    tiling = replace(settings.tiling, tile_points=min(settings.tiling.tile_points, _MOST_POINTS))
    with start_run("features", threads, cloud=given) as run:
        source, steps = given.open(settings.reading), [_Describe(Recipe(features, verticality))]
        return run_steps(
            run, source, steps, _summary, replace(settings, tiling=tiling), output=output
        )


def _summary(scan: Any, **entries: Any) -> FeaturesSummary:
    return FeaturesSummary(cloud=scan, **entries)


class _Describe(JobStep):
    def __init__(self, recipe: Recipe) -> None:
        self._recipe, self._undefined = recipe, 0
        self.writes = dict.fromkeys(recipe.names, np.float32)
        self.settings = {"features": recipe.feature_set, "verticality": recipe.verticality}

    def run(self, engine: Engine, cloud: TiledCloud) -> StoredSets:
        warn_if_few(cloud.source.name, cloud.point_count)
        function = partial(_describe, self._recipe)
        return engine.apply("Describing", "features", function, cloud, Halo(NEIGHBOURS))

    def finish(self, chunk: Cloud, found: Fields, fields: Fields) -> Fields:
        self._undefined += int(np.isnan(found["values"]).any(1).sum())
        return dict(zip(self._recipe.names, found["values"].T, strict=True))

    def summary(self) -> dict[str, Any]:
        if count := self._undefined:
            warn(f"At {count:,} points some features are NaN: their neighbours fix no plane.")
        return {"names": self._recipe.names, "undefined_points": count}


def _describe(recipe: Recipe, patch: Patch) -> Fields:
    return {"values": patch_features(patch, recipe)}
