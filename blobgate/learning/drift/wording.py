"""A change in words. They give ratios and shares of rows, which may be shown where cell values may not."""


def change(value: float, usual: float) -> str:
    """What a figure did, such as "fell by half"."""
    if usual <= 0 or value < 0:
        return f"{'rose above' if value > usual else 'fell below'} its usual range"
    ratio = value / usual
    if ratio >= 2.75:
        return f"rose to about {float(f'{ratio:.2g}' if ratio >= 10 else round(ratio)):,.0f} times the usual"
    if ratio > 1:
        return "doubled" if 1.85 <= ratio <= 2.15 else f"rose by {ratio - 1:.0%}"
    if 0 < ratio <= 0.125:
        return f"fell to about 1/{float(f'{1 / ratio:.2g}'):.0f} of the usual"
    return "fell by half" if 0.45 <= ratio <= 0.55 else f"fell by {1 - ratio:.0%}"


def shift(share: float, usual: float) -> str:
    """What a share did, such as "rose from 2% to 40%"."""
    return f"{'rose' if share > usual else 'fell'} from {_percent(usual)} to {_percent(share)}"


def _percent(share: float) -> str:
    return f"{share:.0%}" if 0.05 <= share <= 0.95 else f"{share:.1%}".replace(".0%", "%")
