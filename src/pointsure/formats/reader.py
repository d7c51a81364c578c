"""What the reader of every format offers, and the one refusal for a damaged file."""

import tempfile
import threading
import weakref
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from pointsure.core.cloud import STATION, Cloud, Station
from pointsure.core.errors import InputError, OutputError, PointsureError
from pointsure.core.history import History
from pointsure.core.notices import Advance, check_cancelled, stage, warn
from pointsure.formats.fields import FieldSurvey, shared_fields

BLOCK_POINTS = 250_000
LONG_POINTS = 1_000_000
"""Fewer points take about a second, so their progress is not worth a line."""
MAX_FIELDS = 1000
MAX_COORDINATE = 1e12

Bounds = NDArray[np.float64]
"""(2, 3): the least and the greatest x, y and z."""
Blocks = Callable[[Counter[str]], Iterator[Cloud]]
"""Parses a file from its start, counting what it drops."""

Place = tuple[int, tuple[int, ...], np.dtype[Any]]
"""An array's offset in the file, its shape and its type."""

HISTORY_WORDS = "the record of what adjust, register or filter did"


def damaged(path: Path | str, cause: str) -> InputError:
    return InputError(
        f"{path} is damaged or cut short: {cause}. Copy it again, or export it again."
    )


def miscounted(path: Path, claimed: int, held: int) -> InputError:
    return damaged(path, f"its header claims {claimed:,} points, but it holds {held:,}")


