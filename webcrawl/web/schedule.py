"""How long to leave a URL alone before asking whether it has changed. Times are seconds."""

HOUR = 3600.0
SHORTEST = HOUR
FIRST = 24 * HOUR
LONGEST = 30 * 24 * HOUR

_AFTER_CHANGE = 0.6
_AFTER_NO_CHANGE = 1.35


def next_interval(interval: float | None, elapsed: float, *, changed: bool) -> float:
    """Return the next interval, after a check that came `elapsed` after the previous one.

    It converges to where about four checks in ten find a change. An early check without a change never shortens it.
    """
    if interval is None:
        return FIRST
    proposed = min(interval, elapsed) * _AFTER_CHANGE if changed else max(interval, elapsed * _AFTER_NO_CHANGE)
    return min(max(proposed, SHORTEST), LONGEST)
