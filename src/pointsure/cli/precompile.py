"""On a first run, a second process compiles the error model's kernels while the job starts.

Numba compiles one kernel at a time in a process, and the job has those of the search to compile.
Only the command does this: under another program, ``sys.executable`` may not be Python.
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np

from pointsure.core.jit import on_compile
from pointsure.core.threads import thread_count

_started = False


@contextmanager
def compiling_ahead(wanted: bool) -> Iterator[None]:
    """Start that process when the first kernel turns out not to be in the cache."""

    def start() -> None:
        global _started
        if wanted and thread_count() > 1 and not _started:
            _started, quiet = True, subprocess.DEVNULL
            # -P keeps the current folder's files from being taken for modules.
            command = [sys.executable, "-P", "-m", __name__]
            process = stack.enter_context(subprocess.Popen(command, stdout=quiet, stderr=quiet))
            stack.callback(process.kill)

    with ExitStack() as stack, on_compile(start):
        yield


def compile_kernels() -> None:
    """Run each on trivial input, in the order in which ``assess --model`` needs them."""
    from pointsure.evidence.model.applicability import AreaOfApplicability
    from pointsure.evidence.model.trees.ensemble import TYPES, Trees
    from pointsure.evidence.model.trees.kernel import TreePredictor
    from pointsure.geometry.features import compile_kernel

    compile_kernel(fixed_only=True)
    ones = np.ones((4, 1), np.float32)
    TreePredictor(Trees(*(np.zeros(1, kind) for kind in TYPES.values())))(ones)
    AreaOfApplicability(np.zeros(1, np.int32), ones, ones, ones[0]).holds(ones)
    compile_kernel(fixed_only=False)


if __name__ == "__main__":
    compile_kernels()
