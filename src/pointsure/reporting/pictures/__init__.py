"""The pictures of the points: maps, the 3D view and its still, all drawn from one sample."""
