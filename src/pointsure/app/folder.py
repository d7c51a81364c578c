"""The one folder that the app may read and write."""

import glob
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from pointsure.core.errors import InputError
from pointsure.core.values import AnyPath

STORE = ".pointsure"
"""The app keeps its runs in here."""
_UNLISTED = (".", "pointsure-work-")


class OutsideError(InputError):
    """A path leaves the folder."""


@dataclass(frozen=True)
class Entry:
    name: str
    path: str
    is_folder: bool
    bytes: int


@dataclass(frozen=True)
class Stamp:
    """What tells, without reading it, that a file is still the same."""

    path: str
    bytes: int
    modified_ns: int


class Folder:
    def __init__(self, root: Path) -> None:
        if not root.is_dir():
            raise InputError(f"{root} is no folder. Give the folder that holds your scans.")
        self.root = root.resolve()

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep a second app out. It would take this one's runs for interrupted, and remove them."""
        if sys.platform == "win32":
            yield
            return
        import fcntl

        try:
            descriptor = os.open(self.root, os.O_RDONLY)
        except OSError as error:
            raise InputError(f"{self.root} cannot be listed: {error.strerror}.") from error
        try:
            with suppress(OSError):  # A network drive may have no locks.
                try:
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    raise InputError(
                        f"An app is already running in {self.root}. Open the address that it "
                        "printed, or stop it with Ctrl-C."
                    ) from None
            yield
        finally:
            os.close(descriptor)

    def place(self, given: AnyPath) -> Path:
        """Return where a path leads, with every link followed. It need not exist."""
        try:
            found = (self.root / given).resolve()
            found.exists()  # A name that is too long fails only here.
        except (OSError, ValueError, RuntimeError):
            raise InputError(f"{str(given)!r:.80} is no path that can be used.") from None
        if not found.is_relative_to(self.root):
            raise OutsideError(
                f"{given} leads out of the app's folder. Move or copy it there, or start the app "
                "in a folder that holds it."
            )
        return found

    def check(self, given: AnyPath, is_input: bool) -> Path:
        """The same for a job, which also opens what lies in a folder or beside a file."""
        found = self.place(given)
        if found.is_relative_to(self.root / STORE):
            raise OutsideError(f"{given} lies among the app's own files. Choose another place.")
        # Of a folder that it writes to, it reads only the summary. Each write is checked by itself.
        within = self._within(found) if is_input else found.glob("summary.*")
        for path in [*within, *self.beside(given)]:
            if path.is_symlink() or path.is_dir():  # To Python, a junction is only a folder.
                self.place(self.name(path))
        return found

    def beside(self, given: AnyPath) -> list[Path]:
        """The summary and the tables of an output. Their names start with its own."""
        path = self.root / given
        if self.place(given) == self.root:
            return []
        return sorted(self.place(path.parent).glob(f"{glob.escape(path.name)}.*"))

    def name(self, path: AnyPath) -> str:
        """A path as the page shows it. Links are not followed."""
        return Path(os.path.relpath(self.root / path, self.root)).as_posix()

    def entries(self, given: str) -> list[Entry]:
        """Folders come first. What leads outside is not listed."""
        found = []
        try:
            paths = list(self.place(given).iterdir())
        except OSError as error:
            raise InputError(f"{given} cannot be listed: {error.strerror}.") from error
        for path in paths:
            if not path.name.startswith(_UNLISTED):
                with suppress(InputError, OSError):
                    size = self.place(path).stat().st_size
                    found.append(Entry(path.name, self.name(path), path.is_dir(), size))
        return sorted(found, key=lambda each: (not each.is_folder, each.name.casefold()))

    def stamp(self, given: AnyPath) -> Stamp:
        """A file that is gone has no size and no time."""
        try:
            found = self.place(given).stat()
        except (OSError, InputError):
            return Stamp(self.name(given), 0, 0)
        return Stamp(self.name(given), found.st_size, found.st_mtime_ns)

    def _within(self, folder: Path) -> Iterator[Path]:
        """A link to a folder is entered too, once, if it stays inside."""
        seen, waiting = set[Path](), [folder]
        while waiting:
            if (place := self.place(self.name(waiting.pop()))) in seen or not place.is_dir():
                continue
            seen.add(place)
            with suppress(OSError):  # What cannot be listed here cannot be listed by a job.
                for path in place.iterdir():
                    yield path
                    waiting += [path] * path.is_dir()
