"""Opening a scan, and writing it back with its results."""

from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from pointsure.compare.references import length
from pointsure.core.cloud import Cloud, Fields
from pointsure.core.notices import stage, warn
from pointsure.core.threads import prefetch
from pointsure.engine.cloud import TiledCloud
from pointsure.engine.workspace import Results, Workspace
from pointsure.formats.files import open_cloud, open_writer, require_points
from pointsure.formats.source import Source
from pointsure.formats.units import require_metric, warn_if_millimetres
from pointsure.jobs.reading import Reading

_PROBES, _PROBE_NEIGHBOURS = 500, 8


def open_scan(paths: Sequence[Path], reading: Reading) -> Source:
    """Open files in which distances can be measured."""
    source = open_cloud(paths, units=reading.units, columns=reading.columns)
    require_points(source)
    require_metric(source.template)
    if source.dropped:
        causes = "; ".join(f"{count:,}: {cause}" for cause, count in source.dropped.items())
        warn(f"Points of {source.name} are left out ({causes}).")
    return source


def load_scan(workspace: Workspace, source: Source, fields: Collection[str] = ()) -> TiledCloud:
    """Index a cloud, and warn if its spacing belies the unit that was assumed."""
    tiles = workspace.load(source, fields)
    if source.template.horizontal_unit is None:
        tree = tiles.tree(0)
        probes = tree.xyz_at(np.s_[:: len(tree) // _PROBES + 1])
        gaps_m = length(tiles.index.nearest(probes, _PROBE_NEIGHBOURS, np.inf))
        gaps_m = np.where(gaps_m > 0, gaps_m, np.inf).min(1)
        extent_m = np.ptp(tiles.index.box_m, axis=0).max()
        if len(gaps_m := gaps_m[np.isfinite(gaps_m)]):
            warn_if_millimetres(source.name, float(np.median(gaps_m)), float(extent_m))
    return tiles


def write_results(
    workspace: Workspace,
    source: Source,
    results: Sequence[Results],
    finish: Callable[[Cloud, Fields], Fields],
    new_fields: Mapping[str, DTypeLike],
    draft: Path,
) -> None:
    """Write the points in input order. ``finish`` turns a chunk's results into its new fields.

    One chunk is decoded, one finished and one encoded, all at the same time.
    """
    gathered = workspace.gather(source, *results)
    chunks = prefetch(chunk.with_fields(finish(chunk, found)) for chunk, found in gathered)
    with (
        stage("Writing", source.point_count) as advance,
        open_writer(draft, source, new_fields) as writer,
    ):
        for chunk in chunks:
            writer.write(chunk)
            advance(len(chunk))
