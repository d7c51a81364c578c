"""The labelled clouds of a job: which they are, and reading them."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pointsure.core.cloud import Cloud
from pointsure.core.errors import InputError
from pointsure.core.notices import stage, tell
from pointsure.formats.datasets import Item, find_items
from pointsure.labels.channels import field_names
from pointsure.labels.codes import missing_labels, without_withheld
from pointsure.labels.settings import INPUT_FIELDS, Preset, Split

_TEST_PART = {"s3dis": "Area 5", "npm3d": "Paris.ply", "shapenet": "its test list"}


@dataclass(frozen=True)
class LabelledFiles:
    items: list[Item]

    @classmethod
    def find(cls, paths: list[Path], units: str | None, columns: str | None) -> "LabelledFiles":
        return cls(find_items(paths, units=units, columns=columns))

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
                "Give the whole data set, or use --split all."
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

    def clouds(self, label_field: str, title: str = "Reading") -> Iterator[Cloud]:
        """Yield each cloud's points that are not withheld, with their labels and inputs."""
        with stage(title, len(self.items)) as advance:
            for item in self.items:
                cloud = item.read([label_field, "withheld", *field_names(INPUT_FIELDS)])
                if label_field not in cloud.fields:
                    raise missing_labels(item.read(None), label_field)
                yield without_withheld(cloud)
                advance(1)
