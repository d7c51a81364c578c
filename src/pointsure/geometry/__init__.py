"""Neighbours, features and distances, on arrays in metres."""
