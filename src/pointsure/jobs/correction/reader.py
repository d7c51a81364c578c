"""A scan whose points, normals and stations are corrected as they are read."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from pointsure.core.arrays import Floats
from pointsure.core.cloud import FILE, NORMALS, ROW, STATION, Cloud, Fields, Station
from pointsure.evidence.passes.record import SIGMA
from pointsure.formats.moved import moved_source
from pointsure.formats.reader import Bounds, Reader
from pointsure.formats.source import Source
from pointsure.geometry.rigid import moved, nearest_rotations, poses_of
from pointsure.geometry.vectors import length
from pointsure.jobs.correction.correction import Correction

MOVED = "moved_mm"


def corrected(scan: Source, correction: Correction) -> Source:
    readers = [_CorrectedReader(scan, n, correction) for n in range(len(scan.readers))]
    source = Source(scan.paths, list(readers), scan._units)
    if not correction.moves:
        return source
    # This also gives a LAS file steps so fine that rounding does not undo the moves.
    middle_m = moved(correction.whole_m, correction.middle_m)[0]
    return moved_source(source, correction.whole_m, scan.template, middle_m)


class _CorrectedReader(Reader):
    """One of the files. The move of the whole scan only counts towards ``moved_mm``."""

    def __init__(self, scan: Source, number: int, correction: Correction) -> None:
        self._scan, self._number, self._correction = scan, number, correction
        self._reader = reader = scan.readers[number]
        self._reads = correction.model.fields if correction.model else []
        self._factors = scan.template.metres_per_unit
        self.format, self.point_count = reader.format, reader.point_count
        self.dropped, stations = reader.dropped, map(self._moved_station, reader.template.stations)
        new = {name: np.empty(0, np.float32) for name in (MOVED, SIGMA)}
        self.template = replace(reader.template.with_fields(new), stations=tuple(stations))

    def rough_bounds(self) -> Bounds | None:
        return self._reader.rough_bounds()

    def chunks(self, size: int, fields: Collection[str]) -> Iterator[Cloud]:
        needed = {*fields, *self._reads, *(NORMALS if set(fields) & {*NORMALS} else ())}
        start = int(self._scan.file_ends[self._number]) - self.point_count
        for chunk in self._reader.chunks(size, needed & self._reader.template.fields.keys()):
            xyz_m, positions = chunk.xyz * self._factors, self._positions(chunk, start)
            moves_m = self._correction.own_moves_m(xyz_m, positions)
            found = chunk.fields | self._turned_normals(chunk, positions, moves_m)
            if MOVED in fields:
                whole_m = self._correction.whole_m - np.eye(4)
                found[MOVED] = _millimetres(length(moves_m + moved(whole_m, xyz_m + moves_m)))
            if SIGMA in fields:
                found[SIGMA] = _millimetres(self._correction.sigma_m(xyz_m, positions))
            xyz, start = chunk.xyz + moves_m / self._factors, start + len(chunk)
            yield replace(self.template, xyz=xyz, fields={name: found[name] for name in fields})

    def _positions(self, chunk: Cloud, start: int = 0) -> Floats:
        """The model knows stations and rows by their numbers in the whole scan."""
        part = self._scan._as_part(chunk.with_fields({}), self._number, self._reads)
        places = {FILE: np.full(len(chunk), self._number), ROW: start + np.arange(len(chunk))}
        return self._correction.positions(part.fields | places, len(chunk))

    def _turned_normals(self, chunk: Cloud, positions: Floats, moves_m: Floats) -> Fields:
        if not (chunk.fields.keys() >= {*NORMALS} and self._correction.record.moves):
            return {}
        normals = np.column_stack([chunk.fields[name] for name in NORMALS])
        tips_m = chunk.xyz * self._factors + normals
        turned = normals + self._correction.own_moves_m(tips_m, positions) - moves_m
        return {
            name: each.astype(chunk.fields[name].dtype)
            for name, each in zip(NORMALS, turned.T, strict=True)
        }

    def _moved_station(self, station: Station) -> Station:
        """A station moves with its points, so that they keep their ranges and angles."""
        if station.pose is None or self._reads not in ([], [STATION], [FILE]):
            return station
        corners = station.pose[:3, 3] + np.r_[np.zeros((1, 3)), station.pose[:3, :3].T]
        numbered = STATION in self._reader.template.fields
        own = Cloud(corners, {STATION: np.full(4, station.number)} if numbered else {})
        moves_m = self._correction.own_moves_m(corners * self._factors, self._positions(own))
        if not moves_m.any():
            return station
        corners += moves_m / self._factors
        return replace(
            station, pose=poses_of(nearest_rotations((corners[1:] - corners[0]).T), corners[0])
        )


def _millimetres(sizes_m: Floats) -> np.ndarray:
    return (1000 * sizes_m).astype(np.float32)
