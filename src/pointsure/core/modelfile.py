"""The model archive: one zip with ``manifest.json`` and NumPy arrays. Loading runs no code."""

import io
import json
import math
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pointsure._version import __version__
from pointsure.core.errors import ModelError, OutputError
from pointsure.core.migrations.models import migrate, versions
from pointsure.core.outputs import Outputs

MAX_UNPACKED_BYTES = 2**30
MAX_MANIFEST_BYTES = 2**24

_MANIFEST = "manifest.json"
_USE = {"error": "pointsure assess", "segmenter": "pointsure segment predict"}
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    RuntimeError,
    TypeError,
    ValueError,
)


@dataclass(frozen=True)
class ModelArchive:
    """A model as it is stored."""

    kind: str
    manifest: dict[str, Any]
    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)


def replaceable(path: Path) -> Path:
    """Return the path, unless a slip of the name would put a model in the place of a scan."""
    if path.is_file() and path.stat().st_size and not zipfile.is_zipfile(path):
        raise OutputError(
            f"{path} exists, and is no model. Choose another name, such as model.zip."
        )
    return path


def save_archive(archive: ModelArchive, path: Path) -> None:
    """Write the archive. The same model always gives the same bytes."""
    header = versions(archive.kind) | {"kind": archive.kind, "written_by": __version__}
    manifest = json.dumps(archive.manifest | header, indent=1, allow_nan=False)
    members = {_MANIFEST: manifest.encode()}
    for name, array in archive.arrays.items():
        buffer = io.BytesIO()
        np.save(buffer, array, allow_pickle=False)
        members[f"{name}.npy"] = buffer.getvalue()
    if sum(map(len, members.values())) > MAX_UNPACKED_BYTES:
        raise ModelError("The model is over 1 GiB, too large to load again. Train a smaller one.")
    with Outputs() as outputs, zipfile.ZipFile(outputs.add(replaceable(path)), "w") as file:
        for name, content in members.items():
            file.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


@contextmanager
def open_archive(path: Path, kind: str | None = None) -> Iterator[ModelArchive]:
    """Read a model of this kind in the present form; or, with no kind, any model as it is stored.

    Rebuild it inside the block, where a missing or odd entry counts as damage.
    """
    try:
        with zipfile.ZipFile(path) as file:
            archive = _read(file, path, kind)
        if kind is not None:
            migrate(archive.manifest, archive.arrays)
        yield archive
    except OSError as error:
        raise ModelError(
            f"{path} cannot be read: {error.strerror or error}. Check the model's path."
        ) from error
    except _DAMAGE as error:
        raise ModelError(
            f"{path} is damaged, or is not a pointsure model ({error}). "
            "Copy it again, or train a new one."
        ) from error


def _read(file: zipfile.ZipFile, path: Path, kind: str | None) -> ModelArchive:
    # zipfile stops at each member's declared size, so the declared sizes are a true cap.
    unpacked = sum(member.file_size for member in file.infolist())
    if unpacked > MAX_UNPACKED_BYTES or file.getinfo(_MANIFEST).file_size > MAX_MANIFEST_BYTES:
        raise ModelError(
            f"{path} unpacks to {unpacked / 2**20:,.0f} MiB, past the limit for a model "
            "(1 GiB, with a manifest of 16 MiB). Copy it again, or train a new one."
        )
    manifest = json.loads(_unpack(file, _MANIFEST))
    if kind is not None and manifest.get("kind") in _USE.keys() - {kind}:
        raise ModelError(
            f"{path} is a model for `{_USE[manifest['kind']]}`. Give one made for `{_USE[kind]}`."
        )
    for name, newest in versions(manifest.get("kind")).items():
        if manifest.get(name, newest) > newest:
            raise ModelError(
                f"{path} has model {name.removesuffix('_version')} {manifest[name]}, newer than "
                f"this pointsure reads ({newest}). Upgrade pointsure to use it."
            )
    if "format_version" not in manifest:
        raise ValueError("it states no format")
    if kind is not None and manifest["kind"] != kind:
        raise ValueError("it is of an unknown kind")
    archive = ModelArchive(manifest["kind"], manifest)
    for name in file.namelist():
        if name.endswith(".npy"):
            archive.arrays[name.removesuffix(".npy")] = _array(_unpack(file, name))
    return archive


def _unpack(file: zipfile.ZipFile, name: str) -> bytes:
    member = file.getinfo(name)
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"{name} is packed in an unknown way")
    with file.open(member) as stream:
        return stream.read(member.file_size + 1)


def _array(content: bytes) -> NDArray[Any]:
    stream = io.BytesIO(content)
    np.lib.format.read_magic(stream)
    shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
    # NumPy would allocate whatever the header claims.
    if math.prod(shape) * dtype.itemsize > len(content):
        raise ValueError("an array is shorter than its header says")
    stream.seek(0)
    return np.load(stream, allow_pickle=False)
