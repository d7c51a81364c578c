"""Text as people save it gives the clean file's points, or a message that names the cause."""

import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import pointsure
from pointsure import Cloud, PointsureError
from pointsure.formats.text.table import read_table, write_table

XYZ = [[500001.25, 5400002.5, -3.125], [500004.5, 5400005.75, 6.5], [500007.5, 5400008.25, 9.75]]


def rows(pattern, mark="."):
    return "".join(
        pattern.format(n=n, **{a: str(v).replace(".", mark) for a, v in zip("xyz", p, strict=True)})
        + "\n"
        for n, p in enumerate(XYZ, 1)
    )


SPACED, COMMAS = rows("{x} {y} {z}"), rows("{x},{y},{z}")
SAME = {
    "spaces": SPACED,
    "commas": COMMAS,
    "padded commas": rows("  {x} , {y} , {z} "),
    "tabs": rows("{x}\t{y}\t{z}"),
    "tabs that line up": SPACED.replace(" ", "\t\t", 1).replace(" ", "\t"),
    "semicolons and decimal commas": "X;Y;Z\n" + rows("{x};{y};{z}", ","),
    "spaces and decimal commas": rows("{x} {y} {z}", ","),
    "quoted decimal commas": rows('"{x}","{y}","{z}"', ","),
    "trailing separator": "x;y;z;\n" + rows("{x};{y};{z};"),
    "title": "Survey of hall 3, 12 March 2026\n\nx,y,z\n" + COMMAS,
    "title and no header": "My scan file\n" + SPACED,
    "title with numbers": "Origin,100,200,300,local\nx,y,z\n" + COMMAS,
    "Excel's hint": "sep=;\nx;y;z\n" + rows("{x};{y};{z}"),
    "comments": "# from 1 2 3\n" + rows("{x} {y} {z} # a remark\n// 4 5 6"),
    "empty rows": ",,\n" + rows("{x},{y},{z}\n,,\n \n"),
    "byte-order mark": "\ufeffX,Y,Z\r\n" + COMMAS.replace("\n", "\r\n"),
    "old Mac line ends": SPACED.replace("\n", "\r"),
    "UTF-16": ("x\ty\tz\n" + rows("{x}\t{y}\t{z}")).encode("utf-16"),
    "Latin-1 title": ("Café\n" + SPACED).encode("latin-1"),
    "true minus sign": SPACED.replace("-", "\N{MINUS SIGN}"),
    "CloudCompare": "//X Y Z\n3\n" + SPACED,
    "commented header": "# z x y\n" + rows("{z} {x} {y}"),
    "any order": "HEIGHT,Northing,easting\n" + rows("{z},{y},{x}"),
    "units in headings": "N (m) E (m) H (m)\n" + rows("{y} {x} {z}"),
    "point number": rows("{n},{x},{y},{z}"),
    "point name": rows("P{n} {x} {y} {z}"),
    "number and code": "Point,N,E,Elev,Code\n" + rows('{n},{y},{x},{z},"kerb, top"'),
    "descriptions": rows("{n} {x} {y} {z} kerb").replace("kerb", "top of kerb", 1),
    "Leica's headings": "Grid Northing [m],Easting [m],Ortho. Height [m]\n" + rows("{y},{x},{z}"),
    "degrees beside the grid": "Latitude,Longitude,Easting,Northing,Elevation\n"
    + rows("48.7,9.1,{x},{y},{z}"),
    "count line": "3\n" + SPACED,
    "pairs of tabs": rows("{x}\t\t{y}\t\t{z}"),
    "ids after #": rows("#P{n},{x},{y},{z}"),
    "ids after #, with spaces": rows("#{n} {x} {y} {z} kerb"),
    "ids after #, with decimal commas": "#;X;Y;Z\n" + rows("#{n};{x};{y};{z}", ","),
    "one id after #": "id,x,y,z\n" + rows('"P{n}",{x},{y},{z}').replace("P2", "#P2"),
    "an id after #, and a code": rows("P{n} {x} {y} {z}").replace("P3", "#P3")[:-1] + " kerb",
    "a comment like an id": "#scan1 1.5 2.5 3.5\n" + SPACED,
    "ids of both kinds": "Nr,x,y,z\n" + rows("{n},{x},{y},{z}").replace("\n3,", "\nCP3,"),
    "quoted newline": "x,y,z,note\n" + rows('{x},{y},{z},"kerb,\n\n# top ""2""\n"'),
    "quoted newline first": rows('"pillar\r\nnorth";{x};{y};{z}', ","),
    "inches": rows('P{n},{x},{y},{z},6" pipe'),
    "quoted empty row": rows('"{x}","{y}","{z}"\n"","",""'),
}
REFUSED = {
    "unknown header": ("a,b,c\n" + COMMAS, "`columns`"),
    "no height": ("x,y,code\n" + COMMAS, "`columns`"),
    "two eastings": ("E,Easting,N,H\n" + rows("{x},{x},{y},{z}"), "more than one column for x"),
    "commas for both, with header": ("x,y,z\n" + rows("{x},{y},{z}", ","), "semicolons"),
    "commas for both": (rows("{x},{y},{z}", ","), "decimal commas"),
    "number or x": ("7 1.5 2.5 3.5\n3 4.5 5.5 6.5\n", "`columns`"),
    "numbers with decimals": ("7.0 1.5 2.5 3.5\n3.0 4.5 5.5 6.5\n", "`columns`"),
    "a scanner's row and column": (rows("0 {n} {x} {y} {z}"), "`columns`"),
    "northing first, in a comment": ("# Northing, Easting in m\n" + SPACED, "line 1.*`columns`"),
    "thousands": ("1,234.5 2,345.5 3.5\n", "thousands"),
    "thousands by space": ("1 234.5\t2 345.5\t3.5\n", "thousands"),
    "thousands or decimals": ('"1,234","2,345","3,456"\n', "decimals or thousands"),
    "two decimal marks": ("1,5;2,5;3,5\n1.234;2,5;3,5\n", "line 2"),
    "spoilt first row": ("1.5 2.x 3.5\n" + SPACED, "line 1"),
    "spreadsheet error": ("#DIV/0!,1.5,2.5\n" + COMMAS, "line 1"),
    "a column lost": (rows("{x},,{z},7"), "`columns`"),
    "units in the first column": (rows("{x} m,{y},{z},7"), "`columns`"),
    "header repeated": (("n,x,y,z\n" + rows("P{n},{x},{y},{z}")) * 2, "line 5"),
    "short first row": ("x,y,z\n1.5,2.5\n" + COMMAS, "line 2"),
    "short row": (SPACED + "1.5 2.5\n", "line 4"),
    "long row, late": (SPACED * 400 + "1 2 3 4\n", "line 1,201"),
    "empty coordinate": ("x,y,z\n" + COMMAS + "1.5,,2.5\n", "line 5"),
    "NaN": (SPACED + "nan 1 2\n", "NaN"),
    "total": ("name,x,y,z\n" + rows("P{n},{x},{y},{z}") + "Total,1,2,3\n", "total"),
    "too few for the count": ("4\n" + SPACED, "claims 4 points, but holds 3"),
    "too many for the count": ("2\n" + SPACED, "line 4"),
    "prose": ("Dear Sir,\nplease find attached\n", "no points"),
    "binary": (b"LASF\0\1\2" * 9, "not text"),
    "endless line": ("1 " * 40_000, "65,536"),
    "too wide": ("1.5 " * 1001, "limit of 1,000"),
    "empty": ("", "empty"),
    "ditto marks": (rows('P{n},{x},{y},{z},"'), "line 1, has a quote that is not closed"),
    "open quote": (COMMAS + '1,2,3,"kerb\n', "line 4, has a quote that is not closed"),
    "a name of two words": ("Point ID X Y Z Code\n" + rows("{n} {x} {y} {z} 12"), "6 names"),
    "thousands before an empty code": ("x,y,z,c\n" + rows("{x},{y},{z},") + "1,234,2,3,", "line 5"),
    "thousands in the first row": ('n,x,y,z\nP,"1,234.5","2,345.5",3\n' + "P,1,2,3\n", "line 2"),
    "thousands by no-break space": ("1\xa0234.5 2\xa0345.5 3.5\n", "thousands"),
}


