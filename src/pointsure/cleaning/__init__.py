"""What does not belong in a scan: strays, transients and reflections."""
