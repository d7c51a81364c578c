"""PTX: for each scan, a header with its pose, then a grid of cells."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pointsure.core.cloud import STATION, Cloud, Station
from pointsure.formats.fields import COLOURS
from pointsure.formats.reader import Reader, SurveyedReader, damaged, reading
from pointsure.formats.text.lines import Line, RowFormat, estimated_lines, text_lines

_HEADER_WIDTHS = [1, 1, 3, 3, 3, 3, 4, 4, 4, 4]
_FIELDS = {3: (), 4: ("intensity",), 7: ("intensity", *COLOURS)}


def open_file(path: Path, keep: bool) -> Reader:
    return SurveyedReader(path, "PTX", partial(_blocks, path), keep, estimated_lines(path))


def _blocks(path: Path, dropped: Counter[str]) -> Iterator[Cloud]:
    with reading(path), text_lines(path) as lines:
        for station, top in enumerate(lines, 1):
            count, pose, position = _header(path, [top, *islice(lines, 9)])
            scanner = pose.T.copy()
            if position.any():  # Some writers move the points, and leave the matrix empty.
                scanner[:3, 3] = position
            first = list(islice(lines, min(count, 1)))
            width = len(first[0][1].split()) if first else 7
            if width not in _FIELDS:
                raise damaged(path, f"line {first[0][0]:,} has {width} values, not 3, 4 or 7")
            cells = RowFormat(path, width, coordinates=(0, 1, 2))
            for rows in cells.blocks(chain(first, lines), count):
                # A miss is 0 0 0 in the scanner's frame; the pose would move it to the station.
                hits = rows[rows[:, :3].any(1)]
                dropped["no return"] += len(rows) - len(hits)
                fields = {name: hits[:, n].copy() for n, name in enumerate(_FIELDS[width], 3)}
                fields[STATION] = np.full(len(hits), station)
                with np.errstate(all="ignore"):
                    xyz = hits[:, :3] @ pose[:3, :3] + pose[3, :3]
                yield Cloud(xyz, fields, name=str(path), stations=(Station(station, pose=scanner),))


def _header(path: Path, lines: list[Line]) -> tuple[int, NDArray[np.float64], NDArray[np.float64]]:
    """The number of cells, the matrix that places them, and the position of the scanner."""
    cells = [text.split() for _, text in lines]
    if list(map(len, cells)) != _HEADER_WIDTHS or not (cells[0][0] + cells[1][0]).isdecimal():
        raise damaged(path, f"line {lines[0][0]:,} does not start the ten-line header of a scan")
    pose = next(RowFormat(path, 4, coordinates=(0, 1, 2, 3)).blocks(iter(lines[6:]), None))
    with np.errstate(all="ignore"):
        flat = not abs(np.linalg.det(pose[:3, :3])) > 1e-12
    if flat or not np.allclose(pose[:, 3], [0, 0, 0, 1]):
        raise damaged(path, f"the matrix on line {lines[6][0]:,} is not a pose")
    return int(cells[0][0]) * int(cells[1][0]), pose, np.array(cells[2], float)
