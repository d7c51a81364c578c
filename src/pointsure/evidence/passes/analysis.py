"""From a cloud's chunks to its passes, their usual noise and their drift."""

from dataclasses import dataclass, field, replace

import numpy as np

from pointsure.core.arrays import Floats
from pointsure.core.notices import done_share, warn
from pointsure.evidence.passes.calibration import find_usual_noise
from pointsure.evidence.passes.describing import Drift
from pointsure.evidence.passes.fitting import TIE_POINTS, Sampled, overlap, tie_points
from pointsure.evidence.passes.jumps import find_jumps
from pointsure.evidence.passes.level import LEVEL_POINTS, Upright, find_upright
from pointsure.evidence.passes.mending import mend
from pointsure.evidence.passes.motion import moves_at
from pointsure.evidence.passes.points import PassModel, find_scanner
from pointsure.evidence.passes.record import PassesRecord
from pointsure.evidence.passes.sample import Chunks, PassSample, draw_blocks, draw_evenly
from pointsure.evidence.passes.sources import Offer, candidates, find_timing, fixed_windows
from pointsure.evidence.passes.windows import window_count
from pointsure.geometry.rays import Scanner
from pointsure.geometry.spacing import side_holding_m


@dataclass(frozen=True, eq=False)
class Analysis:
    record: PassesRecord
    model: PassModel | None = None
    """None if there are no passes, and noise was not asked for."""
    drift: Drift | None = None
    upright: Upright | None = None
    """Of the scan once it is mended."""
    scanner: Scanner = field(default_factory=Scanner)


def analyse(chunks: Chunks, count: int, offer: Offer, needs_noise: bool) -> Analysis:
    """``chunks`` gives ``count`` points, with the fields that ``offer`` names.

    Unless it ``needs_noise``, it stops as soon as it knows that there are no passes.
    """
    tried: list[str] = []
    if not (offer.may_have_passes or needs_noise or offer.trajectory):
        return Analysis(PassesRecord(statement=_why_none(offer, tried)))
    even, ids = draw_evenly(chunks, count, set(offer.id_fields.values()))
    done_share(0.1)
    timing, contradicted = find_timing(offer, even, chunks), 0.0
    scanner = find_scanner(offer, even, timing.field if timing.frame_starts is None else None)
    for bare, passes in candidates(offer, even, ids, timing, window_count(count)):
        tried.append(passes.source)
        scan = Sampled(
            chunks, count, even, passes, scanner, fixed_windows(offer, passes), offer.mends
        )
        overlaps = overlap(scan.even_points if bare is passes else tie_points(even, bare, scanner))
        # Passes that lie metres apart share no tie plane, but their rays may still clash.
        if not overlaps and bare is not passes and passes.source == "file":
            continue
        mending = mend(scan, overlaps)
        if mending.solution and len(jumps := find_jumps(scan, mending.solution)):
            passes = passes.cut_at(jumps.tolist(), even.fields)
            scan = replace(scan, passes=passes, fixed=fixed_windows(offer, passes))
            mending = mend(scan, overlaps)
        if mending.solution:
            if untimed := np.isnan(scan.positions).mean():
                warn(
                    f"{untimed:.2%} of the points of {offer.scan_name} have no "
                    f"{passes.id_field or passes.time_field}, so their drift is not known."
                )
            drift = Drift(offer, scan, mending, mending.solution)
            some_m, positions = even.xyz_m[:LEVEL_POINTS], scan.positions[:LEVEL_POINTS]
            mended_m = some_m + moves_at(drift.model.matrices, some_m, positions)
            return _with_upright(
                Analysis(drift.record(), drift.model, drift, None, scanner), mended_m
            )
        share = np.average(mending.clashes.found, weights=scan.bodies(1).points)
        contradicted = max(contradicted, float(share))

    record = PassesRecord(statement=_why_none(offer, tried), contradicted_share=contradicted)
    if not needs_noise:
        return Analysis(record, scanner=scanner)
    model = _noise_alone(chunks, count, even, scanner)
    record = replace(record, noise_mm=1000 * model.noise.scan_m)
    return _with_upright(Analysis(record, model, scanner=scanner), even.xyz_m[:LEVEL_POINTS])


def _noise_alone(chunks: Chunks, count: int, even: PassSample, scanner: Scanner) -> PassModel:
    none = np.zeros(len(even.xyz_m), np.int32)
    sample = draw_blocks(chunks, count, even, side_holding_m(even.xyz_m, none, TIE_POINTS))
    none = np.zeros(len(sample.xyz_m), np.int32)
    noise = find_usual_noise(sample.xyz_m, 0 * sample.xyz_m, none, none, 1, sample.density)
    return PassModel(even.origin_m, noise, scanner)


def _with_upright(analysis: Analysis, xyz_m: Floats) -> Analysis:
    if upright := find_upright(xyz_m):
        record = replace(analysis.record, tilt_deg=upright.tilt_deg)
        return replace(analysis, record=record, upright=upright)
    return analysis


def _why_none(offer: Offer, tried: list[str]) -> str:
    if offer.asked == "none":
        return "No scanner passes were looked for."
    if tried:
        return f"No scanner passes were found: by {' or '.join(tried)}, too little is seen twice."
    if offer.asked != "auto":
        return f"No scanner passes were found: {offer.asked} has only one value."
    return "No scanner passes were found: no stations, ids, files or times tell them apart."
