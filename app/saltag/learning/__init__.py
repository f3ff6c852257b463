"""The index, the votes and their calibration. Arrays in and out."""