@pytest.mark.parametrize("name", SAME)
def test_same_points_as_the_clean_file(name, saved):
    assert pointsure.read(saved("cloud.txt", SAME[name])).xyz.tolist() == XYZ


@pytest.mark.parametrize("name", REFUSED)
def test_refused_with_the_cause(name, saved):
    content, cause = REFUSED[name]
    with pytest.raises(PointsureError, match=f"cloud.txt.*{cause}"):
        pointsure.read(saved("cloud.txt", content))


def test_a_title_that_may_be_a_header(saved, notices):
    pointsure.read(saved("cloud.txt", "Severna Vzhodna Kota\n" + SPACED))
    assert notices.said("taken for a title")


@pytest.mark.parametrize(("lost", "warned"), [(0, False), (2, False), (3, True), (7, True)])
def test_a_cut_inside_the_last_number(lost, warned, saved, notices):
    text = "1.000 2.000 103.125\r\n" * 20
    pointsure.read(saved("cloud.xyz", text[: len(text) - lost]))
    assert notices.said("cut short") == warned


def test_normals_are_no_colour(saved):
    assert "red" not in pointsure.read(saved("a.xyz", rows("{x} {y} {z} 0 0 1"))).fields
    named = pointsure.read(saved("a.asc", "//X Y Z Nx Ny Nz\n" + rows("{x} {y} {z} 0 0 1")))
    assert list(named.fields) == ["nx", "ny", "nz"]


