"""What is missing from a scan, and where to stand to fill it."""
