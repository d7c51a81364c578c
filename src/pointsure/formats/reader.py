"""What the reader of every format offers, and the one refusal for a damaged file."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pointsure.cloud import Cloud
from pointsure.errors import InputError, PointsureError
from pointsure.formats.fields import FieldSurvey

BLOCK_POINTS = 250_000
MAX_FIELDS = 1000
MAX_COORDINATE = 1e12

Bounds = NDArray[np.float64]
"""(2, 3): the least and the greatest x, y and z."""
Blocks = Callable[[Counter[str]], Iterator[Cloud]]
"""Parses a file from its start, counting what it drops. Yields at least one block."""


def damaged(path: Path | str, cause: str) -> InputError:
    return InputError(
        f"{path} is damaged or cut short: {cause}. Copy it again, or export it again."
    )


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn whatever a file library raises into one message that names the file."""
    try:
        yield
    except (PointsureError, MemoryError, Warning):
        raise
    except BaseException as error:
        # A panic in the LAZ codec is no Exception, and its class cannot be imported.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        if isinstance(error, OSError) and error.filename:
            raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from error
        cause = str(error).strip().partition("\n")[0][:200].rstrip(".")
        raise damaged(path, cause or type(error).__name__) from error


def widened(bounds: Bounds | None, xyz: NDArray[np.float64]) -> Bounds | None:
    if not len(xyz):
        return bounds
    # NumPy reduces one column far faster than it reduces rows of three.
    box = np.array([[column.min(), column.max()] for column in xyz.T]).T
    if bounds is None:
        return box
    return np.array([np.minimum(bounds[0], box[0]), np.maximum(bounds[1], box[1])])


class Reader:
    """One open file."""

    format: str
    point_count: int
    template: Cloud
    dropped: dict[str, int]
    streams = True
    stations = 0
    """How many stations the reader numbered itself, from 1."""
    intensity_range: tuple[float, float] | None = None

    def chunks(self, size: int, fields: Collection[str]) -> Iterator[Cloud]:
        """Yield the points in order, at most ``size`` at a time, with just these fields."""
        raise NotImplementedError

    def bounds(self) -> Bounds | None:
        bounds = None
        for chunk in self.chunks(BLOCK_POINTS, ()):
            bounds = widened(bounds, chunk.xyz)
        return bounds


class SurveyedReader(Reader):
    """For formats whose header does not tell the count, the bounds or the fields' ranges.

    One pass finds them. With ``keep`` its blocks stay in memory; otherwise each later pass
    parses the file again.
    """

    def __init__(self, label: str, blocks: Blocks, keep: bool) -> None:
        self.format, self._blocks, self._survey = label, blocks, FieldSurvey()
        self._kept: list[Cloud] = []
        self._bounds: Bounds | None = None
        self.point_count, dropped = 0, Counter[str]()
        for number, block in enumerate(blocks(dropped)):
            if number == 0:
                empty = block.select(np.arange(0))
            self._bounds = widened(self._bounds, block.xyz)
            if self._bounds is not None and not (abs(self._bounds) < MAX_COORDINATE).all():
                row = np.flatnonzero(~(abs(block.xyz) < MAX_COORDINATE).all(1))[0]
                raise InputError(
                    f"{block.name} has a coordinate that is NaN, infinite or absurd: point "
                    f"{self.point_count + row + 1:,} is {block.xyz[row].tolist()}. "
                    "Remove such points, or export the cloud again."
                )
            self._survey.add(block.fields)
            self.point_count += len(block)
            if keep:
                self._kept.append(block)
        self.dropped = dict(+dropped)
        self.template = self._tidy(empty, empty.fields)
        if span := self._survey.spans.get("intensity"):
            self.intensity_range = span.low, span.high

    def chunks(self, size: int, fields: Collection[str]) -> Iterator[Cloud]:
        blocks: Iterable[Cloud] = self._kept or self._blocks(Counter())
        for block in blocks:
            for start in range(0, len(block), size):
                yield self._tidy(block.select(slice(start, start + size)), fields)

    def bounds(self) -> Bounds | None:
        return self._bounds

    def _tidy(self, block: Cloud, names: Collection[str]) -> Cloud:
        fields = {name: self._survey.tidy(name, block.fields[name]) for name in names}
        return replace(block, fields=fields)
