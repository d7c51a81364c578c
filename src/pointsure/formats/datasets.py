"""Labelled data: plain files, and S3DIS, NPM3D and ShapeNet-Part in their native layouts."""

import io
import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pointsure.core.cloud import Cloud
from pointsure.core.errors import InputError
from pointsure.core.notices import check_cancelled
from pointsure.formats.fields import COLOURS
from pointsure.formats.files import list_clouds, open_cloud
from pointsure.formats.reader import reading
from pointsure.formats.text.lines import read_text

S3DIS_CLASSES = (
    "ceiling", "floor", "wall", "beam", "column", "window", "door", "table", "chair", "sofa",
    "bookcase", "board", "clutter",
)  # fmt: skip
NPM3D_CLASSES = (
    "unclassified", "ground", "building", "pole", "bollard", "trash can", "barrier", "pedestrian",
    "car", "natural",
)  # fmt: skip
SHAPENET_CATEGORIES = (
    "Airplane", "Bag", "Cap", "Car", "Chair", "Earphone", "Guitar", "Knife", "Lamp", "Laptop",
    "Motorbike", "Mug", "Pistol", "Rocket", "Skateboard", "Table",
)  # fmt: skip
_FIRST_PARTS = (0, 4, 6, 8, 12, 16, 19, 22, 24, 28, 30, 36, 38, 41, 44, 47, 50)
SHAPENET_PARTS = {number: range(*span) for number, span in enumerate(pairwise(_FIRST_PARTS))}

_S3DIS_NAMES, _NPM3D_NAMES = dict(enumerate(S3DIS_CLASSES)), dict(enumerate(NPM3D_CLASSES))
_SHAPENET_NAMES = {
    part: f"{SHAPENET_CATEGORIES[number]} {part - parts[0] + 1}"
    for number, parts in SHAPENET_PARTS.items()
    for part in parts
}
_NPM3D_FOLDER, _SHAPENET_INDEX = "training_10_classes", "synsetoffset2category.txt"
_CONTROL = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")


@dataclass(frozen=True)
class Item:
    """One labelled cloud: a file, a room or a shape."""

    path: Path
    files: list[Path]
    read: Callable[[Collection[str] | None], Cloud]
    """Reads the cloud, with at least those of the fields that it has. None means all."""
    layout: str | None = None
    split: str | None = None
    """Whether the paper trains or tests on it."""
    class_names: dict[int, str] = field(default_factory=dict)


def find_items(
    paths: Iterable[Path], *, units: str | None = None, columns: str | None = None
) -> list[Item]:
    """Return the clouds in these files and folders, each once."""
    items: dict[Path, Item] = {}
    for path in paths:
        with reading(path):
            found = [*_shapenet(path)] or [*_s3dis(path)]
        if not found:
            folder = path / _NPM3D_FOLDER if (path / _NPM3D_FOLDER).is_dir() else path
            found = [_file(file, units, columns) for file in list_clouds(folder)]
        items |= {item.path.resolve(): item for item in found}
    return list(items.values())


def _file(path: Path, units: str | None, columns: str | None) -> Item:
    item = Item(
        path, [path], lambda names: open_cloud(path, units=units, columns=columns).read(names)
    )
    if re.fullmatch(r"(paris|lille[12](_\d)?)\.ply", path.name.lower()):
        split = "test" if path.stem.lower() == "paris" else "train"
        return replace(item, layout="npm3d", split=split, class_names=_NPM3D_NAMES)
    return item


def _s3dis(path: Path) -> Iterator[Item]:
    for pattern in (
        "Annotations",
        "*/Annotations",
        "Area_*/*/Annotations",
        "*/Area_*/*/Annotations",
    ):
        for folder in sorted(path.glob(pattern)):
            files = sorted(f for f in folder.glob("*_*.txt") if not f.name.startswith("."))
            if files:
                room = folder.parent
                split = "test" if room.resolve().parent.name == "Area_5" else "train"
                yield Item(room, files, partial(_room, room, files), "s3dis", split, _S3DIS_NAMES)


def _room(room: Path, files: list[Path], _: object) -> Cloud:
    tables, codes = [_table(file, 6) for file in files], []
    for file in files:
        name = file.name.partition("_")[0].lower().replace("stairs", "clutter")
        if name not in S3DIS_CLASSES:
            raise InputError(f"{file} is not named after a class of S3DIS. Rename or remove it.")
        codes.append(S3DIS_CLASSES.index(name))
    table = np.concatenate(tables)
    fields = dict(zip(COLOURS, (257 * table[:, 3:].clip(0, 255).T).astype(np.uint16), strict=True))
    classes = np.repeat(np.array(codes, np.uint8), [len(each) for each in tables])
    return Cloud(
        table[:, :3], fields | {"classification": classes}, None, "metre", "metre", str(room)
    )


def _shapenet(path: Path) -> Iterator[Item]:
    """Find the shapes under the root, under one category's folder, or in one file."""
    whole = path.resolve()
    root = next((p for p in (whole, *whole.parents[:2]) if (p / _SHAPENET_INDEX).is_file()), None)
    if root is None:
        return
    splits = {}
    # Some shapes are in two lists. The last wins, so that no test shape is trained on.
    for name, split in (("train", "train"), ("val", "train"), ("test", "test")):
        listing = root / "train_test_split" / f"shuffled_{name}_file_list.json"
        for entry in json.loads(read_text(listing)) if listing.exists() else []:
            splits[entry.removeprefix("shape_data/")] = split
    words = read_text(root / _SHAPENET_INDEX).split()
    for name, synset in zip(words[::2], words[1::2], strict=True):
        if name not in SHAPENET_CATEGORIES:
            raise InputError(
                f"{root / _SHAPENET_INDEX} names the unknown category {name}. Remove it."
            )
        for found in sorted((root / synset).glob("[!.]*.txt")):
            if found.is_relative_to(whole):
                file = path / found.relative_to(whole)
                read = partial(_shape, file, SHAPENET_CATEGORIES.index(name))
                listed = splits.get(f"{synset}/{file.stem}")
                yield Item(file, [file], read, "shapenet", listed, _SHAPENET_NAMES)


def _shape(file: Path, category: int, _: object) -> Cloud:
    table = _table(file, 7)
    fields = dict(zip(("nx", "ny", "nz"), table[:, 3:6].T.astype(np.float32), strict=True))
    if not np.isin(table[:, 6], range(_FIRST_PARTS[-1])).all():
        raise InputError(f"{file} has a part that is not one of 0 to 49. Download it again.")
    parts = {
        "classification": table[:, 6].astype(np.uint8),
        "category": np.full(len(table), category, np.uint8),
    }
    return Cloud(table[:, :3], fields | parts, name=str(file))


def _table(file: Path, width: int) -> NDArray[np.float64]:
    check_cancelled()
    with reading(file):
        text = file.read_bytes()
        if _CONTROL.search(text):
            text = b"\n".join(_repaired(line, width) for line in text.splitlines())
        table = np.loadtxt(io.BytesIO(text), ndmin=2) if text.strip() else np.empty((0, width))
    if table.shape[1] != width:
        raise InputError(f"{file} has {table.shape[1]} columns, not {width}. Download it again.")
    return table


def _repaired(line: bytes, width: int) -> bytes:
    """S3DIS has stray control characters: in place of a space, or inside a number."""
    spaced = _CONTROL.sub(b" ", line)
    return spaced if len(spaced.split()) == width else _CONTROL.sub(b"", line)