@given(
    xyz=arrays(
        int, st.tuples(st.integers(2, 9), st.just(3)), elements=st.integers(-(10**10), 10**10)
    ),
    marks=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " .", " ,"]),
    order=st.permutations(range(3)),
    names=st.sampled_from(["xyz", "ENH", ["Easting", "NORTHING", "height"]]),
    numbered=st.booleans(),
    above=st.sampled_from(["", "\ufeff", "//", "Hall 3, 2026-03-12\n\n", "# 1 2 3\n"]),
    end=st.sampled_from(["\n", "\r\n", "\n\n"]),
)
def test_any_mix_of_habits(xyz, marks, order, names, numbered, above, end, tmp_path_factory):
    lines = [["Point"] * numbered + [names[axis] for axis in order]]
    for number, point in enumerate(xyz[:, order] / 1000):
        lines.append([str(number)] * numbered + [f"{v:.3f}".replace(".", marks[1]) for v in point])
    path = tmp_path_factory.getbasetemp() / "habits.txt"
    path.write_bytes((above + end.join(map(marks[0].join, lines))).encode())
    np.testing.assert_array_equal(pointsure.read(path).xyz, xyz / 1000)


def test_columns_settles_it(saved):
    path = saved("cloud.csv", "a,b,c,d,e\n" + rows("{n},{y},{x},{z},7"))
    cloud = pointsure.read(path, columns="-,Y,X,Z,Intensity")
    assert cloud.xyz.tolist() == XYZ
    assert {name: values.tolist() for name, values in cloud.fields.items()} == {
        "intensity": [7] * 3
    }
    with pytest.raises(PointsureError, match="has 5 columns"):
        pointsure.read(path, columns="x,y")


def test_fields_get_standard_names_and_types(saved):
    text = "//X,Y,Z,R,G,B,Classification,Roughness\n1,2,3,255,0,1,6.000000,\n4,5,6,0,0,0,2,0.5\n"
    fields = pointsure.read(saved("cloud.asc", text)).fields
    assert [fields[name][0] for name in ("red", "green", "blue")] == [65535, 0, 257]
    assert fields["classification"].dtype == np.uint8
    np.testing.assert_array_equal(fields["Roughness"], [np.nan, 0.5])


@pytest.mark.parametrize(
    ("header", "units"),
    [
        ("x [ft],y [ft],z_m", ("foot", "metre")),
        ("x,y,z\nmm,mm,mm", ("millimetre", "millimetre")),
        ("Longitude,Latitude,Height", ("degree", None)),
    ],
)
def test_units_in_the_header(header, units, saved):
    cloud = pointsure.read(saved("cloud.csv", f"{header}\n1,2,3\n"))
    assert (cloud.horizontal_unit, cloud.vertical_unit) == units