def filled_records(path: Path, start: int, size: int, count: int) -> int:
    """How many records of ``size`` bytes there are, less those at the end that are all zeros."""
    with path.open("rb") as file:
        while count:
            first = max(count - 2**18 // size - 1, 0)
            file.seek(start + first * size)
            if filled := len(file.read((count - first) * size).rstrip(b"\0")):
                return first + -(-filled // size)
            count = first
    return 0


def warn_of_zeros(path: Path, claimed: int, records: int, filled: int) -> None:
    warn(
        f"{path} may be damaged: it claims {claimed:,} points and has {records:,} records, "
        f"of which all but the first {filled:,} are only zeros."
    )


def block_points(point_bytes: int) -> int:
    """How many points to parse at a time."""
    return max(1, min(BLOCK_POINTS, 2**25 // point_bytes))


def require_few_fields(path: Path, count: int) -> None:
    if count > MAX_FIELDS:
        raise InputError(
            f"{path} is over the limit of {MAX_FIELDS:,} values for each point. "
            "Export it with fewer fields."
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


@contextmanager
def long_stage(title: str, points: int) -> Iterator[Advance]:
    """A stage that is shown only if it has many points. It can always be cancelled."""
    if points >= LONG_POINTS:
        with stage(title, points) as advance:
            yield advance
    else:
        yield lambda _: check_cancelled()


def warn_if_rounded(path: Path, coordinates: NDArray[np.float64] | None) -> None:
    """For coordinates stored as float32, whose steps pass a thousandth at 16,384."""
    reach = 0.0 if coordinates is None else abs(coordinates).max(initial=0)
    if 2**14 <= reach < MAX_COORDINATE:
        warn(
            f"{path} stores coordinates of up to {reach:,.0f} as 32-bit floats, in steps of "
            f"{np.spacing(np.float32(reach)):.2g} units. "
            "Export it as LAS, as OBJ for a mesh, or with doubles."
        )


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

    @property
    def seekable(self) -> bool:
        """Whether it has ``between``. If so, it can be sent to another process."""
        return False

    def between(self, start: int, stop: int, fields: Collection[str]) -> Cloud:
        """Return some of the points, without reading those before them."""
        raise NotImplementedError

    def chunks(self, size: int, fields: Collection[str]) -> Iterator[Cloud]:
        """Yield the points in order, at most ``size`` at a time, with just these fields."""
        raise NotImplementedError

    def bounds(self) -> Bounds | None:
        bounds = None
        for chunk in self.chunks(BLOCK_POINTS, ()):
            check_cancelled()
            bounds = widened(bounds, chunk.xyz)
        return bounds

    def rough_bounds(self) -> Bounds | None:
        """Bounds that cost no pass over the points, and may be wrong."""
        return self.bounds()


class SurveyedReader(Reader):
    """For formats whose header does not tell the count, the bounds or the fields' ranges.

    One pass finds them. With ``keep`` its blocks stay in memory; otherwise they wait in a
    temporary file. Each block names its own stations.
    """

    def __init__(
        self, path: Path | str, label: str, blocks: Blocks, keep: bool, expected_points: int
    ) -> None:
        self.format, self._survey = label, FieldSurvey()
        self._kept: list[Cloud] = []
        self._spill = None if keep else Spill()
        self._bounds: Bounds | None = None
        self.point_count, dropped, shapes = 0, Counter[str](), dict[str, Cloud]()
        blank, stations = None, dict[int, Station]()
        with long_stage(f"Parsing {Path(path).name}", expected_points) as advance:
            for block in blocks(dropped):
                blank = block.select(np.arange(0))
                stations |= {each.number: each for each in block.stations}
                if len(block):
                    self._add(block)
                    shapes[str([(name, each.dtype) for name, each in block.fields.items()])] = blank
                advance(len(block))
        if blank is None:
            raise InputError(f"{path} has no points. Export it again, with its points.")
        self.dropped = dict(+dropped)
        # The scans of one file need not have the same fields.
        tidied = [self._tidy(each, each.fields).fields for each in shapes.values() or [blank]]
        fields = shared_fields(tidied, f"the scans in {path}")
        self.template = replace(blank, fields=fields, stations=tuple(stations.values()))

    def largest(self, name: str) -> int:
        return int(self._survey.spans[name].high) if name in self._survey.spans else 0

    def only_station(self) -> int | None:
        """The ``point_source_id`` that all points share, if they do."""
        span = self._survey.spans.get(STATION)
        return 1 if span is None else int(span.low) if 0 <= span.low == span.high < 2**16 else None

    def _add(self, block: Cloud) -> None:
        self._check(block)
        self._survey.add(block.fields)
        self.point_count += len(block)
        if self._spill:
            self._spill.add(block)
        else:
            self._kept.append(block)

    def _check(self, block: Cloud) -> None:
        self._bounds = widened(self._bounds, block.xyz)
        if self._bounds is not None and not (abs(self._bounds) < MAX_COORDINATE).all():
            row = np.flatnonzero(~(abs(block.xyz) < MAX_COORDINATE).all(1))[0]
            raise InputError(
                f"{block.name} has a coordinate that is NaN, infinite or far too large: point "
                f"{self.point_count + row + 1:,} is {block.xyz[row].tolist()}. "
                "Remove such points, or export the cloud again."
            )

    def chunks(self, size: int, fields: Collection[str]) -> Iterator[Cloud]:
        for block in self._spill.blocks(fields) if self._spill else self._kept:
            for start in range(0, len(block), size):
                yield self._tidy(block.select(slice(start, start + size)), fields)

    def bounds(self) -> Bounds | None:
        return self._bounds

    def _tidy(self, block: Cloud, names: Collection[str]) -> Cloud:
        fields = {name: self._survey.tidy(name, block.fields[name]) for name in names}
        return replace(block, fields=fields)


class Spill:
    """Blocks of points that wait on disk, so that a large file is parsed only once.

    The file has no name, so the system removes it however the program ends.
    """

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.raw.close)
        self._lock = threading.Lock()
        self._blocks: list[tuple[int, Cloud, Place, dict[str, Place]]] = []

    def add(self, block: Cloud, group: int = 0) -> None:
        places = {name: self._put(values) for name, values in block.fields.items()}
        self._blocks.append((group, block.select(np.arange(0)), self._put(block.xyz), places))

    def blocks(self, fields: Collection[str], group: int = 0) -> Iterator[Cloud]:
        """Yield the blocks of one group, in order, with just these fields."""
        for its_group, blank, xyz, places in self._blocks:
            if its_group == group:
                check_cancelled()
                found = {name: self._get(*places[name]) for name in fields}
                yield replace(blank, xyz=self._get(*xyz), fields=found)

    def _put(self, values: NDArray[Any]) -> Place:
        try:
            offset = self._file.seek(0, 2)
            self._file.write(np.ascontiguousarray(values).data)
            self._file.flush()
        except OSError as error:
            raise OutputError(
                f"A temporary file in {tempfile.gettempdir()} cannot be written: "
                f"{error.strerror}. Make room there, or set TMPDIR to another folder."
            ) from error
        return offset, values.shape, values.dtype

    def _get(self, offset: int, shape: tuple[int, ...], kind: np.dtype[Any]) -> NDArray[Any]:
        values = np.empty(shape, kind)
        with self._lock:
            self._file.seek(offset)
            self._file.readinto(values.data)
        return values


def history_text(history: History) -> str:
    """Return the JSON that every format stores. It is empty if there is nothing to record."""
    return "" if history == History() else msgspec.json.encode(history).decode()


def read_history(path: Path, text: str | bytes) -> History:
    """Entries that a later release may add are ignored."""
    refusal = damaged(path, f"{HISTORY_WORDS} cannot be read")
    try:
        history = msgspec.json.decode(text, type=History)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        raise refusal from None
    if any(abs(value) >= MAX_COORDINATE for place in history.control_m for value in place):
        raise refusal
    return history
