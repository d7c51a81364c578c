"""Simulated rooms whose tilts, gaps and spans are known."""

import math
from dataclasses import dataclass, field

import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

import pointsure
from pointsure.geometry.mesh import cross_mesh
from pointsure.simulate.building import Building, shell

STRAIGHTEDGE_M = 2.0


@dataclass
class Face:
    """One of a room's six. It stands at ``at_m`` along its axis, but for its faults."""

    axis: int
    at_m: float
    inwards: int
    size_m: np.ndarray
    slopes: np.ndarray = field(default_factory=lambda: np.zeros(2))
    bump: tuple[float, float, float, float] | None = None
    """Its place, its height and its width. It is a raised cosine."""

    @property
    def kind(self):
        return "wall" if self.axis < 2 else "floor" if self.inwards > 0 else "ceiling"

    @property
    def others(self):
        return [axis for axis in range(3) if axis != self.axis]

    @property
    def tilt_mm_per_m(self):
        return 1000 * (abs(self.slopes[1]) if self.kind == "wall" else math.hypot(*self.slopes))

    def bump_m(self, along_m):
        if not self.bump:
            return 0 * along_m[..., 0]
        *middle_m, height_m, width_m = self.bump
        reach = np.linalg.norm(along_m - middle_m, axis=-1) / width_m
        return height_m * np.cos(np.pi * reach.clip(max=0.5)) ** 2

    def heights_m(self, along_m):
        return (along_m - self.size_m / 2) @ self.slopes + self.bump_m(along_m)

    @property
    def gap_mm(self):
        """By laying a straightedge across the bump in many places."""
        if not self.bump:
            return 0.0
        steps_m, gaps_m = np.linspace(0, STRAIGHTEDGE_M, 101), []
        for start_m in np.linspace(-1.5, -0.5, 11):
            heights_m = self.bump_m(np.outer(start_m + steps_m, [1, 0]) + self.bump[:2])
            gaps_m.append(laid_gap_m(steps_m, heights_m))
        return 1000 * max(gaps_m)


def laid_gap_m(steps_m, heights_m):
    """Lay a straightedge along each edge of a profile's hull, and take the least largest gap."""
    corners = np.c_[steps_m, heights_m][
        ConvexHull(np.c_[steps_m, heights_m], qhull_options="QbB").vertices
    ]
    runs_m, rises_m = (np.roll(corners, 1, axis=0) - corners).T
    return np.ptp(heights_m - np.outer(rises_m / runs_m, steps_m), axis=1).min()


