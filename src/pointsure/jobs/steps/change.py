"""The step of ``change``: scales, a level of detection, each core point's change, and regions."""

from dataclasses import replace
from typing import Any

import numpy as np

from pointsure.acceptance.rounding import mm
from pointsure.compare.change import level as levels
from pointsure.compare.change.measuring import Epochs
from pointsure.compare.change.points import WITHHELD_CODE, Comparison, own_normals
from pointsure.compare.change.regions import COLUMNS, ChangeCells
from pointsure.compare.change.scales import choose_scales, radius_holding
from pointsure.compare.change.settings import ChangeSettings
from pointsure.compare.shape import even_sample, length
from pointsure.core.cloud import NORMALS, STATION, WITHHELD, Cloud, Fields
from pointsure.core.errors import InputError
from pointsure.core.fields import field_types
from pointsure.core.notices import stage, warn
from pointsure.engine.cutting import Selection, TiledCloud
from pointsure.engine.runner import Engine
from pointsure.engine.tiles import StoredSets
from pointsure.errormodel.trained import TrainedErrorModel
from pointsure.formats.source import Source
from pointsure.formats.units import require_same_frame
from pointsure.jobs.common.inputs import load_cloud
from pointsure.jobs.common.pipeline import JobStep
from pointsure.jobs.common.run import Table
from pointsure.jobs.steps.epochs import EpochInput, station_places
from pointsure.spatial.normals import Orientation
from pointsure.spatial.tree import Floats, snapped
from pointsure.stats.distribution import Distribution
from pointsure.summaries.change import ChangeCounts, LevelRecord

_AREA_POINTS = 50
_WAYS_OUT = (
    "Mark ground that did not move with --stable, align the epochs with --register, "
    "or state their --registration-error-mm."
)


