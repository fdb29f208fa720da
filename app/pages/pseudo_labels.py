"""Pseudo labels."""


def show() -> None:
    pass
