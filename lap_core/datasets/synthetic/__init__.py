"""Seeded synthetic surveillance footage with exact truth, for `lap demo` and the tests."""

from .dataset import Clip, plan_clips, write_clip, write_labels

__all__ = ["Clip", "plan_clips", "write_clip", "write_labels"]
