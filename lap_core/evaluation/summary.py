"""An evaluation's event figures in words, for the terminal, the page and the report alike."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from lap_core.evaluation.incidents import SLACK_S
from lap_core.wording import counted


class Line(NamedTuple):
    title: str
    value: str
    rests_on: str
    meaning: str


def event_lines(events: Mapping[str, Any]) -> list[Line]:
    """Describe the `events` of an evaluation's JSON. A figure that is undefined is left out."""
    incidents, found, named = events["incidents"], events["found"], events["named"]
    lines = []
    if incidents:
        meaning = f"An event overlaps it, with {SLACK_S:g} s of slack on either side."
        share = f"{found / incidents:.0%}"
        lines.append(Line("Incidents found", f"{found:,} of {incidents:,}", share, meaning))
    if found and named is not None:
        meaning = "Of those found, the ones that an event gives the right category."
        lines.append(
            Line("Named rightly", f"{named:,} of {found:,}", f"{named / found:.0%}", meaning)
        )
    if (rate := events["false_alarms_per_hour"]) is not None:
        alarms, minutes = counted(events["false_alarms"], "event"), 60 * events["normal_hours"]
        rests_on = f"{alarms} in {minutes:,.1f} normal minutes"
        lines.append(
            Line("False alarms an hour", f"{rate:,.1f}", rests_on, "Events in normal videos.")
        )
    if (delay_s := events["median_delay_s"]) is not None:
        meaning = "From an incident's start until its event could be known."
        lines.append(Line("Delay", f"{delay_s:.1f} s", "the median", meaning))
    return lines


def found_at_rates(events: Mapping[str, Any]) -> str:
    """Say what other thresholds would find, or nothing if the normal footage is too short."""
    shares = [
        f"{share:.0%} at {rate}"
        for rate, share in events["found_at_rate"].items()
        if share is not None
    ]
    return (
        f"Other thresholds would find {', '.join(shares)} false alarms an hour." if shares else ""
    )


def found_against_alarms(events: Mapping[str, Any]) -> tuple[list[float], list[float]]:
    """The curve as false alarms an hour, and the share of incidents that is found at each."""
    curve = events["curve"]
    rates = [count / events["normal_hours"] for count in curve["false_alarms"]]
    return rates, [count / events["incidents"] for count in curve["found"]]


def rates_shown(events: Mapping[str, Any]) -> tuple[float, float]:
    """The stretch of that curve to draw: the rates that anyone would put up with, and the own."""
    highest = max(60, 2 * events["false_alarms_per_hour"], 3 / events["normal_hours"])
    return -highest / 50, highest
