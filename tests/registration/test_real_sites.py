"""``register`` where things have moved, scans are bent, and a start has lost its digits."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from designs import ROOM, scan_of, write_ifc
from hypothesis import given
from hypothesis import strategies as st
from support import real

import pointsure
from benchmarks import registration_offices as offices
from benchmarks import registration_scenes as scenes
from benchmarks.registration import MAP_M, random_start
from pointsure import RegistrationError
from pointsure.geometry.rigid import inverse, moved, poses_of, separation_m, shift
from pointsure.registration import solve, starts, verify
from pointsure.registration.fine import fit_finely
from pointsure.registration.movable import without_sole_support
from pointsure.registration.sampling import Points, draw_sample
from pointsure.registration.search import Search
from pointsure.registration.second_fit import on_what_stayed
from pointsure.registration.settings import RegistrationSettings
from pointsure.registration.structure import what_stays
from pointsure.registration.ties import beats_rivals
from pointsure.registration.uncertainty import PlaceError, hidden_covariance

pytestmark = pytest.mark.filterwarnings("ignore::pointsure.PointsureWarning")

CORRIDOR_M, CABINET_M, ROOM_M = (12, 1.6, 2.6), (1.2, 0.6, 1.9), (6, 4, 2.6)
CELL_M = 0.08


def points_of(xyz):
    return Points("The cloud", len(xyz), lambda: [xyz])


def solved(scan, reference):
    """Register from a random start. Return the record, and how far off the pose is in mm."""
    start = random_start(np.random.default_rng(3))
    found = solve.solve(points_of(moved(start, scan)), points_of(reference), RegistrationSettings())
    return found.record, miss_mm(found.matrix_m @ start, scan)


def miss_mm(pose, xyz):
    return 1000 * float(separation_m(pose, np.eye(4), xyz))


def samples(*clouds):
    return [draw_sample(points_of(xyz), 0).measured_from(np.zeros(3)) for xyz in clouds]


def faces(seed, size_m, things=(), ends=True, per_m2=120):
    """A room or a corridor, and the boxes in it, which are a corner and a size."""
    random = np.random.default_rng(seed)

    def box(at_m, size_m, ends=True):
        area_m2 = 2 * np.prod(size_m) * np.sum(np.divide([ends, 1, 1], size_m))
        return scenes.box(random, np.array(size_m), int(per_m2 * area_m2), 0.002, ends) + at_m

    return np.concatenate([box((0, 0, 0), size_m, ends), *(box(*each) for each in things)])


def corridor(seed, *things):
    return faces(seed, CORRIDOR_M, things, ends=False, per_m2=200)


def cabinet(x_m):
    return (x_m, 0, 0), CABINET_M


def checked_fit(scan, reference, pose):
    return without_sole_support(fit_finely(*samples(scan, reference), pose, CELL_M, 0))


def test_a_corridor_is_not_registered_to_its_one_cabinet():
    with pytest.raises(RegistrationError, match=r"one thing that may have moved, round 4\."):
        pointsure.register(corridor(0, cabinet(4.8)), corridor(1, cabinet(4)))


def test_picked_pairs_overrule_a_cabinet_that_moved():
    scan, places_m = corridor(0, cabinet(4.5)), np.array([[1, 0, 0], [11, 0, 2.6], [7, 1.6, 0]])
    pairs = np.c_[np.random.default_rng(0).normal(places_m, 0.005), places_m]
    found = pointsure.register(scan, corridor(1, cabinet(4)), picked_pairs=pairs).summary
    assert found.registration.free_motions == 1
    assert miss_mm(np.array(found.registration.matrix), scan) < found.registration.u95_mm < 30


@pytest.mark.parametrize(
    ("things", "free"),
    [
        ([((4, 0, 0), (3, 0.7, 1))], 1),
        ([((4, 0.4, 0), (0.8, 0.8, 0.8))], 1),
        ([cabinet(2), cabinet(10)], 0),
        ([((4, 0.5, 0), (0.6, 0.6, 2.6))], 0),
        ([((11.9, 0, 0), (0.001, 1.6, 2.6))], 0),
    ],
    ids=["a long bench", "a carton", "two cabinets", "a column", "an end wall"],
)
def test_a_direction_needs_two_things_or_a_part_of_the_building(things, free):
    fit = checked_fit(corridor(0, *things), corridor(1, *things), np.eye(4))
    assert (len(fit.free), len(fit.left_out_m)) == (free, free)


def test_a_car_does_not_fix_a_yard():
    def yard(seed):
        xyz = faces(seed, (18, 12, 3), [((6, 5, 0), (4.5, 1.8, 1.5))], per_m2=60)
        return xyz[(xyz[:, 2] < 2) & (abs(xyz[:, :2] - [9, 6]) < [8.5, 5.5]).all(1)]

    assert len(checked_fit(yard(0), yard(1), np.eye(4)).free) == 3


@pytest.mark.parametrize("length_m", [12, 19])
def test_a_container_of_any_length_does_not_fix_a_yard_with_one_wall(length_m):
    def yard(seed):
        xyz = faces(seed, (30, 20, 5), [((5, 7, 0), (length_m, 2.5, 3.6))], ends=False, per_m2=20)
        return xyz[(xyz[:, 2] < 4.5) & (xyz[:, 1] < 19)]

    fit = without_sole_support(fit_finely(*samples(yard(0), yard(1)), np.eye(4), 0.25, 0))
    assert (len(fit.free), len(fit.left_out_m)) == (1, 1)


def site(seed, share, huts):
    """Rolling ground, of which a share was lowered by 100 mm."""
    random = np.random.default_rng(seed)
    x, y = random.uniform(0, 16, (2, 6000))
    z = 0.3 * np.sin(x) * np.cos(0.8 * y) - 0.1 * (x < 16 * share)
    boxes = [scenes.box(random, np.full(3, 3.0), 1200, 0) + at_m for at_m in huts]
    xyz = np.concatenate([np.c_[x, y, z], *(each[each[:, 2] > 0.4] for each in boxes)])
    return random.normal(xyz, 0.003)


def stripped(share, huts):
    """A site, and its fit to the ground that was lowered."""
    scan = site(0, share, huts)
    return scan, fit_finely(*samples(scan, site(1, 0, huts)), shift(np.r_[0, 0, 0.1]), 0.2, 0)


HUTS_M = [(12, 2, 0), (12.5, 11, 0)]


def test_the_pose_follows_the_buildings_and_not_the_larger_ground_that_was_stripped():
    scan, fit = stripped(0.65, HUTS_M)
    assert miss_mm(fit.pose, scan) > 90
    fit = on_what_stayed(fit, 0.2, np.zeros(3))
    assert fit.overruled
    assert miss_mm(fit.pose, scan) < 3


@pytest.mark.filterwarnings("ignore::pointsure.PointsureWarning")
def test_a_change_that_registers_first_does_not_take_that_cut_for_fill():
    huts_m = [(12, 1, 0), (11, 5.5, 0), (12.5, 12, 0)]
    epochs = site(1, 0, huts_m), site(0, 0.65, huts_m)
    volumes = pointsure.change(*epochs, register=True, initial_matrix=np.eye(4)).summary.volumes
    assert volumes.cut_m3 == pytest.approx(0.65 * 16**2 * 0.1, rel=0.1) and volumes.fill_m3 < 1


@pytest.mark.parametrize(("share", "huts"), [(0.65, []), (1, HUTS_M)], ids=["bare", "only roofs"])
def test_stripped_ground_is_refused_where_nothing_shows_what_stayed(share, huts):
    with pytest.raises(verify.Doubt):
        on_what_stayed(stripped(share, huts)[1], 0.2, np.zeros(3))


def lengthened(wall_m, furniture_m):
    """A room with a column, and its fit from the pose that follows its moved end wall."""

    def room(seed, wall_m, furniture_m):
        things = [cabinet(0.8 + furniture_m), ((0, 1.5, 0), (0.4, 0.6, 2.6))]
        return faces(seed, (3.5 + wall_m, 3, 2.6), things, per_m2=200)

    scan, start = room(0, wall_m, furniture_m), shift(np.r_[-furniture_m, 0, 0])
    return scan, fit_finely(*samples(scan, room(1, 0, 0)), start, CELL_M, 0)


def test_a_wall_that_moved_with_the_furniture_is_refused_unless_picked_pairs_decide():
    scan, fit = lengthened(0.1, 0.1)
    with pytest.raises(verify.Doubt):
        on_what_stayed(fit, CELL_M, np.zeros(3))
    picked_m = np.random.default_rng(0).normal(scan[:3], 0.005), scan[:3]
    assert miss_mm(on_what_stayed(fit, CELL_M, np.zeros(3), picked_m).pose, scan) < 2


def test_a_wall_that_moved_alone_is_overruled():
    scan, fit = lengthened(0.045, 0)
    fit = on_what_stayed(fit, CELL_M, np.zeros(3))
    assert fit.undecided is None
    assert miss_mm(fit.pose, scan) < 2


def test_the_uncertainty_covers_two_poses_that_are_a_few_millimetres_apart():
    scan, fit = lengthened(0.007, 0.007)
    fit = on_what_stayed(fit, CELL_M, np.zeros(3))
    u95_mm = 2000 * fit.sigma_m(fit.covariance() + hidden_covariance(fit), scan)
    assert miss_mm(fit.pose, scan) < u95_mm < 20


def test_a_large_thing_that_was_pushed_is_overruled_by_small_ones_that_stayed():
    cartons = [((x_m, 0.8, 0), (0.5, 0.7, 0.7)) for x_m in (6.4, 11.4)]
    scan = corridor(0, ((2.03, 0, 0), (1.2, 1, 2)), *cartons)
    fit = checked_fit(
        scan, corridor(1, ((2, 0, 0), (1.2, 1, 2)), *cartons), shift(np.r_[-0.03, 0, 0])
    )
    assert len(fit.left_out_m) == 1
    assert miss_mm(fit.pose, scan) < 3


def test_an_office_with_half_its_furniture_moved_is_registered_though_it_is_bent():
    record, off_mm = solved(*offices.office(np.random.default_rng([1, 2]), handheld=True))
    assert record.agreement < 0.9
    assert off_mm < record.u95_mm < 30


def test_the_walls_alone_do_not_show_that_two_offices_are_one():
    """Furniture hides so much of one wall that it is no large plane."""
    search = Search.of(*samples(*offices.twin_offices(np.random.default_rng([2026, 3]))), 0)
    staying = what_stays(search, np.eye(4))
    assert staying.structure > 0.9
    assert not staying.shows_one_place


def test_furniture_that_moved_all_together_does_not_overrule_the_walls():
    def store(seed, by_m):
        places = [(0.7, 0.3), (1.9, 1.9), (2.8, 0.5), (4.1, 1.6), (3.3, 2.4)]
        racks = [((x + by_m, y, 0), (0.4, 1.3, 1.7 + x / 10)) for x, y in places]
        return faces(seed, ROOM_M, racks)

    search = Search.of(*samples(store(0, 0.7), store(1, 0)), 0)
    with pytest.raises(verify.Doubt) as doubt:
        verify.choose(search, search.flipped(shift(np.array([[-0.7, 0, 0], [0, 0, 0]]))))
    assert doubt.value.rivals == pytest.approx(np.eye(4)[None])


def test_a_site_whose_ground_has_changed_is_fitted_to_the_part_that_has_not():
    def site(seed, rise_m):
        random = np.random.default_rng(seed)
        x, y = random.uniform(0, 12, (2, 25_000))
        z = 0.3 * np.sin(x) * np.cos(0.8 * y) + rise_m * (x > 5) * (1 + np.sin(0.7 * y + x) / 2)
        return random.normal(np.c_[x, y, z], 0.003)

    scan = site(0, 0.06)
    fit = fit_finely(*samples(scan, site(1, 0)), shift(np.r_[0.01, 0.01, -0.01]), CELL_M, 0)
    assert fit.much_changed
    assert miss_mm(fit.pose, scan) < 5


def test_a_real_building_site_is_registered():
    """The files' own alignment is tilted, and leaves gaps of 30 mm on the walls."""
    paths = (real(f"change/construction/{date}.ply") for date in ("after", "before"))
    record, off_mm = solved(*(pointsure.read(path).xyz for path in paths))
    assert off_mm < record.u95_mm < 120


