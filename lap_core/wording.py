"""Counts and times as people read them."""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def clock_time(seconds: float, decimals: int = 0) -> str:
    """`1:05`, or `2:01:05` from an hour on."""
    minutes, rest = divmod(round(seconds, decimals), 60)
    hours, minutes = divmod(int(minutes), 60)
    tail = f"{rest:0{2 + decimals + bool(decimals)}.{decimals}f}"
    return f"{hours}:{minutes:02}:{tail}" if hours else f"{minutes}:{tail}"


def about(seconds: float) -> str:
    """`about 3 hours`: an estimate, in the largest unit that it fills twice."""
    for unit, length_s in (("day", 86_400), ("hour", 3_600), ("minute", 60)):
        if seconds >= 2 * length_s:
            return f"about {counted(round(seconds / length_s), unit)}"
    return f"about {counted(max(10, int(round(seconds, -1))), 'second')}"
