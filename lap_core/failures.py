"""Keeps one video's fault from stopping the work on the others."""

from collections.abc import Callable, Iterable, Iterator

from lap_core.errors import CancelledError, LapError


def attempt[**P, T](
    work: Callable[P, T], *args: P.args, **kwargs: P.kwargs
) -> T | LapError | OSError:
    """The result, or the error that a user could act on. Cancelling still stops everything."""
    try:
        return work(*args, **kwargs)
    except CancelledError:
        raise
    except (LapError, OSError) as error:
        return error


def where_possible[A, T](items: Iterable[A], work: Callable[[A], T]) -> Iterator[tuple[A, T]]:
    """Each item with its result, less those that fail. The Library and `lap doctor` name those."""
    for item in items:
        if not isinstance(result := attempt(work, item), LapError | OSError):
            yield item, result