def test_faint_bark_holds_a_trunk_and_refutes_a_pose_that_is_slid_along_it():
    scan, reference = scenes.tree(np.random.default_rng([1, 9]), points=20_000)
    fitted = partial(fit_finely, *samples(scan, reference), search_cell_m=0.013, seed=0)
    fit = fitted(np.eye(4))
    assert not len(fit.free)
    assert miss_mm(fit.pose, scan) < 5
    assert beats_rivals(np.eye(4), shift(np.array([[0, 0, 0.015], [0, 0, 0.3]])), 0.013, fitted)


def test_a_smooth_pipe_stays_free_in_larger_cells():
    def pipe(seed):
        random = np.random.default_rng(seed)
        angles, z = random.uniform(0, [[4], [2]], (2, 12_000))
        return random.normal(np.c_[0.3 * np.cos(angles), 0.3 * np.sin(angles), z], 0.002)

    assert len(fit_finely(*samples(pipe(0), pipe(1)), np.eye(4), 0.016, 0).free) == 2


def test_the_stated_error_covers_that_of_bent_scans_with_little_overlap():
    things = [((2.6, 0.3, 0), (0.5, 0.5, 2.6)), ((3, 3, 0), (0.5, 0.5, 2.6))]
    scan, reference = faces(0, ROOM_M, things), faces(1, ROOM_M, things)
    scan, reference = scan[scan[:, 0] < 4], reference[reference[:, 0] > 2]
    ratios = []
    for seed in range(10):
        bent = offices.warped(np.random.default_rng(seed), scan, 0.01)
        fit = fit_finely(*samples(bent, reference), np.eye(4), CELL_M, 0)
        noise = fit.covariance()
        sigmas_m = [fit.sigma_m(each, scan) for each in (noise, noise + hidden_covariance(fit))]
        ratios.append(miss_mm(fit.pose, scan) / 1000 / np.array(sigmas_m))
    by_noise, by_all = np.transpose(ratios)
    assert np.mean(by_all < 2) >= 0.9
    assert 0.4 < np.mean(by_all**2) < 1.5 < np.mean(by_noise**2)


