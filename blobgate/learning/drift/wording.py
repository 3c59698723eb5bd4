"""A change in words. They give ratios and shares of rows, which may be shown where cell values may not."""

# From these ratios on, a change is told as a multiple or a fraction, and not in percent.
_MULTIPLE = 2.75
_FRACTION = 0.125
# A multiple below this is rounded to a whole number, and any other to two digits.
_LARGE_MULTIPLE = 10
_ABOUT_DOUBLE = (1.85, 2.15)
_ABOUT_HALF = (0.45, 0.55)
# Outside these, a share gets a decimal, so that it does not read as none or all.
_PLAIN_SHARES = (0.05, 0.95)


def change(value: float, usual: float) -> str:
    """What a figure did, such as "fell by half"."""
    if usual <= 0 or value < 0:
        return "rose above its usual range" if value > usual else "fell below its usual range"
    ratio = value / usual
    return _rise(ratio) if ratio > 1 else _fall(ratio)


def _rise(ratio: float) -> str:
    if ratio >= _MULTIPLE:
        times = _two_digits(ratio) if ratio >= _LARGE_MULTIPLE else round(ratio)
        return f"rose to about {times:,.0f} times the usual"
    if _is_within(ratio, _ABOUT_DOUBLE):
        return "doubled"
    return f"rose by {ratio - 1:.0%}"


def _fall(ratio: float) -> str:
    if 0 < ratio <= _FRACTION:
        return f"fell to about 1/{_two_digits(1 / ratio):.0f} of the usual"
    if _is_within(ratio, _ABOUT_HALF):
        return "fell by half"
    return f"fell by {1 - ratio:.0%}"


def shift(share: float, usual: float) -> str:
    """What a share did, such as "rose from 2% to 40%"."""
    verb = "rose" if share > usual else "fell"
    return f"{verb} from {_percent(usual)} to {_percent(share)}"


def _percent(share: float) -> str:
    if _is_within(share, _PLAIN_SHARES):
        return f"{share:.0%}"
    return f"{share:.1%}".replace(".0%", "%")


def _two_digits(number: float) -> float:
    return float(f"{number:.2g}")


def _is_within(number: float, ends: tuple[float, float]) -> bool:
    low, high = ends
    return low <= number <= high
