"""How fast drift may change along a track: a random walk whose steps are learned from the ties.

With no drift the steps shrink until the track is rigid. Their sizes have heavy tails, so that one
sudden jump does not loosen the rest.
"""

from collections.abc import Callable

import numpy as np

from pointsure.core.arrays import Floats
from pointsure.evidence.passes.motion import Bodies
from pointsure.evidence.passes.windows import Windows
from pointsure.geometry.rigid import slopes_in_space

_TAILS = 4.0
"""The degrees of freedom of Student's t."""
_PROBES = 8


class Smoothness:
    def __init__(self, windows: Windows, bodies: Bodies, first_step_m: float, noise_m: float):
        linked = windows.track_of[1:] == windows.track_of[:-1]
        self.is_needed = bool(linked.any())
        pauses = np.diff(windows.knots)
        pauses = (pauses / np.median(pauses[linked] if self.is_needed else 1)).clip(0.2, 100)
        radius_m = np.median(np.trace(bodies.covariance_m2, axis1=1, axis2=2)) ** 0.5
        shift = slopes_in_space((bodies.centre_m[1:] + bodies.centre_m[:-1]) / 2)
        turn = np.broadcast_to(radius_m * np.eye(6)[3:], shift.shape)
        # (2, links, 3, 6): from the change of twist to a step in metres, of shift and of turn.
        self._steps = np.stack([shift, turn]) * (linked / np.sqrt(pauses))[:, None, None]
        self._variances_m2 = np.full((2, 1), first_step_m**2)
        self._least_m2 = (noise_m / 300) ** 2
        self._weights = np.ones(self._steps.shape[:2])
        self._probes = np.random.default_rng(0).choice([-1.0, 1.0], (len(linked), 3, _PROBES))
        self._probes *= linked[:, None, None]

    def _roots(self) -> Floats:
        return self._steps * np.sqrt(self._weights / self._variances_m2)[:, :, None, None]

    def links(self) -> Floats:
        """(windows - 1, 6, 6): the information that ties each window to the next."""
        roots = self._roots()
        return (roots.mT @ roots).sum(0)

    def learn(self, twists: Floats, inverse: Callable[[Floats], Floats]) -> None:
        """Take a step of MacKay's (1992) update: the sum of squares over the number determined."""
        squares = ((self._steps @ np.diff(twists, axis=0)[:, :, None]) ** 2).sum((2, 3))
        for kind, root in enumerate(self._roots()):
            pulls = root.mT @ self._probes
            forces = -np.diff(pulls, axis=0, prepend=0, append=0).reshape(-1, _PROBES)
            determined = ((self._probes**2).sum() - (forces * inverse(forces)).sum()) / _PROBES
            variance_m2 = (self._weights[kind] * squares[kind]).sum() / max(determined, 1e-6)
            self._variances_m2[kind] = max(variance_m2, self._least_m2)
        self._weights = np.minimum((_TAILS + 3) / (_TAILS + squares / self._variances_m2), 1)
