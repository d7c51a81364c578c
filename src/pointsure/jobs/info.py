"""``pointsure info``: what is in a cloud, a mesh or a model."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from pointsure.core.cloud import STATION
from pointsure.core.lengths import METRES_PER_UNIT
from pointsure.core.modelfile import open_archive
from pointsure.core.notices import stage
from pointsure.engine.inputs import Input
from pointsure.engine.settings import Reading
from pointsure.formats.files import source_of
from pointsure.formats.mesh.reader import is_mesh, read_mesh
from pointsure.formats.reader import widened
from pointsure.formats.source import Source
from pointsure.formats.units import describe_frame, warn_if_millimetres
from pointsure.geometry.spacing import median_gap_m
from pointsure.jobs.common.calling import job
from pointsure.jobs.common.result import Result
from pointsure.jobs.common.run import Run, start_run
from pointsure.jobs.options import InfoOptions
from pointsure.summaries.files import CloudInfo, ModelInfo

_CHUNK_POINTS = 1_000_000
_PROBES = 2000
_CODES = np.arange(-1, 65536)
# Enough to see past a point's exact duplicates.
_NEIGHBOURS = 16


@job(InfoOptions)
def info(options: InfoOptions) -> Result[CloudInfo | ModelInfo]:
    """Describe several files as one cloud, in bounded memory; or one mesh, or one model."""
    given = Input.of(options.cloud, "The cloud")
    with start_run(options, cloud=given) as run:
        return Result(_examine(run, given, options.part(Reading)))


def _examine(run: Run, given: Input, reading: Reading) -> CloudInfo | ModelInfo:
    files, units = given.files, reading.units
    if len(files) == 1 and _is_model(files[0]):
        with open_archive(files[0]) as model:
            label = f"pointsure model {model.manifest['format_version']}"
            kind, manifest = str(model.kind), model.manifest
        return ModelInfo(run=run.record(), format=label, kind=kind, manifest=manifest)
    if len(files) == 1 and files[0].suffix.lower() != ".ply" and is_mesh(files[0]):
        mesh = read_mesh(files[0], units)
        source = source_of(mesh.vertices)
        source.readers[0].format = files[0].suffix[1:].upper()
        return _describe(run, source, len(mesh.triangles), units=units)
    return _describe(run, given.open_any(reading), None, units=units, columns=reading.columns)


def _is_model(path: Path) -> bool:
    """A model may have been saved under any name."""
    with path.open("rb") as file:
        return path.suffix.lower() == ".zip" or file.read(4) == b"PK\x03\x04"


def _describe(run: Run, source: Source, triangles: int | None, **settings: Any) -> CloudInfo:
    template, count = source.template, source.point_count
    rows = np.sort(np.random.default_rng(0).choice(count, min(count, _PROBES), replace=False))
    counted = [
        name
        for name in ("classification", STATION)
        if name in template.fields and template.fields[name].ndim == 1
    ]
    tallies = {name: Counter[int]() for name in ("classification", STATION)}
    bounds, probes, start = None, [], 0
    with stage("Reading", count) as advance:
        for chunk in source.chunks(_CHUNK_POINTS, counted):
            bounds = widened(bounds, chunk.xyz)
            probes.append(chunk.xyz[rows[(start <= rows) & (rows < start + len(chunk))] - start])
            start += len(chunk)
            for name, values in chunk.fields.items():
                codes = values if values.dtype.itemsize < 4 else values[np.isin(values, _CODES)]
                found, counts = np.unique(codes.astype(np.int64), return_counts=True)
                tallies[name].update(dict(zip(found.tolist(), counts.tolist(), strict=True)))
            advance(len(chunk))
    frame, spacing_m = describe_frame(template), None
    measurable = {frame.horizontal_unit, frame.vertical_unit} <= set(METRES_PER_UNIT)
    measurable &= not template._unit_doubt
    if bounds is not None and measurable and triangles is None:
        spacing_m = _spacing_m(source, np.concatenate(probes) * template.metres_per_unit)
        if spacing_m is not None and template.horizontal_unit is None:
            warn_if_millimetres(source.name, spacing_m, float(np.ptp(bounds, axis=0).max()))
    return CloudInfo(
        run=run.record(**settings),
        format="; ".join(dict.fromkeys(reader.format for reader in source.readers)),
        files=len(source.readers),
        points=count,
        dropped=source.dropped,
        min=None if bounds is None else bounds[0].round(9).tolist(),
        max=None if bounds is None else bounds[1].round(9).tolist(),
        spacing_mm=None if spacing_m is None else 1000 * spacing_m,
        horizontal_unit=template.horizontal_unit,
        vertical_unit=template.vertical_unit,
        frame=frame,
        fields={
            name: empty.dtype.name + "".join(f"[{size}]" for size in empty.shape[1:])
            for name, empty in template.fields.items()
        },
        classes=dict(sorted(tallies["classification"].items())),
        stations=len(tallies[STATION]),
        triangles=triangles,
    )


def _spacing_m(source: Source, probes_m: NDArray[np.float64]) -> float | None:
    """The median distance from the probes to their nearest other point, in any chunk.

    SciPy's tree serves here because it needs no compiling, and few points are asked for.
    """
    nearest_m = np.full(len(probes_m), np.inf)
    with stage("Measuring the spacing", source.point_count) as advance:
        for chunk in source.chunks(_CHUNK_POINTS, ()):
            tree = KDTree(chunk.xyz_m, leafsize=64, balanced_tree=False, compact_nodes=False)
            distance_m = tree.query(probes_m, _NEIGHBOURS)[0]
            nearest_m = np.minimum(nearest_m, np.where(distance_m > 0, distance_m, np.inf).min(1))
            advance(len(chunk))
    return median_gap_m(nearest_m[:, None])
