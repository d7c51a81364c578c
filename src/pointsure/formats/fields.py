"""The standard fields: their names, and the types in which every reader gives them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pointsure.core.cloud import NORMALS as NORMALS
from pointsure.core.cloud import STATION as STATION
from pointsure.core.cloud import Fields
from pointsure.core.notices import warn

COLOURS = ("red", "green", "blue")
_TIMES = ("gpstime", "time", "timestamp", "worldtime", "times", "t")

# The largest value of each whole-numbered field, as in LAS 1.4.
LARGEST = {
    "intensity": 65535,
    "classification": 255,
    STATION: 65535,
    "user_data": 255,
    "nir": 65535,
    "return_number": 15,
    "number_of_returns": 15,
    "scanner_channel": 3,
    "scan_direction_flag": 1,
    "edge_of_flight_line": 1,
    "synthetic": 1,
    "key_point": 1,
    "withheld": 1,
    "overlap": 1,
}

_SPELLINGS = (
    {name.replace("_", ""): name for name in (*LARGEST, *COLOURS, "gps_time")}
    | {spelling: name for name in COLOURS for spelling in (name[0], f"diffuse{name}")}
    | {"class": "classification", "rf": "red", "gf": "green", "bf": "blue"}
    | {name: name for name in (*"xyz", *NORMALS)}
)


def squeezed(name: str) -> str:
    """The name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name).casefold()


def time_fields(names: Iterable[str]) -> list[str]:
    """The names under which exporters store a point's time, the likeliest first.

    There may be several: most LAS formats have a ``gps_time`` even where it is all zeros.
    """
    plain = {name: squeezed(name).removeprefix("scalar") for name in names}
    return [name for time in _TIMES for name in plain if plain[name] == time]


def standard_names(names: Iterable[str]) -> list[str]:
    """Respell the standard fields. A name that is taken keeps its spelling, or is numbered."""
    names = list(names)
    taken = set(names)
    if sum(_SPELLINGS.get(squeezed(name)) in COLOURS for name in names) < 3:
        taken |= set(COLOURS)  # A lone "b" is no colour.
    for place, name in enumerate(names):
        standard = _SPELLINGS.get(squeezed(name), name)
        if standard not in taken:
            names[place] = standard
            taken.add(standard)
    return distinct(names)


def distinct(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """Number the names that repeat: a, a_2, a_3."""
    used, result, counts = set(taken), [], dict[str, int]()
    for name in names:
        choice = name
        while choice in used:
            counts[name] = counts.get(name, 1) + 1
            choice = f"{name}_{counts[name]}"
        used.add(choice)
        result.append(choice)
    return result


def flattened(fields: Fields) -> Fields:
    """Give each element of an array field its own field: name_0, name_1 and so on."""
    flat: Fields = {}
    for name, values in fields.items():
        if values.ndim == 1:
            flat[name] = values
        else:
            names = distinct((f"{name}_{i}" for i in range(values.shape[1])), [*fields, *flat])
            flat |= zip(names, values.T, strict=True)
    return flat


def shared_fields(every: list[Fields], whose: str) -> Fields:
    """Join empty fields. Zeros in place of a missing one would pass for data, so it is left out."""
    shared, partial = {}, []
    for name in dict.fromkeys(name for fields in every for name in fields):
        empties = [fields[name] for fields in every if name in fields]
        if len(empties) == len(every) and len({empty.shape for empty in empties}) == 1:
            shared[name] = np.concatenate(empties)
        else:
            partial.append(name)
    if partial:
        warn(f"Only some of {whose} have {', '.join(partial)}; these fields are left out.")
    return shared


@dataclass
class _Span:
    low: float = np.inf
    high: float = -np.inf
    whole: bool = True


class FieldSurvey:
    """Watches a file's standard fields go by, then puts them in their standard types.

    A field whose values do not fit, such as an intensity of 0.37, stays as it is.
    """

    def __init__(self) -> None:
        self.spans: dict[str, _Span] = {}

    def add(self, fields: Fields) -> None:
        for name, values in fields.items():
            if (name in LARGEST or name in COLOURS) and values.ndim == 1:
                span = self.spans.setdefault(name, _Span())
                if len(values):
                    span.low = min(span.low, float(np.fmin.reduce(values)))
                    span.high = max(span.high, float(np.fmax.reduce(values)))
                    if values.dtype.kind == "f":
                        span.whole &= bool((values == np.rint(values)).all())

    def tidy(self, name: str, values: NDArray[Any]) -> NDArray[Any]:
        span = self.spans.get(name)
        if span is None or span.low < 0:
            return values
        if name in COLOURS:
            return self._colour(values)
        if span.whole and span.high <= LARGEST[name]:
            return values.astype(np.min_scalar_type(LARGEST[name]), copy=False)
        return values

    def _colour(self, values: NDArray[Any]) -> NDArray[Any]:
        high = max(self.spans[name].high for name in COLOURS if name in self.spans)
        if values.dtype == np.uint16 or high > 65535 or not set(COLOURS) <= set(self.spans):
            return values
        if values.dtype == np.uint8:
            return values * np.uint16(257)
        full = 65535 if high > 255 else 1 if high <= 1 and values.dtype.kind == "f" else 255
        return np.rint(np.nan_to_num(values) * (65535 / full)).astype(np.uint16)