def test_the_error_of_each_place_is_that_of_the_motions():
    random = np.random.default_rng(0)
    fit = fit_finely(*samples(faces(0, (2, 2, 2)), faces(1, (2, 2, 2))), np.eye(4), CELL_M, 0)
    root, matrix = random.normal(0, 0.001, (6, 6)), shift(MAP_M) @ random_start(random)
    places_m = random.uniform(-20, 20, (50, 3))
    arms_m = moved(matrix, places_m) - MAP_M - fit.pairs.centres_m
    moves_m = root[:, None, :3] + np.cross(root[:, None, 3:] / fit.radius_m, arms_m)
    found_m = PlaceError.of(fit, root.T @ root, matrix, MAP_M).sigma_m(places_m)
    assert found_m == pytest.approx(np.sqrt((moves_m**2).sum((0, 2))), rel=1e-6)


@pytest.fixture(scope="module")
def in_place():
    """A scan, its reference, and the pose between them, which hardly moves anything."""
    things = [cabinet(0.6), ((2.4, 1.7, 0), (0.5, 0.5, 2.6))]
    scan, reference = (faces(n, (4, 3, 2.6), things, per_m2=n) for n in (100, 250))
    return scan, reference, solve.solve(*map(points_of, (scan, reference)), RegistrationSettings())


