"""Writing a cloud with its geometric features."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from pointsure.core.cloud import Cloud, Fields
from pointsure.core.notices import warn
from pointsure.engine.cloud import Reach
from pointsure.engine.settings import Tiling
from pointsure.engine.workspace import open_workspace
from pointsure.formats.files import check_output, list_clouds
from pointsure.formats.units import describe_frame
from pointsure.jobs.reading import Reading
from pointsure.jobs.run import start_run
from pointsure.jobs.scans import load_scan, open_scan, write_results
from pointsure.spatial.features import NEIGHBOURS, Recipe, patch_features, warn_if_few
from pointsure.spatial.patch import Patch
from pointsure.summaries.files import FeaturesSummary
from pointsure.summaries.inputs import CloudRecord

_MOST_POINTS = 2_000_000
"""A tile holds all its features at once, so it is kept smaller than for other jobs."""


def features(
    paths: Sequence[Path], output: Path, recipe: Recipe, reading: Reading, tiling: Tiling
) -> FeaturesSummary:
    files, undefined = list_clouds(paths), []
    new = dict.fromkeys(recipe.names, np.float32)
    tiling = replace(tiling, tile_points=min(tiling.tile_points, _MOST_POINTS))

    def finish(chunk: Cloud, found: Fields) -> Fields:
        undefined.append(int(np.isnan(found["values"]).any(1).sum()))
        return dict(zip(recipe.names, found["values"].T, strict=True))

    with start_run("features", cloud=files) as run:
        draft, source = run.main_output(output), open_scan(files, reading)
        check_output(output, source, new)
        warn_if_few(source.name, source.point_count)
        identity = run.identity(recipe=recipe, reading=reading)
        with open_workspace(tiling, output, identity) as workspace:
            workspace.require_room([source], output, new)
            tiles, step = load_scan(workspace, source), partial(_describe, recipe)
            found = workspace.apply("Describing", "features", step, tiles, Reach(NEIGHBOURS))
            write_results(workspace, source, [found], finish, new, draft)
        if count := sum(undefined):
            warn(f"At {count:,} points some features are NaN: their neighbours fix no plane.")
        summary = FeaturesSummary(
            run=run.record(
                features=recipe.feature_set, verticality=recipe.verticality, reading=reading
            ),
            cloud=CloudRecord.of(source),
            frame=describe_frame(source.template),
            names=recipe.names,
            undefined_points=count,
            written=run.outputs.paths,
        )
        return run.finish(summary)


def _describe(recipe: Recipe, patch: Patch) -> Fields:
    return {"values": patch_features(patch, recipe)}
