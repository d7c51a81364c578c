"""Finding where a scan lies in a reference's frame, or refusing to. ``solve.register`` leads."""