class MeasureChange(JobStep):
    """The job's cloud is ``core``, or AFTER if that is None."""

    writes = field_types(["change_mm", "lod95_mm", "significant", "change_status", "change_region"])

    def __init__(
        self,
        before: Source,
        after: Source,
        core: Source | None,
        stable: Source | None,
        settings: ChangeSettings,
        model: TrainedErrorModel | None,
    ) -> None:
        for other in filter(None, (before, core, stable)):
            require_same_frame(after.template, other.template)
        learning, estimator = settings.lod == "calibrated", model.estimator if model else None
        self._before, self._after = (EpochInput(s, learning, estimator) for s in (before, after))
        self._own_core, self._stable, self._chosen = bool(core), stable, settings
        self._modelled = bool(model)
        self.reads = [*NORMALS, *([STATION] if core else self._after.reads)]
        self.sources = list(filter(None, (before, core and after, stable)))
        self.settings = {"change": settings, "model": model and model.fingerprint()}
        self.tables, self.skipped_values = (
            {"regions": self._table},
            {"change_status": WITHHELD_CODE},
        )
        self._change, self._lod = Distribution(), Distribution()
        self._statuses, self._significant = np.zeros(WITHHELD_CODE, np.int64), 0

    def run(self, engine: Engine, cloud: TiledCloud) -> StoredSets:
        self._before.load(engine)
        self._after.load(engine, None if self._own_core else cloud)
        with stage("Choosing scales and normals"):
            comparison = self._compare(cloud)
        if self._chosen.lod == "calibrated":
            comparison = replace(comparison, level=self._learn_level(engine, comparison))
        results = engine.apply("Measuring change", "change", comparison.measure_core, cloud)
        if not any(np.isfinite(tile["change_mm"]).any() for tile in results):
            raise self._no_overlap(f"No core point of {cloud.source.name} has")
        self._find_regions(engine, cloud, comparison, results)
        return results

    def finish(self, chunk: Cloud, found: Fields, fields: Fields) -> Fields:
        self._change.add(found["change_mm"])
        self._lod.add(found["lod95_mm"])
        self._statuses += np.bincount(found["change_status"], minlength=WITHHELD_CODE)
        self._significant += int(found["significant"].sum())
        return found | {"change_region": self._cells.numbers(snapped(chunk.xyz_m), found)}

    def summary(self) -> dict[str, Any]:
        measured, *others = self._statuses.tolist()
        return {
            "before": self._before.record,
            "after": self._after.record,
            "scales": self._scales,
            "level": self._level,
            "counts": ChangeCounts(measured, self._significant, *others),
            "change": self._change.statistics(),
            "lod95": self._lod.statistics(),
            "regions": self._regions,
            "explained_groups": self._explained,
        }

    def _compare(self, core: TiledCloud) -> Comparison:
        """Return a comparison that has the published level."""
        before, after, chosen = self._before, self._after, self._chosen
        self._scales = choose_scales(chosen, [(e.cloud.index, e.sample_m) for e in (before, after)])
        self._core_m = even_sample(core.index) if self._own_core else after.sample_m
        tiles = zip(core.tiles.fields, core.tiles.sizes, strict=True)
        lacking = any(np.isnan(own_normals(*tile)).any() for tile in tiles)
        unguided = lacking and not (before.rays or after.rays)
        error_mm = chosen.registration_error_mm
        self._level = LevelRecord(
            method=chosen.lod, learned_from=[], registration_error_mm=error_mm
        )
        return Comparison(
            Epochs(before.epoch, after.epoch, self._scales),
            levels.Level((error_mm or 0) / 1000),
            Orientation.of(after.cloud.index) if unguided else None,
            before.rays,
            after.rays,
            station_places(core.source.template),
            radius_holding(core.index, self._core_m, _AREA_POINTS),
        )

    def _learn_level(self, engine: Engine, comparison: Comparison) -> levels.Level:
        """It learns at AFTER's own points, since core points may be few, or all on what moved."""
        marked, error_m = bool(self._stable), comparison.level.registration_error_m
        xyz_m = self._marked(engine, self._stable) if self._stable else self._after.sample_m
        with stage("Learning the level of detection"):
            normals, roughness_m2 = comparison.epochs.planes(xyz_m)
            normals = comparison.oriented(xyz_m, normals)
            measured = comparison.epochs.measure(xyz_m, normals, roughness_m2)
            count = int(np.isfinite(measured.change_m).sum())
            if self._stable and count < levels.FEWEST_POINTS:
                raise InputError(
                    f"Only {count} points of {self._stable.name} lie where both epochs have a "
                    f"surface, and {levels.FEWEST_POINTS} are needed. Cut more stable ground "
                    "from AFTER."
                )
            if not count:
                raise self._no_overlap(f"No point of {self._after.source.name} has")
            if count < levels.FEWEST_POINTS:
                return self._without_ground("The epochs have too little ground in common.")
            radius_m = self._scales.cylinder_radius_m
            found = levels.calibrate(xyz_m, normals, measured, radius_m, error_m, marked)

        sizes = (
            f"typically differs by {mm(1000 * found.typical_m)} mm, where the epochs' own error "
            f"explains {mm(1000 * found.expected_m)} mm"
        )
        if found.mostly_moved:
            return self._without_ground(
                f"Most of the scene {sizes}: either it moved, or the epochs are not registered."
            )
        if found.unexplained:
            warn(
                f"The stable ground {sizes}. The rest is taken for error, so the level of "
                "detection is high. --register may lower it."
                + " If the whole scene has deformed, mark what did not with --stable."
                * (not marked)
            )
        ground = "marked_ground" if marked else "stable_majority"
        self._level = replace(
            self._level,
            learned_from=[*self._passes(), ground, *["error_model"] * self._modelled],
            stable_points=int(found.stable.sum()),
            stable_share=float(found.stable.sum() / count),
            correlation=round(found.level.correlation, 3),
        )
        return found.level

    def _without_ground(self, reason: str) -> levels.Level:
        if (error_mm := self._chosen.registration_error_mm) is None:
            self._level = replace(self._level, cannot_tell=f"{reason} {_WAYS_OUT}")
            warn(f"pointsure cannot tell what moved. {self._level.cannot_tell}")
            return levels.level_without_ground(None)
        self._level = replace(self._level, learned_from=self._passes())
        warn(f"{reason} The level of detection rests on the stated registration error.")
        return levels.level_without_ground(error_mm / 1000)

    def _passes(self) -> list[str]:
        return ["passes"] * bool(self._before.record.passes or self._after.record.passes)

    def _marked(self, engine: Engine, stable: Source) -> Floats:
        """Return the points of AFTER that are nearest to a sample of the stable ground."""
        sample_m = even_sample(load_cloud(engine, stable, Selection((), WITHHELD)).index)
        offsets_m = self._after.cloud.index.nearest(sample_m, 1, self._scales.normal_radius_m)[:, 0]
        xyz_m = snapped((sample_m + offsets_m)[np.isfinite(length(offsets_m))])
        return xyz_m[np.sort(np.unique(xyz_m, axis=0, return_index=True)[1])]

    def _find_regions(
        self, engine: Engine, core: TiledCloud, comparison: Comparison, results: StoredSets
    ) -> None:
        radius_m = self._scales.cylinder_radius_m
        cell_m = max(2 * radius_m, 0.6 * comparison.area_radius_m)
        self._cells = ChangeCells(np.median(self._core_m, axis=0), cell_m)
        # Core points of the user's own say where to look; AFTER's cannot lie on what is gone.
        if not self._own_core:
            find, before = comparison.find_vanished, self._before.cloud
            for gone in engine.apply("Looking for what vanished", "vanished", find, before):
                self._cells.add_vanished(gone["xyz_m"], gone["area_m2"])
        with stage("Finding regions"):
            for number, found in enumerate(results):
                self._cells.add(core.tiles.tree(number).xyz_m, found)
            self._regions, self._explained = self._cells.regions(
                radius_m, comparison.level.correlation, core.source.template.metres_per_unit
            )

    def _no_overlap(self, subject: str) -> InputError:
        return InputError(
            f"{subject} a surface of both {self._before.source.name} and "
            f"{self._after.source.name} in its cylinder, which reaches "
            f"{self._scales.max_depth_m:g} m. Check that all are in one frame and unit; "
            "then try --register, or larger radii and --max-depth-m."
        )

    def _table(self) -> Table:
        return Table(COLUMNS, [each.row(number) for number, each in enumerate(self._regions, 1)])
