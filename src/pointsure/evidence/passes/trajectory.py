"""The scanner's path as a file gives it, and the clock that it is on."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from pointsure.core.arrays import Floats
from pointsure.core.errors import InputError
from pointsure.formats.fields import time_fields
from pointsure.formats.text.columns import from_headings
from pointsure.formats.text.table import read_table
from pointsure.geometry.rays import ScannerPath

_GPS_OFFSET_S = 1e9
"""LAS stores GPS time less this."""


@dataclass(frozen=True, eq=False)
class Trajectory(ScannerPath):
    name: str

    @classmethod
    def read(cls, path: Path, metres_per_unit: Floats) -> "Trajectory":
        """Read a table with named columns, or one that starts with time, x, y and z."""
        table, columns = read_table(path), [0, 1, 2, 3]
        if table.header:
            names = list(from_headings(path, table.header).names)
            stamps = [name for name in table.header if re.search("sec|time|stamp", name.lower())]
            if not (timed := time_fields(table.header) + stamps):
                raise InputError(
                    f"{path.name} has no column of time (found: {', '.join(table.header)}). "
                    "Give a trajectory with the columns time, x, y and z."
                )
            columns = [table.header.index(timed[0]), *map(names.index, "xyz")]
        elif len(table.rows[0]) < 4:
            raise InputError(
                f"{path.name} has only {len(table.rows[0])} columns. "
                "Give a trajectory that starts with time, x, y and z."
            )
        values = table.numbers(*columns)
        values = values[np.isfinite(values).all(1)]
        times, rows = np.unique(values[:, 0], return_index=True)
        if len(times) < 2:
            raise InputError(f"{path.name} holds fewer than two times. Give the whole trajectory.")
        return cls(times, values[rows, 1:] * metres_per_unit, path.name)

    def on_clock_of(self, times: Floats, xyz_m: Floats, scan_name: str) -> "Trajectory":
        """Return it in the unit of these points' times. Refuse it if it is not theirs."""
        factors = (1.0, 1e-9, 1e-6, 1e-3, 1e9)
        clocks = [self.times * factor for factor in factors] + [self.times - _GPS_OFFSET_S]
        # In too large a unit, it would seem to cover any scan that starts at zero.
        for clock in (each for each in clocks if np.ptp(each) < 500 * np.ptp(times)):
            if np.mean((times >= clock[0]) & (times <= clock[-1])) >= 0.5:
                return replace(self, times=clock)._near(times, xyz_m, scan_name)
        raise InputError(
            f"{self.name} runs from {self.times[0]:,.3f} to {self.times[-1]:,.3f}, but the times "
            f"of {scan_name} run from {times.min():,.3f} to {times.max():,.3f}. "
            "Give the trajectory of this scan, on the same clock."
        )

    def _near(self, times: Floats, xyz_m: Floats, scan_name: str) -> "Trajectory":
        offsets_m = self.at(times) - xyz_m
        apart_m = np.nanmedian(np.linalg.norm(offsets_m[:, :2], axis=1))
        if apart_m > 2000 + np.ptp(xyz_m, axis=0).max():
            raise InputError(
                f"{self.name} lies {apart_m / 1000:,.1f} km from the points of {scan_name}. "
                "Give the trajectory in the scan's own coordinates and units."
            )
        return self
