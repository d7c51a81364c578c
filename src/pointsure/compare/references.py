"""What a scan is measured against: a better cloud, or a mesh."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from pointsure.spatial.index import PointIndex
from pointsure.spatial.mesh import MeshTree, mesh_feet
from pointsure.spatial.tree import Floats

_PLANE_POINTS = 16
_SPACING_RANK = 6


class Surface(NamedTuple):
    """The reference near some spots."""

    normal: Floats
    signed_m: Floats
    """The spot's distance along the normal."""
    spacing_m: Floats
    """The radius that holds a reference point's ring of neighbours."""


class Reference(Protocol):
    """Spots are (n, 3), in metres. A spot's *foot* is its nearest point on the reference."""

    def feet(self, spots: Floats, reach_m: float) -> tuple[Floats, NDArray[np.bool_]]:
        """The offset in metres to each foot, or NaN; and whether the reference ends there."""

    def surface(self, spots: Floats) -> Surface: ...


@dataclass(frozen=True)
class CloudReference:
    index: PointIndex

    def feet(self, spots: Floats, reach_m: float) -> tuple[Floats, NDArray[np.bool_]]:
        return self.index.nearest(spots, 1, reach_m)[:, 0], np.zeros(len(spots), bool)

    def surface(self, spots: Floats) -> Surface:
        """Fit a plane to the nearest points. Its normal faces up; on a wall, east-north-east."""
        near = self.index.nearest(spots, _PLANE_POINTS, np.inf)
        near = np.where(np.isnan(near), near[:, :1], near)
        centre = near.mean(1)
        centred = near - centre[:, None]
        values, vectors = np.linalg.eigh(centred.transpose(0, 2, 1) @ centred)
        normal = vectors[:, :, 0].copy()
        # Points in a line fix no plane, so measure straight across to them.
        line = values[:, 1] <= 1e-6 * values[:, 2]
        axis = vectors[line, :, 2] * (values[line, 2:] > 0)
        normal[line] = _unit(centre[line] - axis * dot(centre[line], axis)[:, None])
        facing = np.where(abs(normal[:, 2]) > 0.4, normal[:, 2], normal[:, :2] @ [0.9, 0.44])
        normal[facing < 0] *= -1
        spacing_m = np.sort(length(near - near[:, :1]), axis=1)[:, _SPACING_RANK]
        return Surface(normal, -dot(centre, normal), spacing_m)


@dataclass(frozen=True)
class MeshReference:
    tree: MeshTree

    def feet(self, spots: Floats, reach_m: float) -> tuple[Floats, NDArray[np.bool_]]:
        feet = mesh_feet(self.tree, spots, reach_m)
        return feet.offset_m, feet.past_edge

    def surface(self, spots: Floats) -> Surface:
        feet = mesh_feet(self.tree, spots, np.inf)
        normal = _unit(feet.offset_m) * -np.sign(feet.signed_m)[:, None]
        return Surface(normal, feet.signed_m, np.zeros(len(spots)))


def dot(a: Floats, b: Floats) -> Floats:
    return np.einsum("...i,...i->...", a, b)


def length(vectors: Floats) -> Floats:
    return np.sqrt(dot(vectors, vectors))


def _unit(vectors: Floats) -> Floats:
    return vectors / np.maximum(length(vectors), 1e-12)[:, None]
