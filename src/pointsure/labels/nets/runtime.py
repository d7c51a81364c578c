"""Where and how torch runs: the import, the device, threads and precision."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, get_args

from pointsure.core.errors import SetupError, check_choice, option
from pointsure.labels.settings import Device

try:
    import torch
except ImportError as error:
    raise SetupError(
        f"This job needs PyTorch, which cannot be loaded ({error}). "
        'Install the extra pointsure[segment]: in its checkout, run pip install ".[segment]".'
    ) from error


def choose_device(device: Device) -> torch.device:
    check_choice("device", device, get_args(Device))
    if device != "cpu" and torch.cuda.is_available():
        return torch.device("cuda")
    if device == "cuda":
        raise SetupError(f"PyTorch finds no CUDA device here. Use {option('device', 'cpu')}.")
    return torch.device("cpu")


@cache
def has_bfloat16() -> bool:
    """Say whether the CPU multiplies bfloat16 itself. Emulated, it is slower than float32."""
    return bool(getattr(torch.cpu, "_is_avx512_bf16_supported", bool)())


def half_precision(like: torch.Tensor) -> Any:
    """Return a context in which matrices are multiplied in bfloat16, on a CPU that has it."""
    return torch.autocast("cpu", torch.bfloat16, enabled=like.is_cpu and has_bfloat16())


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Draw a new network's weights from this seed, and leave the caller's generator as it was."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


@contextmanager
def without_denormals() -> Iterator[None]:
    """The momentum of a unit that has died decays to numbers that slow a CPU many times."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)
