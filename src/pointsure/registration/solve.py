"""Registration from start to end: sample, search, verify, fit, and verify again."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from pointsure.core.arrays import Floats, Mask
from pointsure.core.errors import RegistrationError
from pointsure.core.notices import done_share, warn
from pointsure.geometry.rigid import (
    SHIFT,
    TURN,
    as_poses,
    fit_motion,
    heading_deg,
    inverse,
    moved,
    separation_m,
    shift,
    tilt_deg,
)
from pointsure.registration import verify
from pointsure.registration.fine import Fit, fit_finely
from pointsure.registration.movable import without_sole_support
from pointsure.registration.record import Registration
from pointsure.registration.sampling import CellSample, Points, draw_sample
from pointsure.registration.search import LEAST_CELLS, Search
from pointsure.registration.second_fit import on_what_stayed
from pointsure.registration.settings import RegistrationSettings
from pointsure.registration.starts import UNIT_FACTORS, Start, scale_advice
from pointsure.registration.surface import size_m
from pointsure.registration.ties import beats_rivals
from pointsure.registration.uncertainty import PlaceError, hidden_covariance
from pointsure.registration.verify import Choice, Doubt

_SMALL_SHARE = 0.25
"""If one cloud covers less of the other than this, that part is sampled again, more finely."""
_NOTABLE_SIGMA_RMS = 1.5
"""With a larger standard error, the RMS of the fit gives a wrong idea of the pose."""
_COVERAGE = 2
"""Standard errors for 95%. That holds even if all of the pose's error lies along one motion."""


@dataclass(frozen=True, eq=False)
class Solution:
    matrix_m: Floats
    """From the scan to the reference, with the user's scale factor."""
    middle_m: Floats
    middle_after_m: Floats
    record: Registration
    error: PlaceError
    fit_error: PlaceError
    """The part of it that is noise. No pose that is further off than this leaves smaller gaps."""
    fit_sigma_m: float
    """That part, as an RMS over the scan."""
    overruled: bool = False
    """A large part fits a second pose, but is taken to have moved, even if it is the larger."""


