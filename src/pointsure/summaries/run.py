"""What every summary holds: how its result was made."""

from dataclasses import dataclass, field
from typing import Any

from pointsure._version import __version__
from pointsure.core.errors import SetupError
from pointsure.core.migrations.summaries import SUMMARY_VERSION
from pointsure.core.plain import plain
from pointsure.summaries.tables import tables_of


@dataclass(frozen=True)
class FileRecord:
    role: str
    path: str
    bytes: int
    sha256: str


@dataclass(frozen=True, kw_only=True)
class RunRecord:
    job: str
    command: str | None
    started: str
    seconds: float
    inputs: list[FileRecord]
    output: FileRecord | None
    """The main output, by whose checksum a summary is known to belong to it."""
    settings: dict[str, Any]
    warnings: list[str]
    storage_notes: list[str] = field(default_factory=list)
    """Those of the warnings that are only about how the outputs are stored."""
    version: str = __version__
    files: list[str]
    """The names of the clouds in the output, if that is a folder."""
    fingerprint: str | None
    """For a folder, a checksum of all that was asked for. A repeated run is known by it."""
    checksums: dict[str, str]
    """Of each of the ``files``. A later run removes only a file that is still as it was written."""


@dataclass(frozen=True, kw_only=True)
class Summary:
    """The root of every job's summary."""

    summary_version: int = SUMMARY_VERSION
    run: RunRecord

    def to_dict(self) -> dict[str, Any]:
        """Return exactly what ``--json`` prints, in JSON's own types."""
        entries: dict[str, Any] = plain(self)
        return entries

    def tables(self) -> dict[str, dict[str, list[Any]]]:
        """Return every table by its name, as columns. They are what ``--tables`` writes."""
        return tables_of(self)

    def to_pandas(self) -> dict[str, Any]:
        """Return every table by its name, as a pandas ``DataFrame``."""
        try:
            import pandas
        except ImportError as error:
            raise SetupError("to_pandas needs pandas. Run `pip install pandas`.") from error
        return {name: pandas.DataFrame(table) for name, table in self.tables().items()}
