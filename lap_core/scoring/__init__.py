"""Turns a video's streams into scores and events."""
