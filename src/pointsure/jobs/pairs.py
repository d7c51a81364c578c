"""A scan and its reference: opening them, measuring one by the other, and drawing a sample."""

import filecmp
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

from pointsure.compare.matching import OUT_OF_REACH, VOTERS, far_off
from pointsure.compare.measuring import (
    check_reference,
    measure,
    require_overlap,
    warn_if_far_off,
)
from pointsure.compare.references import CloudReference, MeshReference, Reference
from pointsure.compare.settings import MatchSettings
from pointsure.core.errors import InputError
from pointsure.core.notices import stage
from pointsure.engine.cloud import Reach, TiledCloud
from pointsure.engine.workspace import Results, Workspace
from pointsure.errormodel import sample as sampling
from pointsure.errormodel.sample import Sample
from pointsure.errormodel.settings import ModelSettings
from pointsure.formats.files import list_clouds
from pointsure.formats.mesh.reader import is_mesh, read_surface
from pointsure.formats.source import Source
from pointsure.formats.units import require_same_frame
from pointsure.jobs.reading import Reading
from pointsure.jobs.scans import load_scan, open_scan
from pointsure.spatial.features import NEIGHBOURS
from pointsure.spatial.mesh import MeshTree, build_mesh_tree
from pointsure.summaries.inputs import ReferenceRecord


@dataclass(frozen=True, eq=False)
class _Mesh:
    name: str
    vertices: int
    triangles: int
    tree: MeshTree


@dataclass(frozen=True, eq=False)
class Pair:
    scan: Source
    reference: Source | _Mesh
    matching: MatchSettings
    """With its method settled."""

    @property
    def sources(self) -> list[Source]:
        return [each for each in (self.scan, self.reference) if isinstance(each, Source)]


@dataclass(frozen=True, eq=False)
class Measured:
    pair: Pair
    tiles: TiledCloud
    surface: Reference
    results: Results
    matched: int
    far_off: int


def open_pair(
    scan_files: Sequence[Path],
    reference_files: Sequence[Path],
    matching: MatchSettings,
    reading: Reading,
) -> Pair:
    for one, other in product(scan_files, reference_files):
        if filecmp.cmp(one, other, shallow=False):
            raise InputError(
                f"{one.name} is both scan and reference, or a copy of it is, so every distance "
                "would be 0. Give another scan of the same place as the reference."
            )
    scan, first = open_scan(scan_files, reading), reference_files[0]
    meshes = [file for file in reference_files if is_mesh(file)]
    method = matching.method or ("mesh" if meshes else "c2c")
    matching = replace(matching, method=method)
    if method != "mesh":
        if bare := [file for file in meshes if file.suffix.lower() != ".ply"]:
            raise InputError(f"{bare[0]} is a mesh. Use --method mesh, or give a cloud.")
        reference = open_scan(reference_files, reading.for_reference)
        require_same_frame(scan.template, reference.template)
        return Pair(scan, reference, matching)
    if clouds := [file for file in reference_files if file not in meshes]:
        raise InputError(
            f"{clouds[0]} has no triangles, and the method is mesh. "
            "Give only OBJ, STL or PLY meshes, or use --method c2c or plane."
        )
    with stage(f"Reading {first}"):
        surfaces = [read_surface(file, reading.for_reference.units) for file in meshes]
        require_same_frame(scan.template, surfaces[0][0])
        starts = np.cumsum([0, *(len(vertices) for vertices, _ in surfaces)])
        vertices_m = np.concatenate([vertices.xyz_m for vertices, _ in surfaces])
        triangles = np.concatenate([t + s for (_, t), s in zip(surfaces, starts, strict=False)])
        tree = build_mesh_tree(vertices_m, triangles)
    name = str(first) + f" (and {len(meshes) - 1} more)" * (len(meshes) > 1)
    return Pair(scan, _Mesh(name, len(vertices_m), len(triangles), tree), matching)


def list_pair(scan: Sequence[Path], reference: Sequence[Path]) -> dict[str, list[Path]]:
    """The files of a run, by role."""
    return {"scan": list_clouds(scan), "reference": list_clouds(reference) if reference else []}


def measure_pair(workspace: Workspace, pair: Pair, fields: Collection[str] = ()) -> Measured:
    tiles, matching = load_scan(workspace, pair.scan, fields), pair.matching
    surface: Reference
    if isinstance(pair.reference, _Mesh):
        surface = MeshReference(pair.reference.tree)
    else:
        surface = CloudReference(load_scan(workspace, pair.reference).index)
    reach = Reach(neighbours=0 if matching.keep_unmatched else VOTERS)
    step = partial(measure, surface, matching)
    results = workspace.apply("Measuring", "measured", step, tiles, reach)
    counts = sum(np.bincount(tile["status"], minlength=OUT_OF_REACH + 1) for tile in results)
    matched, _, beyond = map(int, np.asarray(counts))
    require_overlap(matched, pair.scan.name, pair.reference.name, matching.reach_m)
    far = 0
    if beyond:
        share = sampling.share_for(sampling.CHECK_POINTS, beyond)
        probe = partial(sampling.draw, None, share, status=OUT_OF_REACH)
        drawn = workspace.apply("Probing the rest", "beyond", probe, tiles, Reach(), results)
        spots = sampling.spots_to_check(drawn.joined())
        far = round(
            beyond
            * far_off(spots, tiles.index, surface, matching.reach_m).sum()
            / max(len(spots), 1)
        )
        warn_if_far_off(far / pair.scan.point_count, pair.scan.name, matching.reach_m)
    return Measured(pair, tiles, surface, results, matched, far)


def draw_sample(
    workspace: Workspace, measured: Measured, settings: ModelSettings, size: int
) -> tuple[Sample, ReferenceRecord]:
    """Draw matched points evenly from all the tiles, with their features."""
    step = partial(sampling.draw, settings, sampling.share_for(size, measured.matched))
    where = (measured.tiles, Reach(NEIGHBOURS), measured.results)
    drawn = workspace.apply("Describing a sample", "sample", step, *where).joined()
    sample = Sample.of(drawn)[:size]
    sampling.require_enough(len(sample), measured.pair.scan.name)
    return sample, _record(measured, sampling.spots_to_check(drawn))


def describe_reference(workspace: Workspace, measured: Measured) -> ReferenceRecord:
    """Check the reference, where no sample is drawn to learn from."""
    step = partial(sampling.draw, None, sampling.share_for(sampling.CHECK_POINTS, measured.matched))
    where = (measured.tiles, Reach(), measured.results)
    drawn = workspace.apply("Checking the reference", "spots", step, *where).joined()
    return _record(measured, sampling.spots_to_check(drawn))


def _record(measured: Measured, spots: np.ndarray) -> ReferenceRecord:
    reference, method = measured.pair.reference, measured.pair.matching.method
    check = check_reference(measured.surface, spots, method, reference.name)
    if isinstance(reference, _Mesh):
        name, points, triangles = reference.name, reference.vertices, reference.triangles
        return ReferenceRecord(name, points, {}, triangles, method, check)
    name, points, dropped = reference.name, reference.point_count, reference.dropped
    return ReferenceRecord(name, points, dropped, None, method, check)
