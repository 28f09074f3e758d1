"""Rounding for print. Results themselves are never rounded."""

import math


def number(value: float, digits: int = 3) -> str:
    """Write ``value`` with ``digits`` significant digits, keeping all those before the point."""
    if math.isnan(value):
        return "–"
    if value == 0 or math.isinf(value):
        return f"{value:g}"
    exponent = int(f"{value:.{digits - 1}e}".partition("e")[2])
    if exponent < -5:
        return f"{value:.{digits - 1}e}"
    return f"{value:.{max(digits - 1 - exponent, 0)}f}"


def span(low: float, high: float, digits: int = 3, *, between: str = "–") -> str:
    """Write "low–high". An end that has no number is "?"."""
    between = " to " if low < 0 or high < 0 else between  # a dash beside a minus is hard to read
    return between.join("?" if math.isnan(end) else number(end, digits) for end in (low, high))


def with_interval(
    estimate: float | str, low: float, high: float, digits: int = 3, *, between: str = "–"
) -> str:
    """Write "estimate (low–high)", or the estimate alone if its interval has no end."""
    text = estimate if isinstance(estimate, str) else number(estimate, digits)
    if math.isnan(low) and math.isnan(high):
        return text
    return f"{text} ({span(low, high, digits, between=between)})"


def digits_for(lower: float, upper: float) -> int:
    """The significant digits for an interval. A narrow one, such as sodium's, needs a fourth."""
    return 4 if upper - lower < upper / 8 else 3
