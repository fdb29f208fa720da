"""Pretrained models and optical flow: from pictures and sentences to vectors."""
