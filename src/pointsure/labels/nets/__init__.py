"""The networks, and how a cloud becomes their input."""
