import os
import shutil
import subprocess
import sys
from pathlib import Path

import pointsure

MODULES = {
    "constant": "GAIN = 2",
    "shared": """
from .constant import GAIN
from pointsure.core.jit import lean_part

@lean_part
def scaled(x):
    return GAIN * x
""",
    "user": """
'''A docstring, whose second line starts as a
class does.'''
from pointsure.core import (
    shared,
)
from pointsure.core.jit import lean_kernel

@lean_kernel
def run(x):
    return shared.scaled(x)
""",
    "unrelated": "",
}
SCRIPT = "from pointsure.core.user import run; print(run(10), len(run.stats.cache_hits))"


def test_a_cached_kernel_follows_the_source_of_its_parts_and_constants(tmp_path):
    package, core = Path(pointsure.__file__).parent, tmp_path / "pointsure/core"
    shutil.copytree(package / "core", core, ignore=shutil.ignore_patterns("__pycache__"))
    (core.parent / "__init__.py").touch()

    def answer_and_hits(**modules):
        for name, text in modules.items():
            (core / f"{name}.py").write_text(text)
        env = os.environ | {"PYTHONPATH": str(tmp_path), "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.check_output([sys.executable, "-Bc", SCRIPT], env=env, text=True).split()

    assert answer_and_hits(**MODULES) == ["20", "0"]
    assert answer_and_hits(unrelated="CHANGED = True") == ["20", "1"]
    assert answer_and_hits(shared=MODULES["shared"].replace("*", "+")) == ["12", "0"]
    assert answer_and_hits(constant="GAIN = 3") == ["13", "0"]
