"""A trained dense layer, without torch.

A row's result depends on that row alone, to the last bit, which a BLAS does not promise.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Integers, Singles
from pointsure.core.jit import inline_part, lean_kernel
from pointsure.core.lanes import Lanes, aligned_zeros, greater, load16, store
from pointsure.labels.nets.passes import DropoutMasks, mask_factors

Weights = Mapping[str, NDArray[Any]]
NORM_EPSILON = 1e-5

_LANES = 16
_NO_ROWS, _NO_FACTORS = np.empty(0, np.int64), np.empty(0, np.float32)


def stored(weights: Weights, name: str, *shape: int) -> Singles:
    if weights[name].shape != shape:
        raise ValueError(f"{name} has the wrong shape")
    return weights[name].astype(np.float32)


@dataclass(frozen=True, eq=False)
class DenseLayer:
    """The columns of ``weight`` (inputs, n) and ``bias`` (1, n) are padded to whole vectors."""

    weight: Singles
    bias: Singles
    outputs: int
    relu: bool

    @classmethod
    def of(cls, weight: Singles, bias: Singles | float = 0, relu: bool = False) -> "DenseLayer":
        inputs, outputs = weight.shape
        both = aligned_zeros(inputs + 1, outputs + -outputs % _LANES, dtype=np.float32)
        both[:-1, :outputs], both[-1, :outputs] = weight, bias
        return cls(both[:-1], both[-1:], outputs, relu)

    @classmethod
    def folded(
        cls, weights: Weights, name: str, inputs: int, outputs: int, relu: bool = True
    ) -> "DenseLayer":
        """Read a ``layers.Dense``, and fold its frozen batch norm in."""
        gain, shift, mean, variance = (
            stored(weights, f"{name}.norm.{part}", outputs)
            for part in ("weight", "bias", "running_mean", "running_var")
        )
        scale = gain / np.sqrt(variance + NORM_EPSILON)
        weight = stored(weights, f"{name}.linear.weight", outputs, inputs)
        return cls.of(weight.T * scale, shift - mean * scale, relu)

    def split(self, inputs: slice) -> tuple["DenseLayer", "DenseLayer"]:
        """Return a layer for some of the inputs, and one for the rest that takes its ``sums``."""
        rest = np.delete(self.weight, inputs, 0)[:, : self.outputs]
        return DenseLayer.of(self.weight[inputs], self.bias), DenseLayer.of(rest, 0, self.relu)

    def __call__(
        self,
        *parts: Singles,
        sums: tuple[Singles, Integers] | None = None,
        dropout: tuple[DropoutMasks, int] | None = None,
    ) -> Singles:
        """Apply the layer to the parts, side by side.

        ``sums`` is a table and each row's place in it, which stand for the bias.
        ``dropout`` is the masks and this layer's number.
        """
        x = np.concatenate(parts, axis=1) if len(parts) > 1 else np.ascontiguousarray(parts[0])
        table, places = sums or (self.bias, _NO_ROWS)
        assert x.shape[1] == len(self.weight) and table.shape[1] == self.bias.size
        factors = mask_factors(dropout[0].rate) if dropout else _NO_FACTORS
        starts = dropout[0].starts(dropout[1]) if dropout else _NO_ROWS
        least = np.float32(0 if self.relu else -np.inf)
        out = np.empty((len(x), self.bias.size), np.float32)
        _multiply(x, self.weight, table, places, least, factors, starts, out)
        return out[:, : self.outputs]


@lean_kernel
def _multiply(
    x: Singles,
    weight: Singles,
    table: Singles,
    places: Integers,
    least: np.float32,
    factors: Singles,
    starts: Integers,
    out: Singles,
) -> None:
    """Six rows share each load of the weights. Their sums just fit the registers of AVX2."""
    last, width = len(x) - 1, weight.shape[1]
    for a in range(0, len(x), 6):
        b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
        e, f = min(a + 4, last), min(a + 5, last)
        xa, xb, xc, xd, xe, xf = x[a], x[b], x[c], x[d], x[e], x[f]
        for at in range(0, width, _LANES):
            sa, sb = _first(table, places, a, at), _first(table, places, b, at)
            sc, sd = _first(table, places, c, at), _first(table, places, d, at)
            se, sf = _first(table, places, e, at), _first(table, places, f, at)
            for k in range(len(weight)):
                w = load16(weight, k * width + at)
                sa, sb, sc = sa + w * xa[k], sb + w * xb[k], sc + w * xc[k]
                sd, se, sf = sd + w * xd[k], se + w * xe[k], sf + w * xf[k]
            _finish(greater(sa, least), factors, starts, a, at, out)
            _finish(greater(sb, least), factors, starts, b, at, out)
            _finish(greater(sc, least), factors, starts, c, at, out)
            _finish(greater(sd, least), factors, starts, d, at, out)
            _finish(greater(se, least), factors, starts, e, at, out)
            _finish(greater(sf, least), factors, starts, f, at, out)


@inline_part
def _first(table: Singles, places: Integers, row: int, at: int) -> Lanes:
    return load16(table, places[row] * table.shape[1] + at if len(places) else at)


@inline_part
def _finish(
    sums: Lanes, factors: Singles, starts: Integers, row: int, at: int, out: Singles
) -> None:
    if len(starts):
        sums = sums * load16(factors, starts[row] + at)
    store(out, row * out.shape[1] + at, sums)
