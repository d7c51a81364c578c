"""From samples of class probabilities to calibrated confidence, uncertainty and class sets."""