def test_pts_scans_are_stations(saved):
    text = "2\n1.5 2 3 -100 1 2 3\n4.5 5 6 50 4 5 6\n1\n7.5 8 9 2000 7 8 9\n"
    fields = pointsure.read(saved("cloud.pts", text)).fields
    assert fields["point_source_id"].tolist() == [1, 1, 2]
    assert fields["intensity"].tolist() == [-100, 50, 2000]
    assert fields["red"].tolist() == [257, 4 * 257, 7 * 257]


def test_ptx_drops_misses_before_the_pose(saved):
    axes = "0 0 0\n1 0 0\n0 1 0\n0 0 1\n"
    turned = f"1\n2\n{axes}0 1 0 0\n-1 0 0 0\n0 0 1 0\n10 20 30 1\n0 0 0 0.5\n1 2 3 0.25\n"
    path = saved("cloud.ptx", turned * 2)
    cloud = pointsure.read(path)
    assert cloud.xyz.tolist() == [[8, 21, 33]] * 2
    assert cloud.fields["point_source_id"].tolist() == [1, 2]
    with pytest.raises(PointsureError, match="claims 2 points, but holds 1"):
        pointsure.read(saved("cut.ptx", turned.removesuffix("1 2 3 0.25\n")))
    with pytest.raises(PointsureError, match="line 10, has '3O'"):
        pointsure.read(saved("spoilt.ptx", turned.replace("30", "3O")))


def test_names_stay_text_in_a_spreadsheet(tmp_path):
    names = ["=1+1", "@sum", "a,b"]
    pointsure.write(Cloud(XYZ, dict.fromkeys(names, np.ones(3))), tmp_path / "out.csv")
    header = next(csv.reader((tmp_path / "out.csv").read_text().splitlines()))
    assert header == ["x", "y", "z", "'=1+1", "'@sum", "a,b"]
    assert list(pointsure.read(tmp_path / "out.csv").fields) == names


def test_table_guards_text_but_not_numbers(tmp_path):
    write_table(tmp_path / "t.csv", ["+a", "b"], [["-cmd", -1.5], [" =x", np.nan], ["-2", None]])
    assert (tmp_path / "t.csv").read_text() == "'+a,b\n'-cmd,-1.5\n' =x,\n-2,\n"


