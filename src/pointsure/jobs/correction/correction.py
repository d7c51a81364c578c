"""All the moves of one adjustment: of the passes, then a bend, and then of the whole scan."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from pointsure.core.arrays import Floats
from pointsure.core.cloud import Fields
from pointsure.core.errors import InputError, option
from pointsure.evidence.check_points.bending import Bend
from pointsure.evidence.check_points.holding import Control
from pointsure.evidence.passes.analysis import Analysis
from pointsure.evidence.passes.describing import Drift
from pointsure.evidence.passes.doubt import Doubt
from pointsure.evidence.passes.motion import Bodies, moves_at
from pointsure.evidence.passes.points import PassModel
from pointsure.evidence.passes.record import PassesRecord
from pointsure.evidence.passes.windows import nearest_window
from pointsure.formats.source import Source
from pointsure.geometry.rays import Scanner
from pointsure.geometry.rigid import as_poses

_NEAR_POINTS = 8
"""A control point belongs to the windows of so many of the nearest points."""


@dataclass(frozen=True, eq=False)
class Correction:
    record: PassesRecord
    middle_m: Floats
    """Any place within the scan."""
    scanner: Scanner
    drift: Drift | None = None
    bend: Bend | None = None
    whole_m: Floats = field(default_factory=lambda: np.eye(4))
    doubt: Doubt | None = None
    """With no passes, it has one window."""

    @classmethod
    def of(cls, analysis: Analysis, scan: Source, level: bool) -> Self:
        model, first_m = analysis.model, next(filter(len, scan.chunks(9999, ()))).xyz_m
        middle_m = model.origin_m if model else np.median(first_m, 0)
        doubt = analysis.drift.model.doubt if analysis.drift else None
        found = cls(analysis.record, middle_m, analysis.scanner, analysis.drift, doubt=doubt)
        if not level:
            return found
        if analysis.upright is None:
            raise InputError(
                f"{scan.name} has no floors and walls that agree on which way is up, so "
                f"{option('level')} cannot level it. Give {option('control_points')} instead."
            )
        turn = Rotation.align_vectors([0, 0, 1], analysis.upright.up)[0].as_rotvec()
        return replace(found, whole_m=as_poses(np.r_[0, 0, 0, turn], middle_m))

    @property
    def model(self) -> PassModel | None:
        return self.drift.model if self.drift else None

    @property
    def moves(self) -> bool:
        shifts = self.model is not None and self.model.matrices.any()
        return bool(shifts or self.bend or (self.whole_m != np.eye(4)).any())

    def own_moves_m(self, xyz_m: Floats, positions: Floats) -> Floats:
        """Return all the moves of (n, 3) points but that of the whole scan."""
        moves_m = np.zeros_like(xyz_m)
        if self.model:
            moves_m = moves_at(self.model.matrices, xyz_m - self.middle_m, positions)
        return moves_m + self.bend.moves_m(xyz_m + moves_m) if self.bend else moves_m

    def positions(self, fields: Fields, count: int) -> Floats:
        return self.drift.passes.locate(fields) if self.drift else np.zeros(count)

    def sigma_m(self, xyz_m: Floats, positions: Floats) -> Floats:
        if self.doubt is None:
            return np.full(len(xyz_m), np.nan)
        return self.doubt.sigma_m(xyz_m - self.middle_m, positions)

    def errors_m(self, xyz_m: Floats) -> Floats:
        """(trials, n, 3): draws of the error at some places of the mended scan."""
        if self.drift is None:
            return np.empty((0, *xyz_m.shape))
        points = self.drift.solution.points
        mended_m = points.xyz_m + moves_at(
            self.drift.model.matrices, points.xyz_m, points.positions
        )
        near = KDTree(mended_m, balanced_tree=False).query(xyz_m - self.middle_m, _NEAR_POINTS)[1]
        maps = self.drift.error_maps[:, nearest_window(points.positions[near])]
        given_m = np.concatenate([points.xyz_m[near], np.ones((*near.shape, 1))], axis=2)
        return (maps @ given_m[..., None])[..., 0].mean(2)

    def held_to(self, control: Control) -> Self:
        """Add what the control points show. The doubt is then against them."""
        bend, drift = control.bend, self.drift
        held = replace(self, bend=bend, whole_m=control.matrix_m)
        if drift is None:
            site = Bodies.of(
                control.site_m - self.middle_m, np.zeros(len(control.site_m), np.int32), 1, 1e-3
            )
            errors = _as_maps(bend, site, np.zeros((1, 3, 4)), self.middle_m)
            return replace(held, doubt=Doubt.of(errors, np.zeros(1), np.ones(1, bool)))
        matrices = drift.solution.matrices + np.tensordot(bend.shares, drift.error_maps, 1)
        errors = np.tensordot(bend.share_draws, drift.error_maps, 1)
        errors += _as_maps(bend, drift.solution.bodies, matrices, self.middle_m)
        drift = replace(drift, solution=replace(drift.solution, matrices=matrices))
        doubt = drift.doubt_of(errors, drift.model.unexplained_m, held=True)
        certainty = drift.certainty(doubt, errors, control.matrix_m)
        return replace(
            held, record=replace(self.record, certainty=certainty), drift=drift, doubt=doubt
        )


def _as_maps(bend: Bend, bodies: Bodies, matrices: Floats, origin_m: Floats) -> Floats:
    """(trials, windows, 3, 4): the errors of a bend, each as it runs across one window."""
    arms_m = np.linalg.cholesky(3 * bodies.covariance_m2).mT
    given_m = bodies.centre_m[:, None] + np.concatenate([arms_m, -arms_m], axis=1)
    whole = np.concatenate([given_m, np.ones((*given_m.shape[:2], 1))], axis=2)
    mended_m = (given_m + whole @ matrices.mT + origin_m).reshape(-1, 3)
    errors_m = np.einsum("nip,kp->kni", bend.basis.terms(mended_m), bend.size_draws_m)
    return (np.linalg.pinv(whole) @ errors_m.reshape(-1, *given_m.shape)).mT
