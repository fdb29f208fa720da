"""Trainable detectors: recipes, heads, losses and training. Arrays in, arrays out."""
