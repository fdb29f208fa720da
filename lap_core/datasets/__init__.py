"""Readers for dataset folders, and the generated and downloadable sample footage."""
