"""Training a network on labelled clouds, with a part held out for calibration."""
