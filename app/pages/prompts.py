"""Prompts."""


def show() -> None:
    pass
