"""The options that jobs share, by group. The command and Python use the same names."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from pointsure.core.errors import InputError, check_choice
from pointsure.engine.settings import Tiling
from pointsure.evidence.check_points.settings import CheckPointSettings
from pointsure.evidence.model.settings import ModelSettings
from pointsure.evidence.reference.settings import MatchSettings
from pointsure.jobs.delivery.settings import Delivery
from pointsure.verdict.settings import Judging


@dataclass(frozen=True)
class Reading:
    """What a user can say about input files."""

    units: str | None = None
    columns: str | None = None
    reference_units: str | None = None
    """The reference's units, where they are not ``units``."""
    design_frame: Literal["map", "model"] | None = None
    """Whether the scan is on the map of an IFC model's map conversion, which is the default."""

    def __post_init__(self) -> None:
        check_choice("design_frame", self.design_frame or "map", ("map", "model"))

    @property
    def for_reference(self) -> "Reading":
        return Reading(self.reference_units or self.units, self.columns, None, self.design_frame)


@dataclass(frozen=True)
class Options:
    reading: Reading = field(default_factory=Reading)
    tiling: Tiling = field(default_factory=Tiling)
    delivery: Delivery = field(default_factory=Delivery)
    judging: Judging = field(default_factory=Judging)
    matching: MatchSettings = field(default_factory=MatchSettings)
    checking: CheckPointSettings = field(default_factory=CheckPointSettings)
    model: ModelSettings = field(default_factory=ModelSettings)

    @classmethod
    def of(cls, given: Mapping[str, Any], *groups: str) -> "Options":
        """Sort keyword arguments into the groups of all jobs, and the other ``groups`` of one."""
        left, made = {name: value for name, value in given.items() if value is not None}, {}
        if isinstance(left.get("inputs"), str):
            words = left["inputs"].lower().replace("color", "colour").replace(",", " ").split()
            left["inputs"] = tuple(word for word in words if word != "none")
        for group in ("reading", "tiling", "delivery", *groups):
            own = {name: left.pop(name) for name in cls.names(group) if name in left}
            made[group] = cls.__annotations__[group](**own)
        if left:
            known = ", ".join(sorted(cls.names(*made)))
            raise InputError(f"{min(left)} is no option of this job. Its options are {known}.")
        return cls(**made)

    @classmethod
    def names(cls, *groups: str) -> list[str]:
        return [each.name for group in groups for each in fields(cls.__annotations__[group])]
