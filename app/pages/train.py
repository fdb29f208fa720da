"""Train."""


def show() -> None:
    pass
