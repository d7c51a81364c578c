"""Arithmetic on three numbers, which kernels keep in registers."""

import math

from pointsure.core.arrays import Floats
from pointsure.core.jit import inline_part

Vector = tuple[float, float, float]

NORMAL = 3
"""A triangle is four vectors: its corners, then its unit normal."""


@inline_part
def at(faces: Floats, face: int, corner: int) -> Vector:
    return faces[face, corner, 0], faces[face, corner, 1], faces[face, corner, 2]


@inline_part
def add(a: Vector, b: Vector, times: float) -> Vector:
    return a[0] + times * b[0], a[1] + times * b[1], a[2] + times * b[2]


@inline_part
def minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inline_part
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline_part
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inline_part
def unit(a: Vector) -> Vector:
    return add((0.0, 0.0, 0.0), a, 1 / math.sqrt(dot(a, a)))
