"""SIMD vectors for kernels.

A value of type ``Lanes`` is an LLVM vector, which LLVM maps onto whatever the processor has:
AVX-512, AVX2 or NEON. Arithmetic and comparisons work lane by lane, and a plain number
stands for itself in every lane. ``load`` and ``store`` take a flat offset into a
C-contiguous array, and check nothing.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

Lanes = Any
intrinsic: Any = extending.intrinsic  # Its stubs count the typing context as an argument.

WIDTH = 8
"""How many points the neighbourhood kernels work on at once."""


class _Vector(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(name=f"Lanes({dtype}, {count})")


@register_model(_Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.count))


def aligned_zeros(*shape: int, dtype: Any = np.float64) -> NDArray[Any]:
    """Return zeros that start on a cache line, so that no vector straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.uint8)
    return memory[-memory.ctypes.data % 64 :][:size].view(dtype).reshape(shape)


def _spread(context: Any, builder: Any, value: Any, given: Any, kind: _Vector) -> Any:
    if isinstance(given, _Vector):
        return value
    blank = ir.Constant(context.get_value_type(kind), ir.Undefined)
    scalar = context.cast(builder, value, given, kind.dtype)
    first = builder.insert_element(blank, scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, blank, ir.VectorType(ir.IntType(32), kind.count)(None))


def _vector_among(*kinds: Any) -> Any:
    vectors = {kind for kind in kinds if isinstance(kind, _Vector)}
    return vectors.pop() if len(vectors) == 1 else None


def _binary(function: Any, emit: Callable[[Any, Any, Any], Any], to_mask: bool = False) -> None:
    def typer(left: Any, right: Any) -> Any:
        kind = _vector_among(left, right)
        return _Vector(types.boolean, kind.count) if kind and to_mask else kind

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = _vector_among(*signature.args)
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_spread(context, builder, *pair, kind) for pair in pairs))

    type_callable(function)(lambda context: typer)
    for pair in ((_Vector, _Vector), (_Vector, types.Number), (types.Number, _Vector)):
        lower_builtin(function, *pair)(lower)


def _arithmetic(instruction: str) -> Callable[[Any, Any, Any], Any]:
    return lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"])


def _comparison(sign: str) -> Callable[[Any, Any, Any], Any]:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        whole = isinstance(a.type.element, ir.IntType)
        return (builder.icmp_unsigned if whole else builder.fcmp_ordered)(sign, a, b)

    return emit


def _choice(sign: str) -> Callable[[Any, Any, Any], Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(sign, a, b), a, b)


def lesser(a: Lanes, b: Lanes) -> Lanes:
    """The smaller of two values in each lane; ``b`` if either is NaN."""


def greater(a: Lanes, b: Lanes) -> Lanes:
    """The larger of two values in each lane; ``b`` if either is NaN."""


_binary(operator.add, _arithmetic("fadd"))
_binary(operator.sub, _arithmetic("fsub"))
_binary(operator.mul, _arithmetic("fmul"))
_binary(operator.truediv, _arithmetic("fdiv"))
_binary(operator.lt, _comparison("<"), to_mask=True)
_binary(operator.le, _comparison("<="), to_mask=True)
_binary(operator.gt, _comparison(">"), to_mask=True)
_binary(operator.eq, _comparison("=="), to_mask=True)
_binary(lesser, _choice("<"))
_binary(greater, _choice(">"))


def _address(context: Any, builder: Any, array_kind: Any, array: Any, at: Any, kind: Any) -> Any:
    data = context.make_array(array_kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [at]), context.get_value_type(kind).as_pointer())


def _loader(count: int) -> Any:
    @intrinsic
    def load(_: Any, array: Any, at: Any) -> Any:
        kind = _Vector(array.dtype, count)

        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return builder.load(
                _address(context, builder, array, values[0], values[1], kind), align=1
            )

        return (kind(array, types.intp), emit) if array.layout == "C" else None

    return load


load4, load, load16 = _loader(4), _loader(WIDTH), _loader(16)
load64, load256 = _loader(64), _loader(256)


@intrinsic
def store(_: Any, array: Any, at: Any, lanes: Any) -> Any:
    """Write the lanes; float64 is rounded if the array holds float32."""
    kind = _Vector(array.dtype, lanes.count)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value = values[2]
        if kind != lanes:
            value = builder.fptrunc(value, context.get_value_type(kind))
        builder.store(value, _address(context, builder, array, values[0], values[1], kind), align=1)

    return (types.void(array, types.intp, lanes), emit) if array.layout == "C" else None


@intrinsic
def spread(_: Any, number: Any) -> Any:
    """The number, as float64, in each of ``WIDTH`` lanes."""
    kind = _Vector(types.float64, WIDTH)
    return kind(number), lambda context, builder, _, values: _spread(
        context, builder, values[0], number, kind
    )


@intrinsic
def where(_: Any, mask: Any, yes: Any, no: Any) -> Any:
    kind = _vector_among(yes, no) or _Vector(types.float64, mask.count)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = _spread(context, builder, values[1], yes, kind)
        return builder.select(values[0], first, _spread(context, builder, values[2], no, kind))

    return kind(mask, yes, no), emit


@intrinsic
def lane(_: Any, lanes: Any, index: Any) -> Any:
    return lanes.dtype(lanes, types.intp), lambda _, builder, __, values: builder.extract_element(
        *values
    )


def _call(builder: Any, name: str, value: Any) -> Any:
    function = ir.FunctionType(value.type, [value.type])
    return builder.call(cgutils.get_or_insert_function(builder.module, function, name), [value])


def _elementwise(name: str) -> Any:
    @intrinsic
    def function(_: Any, lanes: Any) -> Any:
        full_name = f"llvm.{name}.v{lanes.count}f{lanes.dtype.bitwidth}"
        return lanes(lanes), lambda _, builder, __, values: _call(builder, full_name, values[0])

    return function


root, magnitude = _elementwise("sqrt"), _elementwise("fabs")


@intrinsic
def mask_bits(_: Any, mask: Any) -> Any:
    """A mask as an integer, with lane 0 in the lowest bit."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(mask.count)), ir.IntType(64))

    return types.int64(mask), emit


@intrinsic
def count_bits(_: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, values: builder.ctpop(values[0])


@intrinsic
def add_integer(_: Any, lanes: Any, number: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.add(values[0], _spread(context, builder, values[1], number, lanes))

    return lanes(lanes, number), emit


@intrinsic
def split_exponent(_: Any, lanes: Any) -> Any:
    """Write positive float32 lanes as mantissa × 2^exponent, with the mantissa in [√½, √2)."""
    integers = ir.VectorType(ir.IntType(32), lanes.count)
    kind = types.UniTuple(lanes, 2)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        floats, shift = values[0].type, integers([23] * lanes.count)
        bits = builder.bitcast(values[0], integers)
        exponent = builder.ashr(builder.sub(bits, integers([0x3F3504F3] * lanes.count)), shift)
        mantissa = builder.bitcast(builder.sub(bits, builder.shl(exponent, shift)), floats)
        return context.make_tuple(builder, kind, [mantissa, builder.sitofp(exponent, floats)])

    return kind(lanes), emit
