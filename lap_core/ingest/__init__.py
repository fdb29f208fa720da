"""Finds and analyses footage, and makes any stream that a video lacks."""
