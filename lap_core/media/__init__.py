"""Decoding, playback and thumbnails."""
