"""A client's page names files, and not the folders of the surveyor's computer."""

import re
import shlex
from collections.abc import Sequence
from functools import cached_property
from pathlib import PureWindowsPath as AnyPath  # It reads the separators of every system.

from pointsure.summaries.run import Summary


class FileNames:
    """Where two files have one name, each keeps as many folders as tell them apart."""

    def __init__(self, summaries: Sequence[Summary]) -> None:
        files = [file for each in summaries for file in (*each.run.inputs, each.run.output) if file]
        written = [str(path) for each in summaries for path in getattr(each, "written", ())]
        self._checksums = {AnyPath(file.path): file.sha256 for file in files}
        self._namesakes: dict[str, list[AnyPath]] = {}
        for path in self._checksums:
            self._namesakes.setdefault(path.name, []).append(path)
        self._files = {*self._checksums, *map(AnyPath, written)}

    @cached_property
    def _paths(self) -> set[AnyPath]:
        return self._files | {folder for path in self._files for folder in path.parents}

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        spellings = {form for path in self._paths for form in (str(path), path.as_posix())}
        nested = [form for form in spellings if len(AnyPath(form).parts) > 1]
        longest_first = "|".join(map(re.escape, sorted(nested, key=len, reverse=True)))
        return re.compile(longest_first or "(?!)")

    def name(self, path: str) -> str:
        own = AnyPath(path)
        checksum, kept = self._checksums.get(own), 1
        namesakes = self._namesakes.get(own.name, []) if checksum else []
        others = [other for other in namesakes if self._checksums[other] != checksum]
        while any(other.parts[-kept:] == own.parts[-kept:] for other in others):
            kept += 1
        return "/".join(own.parts[-kept:]) or path

    def in_text(self, text: str) -> str:
        if "/" not in text and "\\" not in text:  # The pattern of a thousand files is slow to make.
            return text
        return self._pattern.sub(lambda found: self.name(found[0]), text)

    def in_command(self, command: str) -> str:
        def shortened(word: str) -> str:
            option, equals, value = word.partition("=") if word[:2] == "--" else ("", "", word)
            is_path = value and (AnyPath(value) in self._paths or AnyPath(value).root)
            return option + equals + (self.name(value) if is_path else value)

        try:
            return shlex.join(map(shortened, shlex.split(command)))
        except ValueError:  # Someone has edited the summary.
            return self.in_text(command)