def solve(
    scan: Points,
    reference: Points,
    asked: RegistrationSettings,
    start: Start | None = None,
    stable: Callable[[Floats], Mask] | None = None,
) -> Solution:
    """Find the scan's pose, or raise a ``RegistrationError``. Only samples are held in memory."""
    factor, seed = asked.scale_factor, asked.seed
    ours, theirs = draw_sample(scan, seed).scaled(factor), draw_sample(reference, seed)
    done_share(0.2)
    rough, picked_m = start.between(ours, theirs, factor) if start else (None, None)

    def closer(pose: Floats) -> tuple[CellSample, CellSample]:
        return (
            _sample_again(scan, factor, ours, theirs, inverse(pose), seed),
            _sample_again(reference, 1, theirs, ours, pose, seed),
        )

    try:
        # Picked pairs say where to look, even in a cloud that is too large to search.
        parts = closer(rough) if picked_m and rough is not None else None
        slack_m = start.slack_m(ours) if start else 0.0
        choice = _choose(*(parts or (ours, theirs)), seed, rough, picked_m, slack_m)
        done_share(0.5)
        on_stable = stable and (lambda xyz_m: stable((xyz_m + ours.origin_m) / factor))
        parts = parts or closer(choice.pose)
        fit = fit_finely(*parts, choice.pose, choice.cell_m, seed, on_stable)
        if fit and not stable:  # What is marked as stable has not moved.
            fit = without_sole_support(fit)
            fit = fit and on_what_stayed(fit, choice.cell_m, theirs.origin_m, picked_m)
        fit = verify.require_firm(
            fit, ours, theirs.origin_m, choice, bool(picked_m), asked.keeps_frame
        )
        noise, hidden = fit.covariance(), hidden_covariance(fit)
        if picked_m:
            pose, noise = _held_to_pairs(fit, *picked_m, noise)
            verify.require_near_pairs(pose, *picked_m, choice.cell_m)
            fit = replace(fit, pose=pose)
    except Doubt as doubt:
        reason = str(doubt)
        if not start and doubt.no_fit and (scale := _scale_that_fits(ours, theirs, doubt, seed)):
            reason = f"It fits only if its lengths are multiplied by {scale * factor:.5g}. "
            reason += scale_advice(scale * factor, factor)
        best = doubt.best
        if start and rough is not None and best and (best.by_heading or not best.started):
            reason += " " + start.miss_words(
                ours, float(separation_m(rough, best.pose, ours.xyz_m))
            )
        raise RegistrationError(
            f"{scan.name} cannot be registered: no pose can be trusted. {reason}"
        ) from None

    matrix_m = (
        shift(theirs.origin_m) @ fit.pose @ shift(-ours.origin_m) * [factor, factor, factor, 1]
    )
    middle_m, pose, covariance = ours.origin_m / factor, fit.pose, noise + hidden
    sigma_m = fit.sigma_m(covariance, moved(pose, ours.held_out_m))
    miss_m = None if rough is None or picked_m else float(separation_m(rough, pose, ours.xyz_m))
    after_m, sigmas = moved(matrix_m, middle_m)[0], np.sqrt(covariance.diagonal())
    (rms_m, overlap), (stretch, stretch_sigma) = fit.residuals(ours.held_out_m), fit.stretch()
    record = Registration(
        matrix=matrix_m.tolist(),
        rms_mm=1000 * rms_m,
        sigma_mm=1000 * sigma_m,
        u95_mm=1000 * _COVERAGE * sigma_m,
        overlap=overlap,
        shift_sigma_mm=(1000 * sigmas[SHIFT]).tolist(),
        turn_sigma_deg=np.degrees(sigmas[TURN] / fit.radius_m).tolist(),
        heading_deg=heading_deg(pose),
        tilt_deg=tilt_deg(pose),
        moved_m=float(np.linalg.norm(after_m - middle_m)),
        agreement=choice.agreement,
        rival_score=choice.rival_score,
        start="picked_pairs" if picked_m else "initial_matrix" if choice.started else "none",
        start_miss_m=miss_m,
        scale_factor=factor,
        scale_difference_ppm=1e6 * stretch,
        scale_sigma_ppm=1e6 * stretch_sigma,
        picked_rms_mm=1000 * verify.miss_m(pose, *picked_m) if picked_m else None,
        free_motions=len(fit.free),
    )
    if start and miss_m and (choice.by_heading or not choice.started):
        used = "Only its turn was used." if choice.started else "The pose was found without it."
        warn(f"{start.miss_words(ours, miss_m)} {used}")
    _warn(record, fit, theirs.origin_m)
    error = partial(PlaceError.of, fit, matrix_m=matrix_m, origin_m=theirs.origin_m)
    errors = error(covariance), error(noise), fit.sigma_m(noise, moved(pose, ours.held_out_m))
    return Solution(matrix_m, middle_m, after_m, record, *errors, fit.overruled)


def _choose(
    scan: CellSample,
    reference: CellSample,
    seed: int,
    start: Floats | None = None,
    picked_m: tuple[Floats, Floats] | None = None,
    slack_m: float = 0.0,
) -> Choice:
    if not (search := Search.of(scan, reference, seed)):
        raise Doubt(verify.NO_SURFACE, no_fit=True)
    # The clouds may be in one frame already, or differ only by a shift.
    guesses = np.array([shift(scan.origin_m - reference.origin_m), np.eye(4)])
    finalists = search.finalists(search.flipped(guesses))
    try:
        if start is None:
            return verify.choose(search, finalists)
        return verify.choose_near(search, finalists, search.flipped(start), picked_m, slack_m)
    except Doubt as doubt:
        best, rivals = doubt.best, doubt.rivals
        fitted = partial(fit_finely, scan, reference, search_cell_m=search.cell_m, seed=seed)
        if best and rivals is not None and beats_rivals(best.pose, rivals, best.cell_m, fitted):
            return best
        raise


