"""Eigenvalues and eigenvectors of symmetric 3 × 3 matrices, eight at once and without a branch.

A matrix is the tuple (xx, yy, zz, xy, xz, yz) of lanes.
"""

from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from pointsure.core.jit import inline_part
from pointsure.core.lanes import Lanes, greater, lesser, magnitude, root, split_exponent, where

# The trigonometric solution of the cubic needs u = 1 - cos(arccos(1 - t) / 3) for t in [0, 1].
# u / t is smooth there, and this polynomial gives it to 1e-6; a Newton step squares that.
_THIRD_ANGLE = tuple(
    Chebyshev.interpolate(lambda t: (1 - np.cos(np.arccos(1 - t) / 3)) / t, 7, domain=[0, 1])
    .convert(kind=Polynomial)
    .coef
)


@inline_part
def eigenvalue_shares(matrix: Any, polish: bool) -> tuple[Lanes, Lanes, Lanes]:
    """The eigenvalues over their sum, largest first. Zeros, for a matrix of zeros."""
    xx, yy, zz, xy, xz, yz = matrix
    trace = xx + yy + zz
    mean = trace * (1 / 3)
    a, b, c = xx - mean, yy - mean, zz - mean
    p2 = greater((a * a + b * b + c * c) * (1 / 6) + (xy * xy + xz * xz + yz * yz) * (1 / 3), 1e-60)
    p = root(p2)
    determinant = a * (b * c - yz * yz) - xy * (xy * c - yz * xz) + xz * (xy * yz - b * xz)
    inverse = 1 / (p * p2 * greater(trace, 1e-30))  # One division serves two.
    t = greater(1 - magnitude(determinant) * 0.5 * trace * inverse, 0.0)
    q, t2 = _THIRD_ANGLE, t * t
    low = q[0] + q[1] * t + (q[2] + q[3] * t) * t2
    u = t * (low + (q[4] + q[5] * t + (q[6] + q[7] * t) * t2) * (t2 * t2))
    if polish:
        u = u - (u * (9 + u * (4 * u - 12)) - t) / (9 + u * (12 * u - 24))
    scale = p2 * p2 * inverse
    shift, split = scale * (1 - u), scale * root(3 * u * (2 - u))
    linear = determinant > 0
    lone = greater(1 / 3 + where(linear, 2 * shift, -2 * shift), 0.0)
    pair = greater(1 - lone, 0.0) * 0.5
    split, live = lesser(split, pair), where(trace > 0, 1.0, 0.0)
    return (
        where(linear, lone, pair + split) * live,
        where(linear, pair + split, pair - split) * live,
        where(linear, pair - split, lone) * live,
    )


@inline_part
def eigenvector(matrix: Any, share: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """The unit eigenvector, of either sign, for a share of the trace. NaN if it is not unique."""
    xx, yy, zz, xy, xz, yz = matrix
    trace = xx + yy + zz
    a, b, c = xx - share * trace, yy - share * trace, zz - share * trace
    # Each column of the adjugate is a multiple of the eigenvector: take the longest.
    aa, bb, cc = b * c - yz * yz, a * c - xz * xz, a * b - xy * xy
    ab, ac, bc = xz * yz - xy * c, xy * yz - xz * b, xy * xz - a * yz
    second = magnitude(bb) > magnitude(aa)
    x, y, z = where(second, ab, aa), where(second, bb, ab), where(second, bc, ac)
    third = magnitude(cc) > greater(magnitude(aa), magnitude(bb))
    x, y, z = where(third, ac, x), where(third, bc, y), where(third, cc, z)
    length = root(x * x + y * y + z * z)
    scale = where(length > 1e-7 * trace * trace, 1 / length, np.nan)
    return x * scale, y * scale, z * scale


@inline_part
def x_log_x(x: Lanes) -> Lanes:
    """x ln x for float32 lanes, to their own precision."""
    mantissa, exponent = split_exponent(greater(x, 1e-30))
    s = (mantissa - 1) / (mantissa + 1)
    s2 = s * s
    return x * (exponent * 0.6931471806 + s * (2 + s2 * (2 / 3 + s2 * (0.39989 + s2 * 0.2959))))
