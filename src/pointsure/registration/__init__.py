"""Finding where a scan lies in a reference's frame, or refusing to. ``solve.py`` leads."""
