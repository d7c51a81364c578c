"""The work folder of a run: taking up a stopped run's, and removing it at the end."""

import hashlib
import shutil
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path

from filelock import Timeout

from pointsure.core.errors import OutputError, option
from pointsure.core.notices import current_listener, tell
from pointsure.core.outputs import locked, writing
from pointsure.engine.store import DiskStore

_KEY, _LOCK = "key.txt", "lock"


class WorkFolder:
    """``place`` names the folder. ``key`` is all that the results in it depend on."""

    def __init__(self, parent: Path, place: str, key: str) -> None:
        name = "pointsure-work-" + hashlib.sha256(place.encode(errors="replace")).hexdigest()[:8]
        self._lock = ExitStack()
        try:
            for attempt in count():  # A folder that another run holds is left to it.
                self.path = parent / (f"{name}-{attempt}" if attempt else name)
                self.path.mkdir(parents=True, exist_ok=True)
                with suppress(Timeout):
                    self._lock.enter_context(locked(self.path / _LOCK))
                    break
        except OSError as error:
            raise OutputError(
                f"{self.path} cannot be made: {error.strerror}. Give another "
                f"{option('work_folder')}."
            ) from error
        current_listener().littering(self.path)
        self.store, stored_key = DiskStore(self.path), self.path / _KEY
        if stored_key.is_file() and stored_key.read_bytes() == key.encode():
            tell(f"Resuming from the finished tiles in {self.path}.")
            if damaged := self.store.discard_damaged():
                tell(f"Damaged files in it are made again: {damaged:,}.")
        else:
            self._empty()
            with writing(stored_key):
                stored_key.write_bytes(key.encode())

    def bytes_held(self) -> int:
        return sum(file.stat().st_size for file in self.path.iterdir())

    def keep(self) -> None:
        self._lock.close()
        tell(f"Finished tiles are kept in {self.path}. Repeat the command to resume.")

    def remove(self) -> None:
        with suppress(OSError), self._lock:
            self._empty()
        with suppress(OSError):
            self.path.rmdir()

    def _empty(self) -> None:
        # The key goes first: a folder that is half emptied must not be resumed.
        for path in (self.path / _KEY, *self.path.iterdir()):
            if path.is_dir():
                shutil.rmtree(path)
            elif path.name != _LOCK:
                path.unlink(missing_ok=True)
