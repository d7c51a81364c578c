"""Outputs that appear whole or not at all, and never replace an input."""

import filecmp
import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from types import TracebackType

from filelock import FileLock, Timeout

from pointsure.core.errors import OutputError
from pointsure.core.notices import current_listener, renaming

COPC = ".copc.laz"


def is_copc(path: Path) -> bool:
    """It is the one format that its last suffix does not tell."""
    return path.name.lower().endswith(COPC)


def plain_stem(path: Path) -> str:
    """The name without its suffix, and without the .copc before that."""
    return path.stem[: -len(".copc")] if path.stem.lower().endswith(".copc") else path.stem


class Outputs:
    """The files of one job. They get their real names together, when the block ends well."""

    def __init__(self, inputs: Iterable[Path] = ()) -> None:
        self._inputs = {_identity(path) for path in inputs if path.exists()}
        self._drafts: dict[Path, Path] = {}
        self._taken: set[Path] = set()
        self._among_many: set[Path] = set()
        self._outdated: list[Path] = []
        self._new_folders: list[Path] = []
        self._cleanup = ExitStack()

    def add(self, path: Path, among_many: bool = False) -> Path:
        """Check now that ``path`` can be written, and return the draft to write in its place.

        A file that is ``among_many`` in a folder stays untouched if it already has the new content.
        It has no lock of its own, since each would hold a file open: the folder's summary has one.
        """
        stem = f".pointsure-{hashlib.sha256(os.fsencode(path.name)).hexdigest()[:16]}"
        try:
            self._check(path)
            current_listener().replacing(path)
            if among_many:
                self._among_many.add(path)
            else:
                self._cleanup.enter_context(locked(lock := path.with_name(f"{stem}.lock")))
                current_listener().littering(lock)
            # The draft keeps the suffix, by which writers choose a format.
            draft = path.with_name(f"{stem}-draft{COPC if is_copc(path) else path.suffix}")
            draft.unlink(missing_ok=True)  # A run that was killed leaves its draft.
            current_listener().littering(draft)
            draft.touch(exist_ok=False)
        except Timeout:
            raise OutputError(
                f"Another run is writing {path}. Wait until it ends, or choose another name."
            ) from None
        except OSError as error:
            raise _unwritable(path, error) from error
        self._cleanup.callback(draft.unlink, missing_ok=True)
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
        for folder in new:
            current_listener().littering(folder, only_if_empty=True)
        return path

    def _check(self, path: Path) -> None:
        path.parent.stat()
        if path.exists():
            if not path.is_file():
                raise OutputError(f"{path} is not an ordinary file. Give a file name to write to.")
            if _identity(path) in self._inputs:
                raise OutputError(
                    f"{path} is an input, and inputs are never overwritten. Choose another name."
                )
            if not os.access(path, os.W_OK):
                raise OutputError(f"{path} is read-only. Choose another name.")
            # Windows cannot replace a file that a spreadsheet holds. Say so before the work.
            path.open("r+b").close()
        if path.resolve() in self._taken:
            raise OutputError(f"{path} is named for two outputs. Give each its own name.")
        self._taken.add(path.resolve())

    def remove(self, path: Path) -> bool:
        """Have an earlier output removed when the block ends well, unless it is an input now."""
        if _identity(path) in self._inputs:
            return False
        current_listener().replacing(path)
        self._outdated.append(path)
        return True

    def abandon(self) -> None:
        """Leave every file as it is."""
        self._drafts.clear()
        self._outdated.clear()

    def _is_unchanged(self, path: Path) -> bool:
        exists = path in self._among_many and path.is_file()
        return exists and filecmp.cmp(path, self._drafts[path], shallow=False)

    def _rename(self) -> None:
        changed = [path for path in self._drafts if not self._is_unchanged(path)]
        with renaming() if self._drafts else nullcontext():
            for path in [*changed, *self._outdated]:
                try:
                    if path in self._drafts:
                        self._drafts[path].replace(path)
                    else:
                        path.unlink(missing_ok=True)
                except OSError as failure:
                    raise _unwritable(path, failure) from failure

    def __enter__(self) -> "Outputs":
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        ended_well = False
        try:
            if error is None:
                self._rename()
                ended_well = True
            elif isinstance(error, OSError):
                # Readers raise their own errors, so this is a full disk or the like.
                names = {str(draft): path for path, draft in self._drafts.items()}
                failed = error.filename or " or ".join(map(str, self._drafts)) or "A file"
                raise _unwritable(names.get(failed, failed), error) from error
            elif isinstance(error, OutputError):
                # A writer knows only the draft, and the user knows only the real name.
                for path, draft in self._drafts.items():
                    error.args = (str(error).replace(str(draft), str(path)),)
        finally:
            self._cleanup.close()
            for folder in [] if ended_well else self._new_folders:
                with suppress(OSError):
                    folder.rmdir()


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Name the file in a system's error. A write that fails, as on a full disk, names none."""
    try:
        yield
    except OSError as error:
        if error.filename:
            raise
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold a lock file, or raise ``filelock.Timeout``. The system frees it if the process dies."""
    with FileLock(path, timeout=0, thread_local=False):
        try:
            yield
        finally:
            with suppress(OSError):  # Windows removes it on release instead.
                path.unlink()


def _identity(path: Path) -> object:
    """Some network and cloud drives give every file the number 0. There, only its name tells."""
    found = path.stat()
    return (found.st_dev, found.st_ino) if found.st_ino else str(path.resolve()).casefold()


def _unwritable(path: Path | str, error: OSError) -> OutputError:
    advice = "Choose a folder that exists, has room and allows writing."
    if isinstance(error, PermissionError):
        advice += " If another program has the file open, close it there."
    return OutputError(f"{path} cannot be written: {error.strerror or error}. {advice}")
