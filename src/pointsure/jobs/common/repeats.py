"""Noticing that a folder already holds the results of this very run."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from pointsure._version import __version__
from pointsure.core.errors import InputError
from pointsure.core.notices import tell, warn
from pointsure.formats.files import FOLDER_SUMMARY
from pointsure.jobs.common.run import Run, command_line, summary_path, to_json
from pointsure.jobs.common.summaries import describe_folder, read_summary


def finished_before(run: Run, output: Path, *settings: object) -> Any:
    """Return the earlier summary, if nothing has changed since. Then the run writes nothing."""
    if not (output.is_dir() and run.resumable):
        return None
    asked = run.identity(), __version__, command_line.get(), settings, run.inputs, run.outputs.paths
    run.fingerprint = hashlib.sha256(to_json(asked).encode()).hexdigest()
    with suppress(InputError):
        earlier: Any = read_summary(summary_path(output))
        then, written = earlier.run, getattr(earlier, "written", [])
        for path in {output / name for name in then.files} - set(run.outputs.paths):
            if path.is_file():
                warn(f"{path} is from an earlier run, and its input is no part of this one.")
        # The summary is written last, so a newer report or model comes from another run.
        ended = summary_path(output).stat().st_mtime_ns
        if (
            then.fingerprint == run.fingerprint
            and all(path.is_file() and path.stat().st_mtime_ns <= ended for path in written)
            and then.output == describe_folder(output, earlier)
        ):
            run.outputs.abandon()
            for message in then.warnings:
                warn(message)
            tell(f"Nothing has changed since {output} was written, so no work is repeated.")
            return earlier
    return None


def attachments_in(folder: Path) -> dict[str, bytes]:
    files = folder.glob(f"{FOLDER_SUMMARY}.*.*")
    return {file.name.partition(".")[2]: file.read_bytes() for file in files}
