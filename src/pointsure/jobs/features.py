"""Writing a cloud with its geometric features."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from pointsure.core.cloud import Cloud, Fields
from pointsure.core.notices import warn
from pointsure.core.tally import Tally
from pointsure.engine.inputs import Input, describe_cloud
from pointsure.engine.settings import Reading, Tiling
from pointsure.engine.steps import Finisher, Plan
from pointsure.engine.tiles import Halo
from pointsure.evidence.model.settings import FeatureSettings
from pointsure.formats.units import describe_frame
from pointsure.geometry.features import NEIGHBOURS, Recipe, patch_features, warn_if_few
from pointsure.geometry.patch import Patch
from pointsure.jobs.common.calling import job
from pointsure.jobs.common.pipeline import Pipeline
from pointsure.jobs.common.result import Result
from pointsure.jobs.common.run import start_run
from pointsure.jobs.options import FeaturesOptions
from pointsure.summaries.files import FeaturesSummary

_MOST_POINTS = 2_000_000
"""A tile holds all its features at once, so it is kept smaller than for other jobs."""


@job(FeaturesOptions)
def features(options: FeaturesOptions) -> Result[FeaturesSummary]:
    """Give every point its geometric features, as fields. It takes clouds as ``assess`` does."""
    given, recipe = (
        Input.of(options.cloud, "The cloud"),
        Recipe(options.features, options.verticality),
    )
    tiling = replace(options.part(Tiling), tile_points=min(options.tile_points, _MOST_POINTS))
    plan = Plan(
        writes=dict.fromkeys(recipe.names, np.float32), settings=vars(options.part(FeatureSettings))
    )
    with start_run(options, cloud=given) as run:
        source = given.open(options.part(Reading))
        pipeline = Pipeline(run, source, options, [plan], tiling=tiling)
        if earlier := pipeline.finished_before():
            return earlier
        with pipeline.load() as work:
            warn_if_few(source.name, work.cloud.point_count)
            found = work.apply(
                "Describing", "features", partial(_describe, recipe), Halo(NEIGHBOURS)
            )
            finisher = _WriteFeatures(writes=plan.writes, found=found, tally=_Undefined())
            points = pipeline.write_points(work, [finisher])
            if count := finisher.tally.points:
                warn(f"At {count:,} points some features are NaN: their neighbours fix no plane.")
            summary = FeaturesSummary(
                run=pipeline.record(),
                cloud=describe_cloud(work.cloud),
                frame=describe_frame(source.template),
                names=recipe.names,
                undefined_points=count,
                written=run.outputs.paths,
            )
            return pipeline.deliver(summary, points)


class _Undefined(Tally):
    summed, points = ("points",), 0


@dataclass(frozen=True, kw_only=True, eq=False)
class _WriteFeatures(Finisher):
    tally: _Undefined

    def finish(self, chunk: Cloud, found: Fields, fields: Fields) -> Fields:
        self.tally.points += int(np.isnan(found["values"]).any(1).sum())
        return dict(zip(self.writes, found["values"].T, strict=True))


def _describe(recipe: Recipe, patch: Patch) -> Fields:
    return {"values": patch_features(patch, recipe)}
