"""The trade's words: what each means, for a client, and the names of the methods."""

from enum import Enum

METHOD_NAMES = {
    "combined": "Combined",
    "nsa": "NSA-MC dropout",
    "mc": "MC dropout",
    "softmax": "Softmax",
}


class Term(Enum):
    """Each is the word as it is printed, and its meaning."""

    PERCENTILE = "95th percentile", "For 95% of the points, the error is no larger than this."
    LOA = (
        "LOA",
        "The Level of Accuracy of the U.S. Institute of Building Documentation (USIBD). At LOA50, "
        "95% of the points are right to 1 mm; at LOA40, to 5 mm; at LOA30, to 15 mm; and at "
        "LOA20, to 50 mm. LOA10 is anything worse.",
    )
    RMS = "RMS, RMSE", "The root mean square: an average that weighs large errors more."
    BOUND = (
        "Bound",
        "A cautious limit for the error of one point. For 95% of similar points, the error is "
        "under it.",
    )
    APPLICABLE = (
        "Applicable",
        "A model applies to points that resemble those it learned from. Elsewhere its estimates "
        "do not count.",
    )
    SCANNER_PASS = "Scanner pass", "One station, one strip or one stretch of a walk."
    NOISE = "Noise", "The random scatter of the points about a surface."
    DRIFT = (
        "Drift",
        "A slow error in the scanner’s position. It makes two scanner passes over one surface "
        "disagree.",
    )
    BLUNDER = "Blunder", "An error far larger than the others, often from a mistake."
    HELD_OUT = "Held-out", "Kept back from learning or fitting, so that the test is fair."
    DETECTION = (
        "Level of detection",
        "The smallest movement that can be told from the scans’ own error, at 95% confidence.",
    )
    CORE_POINT = "Core point", "A place at which change is measured."
    EPOCH = "Epoch", "The scan of one date."
    NORMAL = "Normal", "The direction at right angles to the surface."
    IOU = "IoU", "The overlap between the points given a class and those truly in it."
