"""Surveyed points, as surveyors save them: check points, control points and picked pairs.

A file may leave the order of its axes open. It is then read in every way that it allows, and the
caller keeps the one that lands on the scan.
"""

import re
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pointsure.core.arrays import Floats
from pointsure.core.cloud import Cloud
from pointsure.core.errors import InputError, option
from pointsure.core.lengths import METRES_PER_UNIT, unit_named
from pointsure.core.notices import warn
from pointsure.formats.fields import squeezed
from pointsure.formats.text.layout import axis_of, words_of
from pointsure.formats.text.lines import MISSING, is_number
from pointsure.formats.text.table import Table, read_table, unguarded
from pointsure.formats.units import describe_frame, parse_units

MOST_POINTS = 10_000

_ID_WORDS = (
    "id pointid ptid name pointname point pt p pointnumber pointno ptno pno number no nr pnr "
    "punktnummer punktnr punktname punkt pktnr pkt nummer checkpoint target label marker"
)
_SCAN_WORDS = {"scan", "scanned", "cloud", "picked", "lidar", "source"}
_SURVEY_WORDS = {"survey", "surveyed", "ref", "reference", "known", "control", "check", "target"}
_LETTERS = re.compile(r"p?(ne|en|xy|yx)[zh]d?", re.IGNORECASE)
_INTERNATIONAL = re.compile(r"(?<!po)int|ift", re.IGNORECASE)
_PAIR_HEADINGS = ["scan_x", "scan_y", "scan_z", "reference_x", "reference_y", "reference_z"]
_PAIR_GAP_M, _LARGEST_M = 100.0, 1e8


@dataclass(frozen=True, eq=False)
class Survey:
    """One way to read a list of points."""

    name: str
    ids: list[str]
    xyz_m: Floats
    picked_m: Floats
    """For a picked pair, where the scan shows the same target; else NaN."""
    columns: str = ""
    """How it was read, in the words of the option that names the columns."""
    units: tuple[str, str] = ("metre", "metre")
    named: bool = True
    """Whether this order of the axes was stated."""

    @classmethod
    def of(cls, values_m: ArrayLike, name: str) -> "Survey":
        """Take (n, 3) surveyed points, or (n, 6) picked pairs with the scan's coordinates first."""
        try:
            values = np.asarray(values_m, np.float64)
        except (TypeError, ValueError):
            values = np.empty(0)
        shaped = values.shape[1:] in ((3,), (6,)) and 0 < len(values) <= MOST_POINTS
        if not shaped or not (abs(values) < _LARGEST_M).all():
            raise InputError(
                f"{name} must be a path, or an (n, 3) array of 1 to {MOST_POINTS:,} finite points "
                "in metres. For picked pairs, give (n, 6), with the scan's x, y and z first."
            )
        picked_m = values[:, :3] if values.shape[1] == 6 else np.full(values.shape, np.nan)
        return cls(name, [str(n + 1) for n in range(len(values))], values[:, -3:], picked_m)

    @property
    def paired(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.picked_m[:, 0])

    @property
    def sought_m(self) -> Floats:
        """Where to look for each point in the scan."""
        return np.where(self.paired[:, None], self.picked_m, self.xyz_m)


@dataclass(frozen=True)
class SurveyFormat:
    """What a user says of the file. ``kind`` starts the options' names, for messages."""

    columns: str | None = None
    units: str | None = None
    kind: str = "check_point"


def read_survey(path: Path, stated: SurveyFormat, scan: Cloud) -> list[Survey]:
    """Return each way in which the file can be read. Units that it leaves open are the scan's."""
    surveys = _SurveyFile(path, stated, scan, scan).readings()
    if twice := [name for name, count in Counter(surveys[0].ids).items() if count > 1]:
        warn(f"{path} has more than one point with the id {twice[0]!r}.")
    return surveys


def read_pairs(path: Path, scan: Cloud, reference: Cloud) -> Survey:
    """Read targets that were picked in two clouds. ``xyz_m`` is where the reference has them.

    Unless the header says whose they are, six numbers are the scan's and then the reference's.
    """
    file = _SurveyFile(path, SurveyFormat(kind=""), scan, reference)
    headings = file.table.header
    if ("scan", "x") not in map(_meaning, headings):
        if not (starts := file.runs_of_numbers(6)):
            raise file.unclear("does not have six coordinates in each row")
        headings = ["id", "-"][: starts[0]] + _PAIR_HEADINGS
    survey = file.read(headings)
    if not survey.paired.all():
        raise file.unclear(f"lacks the scan's coordinates of {survey.ids[survey.paired.argmin()]}")
    return survey