def assessed(monkeypatch, scan, reference, found, sigma_m, **options):
    """Assess a scan as if its pose hid so much drift."""
    solution = replace(found, error=PlaceError(np.zeros(3), np.diag([0, 0, 0, sigma_m**2])))
    monkeypatch.setattr("pointsure.registration.step.solve", lambda *_: solution)
    return pointsure.assess(
        scan, reference=reference, register=True, tolerance_mm=40, **options
    ).summary


def test_the_drift_that_a_pose_hides_counts_against_a_pass_but_not_for_a_fail(
    in_place, monkeypatch
):
    firm, loose = (
        assessed(monkeypatch, *in_place, each, sample_points=1000).verdict for each in (0.001, 0.03)
    )
    assert (firm.result, loose.result) == ("pass", "undecided")
    assert loose.most_share == pytest.approx(firm.most_share, abs=0.001)


def test_a_loose_pose_passes_no_element_of_a_design(in_place, monkeypatch, tmp_path):
    pytest.importorskip("ifcopenshell")
    solids = [ROOM["Floor"], ROOM["South"]]
    path, scan = write_ifc(tmp_path / "design.ifc", solids), scan_of(solids, 5000).xyz
    elements = assessed(monkeypatch, scan, path, in_place[2], 0.03).design.elements
    assert [(each.state, each.cause) for each in elements] == [("undecided", "scan_error")] * 2