def _sample_again(
    points: Points, factor: float, sample: CellSample, other: CellSample, onto: Floats, seed: int
) -> CellSample:
    """CellSample a large cloud only round a small one, which the pose ``onto`` brings to it."""
    low_m, high_m = np.quantile(moved(onto, other.xyz_m[::10]), [0.005, 0.995], axis=0)
    middle_m, half_m = (low_m + high_m) / 2, (high_m - low_m) * 0.55 + 2 * sample.cell_m

    def wanted(xyz_m: Floats) -> Mask:
        return (abs(xyz_m - middle_m) < half_m).all(1)

    if sample.counts.mean() < 2 or not 0 < wanted(sample.xyz_m).mean() < _SMALL_SHARE:
        return sample
    again = draw_sample(points, seed, lambda xyz_m: wanted(factor * xyz_m - sample.origin_m))
    return again.scaled(factor).measured_from(sample.origin_m)


def _held_to_pairs(
    fit: Fit, scan_m: Floats, reference_m: Floats, covariance: Floats
) -> tuple[Floats, Floats]:
    """Let the picked pairs fix the motions that the surfaces leave free."""
    pose, free, centre_m = fit.pose, fit.free, fit.pairs.centres_m
    if not len(free):
        return pose, covariance
    for _ in range(3):
        picked_m = moved(pose, scan_m)
        rows = fit.slopes_at(picked_m).reshape(-1, 6) @ free.T
        misses_m = (reference_m - picked_m).ravel()
        held = fit_motion(rows, misses_m)
        pose = as_poses(held.motion @ free, centre_m, fit.radius_m) @ pose
    variance_m2 = misses_m @ misses_m / (len(misses_m) - len(free))
    return pose, covariance + variance_m2 * free.T @ held.covariance @ free


def _scale_that_fits(
    scan: CellSample, reference: CellSample, doubt: Doubt, seed: int
) -> float | None:
    """Try the stretch that the best pose shows, and the change of unit that the sizes suggest."""
    if min(len(scan.xyz_m), len(reference.xyz_m)) < LEAST_CELLS:
        return None
    ratio, scales = size_m(reference) / size_m(scan), []
    if (best := doubt.best) and (fit := fit_finely(scan, reference, best.pose, best.cell_m, seed)):
        stretch, sigma = fit.stretch()
        if max(0.003, 5 * sigma) < abs(stretch) < 0.1:
            scales.append(1 + stretch)
    unit = min(UNIT_FACTORS, key=lambda each: abs(np.log(ratio / each)))
    if abs(np.log(ratio / unit)) < max(abs(np.log(ratio)), 0.9):
        scales.append(unit)
    for scale in scales:
        try:
            choice = _choose(scaled := scan.scaled(scale), reference, seed)
            fit = fit_finely(scaled, reference, choice.pose, choice.cell_m, seed)
            fit = verify.require_firm(fit, scaled, reference.origin_m, choice)
            return scale * (1 + fit.stretch()[0])
        except Doubt:
            continue
    return None


def _warn(record: Registration, fit: Fit, origin_m: Floats) -> None:
    for centre_m in fit.left_out_m:
        warn(
            f"One thing {verify.place_words(centre_m + origin_m)} may have moved. It would have "
            "decided the pose in one direction, so it was left out of the fit."
        )
    if fit.undecided is not None:
        warn(
            "Two parts of the scan fit at different poses, and nothing shows which has moved. "
            f"The pose's uncertainty of {record.u95_mm:.3g} mm covers both."
        )
    if record.free_motions:
        warn(
            f"The surfaces leave {record.free_motions} of the 6 motions free, as a corridor does. "
            "Only the picked pairs fix those, so the pose is no better than the picking."
        )
    elif record.sigma_mm > _NOTABLE_SIGMA_RMS * record.rms_mm:
        warn(
            f"The clouds fit to {record.rms_mm:.3g} mm RMS where they overlap, but over the whole "
            f"scan the pose may be off by {record.u95_mm:.3g} mm, at 95%."
        )
    stretch_mm = abs(record.scale_difference_ppm) / 1000 * fit.radius_m
    if record.scale_differs and stretch_mm > record.rms_mm / 4:
        warn(record.scale_finding)
