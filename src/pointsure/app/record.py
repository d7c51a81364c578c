"""What the app keeps of each run, and where."""

import json
import os
import secrets
import shutil
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import msgspec

from pointsure.app.filled import Filled, Value
from pointsure.app.folder import Stamp
from pointsure.app.forms import KINDS, title_of

State = Literal["waiting", "running", "done", "failed", "cancelled", "interrupted"]
ACTIVE = ("waiting", "running")

RECORD, PAGE, SCENE, COPY = "run.json", "report.html", "scene.json", "cloud.copc.laz"
"""The files in a run's folder: this record, the result, and what the viewer reads."""


@dataclass(frozen=True)
class Stage:
    title: str
    share: float


@dataclass(kw_only=True)
class Run:
    version: Literal[1] = 1
    id: str
    job: str
    title: str
    subject: str
    """The name of its first input."""
    values: dict[str, Value]
    command: str
    started: str
    state: State = "waiting"
    seconds: float = 0
    stages: list[Stage] = field(default_factory=list)
    """Those under way, each inside the one before."""
    notices: list[str] = field(default_factory=list)
    compiles: bool = False
    answered: bool = False
    """The job itself has ended well. Only its view may still be in the making."""
    result: str | None = None
    written: list[str] = field(default_factory=list)
    units: str | None = None
    """What the next job must be told, since the cloud itself does not say."""
    message: str = ""
    """What went wrong."""
    field_at_fault: str = ""
    in_the_way: list[str] = field(default_factory=list)
    """Files that the job would have replaced, though nobody had agreed to that."""
    pages: int = 0
    scenes: int = 0
    """How often each was written, so that the page knows when to load it again."""
    streams: Stamp | None = None
    """The user's own COPC file, if the viewer needs no copy."""
    shows: list[Stamp] = field(default_factory=list)
    """The files that were only looked at. While they stay the same, this run still shows them."""

    @classmethod
    def of(cls, filled: Filled) -> "Run":
        now = datetime.now(UTC)
        return cls(
            id=f"{now:%Y%m%d-%H%M%S}-{secrets.token_hex(3)}",
            job=filled.job,
            title=title_of(filled.job),
            subject=next((Path(path).name or path for path in filled.inputs), ""),
            values=filled.values,
            command=filled.command,
            started=now.isoformat(timespec="milliseconds"),
        )


def save_run(run: Run, place: Path) -> None:
    write_whole(place / RECORD, json.dumps(msgspec.to_builtins(run), indent=1))


def load_runs(store: Path) -> list[Run]:
    """A run that was under way when its app stopped is interrupted. A damaged one is left out."""
    runs = []
    for path in store.glob(f"*/{RECORD}"):
        try:
            run = msgspec.convert(json.loads(path.read_bytes()), Run)
        except (OSError, ValueError, RecursionError):
            continue
        if run.id == path.parent.name and run.job in KINDS and is_own(path):
            if run.state in ACTIVE:
                run.state, run.stages = "done" if run.answered else "interrupted", []
            runs.append(run)
    return runs


def is_own(path: Path) -> bool:
    """Whether a file of a run is there, and no link leads to it."""
    return path.is_file() and path.resolve() == path


def write_whole(path: Path, text: str) -> None:
    draft = path.with_name(f"draft-{os.getpid()}-{path.name}")
    draft.write_text(text, "utf-8", errors="backslashreplace")
    draft.replace(path)


def remove(path: Path) -> None:
    """As far as it can be removed."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)
    else:
        try:
            path.unlink(missing_ok=True)
        except OSError:
            return
