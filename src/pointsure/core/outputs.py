"""Outputs that appear whole or not at all, and never replace an input."""

import os
import secrets
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from types import TracebackType

from pointsure.core.errors import OutputError


class Outputs:
    """The files of one job. They get their real names together, when the block ends well."""

    def __init__(self, inputs: Iterable[Path] = ()) -> None:
        self._inputs = list(inputs)
        self._drafts: dict[Path, Path] = {}
        self._new_folders: list[Path] = []

    def add(self, path: Path) -> Path:
        """Check now that ``path`` can be written, and return the draft to write in its place."""
        try:
            self._check(path)
            # The draft keeps the suffix, by which writers choose a format.
            draft = path.with_name(f"{_draft_prefix(path)}{secrets.token_hex(4)}{path.suffix}")
            draft.touch(exist_ok=False)
        except OSError as error:
            raise _unwritable(path, error) from error
        self._drafts[path] = draft
        return draft

    @property
    def paths(self) -> list[Path]:
        return list(self._drafts)

    def add_folder(self, path: Path) -> Path:
        """Make a folder for outputs. If it is new, it goes again when the job fails."""
        try:
            new = [folder for folder in (path, *path.parents) if not folder.exists()]
            path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise _unwritable(path, error) from error
        self._new_folders = new + self._new_folders
        return path

    def _check(self, path: Path) -> None:
        if path.exists():
            if not path.is_file():
                raise OutputError(f"{path} is not an ordinary file. Give a file name to write to.")
            if any(other.exists() and path.samefile(other) for other in self._inputs):
                raise OutputError(
                    f"{path} is an input, and inputs are never overwritten. Choose another name."
                )
            if not os.access(path, os.W_OK):
                raise OutputError(f"{path} is read-only. Choose another name.")
        if path.resolve() in {other.resolve() for other in self._drafts}:
            raise OutputError(f"{path} is named for two outputs. Give each its own name.")

    def __enter__(self) -> "Outputs":
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        try:
            if error is None:
                for path, draft in self._drafts.items():
                    try:
                        draft.replace(path)
                        for stale in path.parent.glob(f"{_draft_prefix(path)}*"):
                            stale.unlink(missing_ok=True)  # Left by a run that was killed.
                    except OSError as failure:
                        raise _unwritable(path, failure) from failure
            elif isinstance(error, OSError) and self._drafts:
                # Readers raise their own errors, so this is a full disk or the like.
                names = {str(draft): path for path, draft in self._drafts.items()}
                culprit = names.get(error.filename, error.filename or next(iter(self._drafts)))
                raise _unwritable(culprit, error) from error
        finally:
            for draft in self._drafts.values():
                draft.unlink(missing_ok=True)
            for folder in self._new_folders if error else []:
                with suppress(OSError):
                    folder.rmdir()


def _draft_prefix(path: Path) -> str:
    return f".pointsure-{zlib.crc32(os.fsencode(path.name)):08x}-"


def _unwritable(path: Path, error: OSError) -> OutputError:
    return OutputError(
        f"{path} cannot be written: {error.strerror or error}. "
        "Choose a folder that exists, has room and allows writing."
    )
