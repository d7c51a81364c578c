"""What a user can ask of a registration."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated

from pointsure.core.errors import InputError, option
from pointsure.core.options import FLAG, Option, Options, Seed
from pointsure.core.values import INPUT_FILE_OR_OBJECT, POSITIVE, AnyPath

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_LARGEST_STRETCH = 0.01
"""A scan that keeps its coordinates must have nearly true millimetres."""


@dataclass(frozen=True, kw_only=True)
class Starting(Options):
    heading = "Registration"

    initial_matrix: Annotated[
        "AnyPath | ArrayLike | None",
        Option(
            INPUT_FILE_OR_OBJECT,
            "Start from this rough 4 x 4 matrix, from the scan to the reference, in the files' "
            "own coordinates.",
            needs="register",
        ),
    ] = None
    picked_pairs: Annotated[
        "AnyPath | ArrayLike | None",
        Option(
            INPUT_FILE_OR_OBJECT,
            "Start from three or more places picked in both: the scan's x, y, z, and then the "
            "reference's.",
            needs="register",
        ),
    ] = None
    scale_factor: Annotated[
        float,
        Option(
            POSITIVE, "Multiply the scan's lengths by this before registering.", needs="register"
        ),
    ] = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.initial_matrix is not None and self.picked_pairs is not None:
            raise InputError(
                f"Give {option('initial_matrix')} or {option('picked_pairs')}, but not both."
            )


@dataclass(frozen=True, kw_only=True)
class RegistrationSettings(Starting):
    seed: Seed = 0
    keeps_frame: bool = False
    """The job only compares the overlap, so the pose need not be firm far from it."""


@dataclass(frozen=True, kw_only=True)
class RegisterFirst(Starting):
    """For the jobs that compare two clouds, and keep the scan's own coordinates."""

    heading = Starting.heading

    register: Annotated[
        bool,
        Option(
            FLAG,
            "First register the two clouds, on what did not move. Then only their shapes are "
            "compared.",
            needs="reference",
        ),
    ] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if abs(self.scale_factor - 1) > _LARGEST_STRETCH:
            raise InputError(
                f"{option('scale_factor')} is {self.scale_factor:g}, but here it must lie within "
                f"1% of 1. For other units, give {option('units')} and "
                f"{option('reference_units')}; or use `pointsure register`."
            )


def first_registration(options: Options) -> RegistrationSettings | None:
    """What a job's options ask of a registration before the comparison, if they ask for one."""
    if not options.part(RegisterFirst).register:
        return None
    return replace(options.part(RegistrationSettings), keeps_frame=True)
