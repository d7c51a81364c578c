"""The units of length that clouds may be in, and how people spell them."""

import re

METRES_PER_UNIT = {"metre": 1.0, "foot": 0.3048, "US survey foot": 1200 / 3937, "millimetre": 0.001}

_SPELLINGS = {
    "metre": "m metre metres meter meters",
    "millimetre": "mm millimetre millimetres millimeter millimeters",
    "foot": "ft foot feet ift intlft internationalfoot internationalfeet",
    "US survey foot": "usft ftus sft usfoot usfeet ussurveyft ussurveyfoot ussurveyfeet",
}


def unit_named(text: str) -> str | None:
    word = re.sub(r"[\W_]+", "", text).casefold()
    return next((unit for unit, words in _SPELLINGS.items() if word in words.split()), None)
