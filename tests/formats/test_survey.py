"""Surveyors' lists of points."""

import numpy as np
import pytest

from pointsure.core.cloud import Cloud
from pointsure.core.errors import InputError
from pointsure.formats.survey import MOST_POINTS, Survey, SurveyFormat, read_pairs, read_survey

XYZ = np.array([[500_010.125, 5_400_020.25, 101.5], [500_030.5, 5_400_005.75, 102.25]])
IDS = ["007", "1e3"]
US_FOOT = 1200 / 3937


def scan(unit=None):
    return Cloud(np.empty((0, 3)), horizontal_unit=unit)


@pytest.fixture
def saved(tmp_path):
    def save(header, row, unit=1.0, decimal=".", encoding="utf-8"):
        lines = [header] * bool(header)
        for name, (e, n, z) in zip(IDS, XYZ / unit, strict=True):
            numbers = {"e": e, "n": n, "z": z, "E": e + 0.01, "N": n + 0.02, "Z": z + 0.03}
            cells = {key: f"{value:.6f}".replace(".", decimal) for key, value in numbers.items()}
            lines.append(row.format(p=name, **cells))
        (path := tmp_path / "points.csv").write_text("\n".join(lines) + "\n", encoding)
        return path

    return save


@pytest.mark.parametrize(
    ("header", "row", "how"),
    [
        ("id,x,y,z", "{p},{e},{n},{z}", {}),
        ("Site 4\n\nELEVATION,Code,northing,Name,Easting", "{z},kerb,{n},{p},{e}", {}),
        ("Punkt;Hochwert;Rechtswert;Höhe", "{p};{n};{e};{z}", {"decimal": ","}),
        ("Pkt.-Nr.;Rechts;Hoch;Höhe [m]", "{p};{e};{n};{z}", {"encoding": "cp1252"}),
        ("Point\tN\tE\tH", "{p}\t{n}\t{e}\t{z}", {"encoding": "utf-16"}),
        ("Pt,Lat,Lon,East,North,Height", "{p},48.1,9.2,{e},{n},{z}", {}),
        ("P,E (US survey ft),N (usft),Z (ftUS)", "{p},{e},{n},{z}", {"unit": US_FOOT}),
        ("P,E (intl ft),N (ift),Z", "{p},{e},{n},{z}", {"unit": 0.3048}),
    ],
)
def test_named_columns(saved, header, row, how):
    survey = read_survey(saved(header, row, **how), SurveyFormat(), scan())[0]
    assert survey.ids == IDS and survey.named and not survey.paired.any()
    np.testing.assert_allclose(survey.xyz_m, XYZ, rtol=0, atol=1e-6)


@pytest.mark.parametrize("row", ["{p},{n},{e},{z},top of kerb", "{p} {n} {e} {z} 12"])
def test_unnamed_axes_are_read_both_ways_unless_the_user_names_them(saved, row):
    path = saved("", row)
    readings = {each.columns: each for each in read_survey(path, SurveyFormat(), scan())}
    assert set(readings) == {"id,x,y,z", "id,y,x,z"}
    np.testing.assert_array_equal(readings["id,y,x,z"].xyz_m, XYZ)
    for columns in ("PNEZD", "pnez", "id,northing,easting,height", "id,y,x,z"):
        [survey] = read_survey(path, SurveyFormat(columns), scan())
        np.testing.assert_array_equal(survey.xyz_m, XYZ)
        assert survey.ids == IDS


@pytest.mark.parametrize(("header", "units"), [("P,E (ft),N (ft),Z (ft)", None), ("P,E,N,Z", "ft")])
def test_a_bare_foot_is_the_scans_own(saved, header, units):
    path = saved(header, "{p},{e},{n},{z}", US_FOOT)
    for stated, cloud in ((units, scan("us-ft")), ("us-ft", scan())):
        [survey] = read_survey(path, SurveyFormat(units=stated), cloud)
        np.testing.assert_allclose(survey.xyz_m, XYZ, rtol=0, atol=1e-6)
    with pytest.raises(InputError, match="check_point_units us-ft or intl-ft"):
        read_survey(path, SurveyFormat(units=units), scan())


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("id,x,y,z,ScanX,ScanY,ScanZ", "{p},{e},{n},{z},{E},{N},{Z}"),
        ("name;x_scan;y_scan;z_scan;ref_x;ref_y;ref_z", "{p};{E};{N};{Z};{e};{n};{z}"),
        ("", "{p} {E} {N} {Z} {e} {n} {z}"),
    ],
)
def test_picked_pairs(saved, header, row):
    pairs = read_pairs(saved(header, row), scan("ft"), scan())
    assert pairs.ids == IDS
    np.testing.assert_array_equal(pairs.xyz_m, XYZ)
    np.testing.assert_allclose(pairs.picked_m / 0.3048 - XYZ, [[0.01, 0.02, 0.03]] * 2, atol=1e-6)


@pytest.mark.parametrize(
    ("header", "row", "cause"),
    [
        ("", "{p},{e},{n},{z},{E},{N},{Z}", "seems to hold picked pairs"),
        ("id,x,y,z,elevation", "{p},{e},{n},{z},{Z}", "more than one column for the survey's z"),
        ("id,lon,lat,z", "{p},9.1,48.2,{z}", "map grid"),
        ("id,x,y,z", "{p},{e},{n},inf", "line 2, has a coordinate that is not finite"),
        ("id,x,y,z", "", "has no points"),
        ("id,x,y,z", "\n".join(["{p},1,2,3"] * 5001), "over 10,000 rows"),
    ],
    ids=range(6),
)
def test_refusals(saved, header, row, cause):
    with pytest.raises(InputError, match=cause):
        read_survey(saved(header, row), SurveyFormat(), scan())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("word", ["Süd", "ü", "Straße", "côté", "Ø", "€"])
def test_ids_keep_their_letters_however_they_are_saved(saved, notices, encoding, word):
    path = saved("Höhe;Nr;Ost;Nord", "{z};" + word + "{p};{e};{n}", decimal=",", encoding=encoding)
    survey = read_survey(path, SurveyFormat(), scan())[0]
    np.testing.assert_array_equal(survey.xyz_m, XYZ)
    assert survey.ids == [word + name for name in IDS] and not notices.messages


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_one_letter_in_the_last_row_of_the_longest_list_is_kept(tmp_path, encoding):
    rows = [f"P{n},{500_000 + n}.123,5400000.456,12.789\n" for n in range(MOST_POINTS - 1)]
    (path := tmp_path / "a.csv").write_text("".join(["id,e,n,z\n", *rows, "Tür,1,2,3\n"]), encoding)
    assert read_survey(path, SurveyFormat(), scan())[0].ids[-1] == "Tür"


def test_repeated_ids_are_named(saved, notices):
    read_survey(saved("id,e,n,z", "A,{e},{n},{z}"), SurveyFormat(), scan())
    assert notices.said("the id 'A'")


@pytest.mark.parametrize("values", [[], [[1, 2]], [[1, 2, np.nan]], [["a", "b", "c"]]])
def test_bad_arrays(values):
    with pytest.raises(InputError, match=r"\(n, 3\)"):
        Survey.of(values, "check_points")