def test_a_matrix_with_six_digits_still_settles_a_tie_at_map_coordinates(tmp_path):
    start = shift(MAP_M) @ random_start(np.random.default_rng(0)) @ shift(-MAP_M)
    scan, reference = (faces(seed, ROOM_M, per_m2=80) + MAP_M for seed in (0, 1))
    np.savetxt(path := tmp_path / "start.txt", inverse(start), fmt="%g")
    found = pointsure.register(moved(start, scan), reference, initial_matrix=path).summary
    assert abs(moved(np.array(found.registration.matrix) @ start, scan) - scan).max() < 0.002
    assert found.registration.start == "initial_matrix"
    assert found.registration.start_miss_m > 1
    assert any("too few digits" in each for each in found.run.warnings)


def test_a_matrix_that_is_nowhere_near_settles_no_tie_and_is_named():
    scan, reference = (faces(seed, ROOM_M, per_m2=80) for seed in (0, 1))
    with pytest.raises(
        RegistrationError, match=r"has a rival.*initial matrix puts the scan 10\d m"
    ):
        pointsure.register(scan + np.r_[103, 0, 0], reference, initial_matrix=np.eye(4))


@given(st.integers(0, 2**31), st.sampled_from(["g", ".4g", ".9g", ".4f", ".6f"]))
def test_the_slack_of_a_matrix_covers_its_rounding(seed, form):
    exact = shift(MAP_M) @ random_start(np.random.default_rng(seed)) @ shift(-MAP_M)
    written = np.array([[float(format(each, form)) for each in row] for row in exact])
    sample = draw_sample(points_of(MAP_M + np.eye(3)), 0)
    miss_m = np.linalg.norm(moved(written - exact, MAP_M))
    assert miss_m <= starts.from_matrix("", written, 1, written).slack_m(sample)
    assert starts.from_matrix("", exact, 1, exact).slack_m(sample) == 0
    plain = poses_of(np.eye(3), MAP_M)
    assert starts.from_matrix("", plain, 1, plain).slack_m(sample) == 0