def test_a_leading_time_is_not_taken_for_x_but_a_sorted_grid_is(tmp_path):
    path, xyz = tmp_path / "a.txt", np.random.default_rng(0).random((400, 3)).round(3)
    np.savetxt(path, np.c_[302400.5 + np.arange(400) // 2 / 1e5, xyz], "%.5f")
    with pytest.raises(PointsureError, match=r"as a time does.*`columns`"):
        pointsure.read(path)
    np.testing.assert_array_equal(pointsure.read(path, columns="time,x,y,z").xyz, xyz)
    xyz[:, :2] = np.mgrid[:20, :20].reshape(2, -1).T / 4
    np.savetxt(path, np.c_[xyz, xyz[:, 2]], "%.5f")
    np.testing.assert_array_equal(pointsure.read(path).xyz, xyz)


@pytest.mark.parametrize(
    "top",
    [
        "ncols 4\nnrows 5\nxllcorner 500000\nyllcorner 5400000\ncellsize 1\nNODATA_value -9999\n",
        "XLLCENTER\t0.5\r\nYLLCENTER\t0.5\r\nNROWS\t5\r\nNCOLS\t4\r\nCELLSIZE\t1\r\n",
        "north: 5\nsouth: 0\neast: 4\nwest: 0\nrows: 5\ncols: 4\n",
        "DSAA\n4 5\n0 3\n0 4\n1.5 4.5\n",
    ],
)
@pytest.mark.parametrize("columns", [None, "x,y,z"])
def test_a_raster_is_refused_by_name(top, columns, saved):
    with pytest.raises(PointsureError, match=r"dem.asc is an ASCII raster \(an ESRI"):
        pointsure.read(saved("dem.asc", top + "1.5 2.5 3.5 4.5\n" * 5), columns=columns)


@pytest.mark.parametrize("mark", ["# ", "//", "#"])
def test_points_in_comments_are_counted(mark, saved, notices):
    text = f"x,y,z,i\n{mark}1.5,2.5,3.5,7\n" + rows("{x},{y},{z},7") + f"{mark}4.5,5.5,6.5,7\n"
    assert pointsure.read(saved("a.csv", text + "# the end\n")).xyz.tolist() == XYZ
    assert notices.said("2 row(s) of numbers start with # or //, and are left out")


@pytest.mark.parametrize("empty_rows", [3, 1200])
@pytest.mark.parametrize("header", ["", "x,y,z,Remark\n"])
@pytest.mark.parametrize(("mark", "end"), [(",", ","), (",", ""), ("\t", "\t"), (" ", "")])
def test_a_code_that_comes_late(empty_rows, header, mark, end, saved):
    text = header + rows("{x},{y},{z}" + end) * (empty_rows // 3) + rows("{x},{y},{z},top of kerb")
    cloud = pointsure.read(saved("a.txt", text.replace(",", mark)))
    assert cloud.xyz.tolist() == XYZ * (empty_rows // 3 + 1)
    assert not cloud.fields


def test_a_number_that_comes_late_is_kept(saved):
    text = "x,y,z,code,unused\n" + rows("{x},{y},{z},,") * 400 + rows("{x},{y},{z},{n},")
    fields = pointsure.read(saved("a.csv", text)).fields
    np.testing.assert_array_equal(fields["code"], [np.nan] * 1200 + [1, 2, 3])
    assert np.isnan(fields["unused"]).all()


@pytest.mark.parametrize("origin", [(0, 0, 0), (5000, 9000, 100), (500_000, 5_400_000, 300)])
@pytest.mark.parametrize(
    ("start", "spelling"),
    [(302_400, "%.3f"), (1.7e9, "%.3f"), (0, "%.6f"), (0, "%d"), (0, "%.0f.000"), (1.7e12, "%d")],
)
def test_an_unsorted_time_or_id_is_not_taken_for_x(origin, start, spelling, tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "a.txt"
    xyz = (origin + 20 * rng.random((200, 3))).round(3)
    np.savetxt(path, np.c_[start + 600 * rng.random(200), xyz], f"{spelling} %.3f %.3f %.3f")
    with pytest.raises(PointsureError, match=r"first column.*`columns`"):
        pointsure.read(path)
    np.testing.assert_array_equal(pointsure.read(path, columns="-,x,y,z").xyz, xyz)


def test_a_time_that_looks_just_like_x_brings_a_warning(tmp_path, notices):
    values = np.random.default_rng(0).uniform(0, 20, (200, 4)).round(3)
    np.savetxt(tmp_path / "a.txt", values, "%.3f")
    np.testing.assert_array_equal(pointsure.read(tmp_path / "a.txt").xyz, values[:, :3])
    assert notices.said("If a time comes first")


def test_a_small_table_keeps_its_ids_as_text(saved):
    text = "Festpunkte 2026\n\nNr;Hochwert;Rechtswert;Höhe;Art\n;m;m;m;\n"
    table = read_table(saved("a.csv", text + rows('00{n};{y};{x};{z};"Nagel;\nneu"', ",")))
    assert table.header == ["Nr", "Hochwert m", "Rechtswert m", "Höhe m", "Art"]
    assert [(row[0], row[4]) for row in table.rows] == [(f"00{n}", "Nagel; neu") for n in "123"]
    assert table.line_numbers == [5, 7, 9]
    assert table.numbers(2, 1, 3).tolist() == XYZ
    with pytest.raises(PointsureError, match="line 5, has 'Nagel; neu' in column 5"):
        table.numbers(4)


@pytest.mark.parametrize("header", [[], ["a", "b", "c", "d", "e"]])
def test_a_small_table_needs_no_known_header(header, saved):
    table = read_table(saved("a.csv", ",".join(header) + "\n" + rows("{n},{y},{x},{z},nail")))
    assert table.header == header
    assert table.rows[0] == ["1", "5400002.5", "500001.25", "-3.125", "nail"]
