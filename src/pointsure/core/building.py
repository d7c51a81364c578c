"""The classes of a building's parts, as the simulator and the built-in model give them."""

FLOOR, CEILING, WALL, COLUMN, BEAM, PIPE, OTHER = range(64, 71)
"""LAS leaves the codes from 64 to its users."""
CLASS_NAMES = {
    FLOOR: "floor",
    CEILING: "ceiling",
    WALL: "wall",
    COLUMN: "column",
    BEAM: "beam",
    PIPE: "pipe or duct",
    OTHER: "other",
}
