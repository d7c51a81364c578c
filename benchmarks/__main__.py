"""Run every benchmark, or those named: ``python -m benchmarks [NAME ...]``. They print Markdown."""

import argparse
from importlib import import_module

from benchmarks.common import machine

SPEED = ("kernels", "meshes", "end_to_end", "scale", "many_files", "semantics")
NAMES = (
    *SPEED,
    "gis",
    "tables",
    "ablation",
    "transfer",
    "shift",
    "no_gain",
    "check_points",
    "verdicts",
    "registration",
    "passes",
    "designs",
    "change",
    "semantics_quality",
    "backbones",
    "paper_arms",
)

if __name__ == "__main__":  # Workers import this module again.
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES)}")
    names = parser.parse_args().names or NAMES
    if unknown := set(names) - set(NAMES):
        parser.error(f"there is no benchmark {min(unknown)}; choose from {', '.join(NAMES)}")
    print(machine())
    for name in names:
        module = import_module(f"benchmarks.{name}")
        print(f"\n## {module.__doc__.splitlines()[0]}", flush=True)
        module.main()
