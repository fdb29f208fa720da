"""Metrics, computed on spans so that no timeline is ever expanded to frames."""
