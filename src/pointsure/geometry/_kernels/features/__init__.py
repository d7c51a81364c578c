"""The arithmetic of the features."""
