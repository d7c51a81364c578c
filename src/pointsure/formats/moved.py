"""A cloud as it would be in another frame. Its points are moved as they are read."""

from collections.abc import Collection, Iterator
from copy import copy
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from pointsure.core.cloud import Cloud
from pointsure.core.history import moved_history
from pointsure.core.transforms import Matrix, reframed
from pointsure.formats.reader import Bounds, Reader
from pointsure.formats.source import Source

_COARSEST_STEP_M = 1e-4


def moved_source(
    source: Source, matrix_m: Matrix, frame: Cloud, middle_m: NDArray[np.float64]
) -> Source:
    """Move a source by a matrix in metres, and give it the CRS and the units of ``frame``.

    ``middle_m`` is any place near the moved points, from which a LAS file will count its steps.
    """
    step_m = (stored_steps_m(source) * np.linalg.norm(matrix_m[:3, 0])).min(
        initial=_COARSEST_STEP_M
    )
    frame = frame.select(np.arange(0))
    scales = 10.0 ** np.floor(np.log10(step_m / frame.metres_per_unit) + 0.01)
    boxes = [each.rough_bounds() for each in source.readers if each.template._origin]
    if boxes := [box for box in boxes if box is not None]:
        # A far stray must still fit, so the steps may stay as coarse as they were.
        span_m = np.ptp(np.concatenate(boxes), axis=0) @ source.template.metres_per_unit
        needed = 10.0 ** np.ceil(np.log10(span_m / frame.metres_per_unit / 2**31 + 1e-12))
        stored = (
            stored_steps_m(source).max() * np.linalg.norm(matrix_m[:3, 0]) / frame.metres_per_unit
        )
        scales = np.maximum(scales, np.minimum(needed, stored))
    grid = scales, np.rint(middle_m / frame.metres_per_unit)
    readers = [
        _MovedReader(each, source.template, matrix_m, frame, grid) for each in source.readers
    ]
    return Source(source.paths, list(readers))


def stored_steps_m(source: Source) -> NDArray[np.float64]:
    """(n, 3): the steps of the coordinates, for each of the files that is LAS."""
    layouts = [each.template._origin for each in source.readers if each.template._origin]
    scales = np.reshape([each.header.scales for each in layouts], (-1, 3))
    return abs(scales) * source.template.metres_per_unit


class _MovedReader(Reader):
    def __init__(
        self,
        reader: Reader,
        whole: Cloud,
        matrix_m: Matrix,
        frame: Cloud,
        grid: tuple[NDArray[np.float64], NDArray[np.float64]],
    ) -> None:
        self._reader, self._whole, self._matrix_m, self._frame = reader, whole, matrix_m, frame
        self.format, self.point_count = reader.format, reader.point_count
        self.dropped, self.template = reader.dropped, self._moved(reader.template)
        self.template._history = moved_history(reader.template._history, matrix_m)
        if layout := self.template._origin:
            header = copy(layout.header)
            header.scales, header.offsets = grid
            self.template._origin = replace(layout, header=header)

    def chunks(self, size: int, fields: Collection[str]) -> Iterator[Cloud]:
        return map(self._moved, self._reader.chunks(size, fields))

    @property
    def seekable(self) -> bool:
        return self._reader.seekable

    def between(self, start: int, stop: int, fields: Collection[str]) -> Cloud:
        return self._moved(self._reader.between(start, stop, fields))

    def rough_bounds(self) -> Bounds | None:
        if (box := self._reader.rough_bounds()) is None:
            return None
        corners = self._moved(Cloud(np.stack(np.meshgrid(*box.T), -1).reshape(-1, 3))).xyz
        return np.array([corners.min(0), corners.max(0)])

    def _moved(self, cloud: Cloud) -> Cloud:
        # The user may have overridden the file's own units.
        units = {name: getattr(self._whole, name) for name in ("horizontal_unit", "vertical_unit")}
        return reframed(replace(cloud, crs=None, **units), self._matrix_m, self._frame)
