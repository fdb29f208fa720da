"""Trains, evaluates and compares models."""
