"""Events."""


def show() -> None:
    pass
