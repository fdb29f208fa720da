"""Evaluate."""


def show() -> None:
    pass
