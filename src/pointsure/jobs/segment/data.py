"""The labelled clouds of a job: which they are, and reading them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from pointsure.core.cloud import Cloud
from pointsure.core.errors import InputError, option
from pointsure.core.notices import stage, tell
from pointsure.engine.inputs import LabelledClouds
from pointsure.engine.settings import Units
from pointsure.formats.datasets import Item, find_items
from pointsure.jobs.common.result import Result
from pointsure.labels.channels import field_names
from pointsure.labels.codes import missing_labels, require_cloud, without_withheld
from pointsure.labels.settings import INPUT_FIELDS, Preset, Split

_TEST_PART = {"s3dis": "Area 5", "npm3d": "Paris.ply", "shapenet": "its test list"}


@dataclass(frozen=True)
class LabelledFiles:
    items: list[Item]

    @classmethod
    def find(cls, given: LabelledClouds, reading: Units) -> "LabelledFiles":
        """Take files, folders and clouds in memory, in their order. A file counts once."""
        several = isinstance(given, Iterable) and not isinstance(given, str | np.ndarray)
        listed: list[Any] = [*given] if several else [given]  # type: ignore[misc]
        items: dict[Path | int, Item] = {}
        for number, each in enumerate(listed, 1):
            if isinstance(each, str | PathLike):
                found = find_items([Path(each)], units=reading.units, columns=reading.columns)
                items |= {item.path.resolve(): item for item in found}
            else:
                items[number] = _in_memory(each, number, reading.units)
        if not items:
            raise InputError("No cloud was given. Give a labelled cloud, several, or a folder.")
        return cls([*items.values()])

    @classmethod
    def find_any(cls, given: LabelledClouds | None, reading: Units) -> "LabelledFiles":
        return cls([]) if given is None else cls.find(given, reading)

    def is_benchmark(self, preset: Preset | None) -> bool:
        """Say whether the data lie as that preset's data set does, and so have its split."""
        return preset is not None and any(item.layout == preset for item in self.items)

    def part(self, split: Split | None, usual: Split, preset: Preset | None) -> "LabelledFiles":
        """Return the side asked for. Unasked, it is the ``usual`` one of a preset's data set."""
        split = split or (usual if self.is_benchmark(preset) else "all")
        if split == "all":
            return self
        items = [item for item in self.items if item.split == split]
        if not items:
            layout = self.items[0].layout
            rule = f"{layout} tests on {_TEST_PART[layout]}" if layout else "plain files have none"
            raise InputError(
                f"No cloud given is in the paper's {split} split ({rule}). "
                f"Give the whole data set, or use {option('split', 'all')}."
            )
        tell(f"Using the paper's {split} split: {len(items):,} of {len(self.items):,} clouds.")
        return LabelledFiles(items)

    @property
    def files(self) -> list[Path]:
        return [file for item in self.items for file in item.files]

    @property
    def class_names(self) -> dict[int, str]:
        names = self.items[0].class_names
        return names if all(item.class_names == names for item in self.items) else {}

    def clouds(self, label_field: str | None, title: str = "Reading") -> Iterator[Cloud]:
        """Yield each cloud's points that are not withheld, with their labels and inputs."""
        with stage(title, len(self.items)) as advance:
            for item in self.items:
                labels = [label_field] if label_field else []
                cloud = item.read([*labels, "withheld", *field_names(INPUT_FIELDS)])
                if label_field and label_field not in cloud.fields:
                    raise missing_labels(item.read(None), label_field)
                yield without_withheld(cloud)
                advance(1)


def _in_memory(given: Any, number: int, units: str | None) -> Item:
    cloud = given.cloud if isinstance(given, Result) else given
    require_cloud(cloud)
    if units:
        raise InputError(
            f"{cloud.name} is not a file, so the option units has no effect. "
            "Give Cloud its horizontal_unit instead."
        )
    if cloud.name == Cloud.name:
        cloud = replace(cloud, name=f"cloud-{number}")
    return Item(Path(cloud.name), [], lambda _: cloud)
