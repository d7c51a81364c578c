"""A ray-cast scanner with known truth."""
