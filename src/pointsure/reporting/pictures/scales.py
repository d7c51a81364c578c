"""How each field is coloured. The maps, the still and the 3D view all follow it.

A size runs through blues, which differ in lightness alone, and what is past its limit is orange.
Both stay apart for colour-blind readers.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import cycle

import numpy as np
from numpy.typing import NDArray

from pointsure.core.cloud import Fields
from pointsure.core.fields import FIELDS, LOA_LIMITS_MM, Field
from pointsure.reporting.pictures.axes import round_up
from pointsure.reporting.pictures.sample import JUDGED
from pointsure.reporting.results import Results
from pointsure.verdict.loa import LEVELS

ALARM, NO_VALUE = "#f5891f", "#cbc7c0"
BLUES = ("#c3e8f7", "#7cc0e8", "#3f8fcf", "#1f5aa6")
DETECTED = "detected_mm"
"""The page's own field: the change where it is significant, and else 0."""
_UNDETECTED = "#a9adb3"
_ORANGES = ("#ffa938", "#c43c00")
_SIGNED = ("#1b4a8c", "#6db6e2", "#f4f1ea", "#f5a85f", "#a53f05")
# Paul Tol's muted palette, then some of Okabe and Ito's.
_CLASSES = (
    "#88ccee", "#ddcc77", "#332288", "#cc6677", "#117733", "#aa4499", "#44aa99",
    "#882255", "#999933", "#e69f00", "#0072b2", "#555555", "#d55e00", "#f0e442",
)  # fmt: skip
CODE_COLOURS = _CLASSES

LOA_BANDS = {
    level: (
        f"LOA{level}",
        f"up to {LOA_LIMITS_MM[level]:g} mm" if level in LOA_LIMITS_MM else "over 50 mm",
    )
    for level in LEVELS
}
LOA_COLOURS = dict(zip(LEVELS, (*BLUES, ALARM), strict=True))

_CODE_COLOURS = {
    "loa": tuple(LOA_COLOURS.values()),
    "element_state": (NO_VALUE, BLUES[1], "#ddcc77", _ORANGES[1], "#555555", BLUES[3]),
    "applicable": (BLUES[1], ALARM),
    "label_applicable": (BLUES[1], ALARM),
    "significant": (NO_VALUE, ALARM),
    "change_status": (BLUES[0], _ORANGES[1], BLUES[3], _UNDETECTED, NO_VALUE),
    "outlier": (NO_VALUE, _ORANGES[0], _ORANGES[1], BLUES[3]),
    "surface": (NO_VALUE, *_CLASSES * 100),
    "unmatched": (BLUES[2], ALARM, NO_VALUE),
}


@dataclass(frozen=True)
class Scale:
    """Either a ramp from ``low`` to ``high``, or a colour for each code."""

    name: str
    title: str
    unit: str = ""
    low: float = 0
    high: float = 1
    stops: tuple[str, ...] = BLUES
    worse: str = "high"
    """Which values are bad: high, low, or far from zero."""
    past: float | None = None
    """Past the bad end come oranges, which deepen up to this value."""
    missing: str = ""
    """What it means that a point has no value."""
    codes: dict[int, tuple[str, str]] = field(default_factory=dict)
    """The name and the colour of each."""

    @property
    def ramp(self) -> list[tuple[float, str]]:
        """Values and their colours, in rising order. A limit itself is still blue."""
        ramp = list(zip(np.linspace(self.low, self.high, len(self.stops)), self.stops, strict=True))
        if self.name == DETECTED:
            least, (_, cool, _, warm, _) = 1e-6 * self.high, self.stops
            ramp[1:4] = (-least, cool), (0, _UNDETECTED), (least, warm)
        if self.past is not None:
            limit = self.low if self.worse == "low" else self.high
            ramp += zip((np.nextafter(limit, self.past), self.past), _ORANGES, strict=True)
        return sorted((float(value), colour) for value, colour in ramp)

    def colours(self, values: NDArray[np.number]) -> NDArray[np.uint8]:
        """Return (n, 3)."""
        found = np.tile(_rgb(NO_VALUE), (len(values), 1))
        for code, (_, colour) in self.codes.items():
            found[values == code] = _rgb(colour)
        if not self.codes:
            known, (knots, colours) = np.isfinite(values), zip(*self.ramp, strict=True)
            for channel, levels in enumerate(np.transpose([_rgb(each) for each in colours])):
                found[known, channel] = np.interp(values[known], knots, levels).round()
        return found


