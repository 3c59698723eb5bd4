"""Whether a column is a key. Random values often happen not to repeat, so it takes a sign that they must not."""

from blobgate.learning.profiler.evidence import Evidence
from blobgate.learning.statistics.shapes import EMAIL
from blobgate.learning.statistics.summary import ENOUGH, ColumnStats
from blobgate.learning.statistics.traits import common_shapes

# A code of this length, such as a UUID, is a file's own key wherever it stands.
_LONG_CODE = 16
# With fewer repeats than this to expect in a file, a check for them will hardly ever fail by chance.
_HARDLY_ANY_REPEATS = 0.001
# If chance would have brought more repeats than this, and none came, then something prevents them.
_TELLING_REPEATS = 8


def is_key(column: Evidence) -> bool:
    files = column.files
    if column.has_amounts or column.total_cells < ENOUGH or any(stats.top > 1 for stats in files):
        return False
    is_code = column.kind == "text" and common_shapes(files) not in ([], [EMAIL])
    is_integer = column.kind == "digits" or (column.kind == "number" and column.is_whole)
    if not (is_code or is_integer):
        return False

    repeats = sum(_repeats_by_chance(stats) for stats in files if stats.span)
    if repeats > _TELLING_REPEATS:
        return True
    is_named_id = column.role == "identifier"
    is_first = column.samples[0].header[0] == column.name
    is_long = is_code and min(stats.least for stats in files) >= _LONG_CODE
    if is_named_id and (is_first or is_long) and repeats < _HARDLY_ANY_REPEATS * len(files):
        return True
    return (is_named_id or is_code) and all(stats.rising for stats in files)


def _repeats_by_chance(stats: ColumnStats) -> float:
    """How many pairs of cells would be equal, were they drawn at random from their span."""
    pairs = stats.filled * (stats.filled - 1) / 2
    return pairs / stats.span
