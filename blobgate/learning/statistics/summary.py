"""One file in a few figures a column. The profiler and drift see files through these alone.

Summaries are stored under the names of these fields, so a field cannot be renamed.
"""

from dataclasses import dataclass, field
from typing import Any, Literal, Self

# "digits" are codes such as 007: text to us, and numbers to pandas.
Kind = Literal["empty", "number", "digits", "boolean", "date", "text", "other"]

# Count this up when a stored summary can no longer be read, and each feed starts its history anew.
VERSION = 1
MOST_CATEGORIES = 60
# How many standard errors from the median `ColumnStats.near` lies.
NEAR = 3.0
# With fewer values than this, a file's centre and spread are mostly chance.
ENOUGH = 8


@dataclass
class ColumnStats:
    """One column of one file. For text, the figures from `least` on are those of the cells' lengths."""

    kind: Kind
    filled: int = 0
    # Filled cells that read NA or None, which pandas takes as missing.
    unsure: int = 0
    # Cells of a column of numbers that are not one beyond doubt.
    stray: int = 0
    distinct: int = 0
    # How many rows have the most common value.
    top: int = 0
    # Only for a column that could hold categories, and never for free text or identifiers.
    counts: dict[str, int] | None = None
    rising: bool = False
    # Whole numbers, digits alone, or dates that are such by their format's own account.
    whole: bool = False
    # Text that is mostly numbers with a currency or percent sign.
    amounts: bool = False
    # Date formats or patterns that every cell fits.
    shapes: list[str] = field(default_factory=list)
    # How many cells have a capital, and a small letter.
    upper: int = 0
    lower: int = 0
    # How many different keys fit between the lowest and the highest.
    span: float = 0
    least: float = 0
    most: float = 0
    # The range without its few furthest values.
    low: float = 0
    high: float = 0
    median: float = 0
    # The values below and above the median between which it may fall by chance.
    near: tuple[float, float] = (0, 0)
    # With the furthest values drawn in, so that one outlier moves none of them.
    mean: float = 0
    spread: float = 0
    kurtosis: float = 0
    # As GX computes them.
    plain_mean: float = 0
    plain_spread: float = 0

    @property
    def uncommon(self) -> int:
        """How many filled cells do not have the most common value."""
        return self.filled - self.top

    def rows_with(self, category: str) -> int:
        return (self.counts or {}).get(category, 0)

    def scale(self, factor: float) -> None:
        """Turn the counts of a sample into those of the file that it is from."""
        is_key = self.top == 1 and self.distinct > MOST_CATEGORIES
        # More rows bring a key more values, and any other column more of the same.
        growing = "distinct" if is_key else "top"
        for name in ("filled", "unsure", "stray", "upper", "lower", growing):
            setattr(self, name, round(getattr(self, name) * factor))
        if self.counts:
            self.counts = {value: round(count * factor) for value, count in self.counts.items()}

    def to_dict(self) -> dict[str, Any]:
        """Without the fields that have their defaults."""
        defaults = vars(ColumnStats("empty"))
        return {key: value for key, value in vars(self).items() if key == "kind" or value != defaults[key]}


@dataclass
class Summary:
    """`content` is a digest of the cells. `moved` names the figures that drift found out of the ordinary."""

    rows: int
    header: list[str]
    # False where records name each field, so that the order of the header means nothing.
    ordered: bool
    columns: dict[str, ColumnStats]
    content: str = ""
    moved: list[str] = field(default_factory=list)
    version: int = VERSION

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"columns": {name: stats.to_dict() for name, stats in self.columns.items()}}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        summary = cls(**stored)
        summary.columns = {name: ColumnStats(**stats) for name, stats in stored["columns"].items()}
        return summary