class _SurveyFile:
    def __init__(self, path: Path, stated: SurveyFormat, scan: Cloud, surveyed: Cloud) -> None:
        self.path, self.stated = path, stated
        self.frames = {"scan": describe_frame(scan), "survey": describe_frame(surveyed)}
        self.table = read_table(path, MOST_POINTS, header_fits=not stated.columns)
        if not self.table.rows:
            raise InputError(f"{path} has no points under its header. Give a file that has some.")
        self.width = len(self.table.rows[0])

    def readings(self) -> list[Survey]:
        if self.stated.columns:
            return [self.read(self._stated_headings(self.stated.columns))]
        headings = self.table.header
        if not {("survey", "x"), ("survey", "y")} <= set(map(_meaning, headings)):
            return self._unnamed()
        survey = self.read(headings)
        # In much of Europe x points north, so these two letters settle less than words do.
        if any(axis_of(_unqualified(heading)[1])[1] == "x" for heading in headings):
            return [survey, _swapped(survey)]
        return [survey]

    def runs_of_numbers(self, length: int) -> list[int]:
        """The columns, among the first three, at which so many coordinates may start."""
        columns = list(zip(*self.table.rows, strict=True))
        numeric = [2 * sum(map(bool, map(is_number, cells))) > len(cells) for cells in columns]
        starts = [n for n in range(3) if sum(numeric[n : n + length]) == length]
        if starts[:2] == [0, 1] and not any(re.search("[.,]", cell) for cell in columns[0]):
            return [1]  # Whole numbers before the coordinates are point numbers.
        return starts[:2]

    def read(self, headings: list[str], named: bool = True) -> Survey:
        table, names = self.table, ["-"] * len(headings)
        surveyed = self._columns(headings, "survey")
        units = self._units([headings[n] for n in surveyed], "survey")
        xyz_m = self._metres(table, surveyed, units)
        labels = dict(zip(surveyed, "xyz", strict=True))

        picked_m = np.full(xyz_m.shape, np.nan)
        if any(meaning and meaning[0] == "scan" for meaning in map(_meaning, headings)):
            picked = self._columns(headings, "scan")
            given = [any(row[n].lower() not in MISSING for n in picked) for row in table.rows]
            picked_units = self._units([headings[n] for n in picked], "scan")
            picked_m[given] = self._metres(table.select(given), picked, picked_units)
            labels |= zip(picked, _PAIR_HEADINGS, strict=False)

        ids = [str(row + 1) for row in range(len(xyz_m))]
        if (at := _id_column(headings)) is not None:
            rows, labels[at] = zip(table.rows, table.line_numbers, strict=True), "id"
            ids = [unguarded(row[at]) or f"line {line}" for row, line in rows]
        columns = ",".join(labels.get(n, name) for n, name in enumerate(names)).rstrip(",-")
        return Survey(str(self.path), ids, xyz_m, picked_m, columns, units, named)

    def unclear(self, cause: str, example: str = "id,northing,easting,height") -> InputError:
        advice = f"Save it with the header id,{','.join(_PAIR_HEADINGS)}."
        if self.stated.kind:
            named = option(f"{self.stated.kind}_columns", example)
            advice = f"Name its columns in order, as in {named} "
            advice += "(write - for a column to skip)."
        return InputError(f"{self.path} {cause}. {advice}")

    def _stated_headings(self, text: str) -> list[str]:
        headings = [
            each.strip() for each in (text if _LETTERS.fullmatch(text) else text.split(","))
        ]
        if len(headings) > self.width + (squeezed(headings[-1]) in ("d", "description")):
            raise self.unclear(f"has only {self.width} columns, so they cannot be {text!r}")
        for column, own in enumerate(self.table.header[: len(headings)]):
            if _meaning(headings[column]) and not _unit_text(headings[column]):
                headings[column] += f" {_unit_text(own) or ''}"  # The file's own unit still holds.
        return headings[: self.width]

    def _unnamed(self) -> list[Survey]:
        """Read three numbers in a row, after an id if there is one, as ENZ and as NEZ."""
        starts = self.runs_of_numbers(3)
        if not starts or any(map(_unit_text, self.table.header)):
            raise self.unclear("does not say which columns hold the easting, northing and height")
        for start in self.runs_of_numbers(6):
            self._refuse_pairs(start)
        surveys = [self.read([*["id", "-"][:start], *"xyz"], named=False) for start in starts]
        return [each for survey in surveys for each in (survey, _swapped(survey))]

    def _refuse_pairs(self, start: int) -> None:
        """Read as plain points, picked pairs would lose two axes without a word."""
        full = [all(map(is_number, row[start : start + 6])) for row in self.table.rows]
        values = self.table.select(full).numbers(*range(start, start + 6))
        first, second = np.sort(values[:, :2]), np.sort(values[:, 3:5])
        follows = any(full) and (np.ptp(first - second, axis=0) <= np.ptp(first, axis=0) / 5).all()
        if follows and np.median(abs(first - second)) < _PAIR_GAP_M:
            raise self.unclear(
                "seems to hold picked pairs, but does not say which coordinates are the scan's",
                ("id," if start else "") + "scan_x,scan_y,scan_z,x,y,z",
            )

    def _columns(self, headings: list[str], side: str) -> list[int]:
        found = []
        for axis in "xyz":
            named = [n for n, heading in enumerate(headings) if _meaning(heading) == (side, axis)]
            # A GNSS export may have a longitude beside the easting.
            best = [n for n in named if _unit_text(headings[n]) != "degree"] or named
            if len(best) != 1:
                count, among = "more than one" if best else "no", ", ".join(headings)[:200]
                raise self.unclear(f"has {count} column for the {side}'s {axis} among {among}")
            found += best
        return found

    def _units(self, headings: list[str], side: str) -> tuple[str, str]:
        if side == "survey" and self.stated.units:
            parse_units(self.stated.units)
            words = self.stated.units.split(",")
            return self._unit(words[0], side), self._unit(words[-1], side)
        east, north, up = (text and self._unit(text, side) for text in map(_unit_text, headings))
        if east and north and east != north:
            raise self.unclear(f"has x in the unit {east} but y in {north}")
        across, frame = east or north, self.frames[side]
        return across or frame.horizontal_unit, up or across or frame.vertical_unit

    def _unit(self, text: str, side: str) -> str:
        kind = self.stated.kind
        say = f"Give {option(f'{kind}_units')}" if kind else "Head each column with"
        if not (unit := unit_named(text)):
            raise InputError(
                f"{self.path} has coordinates in the unit {text!r}. Export the points in the "
                "scan's own map grid, in metres or feet."
            )
        if unit != "foot" or _INTERNATIONAL.search(text):
            return unit
        frame = self.frames[side]
        for own in (frame.horizontal_unit, frame.vertical_unit):
            if own.endswith("foot"):
                return own
        raise InputError(
            f"{self.path} is in feet, but the scan has no foot of its own that would tell which. "
            "US survey feet and international feet differ by a metre at map coordinates. "
            f"{say} us-ft or intl-ft."
        )

    def _metres(self, table: Table, columns: list[int], units: tuple[str, str]) -> Floats:
        values_m = table.numbers(*columns) * [METRES_PER_UNIT[units[n]] for n in (0, 0, 1)]
        for row in np.flatnonzero(~(abs(values_m) < _LARGEST_M).all(1))[:1]:
            cause = "has a coordinate that is not finite, or is far too large"
            raise table.layout.format.refusal(table.line_numbers[row], cause)
        return values_m