def choose_scales(results: Results, fields: Fields) -> dict[str, Scale]:
    """A scale for each of the fields, in the order of their table. The page opens on the first."""
    rows = {name: _row(results, name) for name in fields}
    # Without both a reference and a model, JUDGED only repeats another field.
    if results.assessed and results.training and not results.assessed.reference:
        title = "Estimated 95% bound, where it applies"
        rows[JUDGED] = replace(rows[JUDGED], title=title, missing="model does not apply")
    elif len(rows) > 1 and not (
        "c2c_mm" in rows and results.accuracy and results.accuracy.figures.estimated_level
    ):
        rows.pop(JUDGED, None)
    order = [JUDGED, DETECTED, *FIELDS]
    names = sorted(rows, key=lambda name: order.index(rows[name].name))
    return {name: _scale(results, name, rows[name], fields) for name in names}


def unit_scale(row: Field) -> Scale:
    """For a field that no summary describes. The app stretches it to the values that it meets."""
    scale = Scale(row.name, row.title, row.unit, missing=row.missing)
    match row.scale:
        case "size":
            return replace(scale, past=2)
        case "signed":
            return replace(scale, low=-1, stops=_SIGNED, worse="far")
        case "chance":
            return replace(scale, low=0.5, stops=BLUES[::-1], worse="low", past=0)
    levels = {level: ", ".join(band) for level, band in LOA_BANDS.items()}
    names = levels if row.name == "loa" else row.codes
    named = zip(names.items(), cycle(_CODE_COLOURS.get(row.name, _CLASSES)))
    return replace(scale, codes={code: (text, colour) for (code, text), colour in named})


def _row(results: Results, name: str) -> Field:
    """The field's row in the table, with the title that suits this page."""
    if name == JUDGED:
        title = "Measured distance, else estimated bound"
        return Field(name, title, "size", "mm", missing="neither measured nor estimated")
    if name == DETECTED:
        title = "Change; grey is under the level of detection"
        return replace(FIELDS["change_mm"], name=name, title=title)
    if name == results.class_field != "label":
        return replace(FIELDS["label"], title=f"Class, by {name}" if results.labels else "Class")
    if name == "within_tolerance":
        return replace(FIELDS[name], title=f"Chance of being within {results.limit}")
    if name in FIELDS:
        return FIELDS[name]
    stem, _, code = name.rpartition("_")
    row = FIELDS[f"{stem}_<code>"]
    return replace(row, title=row.title.replace("class <code>", results.class_name(int(code))))


def _scale(results: Results, name: str, row: Field, fields: Fields) -> Scale:
    values, labels = fields[name], results.labels
    scale = Scale(name, row.title, row.unit, missing=row.missing)
    match row.scale:
        case "size" | "signed":
            top = results.tolerance_mm or _top(abs(fields.get(JUDGED, values)), 0.97)
            if results.changed and row.scale == "signed":
                moved = (fields["change_region"] > 0) & (fields["significant"] > 0)
                top = _top(abs(values[moved]), 0.8) if moved.any() else _top(abs(values), 0.99)
            if row.scale == "size":
                return replace(scale, high=top, past=2 * top)
            return replace(scale, low=-top, high=top, stops=_SIGNED, worse="far")
        case "chance":
            low = labels.doubtful_below if labels and name == "confidence" else 0.5
            return replace(scale, low=low, stops=BLUES[::-1], worse="low", past=0)
        case "share":
            return scale
        case "count":
            return replace(scale, low=1, high=max(int(values.max()), 2))
        case "uncertainty":
            unit = "nats" if labels and labels.measure == "pe" and name.startswith("u_") else ""
            return replace(scale, unit=unit, high=_top(values, 0.99))
        case "codes":
            named = zip(
                _code_names(results, name, row, values).items(),
                cycle(_CODE_COLOURS.get(name, _CLASSES)),
            )
            return replace(scale, codes={code: (text, colour) for (code, text), colour in named})


def _code_names(
    results: Results, name: str, row: Field, values: NDArray[np.number]
) -> Mapping[int, str]:
    if name == "loa":
        return {level: ", ".join(band) for level, band in LOA_BANDS.items()}
    if name == "surface" and results.building:
        return {0: "none"} | {
            each.id: f"{each.kind} {each.id}" for each in results.building.surfaces
        }
    if row.name == "label":
        codes = results.labels.classes if results.labels and name == "label" else _codes(values)
        return {code: results.class_name(code) for code in codes}
    return row.codes or {code: f"{row.title.lower()} {code}" for code in _codes(values)}


def _top(values: NDArray[np.floating], share: float) -> float:
    known = values[np.isfinite(values)]
    return round_up(max(float(np.quantile(known, share)), 1e-3)) if len(known) else 50.0


def _codes(values: NDArray[np.number]) -> list[int]:
    return [int(code) for code in np.unique(values[np.isfinite(values)])]


def _rgb(colour: str) -> NDArray[np.uint8]:
    return np.frombuffer(bytes.fromhex(colour[1:]), np.uint8)
