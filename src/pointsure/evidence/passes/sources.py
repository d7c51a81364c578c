"""Choosing what tells a scan's passes apart: stations, an id, the input files or time."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

import numpy as np

from pointsure.core.arrays import Floats
from pointsure.core.cloud import FILE, STATION, Cloud, Fields, station_places_m
from pointsure.core.errors import InputError, option
from pointsure.core.notices import warn
from pointsure.evidence.passes.sample import MAX_PASSES, PassSample
from pointsure.evidence.passes.trajectory import Trajectory
from pointsure.evidence.passes.windows import Windows
from pointsure.formats.fields import time_fields


@dataclass(frozen=True, eq=False)
class Offer:
    """What a scan has that may tell its passes apart."""

    scan_name: str
    metres_per_unit: Floats
    id_fields: dict[str, str]
    """The field of each source of ids, the likeliest source first."""
    time_fields: list[str]
    asked: str = "auto"
    names: dict[str, dict[int, str]] = field(default_factory=dict)
    """For some sources, what each id is called."""
    stations_m: dict[int, Floats] = field(default_factory=dict)
    trajectory: Trajectory | None = None
    time_offset_s: float | None = None
    """That of the clock of ``gps_time``, if the scan states it."""

    @classmethod
    def of(
        cls,
        template: Cloud,
        file_names: list[str],
        asked: str = "auto",
        trajectory: Trajectory | None = None,
    ) -> "Offer":
        """``asked`` is auto, none, file, time or the name of a field."""
        name, scalars = template.name, [n for n, each in template.fields.items() if each.ndim == 1]
        times, ids = time_fields(scalars), {}
        stations = [each for each in template.stations if not each.made_up]
        if STATION in scalars and (stations or not template.stations):
            ids["stations" if stations else STATION] = STATION
        if len(file_names) > 1:
            ids["file"] = FILE
        if asked in times:
            times, asked = [asked], "time"
        if not times and (asked == "time" or trajectory):
            raise InputError(
                f"{name} has no field of time (found: {', '.join(scalars) or 'none'}), which "
                f"{option('trajectory') if trajectory else option('passes', 'time')} needs. Export "
                "it with time."
            )
        if asked == "file" and "file" not in ids:
            raise InputError(
                f"{option('passes', 'file')} needs several files, but {name} is only one."
            )
        if asked in ("none", "time"):
            ids = {}
        elif asked == "file":
            ids = {"file": FILE}
        elif asked in scalars:
            ids = {"stations" if stations and asked == STATION else asked: asked}
        elif asked != "auto":
            choices = ", ".join(["auto", "none", "file", "time", *scalars])
            raise InputError(
                f"{option('passes')} is {asked!r}, but {name} has no such field. Choose from "
                f"{choices}."
            )
        names = {
            "stations": {each.number: each.name for each in template.stations if each.name},
            "file": dict(enumerate(file_names)),
        }
        factors, stations_m = template.metres_per_unit, station_places_m(template)
        times = [] if asked == "none" and not trajectory else times
        return cls(
            name, factors, ids, times, asked, names, stations_m, trajectory, template._time_offset_s
        )

    @property
    def may_have_passes(self) -> bool:
        return self.asked != "none" and bool(self.id_fields or self.time_fields)

    @property
    def fields(self) -> list[str]:
        stations = [STATION] if len(self.stations_m) > 1 else []
        return list(dict.fromkeys([*self.id_fields.values(), *self.time_fields, *stations]))


@dataclass(frozen=True, eq=False)
class Passes:
    source: str
    id_field: str | None
    time_field: str | None
    windows: Windows

    def locate(self, fields: Fields) -> Floats:
        ids, times = (fields[name] if name else None for name in (self.id_field, self.time_field))
        return self.windows.locate(ids, times)


def usable_time(offer: Offer, sample: PassSample, restarting: Collection[str] = ()) -> str | None:
    """Return the first field of time that runs on. If one is needed and none does, refuse."""
    for name in offer.time_fields:
        if name in restarting:
            warn(
                f"The {name} of {offer.scan_name} starts again with each frame, so it is not used."
            )
            continue
        times = sample.fields[name][np.isfinite(sample.fields[name])]
        if 2 * len(times) > len(sample.xyz_m) and times.min() < times.max():
            return name
        if len(times) < len(sample.xyz_m) and offer.asked == "auto" and not offer.trajectory:
            warn(f"The {name} of {offer.scan_name} is mostly missing, so it is not used.")
    if offer.asked == "time" or offer.trajectory:
        raise InputError(
            f"The {offer.time_fields[0]} of {offer.scan_name} starts again with each frame, or is "
            "constant or mostly missing, but "
            f"{option('trajectory') if offer.trajectory else option('passes', 'time')} needs it. "
            "Export the scan with its times."
        )
    return None


def candidates(
    offer: Offer, sample: PassSample, ids: dict[str, Floats], time_field: str | None, count: int
) -> Iterator[tuple[Passes, Passes]]:
    """Yield each source twice: by itself, to try for overlap, and in ``count`` windows of time."""
    times = sample.fields[time_field].astype(float) if time_field else None
    for source, name in offer.id_fields.items():
        if len(ids[name]) > MAX_PASSES:
            message = f"{offer.scan_name} has more than {MAX_PASSES:,} values of {source}"
            if offer.asked != "auto":
                raise InputError(
                    f"{message}, which is too many passes. Choose another {option('passes')}."
                )
            warn(f"{message}, so they are not taken for passes.")
        elif len(ids[name]) > 1:
            rigid = Passes(
                source, name, None, Windows.plan(ids[name], sample.fields[name], None, 1)
            )
            stood_still = source == "stations" and len(offer.stations_m) == len(ids[name])
            if times is None or stood_still or not np.isfinite(times).all():
                yield rigid, rigid
            else:
                windows = Windows.plan(ids[name], sample.fields[name], times, count)
                yield rigid, Passes(source, name, time_field, windows)
    if times is not None and offer.asked in ("auto", "time"):
        timed = Passes("time", None, time_field, Windows.plan(None, None, times, count))
        yield timed, timed
