"""Counter-based random numbers: a draw depends only on its stream and its number."""

import math

import numpy as np

from pointsure.core.jit import inline_part
from pointsure.geometry.hashing import GOLDEN, splitmix


@inline_part
def bits(stream: np.uint64, number: int) -> np.uint64:
    """Return output ``number`` of SplitMix64 (Steele, Lea and Flood, 2014). It can be a stream."""
    return splitmix(stream + np.uint64(number) * GOLDEN)


@inline_part
def uniform(stream: np.uint64, number: int) -> float:
    return float(np.int64(bits(stream, number) >> np.uint64(11))) * 2.0**-53


@inline_part
def bell(stream: np.uint64, number: int) -> float:
    """Return a near-normal draw of variance 1: a sum of four uniforms, with no logarithm."""
    value = np.int64(bits(stream, number))
    total = (value & 0xFFFF) + (value >> 16 & 0xFFFF) + (value >> 32 & 0xFFFF)
    return float(total + (value >> 48 & 0xFFFF) - 2 * 0xFFFF) * (math.sqrt(3.0) / 0x10000)
