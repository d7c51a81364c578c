"""The steps that find a scan's outliers. ``clean`` and ``assess`` both take them."""

from functools import partial

import numpy as np

from pointsure.cleaning import voids
from pointsure.cleaning.bodies import Bodies
from pointsure.cleaning.districts import district_count, district_samples
from pointsure.cleaning.loose import find_loose
from pointsure.cleaning.mirrors import Mirrors, Pane, Surfaces
from pointsure.cleaning.panes import find_mirrors
from pointsure.cleaning.record import Obstacle
from pointsure.cleaning.sights import Sights, draw_rays
from pointsure.cleaning.solids import GROUP, Solids, draw_solids
from pointsure.cleaning.strays import Strays
from pointsure.cleaning.writing import UNCHECKED, OutlierTally, WriteOutliers
from pointsure.core.cloud import Fields
from pointsure.core.fields import OUTLIER, REFLECTION, TRANSIENT, field_types
from pointsure.core.notices import one_piece, stage
from pointsure.engine.runner import Work
from pointsure.engine.tiles import Halo, StoredSets
from pointsure.evidence.case import probe
from pointsure.evidence.passes.step import EVERY_CLASS, MeasuredPasses
from pointsure.geometry.patch import Patch
from pointsure.geometry.rays import Scanner

OUTLIER_TYPES = field_types([OUTLIER])

_SOLID_SHARE, _SOLIDS = 1 / 32, (20_000, 1_000_000)
_PROBES = 20_000
_LEAST_USED = 0.5
"""If fewer of the points can be placed, the scan needs ``adjust`` first."""


def find_outliers(work: Work, measured: MeasuredPasses | None) -> WriteOutliers:
    """With no ``measured`` passes, only the strays that need no ray are found."""
    scanner = measured.analysis.scanner if measured else Scanner()
    found, not_sought = None, dict[str, Obstacle]()
    if measured and scanner.is_known:
        found, not_sought = _find_by_rays(work, measured)
    else:
        not_sought = dict.fromkeys(["mixed_pixels", "transients", "reflections"], "no_positions")
    return WriteOutliers(
        writes=OUTLIER_TYPES,
        found=found,
        tally=OutlierTally(),
        strays=_find_strays(work, scanner),
        not_sought=not_sought,
    )


def _find_strays(work: Work, scanner: Scanner) -> Strays:
    count = work.cloud.point_count
    share = np.clip(_SOLID_SHARE * count, *_SOLIDS) / count
    draw = partial(draw_solids, scanner)
    if count <= 2 * GROUP or not (solids := Solids.of(work.sample("solids", draw, share))):
        return Strays.none()
    loose = work.apply("Finding strays", "loose", partial(find_loose, solids, scanner))
    return Strays.of(loose.joined(), solids)


def _find_by_rays(
    work: Work, measured: MeasuredPasses
) -> tuple[StoredSets | None, dict[str, Obstacle]]:
    both = ["transients", "reflections"]
    model, record = measured.analysis.model, measured.analysis.record
    probes = probe(work, "sights", _PROBES, EVERY_CLASS, *measured.known)
    if not (model and (sights := Sights.of(model, probes))):
        return None, dict.fromkeys(both, "no_noise")
    used = sights.rays(probes["xyz_m"], probes).looks >= 0
    if used.mean() < _LEAST_USED or (record.contradicts and not model.passes):
        return None, dict.fromkeys(both, "wide_drift")

    function, halo = partial(draw_rays, sights), Halo(distance_m=sights.cell_halo_m)
    rays = work.apply("Following the rays", "rays", function, halo, *measured.known)
    mirrors = _find_mirrors(rays, sights)
    bodies = None
    if model.passes:
        function = partial(voids.find_voids, sights, mirrors, rays)
        halo = Halo(distance_m=voids.halo_m(sights))
        bodies = Bodies.of(
            sights, work.apply("Finding transients", "voids", function, halo).joined()
        )
    function = partial(_mark, sights, mirrors, bodies)
    halo = Halo(distance_m=bodies.halo_m if bodies else 0.0)
    found = work.apply("Marking outliers", "outliers", function, halo, *measured.known)
    return found, {} if bodies else {"transients": "one_look"}


def _find_mirrors(rays: StoredSets, sights: Sights) -> Mirrors:
    found: list[tuple[Pane, Surfaces]] = []
    with stage("Finding mirrors") as advance:
        share = 1 / district_count(rays)
        for sample in district_samples(rays):
            with one_piece(lambda done: advance(share * done)):
                found += find_mirrors(sample, sights)
    return Mirrors(found)


def _mark(sights: Sights, mirrors: Mirrors, bodies: Bodies | None, patch: Patch) -> Fields:
    seen = sights.rays(patch.xyz_m, patch.fields, patch.known)
    codes, used = np.zeros(patch.size, np.uint8), seen.looks >= 0
    # Every tile must take the same points for images, so all have the typical doubt here.
    images = mirrors.reflections(sights.typical(seen))
    if bodies:
        codes[bodies.transients(seen, used & ~images, patch.size)] = TRANSIENT
    codes[images[: patch.size]] = REFLECTION
    return {OUTLIER: codes, UNCHECKED: ~used[: patch.size]}
