"""Choosing what tells a scan's passes apart: stations, an id, the input files or time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from pointsure.core.arrays import Floats, Integers, Mask
from pointsure.core.cloud import FILE, ROW, STATION, Cloud, Fields, station_places_m
from pointsure.core.errors import InputError, option
from pointsure.core.history import History
from pointsure.core.notices import warn
from pointsure.core.words import listed
from pointsure.evidence.passes.sample import (
    MAX_PASSES,
    Chunks,
    PassSample,
    frame_starts,
)
from pointsure.evidence.passes.trajectory import Trajectory
from pointsure.evidence.passes.windows import Windows
from pointsure.formats.fields import time_fields
from pointsure.formats.restarts import is_too_brief, restarting_times

FRAME_S, FEW_PASSES = 2.0, 10
"""Passes that follow each other faster than this are the frames of one walk, unless they are few.
Stations whose times all start at zero seem to do so too."""
MOST_STATIONS = 100
"""With no time and no poses to tell by, more ids than this are frames."""
_FEWEST_IN_FRAME = 20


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
    mends: bool = False
    """The moves are going to be made, so none that is in doubt may be among them."""
    fixed: Sequence[str] = ()
    """The ids or names of the passes that must not move."""
    history: History = field(default_factory=History)
    in_order: bool = True
    """Whether the points may still be in the order of their scanning. In COPC they are not."""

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
        offer = cls(
            name, factors, ids, times, asked, names, stations_m, trajectory, template._time_offset_s
        )
        by_place = template._history.reordered or (template._origin and template._origin.is_copc)
        return replace(offer, history=template._history, in_order=not by_place)

    @property
    def may_have_passes(self) -> bool:
        return self.asked != "none" and bool(self.id_fields or self.time_fields)

    @property
    def fields(self) -> list[str]:
        stations = [STATION] if len(self.stations_m) > 1 else []
        times = [*self.time_fields, ROW] if self.time_fields else []
        return list(dict.fromkeys([*self.id_fields.values(), *times, *stations]))


@dataclass(frozen=True, eq=False)
class Timing:
    """What tells the order in which the points were scanned."""

    field: str | None = None
    frame_starts: Integers | None = None
    """If the field starts again with each frame, the rows where it does."""

    @property
    def reads(self) -> str | None:
        return self.field if self.frame_starts is None else ROW

    def times(self, fields: Fields) -> Floats | None:
        if self.frame_starts is not None:
            return np.searchsorted(self.frame_starts, fields[ROW], "right").astype(float)
        return fields[self.field].astype(float) if self.field else None


@dataclass(frozen=True, eq=False)
class Passes:
    source: str
    id_field: str | None
    timing: Timing
    windows: Windows

    @property
    def time_field(self) -> str | None:
        return self.timing.field if self.timing.frame_starts is None else "frame number"

    @property
    def are_frames(self) -> bool:
        """Whether they follow each other so fast that neighbours share their errors."""
        windows = self.windows
        if self.source == "stations" or not windows.track_of.any():
            return self.source != "stations"
        if windows.clock is None:
            return len(windows) > MOST_STATIONS
        starts = np.sort(windows.elapsed[np.unique(windows.track_of, return_index=True)[1]])
        return len(starts) > FEW_PASSES and bool(np.median(np.diff(starts)) < FRAME_S)

    def locate(self, fields: Fields) -> Floats:
        return self.windows.locate(*self._told(fields))

    def places(self, fields: Fields) -> Floats:
        return self.windows.places(*self._told(fields))

    def cut_at(self, jumps: Sequence[float], fields: Fields) -> "Passes":
        """Lay the windows again, over the same sample."""
        windows = Windows.plan(self.windows.ids, *self._told(fields), len(self.windows), jumps)
        return replace(self, windows=windows)

    def _told(self, fields: Fields) -> tuple[Floats | None, Floats | None]:
        return fields[self.id_field] if self.id_field else None, self.timing.times(fields)


def pass_names(offer: Offer, passes: Passes) -> list[str]:
    windows, known = passes.windows, offer.names.get(passes.source, {})
    if windows.ids is None:
        return [str(number + 1) for number in range(windows.pass_of.max() + 1)]
    names = [known.get(each, f"{each:.12g}") for each in windows.ids.tolist()]
    distinct = len(set(names)) == len(names)
    return names if distinct else [f"{name} ({n})" for n, name in enumerate(names, 1)]


def fixed_windows(offer: Offer, passes: Passes) -> Mask:
    """A pass goes by its name, and a station also by its number."""
    names, ids = pass_names(offer, passes), passes.windows.ids
    numbers = {name.casefold(): row for row, name in enumerate(names)}
    if ids is not None and passes.source == "stations":
        numbers = {f"{each:.12g}": row for row, each in enumerate(ids.tolist())} | numbers
    if unknown := [name for name in offer.fixed if name.casefold() not in numbers]:
        raise InputError(
            f"{option('fixed_passes')} names {unknown[0]!r}, but by {passes.source} the scanner "
            f"passes of {offer.scan_name} are {listed(names, 8)}. Name one of those, or choose "
            f"another {option('passes')}."
        )
    return np.isin(passes.windows.pass_of, [numbers[name.casefold()] for name in offer.fixed])


def find_timing(offer: Offer, sample: PassSample, chunks: Chunks) -> Timing:
    """Take the first field of time that runs on, or else the frames of one that starts again."""
    if offer.history.reordered:  # The nodes of an octree can look just like frames.
        restarting = [
            name
            for name in offer.time_fields
            if name in offer.history.frame_times or is_too_brief(sample.fields[name])
        ]
    else:
        restarting = restarting_times(chunks(), offer.time_fields)
    for name in (each for each in offer.time_fields if each not in restarting):
        times = sample.fields[name][np.isfinite(sample.fields[name])]
        if 2 * len(times) > len(sample.xyz_m) and times.min() < times.max():
            return Timing(name)
        if len(times) < len(sample.xyz_m) and offer.asked == "auto" and not offer.trajectory:
            warn(f"The {name} of {offer.scan_name} is mostly missing, so it is not used.")
    for name in () if offer.trajectory else restarting:
        starts = frame_starts(chunks, name)
        # In a file that is not in the order of its times, they fall every few points.
        if offer.in_order and 1 < len(starts) < (sample.fields[ROW].max() + 1) / _FEWEST_IN_FRAME:
            return Timing(name, starts)
        warn(
            f"The {name} of {offer.scan_name} starts again with each frame, but the frames are "
            "mixed, so it is not used."
        )
    if offer.asked == "time" or offer.trajectory:
        raise InputError(
            f"The {offer.time_fields[0]} of {offer.scan_name} starts again with each frame, or is "
            "constant or mostly missing, but "
            f"{option('trajectory') if offer.trajectory else option('passes', 'time')} needs it. "
            "Export the scan with its times."
        )
    return Timing()


def candidates(
    offer: Offer, sample: PassSample, ids: dict[str, Floats], timing: Timing, count: int
) -> Iterator[tuple[Passes, Passes]]:
    """Yield each source twice: by itself, to try for overlap, and in ``count`` windows of time."""
    times = timing.times(sample.fields)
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
                source, name, Timing(), Windows.plan(ids[name], sample.fields[name], None, 1)
            )
            stood_still = source == "stations" and len(offer.stations_m) == len(ids[name])
            if times is None or stood_still or not np.isfinite(times).all():
                yield rigid, rigid
            else:
                windows = Windows.plan(ids[name], sample.fields[name], times, count)
                yield rigid, Passes(source, name, timing, windows)
    if times is not None and offer.asked in ("auto", "time"):
        timed = Passes("time", None, timing, Windows.plan(None, None, times, count))
        yield timed, timed
