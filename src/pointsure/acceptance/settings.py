"""The limits that scans are judged by. This module loads no NumPy."""

LOA_LIMITS_MM = {50: 1.0, 40: 5.0, 30: 15.0, 20: 50.0}
