"""Run every benchmark, or those named: ``python -m benchmarks [NAME ...]``.

Each prints its tables and stores them in ``benchmarks/results/``. Then docs/results.md is written.
"""

import argparse
import subprocess
import sys

from benchmarks.stored import NAMES, write_page


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES)}")
    names = parser.parse_args().names or NAMES
    if unknown := set(names) - set(NAMES):
        parser.error(f"there is no benchmark {min(unknown)}; choose from {', '.join(NAMES)}")
    # Each has its own process, so that its tables record the command that repeats them.
    failed = [
        name for name in names if subprocess.call([sys.executable, "-m", f"benchmarks.{name}"])
    ]
    write_page()
    if failed:
        sys.exit(f"These benchmarks did not finish: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
