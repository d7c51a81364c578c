"""Following a walk: drift is wide between distant times, but narrow from one window to the next."""

from typing import NamedTuple

import numpy as np

from pointsure.core.arrays import Floats, Mask, Rows
from pointsure.core.notices import done_share
from pointsure.evidence.passes.looks import Looks
from pointsure.evidence.passes.wide.fitting import PROBES, Fit, Piece, fit_nearby
from pointsure.evidence.passes.wide.network import Link
from pointsure.geometry.rigid import moved
from pointsure.geometry.vectors import length

_REMEMBERED, _MAP_DISCS = 8, 4000
_GAIN = 2.0
"""The support of four discs, in a direction that had none."""
_CHECKED = 2
"""A fit is tested against so many of the latest windows."""
_UNSEEN_STEP, _UNSEEN_TURN_RAD = 1.0, 0.02
"""Where no surface shows it, drift may step as far as it does elsewhere, or so many margins."""
_BROKEN, _LOST_M = 10.0, 0.3
"""It may step so many times further where the walk was lost, from this far at the least."""


class Followed(NamedTuple):
    poses: Floats
    links: list[Link]
    lost: Mask
    """The windows that could not be joined to the one before."""
    step_m: float
    """A large one of the corrections from one window to the next."""


def follow(looks: Looks, walk_of: Rows, fixed: Mask) -> Followed:
    """Fit each window to the latest ones before it. The ``fixed`` ones stay."""
    poses, links = np.tile(np.eye(4), (len(looks), 1, 1)), list[Link]()
    lost, start, unseen = np.zeros(len(looks), bool), 0, list[Link]()
    for look in range(1, len(looks)):
        done_share(0.15 / len(looks))
        earlier = np.arange(max(start, look - _REMEMBERED), look, dtype=np.int32)
        runs_on, last = walk_of[look] == walk_of[look - 1], poses[look - 1]
        fit, clashes = _fit(looks, look, earlier, poses[earlier])
        if clashes or not (fit or runs_on):
            lost[look], start, fit = True, look, None
        # One pass that lies far off must not take the later ones with it.
        pose = fit.pose if fit else last if runs_on else _least_move(looks, look, poses)
        poses[look] = np.eye(4) if fixed[look] else pose
        both = np.array([last, pose])
        if fit:
            links.append(Link.of(look - 1, look, both, fit.centre_m, fit.root))
        root = np.diag(np.repeat([1, 1 / _UNSEEN_TURN_RAD], 3)) / (_BROKEN if lost[look] else 1)
        unseen.append(Link.of(look - 1, look, both, moved(pose, looks.middles_m[look])[0], root))
    places_m = looks.middles_m[1:, None]
    steps_m = length(moved(poses[1:], places_m) - moved(poses[:-1], places_m))[:, 0]
    step_m = float(np.quantile(steps_m[~lost[1:]], 0.75)) if not lost[1:].all() else 0.0
    for link in unseen:
        link.root[:3] /= max(step_m, _UNSEEN_STEP * looks.margin_m, lost[link.second] * _LOST_M)
    return Followed(poses, links + unseen, lost, step_m)


def _least_move(looks: Looks, look: int, poses: Floats) -> Floats:
    latest, place_m = poses[max(look - 2, 0) : look], looks.middles_m[look]
    return latest[np.linalg.norm(moved(latest, place_m)[:, 0] - place_m, axis=1).argmin()]


def _fit(looks: Looks, look: int, earlier: Rows, poses: Floats) -> tuple[Fit | None, bool]:
    """Start from the pose of the window before."""
    own = Piece.of(looks, np.array([look]), poses[-1:], PROBES)
    latest = Piece.of(looks, earlier[-_CHECKED:], poses[-_CHECKED:], 1)
    fit, clashes = fit_nearby(
        looks, Piece.of(looks, earlier, poses, _MAP_DISCS), own, latest, _GAIN
    )
    return fit and fit._replace(pose=fit.pose @ poses[-1]), clashes
