"""Measurements: each script returns figures, which go to JSON and from there into the docs."""
