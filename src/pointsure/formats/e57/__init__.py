"""E57. Its library has no wheel for some systems, so the core installs there without it."""

from importlib import import_module

from pointsure.core.errors import SetupError

try:
    import_module("pye57")
except ImportError as error:
    raise SetupError(
        f"E57 files need the package pye57, which cannot be loaded ({error}). On ARM Linux and "
        "Intel Macs, install a C++ compiler and Xerces-C, and then run pip install pye57. "
        "Or use another format, such as LAZ."
    ) from error