def _unqualified(heading: str) -> tuple[str, str]:
    """Split a heading such as ``ScanX (m)`` into whose coordinate it is, and the rest."""
    words = words_of(re.sub(r"(?<=[a-z]{3})(?=[A-Z])", " ", heading).casefold())
    qualifiers = _SCAN_WORDS | _SURVEY_WORDS - ({"survey"} if "us" in words else set())
    rest = " ".join(word for word in words if word not in qualifiers)
    return "scan" if _SCAN_WORDS & set(words) else "survey", rest


def _meaning(heading: str) -> tuple[str, str] | None:
    side, rest = _unqualified(heading)
    return (side, axis) if (axis := axis_of(rest)[0]) else None


def _unit_text(heading: str) -> str | None:
    """The unit of an axis. Feet are given as they are spelled, since a bare "ft" is open."""
    axis, _, unit = axis_of(rest := _unqualified(heading)[1])
    if unit == "foot":
        unit = "intl-ft" if _INTERNATIONAL.search(rest) else "ft"
    return unit if axis else None


def _id_column(headings: list[str]) -> int | None:
    words = list(map(squeezed, headings))
    if named := [words.index(word) for word in _ID_WORDS.split() if word in words]:
        return named[0]
    return None if _meaning(headings[0]) or headings[0].lower() in ("-", "_", "skip") else 0


def _swapped(survey: Survey) -> Survey:
    order, columns = [1, 0, 2], survey.columns.translate(str.maketrans("xy", "yx"))
    xyz_m, picked_m = survey.xyz_m[:, order], survey.picked_m[:, order]
    return replace(survey, xyz_m=xyz_m, picked_m=picked_m, columns=columns, named=False)