@dataclass
class Room:
    size_m: np.ndarray
    faces: list[Face]
    furniture: list[tuple]

    @classmethod
    def bare(cls, size_m=(6, 5, 2.8), furniture=()):
        size_m = np.array(size_m, float)
        faces = [
            Face(axis, end * size_m[axis], 1 - 2 * end, np.delete(size_m, axis))
            for axis in (2, 0, 1)
            for end in (0, 1)
        ]
        return cls(size_m, faces, list(furniture))

    @classmethod
    def random(cls, random):
        """It has two cabinets against walls and a table. One face in four has a bump or a dip."""
        x, y, _ = size_m = random.uniform([4.5, 4, 2.5], [9, 7, 3.6])
        low_m, high_m, wide_m = random.uniform([0.7, 1.6, 1], [1.2, 2.1, 2])
        furniture = [
            (0, 0, 0, wide_m, 0.6, high_m),
            (x - 0.5, y - 1.6, 0, x, y, low_m),
            (0.2, y - 1.1, 0.72, 1.9, y - 0.2, 0.76),
        ]
        room = cls.bare(size_m, furniture)
        for face in room.faces:
            face.slopes = random.normal(0, 0.002, 2) * (random.random() < 0.7)
            if random.random() < 0.25:
                middle_m = face.size_m / 2 + random.uniform(-0.2, 0.2, 2) + [0.4, 0]
                face.bump = (
                    *middle_m,
                    random.uniform(0.002, 0.012) * random.choice([-1, 1]),
                    random.uniform(1, 1.6),
                )
        return room

    def stations_m(self, count, random):
        angles = 2 * np.pi * (np.arange(count) / count + random.random())
        ring = 0.5 + 0.2 * (count > 1) * np.c_[np.cos(angles), np.sin(angles)]
        return np.c_[ring * self.size_m[:2], random.uniform(1.2, 1.7, count)]

    def deformed(self, xyz_m):
        moved_m = xyz_m.copy()
        for face in self.faces:
            on = abs(xyz_m[:, face.axis] - face.at_m) < 1e-5
            moved_m[on, face.axis] += face.inwards * face.heights_m(xyz_m[on][:, face.others])
        return moved_m

    def scan(self, random, stations=3, points=60_000, noise_m=0.003, shared_m=0.0, drift_m=0.0):
        boxes = [*shell(*self.size_m), *self.furniture]
        places_m = self.stations_m(stations, random)
        return scan_boxes(
            boxes, places_m, random, points, noise_m, shared_m, drift_m, self.deformed
        )

    def check_points(self, random, error_m=0.001):
        """Four on each face, clear of the furniture."""
        spots = np.array([[0.42, 0.35], [0.42, 0.85], [0.58, 0.4], [0.9, 0.85]])
        level = np.array([[0.45, 0.15], [0.85, 0.2], [0.1, 0.45], [0.6, 0.85]])
        parts = [
            np.insert(
                (spots if face.axis < 2 else level) * face.size_m, face.axis, face.at_m, axis=1
            )
            for face in self.faces
        ]
        return self.deformed(xyz_m := np.concatenate(parts)) + random.normal(
            0, error_m, xyz_m.shape
        )


def scan_boxes(
    boxes, places_m, random, points, noise_m, shared_m=0.0, drift_m=0.0, deformed=np.asarray
):
    """Scan from tripods, with noise along the beams. Each station is shifted and turned.

    Neighbouring beams of a station share ``shared_m`` of noise, over about 0.1 to 0.3 m.
    """
    mesh, parts = Building.of_boxes(list(boxes), places_m[:, :2]).mesh, []
    for place_m in places_m:
        beams = random.normal(size=(points // len(places_m), 3))
        beams /= np.linalg.norm(beams, axis=1, keepdims=True)
        beams = beams[beams[:, 2] > -0.9]
        ranges_m = 30 * cross_mesh(mesh, place_m + 0 * beams, place_m + 30 * beams).share
        beams, ranges_m = beams[np.isfinite(ranges_m)], ranges_m[np.isfinite(ranges_m)]
        xyz_m = deformed(place_m + ranges_m[:, None] * beams)
        errors_m = random.normal(0, noise_m, len(beams))
        if shared_m:
            waves = random.normal(0, 1 / random.uniform(0.1, 0.3), (3, 40)).astype(np.float32)
            phases = xyz_m.astype(np.float32) @ waves + random.uniform(0, 7, 40).astype(np.float32)
            errors_m += shared_m * np.cos(phases).sum(1) / math.sqrt(20)
        turn = Rotation.from_rotvec(random.normal(0, drift_m / 5, 3))
        xyz_m = turn.apply(xyz_m + errors_m[:, None] * beams - place_m)
        parts.append(xyz_m + place_m + random.normal(0, drift_m, 3))
    numbers = np.repeat(np.arange(1, len(parts) + 1, dtype=np.uint16), list(map(len, parts)))
    return pointsure.Cloud(np.concatenate(parts), {"point_source_id": numbers}, None, "metre")


def faces_found(room, summary, pose=None):
    """Return the face of each surface, or None. ``pose`` leads from the scan back to the room."""
    pose, found = np.eye(4) if pose is None else pose, []
    for surface in summary.surfaces:
        centre_m, normal = (
            pose[:3, :3] @ surface.centre + pose[:3, 3],
            pose[:3, :3] @ surface.normal,
        )
        fits = (
            face
            for face in room.faces
            if face.kind == surface.kind
            and normal[face.axis] * face.inwards > 0.99
            and abs(centre_m[face.axis] - face.at_m) < 0.06
        )
        found.append(next(fits, None))
    return found
