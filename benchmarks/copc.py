"""Writing COPC beside the copy, its memory, and what QGIS draws from the styles

``python -m benchmarks.copc [sizes] [large] [qgis]`` runs some parts only. ``large`` needs 10 GB in
the temporary folder, and moves its output to POINTSURE_KEEP_COPC if that is set. ``qgis`` needs
POINTSURE_QGIS_PYTHON, a Python that can import QGIS.
"""

import json
import os
import shutil
import subprocess
import sys
import time
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import laspy
import numpy as np
from laspy.copc import Bounds

import pointsure
from benchmarks.common import copy_seconds, spawn, store
from pointsure.formats.files import open_cloud
from pointsure.reporting.contents import pictured_fields
from pointsure.reporting.pictures.drawing import draw_pictures
from pointsure.reporting.results import Results
from pointsure.simulate.hall import Hall

PARTS = ("sizes", "large", "qgis")
MILLION = 10**6
BOX = np.array([[2.00005, 2.00005, -9], [5.00005, 5.00005, 9]])
# It prints the colour at each of some places, or null where nothing is drawn.
_DRAW = """import json, sys
from qgis.core import *
from qgis.PyQt.QtCore import QSize
from qgis.PyQt.QtGui import QColor
application = QgsApplication([], False)
application.initQgis()
found = {"version": Qgis.version().partition("-")[0]}
for path, places in json.load(sys.stdin).items():
    is_cloud = path.endswith(".laz")
    layer = QgsPointCloudLayer(path, "", "copc") if is_cloud else QgsRasterLayer(path)
    settings = QgsMapSettings()
    settings.setLayers([layer])
    settings.setExtent(layer.extent())
    settings.setOutputSize(QSize(400, 400))
    settings.setBackgroundColor(QColor(0, 0, 0, 0))
    job = QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    image, to_pixel = job.renderedImage(), settings.mapToPixel().transform
    pixels = [image.pixelColor(int(p.x()), int(p.y())) for p in (to_pixel(*xy) for xy in places)]
    found[path] = [each.getRgb()[:3] if each.alpha() else None for each in pixels]
QgsApplication.taskManager().cancelAll()
print(json.dumps(found), flush=True)
"""


def write_halls(path, millions):
    """Return how many of the points lie in ``BOX``."""
    header, boxed = laspy.LasHeader(point_format=6), 0
    header.scales, header.offsets = np.full(3, 1e-4), np.zeros(3)
    header.add_extra_dims([laspy.ExtraBytesParams(n, "f4") for n in ("true_error_mm", "c2c_mm")])
    with laspy.open(path, "w", header=header) as writer:
        for chunk in Hall(0, millions).scan_chunks(millions * MILLION, MILLION):
            points = laspy.ScaleAwarePointRecord.zeros(len(chunk), header=header)
            points.x, points.y, points.z = chunk.xyz.T
            for name, values in (chunk.fields | {"c2c_mm": chunk["true_error_mm"]}).items():
                points[name] = values
            points["return_number"] = points["number_of_returns"] = np.ones(len(chunk), np.uint8)
            writer.write_points(points)
            xyz = chunk.xyz.round(4)
            boxed += int(((BOX[0] <= xyz) & (xyz <= BOX[1])).all(1).sum())
    return boxed


def sizes(folder):
    scan, output, plain = (folder / name for name in ("scan.laz", "out.copc.laz", "out.laz"))
    for millions in (1, 2, 20):
        write_halls(scan, millions)
        copc = spawn("filter", scan, "-o", output)
        if millions == 1:  # That compiled the kernels.
            continue
        laz, copy_s = spawn("filter", scan, "-o", plain), copy_seconds(scan)
        yield [
            millions,
            f"{copy_s:.1f}",
            *(f"{each.seconds:.1f} s, {each.seconds / copy_s:.1f}x" for each in (laz, copc)),
            f"{laz.gigabytes:.2f} and {copc.gigabytes:.2f}",
            f"{output.stat().st_size / plain.stat().st_size - 1:+.0%}",
        ]


