"""How each field is coloured. The maps, the still and the 3D view all follow it.

A size runs through blues, which differ in lightness alone, and what is past its limit is orange.
Both stay apart for colour-blind readers.
"""

from dataclasses import dataclass, field, replace
from itertools import cycle

import numpy as np
from numpy.typing import NDArray

from pointsure.acceptance.loa import LEVELS
from pointsure.acceptance.settings import LOA_LIMITS_MM
from pointsure.core.cloud import Fields
from pointsure.report.charts import round_up
from pointsure.report.findings import JUDGED, Findings, Json

ALARM, NO_VALUE = "#f5891f", "#cbc7c0"
BLUES = ("#c3e8f7", "#7cc0e8", "#3f8fcf", "#1f5aa6")
_ORANGES = ("#ffa938", "#c43c00")
_SIGNED = ("#1b4a8c", "#6db6e2", "#f4f1ea", "#f5a85f", "#a53f05")
# Paul Tol's muted palette, then some of Okabe and Ito's.
_CLASSES = (
    "#88ccee", "#ddcc77", "#332288", "#cc6677", "#117733", "#aa4499", "#44aa99",
    "#882255", "#999933", "#e69f00", "#0072b2", "#555555", "#d55e00", "#f0e442",
)  # fmt: skip

LOA_BANDS = {
    level: (
        f"LOA{level}",
        f"up to {LOA_LIMITS_MM[level]:g} mm" if level in LOA_LIMITS_MM else "over 50 mm",
    )
    for level in LEVELS
}
LOA_COLOURS = dict(zip(LEVELS, (*BLUES, ALARM), strict=True))

_SIZES = {
    JUDGED: "Measured distance, else estimated bound",
    "c2c_mm": "Measured distance",
    "error_p95_mm": "Estimated 95% bound",
    "error_mm": "Estimated error",
    "abs_error_mm": "Miss of the estimate",
}
_SIGNED_SIZES = {"distance_mm": "Measured distance, signed", "residual_mm": "Measured − estimated"}
_DOUBTS = {
    "u_total": "Uncertainty of the label",
    "u_aleatoric": "Uncertainty from the data",
    "u_epistemic": "Uncertainty from the model",
    "set_size": "Classes needed for 95%",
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


def choose_scales(findings: Findings, fields: Fields) -> dict[str, Scale]:
    """A scale for each field that is worth showing. The first is the page's own choice."""
    scales = _accuracy_scales(findings, fields) if findings.accuracy else []
    if name := findings.class_field:
        codes = map(int, (findings.labels or {}).get("classes") or _codes(fields[name]))
        named = {c: (findings.class_name(c), hue) for c, hue in zip(codes, cycle(_CLASSES))}
        scales.append(Scale(name, "Class", codes=named))
    if findings.labels:
        scales += _label_scales(findings, findings.labels, fields)
    return {scale.name: scale for scale in scales if scale.name in fields}


def _accuracy_scales(findings: Findings, fields: Fields) -> list[Scale]:
    top_mm = findings.tolerance_mm or _top(fields[JUDGED], 0.97)
    missing = {JUDGED: "neither measured nor estimated", "error_p95_mm": "", "error_mm": ""}
    scales = [
        Scale(
            name, title, "mm", 0, top_mm, past=2 * top_mm, missing=missing.get(name, "not measured")
        )
        for name, title in _SIZES.items()
    ]
    assessed = findings.of("assess")
    if assessed and not assessed["reference"]:
        title = "Estimated 95% bound, where it applies"
        scales[0] = replace(scales[0], title=title, missing="model does not apply")
    elif not (assessed and assessed["figures"]["estimated_level"]):
        del scales[0]  # It is the measured distance again.
    scales += [
        Scale(name, title, "mm", -top_mm, top_mm, _SIGNED, "far", missing="not measured")
        for name, title in _SIGNED_SIZES.items()
    ]
    if findings.tolerance_mm:
        title = f"Chance of being within {findings.tolerance_mm:g} mm"
        scales.append(Scale("within_tolerance", title, "", 0.5, 1, BLUES[::-1], "low", 0))
    levels = {level: (", ".join(band), LOA_COLOURS[level]) for level, band in LOA_BANDS.items()}
    applies = {1: ("applies", BLUES[1]), 0: ("does not apply", ALARM)}
    seen = {0: ("measured", BLUES[2]), 1: ("unseen", ALARM), 2: ("out of reach", NO_VALUE)}
    folds = zip(_codes(fields.get("fold", np.empty(0))), cycle(_CLASSES))
    return [
        *scales,
        Scale("loa", "Estimated Level of Accuracy", codes=levels),
        Scale("applicable", "Where the model applies", codes=applies),
        Scale("unmatched", "What the reference saw", codes=seen),
        Scale("fold", "Fold", codes={fold: (f"fold {fold}", hue) for fold, hue in folds}),
    ]


def _label_scales(findings: Findings, labels: Json, fields: Fields) -> list[Scale]:
    doubtful, unit = labels["doubtful_below"], "nats" if labels["measure"] == "pe" else ""
    scales = [Scale("confidence", "Confidence", "", doubtful, 1, BLUES[::-1], "low", 0)]
    for name, title in _DOUBTS.items():
        if name == "set_size":
            scales.append(Scale(name, title, "", 1, max(int(fields[name].max()), 2)))
        else:
            scales.append(Scale(name, title, unit, 0, _top(fields[name], 0.99)))
    for code in labels["classes"]:
        scales.append(Scale(f"p_{code}", f"Probability of {findings.class_name(code)}"))
    return scales


def _top(values: NDArray[np.floating], share: float) -> float:
    known = values[np.isfinite(values)]
    return round_up(max(float(np.quantile(known, share)), 1e-3)) if len(known) else 50.0


def _codes(values: NDArray[np.number]) -> list[int]:
    return [int(code) for code in np.unique(values[np.isfinite(values)])]


def _rgb(colour: str) -> NDArray[np.uint8]:
    return np.frombuffer(bytes.fromhex(colour[1:]), np.uint8)