def large(folder):
    scan, output = folder / "scan.laz", folder / "out.copc.laz"
    boxed = write_halls(scan, 100)
    usage = spawn("filter", scan, "-o", output)
    if kept := os.environ.get("POINTSURE_KEEP_COPC"):
        output = Path(shutil.move(output, kept))
    yield "Peak memory", f"{usage.gigabytes:.2f} GB"
    start = time.process_time()
    copy_s, copy_processor_s = copy_seconds(scan), time.process_time() - start
    for name, own_s, limit_s in (
        ("Time", usage.seconds, copy_s),
        ("Processor time", usage.processor_seconds, copy_processor_s),
    ):
        yield name, f"{own_s:.0f} s, {own_s / limit_s:.1f}x the copy's {limit_s:.0f} s"
    yield "File", f"{output.stat().st_size / 1e9:.2f} GB, from {scan.stat().st_size / 1e9:.2f} GB"
    with laspy.CopcReader.open(output) as reader:
        nodes = laspy.copc.load_octree_for_query(reader.source, reader.copc_info, reader.root_page)
        counts = [node.point_count for node in nodes]
        yield "Points in the nodes", f"{sum(counts):,}"
        yield "Nodes", f"{len(nodes):,}, in {max(n.key.level for n in nodes) + 1} levels"
        yield "Points in the root, and in the largest node", f"{counts[0]:,} and {max(counts):,}"
        yield "Points found in a box", f"{len(reader.query(Bounds(*BOX))):,} of {boxed:,}"


def qgis(folder):
    plan_m = np.mgrid[:500, :500].reshape(2, -1).T * 0.02
    rising = np.c_[plan_m, 0.002 * np.floor(plan_m[:, 0])]
    scan = pointsure.Cloud(rising, {}, "EPSG:25832", "metre")
    reference = np.c_[plan_m, 0 * plan_m[:, 0]][plan_m[:, 1] < 5]
    outputs = {"output": folder / "a.copc.laz", "raster": folder / "a.tif"}
    result = pointsure.distance(scan, reference, tolerance_mm=11, **outputs)
    codes = {"output": folder / "b.copc.laz", "raster": folder / "b.tif"}
    pointsure.filter(
        outputs["output"], fields="standard,unmatched", raster_fields="unmatched", **codes
    )
    results = Results([result.summary])
    points = open_cloud(outputs["output"])
    scales = draw_pictures(results, points, pictured_fields(results), None).scales
    rows = [500 * x + y for x in range(25, 500, 50) for y in (50, 150, 400, 450)]
    fields = dict.fromkeys(outputs.values(), "c2c_mm") | dict.fromkeys(codes.values(), "unmatched")
    drawn = json.loads(
        subprocess.check_output(
            [os.environ["POINTSURE_QGIS_PYTHON"], "-c", _DRAW],
            input=json.dumps({str(path): plan_m[rows].tolist() for path in fields}),
            env=os.environ | {"QT_QPA_PLATFORM": "offscreen"},
            text=True,
        )
    )
    for path, name in fields.items():
        values, colours = result.cloud[name][rows], drawn[str(path)]
        known, expected = np.isfinite(values), scales[name].colours(values).astype(int)
        misses = [abs(expected[n] - (colours[n] or -255)).max() for n in np.flatnonzero(known)]
        blank = sum(colours[n] is None for n in np.flatnonzero(~known))
        kind = "COPC" if path.suffix == ".laz" else "Raster"
        yield (
            drawn["version"],
            f"{kind} of `{name}`",
            len(misses),
            max(misses),
            f"{blank} of {(~known).sum()}",
        )


def measure(part, folder):
    if part == "sizes":
        header = ["Million points", "The copy, s", "As LAZ", "As COPC", "Peak GB of each"]
        store("copc.sizes", [*header, "Size against LAZ"], sizes(folder))
    elif part == "large":
        store("copc.large", ["What", "Measured"], large(folder))
    elif "POINTSURE_QGIS_PYTHON" in os.environ:
        header = ["QGIS", "Layer", "Places with a value", "Largest miss, of 255"]
        store("copc.qgis", [*header, "Places with none that stay blank"], qgis(folder))
    else:
        print("QGIS is left out. Set POINTSURE_QGIS_PYTHON to a Python that can import it.")


def main():
    warnings.simplefilter("ignore", pointsure.PointsureWarning)
    if unknown := set(sys.argv[1:]) - set(PARTS):
        sys.exit(f"There is no part {min(unknown)}; choose from {', '.join(PARTS)}.")
    for part in sys.argv[1:] or PARTS:
        with TemporaryDirectory() as folder:
            measure(part, Path(folder))


if __name__ == "__main__":
    main()
